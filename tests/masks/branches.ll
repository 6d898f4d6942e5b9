; Structured code needs no mask but the saved `exec`. A uniform branch stays a branch.
; RUN: rgcn %s -mcpu=gfx1010 | FileCheck %s --check-prefix=GFX1010
; RUN: rgcn %s -mcpu=gfx803 | FileCheck %s --check-prefix=GFX803
; RUN: rgcn verify %s -mcpu=gfx1010
; RUN: rgcn verify %s -mcpu=gfx803
; RUN: rgcn verify %s -mcpu=gfx600
; RUN: rgcn verify %s -mcpu=gfx1100
; RUN: rgcn verify %s -mcpu=gfx1200

define amdgpu_cs float @if_else(<4 x i32> inreg %buffer, i32 %lane, i32 %choice) {
; GFX1010-LABEL: if_else:
; GFX1010:       ; %bb.0: ; %entry
; GFX1010-NEXT:    v_lshlrev_b32_e32 v2, 2, v0
; GFX1010-NEXT:    v_cmp_gt_u32_e32 vcc_lo, 5, v1
; GFX1010-NEXT:    s_and_saveexec_b32 s4, vcc_lo
; GFX1010-NEXT:    v_mov_b32_e32 v0, 1
; GFX1010-NEXT:    buffer_store_dword v0, v2, s[0:3], 0 offen
; GFX1010-NEXT:    v_mov_b32_e32 v0, 1.0
; GFX1010-NEXT:    s_andn2_b32 exec_lo, s4, exec_lo
; GFX1010-NEXT:    v_mov_b32_e32 v0, 2
; GFX1010-NEXT:    buffer_store_dword v0, v2, s[0:3], 0 offen
; GFX1010-NEXT:    v_mov_b32_e32 v0, 2.0
; GFX1010-NEXT:    s_mov_b32 exec_lo, s4
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: if_else:
; GFX803:       ; %bb.0: ; %entry
; GFX803-NEXT:    v_lshlrev_b32_e32 v2, 2, v0
; GFX803-NEXT:    v_cmp_gt_u32_e32 vcc, 5, v1
; GFX803-NEXT:    s_and_saveexec_b64 s[4:5], vcc
; GFX803-NEXT:    v_mov_b32_e32 v0, 1
; GFX803-NEXT:    buffer_store_dword v0, v2, s[0:3], 0 offen
; GFX803-NEXT:    v_mov_b32_e32 v0, 1.0
; GFX803-NEXT:    s_andn2_b64 exec, s[4:5], exec
; GFX803-NEXT:    v_mov_b32_e32 v0, 2
; GFX803-NEXT:    buffer_store_dword v0, v2, s[0:3], 0 offen
; GFX803-NEXT:    v_mov_b32_e32 v0, 2.0
; GFX803-NEXT:    s_mov_b64 exec, s[4:5]
; GFX803-NEXT:    s_waitcnt vmcnt(0)
; GFX803-NEXT:    ; return to shader part epilog
entry:
  %offset = shl i32 %lane, 2
  %is.small = icmp ult i32 %choice, 5
  br i1 %is.small, label %then, label %else
then:
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 1, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  br label %join
else:
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 2, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  br label %join
join:
  %result = phi float [ 1.0, %then ], [ 2.0, %else ]
  ret float %result
}

define amdgpu_cs void @uniform_if(<4 x i32> inreg %buffer, i32 inreg %choice, i32 %lane) {
; GFX1010-LABEL: uniform_if:
; GFX1010:       ; %bb.0: ; %entry
; GFX1010-NEXT:    s_cmp_lt_u32 s4, 5
; GFX1010-NEXT:    s_cbranch_scc0 .LBB1_2
; GFX1010-NEXT:  ; %bb.1: ; %then
; GFX1010-NEXT:    v_lshlrev_b32_e32 v0, 2, v0
; GFX1010-NEXT:    v_mov_b32_e32 v1, 1
; GFX1010-NEXT:    buffer_store_dword v1, v0, s[0:3], 0 offen
; GFX1010-NEXT:  .LBB1_2: ; %join
; GFX1010-NEXT:    s_endpgm
;
; GFX803-LABEL: uniform_if:
; GFX803:       ; %bb.0: ; %entry
; GFX803-NEXT:    s_cmp_lt_u32 s4, 5
; GFX803-NEXT:    s_cbranch_scc0 .LBB1_2
; GFX803-NEXT:  ; %bb.1: ; %then
; GFX803-NEXT:    v_lshlrev_b32_e32 v0, 2, v0
; GFX803-NEXT:    v_mov_b32_e32 v1, 1
; GFX803-NEXT:    buffer_store_dword v1, v0, s[0:3], 0 offen
; GFX803-NEXT:  .LBB1_2: ; %join
; GFX803-NEXT:    s_endpgm
entry:
  %is.small = icmp ult i32 %choice, 5
  br i1 %is.small, label %then, label %join
then:
  %offset = shl i32 %lane, 2
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 1, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  br label %join
join:
  ret void
}

; The counter is uniform within the loop, but each lane must keep the value that it left with.
define amdgpu_cs float @divergent_exit(i32 %limit) {
; GFX1010-LABEL: divergent_exit:
; GFX1010:       ; %bb.0: ; %entry
; GFX1010-NEXT:    v_and_b32_e32 v0, 7, v0
; GFX1010-NEXT:    s_mov_b32 s1, exec_lo
; GFX1010-NEXT:    s_mov_b32 s0, 0
; GFX1010-NEXT:  .LBB2_1: ; %loop
; GFX1010-NEXT:    v_cmp_lt_u32_e32 vcc_lo, s0, v0
; GFX1010-NEXT:    s_add_i32 s0, s0, 1
; GFX1010-NEXT:    v_mov_b32_e32 v1, s0
; GFX1010-NEXT:    s_and_b32 exec_lo, exec_lo, vcc_lo
; GFX1010-NEXT:    s_cbranch_execnz .LBB2_1
; GFX1010-NEXT:  ; %bb.2:
; GFX1010-NEXT:    s_mov_b32 exec_lo, s1
; GFX1010-NEXT:    v_cvt_f32_u32_e32 v0, v1
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: divergent_exit:
; GFX803:       ; %bb.0: ; %entry
; GFX803-NEXT:    v_and_b32_e32 v0, 7, v0
; GFX803-NEXT:    s_mov_b64 s[0:1], exec
; GFX803-NEXT:    s_mov_b32 s2, 0
; GFX803-NEXT:  .LBB2_1: ; %loop
; GFX803-NEXT:    s_add_i32 s3, s2, 1
; GFX803-NEXT:    v_cmp_lt_u32_e32 vcc, s2, v0
; GFX803-NEXT:    v_mov_b32_e32 v1, s3
; GFX803-NEXT:    s_and_b64 exec, exec, vcc
; GFX803-NEXT:    s_mov_b32 s2, s3
; GFX803-NEXT:    s_cbranch_execnz .LBB2_1
; GFX803-NEXT:  ; %bb.2:
; GFX803-NEXT:    s_mov_b64 exec, s[0:1]
; GFX803-NEXT:    v_cvt_f32_u32_e32 v0, v1
; GFX803-NEXT:    ; return to shader part epilog
entry:
  %bound = and i32 %limit, 7
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %count, 1
  %again = icmp ult i32 %count, %bound
  br i1 %again, label %loop, label %exit
exit:
  %result = uitofp i32 %next to float
  ret float %result
}

define amdgpu_cs float @two_exits_with_a_boolean(i32 %first, i32 %second) {
; GFX1010-LABEL: two_exits_with_a_boolean:
; GFX1010:       ; %bb.0: ; %entry
; GFX1010-NEXT:    v_and_b32_e32 v0, 7, v0
; GFX1010-NEXT:    v_and_b32_e32 v1, 7, v1
; GFX1010-NEXT:    s_mov_b32 s2, exec_lo
; GFX1010-NEXT:    s_mov_b32 s1, 0
; GFX1010-NEXT:  .LBB3_1: ; %loop
; GFX1010-NEXT:    s_or_b32 s0, s0, exec_lo
; GFX1010-NEXT:    v_cmp_eq_u32_e32 vcc_lo, s1, v0
; GFX1010-NEXT:    s_andn2_b32 exec_lo, exec_lo, vcc_lo
; GFX1010-NEXT:    s_cbranch_execz .LBB3_3
; GFX1010-NEXT:  ; %bb.2: ; %latch
; GFX1010-NEXT:    v_cmp_lt_u32_e32 vcc_lo, s1, v1
; GFX1010-NEXT:    s_add_i32 s1, s1, 1
; GFX1010-NEXT:    s_andn2_b32 s0, s0, exec_lo
; GFX1010-NEXT:    s_and_b32 exec_lo, exec_lo, vcc_lo
; GFX1010-NEXT:    s_cbranch_execnz .LBB3_1
; GFX1010-NEXT:  .LBB3_3:
; GFX1010-NEXT:    s_mov_b32 exec_lo, s2
; GFX1010-NEXT:    v_cndmask_b32_e64 v0, 4.0, 1.0, s0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: two_exits_with_a_boolean:
; GFX803:       ; %bb.0: ; %entry
; GFX803-NEXT:    v_and_b32_e32 v0, 7, v0
; GFX803-NEXT:    v_and_b32_e32 v1, 7, v1
; GFX803-NEXT:    s_mov_b64 s[0:1], exec
; GFX803-NEXT:    s_mov_b32 s2, 0
; GFX803-NEXT:  .LBB3_1: ; %loop
; GFX803-NEXT:    v_cmp_eq_u32_e32 vcc, s2, v0
; GFX803-NEXT:    s_or_b64 s[6:7], s[6:7], exec
; GFX803-NEXT:    s_andn2_b64 exec, exec, vcc
; GFX803-NEXT:    s_cbranch_execz .LBB3_3
; GFX803-NEXT:  ; %bb.2: ; %latch
; GFX803-NEXT:    s_add_i32 s3, s2, 1
; GFX803-NEXT:    v_cmp_lt_u32_e32 vcc, s2, v1
; GFX803-NEXT:    s_andn2_b64 s[6:7], s[6:7], exec
; GFX803-NEXT:    s_and_b64 exec, exec, vcc
; GFX803-NEXT:    s_mov_b32 s2, s3
; GFX803-NEXT:    s_cbranch_execnz .LBB3_1
; GFX803-NEXT:  .LBB3_3:
; GFX803-NEXT:    s_mov_b64 exec, s[0:1]
; GFX803-NEXT:    v_cndmask_b32_e64 v0, 4.0, 1.0, s[6:7]
; GFX803-NEXT:    ; return to shader part epilog
entry:
  %a = and i32 %first, 7
  %b = and i32 %second, 7
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %latch ]
  %found = icmp eq i32 %count, %a
  br i1 %found, label %exit, label %latch
latch:
  %next = add i32 %count, 1
  %again = icmp ult i32 %count, %b
  br i1 %again, label %loop, label %exit
exit:
  %early = phi i1 [ true, %loop ], [ false, %latch ]
  %result = select i1 %early, float 1.0, float 4.0
  ret float %result
}
