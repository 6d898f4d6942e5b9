; A called function takes its arguments in VGPRs and then on the stack. Inline assembly gets its registers.
; RUN: rgcn %s -mcpu=gfx1010 | FileCheck %s --check-prefix=GFX1010
; RUN: rgcn %s -mcpu=gfx1100 | FileCheck %s --check-prefix=GFX1100

define float @arguments([32 x float] %many, i32 inreg %scale) {
; GFX1010-LABEL: arguments:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; GFX1010-NEXT:    s_mov_b32 s4, s32
; GFX1010-NEXT:    s_lshr_b32 s4, s4, 5
; GFX1010-NEXT:    v_mov_b32_e32 v0, s4
; GFX1010-NEXT:    buffer_load_dword v0, v0, s[0:3], 0 offen
; GFX1010-NEXT:    v_cvt_f32_u32_e32 v1, s16
; GFX1010-NEXT:    s_waitcnt vmcnt(0)
; GFX1010-NEXT:    v_mul_f32_e32 v0, v0, v1
; GFX1010-NEXT:    s_setpc_b64 s[30:31]
;
; GFX1100-LABEL: arguments:
; GFX1100:       ; %bb.0:
; GFX1100-NEXT:    s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; GFX1100-NEXT:    s_mov_b32 s1, s32
; GFX1100-NEXT:    scratch_load_b32 v0, off, s1
; GFX1100-NEXT:    v_cvt_f32_u32_e32 v1, s0
; GFX1100-NEXT:    s_waitcnt vmcnt(0)
; GFX1100-NEXT:    s_delay_alu instid0(VALU_DEP_1)
; GFX1100-NEXT:    v_mul_f32_e32 v0, v0, v1
; GFX1100-NEXT:    s_setpc_b64 s[30:31]
  %last = extractvalue [32 x float] %many, 31
  %factor = uitofp i32 %scale to float
  %result = fmul float %last, %factor
  ret float %result
}

define amdgpu_vs float @assembly(float %a, i32 inreg %b) {
; GFX1010-LABEL: assembly:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_add_f32_e32 v7, s0, v0
; GFX1010-NEXT:    v_mul_f32_e32 v7, 2.0, v7
; GFX1010-NEXT:    v_mov_b32_e32 v0, v7
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX1100-LABEL: assembly:
; GFX1100:       ; %bb.0:
; GFX1100-NEXT:    v_add_f32_e32 v7, s0, v0
; GFX1100-NEXT:    v_mul_f32_e32 v7, 2.0, v7
; GFX1100-NEXT:    s_delay_alu instid0(VALU_DEP_1)
; GFX1100-NEXT:    v_mov_b32_e32 v0, v7
; GFX1100-NEXT:    ; return to shader part epilog
  %sum = call float asm "v_add_f32 $0, $2, $1", "=v,v,s,~{v3}"(float %a, i32 %b)
  %twice = call float asm "v_mul_f32 $0, 2.0, $1", "={v7},0"(float %sum)
  ret float %twice
}
