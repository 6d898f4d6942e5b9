; The caller's inactive lanes may have something in v1.
; RUN: not rgcn %s -mcpu=gfx1010 2>&1 | FileCheck %s

; CHECK: :[[@LINE+2]]:{{[0-9]+}}: error: assembly that feeds `strict.wwm` or `strict.wqm` cannot name a VGPR here
define amdgpu_gfx i32 @callee() {
  %everywhere = call i32 asm "v_mov_b32 $0, 1", "={v1}"()
  %result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %everywhere)
  ret i32 %result
}
