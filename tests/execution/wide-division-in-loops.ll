; One step of the IR is thousands of instructions here, which is not a program that never ends.
; RUN: rgcn verify %s -mcpu=gfx906 -mattr=+wavefrontsize64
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
  %b0.0.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 36864
  %b0.0.w = load i32, ptr addrspace(1) %b0.0.p
  %b0.0 = trunc i32 %b0.0.w to i1
  %b0.1.p = getelementptr i8, ptr addrspace(1) %in.quad, i32 65536
  %b0.1 = load i32, ptr addrspace(1) %b0.1.p, align 16
  %b0.2 = add i32 0, 0
  br label %b2
b2:
  %v20.b2 = phi i128 [ 1, %b0 ], [ %b13.0, %b12 ]
  %v23.b2 = phi i32 [ %b0.2, %b0 ], [ %count12, %b12 ]
  %v24.b2 = phi i32 [ 1, %b0 ], [ %count15, %b12 ]
  br i1 %b0.0, label %b10, label %b11
b11:
  %v20.b11 = phi i128 [ %v20.b2, %b2 ], [ %v20.b10, %b10 ]
  %v23.b11 = phi i32 [ %v23.b2, %b2 ], [ %v23.b10, %b10 ]
  %v24.b11 = phi i32 [ %v24.b2, %b2 ], [ %v24.b10, %b10 ]
  %b11.0 = add i32 0, 0
  br label %b13
b13:
  %v20.b13 = phi i128 [ %v20.b11, %b11 ], [ %b13.0, %b13 ]
  %v23.b13 = phi i32 [ %v23.b11, %b11 ], [ %v23.b13, %b13 ]
  %v24.b13 = phi i32 [ %v24.b11, %b11 ], [ %v24.b13, %b13 ]
  %v25.b13 = phi i32 [ %b11.0, %b11 ], [ %count13, %b13 ]
  %b13.0.d = or i128 %v20.b13, 1
  %b13.0 = udiv i128 %v20.b13, %b13.0.d
  %count13 = add i32 %v25.b13, 1
  %limit13 = and i32 %v24.b13, 3
  %again13 = icmp ule i32 %count13, %limit13
  br i1 %again13, label %b13, label %b15
b15:
  %count15 = add i32 %v24.b13, 1
  %limit15 = and i32 %b0.1, 3
  %again15 = icmp ule i32 %count15, %limit15
  br i1 %again15, label %b10, label %b12
b10:
  %v20.b10 = phi i128 [ %v20.b2, %b2 ], [ %b13.0, %b15 ]
  %v23.b10 = phi i32 [ %v23.b2, %b2 ], [ %v23.b13, %b15 ]
  %v24.b10 = phi i32 [ %v24.b2, %b2 ], [ %count15, %b15 ]
  br label %b11
b12:
  %count12 = add i32 %v23.b13, 1
  %limit12 = and i32 3, 3
  %again12 = icmp ule i32 %count12, %limit12
  br i1 %again12, label %b2, label %b4
b4:
  %b4.0.p = getelementptr i8, ptr addrspace(1) %own, i32 384
  store i128 %b13.0, ptr addrspace(1) %b4.0.p, align 16
  ret void
}
