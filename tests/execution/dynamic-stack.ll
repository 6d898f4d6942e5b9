; Allocas in a loop and of any size. What an inlined call takes is given back.
; RUN: rgcn verify %s -mcpu=gfx803 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1010 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1200 | FileCheck %s
; RUN: rgcn run %s --group-size 1 -mcpu=gfx1010 --kernel main --arg out:4:%t --arg u32:1000
; RUN: not rgcn run %s --group-size 1 -mcpu=gfx1010 --kernel main --arg out:4:%t --arg u32:1024 2>&1 | FileCheck %s -check-prefix=FULL
; CHECK: 1 passed, 0 failed, 0 skipped
; FULL: traps

define internal i32 @last_of(i32 %count, i32 %value) {
  %length = add i32 %count, 1
  %list = alloca i32, i32 %length, align 8, addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %list, i32 %count
  store volatile i32 %value, ptr addrspace(5) %last
  %read = load volatile i32, ptr addrspace(5) %last
  ret i32 %read
}

define amdgpu_kernel void @main(ptr addrspace(1) %out, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = and i32 %id, 1
  %own = add i32 %count, %odd
  br label %loop
loop:
  %step = phi i32 [ 0, %entry ], [ %next, %loop ]
  %earlier = phi ptr addrspace(5) [ poison, %entry ], [ %cell, %loop ]
  %cell = alloca i32, addrspace(5)
  %value = call i32 @last_of(i32 %own, i32 %step)
  store i32 %value, ptr addrspace(5) %cell
  %next = add i32 %step, 1
  %goes_on = icmp ult i32 %next, 3
  br i1 %goes_on, label %loop, label %end
end:
  %kept = load i32, ptr addrspace(5) %earlier
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %kept, ptr addrspace(1) %at
  ret void
}
