; A swap writes its source too, which a wide store may still be reading.
; RUN: rgcn verify %s -mcpu=gfx900 -mattr=+wavefrontsize64
target triple = "amdgcn--"

define amdgpu_ps void @main(ptr addrspace(1) inreg %out, ptr addrspace(1) inreg noalias %in, <8 x i32> inreg %image, <4 x i32> inreg %sampler)  {
b0:
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %quad = lshr i32 %lane, 2
  %in.quad = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %quad
  %in.lane = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %lane
  %row = add i32 %lane, 1
  %own = getelementptr [4096 x i8], ptr addrspace(1) %out, i32 %row
  %private = alloca [64 x i8], align 16, addrspace(5)
  %b0.0.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 86016
  %b0.0 = load i32, ptr addrspace(1) %b0.0.p, align 16
  %b0.1.p = getelementptr i8, ptr addrspace(1) %in.quad, i32 98304
  %b0.1 = load <4 x i8>, ptr addrspace(1) %b0.1.p, align 16
  %b0.2.p = getelementptr i8, ptr addrspace(1) %in.quad, i32 114688
  %b0.2 = load <2 x i64>, ptr addrspace(1) %b0.2.p, align 16
  %b0.3.p = getelementptr i8, ptr addrspace(1) %in.quad, i32 122880
  %b0.3 = load float, ptr addrspace(1) %b0.3.p, align 16
  %b0.4.p = getelementptr i8, ptr addrspace(1) %in.quad, i32 126976
  %b0.4 = load <4 x i8>, ptr addrspace(1) %b0.4.p, align 16
  %b0.5.p = getelementptr i8, ptr addrspace(1) %in.quad, i32 131072
  %b0.5 = load i32, ptr addrspace(1) %b0.5.p, align 16
  %b0.6.p = getelementptr i8, ptr addrspace(1) %in.quad, i32 163840
  %b0.6 = load <2 x i64>, ptr addrspace(1) %b0.6.p, align 16
  %b0.7.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 172032
  %b0.7 = load i32, ptr addrspace(1) %b0.7.p, align 16
  %b0.8.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 180224
  %b0.8 = load float, ptr addrspace(1) %b0.8.p, align 16
  %b0.9.p = getelementptr i8, ptr addrspace(1) %in, i32 768
  %b0.9.w = load i32, ptr addrspace(1) %b0.9.p
  %b0.9 = trunc i32 %b0.9.w to i1
  %b0.10.p = getelementptr i8, ptr addrspace(1) %in.quad, i32 217088
  %b0.10 = load i32, ptr addrspace(1) %b0.10.p, align 16
  %b0.11.v = load <16 x i32>, ptr addrspace(1) %in.lane, align 16
  store <16 x i32> %b0.11.v, ptr addrspace(5) %private, align 16
  %case0 = and i32 %b0.10, 7
  switch i32 %case0, label %b3 [ i32 0, label %b4 i32 1, label %b5 ]
b3:
  %b3.0.d = or <4 x i8> %b0.1, <i8 1, i8 1, i8 1, i8 1>
  %b3.0 = urem <4 x i8> <i8 1, i8 1, i8 1, i8 1>, %b3.0.d
  br i1 %b0.9, label %b7, label %b8
b7:
  %b7.0.a = ashr <2 x i64> <i64 65535, i64 8511810>, <i64 3, i64 3>
  %b7.0 = and <2 x i64> %b7.0.a, <i64 -1048576, i64 -562949953421312>
  br label %b6
b8:
  %b8.0 = sub <2 x i64> %b0.2, %b0.2
  %b8.1.p = getelementptr i8, ptr addrspace(1) %own, i32 704
  store <2 x i64> %b8.0, ptr addrspace(1) %b8.1.p, align 16
  br label %b6
b6:
  %v40.b6 = phi <2 x i64> [ %b7.0, %b7 ], [ %b8.0, %b8 ]
  br label %b2
b4:
  br label %b2
b5:
  %b5.0.i = and i32 -13, 31
  %b5.0.p = getelementptr i8, ptr addrspace(5) %private, i32 %b5.0.i
  store i32 1, ptr addrspace(5) %b5.0.p, align 1
  br label %b2
b2:
  %v31.b2 = phi <4 x i8> [ %b3.0, %b6 ], [ %b0.4, %b4 ], [ %b0.4, %b5 ]
  %v40.b2 = phi <2 x i64> [ %v40.b6, %b6 ], [ %b0.6, %b4 ], [ %b0.6, %b5 ]
  %b2.0.p = getelementptr i8, ptr addrspace(1) %own, i32 400
  store i32 %b0.0, ptr addrspace(1) %b2.0.p, align 16
  %b2.1.p = getelementptr i8, ptr addrspace(1) %own, i32 544
  store float %b0.3, ptr addrspace(1) %b2.1.p, align 16
  %b2.2.p = getelementptr i8, ptr addrspace(1) %own, i32 560
  store <4 x i8> %v31.b2, ptr addrspace(1) %b2.2.p, align 16
  %b2.3.p = getelementptr i8, ptr addrspace(1) %own, i32 576
  store i32 %b0.5, ptr addrspace(1) %b2.3.p, align 16
  %b2.4.p = getelementptr i8, ptr addrspace(1) %own, i32 704
  store <2 x i64> %v40.b2, ptr addrspace(1) %b2.4.p, align 16
  %b2.5.p = getelementptr i8, ptr addrspace(1) %own, i32 736
  store i32 %b0.7, ptr addrspace(1) %b2.5.p, align 16
  %b2.6.p = getelementptr i8, ptr addrspace(1) %own, i32 768
  store float %b0.8, ptr addrspace(1) %b2.6.p, align 16
  ret void
}
