; An argument in memory may be named by a 32-bit pointer.
; RUN: rgcn %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -verify-machineinstrs -filetype=obj -o %t
; RUN: rgcn %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 | FileCheck %s

; CHECK: s_load_dword s{{[0-9]+}}, s[{{[0-9]+:[0-9]+}}]
define amdgpu_kernel void @copy(ptr addrspace(1) %out, ptr addrspace(6) byref(i32) %argument) {
  %value = load i32, ptr addrspace(6) %argument
  store i32 %value, ptr addrspace(1) %out
  ret void
}
