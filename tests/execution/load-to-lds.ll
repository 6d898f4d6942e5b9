; RUN: rgcn verify %s -mcpu=gfx900 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1010 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1030 | FileCheck %s
; RUN: not rgcn %s -mcpu=gfx1100 2>&1 | FileCheck %s -check-prefix=GONE
; CHECK: 1 passed, 0 failed, 0 skipped
; GONE: error: gfx1100 has no such load to LDS

@tile = addrspace(3) global [4096 x i32] poison

define amdgpu_kernel void @main(ptr addrspace(1) %in, ptr addrspace(8) %buffer, ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="32,32" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %offset = shl i32 %id, 3
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) @tile, i32 4, i32 16, i32 0)
  call void @llvm.amdgcn.load.to.lds.p1(ptr addrspace(1) %from, ptr addrspace(3) @tile, i32 2, i32 8192, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @tile, i32 1, i32 %offset, i32 4, i32 256, i32 0)
  call void @llvm.amdgcn.struct.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @tile, i32 4, i32 %id, i32 0, i32 0, i32 512, i32 0)
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  %places = getelementptr i8, ptr addrspace(3) %own, <4 x i32> <i32 16, i32 8192, i32 256, i32 512>
  %all = call <4 x i32> @llvm.masked.gather.v4i32.v4p3(<4 x ptr addrspace(3)> align 4 %places, <4 x i1> splat (i1 true), <4 x i32> poison)
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x i32> %all, ptr addrspace(1) %to
  ret void
}
