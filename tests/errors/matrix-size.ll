; RUN: rgcn %s -mcpu=gfx1200 -mattr=+wavefrontsize64 -filetype=null
; RUN: not rgcn %s -mcpu=gfx1200 2>&1 | FileCheck %s
; CHECK: error: on gfx1200 with 32 lanes, this takes factors of 4 and 4 dwords and a sum of 8

define amdgpu_vs <4 x float> @main(<4 x half> %a, <4 x half> %b, <4 x float> %c) {
  %d = call <4 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<4 x half> %a, <4 x half> %b, <4 x float> %c)
  ret <4 x float> %d
}
