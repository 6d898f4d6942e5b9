; In whole quads no lane keeps its old value, so a derivative is a move and a subtraction.
; RUN: rgcn %s -mcpu=gfx1030 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx803
; RUN: rgcn verify %s -mcpu=gfx1030
; RUN: rgcn verify %s -mcpu=gfx1100 -mattr=+wavefrontsize64

define amdgpu_ps float @whole(i32 %x, float %alpha) {
; CHECK-LABEL: whole:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    s_mov_b32 s0, exec_lo
; CHECK-NEXT:    s_wqm_b32 exec_lo, exec_lo
; CHECK-NEXT:    v_mov_b32_dpp v1, v0 quad_perm:[0,0,0,0] row_mask:0xf bank_mask:0xf
; CHECK-NEXT:    v_sub_f32_dpp v0, v0, v1 quad_perm:[1,1,1,1] row_mask:0xf bank_mask:0xf
; CHECK-NEXT:    s_and_b32 exec_lo, exec_lo, s0
; CHECK-NEXT:    ; return to shader part epilog
  %corner = call i32 @llvm.amdgcn.update.dpp.i32(i32 %x, i32 %x, i32 0, i32 15, i32 15, i1 false)
  %right = call i32 @llvm.amdgcn.update.dpp.i32(i32 %x, i32 %x, i32 85, i32 15, i32 15, i1 false)
  %a = bitcast i32 %right to float
  %b = bitcast i32 %corner to float
  %difference = fsub float %a, %b
  %slope = call float @llvm.amdgcn.wqm.f32(float %difference)
  ret float %slope
}

define amdgpu_ps float @after_a_kill(i32 %x, float %alpha) {
; CHECK-LABEL: after_a_kill:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    s_mov_b32 s0, exec_lo
; CHECK-NEXT:    s_wqm_b32 exec_lo, exec_lo
; CHECK-NEXT:    v_cmp_lt_f32_e32 vcc_lo, 0.5, v1
; CHECK-NEXT:    s_andn2_b32 s1, exec_lo, vcc_lo
; CHECK-NEXT:    s_andn2_b32 s0, s0, s1
; CHECK-NEXT:    s_cbranch_scc0 .LBB1_2
; CHECK-NEXT:  ; %bb.1:
; CHECK-NEXT:    s_and_b32 exec_lo, exec_lo, vcc_lo
; CHECK-NEXT:    v_mov_b32_e32 v1, v0
; CHECK-NEXT:    v_mov_b32_dpp v1, v0 quad_perm:[0,0,0,0] row_mask:0xf bank_mask:0xf
; CHECK-NEXT:    v_mov_b32_dpp v0, v0 quad_perm:[1,1,1,1] row_mask:0xf bank_mask:0xf
; CHECK-NEXT:    v_sub_f32_e32 v0, v0, v1
; CHECK-NEXT:    s_and_b32 exec_lo, exec_lo, s0
; CHECK-NEXT:    s_branch .LBB1_3
; CHECK-NEXT:  .LBB1_2:
; CHECK-NEXT:    s_mov_b32 exec_lo, 0
; CHECK-NEXT:    exp null off, off, off, off done vm
; CHECK-NEXT:    s_endpgm
; CHECK-NEXT:  .LBB1_3:
; CHECK-NEXT:    ; return to shader part epilog
  %is_seen = fcmp ogt float %alpha, 0.5
  call void @llvm.amdgcn.kill(i1 %is_seen)
  %corner = call i32 @llvm.amdgcn.update.dpp.i32(i32 %x, i32 %x, i32 0, i32 15, i32 15, i1 false)
  %right = call i32 @llvm.amdgcn.update.dpp.i32(i32 %x, i32 %x, i32 85, i32 15, i32 15, i1 false)
  %a = bitcast i32 %right to float
  %b = bitcast i32 %corner to float
  %difference = fsub float %a, %b
  %slope = call float @llvm.amdgcn.wqm.f32(float %difference)
  ret float %slope
}
