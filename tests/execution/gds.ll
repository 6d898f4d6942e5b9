; Mesa counts primitives and places streamed-out vertices in GDS.
; RUN: rgcn verify %s -mcpu=gfx704 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx900 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1010 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1100 | FileCheck %s
; RUN: not rgcn %s -mcpu=gfx1200 2>&1 | FileCheck %s -check-prefix=GONE
; CHECK: 1 passed, 0 failed, 0 skipped
; GONE: error: gfx1200 has no GDS

define amdgpu_cs <4 x float> @count(i32 %amount, i32 inreg %old) "amdgpu-gds-size"="256" {
  %counter = getelementptr i32, ptr addrspace(2) null, i32 4
  %place = atomicrmw add ptr addrspace(2) %counter, i32 %amount syncscope("workgroup-one-as") seq_cst
  store <2 x i32> <i32 1, i32 2>, ptr addrspace(2) null
  %swap = cmpxchg ptr addrspace(2) null, i32 1, i32 %old monotonic monotonic
  %was = extractvalue { i32, i1 } %swap, 0
  %pair = load <2 x i32>, ptr addrspace(2) null
  %wide = shufflevector <2 x i32> %pair, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 0, i32 0>
  %three = insertelement <4 x i32> %wide, i32 %place, i32 2
  %four = insertelement <4 x i32> %three, i32 %was, i32 3
  %result = bitcast <4 x i32> %four to <4 x float>
  ret <4 x float> %result
}
