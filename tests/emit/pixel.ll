; RUN: rgcn %s -mcpu=gfx1010 | FileCheck %s -check-prefix=MESA
; RUN: rgcn %s -mcpu=gfx1010 -mtriple=amdgcn--amdpal | FileCheck %s -check-prefix=PAL

; The third input is the only one in use.
; MESA: .section .AMDGPU.config
; MESA: .long 165580
; MESA-NEXT: .long 4
; MESA: main: ; @main
; MESA-NEXT: ; %bb.0: ; %entry
; MESA: ; return to shader part epilog
; MESA-NEXT: .Lfunc_end0:
; MESA: ; NumVgprs: 2

; PAL: .entry_point_symbol: main
; PAL: 41395: 4

define amdgpu_ps float @main(<2 x float> %sample, <2 x float> %centre, <2 x float> %centroid) {
entry:
  %j = extractelement <2 x float> %centroid, i32 1
  ret float %j
}
