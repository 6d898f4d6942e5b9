; A product fuses without flags only if rounding it would change no result.
; RUN: rgcn %s -mcpu=gfx1030 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1030
; RUN: rgcn verify %s -mcpu=gfx1200

define amdgpu_vs float @power_of_two_and_constant(float %x) #0 {
; CHECK-LABEL: power_of_two_and_constant:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    v_fma_f32 v0, v0, 2.0, -1.0
; CHECK-NEXT:    ; return to shader part epilog
  %p = fmul float %x, 2.0
  %s = fadd float %p, -1.0
  ret float %s
}

define amdgpu_vs float @may_overflow(float %x, float %y) #0 {
; CHECK-LABEL: may_overflow:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    v_mul_f32_e32 v0, 2.0, v0
; CHECK-NEXT:    v_add_f32_e32 v0, v0, v1
; CHECK-NEXT:    ; return to shader part epilog
  %p = fmul float %x, 2.0
  %s = fadd float %p, %y
  ret float %s
}

define amdgpu_vs float @may_underflow(float %x, float %y) #0 {
; CHECK-LABEL: may_underflow:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    v_mul_f32_e32 v0, 0.5, v0
; CHECK-NEXT:    v_add_f32_e32 v0, v0, v1
; CHECK-NEXT:    ; return to shader part epilog
  %p = fmul float %x, 0.5
  %s = fadd float %p, %y
  ret float %s
}

define amdgpu_vs float @rounded(float %x) #0 {
; CHECK-LABEL: rounded:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    v_mul_f32_e32 v0, 0x40400000, v0
; CHECK-NEXT:    v_add_f32_e32 v0, 1.0, v0
; CHECK-NEXT:    ; return to shader part epilog
  %p = fmul float %x, 3.0
  %s = fadd float %p, 1.0
  ret float %s
}

define amdgpu_vs float @whole_number_halved(float %x, float %y) #0 {
; CHECK-LABEL: whole_number_halved:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    v_floor_f32_e32 v0, v0
; CHECK-NEXT:    v_fma_f32 v0, v0, 0.5, v1
; CHECK-NEXT:    ; return to shader part epilog
  %w = call float @llvm.floor.f32(float %x)
  %p = fmul float %w, 0.5
  %s = fadd float %p, %y
  ret float %s
}

define amdgpu_vs float @zero_or_one(float %x, float %y) #0 {
; CHECK-LABEL: zero_or_one:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    v_cmp_lt_f32_e32 vcc_lo, v0, v1
; CHECK-NEXT:    v_cndmask_b32_e64 v2, 0, 1.0, vcc_lo
; CHECK-NEXT:    v_fma_f32 v0, v2, v0, v1
; CHECK-NEXT:    ; return to shader part epilog
  %c = fcmp olt float %x, %y
  %f = uitofp i1 %c to float
  %p = fmul float %f, %x
  %s = fadd float %p, %y
  ret float %s
}

define amdgpu_vs float @short_mantissas(i32 %n, half %h, float %y) #0 {
; CHECK-LABEL: short_mantissas:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    v_cvt_f32_ubyte0_e32 v0, v0
; CHECK-NEXT:    v_fma_mix_f32 v0, v0, v1, v2 op_sel_hi:[0,1,0]
; CHECK-NEXT:    ; return to shader part epilog
  %b = and i32 %n, 255
  %f = uitofp i32 %b to float
  %e = fpext half %h to float
  %p = fmul float %f, %e
  %s = fadd float %p, %y
  ret float %s
}

attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
