; Where scratch instructions can, the four dwords of one load are spilled and reloaded together.
; RUN: rgcn %s -mcpu=gfx1100 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1100
; RUN: rgcn verify %s -mcpu=gfx1200
; CHECK: scratch_store_b128
; CHECK: scratch_load_b128
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @main(ptr addrspace(1) %data) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr [8 x <4 x float>], ptr addrspace(1) %data, i32 %id
  %p0 = getelementptr <4 x float>, ptr addrspace(1) %row, i32 0
  %v0 = load volatile <4 x float>, ptr addrspace(1) %p0
  %p1 = getelementptr <4 x float>, ptr addrspace(1) %row, i32 1
  %v1 = load volatile <4 x float>, ptr addrspace(1) %p1
  %p2 = getelementptr <4 x float>, ptr addrspace(1) %row, i32 2
  %v2 = load volatile <4 x float>, ptr addrspace(1) %p2
  %p3 = getelementptr <4 x float>, ptr addrspace(1) %row, i32 3
  %v3 = load volatile <4 x float>, ptr addrspace(1) %p3
  %p4 = getelementptr <4 x float>, ptr addrspace(1) %row, i32 4
  %v4 = load volatile <4 x float>, ptr addrspace(1) %p4
  %p5 = getelementptr <4 x float>, ptr addrspace(1) %row, i32 5
  %v5 = load volatile <4 x float>, ptr addrspace(1) %p5
  %p6 = getelementptr <4 x float>, ptr addrspace(1) %row, i32 6
  %v6 = load volatile <4 x float>, ptr addrspace(1) %p6
  %p7 = getelementptr <4 x float>, ptr addrspace(1) %row, i32 7
  %v7 = load volatile <4 x float>, ptr addrspace(1) %p7
  %w0 = fmul <4 x float> %v0, %v0
  store volatile <4 x float> %w0, ptr addrspace(1) %p0
  %w1 = fmul <4 x float> %v1, %v1
  store volatile <4 x float> %w1, ptr addrspace(1) %p1
  %w2 = fmul <4 x float> %v2, %v2
  store volatile <4 x float> %w2, ptr addrspace(1) %p2
  %w3 = fmul <4 x float> %v3, %v3
  store volatile <4 x float> %w3, ptr addrspace(1) %p3
  %w4 = fmul <4 x float> %v4, %v4
  store volatile <4 x float> %w4, ptr addrspace(1) %p4
  %w5 = fmul <4 x float> %v5, %v5
  store volatile <4 x float> %w5, ptr addrspace(1) %p5
  %w6 = fmul <4 x float> %v6, %v6
  store volatile <4 x float> %w6, ptr addrspace(1) %p6
  %w7 = fmul <4 x float> %v7, %v7
  store volatile <4 x float> %w7, ptr addrspace(1) %p7
  ret void
}

attributes #0 = { "amdgpu-num-vgpr"="24" }
