; RUN: not rgcn %s -mcpu=gfx1100 -mtriple=amdgcn-mesa-mesa3d 2>&1 | FileCheck %s
; CHECK: :6:3: error: {{.*}} this use of `llvm.amdgcn.implicit.buffer.ptr` is not supported

; Only a shader is given this pointer. A function that is called has its arguments there.
define ptr addrspace(4) @callee(i32 inreg %first) {
  %pointer = call ptr addrspace(4) @llvm.amdgcn.implicit.buffer.ptr()
  ret ptr addrspace(4) %pointer
}
