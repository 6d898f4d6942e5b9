; Intrinsics that the normaliser expands.
; RUN: rgcn verify %s -mcpu=gfx704 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx900 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1100 | FileCheck %s
; CHECK: 5 passed, 0 failed, 0 skipped

define amdgpu_kernel void @masked(ptr addrspace(1) %in, ptr addrspace(1) %out, <4 x i32> %keys) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x i16>, ptr addrspace(1) %in, i32 %id
  %to = getelementptr <4 x i16>, ptr addrspace(1) %out, i32 %id
  %one = insertelement <4 x i32> poison, i32 %id, i32 0
  %ids = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  %mixed = add <4 x i32> %ids, %keys
  %reads = trunc <4 x i32> %mixed to <4 x i1>
  %writes = icmp ugt <4 x i32> %ids, <i32 0, i32 1, i32 2, i32 3>
  %row = call <4 x i16> @llvm.masked.load.v4i16.p1(ptr addrspace(1) align 8 %from, <4 x i1> %reads, <4 x i16> splat (i16 7))
  %places = getelementptr i16, ptr addrspace(1) %in, <4 x i32> %mixed
  %all = call <4 x i16> @llvm.masked.gather.v4i16.v4p1(<4 x ptr addrspace(1)> %places, i32 2, <4 x i1> %writes, <4 x i16> %row)
  call void @llvm.masked.store.v4i16.p1(<4 x i16> %all, ptr addrspace(1) %to, i32 8, <4 x i1> %writes)
  %far = getelementptr i16, ptr addrspace(1) %to, <4 x i32> <i32 9003, i32 9002, i32 9001, i32 9000>
  call void @llvm.masked.scatter.v4i16.v4p1(<4 x i16> %row, <4 x ptr addrspace(1)> align 2 %far, <4 x i1> %reads)
  ret void
}

define { <2 x half>, <2 x half>, <2 x half> } @to_half(<2 x i32> %bits) {
  %scrambled = mul <2 x i32> %bits, splat (i32 -1640531535)
  %x = bitcast <2 x i32> %scrambled to <2 x float>
  %up = call <2 x half> @llvm.fptrunc.round.v2f16.v2f32(<2 x float> %x, metadata !"round.upward")
  %down = call <2 x half> @llvm.fptrunc.round.v2f16.v2f32(<2 x float> %x, metadata !"round.downward")
  %in = call <2 x half> @llvm.fptrunc.round.v2f16.v2f32(<2 x float> %x, metadata !"round.towardzero")
  %a = insertvalue { <2 x half>, <2 x half>, <2 x half> } poison, <2 x half> %up, 0
  %b = insertvalue { <2 x half>, <2 x half>, <2 x half> } %a, <2 x half> %down, 1
  %c = insertvalue { <2 x half>, <2 x half>, <2 x half> } %b, <2 x half> %in, 2
  ret { <2 x half>, <2 x half>, <2 x half> } %c
}

define float @to_single(double %x) {
  %down = call float @llvm.fptrunc.round.f32.f64(double %x, metadata !"round.downward")
  ret float %down
}

define { float, float } @pairs(float %x) {
  %parts = call { float, float } @llvm.modf.f32(float %x)
  %fraction = extractvalue { float, float } %parts, 0
  %both = call { float, float } @llvm.sincos.f32(float %fraction)
  ret { float, float } %both
}

define { <3 x i32>, <3 x i32> } @vectors(<6 x i32> %whole, <2 x i32> %part) {
  %changed = call <6 x i32> @llvm.vector.insert.v6i32.v2i32(<6 x i32> %whole, <2 x i32> %part, i64 2)
  %halves = call { <3 x i32>, <3 x i32> } @llvm.vector.deinterleave2.v6i32(<6 x i32> %changed)
  ret { <3 x i32>, <3 x i32> } %halves
}
