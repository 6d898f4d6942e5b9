; A run of stores at the end of a full reordering window must not be issued twice.
; RUN: rgcn verify %s -mcpu=gfx1010 -mattr=+wavefrontsize64
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) noalias %in) "amdgpu-flat-work-group-size"="1,128" "amdgpu-no-workitem-id-y"  {
b0:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %in.lane = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %lane
  %row = add i32 %lane, 1
  %own = getelementptr [4096 x i8], ptr addrspace(1) %out, i32 %row
  %private = alloca [64 x i8], align 16, addrspace(5)
  %b0.0.p = getelementptr i8, ptr addrspace(1) %in, i32 0
  %b0.0.w = load i32, ptr addrspace(1) %b0.0.p
  %b0.0 = trunc i32 %b0.0.w to i1
  %b0.1.p = getelementptr i8, ptr addrspace(1) %in, i32 16
  %b0.1 = load i32, ptr addrspace(1) %b0.1.p, align 16
  %b0.2.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 12288
  %b0.2.w = load i32, ptr addrspace(1) %b0.2.p
  %b0.2 = trunc i32 %b0.2.w to i1
  %b0.3.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 20480
  %b0.3 = load float, ptr addrspace(1) %b0.3.p, align 16
  %b0.4.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 32768
  %b0.4 = load float, ptr addrspace(1) %b0.4.p, align 16
  %b0.5.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 36864
  %b0.5 = load i32, ptr addrspace(1) %b0.5.p, align 16
  %b0.6.v = load <16 x i32>, ptr addrspace(1) %in.lane, align 16
  store <16 x i32> %b0.6.v, ptr addrspace(5) %private, align 16
  %b0.7.d = or i32 %b0.1, 1
  %b0.7 = udiv i32 %b0.5, %b0.7.d
  br label %b2
b2:
  %b2.0.i = and i32 %b0.7, 16
  %b2.0.p = getelementptr i8, ptr addrspace(5) %private, i32 %b2.0.i
  store i32 %b0.7, ptr addrspace(5) %b2.0.p, align 4
  %b2.1 = or i1 %b0.2, %b0.0
  %b2.2.p = getelementptr i8, ptr addrspace(1) %own, i32 112
  %b2.2.z = zext i1 %b2.1 to i32
  store i32 %b2.2.z, ptr addrspace(1) %b2.2.p
  %b2.3.p = getelementptr i8, ptr addrspace(1) %own, i32 144
  store float %b0.3, ptr addrspace(1) %b2.3.p, align 16
  %b2.4.p = getelementptr i8, ptr addrspace(1) %own, i32 192
  store float %b0.4, ptr addrspace(1) %b2.4.p, align 16
  %b2.5.p = getelementptr i8, ptr addrspace(1) %own, i32 208
  store i32 %b0.7, ptr addrspace(1) %b2.5.p, align 16
  ret void
}
