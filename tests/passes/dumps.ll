; What -stop-after prints reads back, and goes on through the later passes.
; RUN: rgcn %s -mcpu=gfx1010 -stop-after=select | FileCheck %s --check-prefix=SELECT
; RUN: rgcn %s -mcpu=gfx1010 -stop-after=select | rgcn -mcpu=gfx1010 -run-pass=dead-code,schedule,greedy,si-wqm,si-insert-waitcnts | FileCheck %s --check-prefix=LATER
; RUN: rgcn %s -mcpu=gfx1010 -stop-after=greedy | rgcn -mcpu=gfx1010 -run-pass=si-wqm,si-insert-waitcnts | FileCheck %s --check-prefix=LATER
; RUN: rgcn %s -mcpu=gfx1010 -print-after-all -filetype=null 2>&1 | FileCheck %s --check-prefix=ALL

; SELECT: name: sample
; SELECT: [[SUM:%[0-9]+]]:vgpr_32 = V_ADD_F32_e64
; SELECT: IMAGE_SAMPLE [[SUM]], {{.*}} lanes=QuadOperands
; SELECT: SI_RETURN_TO_EPILOG $vgpr0

; LATER: $exec_lo = S_WQM_B32 $exec_lo
; LATER: $vgpr0 = V_ADD_F32_e64
; LATER: $exec_lo = S_AND_B32 $exec_lo
; LATER: $vgpr0 = IMAGE_SAMPLE $vgpr0
; LATER: S_WAITCNT

; ALL: IR Dump After select
; ALL: IR Dump After allocate
; ALL: IR Dump After hazards

define amdgpu_ps float @sample(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u) {
  %shifted = fadd float %u, 1.0
  %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %shifted, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %texel
}
