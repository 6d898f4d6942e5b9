; A function that uses LDS works where it is inlined.
; RUN: rgcn verify %s -mcpu=gfx1010 -mtriple=amdgcn-amd-amdhsa | FileCheck %s
; RUN: rgcn %s -mcpu=gfx1010 -mtriple=amdgcn-amd-amdhsa 2>&1 | FileCheck %s -check-prefix=OWN
; CHECK: 1 passed, 0 failed, 1 skipped
; OWN-DAG: warning: `@exchange` uses an LDS variable
; OWN-DAG: s_trap 2

@slots = addrspace(3) global [1024 x i32] poison

define i32 @exchange(i32 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(3) @slots, i32 %id
  store volatile i32 %x, ptr addrspace(3) %at
  %y = load volatile i32, ptr addrspace(3) %at
  ret i32 %y
}

define amdgpu_kernel void @main(ptr addrspace(1) %out, i32 %x) {
  %y = call i32 @exchange(i32 %x)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
