; The first lane may be a helper whose quad has died, so its value is open.
; RUN: rgcn verify %s -mcpu=gfx1030 -mattr=+wavefrontsize32
target triple = "amdgcn--"

define amdgpu_ps void @main(ptr addrspace(1) inreg %out, ptr addrspace(1) inreg noalias %in, <8 x i32> inreg %image, <4 x i32> inreg %sampler)  {
b0:
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %in.lane = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %lane
  %row = add i32 %lane, 1
  %own = getelementptr [4096 x i8], ptr addrspace(1) %out, i32 %row
  %b0.0.p = getelementptr i8, ptr addrspace(1) %in, i32 0
  %b0.0.w = load i32, ptr addrspace(1) %b0.0.p
  %b0.0 = trunc i32 %b0.0.w to i1
  %b0.1.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 36864
  %b0.1.w = load i32, ptr addrspace(1) %b0.1.p
  %b0.1 = trunc i32 %b0.1.w to i1
  %b0.2.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 65536
  %b0.2.w = load i32, ptr addrspace(1) %b0.2.p
  %b0.2 = trunc i32 %b0.2.w to i1
  %b0.3.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 73728
  %b0.3 = load i32, ptr addrspace(1) %b0.3.p, align 16
  %b0.4.k = or i1 %b0.2, %b0.1
  call void @llvm.amdgcn.kill(i1 %b0.4.k)
  %b0.5 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %b0.3)
  %b0.6.c = icmp eq i32 1, 0
  %b0.6 = select i1 %b0.6.c, i32 1, i32 0
  %b0.7 = xor i1 %b0.0, true
  br i1 %b0.7, label %b28, label %b29
b28:
  %b28.0.v = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32.v8i32.v4i32(i32 15, float 0x3FF0000000000000, float 0x3FF0000000000000, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %b28.0.a = extractelement <4 x float> %b28.0.v, i32 0
  %b28.0.b = extractelement <4 x float> %b28.0.v, i32 1
  %b28.0 = fadd float %b28.0.a, %b28.0.b
  br label %b27
b29:
  br label %b27
b27:
  %v14.b27 = phi float [ %b28.0, %b28 ], [ 0x3FF0000000000000, %b29 ]
  br i1 %b0.1, label %b34, label %b33
b34:
  br label %b1
b33:
  %b33.0.p = getelementptr i8, ptr addrspace(1) %own, i32 128
  store i32 %b0.6, ptr addrspace(1) %b33.0.p, align 16
  br label %b1
b1:
  %b1.0.p = getelementptr i8, ptr addrspace(1) %own, i32 272
  store i32 %b0.5, ptr addrspace(1) %b1.0.p, align 16
  %b1.1.p = getelementptr i8, ptr addrspace(1) %own, i32 288
  store float %v14.b27, ptr addrspace(1) %b1.1.p, align 16
  ret void
}
