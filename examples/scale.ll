; A kernel that multiplies an array by a factor, as a front end with no optimiser would write it.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @scale(ptr noalias %data, float %factor) "amdgpu-flat-work-group-size"="64,64" {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %group, 64
  %index = add nsw i32 %first, %lane
  %slot = getelementptr inbounds float, ptr %data, i32 %index
  %value = load float, ptr %slot
  %scaled = fmul float %value, %factor
  store float %scaled, ptr %slot
  ret void
}
