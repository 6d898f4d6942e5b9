; Work that all lanes agree on goes to the scalar unit.
; RUN: rgcn %s -mcpu=gfx1030 | FileCheck %s --check-prefix=GFX1030
; RUN: rgcn %s -mcpu=gfx900 | FileCheck %s --check-prefix=GFX900
; RUN: rgcn verify %s -mcpu=gfx1030
; RUN: rgcn verify %s -mcpu=gfx900
; RUN: rgcn verify %s -mcpu=gfx704
; RUN: rgcn verify %s -mcpu=gfx1100 -mattr=+wavefrontsize64
; RUN: rgcn verify %s -mcpu=gfx1200

define amdgpu_cs float @fetched_for_a_product(<4 x i32> inreg %buffer, i32 inreg %stride, float %x) {
; GFX1030-LABEL: fetched_for_a_product:
; GFX1030:       ; %bb.0:
; GFX1030-NEXT:    buffer_load_dword v0, off, s[0:3], 0
; GFX1030-NEXT:    s_waitcnt vmcnt(0)
; GFX1030-NEXT:    v_readfirstlane_b32 s0, v0
; GFX1030-NEXT:    s_lshr_b32 s0, s0, 4
; GFX1030-NEXT:    s_mul_i32 s1, s0, s4
; GFX1030-NEXT:    s_cmpk_gt_u32 s1, 0x3e8
; GFX1030-NEXT:    s_cselect_b32 s0, s1, s0
; GFX1030-NEXT:    v_mov_b32_e32 v0, s0
; GFX1030-NEXT:    ; return to shader part epilog
;
; GFX900-LABEL: fetched_for_a_product:
; GFX900:       ; %bb.0:
; GFX900-NEXT:    buffer_load_dword v0, off, s[0:3], 0
; GFX900-NEXT:    s_waitcnt vmcnt(0)
; GFX900-NEXT:    v_readfirstlane_b32 s0, v0
; GFX900-NEXT:    s_lshr_b32 s0, s0, 4
; GFX900-NEXT:    s_mul_i32 s1, s0, s4
; GFX900-NEXT:    s_cmpk_gt_u32 s1, 0x3e8
; GFX900-NEXT:    s_cselect_b32 s0, s1, s0
; GFX900-NEXT:    v_mov_b32_e32 v0, s0
; GFX900-NEXT:    ; return to shader part epilog
  %loaded = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %buffer, i32 0, i32 0, i32 0)
  %row = lshr i32 %loaded, 4
  %product = mul i32 %row, %stride
  %is_large = icmp ugt i32 %product, 1000
  %bits = select i1 %is_large, i32 %product, i32 %row
  %float = bitcast i32 %bits to float
  ret float %float
}

define amdgpu_cs float @not_fetched_for_one_addition(<4 x i32> inreg %buffer) {
; GFX1030-LABEL: not_fetched_for_one_addition:
; GFX1030:       ; %bb.0:
; GFX1030-NEXT:    buffer_load_dword v0, off, s[0:3], 0
; GFX1030-NEXT:    s_waitcnt vmcnt(0)
; GFX1030-NEXT:    v_add_nc_u32_e32 v0, 1, v0
; GFX1030-NEXT:    ; return to shader part epilog
;
; GFX900-LABEL: not_fetched_for_one_addition:
; GFX900:       ; %bb.0:
; GFX900-NEXT:    buffer_load_dword v0, off, s[0:3], 0
; GFX900-NEXT:    s_waitcnt vmcnt(0)
; GFX900-NEXT:    v_add_u32_e32 v0, 1, v0
; GFX900-NEXT:    ; return to shader part epilog
  %loaded = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %buffer, i32 0, i32 0, i32 0)
  %next = add i32 %loaded, 1
  %float = bitcast i32 %next to float
  ret float %float
}

define amdgpu_cs float @scalar_factors_first(i32 inreg %width, i32 inreg %height, i32 %layer) {
; GFX1030-LABEL: scalar_factors_first:
; GFX1030:       ; %bb.0:
; GFX1030-NEXT:    s_mul_i32 s0, s0, s1
; GFX1030-NEXT:    v_mul_lo_u32 v0, s0, v0
; GFX1030-NEXT:    ; return to shader part epilog
;
; GFX900-LABEL: scalar_factors_first:
; GFX900:       ; %bb.0:
; GFX900-NEXT:    s_mul_i32 s0, s0, s1
; GFX900-NEXT:    v_mul_lo_u32 v0, s0, v0
; GFX900-NEXT:    ; return to shader part epilog
  %rows = mul i32 %layer, %height
  %cells = mul i32 %rows, %width
  %float = bitcast i32 %cells to float
  ret float %float
}

define amdgpu_cs float @first_lanes(i32 inreg %info, float %a, float %b) {
; GFX1030-LABEL: first_lanes:
; GFX1030:       ; %bb.0:
; GFX1030-NEXT:    s_and_b32 s0, s0, 0x7f
; GFX1030-NEXT:    s_min_u32 s0, s0, 32
; GFX1030-NEXT:    s_bfm_b64 s[2:3], s0, 0
; GFX1030-NEXT:    v_cndmask_b32_e64 v0, v1, v0, s2
; GFX1030-NEXT:    ; return to shader part epilog
;
; GFX900-LABEL: first_lanes:
; GFX900:       ; %bb.0:
; GFX900-NEXT:    s_and_b32 s2, s0, 0x7f
; GFX900-NEXT:    s_bfm_b64 s[0:1], s2, 0
; GFX900-NEXT:    s_cmp_lt_u32 s2, 64
; GFX900-NEXT:    s_cselect_b64 vcc, s[0:1], -1
; GFX900-NEXT:    v_cndmask_b32_e32 v0, v1, v0, vcc
; GFX900-NEXT:    ; return to shader part epilog
  %count = and i32 %info, 127
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %is_early = icmp ult i32 %lane, %count
  %chosen = select i1 %is_early, float %a, float %b
  ret float %chosen
}

define amdgpu_cs float @short_pointers_share_a_base(ptr addrspace(6) inreg %first, ptr addrspace(6) inreg %second) #0 {
; GFX1030-LABEL: short_pointers_share_a_base:
; GFX1030:       ; %bb.0:
; GFX1030-NEXT:    s_bfm_b64 s[2:3], 17, 47
; GFX1030-NEXT:    s_clause 0x1
; GFX1030-NEXT:    s_load_dword s0, s[2:3], s0 offset:0x0
; GFX1030-NEXT:    s_load_dword s1, s[2:3], s1 offset:0x10
; GFX1030-NEXT:    s_waitcnt lgkmcnt(0)
; GFX1030-NEXT:    s_xor_b32 s0, s0, s1
; GFX1030-NEXT:    v_mov_b32_e32 v0, s0
; GFX1030-NEXT:    ; return to shader part epilog
;
; GFX900-LABEL: short_pointers_share_a_base:
; GFX900:       ; %bb.0:
; GFX900-NEXT:    s_bfm_b64 s[2:3], 17, 47
; GFX900-NEXT:    s_load_dword s4, s[2:3], s0
; GFX900-NEXT:    s_load_dword s5, s[2:3], s1 offset:0x10
; GFX900-NEXT:    s_waitcnt lgkmcnt(0)
; GFX900-NEXT:    s_xor_b32 s0, s4, s5
; GFX900-NEXT:    v_mov_b32_e32 v0, s0
; GFX900-NEXT:    ; return to shader part epilog
  %field = getelementptr inbounds i8, ptr addrspace(6) %second, i32 16
  %a = load i32, ptr addrspace(6) %first
  %b = load i32, ptr addrspace(6) %field
  %bits = xor i32 %a, %b
  %float = bitcast i32 %bits to float
  ret float %float
}

define amdgpu_cs float @base_that_looks_like_a_float(ptr addrspace(6) inreg %table) #1 {
; GFX1030-LABEL: base_that_looks_like_a_float:
; GFX1030:       ; %bb.0:
; GFX1030-NEXT:    s_lshl_b64 s[2:3], 0x40800000, 32
; GFX1030-NEXT:    s_load_dword s0, s[2:3], s0 offset:0x0
; GFX1030-NEXT:    s_waitcnt lgkmcnt(0)
; GFX1030-NEXT:    v_mov_b32_e32 v0, s0
; GFX1030-NEXT:    ; return to shader part epilog
;
; GFX900-LABEL: base_that_looks_like_a_float:
; GFX900:       ; %bb.0:
; GFX900-NEXT:    s_lshl_b64 s[2:3], 0x40800000, 32
; GFX900-NEXT:    s_load_dword s0, s[2:3], s0
; GFX900-NEXT:    s_waitcnt lgkmcnt(0)
; GFX900-NEXT:    v_mov_b32_e32 v0, s0
; GFX900-NEXT:    ; return to shader part epilog
  %float = load float, ptr addrspace(6) %table
  ret float %float
}

define amdgpu_vs float @float_equality_by_bits(<4 x i32> inreg %buffer, float %a, float %b) {
; GFX1030-LABEL: float_equality_by_bits:
; GFX1030:       ; %bb.0:
; GFX1030-NEXT:    s_buffer_load_dword s0, s[0:3], 0x0
; GFX1030-NEXT:    v_cmp_lt_f32_e32 vcc_lo, v0, v1
; GFX1030-NEXT:    s_waitcnt lgkmcnt(0)
; GFX1030-NEXT:    s_and_b32 s1, s0, 0x7fffffff
; GFX1030-NEXT:    s_cselect_b32 s1, vcc_lo, -1
; GFX1030-NEXT:    s_cmp_lg_u32 s0, 1.0
; GFX1030-NEXT:    s_cselect_b32 vcc_lo, s1, 0
; GFX1030-NEXT:    v_cndmask_b32_e32 v0, v1, v0, vcc_lo
; GFX1030-NEXT:    ; return to shader part epilog
;
; GFX900-LABEL: float_equality_by_bits:
; GFX900:       ; %bb.0:
; GFX900-NEXT:    s_buffer_load_dword s2, s[0:3], 0x0
; GFX900-NEXT:    v_cmp_lt_f32_e32 vcc, v0, v1
; GFX900-NEXT:    s_waitcnt lgkmcnt(0)
; GFX900-NEXT:    s_and_b32 s0, s2, 0x7fffffff
; GFX900-NEXT:    s_cselect_b64 s[0:1], vcc, -1
; GFX900-NEXT:    s_cmp_lg_u32 s2, 1.0
; GFX900-NEXT:    s_cselect_b64 vcc, s[0:1], 0
; GFX900-NEXT:    v_cndmask_b32_e32 v0, v1, v0, vcc
; GFX900-NEXT:    ; return to shader part epilog
  %mode = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %buffer, i32 0, i32 0)
  %is_zero = fcmp oeq float %mode, 0.0
  %is_not_one = fcmp une float %mode, 1.0
  %is_less = fcmp olt float %a, %b
  %either = or i1 %is_zero, %is_less
  %both = and i1 %either, %is_not_one
  %chosen = select i1 %both, float %a, float %b
  ret float %chosen
}

attributes #0 = { "amdgpu-32bit-address-high-bits"="0xffff8000" }
attributes #1 = { "amdgpu-32bit-address-high-bits"="0x40800000" }
