; Labels, directives, ties in any order and registers that are not allocated.
; RUN: rgcn run %s --group-size 1 -mcpu=gfx803 --arg out:4:- --arg u32:3 | FileCheck %s
; RUN: rgcn run %s --group-size 1 -mcpu=gfx1010 --arg out:4:- --arg u32:3 | FileCheck %s
; RUN: rgcn run %s --group-size 1 -mcpu=gfx1100 --arg out:4:- --arg u32:3 | FileCheck %s
; RUN: rgcn run %s --group-size 1 -mcpu=gfx1200 --arg out:4:- --arg u32:3 | FileCheck %s
; CHECK: {{^}}okay

define amdgpu_kernel void @main(ptr addrspace(1) %out, i32 %count) {
  ; Three rounds of two steps take 'i' to 'o'.
  %loop = call { i32, i32 } asm "again${:uid}:\0A.rept 2\0As_add_u32 $0, $0, $4\0A.endr\0As_sub_u32 $1, $1, 1\0As_cmp_lg_u32 $1, 0\0As_cbranch_scc1 again${:uid}", "=s,=s,1,0,i,~{scc}"(i32 %count, i32 105, i32 1)
  %o = extractvalue { i32, i32 } %loop, 0
  %k = call i32 asm "s_add_u32 $0, $1, ${2:n} ; $9 is in a comment", "={m0},{m0},i,~{scc}"(i32 %o, i32 4)
  ; The load is waited for although the first reader of its result is skipped.
  %zero = load volatile i32, ptr addrspace(1) %out
  %ay = call i32 asm "s_branch 1f\0Av_mov_b32 $0, $1\0A1:\0Av_or_b32 $0, 0x79610000, $1", "=v,v"(i32 %zero)
  %shifted = shl i32 %k, 8
  %ok = or i32 %o, %shifted
  %word = or i32 %ok, %ay
  store i32 %word, ptr addrspace(1) %out
  ret void
}
