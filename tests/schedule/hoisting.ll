; Texels that LLVM has left live across a branch are summed before it, as their source had them.
; RUN: rgcn %s -mcpu=gfx900 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx900

; CHECK-COUNT-8: image_sample_lz
; CHECK: s_and_{{.*}}b64
; CHECK-NOT: v_add_f32
; CHECK: buffer_store_dword

define amdgpu_ps void @sunken_sum(<8 x i32> inreg %image, <4 x i32> inreg %sampler, <4 x i32> inreg %buffer, float %u, i32 %offset) {
entry:
  %u0 = fmul float %u, 2.0
  %t0 = call <4 x float> @llvm.amdgcn.image.sample.lz.1d.v4f32.f32(i32 15, float %u0, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %u1 = fmul float %u, 3.0
  %t1 = call <4 x float> @llvm.amdgcn.image.sample.lz.1d.v4f32.f32(i32 15, float %u1, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %u2 = fmul float %u, 4.0
  %t2 = call <4 x float> @llvm.amdgcn.image.sample.lz.1d.v4f32.f32(i32 15, float %u2, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %u3 = fmul float %u, 5.0
  %t3 = call <4 x float> @llvm.amdgcn.image.sample.lz.1d.v4f32.f32(i32 15, float %u3, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %u4 = fmul float %u, 6.0
  %t4 = call <4 x float> @llvm.amdgcn.image.sample.lz.1d.v4f32.f32(i32 15, float %u4, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %u5 = fmul float %u, 7.0
  %t5 = call <4 x float> @llvm.amdgcn.image.sample.lz.1d.v4f32.f32(i32 15, float %u5, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %u6 = fmul float %u, 8.0
  %t6 = call <4 x float> @llvm.amdgcn.image.sample.lz.1d.v4f32.f32(i32 15, float %u6, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %u7 = fmul float %u, 9.0
  %t7 = call <4 x float> @llvm.amdgcn.image.sample.lz.1d.v4f32.f32(i32 15, float %u7, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %wanted = icmp ult i32 %offset, 32
  br i1 %wanted, label %use, label %done

use:
  %s1 = fadd <4 x float> %t0, %t1
  %s2 = fadd <4 x float> %s1, %t2
  %s3 = fadd <4 x float> %s2, %t3
  %s4 = fadd <4 x float> %s3, %t4
  %s5 = fadd <4 x float> %s4, %t5
  %s6 = fadd <4 x float> %s5, %t6
  %s7 = fadd <4 x float> %s6, %t7
  call void @llvm.amdgcn.raw.buffer.store.v4f32(<4 x float> %s7, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  br label %done

done:
  ret void
}
