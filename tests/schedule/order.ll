; Loads go early and together, unless that would cost registers that the function cannot spare.
; RUN: rgcn %s -mcpu=gfx1010 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1010
; RUN: rgcn verify %s -mcpu=gfx803

define amdgpu_ps float @loads_overlap(<4 x i32> inreg %buffer, i32 %i, i32 %j) {
; CHECK-LABEL: loads_overlap:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    s_clause 0x1
; CHECK-NEXT:    buffer_load_dword v2, v0, s[0:3], 0 offen
; CHECK-NEXT:    buffer_load_dword v3, v1, s[0:3], 0 offen
; CHECK-NEXT:    s_waitcnt vmcnt(0)
; CHECK-NEXT:    v_mul_f32_e32 v0, v2, v2
; CHECK-NEXT:    v_add_f32_e32 v0, v0, v3
; CHECK-NEXT:    ; return to shader part epilog
  %a = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 %i, i32 0, i32 0)
  %square = fmul float %a, %a
  %b = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 %j, i32 0, i32 0)
  %sum = fadd float %square, %b
  ret float %sum
}

define amdgpu_ps <2 x float> @chains_interleave(float %a, float %b) {
; CHECK-LABEL: chains_interleave:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    v_mul_f32_e32 v0, v0, v0
; CHECK-NEXT:    v_add_f32_e32 v1, 1.0, v1
; CHECK-NEXT:    v_mul_f32_e32 v0, v0, v0
; CHECK-NEXT:    v_add_f32_e32 v1, 2.0, v1
; CHECK-NEXT:    v_mul_f32_e32 v0, v0, v0
; CHECK-NEXT:    v_add_f32_e32 v1, 4.0, v1
; CHECK-NEXT:    ; return to shader part epilog
  %a1 = fmul float %a, %a
  %a2 = fmul float %a1, %a1
  %a3 = fmul float %a2, %a2
  %b1 = fadd float %b, 1.0
  %b2 = fadd float %b1, 2.0
  %b3 = fadd float %b2, 4.0
  %x = insertelement <2 x float> poison, float %a3, i32 0
  %y = insertelement <2 x float> %x, float %b3, i32 1
  ret <2 x float> %y
}

define amdgpu_cs void @load_passes_store_to_other_bytes(<4 x i32> inreg %buffer) {
; CHECK-LABEL: load_passes_store_to_other_bytes:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    s_clause 0x1
; CHECK-NEXT:    buffer_load_dword v0, off, s[0:3], 0
; CHECK-NEXT:    buffer_load_dword v1, off, s[0:3], 0 offset:128
; CHECK-NEXT:    s_waitcnt vmcnt(1)
; CHECK-NEXT:    buffer_store_dword v0, off, s[0:3], 0 offset:64
; CHECK-NEXT:    s_waitcnt vmcnt(0)
; CHECK-NEXT:    buffer_store_dword v1, off, s[0:3], 0 offset:256
; CHECK-NEXT:    s_endpgm
  %a = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %buffer, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %a, <4 x i32> %buffer, i32 64, i32 0, i32 0)
  %b = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %buffer, i32 128, i32 0, i32 0)
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %b, <4 x i32> %buffer, i32 256, i32 0, i32 0)
  ret void
}

define amdgpu_cs void @load_stays_after_store_to_its_bytes(<4 x i32> inreg %buffer) {
; CHECK-LABEL: load_stays_after_store_to_its_bytes:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    buffer_load_dwordx2 v[0:1], off, s[0:3], 0
; CHECK-NEXT:    s_waitcnt vmcnt(0)
; CHECK-NEXT:    buffer_store_dwordx2 v[0:1], off, s[0:3], 0 offset:64
; CHECK-NEXT:    s_nop 0
; CHECK-NEXT:    buffer_load_dword v0, off, s[0:3], 0 offset:68
; CHECK-NEXT:    s_waitcnt vmcnt(0)
; CHECK-NEXT:    buffer_store_dword v0, off, s[0:3], 0 offset:256
; CHECK-NEXT:    s_endpgm
  %a = call <2 x i32> @llvm.amdgcn.raw.buffer.load.v2i32(<4 x i32> %buffer, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.buffer.store.v2i32(<2 x i32> %a, <4 x i32> %buffer, i32 64, i32 0, i32 0)
  %b = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %buffer, i32 68, i32 0, i32 0)
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %b, <4 x i32> %buffer, i32 256, i32 0, i32 0)
  ret void
}
