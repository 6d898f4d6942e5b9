; A reduction sees the active lanes and no others.
; RUN: rgcn verify %s -mcpu=gfx1010
; RUN: rgcn verify %s -mcpu=gfx803
; RUN: rgcn verify %s -mcpu=gfx600
; RUN: rgcn verify %s -mcpu=gfx1100
; RUN: rgcn verify %s -mcpu=gfx1200

define amdgpu_cs i32 @umin(i32 %value) {
  %total = call i32 @llvm.amdgcn.wave.reduce.umin.i32(i32 %value, i32 0)
  ret i32 %total
}

define amdgpu_cs i32 @umax(i32 %value) {
  %total = call i32 @llvm.amdgcn.wave.reduce.umax.i32(i32 %value, i32 0)
  ret i32 %total
}

define amdgpu_cs i32 @min(i32 %value) {
  %total = call i32 @llvm.amdgcn.wave.reduce.min.i32(i32 %value, i32 0)
  ret i32 %total
}

define amdgpu_cs i32 @max(i32 %value) {
  %total = call i32 @llvm.amdgcn.wave.reduce.max.i32(i32 %value, i32 0)
  ret i32 %total
}

define amdgpu_cs i32 @add(i32 %value) {
  %total = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %value, i32 0)
  ret i32 %total
}

define amdgpu_cs i32 @sub(i32 %value) {
  %total = call i32 @llvm.amdgcn.wave.reduce.sub.i32(i32 %value, i32 0)
  ret i32 %total
}

define amdgpu_cs i32 @and(i32 %value) {
  %total = call i32 @llvm.amdgcn.wave.reduce.and.i32(i32 %value, i32 0)
  ret i32 %total
}

define amdgpu_cs i32 @or(i32 %value) {
  %total = call i32 @llvm.amdgcn.wave.reduce.or.i32(i32 %value, i32 0)
  ret i32 %total
}

define amdgpu_cs i32 @xor(i32 %value) {
  %total = call i32 @llvm.amdgcn.wave.reduce.xor.i32(i32 %value, i32 0)
  ret i32 %total
}
