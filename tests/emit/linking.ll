; RUN: rgcn %s -mcpu=gfx1010 -o %t.s
; RUN: FileCheck %s -implicit-check-not=elsewhere: < %t.s
; RUN: rgcn as %t.s -filetype=obj -o %t.o
; RUN: rgcn verify %s --object %t.o -mcpu=gfx1010 | FileCheck %s -check-prefix=SAME
; RUN: rgcn verify %s -mcpu=gfx1010 | FileCheck %s -check-prefix=SAME
; RUN: not rgcn %s -mcpu=gfx1010 -mtriple=amdgcn-- 2>&1 | FileCheck %s -check-prefix=MESA
; SAME: 2 passed, 0 failed, 0 skipped
; MESA: error: only an HSA runtime runs constructors

target triple = "amdgcn-amd-amdhsa"

; CHECK: .section hot,"ax",@progbits
; CHECK: .amdhsa_kernel main
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 68
; CHECK: amdgcn.device.init:
; CHECK: .section state,"aw",@progbits
; CHECK: counter:
; CHECK: kept:
; CHECK: .set tally, counter
; CHECK: .set twice, double

; CHECK: .value_kind: hidden_printf_buffer
; CHECK: .max_num_workgroups_x: 3
; CHECK-NEXT: .max_num_workgroups_z: 5
; CHECK: .vec_type_hint: uint4
; CHECK: .workgroup_size_hint:
; CHECK: .kind: init
; CHECK: amdhsa.printf:

@counter = addrspace(1) global i32 0, section "state"
@tally = alias i32, ptr addrspace(1) @counter
@twice = alias i32 (i32), ptr @double
@elsewhere = available_externally addrspace(1) global i32 3
@kept = internal addrspace(1) global i32 3
@placed = addrspace(3) global i32 poison, !absolute_symbol !0
@unplaced = addrspace(3) global i32 poison
@llvm.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @kept to ptr)], section "llvm.metadata"
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 2, ptr @second, ptr null }, { i32, ptr, ptr } { i32 1, ptr @first, ptr null }]

define internal i32 @double(i32 %x) {
  %sum = add i32 %x, %x
  ret i32 %sum
}

define internal void @first() {
  store i32 5, ptr addrspace(1) @counter
  ret void
}

define internal void @second() {
  store i32 6, ptr addrspace(1) @counter
  ret void
}

define amdgpu_kernel void @main(i32 %x) "amdgpu-max-num-workgroups"="3,4294967295,5" "amdgpu-lds-size"="64" section "hot" !vec_type_hint !1 !work_group_size_hint !2 {
  %y = call i32 @twice(i32 %x)
  store i32 %y, ptr addrspace(1) @tally
  store i32 %y, ptr addrspace(1) @elsewhere
  store i32 %y, ptr addrspace(3) @placed
  store i32 %x, ptr addrspace(3) @unplaced
  ret void
}

!llvm.printf.fmts = !{!3}
!0 = !{i32 16, i32 17}
!1 = !{<4 x i32> undef, i32 0}
!2 = !{i32 1, i32 2, i32 3}
!3 = !{!"1:1:4:%d"}
