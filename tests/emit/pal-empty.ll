; An empty document is none.
; RUN: rgcn %s -mcpu=gfx900 -mtriple=amdgcn--amdpal | FileCheck %s
; CHECK: amdpal.pipelines

define amdgpu_cs void @compute() {
  ret void
}

!amdgpu.pal.metadata.msgpack = !{!0}
!0 = !{!""}
