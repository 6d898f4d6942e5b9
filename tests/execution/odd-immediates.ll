; RUN: rgcn verify %s -mcpu=gfx1010 | FileCheck %s
; CHECK: 4 passed, 0 failed, 0 skipped

; An image store with an empty mask stores nothing.
define amdgpu_cs void @empty_mask(<8 x i32> inreg %image, i32 %x) {
  call void @llvm.amdgcn.image.store.1d.f32.i32(float 1.0, i32 0, i32 %x, <8 x i32> %image, i32 0, i32 0)
  %next = add i32 %x, 1
  call void @llvm.amdgcn.image.store.1d.f32.i32(float 2.0, i32 1, i32 %next, <8 x i32> %image, i32 0, i32 0)
  ret void
}

; Only the bits that the instruction has room for count.
define amdgpu_ps void @wide_fields(i32 inreg %primitives, float %i) {
  %x = call float @llvm.amdgcn.interp.p1(float %i, i32 15, i32 64, i32 %primitives)
  call void @llvm.amdgcn.exp.f32(i32 64, i32 17, float %x, float %x, float %x, float %x, i1 true, i1 true)
  ret void
}

; x / x must not come out just short of 1.
define amdgpu_vs float @remainder_by_itself(i32 %n) {
  %small = and i32 %n, 63
  %odd = add i32 %small, 40
  %x = uitofp i32 %odd to float
  %zero = frem arcp afn float %x, %x
  ret float %zero
}

; Only the low half of each register is defined.
define amdgpu_ps void @narrow_export(half %x) {
  call void @llvm.amdgcn.exp.f16(i32 0, i32 1, half %x, half %x, half %x, half %x, i1 true, i1 true)
  ret void
}
