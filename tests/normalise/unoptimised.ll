; What a front end writes with no optimiser: calls, variables in memory and flat pointers.
; RUN: rgcn verify %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 | FileCheck %s -check-prefix=SAME
; RUN: rgcn verify %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 | FileCheck %s -check-prefix=SAME
; RUN: rgcn verify %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -O0 | FileCheck %s -check-prefix=SAME
; RUN: rgcn %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 | FileCheck %s
; SAME: 0 failed, 0 skipped

%point = type { i32, float, ptr }

define internal float @weigh(ptr addrspace(5) byval(%point) %p, i1 %negate) {
  %at = getelementptr %point, ptr addrspace(5) %p, i32 0, i32 1
  %weight = load float, ptr addrspace(5) %at
  br i1 %negate, label %yes, label %no
yes:
  %negated = fneg float %weight
  ret float %negated
no:
  ret float %weight
}

; CHECK-LABEL: calls:
; CHECK-NOT: flat_
; CHECK: ScratchSize: 0
define amdgpu_kernel void @calls(ptr %data) {
  %point = alloca %point, addrspace(5)
  %slot = alloca ptr
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr float, ptr %data, i32 %lane
  store ptr %own, ptr %slot
  %from = load ptr, ptr %slot
  %x = load float, ptr %from
  %field = getelementptr %point, ptr addrspace(5) %point, i32 0, i32 1
  call void @llvm.memset.p5.i32(ptr addrspace(5) align 8 %point, i8 0, i32 16, i1 false)
  store float %x, ptr addrspace(5) %field
  %odd = trunc i32 %lane to i1
  %first = call float @weigh(ptr addrspace(5) byval(%point) %point, i1 %odd)
  %second = call float @weigh(ptr addrspace(5) byval(%point) %point, i1 false)
  %sum = fadd float %first, %second
  store float %sum, ptr %own
  ret void
}

; CHECK-LABEL: mixed_sizes:
; CHECK: ScratchSize: 0
define amdgpu_kernel void @mixed_sizes(ptr addrspace(1) %out, <4 x i16> %halves, i8 %byte, i1 %flag) {
  %union = alloca [16 x i8], align 8, addrspace(5)
  %upper = getelementptr i8, ptr addrspace(5) %union, i32 8
  %odd = getelementptr i8, ptr addrspace(5) %union, i32 7
  store <4 x i16> %halves, ptr addrspace(5) %union
  store double 1.5, ptr addrspace(5) %upper
  br i1 %flag, label %patch, label %end
patch:
  store i8 %byte, ptr addrspace(5) %odd
  br label %end
end:
  %all = load { i64, <2 x float> }, ptr addrspace(5) %union
  store { i64, <2 x float> } %all, ptr addrspace(1) %out
  ret void
}

; The first loop is unrolled, and the array then becomes a vector.
; CHECK-LABEL: indexed:
; CHECK-NOT: s_cbranch
; CHECK: ScratchSize: 0
define amdgpu_kernel void @indexed(ptr addrspace(1) %out, i32 %seed) {
entry:
  %array = alloca [6 x i32], addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %fill
fill:
  %i = phi i32 [ 5, %entry ], [ %next, %fill ]
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %value = mul i32 %i, %seed
  store i32 %value, ptr addrspace(5) %at
  %next = add i32 %i, -1
  %more = icmp sgt i32 %i, 0
  br i1 %more, label %fill, label %use
use:
  %index = and i32 %lane, 3
  %written = getelementptr [6 x i32], ptr addrspace(5) %array, i32 0, i32 %index
  store i32 %lane, ptr addrspace(5) %written
  %other = xor i32 %index, 1
  %read = getelementptr i32, ptr addrspace(5) %array, i32 %other
  %pair = load <2 x i32>, ptr addrspace(5) %read, align 4
  %own = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %lane
  store <2 x i32> %pair, ptr addrspace(1) %own
  ret void
}

; A long loop stays, with its body repeated and its loads merged.
; CHECK-LABEL: long_sum:
; CHECK: .LBB
; CHECK-COUNT-4: global_load_b128
; CHECK: s_branch
define amdgpu_kernel void @long_sum(ptr noalias align 16 %out, ptr noalias align 16 %in) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %row = mul i32 %lane, 160
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %more, %body ]
  %again = icmp slt i32 %i, 160
  br i1 %again, label %body, label %end
body:
  %index = add nsw i32 %row, %i
  %at = getelementptr inbounds i32, ptr %in, i32 %index
  %x = load i32, ptr %at
  %more = add i32 %sum, %x
  %next = add i32 %i, 1
  br label %test
end:
  %own = getelementptr i32, ptr %out, i32 %lane
  store i32 %sum, ptr %own
  ret void
}

; Conditional loads are all started before any is waited for.
; CHECK-LABEL: padded_sum:
; CHECK: global_load
; CHECK-NOT: vmcnt
; CHECK: global_load
; CHECK-NOT: vmcnt
; CHECK: global_load
define amdgpu_kernel void @padded_sum(ptr noalias %out, ptr noalias %in, i32 %length) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %top
top:
  %i = phi i32 [ 4, %entry ], [ %next, %join ]
  %sum = phi float [ 1.0, %entry ], [ %more, %join ]
  %index = sub nsw i32 %lane, %i
  %inside = icmp ult i32 %index, %length
  br i1 %inside, label %load, label %join
load:
  %at = getelementptr inbounds float, ptr %in, i32 %index
  %loaded = load float, ptr %at
  br label %join
join:
  %x = phi float [ %loaded, %load ], [ 0.0, %top ]
  %more = fadd float %sum, %x
  %next = lshr i32 %i, 1
  %done = icmp eq i32 %next, 0
  br i1 %done, label %end, label %top
end:
  %own = getelementptr float, ptr %out, i32 %lane
  store float %more, ptr %own
  ret void
}

; Two loads under one condition share a branch and merge. A load is repeated only after a store.
; CHECK-LABEL: repeated:
; CHECK: global_load_b64
; CHECK: global_load_b32
; CHECK-NOT: global_load
; CHECK: global_store
; CHECK: global_load_b32
define amdgpu_kernel void @repeated(ptr %out, ptr align 16 %in) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %left = getelementptr inbounds [4 x i32], ptr %in, i32 %lane, i32 0
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %first, label %between
first:
  %a = load i32, ptr %left, align 8
  br label %between
between:
  %x = phi i32 [ %a, %first ], [ 1, %entry ]
  %tripled = mul i32 %x, 3
  %right = getelementptr inbounds [4 x i32], ptr %in, i32 %lane, i32 1
  %still_odd = trunc i32 %lane to i1
  br i1 %still_odd, label %second, label %end
second:
  %b = load i32, ptr %right
  br label %end
end:
  %y = phi i32 [ %b, %second ], [ 2, %between ]
  %own = getelementptr i32, ptr %out, i32 %lane
  %before = load i32, ptr %own
  %again = load i32, ptr %own
  %xy = add i32 %tripled, %y
  %product = mul i32 %before, %again
  %sum = add i32 %xy, %product
  store i32 %sum, ptr %left
  %after = load i32, ptr %own
  store i32 %after, ptr %right
  ret void
}
