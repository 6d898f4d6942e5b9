; From gfx11.5 the scalar unit does arithmetic on singles.
; RUN: rgcn %s -mcpu=gfx1150 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1150 --trials 64
; RUN: rgcn verify %s -mcpu=gfx1200 --trials 64

define amdgpu_vs float @arithmetic(float inreg %a, float inreg %b, i32 inreg %n) {
; CHECK-LABEL: arithmetic:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    s_cvt_f32_i32 s2, s2
; CHECK-NEXT:    s_mov_b32 s3, s1
; CHECK-NEXT:    s_delay_alu instid0(SALU_CYCLE_2) | instskip(NEXT) | instid1(SALU_CYCLE_3)
; CHECK-NEXT:    s_fmac_f32 s3, s0, s2
; CHECK-NEXT:    s_sub_f32 s0, s3, s0
; CHECK-NEXT:    s_delay_alu instid0(SALU_CYCLE_3) | instskip(NEXT) | instid1(SALU_CYCLE_3)
; CHECK-NEXT:    s_fmaak_f32 s0, s0, s1, 0x40400000
; CHECK-NEXT:    s_floor_f32 s0, s0
; CHECK-NEXT:    s_delay_alu instid0(SALU_CYCLE_3) | instskip(NEXT) | instid1(SALU_CYCLE_3)
; CHECK-NEXT:    s_max_f32 s0, s0, s3
; CHECK-NEXT:    v_mov_b32_e32 v0, s0
; CHECK-NEXT:    ; return to shader part epilog
  %count = sitofp i32 %n to float
  %p = fmul contract float %a, %count
  %s = fadd contract float %p, %b
  %d = fsub float %s, %a
  %f = call float @llvm.fma.f32(float %d, float %b, float 3.0)
  %w = call float @llvm.floor.f32(float %f)
  %m = call float @llvm.maxnum.f32(float %w, float %s)
  ret float %m
}

define amdgpu_vs float @comparison(float inreg %a, float inreg %b) {
; CHECK-LABEL: comparison:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    s_and_b32 s2, s0, 0x7fffffff
; CHECK-NEXT:    s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)
; CHECK-NEXT:    s_cmp_nge_f32 s2, s1
; CHECK-NEXT:    s_cselect_b32 s0, s0, s1
; CHECK-NEXT:    v_mov_b32_e32 v0, s0
; CHECK-NEXT:    ; return to shader part epilog
  %size = call float @llvm.fabs.f32(float %a)
  %is_less = fcmp ult float %size, %b
  %chosen = select i1 %is_less, float %a, float %b
  ret float %chosen
}
