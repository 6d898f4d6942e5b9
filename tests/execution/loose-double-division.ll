; The quotient may be exact although the code also computes the product with the reciprocal.
; RUN: rgcn verify %s -mcpu=gfx1010

define double @divide(double %x, double %y) {
  %quotient = fdiv afn double %x, %y
  ret double %quotient
}
