; LLVM cannot assemble a single-precision literal in a mixed operation, so it comes in a register.
; RUN: rgcn %s -mcpu=gfx1010 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1010

; CHECK: s_mov_b32 [[QUARTER:s[0-9]+]], 0x3e800000
; CHECK: v_fma_mix_f32 v0, v0, [[QUARTER]], v1
define amdgpu_ps float @quarter(half %x, float %y) {
  %wide = fpext half %x to float
  %sum = call float @llvm.fma.f32(float %wide, float 0.25, float %y)
  ret float %sum
}
