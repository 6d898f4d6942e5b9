; A kernel's arguments may lie anywhere in memory, so 32 bits cannot name them.
; RUN: not rgcn %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 2>&1 | FileCheck %s

; CHECK: error: a kernel's `byref` argument needs a 64-bit pointer
define amdgpu_kernel void @copy(ptr addrspace(1) %out, ptr addrspace(6) byref(i32) %argument) {
  %value = load i32, ptr addrspace(6) %argument
  store i32 %value, ptr addrspace(1) %out
  ret void
}
