; What a callee changes that is its caller's: inactive lanes, and registers that assembly names.
; RUN: rgcn verify %s -mcpu=gfx803 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx900 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1010 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1100 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1200 | FileCheck %s
; CHECK: 3 passed, 0 failed, 0 skipped

define amdgpu_gfx i32 @whole_wave(i32 %x) {
  %everywhere = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 7)
  %neighbour = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %everywhere, i32 177, i32 15, i32 15, i1 false)
  %sum = add i32 %everywhere, %neighbour
  %result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum)
  ret i32 %result
}

define i32 @named_registers(i32 %x) {
  %y = call i32 asm "", "={v40},0,~{s34}"(i32 %x)
  call void asm sideeffect "", "{s35}"(i32 5)
  ret i32 %y
}

define amdgpu_gfx i32 @named_arguments(i32 inreg %s, i32 %x) {
  call void asm sideeffect "", "~{s4},~{s30},~{s31},~{v41}"()
  %y = add i32 %s, %x
  ret i32 %y
}
