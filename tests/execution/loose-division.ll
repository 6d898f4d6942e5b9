; The quotient may be exact although the code also computes the product with the reciprocal.
; RUN: rgcn verify %s -mcpu=gfx1010

define double @divide(double %x, double %y) {
  %quotient = fdiv afn double %x, %y
  ret double %quotient
}

; A division that may use a reciprocal may also fuse with the sum that follows.
define float @divide_and_add(float %x, float %y, float %z) {
  %quotient = fdiv arcp contract afn float %x, %y
  %sum = fadd contract float %quotient, %z
  %scaled = fmul float %sum, %y
  ret float %scaled
}
