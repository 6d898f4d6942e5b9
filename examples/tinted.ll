; A pixel shader: sample a texture, discard what is nearly transparent, and tint the rest.
define amdgpu_ps void @tinted(<8 x i32> inreg %texture, <4 x i32> inreg %sampler, float inreg %tint,
                              i32 inreg %primitive, <2 x float> %barycentric) {
entry:
  %i = extractelement <2 x float> %barycentric, i32 0
  %j = extractelement <2 x float> %barycentric, i32 1
  %u.partial = call float @llvm.amdgcn.interp.p1(float %i, i32 0, i32 0, i32 %primitive)
  %u = call float @llvm.amdgcn.interp.p2(float %u.partial, float %j, i32 0, i32 0, i32 %primitive)
  %v.partial = call float @llvm.amdgcn.interp.p1(float %i, i32 1, i32 0, i32 %primitive)
  %v = call float @llvm.amdgcn.interp.p2(float %v.partial, float %j, i32 1, i32 0, i32 %primitive)
  %texel = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float %u, float %v,
                                <8 x i32> %texture, <4 x i32> %sampler, i1 false, i32 0, i32 0)

  %alpha = extractelement <4 x float> %texel, i32 3
  %visible = fcmp ogt float %alpha, 0.125
  call void @llvm.amdgcn.kill(i1 %visible)

  %red = extractelement <4 x float> %texel, i32 0
  %green = extractelement <4 x float> %texel, i32 1
  %blue = extractelement <4 x float> %texel, i32 2
  %tinted = fmul float %red, %tint
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %tinted, float %green, float %blue, float %alpha,
                                 i1 true, i1 true)
  ret void
}
