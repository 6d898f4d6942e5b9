; The spellings that are new in LLVM 23. The triple names the processor.
; RUN: rgcn %s | FileCheck %s
; CHECK: .amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
; CHECK: .amdhsa_float_denorm_mode_32 0
; CHECK-NEXT: .amdhsa_float_denorm_mode_16_64 3
; CHECK: singles:
; CHECK-NEXT: .byte 59,170,184,63,205,204,204,61,0,0,128,255,0,0,192,127
; CHECK: halves:
; CHECK-NEXT: .byte 102,46,1,124,255,255

target triple = "amdgpu11.00-amd-amdhsa"

@singles = addrspace(4) constant [4 x float] [float f0x3FB8AA3B, float 1.000000e-01, float -inf, float +qnan]
@halves = addrspace(4) constant { half, half, bfloat } { half 9.997550e-02, half +snan(0x1), bfloat -nan(0x3F) }

define amdgpu_kernel void @main(ptr addrspace(1) %out, float %x) #0 {
  %product = fmul float %x, f0x3FB8AA3B
  store float %product, ptr addrspace(1) %out
  ret void
}

attributes #0 = { nounwind denormal_fpenv(float: preservesign) }
