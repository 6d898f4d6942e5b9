; What only gfx12 has, and the simulator does not run.
; RUN: rgcn %s -mcpu=gfx1200 | FileCheck %s

; CHECK-LABEL: bytes:
; CHECK: v_cvt_f32_bf8_e64 {{.*}} byte_sel:1
; CHECK: v_dot4_f32_fp8_bf8
; CHECK: v_cvt_pk_fp8_f32
; CHECK: v_cvt_sr_fp8_f32 {{.*}} byte_sel:2
define i32 @bytes(i32 %a, i32 %b) {
  %wide = call float @llvm.amdgcn.cvt.f32.bf8(i32 %a, i32 1)
  %dot = call float @llvm.amdgcn.dot4.f32.fp8.bf8(i32 %a, i32 %b, float %wide)
  %two = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %dot, float %wide, i32 %a, i1 true)
  %three = call i32 @llvm.amdgcn.cvt.sr.fp8.f32(float %dot, i32 %b, i32 %two, i32 2)
  ret i32 %three
}

; CHECK-LABEL: sparse:
; CHECK: global_load_tr_b64 [[A:v\[[0-9:]+\]]]
; CHECK: v_swmmac_i32_16x16x32_iu8 v[0:7], [[A]], v[8:11], v12 neg_lo:[1,0,0] clamp
define <8 x i32> @sparse(<8 x i32> %sum, <4 x i32> %b, i32 %index, ptr addrspace(1) %matrix) {
  %a = call <2 x i32> @llvm.amdgcn.global.load.tr.b64.v2i32(ptr addrspace(1) %matrix)
  %next = call <8 x i32> @llvm.amdgcn.swmmac.i32.16x16x32.iu8(i1 true, <2 x i32> %a, i1 false, <4 x i32> %b, <8 x i32> %sum, i32 %index, i1 true)
  ret <8 x i32> %next
}

; CHECK-LABEL: ordered:
; CHECK: global_atomic_ordered_add_b64 v[0:1], v[0:1], v[2:3], off th:TH_ATOMIC_RETURN
define i64 @ordered(ptr addrspace(1) %counter, i64 %turn_and_count) {
  %old = call i64 @llvm.amdgcn.global.atomic.ordered.add.b64(ptr addrspace(1) %counter, i64 %turn_and_count)
  ret i64 %old
}

; CHECK-LABEL: stack:
; CHECK: ds_bvh_stack_push4_pop1_rtn_b32 v{{[0-9]+}}, v{{[0-9]+}}, v{{[0-9]+}}, v[2:5] offset:8
define { i32, i32 } @stack(i32 %address, i32 %last, <4 x i32> %nodes) {
  %popped = call { i32, i32 } @llvm.amdgcn.ds.bvh.stack.push4.pop1.rtn(i32 %address, i32 %last, <4 x i32> %nodes, i32 8)
  ret { i32, i32 } %popped
}
