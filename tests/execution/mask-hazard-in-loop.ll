; The wait for a write before a loop must not close the hazard of a mask read within it.
; RUN: rgcn verify %s -mcpu=gfx1100 -mattr=+wavefrontsize64
target triple = "amdgcn--"

define amdgpu_ps void @main(ptr addrspace(1) inreg %out, ptr addrspace(1) inreg noalias %in, <8 x i32> inreg %image, <4 x i32> inreg %sampler)  {
b0:
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %quad = lshr i32 %lane, 2
  %in.quad = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %quad
  %b0.0.p = getelementptr i8, ptr addrspace(1) %in.quad, i32 16384
  %b0.0 = load i32, ptr addrspace(1) %b0.0.p, align 16
  %b0.1.p = getelementptr i8, ptr addrspace(1) %in.quad, i32 86016
  %b0.1.w = load i32, ptr addrspace(1) %b0.1.p
  %b0.1 = trunc i32 %b0.1.w to i1
  br label %b31
b31:
  %v3.b31 = phi i1 [ true, %b0 ], [ %b34.0, %b34 ]
  %v21.b31 = phi i1 [ %b0.1, %b0 ], [ %v21.b34, %b34 ]
  %v28.b31 = phi i32 [ 1, %b0 ], [ %count34, %b34 ]
  br i1 %v3.b31, label %b35, label %b36
b35:
  %b35.0 = icmp ne i1 %v21.b31, true
  br label %b34
b36:
  br label %b34
b34:
  %v21.b34 = phi i1 [ %b35.0, %b35 ], [ %v21.b31, %b36 ]
  %b34.0 = icmp sgt i1 %v21.b34, %v3.b31
  %count34 = add i32 %v28.b31, 1
  %limit34 = and i32 %b0.0, 3
  %again34 = icmp ule i32 %count34, %limit34
  br i1 %again34, label %b31, label %b33
b33:
  ret void
}
