; Neighbouring accesses merge, but not across a store that may alias them. Unused channels go.
; RUN: rgcn %s -mcpu=gfx1010 | FileCheck %s --check-prefix=GFX1010
; RUN: rgcn %s -mcpu=gfx803 | FileCheck %s --check-prefix=GFX803
; RUN: rgcn verify %s -mcpu=gfx1010
; RUN: rgcn verify %s -mcpu=gfx803
; RUN: rgcn verify %s -mcpu=gfx600
; RUN: rgcn verify %s -mcpu=gfx1100
; RUN: rgcn verify %s -mcpu=gfx1200

define amdgpu_vs float @constants(<4 x i32> inreg %buffer) {
; GFX1010-LABEL: constants:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    s_buffer_load_dwordx4 s[4:7], s[0:3], 0x10
; GFX1010-NEXT:    s_waitcnt lgkmcnt(0)
; GFX1010-NEXT:    v_add_f32_e64 v0, s7, s4
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: constants:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    s_buffer_load_dwordx4 s[0:3], s[0:3], 0x10
; GFX803-NEXT:    s_waitcnt lgkmcnt(0)
; GFX803-NEXT:    v_mov_b32_e32 v0, s0
; GFX803-NEXT:    v_add_f32_e32 v0, s3, v0
; GFX803-NEXT:    ; return to shader part epilog
  %a = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %buffer, i32 28, i32 0)
  %b = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %buffer, i32 16, i32 0)
  %sum = fadd float %a, %b
  ret float %sum
}

define amdgpu_cs float @store_between(<4 x i32> inreg %buffer, i32 %lane) {
; GFX1010-LABEL: store_between:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_lshlrev_b32_e32 v2, 5, v0
; GFX1010-NEXT:    buffer_load_dwordx2 v[0:1], v2, s[0:3], 0 offen
; GFX1010-NEXT:    s_waitcnt vmcnt(0)
; GFX1010-NEXT:    v_add_f32_e32 v0, v0, v1
; GFX1010-NEXT:    buffer_store_dword v0, v2, s[0:3], 0 offen offset:8
; GFX1010-NEXT:    s_nop 0
; GFX1010-NEXT:    buffer_load_dword v0, v2, s[0:3], 0 offen offset:8
; GFX1010-NEXT:    s_waitcnt vmcnt(0)
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: store_between:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_lshlrev_b32_e32 v2, 5, v0
; GFX803-NEXT:    buffer_load_dwordx2 v[0:1], v2, s[0:3], 0 offen
; GFX803-NEXT:    s_waitcnt vmcnt(0)
; GFX803-NEXT:    v_add_f32_e32 v0, v0, v1
; GFX803-NEXT:    buffer_store_dword v0, v2, s[0:3], 0 offen offset:8
; GFX803-NEXT:    buffer_load_dword v0, v2, s[0:3], 0 offen offset:8
; GFX803-NEXT:    s_waitcnt vmcnt(0)
; GFX803-NEXT:    ; return to shader part epilog
  %offset = shl i32 %lane, 5
  %next = or i32 %offset, 4
  %last = or i32 %offset, 8
  %a = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  %b = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 %next, i32 0, i32 0)
  %sum = fadd float %a, %b
  call void @llvm.amdgcn.raw.buffer.store.f32(float %sum, <4 x i32> %buffer, i32 %last, i32 0, i32 0)
  %c = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 %last, i32 0, i32 0)
  ret float %c
}

define amdgpu_vs float @one_channel(<8 x i32> inreg %image, i32 %x, i32 %y) {
; GFX1010-LABEL: one_channel:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    image_load v0, v[0:1], s[0:7] dmask:0x4 dim:SQ_RSRC_IMG_2D unorm
; GFX1010-NEXT:    s_waitcnt vmcnt(0)
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: one_channel:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    image_load v0, v[0:1], s[0:7] dmask:0x4 unorm
; GFX803-NEXT:    s_waitcnt vmcnt(0)
; GFX803-NEXT:    ; return to shader part epilog
  %texel = call <4 x float> @llvm.amdgcn.image.load.2d.v4f32.i32(i32 15, i32 %x, i32 %y, <8 x i32> %image, i32 0, i32 0)
  %blue = extractelement <4 x float> %texel, i32 2
  ret float %blue
}

define amdgpu_vs float @divergent_descriptor(<4 x i32> %buffer) {
; GFX1010-LABEL: divergent_descriptor:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    s_mov_b32 s4, exec_lo
; GFX1010-NEXT:  .LBB3_1:
; GFX1010-NEXT:    s_waitcnt vmcnt(0)
; GFX1010-NEXT:    v_readfirstlane_b32 s0, v0
; GFX1010-NEXT:    v_readfirstlane_b32 s1, v1
; GFX1010-NEXT:    v_readfirstlane_b32 s2, v2
; GFX1010-NEXT:    v_readfirstlane_b32 s3, v3
; GFX1010-NEXT:    v_cmp_eq_u32_e32 vcc_lo, s0, v0
; GFX1010-NEXT:    v_cmp_eq_u32_e64 s5, s1, v1
; GFX1010-NEXT:    v_cmp_eq_u32_e64 s6, s2, v2
; GFX1010-NEXT:    v_cmp_eq_u32_e64 s7, s3, v3
; GFX1010-NEXT:    s_and_b32 s5, vcc_lo, s5
; GFX1010-NEXT:    s_and_b32 s5, s5, s6
; GFX1010-NEXT:    s_and_b32 s5, s5, s7
; GFX1010-NEXT:    s_and_saveexec_b32 s5, s5
; GFX1010-NEXT:    buffer_load_dword v0, off, s[0:3], 0 offset:8
; GFX1010-NEXT:    s_waitcnt_depctr 0xffe3
; GFX1010-NEXT:    s_andn2_b32 exec_lo, s5, exec_lo
; GFX1010-NEXT:    s_cbranch_execnz .LBB3_1
; GFX1010-NEXT:  ; %bb.2:
; GFX1010-NEXT:    s_mov_b32 exec_lo, s4
; GFX1010-NEXT:    s_waitcnt vmcnt(0)
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: divergent_descriptor:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    s_mov_b64 s[0:1], exec
; GFX803-NEXT:  .LBB3_1:
; GFX803-NEXT:    s_waitcnt vmcnt(0)
; GFX803-NEXT:    v_readfirstlane_b32 s8, v0
; GFX803-NEXT:    v_cmp_eq_u32_e32 vcc, s8, v0
; GFX803-NEXT:    v_readfirstlane_b32 s9, v1
; GFX803-NEXT:    v_cmp_eq_u32_e64 s[2:3], s9, v1
; GFX803-NEXT:    s_and_b64 s[2:3], vcc, s[2:3]
; GFX803-NEXT:    v_readfirstlane_b32 s10, v2
; GFX803-NEXT:    v_cmp_eq_u32_e32 vcc, s10, v2
; GFX803-NEXT:    s_and_b64 s[2:3], s[2:3], vcc
; GFX803-NEXT:    v_readfirstlane_b32 s11, v3
; GFX803-NEXT:    v_cmp_eq_u32_e32 vcc, s11, v3
; GFX803-NEXT:    s_and_b64 s[2:3], s[2:3], vcc
; GFX803-NEXT:    s_and_saveexec_b64 s[2:3], s[2:3]
; GFX803-NEXT:    s_nop 1
; GFX803-NEXT:    buffer_load_dword v0, off, s[8:11], 0 offset:8
; GFX803-NEXT:    s_andn2_b64 exec, s[2:3], exec
; GFX803-NEXT:    s_cbranch_execnz .LBB3_1
; GFX803-NEXT:  ; %bb.2:
; GFX803-NEXT:    s_mov_b64 exec, s[0:1]
; GFX803-NEXT:    s_waitcnt vmcnt(0)
; GFX803-NEXT:    ; return to shader part epilog
  %value = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 8, i32 0, i32 0)
  ret float %value
}

define amdgpu_cs float @combined_atomic(<4 x i32> inreg %buffer, i32 inreg %amount) {
; GFX1010-LABEL: combined_atomic:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    s_mov_b32 s5, exec_lo
; GFX1010-NEXT:    v_mbcnt_lo_u32_b32 v1, s5, 0
; GFX1010-NEXT:    v_cmp_eq_u32_e32 vcc_lo, 0, v1
; GFX1010-NEXT:    s_and_saveexec_b32 s6, vcc_lo
; GFX1010-NEXT:    s_bcnt1_i32_b32 s5, s5
; GFX1010-NEXT:    s_mul_i32 s5, s5, s4
; GFX1010-NEXT:    v_mov_b32_e32 v0, s5
; GFX1010-NEXT:    buffer_atomic_add v0, off, s[0:3], 0 offset:16 glc
; GFX1010-NEXT:    s_waitcnt_depctr 0xffe3
; GFX1010-NEXT:    s_mov_b32 exec_lo, s6
; GFX1010-NEXT:    s_waitcnt vmcnt(0)
; GFX1010-NEXT:    v_readfirstlane_b32 s0, v0
; GFX1010-NEXT:    v_mul_lo_u32 v0, s4, v1
; GFX1010-NEXT:    v_add_nc_u32_e32 v0, s0, v0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: combined_atomic:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    s_mov_b64 s[6:7], exec
; GFX803-NEXT:    v_mbcnt_lo_u32_b32 v0, s6, 0
; GFX803-NEXT:    v_mbcnt_hi_u32_b32 v1, s7, v0
; GFX803-NEXT:    v_cmp_eq_u32_e32 vcc, 0, v1
; GFX803-NEXT:    s_and_saveexec_b64 s[8:9], vcc
; GFX803-NEXT:    s_bcnt1_i32_b64 s5, s[6:7]
; GFX803-NEXT:    s_mul_i32 s5, s5, s4
; GFX803-NEXT:    v_mov_b32_e32 v0, s5
; GFX803-NEXT:    buffer_atomic_add v0, off, s[0:3], 0 offset:16 glc
; GFX803-NEXT:    s_mov_b64 exec, s[8:9]
; GFX803-NEXT:    s_waitcnt vmcnt(0)
; GFX803-NEXT:    v_readfirstlane_b32 s0, v0
; GFX803-NEXT:    v_mul_lo_u32 v0, s4, v1
; GFX803-NEXT:    v_add_u32_e32 v0, vcc, s0, v0
; GFX803-NEXT:    ; return to shader part epilog
  %old = call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32(i32 %amount, <4 x i32> %buffer, i32 16, i32 0, i32 0)
  %result = bitcast i32 %old to float
  ret float %result
}
