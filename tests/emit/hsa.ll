; RUN: rgcn %s -mcpu=gfx1010 -mtriple=amdgcn-amd-amdhsa | FileCheck %s
; RUN: rgcn %s -mcpu=gfx1010 -mtriple=amdgcn-amd-amdhsa -filetype=so -o %t.so
; RUN: rgcn verify %s -mcpu=gfx1010 -mtriple=amdgcn-amd-amdhsa --object %t.so | FileCheck %s -check-prefix=SAME
; SAME: 1 passed, 0 failed, 0 skipped

; CHECK: .amdhsa_kernel "say \"<hi>\"\n"
; CHECK: .amdhsa_kernarg_size 28
; CHECK: .amdhsa_user_sgpr_dispatch_ptr 0
; CHECK: primes:
; CHECK-NEXT: .byte 2,3,5,7
; CHECK: .address_space: global
; CHECK-NEXT: .name: out
; CHECK-NEXT: .offset: 0
; CHECK: .name: !str "true"
; CHECK-NEXT: .offset: 16
; CHECK: .name: !str "say \U00000022\U0000003chi\U0000003e\U00000022\U0000000a"

@primes = internal addrspace(4) constant [4 x i8] c"\02\03\05\07"

define amdgpu_kernel void @"say \22<hi>\22\0A"(ptr addrspace(1) %out, i8 %pad, i64 %true, i32 %index) "amdgpu-no-implicitarg-ptr" {
  %wrapped = and i32 %index, 3
  %at = getelementptr i8, ptr addrspace(4) @primes, i32 %wrapped
  %prime = load i8, ptr addrspace(4) %at
  store i8 %prime, ptr addrspace(1) %out
  ret void
}
