; A matrix product may overwrite its addend but neither factor, even when they are one value.
; RUN: rgcn verify %s -mcpu=gfx1100

define amdgpu_kernel void @addend_is_a_factor(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %half = and i32 %id, 15
  %from = getelementptr <16 x half>, ptr addrspace(1) %data, i32 %half
  %matrix = load <16 x half>, ptr addrspace(1) %from
  %product = call <16 x half> @llvm.amdgcn.wmma.f16.16x16x16.f16.v16f16.v16f16(<16 x half> %matrix, <16 x half> %matrix, <16 x half> %matrix, i1 false)
  %first = extractelement <16 x half> %product, i32 0
  %row = add i32 %id, 4096
  %to = getelementptr half, ptr addrspace(1) %data, i32 %row
  store half %first, ptr addrspace(1) %to
  ret void
}
