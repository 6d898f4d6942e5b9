; v_swap_b32 writes both its operands, which counts for partial forwarding.
; RUN: rgcn verify %s -mcpu=gfx1150 -mattr=+wavefrontsize64
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) noalias %in) "amdgpu-flat-work-group-size"="1,128" "amdgpu-no-workitem-id-y"  {
b0:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %in.lane = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %lane
  %row = add i32 %lane, 1
  %own = getelementptr [4096 x i8], ptr addrspace(1) %out, i32 %row
  %private = alloca [64 x i8], align 16, addrspace(5)
  %b0.0.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 12288
  %b0.0.w = load i32, ptr addrspace(1) %b0.0.p
  %b0.0 = trunc i32 %b0.0.w to i1
  %b0.1.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 40960
  %b0.1 = load half, ptr addrspace(1) %b0.1.p, align 16
  %b0.2.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 45056
  %b0.2 = load i32, ptr addrspace(1) %b0.2.p, align 16
  %b0.3.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 49152
  %b0.3 = load double, ptr addrspace(1) %b0.3.p, align 16
  %b0.4.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 86016
  %b0.4 = load half, ptr addrspace(1) %b0.4.p, align 16
  %b0.5.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 90112
  %b0.5 = load half, ptr addrspace(1) %b0.5.p, align 16
  %b0.6.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 94208
  %b0.6 = load float, ptr addrspace(1) %b0.6.p, align 16
  %b0.7.v = load <16 x i32>, ptr addrspace(1) %in.lane, align 16
  store <16 x i32> %b0.7.v, ptr addrspace(5) %private, align 16
  br i1 %b0.0, label %b2, label %b3
b3:
  %v0.b3 = phi i1 [ true, %b0 ], [ %v0.b2, %b2 ]
  %v11.b3 = phi i32 [ %b0.2, %b0 ], [ %b2.0, %b2 ]
  %v12.b3 = phi double [ %b0.3, %b0 ], [ %v12.b2, %b2 ]
  %v21.b3 = phi half [ %b0.4, %b0 ], [ %v21.b2, %b2 ]
  %v25.b3 = phi i32 [ 1, %b0 ], [ %v25.b2, %b2 ]
  %b3.0 = call i32 @llvm.fptoui.sat.i32.f16(half %v21.b3)
  %b3.1 = add i32 0, 0
  %b3.2 = and i1 %v0.b3, false
  br i1 %b3.2, label %b5, label %b6
b6:
  %v11.b6 = phi i32 [ %v11.b3, %b3 ], [ %v11.b5, %b5 ]
  %v12.b6 = phi double [ %v12.b3, %b3 ], [ %b5.0, %b5 ]
  %v25.b6 = phi i32 [ %v25.b3, %b3 ], [ %v25.b5, %b5 ]
  %v26.b6 = phi i32 [ %b3.1, %b3 ], [ %v26.b5, %b5 ]
  %count6 = add i32 %v26.b6, 1
  %limit6 = and i32 %b3.0, 3
  %again6 = icmp ule i32 %count6, %limit6
  br i1 %again6, label %b5, label %b7
b5:
  %v11.b5 = phi i32 [ %v11.b3, %b3 ], [ %v11.b6, %b6 ]
  %v12.b5 = phi double [ %v12.b3, %b3 ], [ %v12.b6, %b6 ]
  %v25.b5 = phi i32 [ %v25.b3, %b3 ], [ %v25.b6, %b6 ]
  %v26.b5 = phi i32 [ %b3.1, %b3 ], [ %count6, %b6 ]
  %b5.0 = call double @llvm.ceil.f64(double %v12.b5)
  br label %b6
b7:
  %b7.0 = fneg half %b0.1
  %count7 = add i32 %v25.b6, 1
  %limit7 = and i32 3, 3
  %again7 = icmp ule i32 %count7, %limit7
  br i1 %again7, label %b2, label %b4
b2:
  %v0.b2 = phi i1 [ true, %b0 ], [ %b3.2, %b7 ]
  %v12.b2 = phi double [ %b0.3, %b0 ], [ %v12.b6, %b7 ]
  %v21.b2 = phi half [ %b0.4, %b0 ], [ %b7.0, %b7 ]
  %v25.b2 = phi i32 [ 1, %b0 ], [ %count7, %b7 ]
  %b2.0.i = and i32 1, 1008
  %b2.0.q = getelementptr inbounds i8, ptr addrspace(1) %in, i32 %b2.0.i
  %b2.0.p = getelementptr i8, ptr addrspace(1) %b2.0.q, i32 4096
  %b2.0 = load i32, ptr addrspace(1) %b2.0.p, align 16
  br label %b3
b4:
  %b4.0.p = getelementptr i8, ptr addrspace(1) %own, i32 224
  store half %b0.1, ptr addrspace(1) %b4.0.p, align 16
  %b4.1.p = getelementptr i8, ptr addrspace(1) %own, i32 240
  store i32 %v11.b6, ptr addrspace(1) %b4.1.p, align 16
  %b4.2.p = getelementptr i8, ptr addrspace(1) %own, i32 256
  store double %v12.b6, ptr addrspace(1) %b4.2.p, align 16
  %b4.3.p = getelementptr i8, ptr addrspace(1) %own, i32 416
  store half %b0.5, ptr addrspace(1) %b4.3.p, align 16
  %b4.4.p = getelementptr i8, ptr addrspace(1) %own, i32 432
  store float %b0.6, ptr addrspace(1) %b4.4.p, align 16
  ret void
}
