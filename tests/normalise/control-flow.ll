; Control flow that has to be reshaped.
; RUN: rgcn verify %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 | FileCheck %s -check-prefix=SAME
; RUN: rgcn verify %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 | FileCheck %s -check-prefix=SAME
; RUN: rgcn verify %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -O0 | FileCheck %s -check-prefix=SAME
; RUN: rgcn %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 | FileCheck %s
; SAME: 0 failed, 0 skipped

; CHECK-LABEL: cases:
; CHECK: %switch.half
define amdgpu_kernel void @cases(ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  %key = add i32 %lane, -2
  switch i32 %key, label %end [
    i32 -1, label %one   i32 0, label %one   i32 1, label %one   i32 3, label %two
    i32 5, label %end    i32 6, label %two   i32 7, label %two   i32 9, label %leave
  ]
one:
  store i32 1, ptr addrspace(1) %own
  br label %two
two:
  %which = phi i32 [ 10, %one ], [ 20, %entry ], [ 20, %entry ], [ 20, %entry ]
  br label %end
leave:
  ret void
end:
  %result = phi i32 [ %which, %two ], [ 30, %entry ], [ 30, %entry ]
  store i32 %result, ptr addrspace(1) %own
  ret void
}

; CHECK-LABEL: two_entries:
; CHECK: %dispatch
define amdgpu_kernel void @two_entries(ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %double, label %step
double:
  %a = phi i32 [ %lane, %entry ], [ %stepped, %step ]
  %doubled = shl i32 %a, 1
  %large = icmp ugt i32 %doubled, 200
  br i1 %large, label %end, label %step
step:
  %b = phi i32 [ %lane, %entry ], [ %doubled, %double ]
  %stepped = add i32 %b, 3
  br label %double
end:
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %doubled, ptr addrspace(1) %own
  ret void
}
