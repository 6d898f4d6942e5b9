; RUN: not rgcn %s -mcpu=gfx900 2>&1 | FileCheck %s
; CHECK: :5:3: error: this intrinsic cannot return ptr addrspace(7)

define amdgpu_kernel void @main() {
  %hidden = call ptr addrspace(7) @llvm.amdgcn.implicitarg.ptr()
  ret void
}
