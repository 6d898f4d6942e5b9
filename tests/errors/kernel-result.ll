; RUN: not rgcn %s -mcpu=gfx900 2>&1 | FileCheck %s
; CHECK: error: a kernel cannot return a value

define amdgpu_kernel float @main(float %x) {
  ret float %x
}
