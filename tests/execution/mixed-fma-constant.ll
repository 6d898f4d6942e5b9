; A constant source of v_fma_mix_f32 that is not marked as a half has all 32 bits.
; RUN: rgcn verify %s -mcpu=gfx1100 -mattr=+wavefrontsize64
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) noalias %in) "amdgpu-flat-work-group-size"="1,128" "amdgpu-no-workitem-id-y"  {
b0:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %in.lane = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %lane
  %row = add i32 %lane, 1
  %own = getelementptr [4096 x i8], ptr addrspace(1) %out, i32 %row
  %b0.0.p = getelementptr i8, ptr addrspace(1) %in.lane, i32 98304
  %b0.0 = load half, ptr addrspace(1) %b0.0.p, align 16
  %b0.1 = fdiv half %b0.0, 0xH3118
  %b0.2 = call i32 @llvm.fptosi.sat.i32.f16(half %b0.1)
  %b0.3.p = getelementptr i8, ptr addrspace(1) %own, i32 240
  store i32 %b0.2, ptr addrspace(1) %b0.3.p, align 16
  ret void
}
