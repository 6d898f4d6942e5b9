; A compute kernel: each work-item writes its number times a factor.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @scale(ptr addrspace(1) %out, float %factor) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %number = uitofp i32 %id to float
  %product = fmul float %number, %factor
  %slot = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %product, ptr addrspace(1) %slot
  ret void
}
