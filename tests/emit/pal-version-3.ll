; The driver's fields stay, and version 3 names those of the compiler.
; RUN: rgcn %s -mcpu=gfx1100 -mtriple=amdgcn--amdpal | FileCheck %s -implicit-check-not=.registers:
; RUN: rgcn verify %s -mcpu=gfx1100 -mtriple=amdgcn--amdpal
; CHECK: .api: Vulkan
; CHECK: .spi_ps_input_ena:
; CHECK: .persp_center_ena: true
; CHECK: .cs:
; CHECK: .lds_size: 1536
; CHECK: .user_sgprs: 9
; CHECK-NEXT: .vgpr_count: 2
; CHECK: amdpal.version:
; CHECK-NEXT: - 3

@table = addrspace(3) global [300 x i32] poison

define amdgpu_cs void @compute(i32 inreg %value, i32 %index) {
  %at = getelementptr i32, ptr addrspace(3) @table, i32 %index
  store volatile i32 %value, ptr addrspace(3) %at
  ret void
}

define amdgpu_ps <2 x float> @pixel(<2 x float> %sample, <2 x float> %centre) {
  ret <2 x float> %centre
}

!amdgpu.pal.metadata.msgpack = !{!0}
!0 = !{!"\82\B0amdpal.pipelines\91\82\A4.api\A6Vulkan\B0.hardware_stages\81\A3.cs\82\AB.user_sgprs\09\AB.vgpr_countc\AEamdpal.version\92\03\00"}
