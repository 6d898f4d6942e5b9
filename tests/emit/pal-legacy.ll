; RUN: rgcn %s -mcpu=gfx900 -mtriple=amdgcn--amdpal -o %t.s
; RUN: FileCheck %s < %t.s
; RUN: rgcn as %t.s -mcpu=gfx900 -mtriple=amdgcn--amdpal -filetype=obj -o %t.o
; CHECK: .amd_amdgpu_pal_metadata 0x2e12,0xaf0100,0x2e13,0x0,0x1000001a,0x7,0x10000027,0x1,0x1000002e,0x{{.}},0x1000004a,0x0

define amdgpu_cs void @compute() "amdgpu-ieee"="true" {
  ret void
}

!amdgpu.pal.metadata = !{!0}
!0 = !{i32 11794, i32 256, i32 268435482, i32 7}
