; RUN: rgcn verify %s -mcpu=gfx1100 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1200 | FileCheck %s
; CHECK: 1 passed, 0 failed, 0 skipped

define i32 @signs(i32 %a, i32 %b) {
  %1 = call i32 @llvm.amdgcn.sudot4(i1 true, i32 %a, i1 false, i32 %b, i32 1, i1 false)
  %2 = call i32 @llvm.amdgcn.sudot8(i1 false, i32 %a, i1 true, i32 %b, i32 %1, i1 true)
  %3 = call i32 @llvm.amdgcn.sdot4(i32 %a, i32 %b, i32 %2, i1 false)
  %4 = call i32 @llvm.amdgcn.sdot8(i32 %a, i32 %b, i32 %3, i1 false)
  ret i32 %4
}
