; Intrinsics that are read as one ordinary instruction.
; RUN: rgcn %s -mcpu=gfx1010 | FileCheck %s

; Steps 0 to 3, reversed, interleaved with 10 to 13, and lanes 2 to 5 of that.
; CHECK-LABEL: permutations:
; CHECK-DAG: s_mov_b32 s0, 2
; CHECK-DAG: s_mov_b32 s1, 11
; CHECK-DAG: s_mov_b32 s2, 1{{$}}
; CHECK-DAG: s_mov_b32 s3, 12
define amdgpu_cs <4 x i32> @permutations() {
  %steps = call <4 x i32> @llvm.stepvector.v4i32()
  %back = call <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32> %steps)
  %both = call <8 x i32> @llvm.vector.interleave2.v8i32(<4 x i32> %back, <4 x i32> <i32 10, i32 11, i32 12, i32 13>)
  %low = call <4 x i32> @llvm.vector.extract.v4i32.v8i32(<8 x i32> %both, i64 0)
  %high = call <4 x i32> @llvm.vector.extract.v4i32.v8i32(<8 x i32> %both, i64 4)
  %middle = call <4 x i32> @llvm.vector.splice.left.v4i32(<4 x i32> %low, <4 x i32> %high, i32 2)
  ret <4 x i32> %middle
}

; CHECK-LABEL: questions:
; CHECK: s_mov_b32 s0, -1
define amdgpu_cs i32 @questions(ptr inreg %p, i32 inreg %x) {
  %is_constant = call i1 @llvm.is.constant.i32(i32 %x)
  %size = call i32 @llvm.objectsize.i32.p0(ptr %p, i1 false, i1 false, i1 false)
  %answer = select i1 %is_constant, i32 %x, i32 %size
  ret i32 %answer
}
