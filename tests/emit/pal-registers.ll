; The bits that the driver has set in a register stay.
; RUN: rgcn %s -mcpu=gfx900 -mtriple=amdgcn--amdpal | FileCheck %s
; CHECK: 11795: 896
; CHECK-NEXT: 11840: 7

define amdgpu_cs void @compute(i32 inreg %unused) {
  ret void
}

!amdgpu.pal.metadata.msgpack = !{!0}
!0 = !{!"\81\B0amdpal.pipelines\91\81\AA.registers\82\CE\00\00.\13\CE\00\00\03\80\CE\00\00.@\07"}
