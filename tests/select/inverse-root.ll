; A division by a root becomes `v_rsq` if it may be approximate. Denormals are scaled first where they count.
; RUN: rgcn %s -mcpu=gfx1030 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1030
; RUN: rgcn verify %s -mcpu=gfx704

define amdgpu_vs float @with_denormals(float %a, float %x) {
; CHECK-LABEL: with_denormals:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    v_cmp_gt_f32_e32 vcc_lo, 0x800000, v1
; CHECK-NEXT:    v_cndmask_b32_e64 v2, 0, 24, vcc_lo
; CHECK-NEXT:    v_ldexp_f32 v1, v1, v2
; CHECK-NEXT:    v_cndmask_b32_e64 v2, 0, 12, vcc_lo
; CHECK-NEXT:    v_rsq_f32_e32 v1, v1
; CHECK-NEXT:    v_ldexp_f32 v1, v1, v2
; CHECK-NEXT:    v_mul_f32_e32 v0, v1, v0
; CHECK-NEXT:    ; return to shader part epilog
  %root = call float @llvm.sqrt.f32(float %x)
  %quotient = fdiv afn float %a, %root
  ret float %quotient
}

define amdgpu_vs float @flushing(float %x) #0 {
; CHECK-LABEL: flushing:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    v_rsq_f32_e32 v0, v0
; CHECK-NEXT:    ; return to shader part epilog
  %root = call contract float @llvm.sqrt.f32(float %x), !fpmath !0
  %quotient = fdiv contract float 1.0, %root, !fpmath !0
  ret float %quotient
}

attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }

!0 = !{float 2.5}
