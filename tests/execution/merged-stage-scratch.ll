; A merged stage gets its scratch offset in s5, however few arguments it has.
; RUN: rgcn verify %s -mcpu=gfx900 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1010 | FileCheck %s
; CHECK: 1 passed, 0 failed, 0 skipped

define amdgpu_gs float @main(float %x, i32 %index) {
  %array = alloca [256 x float], addrspace(5)
  %masked = and i32 %index, 255
  %slot = getelementptr float, ptr addrspace(5) %array, i32 %masked
  store volatile float %x, ptr addrspace(5) %slot
  %y = load volatile float, ptr addrspace(5) %slot
  ret float %y
}
