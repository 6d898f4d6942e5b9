; RUN: not rgcn %s -mcpu=gfx900 2>&1 | FileCheck %s
; CHECK: :5:3: error: in inline assembly: an operand of 4 registers cannot start at

define amdgpu_cs void @main() {
  call void asm sideeffect "", "{s35}"(i128 5)
  ret void
}
