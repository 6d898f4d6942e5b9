; A kernel for Mesa begins with a header, from which the simulator starts it.
; RUN: rgcn %s -mcpu=gfx906 -mtriple=amdgcn-mesa-mesa3d | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx906 -mtriple=amdgcn-mesa-mesa3d | FileCheck %s -check-prefix=SAME
; CHECK: amd_kernel_code_t
; CHECK-NEXT: .long 0x1, 0x2, 0x90001, 0x60000
; CHECK-NEXT: .long 0x100,
; SAME: 1 passed, 0 failed, 0 skipped

define amdgpu_kernel void @main(ptr addrspace(1) %out, i32 %x) {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %slot
  %y = load volatile i32, ptr addrspace(5) %slot
  store i32 %y, ptr addrspace(1) %out
  ret void
}
