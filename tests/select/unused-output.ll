; RUN: rgcn %s -mcpu=gfx900 -verify-machineinstrs -verify-regalloc | FileCheck %s

; An output of inline assembly is in the register file that it asks for, even if nothing uses it.
; CHECK: v_mov_b32_e32 v{{[0-9]+}}, 1
; CHECK: v_mul_f32_e32 v7, 2.0, v7
define amdgpu_vs void @unused(float %x) {
  %one = call i32 asm sideeffect "v_mov_b32 $0, 1", "=v"()
  %twice = call float asm sideeffect "v_mul_f32 $0, 2.0, $1", "={v7},0"(float %x)
  ret void
}
