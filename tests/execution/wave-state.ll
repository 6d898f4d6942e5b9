; RUN: rgcn verify %s -mcpu=gfx900 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1100 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1200 | FileCheck %s
; CHECK: 2 passed, 0 failed, 0 skipped

define amdgpu_kernel void @rounding(ptr addrspace(1) %out, i32 %seed) {
  %first = call i32 @llvm.get.rounding()
  %mode = urem i32 %seed, 20
  call void @llvm.set.rounding(i32 %mode)
  %second = call i32 @llvm.get.rounding()
  %shifted = shl i32 %second, 8
  %both = or i32 %first, %shifted
  store i32 %both, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @counter(ptr addrspace(3) %count, ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="7,7" {
  %before = call i32 @llvm.amdgcn.ds.append.p3(ptr addrspace(3) %count, i1 false)
  %after = call i32 @llvm.amdgcn.ds.consume.p3(ptr addrspace(3) %count, i1 false)
  %lanes = sub i32 %after, %before
  store i32 %lanes, ptr addrspace(1) %out
  ret void
}
