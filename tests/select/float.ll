; Signs and clamps become modifiers. A product fuses only where the result stays the same, or flags allow.
; RUN: rgcn %s -mcpu=gfx1010 | FileCheck %s --check-prefix=GFX1010
; RUN: rgcn %s -mcpu=gfx803 | FileCheck %s --check-prefix=GFX803
; RUN: rgcn verify %s -mcpu=gfx1010
; RUN: rgcn verify %s -mcpu=gfx803
; RUN: rgcn verify %s -mcpu=gfx600
; RUN: rgcn verify %s -mcpu=gfx1100
; RUN: rgcn verify %s -mcpu=gfx1200

define amdgpu_vs float @mad_when_flushing(float %a, float %b, float %c) #0 {
; GFX1010-LABEL: mad_when_flushing:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_mad_f32 v0, -|v0|, v1, v2 clamp
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: mad_when_flushing:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_mad_f32 v0, -|v0|, v1, v2 clamp
; GFX803-NEXT:    ; return to shader part epilog
  %size = call float @llvm.fabs.f32(float %a)
  %product = fmul float %size, %b
  %difference = fsub float %c, %product
  %clamped = call float @llvm.amdgcn.fmed3.f32(float 0.0, float 1.0, float %difference)
  ret float %clamped
}

define amdgpu_vs float @no_fusion_with_denormals(float %a, float %b, float %c) {
; GFX1010-LABEL: no_fusion_with_denormals:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_mul_f32_e32 v0, v0, v1
; GFX1010-NEXT:    v_add_f32_e32 v0, v0, v2
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: no_fusion_with_denormals:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_mul_f32_e32 v0, v0, v1
; GFX803-NEXT:    v_add_f32_e32 v0, v0, v2
; GFX803-NEXT:    ; return to shader part epilog
  %product = fmul float %a, %b
  %sum = fadd float %product, %c
  ret float %sum
}

define amdgpu_vs float @contracted(float %a, float %b) {
; GFX1010-LABEL: contracted:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_fmaak_f32 v0, v0, v1, 0x41200000
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: contracted:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_mul_f32_e32 v0, v0, v1
; GFX803-NEXT:    v_add_f32_e32 v0, 0x41200000, v0
; GFX803-NEXT:    ; return to shader part epilog
  %product = fmul contract float %a, %b
  %sum = fadd contract float %product, 10.0
  ret float %sum
}

define amdgpu_vs float @minimum_first_is_no_clamp(float %a) {
; GFX1010-LABEL: minimum_first_is_no_clamp:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_min_f32_e32 v0, 1.0, v0
; GFX1010-NEXT:    v_max_f32_e32 v0, 0, v0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: minimum_first_is_no_clamp:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_min_f32_e32 v0, 1.0, v0
; GFX803-NEXT:    v_max_f32_e32 v0, 0, v0
; GFX803-NEXT:    ; return to shader part epilog
  %below = call float @llvm.minnum.f32(float %a, float 1.0)
  %above = call float @llvm.maxnum.f32(float %below, float 0.0)
  ret float %above
}

define amdgpu_vs float @adding_zero_stays(float %a, float %b) {
; GFX1010-LABEL: adding_zero_stays:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_mul_f32_e32 v0, v0, v1
; GFX1010-NEXT:    v_add_f32_e32 v0, 0, v0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: adding_zero_stays:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_mul_f32_e32 v0, v0, v1
; GFX803-NEXT:    v_add_f32_e32 v0, 0, v0
; GFX803-NEXT:    ; return to shader part epilog
  %product = fmul float %a, %b
  %sum = fadd float %product, 0.0
  ret float %sum
}

define amdgpu_vs float @scaled_without_signed_zeros(float %a, float %b) #0 {
; GFX1010-LABEL: scaled_without_signed_zeros:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_mul_f32_e64 v0, v0, v1 div:2
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: scaled_without_signed_zeros:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_mul_f32_e64 v0, v0, v1 div:2
; GFX803-NEXT:    ; return to shader part epilog
  %p = fmul float %a, %b
  %h = fmul nsz float %p, 0.5
  ret float %h
}

define amdgpu_vs float @scaled_zero_keeps_its_sign(float %a, float %b) #0 {
; GFX1010-LABEL: scaled_zero_keeps_its_sign:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_mul_f32_e32 v0, v0, v1
; GFX1010-NEXT:    v_mul_f32_e32 v0, 0.5, v0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: scaled_zero_keeps_its_sign:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_mul_f32_e32 v0, v0, v1
; GFX803-NEXT:    v_mul_f32_e32 v0, 0.5, v0
; GFX803-NEXT:    ; return to shader part epilog
  %p = fmul float %a, %b
  %h = fmul float %p, 0.5
  ret float %h
}

define amdgpu_vs float @scaled_sum_is_never_negative_zero(float %a) #0 {
; GFX1010-LABEL: scaled_sum_is_never_negative_zero:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_add_f32_e64 v0, v0, 1.0 mul:4
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: scaled_sum_is_never_negative_zero:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_add_f32_e64 v0, v0, 1.0 mul:4
; GFX803-NEXT:    ; return to shader part epilog
  %s = fadd float %a, 1.0
  %h = fmul float %s, 4.0
  ret float %h
}

define amdgpu_vs float @not_scaled_with_denormals(float %a) {
; GFX1010-LABEL: not_scaled_with_denormals:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_add_f32_e32 v0, 1.0, v0
; GFX1010-NEXT:    v_mul_f32_e32 v0, 4.0, v0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: not_scaled_with_denormals:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_add_f32_e32 v0, 1.0, v0
; GFX803-NEXT:    v_mul_f32_e32 v0, 4.0, v0
; GFX803-NEXT:    ; return to shader part epilog
  %s = fadd float %a, 1.0
  %h = fmul nsz float %s, 4.0
  ret float %h
}

define amdgpu_vs float @rectified(float %a, float %b) {
; GFX1010-LABEL: rectified:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_add_f32_e32 v0, v0, v1
; GFX1010-NEXT:    v_max_f32_e32 v0, 0, v0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: rectified:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_add_f32_e32 v0, v0, v1
; GFX803-NEXT:    v_cmp_lt_f32_e32 vcc, 0, v0
; GFX803-NEXT:    v_cndmask_b32_e32 v0, 0, v0, vcc
; GFX803-NEXT:    ; return to shader part epilog
  %s = fadd float %a, %b
  %is_positive = fcmp ogt float %s, 0.0
  %r = select i1 %is_positive, float %s, float 0.0
  ret float %r
}

define amdgpu_vs float @rectified_keeps_nan(float %a, float %b) {
; GFX1010-LABEL: rectified_keeps_nan:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_add_f32_e32 v0, v0, v1
; GFX1010-NEXT:    v_cmp_ngt_f32_e32 vcc_lo, 0, v0
; GFX1010-NEXT:    v_cndmask_b32_e32 v0, 0, v0, vcc_lo
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: rectified_keeps_nan:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_add_f32_e32 v0, v0, v1
; GFX803-NEXT:    v_cmp_ngt_f32_e32 vcc, 0, v0
; GFX803-NEXT:    v_cndmask_b32_e32 v0, 0, v0, vcc
; GFX803-NEXT:    ; return to shader part epilog
  %s = fadd float %a, %b
  %is_negative = fcmp olt float %s, 0.0
  %r = select i1 %is_negative, float 0.0, float %s
  ret float %r
}

define amdgpu_vs float @capped(float %a, float %b) {
; GFX1010-LABEL: capped:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_add_f32_e32 v0, v0, v1
; GFX1010-NEXT:    v_min_f32_e32 v0, 0x40c00000, v0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: capped:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_add_f32_e32 v0, v0, v1
; GFX803-NEXT:    v_min_f32_e32 v0, 0x40c00000, v0
; GFX803-NEXT:    ; return to shader part epilog
  %s = fadd float %a, %b
  %is_large = fcmp uge float %s, 6.0
  %r = select i1 %is_large, float 6.0, float %s
  ret float %r
}

define amdgpu_vs float @product_with_one_only_flushes(float %a, float %b) #0 {
; GFX1010-LABEL: product_with_one_only_flushes:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_add_f32_e32 v0, v0, v1
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: product_with_one_only_flushes:
; GFX803:       ; %bb.0:
; GFX803-NEXT:    v_add_f32_e32 v0, v0, v1
; GFX803-NEXT:    ; return to shader part epilog
  %same = fmul float %a, 1.0
  %r = fadd float %same, %b
  ret float %r
}

attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
