; Lanes that add different amounts to one place in memory make one atomic.
; RUN: rgcn %s -mcpu=gfx1030 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx900
; RUN: rgcn verify %s -mcpu=gfx1030
; RUN: rgcn verify %s -mcpu=gfx1100 -mattr=+wavefrontsize64
; RUN: rgcn verify %s -mcpu=gfx1200
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @some_lanes(ptr addrspace(1) noalias %counter, ptr addrspace(1) noalias %data) #0 {
; CHECK-LABEL: some_lanes:
; CHECK:       ; %bb.0:
; CHECK-NEXT:    s_load_dwordx4 s[4:7], s[0:1], 0x0
; CHECK-NEXT:    v_lshlrev_b32_e32 v1, 2, v0
; CHECK-NEXT:    s_waitcnt lgkmcnt(0)
; CHECK-NEXT:    global_load_dword v2, v1, s[6:7]
; CHECK-NEXT:    s_waitcnt vmcnt(0)
; CHECK-NEXT:    v_and_b32_e32 v0, 1, v2
; CHECK-NEXT:    v_cmp_ne_u32_e32 vcc_lo, 0, v0
; CHECK-NEXT:    s_and_b32 exec_lo, exec_lo, vcc_lo
; CHECK-NEXT:    s_cbranch_execz .LBB0_2
; CHECK-NEXT:  ; %bb.1: ; %count
; CHECK-NEXT:    s_mov_b32 s0, exec_lo
; CHECK-NEXT:    v_mbcnt_lo_u32_b32 v0, s0, 0
; CHECK-NEXT:    s_or_saveexec_b32 s3, -1
; CHECK-NEXT:    v_cndmask_b32_e64 v5, 0, v2, s3
; CHECK-NEXT:    v_add_nc_u32_dpp v5, v5, v5 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1
; CHECK-NEXT:    v_add_nc_u32_dpp v5, v5, v5 row_shr:2 row_mask:0xf bank_mask:0xf bound_ctrl:1
; CHECK-NEXT:    v_add_nc_u32_dpp v5, v5, v5 row_shr:4 row_mask:0xf bank_mask:0xf bound_ctrl:1
; CHECK-NEXT:    v_add_nc_u32_dpp v5, v5, v5 row_shr:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
; CHECK-NEXT:    v_readlane_b32 s0, v5, 15
; CHECK-NEXT:    v_mov_b32_e32 v6, s0
; CHECK-NEXT:    v_add_nc_u32_dpp v5, v6, v5 quad_perm:[0,1,2,3] row_mask:0x2 bank_mask:0xf
; CHECK-NEXT:    v_readlane_b32 s0, v5, 31
; CHECK-NEXT:    s_mov_b32 exec_lo, s3
; CHECK-NEXT:    v_cmp_eq_u32_e32 vcc_lo, 0, v0
; CHECK-NEXT:    v_mov_b32_e32 v3, v5
; CHECK-NEXT:    v_mov_b32_e32 v0, 0
; CHECK-NEXT:    s_and_saveexec_b32 s1, vcc_lo
; CHECK-NEXT:    v_mov_b32_e32 v4, s0
; CHECK-NEXT:    global_atomic_sub v0, v0, v4, s[4:5] glc
; CHECK-NEXT:    s_mov_b32 exec_lo, s1
; CHECK-NEXT:    s_waitcnt vmcnt(0)
; CHECK-NEXT:    v_readfirstlane_b32 s0, v0
; CHECK-NEXT:    v_sub_nc_u32_e32 v0, v3, v2
; CHECK-NEXT:    v_mov_b32_e32 v2, s0
; CHECK-NEXT:    v_sub_nc_u32_e32 v0, v2, v0
; CHECK-NEXT:    global_store_dword v1, v0, s[6:7]
; CHECK-NEXT:  .LBB0_2: ; %end
; CHECK-NEXT:    s_endpgm
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %amount = load i32, ptr addrspace(1) %slot
  %takes_part = trunc i32 %amount to i1
  br i1 %takes_part, label %count, label %end
count:
  %old = atomicrmw sub ptr addrspace(1) %counter, i32 %amount syncscope("agent") monotonic
  store i32 %old, ptr addrspace(1) %slot
  br label %end
end:
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" }
