// RUN: not llvm-mc -triple=amdgcn -mcpu=gfx900 -filetype=null %s 2>&1 | FileCheck %s --implicit-check-not=.s:{{[0-9]}}

.macro move to:req
    v_mov_b32 \to, 0 // CHECK: .s:[[@LINE]]:5: error: {{.*}}, in `v_mov_b32 s0, 0`
.endm
move s0
move // CHECK: .s:[[@LINE]]:5: error: 'to' needs a value
move v0, v1 // CHECK: .s:[[@LINE]]:10: error: too many arguments
move from=v0 // CHECK: .s:[[@LINE]]:6: error: the macro has no parameter 'from'
.macro move // CHECK: .s:[[@LINE]]:8: error: macro 'move' is already defined
.endm

.rept 100
    .error "once is enough" // CHECK: .s:[[@LINE]]:5: error: once is enough
.endr
.rept later // CHECK: .s:[[@LINE]]:7: error: expected an absolute expression
.endr
.endr // CHECK: .s:[[@LINE]]:1: error: there is nothing for this to end
.else // CHECK: .s:[[@LINE]]:1: error: this has no .if

s_branch 1b // CHECK: .s:[[@LINE]]:10: error: undefined label '1b'
1: label:
s_branch 1f // CHECK: .s:[[@LINE]]:10: error: undefined label '1f'
label = 1 // CHECK: .s:[[@LINE]]:9: error: symbol is already defined

.if 1 // CHECK: .s:[[@LINE]]:1: error: this has no .endif
.irp x, 1 // CHECK: .s:[[@LINE]]:1: error: this has no .endr
