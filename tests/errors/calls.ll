; A call that cannot be inlined is named, with its place.
; RUN: not rgcn %s -mcpu=gfx1010 2>&1 | FileCheck %s

define void @again() {
; CHECK: calls.ll:[[@LINE+2]]:3: error: the recursive call to `@again` is not supported
; CHECK-NEXT: call void @again()
  call void @again()
  ret void
}
