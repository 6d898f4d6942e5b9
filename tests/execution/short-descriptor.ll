; RUN: rgcn verify %s -mcpu=gfx803 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1100 | FileCheck %s
; CHECK: 1 passed, 0 failed, 0 skipped

; The registers after a descriptor of 128 bits are no part of it.
define amdgpu_ps float @main(<4 x i32> inreg %image, <4 x i32> inreg %sampler, float %u) {
  %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %u, <4 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %texel
}
