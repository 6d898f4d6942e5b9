; Tuples are assembled where they need the fewest copies, and results reuse dying sources.
; RUN: rgcn %s -mcpu=gfx900 | FileCheck %s --check-prefix=GFX900
; RUN: rgcn %s -mcpu=gfx1010 | FileCheck %s --check-prefix=GFX1010
; RUN: rgcn verify %s -mcpu=gfx803
; RUN: rgcn verify %s -mcpu=gfx1100

define amdgpu_ps <3 x float> @results_rotated(float %a, float %b, float %c) {
; GFX900-LABEL: results_rotated:
; GFX900:       ; %bb.0:
; GFX900-NEXT:    v_swap_b32 v0, v1
; GFX900-NEXT:    v_swap_b32 v1, v2
; GFX900-NEXT:    ; return to shader part epilog
;
; GFX1010-LABEL: results_rotated:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_swap_b32 v0, v1
; GFX1010-NEXT:    v_swap_b32 v1, v2
; GFX1010-NEXT:    ; return to shader part epilog
  %x = insertelement <3 x float> poison, float %b, i32 0
  %y = insertelement <3 x float> %x, float %c, i32 1
  %z = insertelement <3 x float> %y, float %a, i32 2
  ret <3 x float> %z
}

define amdgpu_ps void @member_is_also_a_source(<4 x i32> inreg %buffer, i32 %offset, float %a, float %b) {
; GFX900-LABEL: member_is_also_a_source:
; GFX900:       ; %bb.0:
; GFX900-NEXT:    v_add_f32_e32 v3, v1, v2
; GFX900-NEXT:    v_mul_f32_e32 v2, v1, v2
; GFX900-NEXT:    v_swap_b32 v1, v3
; GFX900-NEXT:    buffer_store_dwordx3 v[1:3], v0, s[0:3], 0 offen
; GFX900-NEXT:    s_endpgm
;
; GFX1010-LABEL: member_is_also_a_source:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_add_f32_e32 v3, v1, v2
; GFX1010-NEXT:    v_mul_f32_e32 v4, v1, v2
; GFX1010-NEXT:    v_mov_b32_e32 v5, v1
; GFX1010-NEXT:    buffer_store_dwordx3 v[3:5], v0, s[0:3], 0 offen
; GFX1010-NEXT:    s_endpgm
  %sum = fadd float %a, %b
  %product = fmul float %a, %b
  %x = insertelement <3 x float> poison, float %sum, i32 0
  %y = insertelement <3 x float> %x, float %product, i32 1
  %z = insertelement <3 x float> %y, float %a, i32 2
  call void @llvm.amdgcn.raw.buffer.store.v3f32(<3 x float> %z, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  ret void
}

define amdgpu_ps float @addresses_share_a_layer(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %v, float %layer) {
; GFX900-LABEL: addresses_share_a_layer:
; GFX900:       ; %bb.0:
; GFX900-NEXT:    v_add_f32_e32 v3, 1.0, v0
; GFX900-NEXT:    v_add_f32_e32 v4, 1.0, v1
; GFX900-NEXT:    v_add_f32_e32 v0, 2.0, v0
; GFX900-NEXT:    v_add_f32_e32 v1, 2.0, v1
; GFX900-NEXT:    v_mov_b32_e32 v5, v2
; GFX900-NEXT:    image_sample_lz v6, v[3:5], s[0:7], s[8:11] dmask:0x1 da
; GFX900-NEXT:    image_sample_lz v7, v[0:2], s[0:7], s[8:11] dmask:0x1 da
; GFX900-NEXT:    s_waitcnt vmcnt(0)
; GFX900-NEXT:    v_add_f32_e32 v0, v6, v7
; GFX900-NEXT:    ; return to shader part epilog
;
; GFX1010-LABEL: addresses_share_a_layer:
; GFX1010:       ; %bb.0:
; GFX1010-NEXT:    v_add_f32_e32 v3, 1.0, v0
; GFX1010-NEXT:    v_add_f32_e32 v4, 1.0, v1
; GFX1010-NEXT:    v_add_f32_e32 v0, 2.0, v0
; GFX1010-NEXT:    v_add_f32_e32 v1, 2.0, v1
; GFX1010-NEXT:    image_sample_lz v5, [v3, v4, v2], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D_ARRAY
; GFX1010-NEXT:    image_sample_lz v6, v[0:2], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D_ARRAY
; GFX1010-NEXT:    s_waitcnt vmcnt(0)
; GFX1010-NEXT:    v_add_f32_e32 v0, v5, v6
; GFX1010-NEXT:    ; return to shader part epilog
  %u1 = fadd float %u, 1.0
  %v1 = fadd float %v, 1.0
  %u2 = fadd float %u, 2.0
  %v2 = fadd float %v, 2.0
  %first = call float @llvm.amdgcn.image.sample.lz.2darray.f32.f32(i32 1, float %u1, float %v1, float %layer, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %second = call float @llvm.amdgcn.image.sample.lz.2darray.f32.f32(i32 1, float %u2, float %v2, float %layer, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %sum = fadd float %first, %second
  ret float %sum
}

define amdgpu_cs void @loop_without_copies(ptr addrspace(1) inreg %out, double %x, double %y) {
; GFX900-LABEL: loop_without_copies:
; GFX900:       ; %bb.0: ; %entry
; GFX900-NEXT:    s_mov_b32 s2, 0
; GFX900-NEXT:  .LBB3_1: ; %loop
; GFX900-NEXT:    v_fma_f64 v[0:1], v[2:3], v[2:3], v[0:1]
; GFX900-NEXT:    v_fma_f64 v[0:1], v[2:3], 2.0, v[0:1]
; GFX900-NEXT:    s_add_i32 s2, s2, 1
; GFX900-NEXT:    s_cmpk_lt_u32 s2, 0x64
; GFX900-NEXT:    s_cbranch_scc1 .LBB3_1
; GFX900-NEXT:  ; %bb.2: ; %done
; GFX900-NEXT:    v_mov_b32_e32 v2, 0
; GFX900-NEXT:    global_store_dwordx2 v2, v[0:1], s[0:1]
; GFX900-NEXT:    s_endpgm
;
; GFX1010-LABEL: loop_without_copies:
; GFX1010:       ; %bb.0: ; %entry
; GFX1010-NEXT:    s_mov_b32 s2, 0
; GFX1010-NEXT:  .LBB3_1: ; %loop
; GFX1010-NEXT:    v_fma_f64 v[0:1], v[2:3], v[2:3], v[0:1]
; GFX1010-NEXT:    s_add_i32 s2, s2, 1
; GFX1010-NEXT:    s_cmpk_lt_u32 s2, 0x64
; GFX1010-NEXT:    v_fma_f64 v[0:1], v[2:3], 2.0, v[0:1]
; GFX1010-NEXT:    s_cbranch_scc1 .LBB3_1
; GFX1010-NEXT:  ; %bb.2: ; %done
; GFX1010-NEXT:    v_mov_b32_e32 v2, 0
; GFX1010-NEXT:    global_store_dwordx2 v2, v[0:1], s[0:1]
; GFX1010-NEXT:    s_endpgm
entry:
  br label %loop

loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi double [ %x, %entry ], [ %twice, %loop ]
  %once = call double @llvm.fma.f64(double %y, double %y, double %sum)
  %twice = call double @llvm.fma.f64(double %y, double 2.0, double %once)
  %next = add i32 %count, 1
  %again = icmp ult i32 %next, 100
  br i1 %again, label %loop, label %done

done:
  store double %twice, ptr addrspace(1) %out
  ret void
}
