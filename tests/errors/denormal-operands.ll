; The mode would turn the steps of a division to zero, and ignoring it would give other results.
; RUN: not rgcn %s -mcpu=gfx1010 2>&1 | FileCheck %s

; CHECK: error: flushing denormal operands but not results is not supported
define amdgpu_ps float @main(float %x, float %y) "denormal-fp-math-f32"="ieee,preserve-sign" {
  %sum = fadd float %x, %y
  ret float %sum
}
