; A buffer load can give a status after its data, which is zero if the memory is resident.
; RUN: rgcn verify %s -mcpu=gfx900
; RUN: rgcn verify %s -mcpu=gfx1100

define amdgpu_ps void @status(<4 x i32> inreg %buffer, ptr addrspace(1) %out) {
  %both = call { i32, i32 } @llvm.amdgcn.raw.buffer.load(<4 x i32> %buffer, i32 0, i32 0, i32 0)
  %data = extractvalue { i32, i32 } %both, 0
  %status = extractvalue { i32, i32 } %both, 1
  %sum = add i32 %data, %status
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
