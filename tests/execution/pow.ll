; `llvm.pow` is C's: a negative base has a power if the exponent is whole.
; RUN: rgcn verify %s -mcpu=gfx600 --trials 16 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1010 --trials 16 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1200 --trials 16 | FileCheck %s
; CHECK: 2 passed, 0 failed, 0 skipped

define amdgpu_ps float @any(float %base, float %exponent) {
  %power = call float @llvm.pow.f32(float %base, float %exponent)
  ret float %power
}

define amdgpu_ps float @halves(float %base, i32 %choice) {
  %small = srem i32 %choice, 9
  %whole = sitofp i32 %small to float
  %exponent = fmul float %whole, 0.5
  %power = call float @llvm.pow.f32(float %base, float %exponent)
  ret float %power
}
