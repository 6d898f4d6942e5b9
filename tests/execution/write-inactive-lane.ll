; `v_writelane` ignores `exec`, but must not harm a lane that waits elsewhere or was not called.
; RUN: rgcn verify %s -mcpu=gfx600 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx900 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1010 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1100 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1200 | FileCheck %s
; CHECK: 4 passed, 0 failed, 0 skipped

define amdgpu_kernel void @branch(ptr addrspace(1) %memory, i32 %scalar) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %memory, i32 %id
  %old = load i32, ptr addrspace(1) %slot
  %is_high = icmp ugt i32 %id, 7
  br i1 %is_high, label %high, label %join
high:
  %missed = call i32 @llvm.amdgcn.writelane.i32(i32 %scalar, i32 5, i32 %old)
  %hit = call i32 @llvm.amdgcn.writelane.i32(i32 3, i32 9, i32 %missed)
  br label %join
join:
  %result = phi i32 [ %old, %entry ], [ %hit, %high ]
  store i32 %result, ptr addrspace(1) %slot
  ret void
}

define amdgpu_kernel void @loop(ptr addrspace(1) %memory) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i64, ptr addrspace(1) %memory, i32 %id
  %first = load i64, ptr addrspace(1) %slot
  %trips = and i32 %id, 7
  br label %again
again:
  %i = phi i32 [ 0, %entry ], [ %next, %again ]
  %old = phi i64 [ %first, %entry ], [ %new, %again ]
  %wide = zext i32 %i to i64
  %new = call i64 @llvm.amdgcn.writelane.i64(i64 %wide, i32 2, i64 %old)
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %trips
  br i1 %more, label %again, label %done
done:
  store i64 %new, ptr addrspace(1) %slot
  ret void
}

define amdgpu_gfx i32 @callee(i32 %old) {
  %new = call i32 @llvm.amdgcn.writelane.i32(i32 77, i32 5, i32 %old)
  ret i32 %new
}

define amdgpu_ps float @helpers(float %old, i32 inreg %scalar, i32 %choice) {
entry:
  %is_odd = trunc i32 %choice to i1
  br i1 %is_odd, label %odd, label %join
odd:
  %bits = bitcast float %old to i32
  %new = call i32 @llvm.amdgcn.writelane.i32(i32 %scalar, i32 1, i32 %bits)
  %float = bitcast i32 %new to float
  br label %join
join:
  %result = phi float [ %old, %entry ], [ %float, %odd ]
  %whole = call float @llvm.amdgcn.wqm.f32(float %result)
  ret float %whole
}
