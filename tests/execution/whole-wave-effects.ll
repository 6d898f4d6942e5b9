; All that feeds `strict.wwm` runs in every lane, even what may not be moved or dropped.
; Mesa has such assembly in the middle of each subgroup reduction.
; RUN: rgcn verify %s -mcpu=gfx803 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1010 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1100 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1200 | FileCheck %s
; CHECK: 3 passed, 0 failed, 0 skipped

define amdgpu_kernel void @barrier(ptr addrspace(1) %memory) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %memory, i32 %id
  %old = load i32, ptr addrspace(1) %slot
  %is_odd = trunc i32 %id to i1
  br i1 %is_odd, label %odd, label %join
odd:
  %everywhere = call i32 @llvm.amdgcn.set.inactive.i32(i32 %old, i32 7)
  %neighbour = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %everywhere, i32 177, i32 15, i32 15, i1 false)
  %sum = add i32 %everywhere, %neighbour
  %passed = call i32 asm sideeffect "; 1", "=v,0"(i32 %sum)
  %even = call i32 @llvm.amdgcn.readlane.i32(i32 %passed, i32 0)
  %new = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %even)
  br label %join
join:
  %result = phi i32 [ %old, %entry ], [ %new, %odd ]
  store i32 %result, ptr addrspace(1) %slot
  ret void
}

define amdgpu_kernel void @two_outputs(ptr addrspace(1) %memory) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %memory, i32 %id
  %old = load i32, ptr addrspace(1) %slot
  %is_odd = trunc i32 %id to i1
  br i1 %is_odd, label %odd, label %join
odd:
  %everywhere = call i32 @llvm.amdgcn.set.inactive.i32(i32 %old, i32 7)
  %neighbour = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %everywhere, i32 177, i32 15, i32 15, i1 false)
  %sum = add i32 %everywhere, %neighbour
  %pair = call { i32, i32 } asm sideeffect "", "=v,=v,0,1"(i32 %sum, i32 %old)
  %passed = extractvalue { i32, i32 } %pair, 0
  %even = call i32 @llvm.amdgcn.readlane.i32(i32 %passed, i32 0)
  %new = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %even)
  br label %join
join:
  %result = phi i32 [ %old, %entry ], [ %new, %odd ]
  store i32 %result, ptr addrspace(1) %slot
  ret void
}

define amdgpu_kernel void @volatile(ptr addrspace(1) %memory) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %memory, i32 %id
  %old = load i32, ptr addrspace(1) %slot
  %is_odd = trunc i32 %id to i1
  br i1 %is_odd, label %odd, label %join
odd:
  %everywhere = call i32 @llvm.amdgcn.set.inactive.i32(i32 %old, i32 7)
  %neighbour = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %everywhere, i32 177, i32 15, i32 15, i1 false)
  %sum = add i32 %everywhere, %neighbour
  %index = and i32 %sum, 3
  %offset = add i32 %index, 2048
  %address = getelementptr i32, ptr addrspace(1) %memory, i32 %offset
  %passed = load volatile i32, ptr addrspace(1) %address
  %even = call i32 @llvm.amdgcn.readlane.i32(i32 %passed, i32 0)
  %new = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %even)
  br label %join
join:
  %result = phi i32 [ %old, %entry ], [ %new, %odd ]
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
