; A function may have instructions to order and no value at all.
; RUN: rgcn verify %s -mcpu=gfx1010 | FileCheck %s
; CHECK: 0 failed

define amdgpu_ps void @main() {
  call void @llvm.amdgcn.exp.f32(i32 0, i32 0, float poison, float poison, float poison, float poison, i1 false, i1 false)
  call void @llvm.amdgcn.exp.f32(i32 1, i32 0, float poison, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}
