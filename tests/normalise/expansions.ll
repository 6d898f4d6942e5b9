; Operations that become loops.
; RUN: rgcn verify %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 | FileCheck %s -check-prefix=SAME
; RUN: rgcn verify %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 | FileCheck %s -check-prefix=SAME
; RUN: rgcn verify %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -O0 | FileCheck %s -check-prefix=SAME
; RUN: rgcn %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 | FileCheck %s
; SAME: 0 failed, 0 skipped

; CHECK-LABEL: copies:
; CHECK: %copy
define amdgpu_kernel void @copies(ptr addrspace(1) %buffer, i8 %byte) "amdgpu-flat-work-group-size"="1,8" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [1024 x i8], ptr addrspace(1) %buffer, i32 %lane
  %distance = mul i32 %lane, 3
  %near = getelementptr i8, ptr addrspace(1) %own, i32 %distance
  %middle = getelementptr i8, ptr addrspace(1) %own, i32 10
  %far = getelementptr i8, ptr addrspace(1) %own, i32 512
  %length = mul i32 %lane, 9
  call void @llvm.memmove.p1.p1.i32(ptr addrspace(1) %near, ptr addrspace(1) %middle, i32 %length, i1 false)
  call void @llvm.memmove.p1.p1.i32(ptr addrspace(1) %middle, ptr addrspace(1) %own, i32 23, i1 false)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %far, ptr addrspace(1) %own, i64 307, i1 false)
  call void @llvm.memset.p1.i32(ptr addrspace(1) %near, i8 %byte, i32 %length, i1 false)
  ret void
}

; CHECK-LABEL: divisions:
; CHECK: %divide
define amdgpu_kernel void @divisions(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = zext i32 %lane to i128
  %dividend = mul i128 %wide, 123456789012345678901234567890123456789
  %signed = mul i128 %wide, -9876543210987654321098765432101234567
  %shifted = ashr i128 %signed, %wide
  %divisor = or i128 %shifted, 1
  %a = udiv i128 %dividend, %divisor
  %b = sdiv i128 %dividend, %divisor
  %c = srem i128 %dividend, %divisor
  %d = urem i128 %dividend, 1180591620717411303424
  %ab = xor i128 %a, %b
  %cd = xor i128 %c, %d
  %all = add i128 %ab, %cd
  %own = getelementptr i128, ptr addrspace(1) %out, i32 %lane
  store i128 %all, ptr addrspace(1) %own
  ret void
}

; CHECK-LABEL: remainders:
; CHECK: %remainder
define amdgpu_kernel void @remainders(ptr addrspace(1) %out, double %y) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %bits = mul i32 %lane, 2143289344
  %scrambled = mul i32 %lane, -1640531535
  %x = bitcast i32 %scrambled to float
  %special = bitcast i32 %bits to float
  %left = insertelement <2 x float> <float 0x7FF0000000000000, float poison>, float %x, i32 1
  %right = insertelement <2 x float> <float 3.0, float poison>, float %special, i32 1
  %single = frem <2 x float> %left, %right
  %wide = fpext float %x to double
  %double = frem double %wide, %y
  %own = getelementptr [2 x double], ptr addrspace(1) %out, i32 %lane
  %second = getelementptr double, ptr addrspace(1) %own, i32 1
  store <2 x float> %single, ptr addrspace(1) %own
  store double %double, ptr addrspace(1) %second
  ret void
}

; CHECK-LABEL: narrow_atomics:
; CHECK: global_atomic_cmpswap_b32
define amdgpu_kernel void @narrow_atomics(ptr addrspace(1) align 4 %bytes, ptr addrspace(1) noalias %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %byte = getelementptr i8, ptr addrspace(1) %bytes, i32 %lane
  %value = trunc i32 %lane to i8
  %first = atomicrmw nand ptr addrspace(1) %byte, i8 %value monotonic
  %second = atomicrmw udec_wrap ptr addrspace(1) %byte, i8 %value monotonic
  %pair = cmpxchg ptr addrspace(1) %byte, i8 %value, i8 %first monotonic monotonic
  %swapped = extractvalue { i8, i1 } %pair, 1
  %result = select i1 %swapped, i8 %first, i8 %second
  %own = getelementptr i8, ptr addrspace(1) %out, i32 %lane
  store i8 %result, ptr addrspace(1) %own
  ret void
}
