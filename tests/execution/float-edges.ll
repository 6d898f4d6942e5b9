; Each float rewrite gives the IR's result for all pairs of zeros, denormals, extremes, infinities and a NaN.
; RUN: rgcn verify %s -mcpu=gfx803
; RUN: rgcn verify %s -mcpu=gfx1030
; RUN: rgcn verify %s -mcpu=gfx1200
target triple = "amdgcn-amd-amdhsa"

@edges = internal addrspace(4) constant [16 x i32] [i32 0, i32 -2147483648, i32 1, i32 -2139095041, i32 8388608, i32 -2139095039, i32 1065353216, i32 -1082130432, i32 2139095039, i32 -8388609, i32 2139095040, i32 -8388608, i32 2143289344, i32 1056964608, i32 -1061158912, i32 12582913], align 4

define amdgpu_kernel void @flushing(ptr addrspace(1) %out) #0 {
  call void @all_pairs(ptr addrspace(1) %out)
  ret void
}

define amdgpu_kernel void @with_denormals(ptr addrspace(1) %out) #1 {
  call void @all_pairs(ptr addrspace(1) %out)
  ret void
}

define internal void @all_pairs(ptr addrspace(1) %out) alwaysinline {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %y.at = getelementptr float, ptr addrspace(4) @edges, i32 %lane
  %y = load float, ptr addrspace(4) %y.at
  br label %pair

pair:
  %round = phi i32 [ 0, %entry ], [ %next, %pair ]
  %u.at = getelementptr float, ptr addrspace(4) @edges, i32 %round
  %u = load float, ptr addrspace(4) %u.at
  %other = xor i32 %round, %lane
  %x.at = getelementptr float, ptr addrspace(4) @edges, i32 %other
  %x = load float, ptr addrspace(4) %x.at
  %row = getelementptr [16 x [16 x float]], ptr addrspace(1) %out, i32 %round, i32 %lane

  ; Doubled, plus a constant.
  %r0.p = fmul float %x, 2.0
  %r0 = fadd float %r0.p, -1.0
  %r0.at = getelementptr float, ptr addrspace(1) %row, i32 0
  store float %r0, ptr addrspace(1) %r0.at

  ; Halved, plus a constant.
  %r1.p = fmul float %x, 0.5
  %r1 = fadd float %r1.p, 0.5
  %r1.at = getelementptr float, ptr addrspace(1) %row, i32 1
  store float %r1, ptr addrspace(1) %r1.at

  ; A product that may overflow.
  %r2.p = fmul float %x, -2.0
  %r2 = fadd float %r2.p, %y
  %r2.at = getelementptr float, ptr addrspace(1) %row, i32 2
  store float %r2, ptr addrspace(1) %r2.at

  ; A product that may underflow.
  %r3.p = fmul float %x, 0.25
  %r3 = fadd float %r3.p, %y
  %r3.at = getelementptr float, ptr addrspace(1) %row, i32 3
  store float %r3, ptr addrspace(1) %r3.at

  ; A whole number, halved.
  %r4.w = call float @llvm.floor.f32(float %x)
  %r4.p = fmul float %r4.w, 0.5
  %r4 = fadd float %r4.p, %y
  %r4.at = getelementptr float, ptr addrspace(1) %row, i32 4
  store float %r4, ptr addrspace(1) %r4.at

  ; Times zero or one.
  %r5.c = fcmp olt float %x, 1.0
  %r5.f = uitofp i1 %r5.c to float
  %r5.p = fmul float %r5.f, %y
  %r5 = fadd float %r5.p, %x
  %r5.at = getelementptr float, ptr addrspace(1) %row, i32 5
  store float %r5, ptr addrspace(1) %r5.at

  ; An output modifier.
  %r6.s = fadd float %x, 1.0
  %r6 = fmul float %r6.s, 0.5
  %r6.at = getelementptr float, ptr addrspace(1) %row, i32 6
  store float %r6, ptr addrspace(1) %r6.at

  ; No output modifier, for the sign of zero.
  %r7.s = fmul float %x, %y
  %r7 = fmul float %r7.s, 4.0
  %r7.at = getelementptr float, ptr addrspace(1) %row, i32 7
  store float %r7, ptr addrspace(1) %r7.at

  ; A maximum with zero.
  %r8.s = fadd float %x, %y
  %r8.c = fcmp ogt float %r8.s, 0.0
  %r8 = select i1 %r8.c, float %r8.s, float 0.0
  %r8.at = getelementptr float, ptr addrspace(1) %row, i32 8
  store float %r8, ptr addrspace(1) %r8.at

  ; No minimum with zero.
  %r9.s = fsub float %x, %y
  %r9.c = fcmp olt float %r9.s, 0.0
  %r9 = select i1 %r9.c, float %r9.s, float 0.0
  %r9.at = getelementptr float, ptr addrspace(1) %row, i32 9
  store float %r9, ptr addrspace(1) %r9.at

  ; A minimum.
  %r10.s = fsub float %y, %x
  %r10.c = fcmp uge float %r10.s, 6.0
  %r10 = select i1 %r10.c, float 6.0, float %r10.s
  %r10.at = getelementptr float, ptr addrspace(1) %row, i32 10
  store float %r10, ptr addrspace(1) %r10.at

  ; A product with one.
  %r11.p = fmul float %x, 1.0
  %r11 = call float @llvm.amdgcn.fmed3.f32(float 0.0, float 1.0, float %r11.p)
  %r11.at = getelementptr float, ptr addrspace(1) %row, i32 11
  store float %r11, ptr addrspace(1) %r11.at

  ; An inverse root.
  %r12.r = call float @llvm.sqrt.f32(float %x)
  %r12 = fdiv afn float 1.0, %r12.r
  %r12.at = getelementptr float, ptr addrspace(1) %row, i32 12
  store float %r12, ptr addrspace(1) %r12.at

  ; A uniform value tested by its bits.
  %r13.z = fcmp oeq float %u, 0.0
  %r13.o = fcmp une float %u, 1.0
  %r13.s = select i1 %r13.z, float 2.0, float 3.0
  %r13 = select i1 %r13.o, float %r13.s, float 4.0
  %r13.at = getelementptr float, ptr addrspace(1) %row, i32 13
  store float %r13, ptr addrspace(1) %r13.at

  ; Uniform arithmetic.
  %r14.p = fmul float %u, 3.0
  %r14.s = fsub float %r14.p, %u
  %r14 = call float @llvm.maxnum.f32(float %r14.s, float 1.0)
  %r14.at = getelementptr float, ptr addrspace(1) %row, i32 14
  store float %r14, ptr addrspace(1) %r14.at

  %next = add i32 %round, 1
  %is_done = icmp eq i32 %next, 16
  br i1 %is_done, label %end, label %pair

end:
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="16,16" "amdgpu-ieee"="false" "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
attributes #1 = { "amdgpu-flat-work-group-size"="16,16" }
