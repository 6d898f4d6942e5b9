; RUN: not rgcn %s -mcpu=gfx1010 2>&1 | FileCheck %s
; CHECK: error: {{.*}}LDS

@large = addrspace(3) global [20000 x i32] poison

define amdgpu_kernel void @main(i32 %index) {
  %at = getelementptr i32, ptr addrspace(3) @large, i32 %index
  store volatile i32 0, ptr addrspace(3) %at
  ret void
}
