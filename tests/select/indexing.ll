; A uniform index reaches a vector's registers through `m0`.
; RUN: rgcn %s -mcpu=gfx900 | FileCheck %s --check-prefix=GFX900
; RUN: rgcn %s -mcpu=gfx803 | FileCheck %s --check-prefix=GFX803
; RUN: rgcn verify %s -mcpu=gfx900
; RUN: rgcn verify %s -mcpu=gfx803

define amdgpu_vs float @write_then_read(<8 x i32> %vector, i32 %element, i32 inreg %bits) {
; GFX900-LABEL: write_then_read:
; GFX900:       ; %bb.0:
; GFX900-NEXT:    s_and_b32 s1, s0, 7
; GFX900-NEXT:    s_lshr_b32 s0, s0, 29
; GFX900-NEXT:    s_min_u32 m0, s1, 7
; GFX900-NEXT:    s_nop 0
; GFX900-NEXT:    s_set_gpr_idx_on m0, gpr_idx(DST)
; GFX900-NEXT:    v_mov_b32_e32 v0, v8
; GFX900-NEXT:    s_set_gpr_idx_off
; GFX900-NEXT:    s_min_u32 m0, s0, 7
; GFX900-NEXT:    s_nop 0
; GFX900-NEXT:    s_set_gpr_idx_on m0, gpr_idx(SRC0)
; GFX900-NEXT:    v_mov_b32_e32 v0, v0
; GFX900-NEXT:    s_set_gpr_idx_off
; GFX900-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: write_then_read:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    s_and_b32 s1, s0, 7
; GFX803-NEXT:    s_lshr_b32 s0, s0, 29
; GFX803-NEXT:    s_mov_b32 m0, s1
; GFX803-NEXT:    v_movreld_b32_e32 v0, v8
; GFX803-NEXT:    s_mov_b32 m0, s0
; GFX803-NEXT:    v_movrels_b32_e32 v0, v0
; GFX803-NEXT:    ; return to shader part epilog
  %to = and i32 %bits, 7
  %from = lshr i32 %bits, 29
  %changed = insertelement <8 x i32> %vector, i32 %element, i32 %to
  %read = extractelement <8 x i32> %changed, i32 %from
  %float = bitcast i32 %read to float
  ret float %float
}

define amdgpu_vs float @write_then_permute(<8 x i32> %vector, i32 %element, i32 inreg %bits) {
; GFX900-LABEL: write_then_permute:
; GFX900:       ; %bb.0:
; GFX900-NEXT:    s_and_b32 s0, s0, 7
; GFX900-NEXT:    s_min_u32 m0, s0, 7
; GFX900-NEXT:    s_nop 0
; GFX900-NEXT:    s_set_gpr_idx_on m0, gpr_idx(DST)
; GFX900-NEXT:    v_mov_b32_e32 v0, v8
; GFX900-NEXT:    s_set_gpr_idx_off
; GFX900-NEXT:    s_nop 4
; GFX900-NEXT:    v_mov_b32_dpp v0, v5 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
; GFX900-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: write_then_permute:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    s_and_b32 m0, s0, 7
; GFX803-NEXT:    v_movreld_b32_e32 v0, v8
; GFX803-NEXT:    s_nop 4
; GFX803-NEXT:    v_mov_b32_dpp v0, v5 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
; GFX803-NEXT:    ; return to shader part epilog
  %to = and i32 %bits, 7
  %changed = insertelement <8 x i32> %vector, i32 %element, i32 %to
  %read = extractelement <8 x i32> %changed, i32 5
  %moved = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %read, i32 177, i32 15, i32 15, i1 true)
  %float = bitcast i32 %moved to float
  ret float %float
}
