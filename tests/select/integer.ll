; Uniform work goes to the scalar unit, and known bits choose cheaper instructions.
; RUN: rgcn %s -mcpu=gfx1010 | FileCheck %s --check-prefix=GFX1010
; RUN: rgcn %s -mcpu=gfx803 | FileCheck %s --check-prefix=GFX803
; RUN: rgcn verify %s -mcpu=gfx1010
; RUN: rgcn verify %s -mcpu=gfx803
; RUN: rgcn verify %s -mcpu=gfx600
; RUN: rgcn verify %s -mcpu=gfx1100
; RUN: rgcn verify %s -mcpu=gfx1200

define amdgpu_vs float @short_multiply(i32 inreg %scale, i32 %index) {
; GFX1010-LABEL: short_multiply:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_and_b32_e32 v1, 0xffff, v0
; GFX1010-NEXT:    s_bfe_u32 s0, s0, 0x80014
; GFX1010-NEXT:    v_mad_u32_u24 v0, v1, s0, v0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: short_multiply:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_and_b32_e32 v1, 0xffff, v0
; GFX803-NEXT:    s_bfe_u32 s0, s0, 0x80014
; GFX803-NEXT:    v_mad_u32_u24 v0, v1, s0, v0
; GFX803-NEXT:    ; return to shader part epilog
  %low = and i32 %index, 65535
  %shifted = lshr i32 %scale, 20
  %field = and i32 %shifted, 255
  %product = mul i32 %low, %field
  %sum = add i32 %product, %index
  %result = bitcast i32 %sum to float
  ret float %result
}

define amdgpu_vs float @divide_by_constant(i32 %a) {
; GFX1010-LABEL: divide_by_constant:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_mul_hi_i32 v1, v0, 0x66666667
; GFX1010-NEXT:    v_mul_hi_u32 v2, v0, 0x24924925
; GFX1010-NEXT:    v_ashrrev_i32_e32 v1, 2, v1
; GFX1010-NEXT:    v_lshrrev_b32_e32 v3, 31, v0
; GFX1010-NEXT:    v_sub_nc_u32_e32 v4, v0, v2
; GFX1010-NEXT:    v_add_nc_u32_e32 v1, v1, v3
; GFX1010-NEXT:    v_lshrrev_b32_e32 v3, 1, v4
; GFX1010-NEXT:    v_lshl_add_u32 v1, v1, 2, v1
; GFX1010-NEXT:    v_add_nc_u32_e32 v2, v3, v2
; GFX1010-NEXT:    v_lshlrev_b32_e32 v1, 1, v1
; GFX1010-NEXT:    v_lshrrev_b32_e32 v2, 2, v2
; GFX1010-NEXT:    v_sub_nc_u32_e32 v0, v0, v1
; GFX1010-NEXT:    v_xor_b32_e32 v0, v2, v0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: divide_by_constant:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    s_mov_b32 s0, 0x24924925
; GFX803-NEXT:    v_mul_hi_u32 v1, v0, s0
; GFX803-NEXT:    v_sub_u32_e32 v2, vcc, v0, v1
; GFX803-NEXT:    v_lshrrev_b32_e32 v2, 1, v2
; GFX803-NEXT:    v_add_u32_e32 v1, vcc, v2, v1
; GFX803-NEXT:    v_lshrrev_b32_e32 v1, 2, v1
; GFX803-NEXT:    s_mov_b32 s0, 0x66666667
; GFX803-NEXT:    v_mul_hi_i32 v2, v0, s0
; GFX803-NEXT:    v_ashrrev_i32_e32 v2, 2, v2
; GFX803-NEXT:    v_lshrrev_b32_e32 v3, 31, v0
; GFX803-NEXT:    v_add_u32_e32 v2, vcc, v2, v3
; GFX803-NEXT:    v_lshlrev_b32_e32 v3, 2, v2
; GFX803-NEXT:    v_add_u32_e32 v2, vcc, v2, v3
; GFX803-NEXT:    v_lshlrev_b32_e32 v2, 1, v2
; GFX803-NEXT:    v_sub_u32_e32 v0, vcc, v0, v2
; GFX803-NEXT:    v_xor_b32_e32 v0, v1, v0
; GFX803-NEXT:    ; return to shader part epilog
  %quotient = udiv i32 %a, 7
  %remainder = srem i32 %a, 10
  %both = xor i32 %quotient, %remainder
  %result = bitcast i32 %both to float
  ret float %result
}

define amdgpu_vs i32 @uniform_select(i32 inreg %flags, i32 inreg %a, i32 inreg %b) {
; GFX1010-LABEL: uniform_select:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    s_and_b32 s0, s0, 4
; GFX1010-NEXT:    s_cselect_b32 s0, s2, s1
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: uniform_select:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    s_and_b32 s0, s0, 4
; GFX803-NEXT:    s_cselect_b32 s0, s2, s1
; GFX803-NEXT:    ; return to shader part epilog
  %bit = and i32 %flags, 4
  %is.clear = icmp eq i32 %bit, 0
  %chosen = select i1 %is.clear, i32 %a, i32 %b
  ret i32 %chosen
}

define amdgpu_vs float @bytes_stay_packed(i32 %a) {
; GFX1010-LABEL: bytes_stay_packed:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_cvt_f32_ubyte2_e32 v0, v0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: bytes_stay_packed:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_cvt_f32_ubyte2_e32 v0, v0
; GFX803-NEXT:    ; return to shader part epilog
  %bytes = bitcast i32 %a to <4 x i8>
  %third = extractelement <4 x i8> %bytes, i32 2
  %result = uitofp i8 %third to float
  ret float %result
}

define amdgpu_vs float @sparse_factors(i32 %a, i32 %b) {
; GFX1010-LABEL: sparse_factors:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_lshl_add_u32 v2, v1, 1, v1
; GFX1010-NEXT:    v_lshl_add_u32 v0, v0, 2, v0
; GFX1010-NEXT:    v_lshlrev_b32_e32 v2, 3, v2
; GFX1010-NEXT:    v_lshl_add_u32 v0, v0, 2, v1
; GFX1010-NEXT:    v_xor_b32_e32 v0, v0, v2
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: sparse_factors:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_lshlrev_b32_e32 v2, 1, v1
; GFX803-NEXT:    v_add_u32_e32 v2, vcc, v1, v2
; GFX803-NEXT:    v_lshlrev_b32_e32 v2, 3, v2
; GFX803-NEXT:    v_lshlrev_b32_e32 v3, 2, v0
; GFX803-NEXT:    v_add_u32_e32 v0, vcc, v0, v3
; GFX803-NEXT:    v_lshlrev_b32_e32 v0, 2, v0
; GFX803-NEXT:    v_add_u32_e32 v0, vcc, v1, v0
; GFX803-NEXT:    v_xor_b32_e32 v0, v0, v2
; GFX803-NEXT:    ; return to shader part epilog
  %first = mul i32 %a, 20
  %second = mul i32 %b, 24
  %sum = add i32 %first, %b
  %bits = xor i32 %sum, %second
  %float = bitcast i32 %bits to float
  ret float %float
}

define amdgpu_vs float @steps_that_differ_by_one(i32 %a, i32 %b) {
; GFX1010-LABEL: steps_that_differ_by_one:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_cmp_lt_u32_e32 vcc_lo, v0, v1
; GFX1010-NEXT:    v_subrev_co_ci_u32_e64 v0, s0, -1, v0, vcc_lo
; GFX1010-NEXT:    v_add_co_ci_u32_e32 v0, vcc_lo, -8, v0, vcc_lo
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: steps_that_differ_by_one:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_cmp_lt_u32_e32 vcc, v0, v1
; GFX803-NEXT:    v_subbrev_u32_e64 v0, s[0:1], -1, v0, vcc
; GFX803-NEXT:    v_addc_u32_e32 v0, vcc, -8, v0, vcc
; GFX803-NEXT:    ; return to shader part epilog
  %is_less = icmp ult i32 %a, %b
  %step = select i1 %is_less, i32 0, i32 1
  %sum = add i32 %a, %step
  %back = select i1 %is_less, i32 7, i32 8
  %bits = sub i32 %sum, %back
  %float = bitcast i32 %bits to float
  ret float %float
}

define amdgpu_vs float @progression(i32 inreg %i, i32 inreg %stride, i32 %start) {
; GFX1010-LABEL: progression:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    s_mul_i32 s0, s0, s1
; GFX1010-NEXT:    v_add_nc_u32_e32 v0, s0, v0
; GFX1010-NEXT:    v_add_nc_u32_e32 v1, s1, v0
; GFX1010-NEXT:    v_lshl_add_u32 v2, s1, 1, v1
; GFX1010-NEXT:    v_xor_b32_e32 v0, v0, v1
; GFX1010-NEXT:    v_and_b32_e32 v0, v0, v2
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: progression:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    s_mul_i32 s0, s0, s1
; GFX803-NEXT:    v_add_u32_e32 v0, vcc, s0, v0
; GFX803-NEXT:    v_add_u32_e32 v1, vcc, s1, v0
; GFX803-NEXT:    s_lshl_b32 s0, s1, 1
; GFX803-NEXT:    v_add_u32_e32 v2, vcc, s0, v1
; GFX803-NEXT:    v_xor_b32_e32 v0, v0, v1
; GFX803-NEXT:    v_and_b32_e32 v0, v0, v2
; GFX803-NEXT:    ; return to shader part epilog
  %p0 = mul i32 %i, %stride
  %a0 = add i32 %p0, %start
  %i1 = add i32 %i, 1
  %p1 = mul i32 %stride, %i1
  %a1 = add i32 %start, %p1
  %i3 = add i32 %i, 3
  %p3 = mul i32 %i3, %stride
  %a3 = add i32 %p3, %start
  %x = xor i32 %a0, %a1
  %bits = and i32 %x, %a3
  %float = bitcast i32 %bits to float
  ret float %float
}

define amdgpu_vs float @rounding_what_is_whole(i32 %a) {
; GFX1010-LABEL: rounding_what_is_whole:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_lshlrev_b32_e32 v0, 16, v0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: rounding_what_is_whole:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_lshlrev_b32_e32 v0, 16, v0
; GFX803-NEXT:    ; return to shader part epilog
  %whole = shl i32 %a, 16
  %odd = and i32 %a, 1
  %biased = add i32 %whole, %odd
  %rounded = add i32 %biased, 32767
  %high = lshr i32 %rounded, 16
  %bits = shl i32 %high, 16
  %float = bitcast i32 %bits to float
  ret float %float
}

define amdgpu_vs float @field_kept_in_place(i32 %a) {
; GFX1010-LABEL: field_kept_in_place:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_and_b32_e32 v0, 0xfc, v0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: field_kept_in_place:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_and_b32_e32 v0, 0xfc, v0
; GFX803-NEXT:    ; return to shader part epilog
  %high = lshr i32 %a, 2
  %index = and i32 %high, 63
  %bits = shl i32 %index, 2
  %float = bitcast i32 %bits to float
  ret float %float
}

define amdgpu_vs float @range_check(i32 %a, float %x) {
; GFX1010-LABEL: range_check:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_ashrrev_i32_e32 v0, 28, v0
; GFX1010-NEXT:    v_cmp_gt_u32_e32 vcc_lo, 3, v0
; GFX1010-NEXT:    v_cndmask_b32_e32 v0, 0, v1, vcc_lo
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: range_check:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_ashrrev_i32_e32 v0, 28, v0
; GFX803-NEXT:    v_cmp_gt_u32_e32 vcc, 3, v0
; GFX803-NEXT:    v_cndmask_b32_e32 v0, 0, v1, vcc
; GFX803-NEXT:    ; return to shader part epilog
  %index = ashr i32 %a, 28
  %is_positive = icmp sgt i32 %index, -1
  %is_small = icmp slt i32 %index, 3
  %is_within = and i1 %is_positive, %is_small
  %r = select i1 %is_within, float %x, float 0.0
  ret float %r
}
