; A value that a branch computes and that is wanted again is computed once, where its inputs allow.
; RUN: rgcn %s -mcpu=gfx1030 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1030

; CHECK-LABEL: after_the_join:
; CHECK: v_rcp_f32
; CHECK-NOT: v_rcp_f32
; CHECK: return to shader part epilog
define amdgpu_vs float @after_the_join(float %a, float %b) {
entry:
  %is_less = fcmp olt float %a, %b
  br i1 %is_less, label %scale, label %join

scale:
  %inverse = call float @llvm.amdgcn.rcp.f32(float %b)
  %scaled = fmul float %a, %inverse
  br label %join

join:
  %value = phi float [ %a, %entry ], [ %scaled, %scale ]
  %again = call float @llvm.amdgcn.rcp.f32(float %b)
  %sum = fadd float %value, %again
  ret float %sum
}

; CHECK-LABEL: not_above_its_loop:
; CHECK: v_cvt_f32_u32
; CHECK: v_cvt_f32_u32
define amdgpu_vs float @not_above_its_loop(i32 %bits) {
entry:
  %limit = and i32 %bits, 7
  br label %count

count:
  %round = phi i32 [ 0, %entry ], [ %next, %more ]
  %next = add i32 %round, 1
  %is_found = icmp eq i32 %round, %limit
  br i1 %is_found, label %found, label %more

more:
  %is_last = icmp ugt i32 %next, 4
  br i1 %is_last, label %missing, label %count

found:
  %place = uitofp i32 %next to float
  br label %end

missing:
  %length = uitofp i32 %next to float
  %negated = fmul float %length, -3.0
  br label %end

end:
  %result = phi float [ %place, %found ], [ %negated, %missing ]
  ret float %result
}
