; A callee changes only its own copy of a `byval` argument.
; RUN: rgcn verify %s -mcpu=gfx900 | FileCheck %s
; CHECK: 1 passed, 0 failed, 0 skipped

define internal i32 @bump(ptr addrspace(5) byval(i32) %copy) {
  %old = load i32, ptr addrspace(5) %copy
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(5) %copy
  ret i32 %new
}

define amdgpu_kernel void @main(ptr addrspace(1) %out, i32 %x) {
  %slot = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %slot
  %bumped = call i32 @bump(ptr addrspace(5) byval(i32) %slot)
  %kept = load i32, ptr addrspace(5) %slot
  %both = mul i32 %bumped, %kept
  store i32 %both, ptr addrspace(1) %out
  ret void
}
