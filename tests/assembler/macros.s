// RUN: llvm-mc -triple=amdgcn -mcpu=gfx900 %s | FileCheck %s --implicit-check-not={{[sv]_}}

.macro mad dst:req, a, b=2.0, rest:vararg
    v_fma_f32 \dst, \a, \b, \dst \rest
.endm
mad v0, v1
mad v[2] v3 v4
mad v5, -v6, , clamp mul:2
mad b=v9, dst=v7, a="|v8|"
// CHECK:      v_fma_f32 v0, v1, 2.0, v0
// CHECK-NEXT: v_fma_f32 v2, v3, v4, v2
// CHECK-NEXT: v_fma_f32 v5, -v6, 2.0, v5 clamp mul:2
// CHECK-NEXT: v_fma_f32 v7, |v8|, v9, v7

.macro .clear first, count
    .if \count == 0
        .exitm
    .endif
    v_mov_b32 v[\first], 0
    .clear \first + 1, (\count - 1)
.endm
.clear 10, 2
// CHECK-NEXT: v_mov_b32_e32 v10, 0
// CHECK-NEXT: v_mov_b32_e32 v11, 0

.irp op, add, mul
    .irpc n, 12
        v_\op\()_f32 v\n, v0, v0
    .endr
.endr
// CHECK-NEXT: v_add_f32_e32 v1, v0, v0
// CHECK-NEXT: v_add_f32_e32 v2, v0, v0
// CHECK-NEXT: v_mul_f32_e32 v1, v0, v0
// CHECK-NEXT: v_mul_f32_e32 v2, v0, v0

.rept 3
    .if \+ == 0
        s_nop 5
    .elseif \+ == 1
        .ifdef missing
            not an instruction
        .else
            s_nop 6
        .endif
    .else
        s_nop 7
    .endif
.endr
.rept 0
    s_nop 8
.endr
// CHECK-NEXT: s_nop 5
// CHECK-NEXT: s_nop 6
// CHECK-NEXT: s_nop 7

.macro maker name, value
    .macro \name extra
        .ifb \extra
            s_sleep \value
        .endif
        .ifc \extra, twice
            s_sleep 2 * \value
        .endif
    .endm
.endm
maker nap, 3
nap
nap twice
.purgem nap
maker nap, 4
nap
// CHECK-NEXT: s_sleep 3
// CHECK-NEXT: s_sleep 6
// CHECK-NEXT: s_sleep 4

.macro spin
.Lspin\@: s_cbranch_scc1 .Lspin\@
.endm
spin
spin
// CHECK: s_cbranch_scc1 .Lspin[[#FIRST:]]
// CHECK: s_cbranch_scc1 .Lspin[[#FIRST + 1]]

.end
s_endpgm
