; Helper lanes run up to the last sample, and never store. A wave with no live lane ends early.
; RUN: rgcn %s -mcpu=gfx1010 | FileCheck %s --check-prefix=GFX1010
; RUN: rgcn %s -mcpu=gfx803 | FileCheck %s --check-prefix=GFX803
; RUN: rgcn verify %s -mcpu=gfx1010
; RUN: rgcn verify %s -mcpu=gfx803
; RUN: rgcn verify %s -mcpu=gfx600
; RUN: rgcn verify %s -mcpu=gfx1100
; RUN: rgcn verify %s -mcpu=gfx1200

define amdgpu_ps float @store_between_samples(<8 x i32> inreg %image, <4 x i32> inreg %sampler, <4 x i32> inreg %buffer, float %u) {
; GFX1010-LABEL: store_between_samples:
; GFX1010:       ; %bb.0: ; %entry
; GFX1010-NEXT:    s_mov_b32 s16, exec_lo
; GFX1010-NEXT:    s_wqm_b32 exec_lo, exec_lo
; GFX1010-NEXT:    image_sample v0, v0, s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_1D
; GFX1010-NEXT:    v_mbcnt_lo_u32_b32 v1, -1, 0
; GFX1010-NEXT:    v_lshlrev_b32_e32 v1, 2, v1
; GFX1010-NEXT:    s_and_saveexec_b32 s17, s16
; GFX1010-NEXT:    s_waitcnt vmcnt(0)
; GFX1010-NEXT:    buffer_store_dword v0, v1, s[12:15], 0 offen
; GFX1010-NEXT:    s_waitcnt_depctr 0xffe3
; GFX1010-NEXT:    s_mov_b32 exec_lo, s17
; GFX1010-NEXT:    s_and_b32 exec_lo, exec_lo, s16
; GFX1010-NEXT:    image_sample v0, v0, s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_1D
; GFX1010-NEXT:    s_waitcnt vmcnt(0)
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: store_between_samples:
; GFX803:       ; %bb.0: ; %entry
; GFX803-NEXT:    s_mov_b64 s[16:17], exec
; GFX803-NEXT:    s_wqm_b64 exec, exec
; GFX803-NEXT:    image_sample v0, v0, s[0:7], s[8:11] dmask:0x1
; GFX803-NEXT:    v_mbcnt_lo_u32_b32 v1, -1, 0
; GFX803-NEXT:    v_mbcnt_hi_u32_b32 v1, -1, v1
; GFX803-NEXT:    v_lshlrev_b32_e32 v1, 2, v1
; GFX803-NEXT:    s_and_saveexec_b64 s[18:19], s[16:17]
; GFX803-NEXT:    s_waitcnt vmcnt(0)
; GFX803-NEXT:    buffer_store_dword v0, v1, s[12:15], 0 offen
; GFX803-NEXT:    s_mov_b64 exec, s[18:19]
; GFX803-NEXT:    s_and_b64 exec, exec, s[16:17]
; GFX803-NEXT:    image_sample v0, v0, s[0:7], s[8:11] dmask:0x1
; GFX803-NEXT:    s_waitcnt vmcnt(0)
; GFX803-NEXT:    ; return to shader part epilog
entry:
  %first = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %index = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %lane)
  %offset = shl i32 %index, 2
  call void @llvm.amdgcn.raw.buffer.store.f32(float %first, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  %second = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %first, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %second
}

define amdgpu_ps float @demote_keeps_helpers(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u) {
; GFX1010-LABEL: demote_keeps_helpers:
; GFX1010:       ; %bb.0: ; %entry
; GFX1010-NEXT:    s_mov_b32 s12, exec_lo
; GFX1010-NEXT:    s_wqm_b32 exec_lo, exec_lo
; GFX1010-NEXT:    v_cmp_lt_f32_e32 vcc_lo, 0, v0
; GFX1010-NEXT:    s_andn2_b32 s13, exec_lo, vcc_lo
; GFX1010-NEXT:    s_andn2_b32 s12, s12, s13
; GFX1010-NEXT:    s_cbranch_scc0 .LBB1_2
; GFX1010-NEXT:  ; %bb.1:
; GFX1010-NEXT:    s_wqm_b32 s13, s12
; GFX1010-NEXT:    s_and_b32 exec_lo, exec_lo, s13
; GFX1010-NEXT:    s_and_b32 exec_lo, exec_lo, s12
; GFX1010-NEXT:    image_sample v0, v0, s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_1D
; GFX1010-NEXT:    s_branch .LBB1_3
; GFX1010-NEXT:  .LBB1_2:
; GFX1010-NEXT:    s_mov_b32 exec_lo, 0
; GFX1010-NEXT:    exp null off, off, off, off done vm
; GFX1010-NEXT:    s_endpgm
; GFX1010-NEXT:  .LBB1_3:
; GFX1010-NEXT:    s_waitcnt vmcnt(0)
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: demote_keeps_helpers:
; GFX803:       ; %bb.0: ; %entry
; GFX803-NEXT:    s_mov_b64 s[12:13], exec
; GFX803-NEXT:    s_wqm_b64 exec, exec
; GFX803-NEXT:    v_cmp_lt_f32_e32 vcc, 0, v0
; GFX803-NEXT:    s_andn2_b64 s[14:15], exec, vcc
; GFX803-NEXT:    s_andn2_b64 s[12:13], s[12:13], s[14:15]
; GFX803-NEXT:    s_cbranch_scc0 .LBB1_2
; GFX803-NEXT:  ; %bb.1:
; GFX803-NEXT:    s_wqm_b64 s[14:15], s[12:13]
; GFX803-NEXT:    s_and_b64 exec, exec, s[14:15]
; GFX803-NEXT:    s_and_b64 exec, exec, s[12:13]
; GFX803-NEXT:    image_sample v0, v0, s[0:7], s[8:11] dmask:0x1
; GFX803-NEXT:    s_branch .LBB1_3
; GFX803-NEXT:  .LBB1_2:
; GFX803-NEXT:    s_mov_b64 exec, 0
; GFX803-NEXT:    exp null off, off, off, off done vm
; GFX803-NEXT:    s_endpgm
; GFX803-NEXT:  .LBB1_3:
; GFX803-NEXT:    s_waitcnt vmcnt(0)
; GFX803-NEXT:    ; return to shader part epilog
entry:
  %stays = fcmp ogt float %u, 0.0
  call void @llvm.amdgcn.wqm.demote(i1 %stays)
  %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %texel
}

define amdgpu_ps float @kill_in_a_branch(float %u, float %v) {
; GFX1010-LABEL: kill_in_a_branch:
; GFX1010:       ; %bb.0: ; %entry
; GFX1010-NEXT:    s_mov_b32 s0, exec_lo
; GFX1010-NEXT:    v_cmp_gt_f32_e32 vcc_lo, 0, v0
; GFX1010-NEXT:    s_andn2_b32 s1, exec_lo, vcc_lo
; GFX1010-NEXT:    s_and_b32 exec_lo, exec_lo, vcc_lo
; GFX1010-NEXT:    s_cbranch_execz .LBB2_3
; GFX1010-NEXT:  ; %bb.1: ; %edge
; GFX1010-NEXT:    v_cmp_lt_f32_e32 vcc_lo, 0, v1
; GFX1010-NEXT:    s_andn2_b32 s2, exec_lo, vcc_lo
; GFX1010-NEXT:    s_andn2_b32 s0, s0, s2
; GFX1010-NEXT:    s_cbranch_scc0 .LBB2_4
; GFX1010-NEXT:  ; %bb.2:
; GFX1010-NEXT:    s_and_b32 exec_lo, exec_lo, vcc_lo
; GFX1010-NEXT:  .LBB2_3:
; GFX1010-NEXT:    s_or_b32 exec_lo, exec_lo, s1
; GFX1010-NEXT:    v_mov_b32_e32 v0, v1
; GFX1010-NEXT:    s_branch .LBB2_5
; GFX1010-NEXT:  .LBB2_4:
; GFX1010-NEXT:    s_mov_b32 exec_lo, 0
; GFX1010-NEXT:    exp null off, off, off, off done vm
; GFX1010-NEXT:    s_endpgm
; GFX1010-NEXT:  .LBB2_5:
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: kill_in_a_branch:
; GFX803:       ; %bb.0: ; %entry
; GFX803-NEXT:    s_mov_b64 s[0:1], exec
; GFX803-NEXT:    v_cmp_gt_f32_e32 vcc, 0, v0
; GFX803-NEXT:    s_andn2_b64 s[2:3], exec, vcc
; GFX803-NEXT:    s_and_b64 exec, exec, vcc
; GFX803-NEXT:    s_cbranch_execz .LBB2_3
; GFX803-NEXT:  ; %bb.1: ; %edge
; GFX803-NEXT:    v_cmp_lt_f32_e32 vcc, 0, v1
; GFX803-NEXT:    s_andn2_b64 s[4:5], exec, vcc
; GFX803-NEXT:    s_andn2_b64 s[0:1], s[0:1], s[4:5]
; GFX803-NEXT:    s_cbranch_scc0 .LBB2_4
; GFX803-NEXT:  ; %bb.2:
; GFX803-NEXT:    s_and_b64 exec, exec, vcc
; GFX803-NEXT:  .LBB2_3:
; GFX803-NEXT:    s_or_b64 exec, exec, s[2:3]
; GFX803-NEXT:    v_mov_b32_e32 v0, v1
; GFX803-NEXT:    s_branch .LBB2_5
; GFX803-NEXT:  .LBB2_4:
; GFX803-NEXT:    s_mov_b64 exec, 0
; GFX803-NEXT:    exp null off, off, off, off done vm
; GFX803-NEXT:    s_endpgm
; GFX803-NEXT:  .LBB2_5:
; GFX803-NEXT:    ; return to shader part epilog
entry:
  %is.edge = fcmp olt float %u, 0.0
  br i1 %is.edge, label %edge, label %join
edge:
  %stays = fcmp ogt float %v, 0.0
  call void @llvm.amdgcn.kill(i1 %stays)
  br label %join
join:
  ret float %v
}

define amdgpu_cs float @whole_wave(i32 %value) {
; GFX1010-LABEL: whole_wave:
; GFX1010:       ; %bb.0: ; %entry
; GFX1010-NEXT:    s_or_saveexec_b32 s0, -1
; GFX1010-NEXT:    v_cndmask_b32_e64 v0, 0, v0, s0
; GFX1010-NEXT:    ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,1)
; GFX1010-NEXT:    s_waitcnt lgkmcnt(0)
; GFX1010-NEXT:    v_add_nc_u32_e32 v0, v0, v1
; GFX1010-NEXT:    s_mov_b32 exec_lo, s0
; GFX1010-NEXT:    ; return to shader part epilog
;
; GFX803-LABEL: whole_wave:
; GFX803:       ; %bb.0: ; %entry
; GFX803-NEXT:    s_or_saveexec_b64 s[0:1], -1
; GFX803-NEXT:    v_cndmask_b32_e64 v0, 0, v0, s[0:1]
; GFX803-NEXT:    ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,1)
; GFX803-NEXT:    s_waitcnt lgkmcnt(0)
; GFX803-NEXT:    v_add_u32_e32 v0, vcc, v0, v1
; GFX803-NEXT:    s_mov_b64 exec, s[0:1]
; GFX803-NEXT:    ; return to shader part epilog
entry:
  %padded = call i32 @llvm.amdgcn.set.inactive.i32(i32 %value, i32 0)
  %neighbour = call i32 @llvm.amdgcn.ds.swizzle(i32 %padded, i32 1055)
  %sum = add i32 %padded, %neighbour
  %pair = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum)
  %result = bitcast i32 %pair to float
  ret float %result
}
