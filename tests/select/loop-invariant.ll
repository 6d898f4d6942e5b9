; What a loop does not change is not worked out on each trip.
; RUN: rgcn %s -mcpu=gfx1030 | FileCheck %s
; RUN: rgcn verify %s -mcpu=gfx1030
; RUN: rgcn verify %s -mcpu=gfx803

; CHECK-LABEL: scalar_divisor:
; CHECK: s_abs_i32
; CHECK: v_rcp_iflag_f32
; CHECK: .LBB
; CHECK-NOT: v_rcp_iflag_f32
; CHECK: return to shader part epilog
define amdgpu_vs float @scalar_divisor(i32 inreg %bits, i32 %start) {
entry:
  %divisor = or i32 %bits, 1
  %trips = and i32 %start, 7
  br label %loop

loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ %start, %entry ], [ %added, %loop ]
  %dividend = or i32 %sum, 1
  %quotient = sdiv i32 %dividend, %divisor
  %rest = srem i32 %dividend, %divisor
  %mixed = xor i32 %quotient, %rest
  %added = add i32 %mixed, %start
  %next = add i32 %round, 1
  %goes_on = icmp ult i32 %round, %trips
  br i1 %goes_on, label %loop, label %end

end:
  %whole = and i32 %added, 16777215
  %result = uitofp i32 %whole to float
  ret float %result
}

; The divisor changes in the outer loop, and only some lanes divide.
; CHECK-LABEL: out_of_the_inner_loop:
; CHECK: .LBB
; CHECK: v_rcp_iflag_f32
; CHECK: .LBB
; CHECK: v_mul_hi_u32
define amdgpu_vs float @out_of_the_inner_loop(i32 %bits, i32 %start) {
entry:
  %first = ashr i32 %bits, 20
  %trips = and i32 %start, 7
  br label %outer

outer:
  %row = phi i32 [ 0, %entry ], [ %next_row, %outer_latch ]
  %total = phi i32 [ %start, %entry ], [ %added, %outer_latch ]
  %divisor = add i32 %first, %row
  br label %inner

inner:
  %column = phi i32 [ 0, %outer ], [ %next_column, %inner_latch ]
  %sum = phi i32 [ %total, %outer ], [ %added, %inner_latch ]
  %can_divide = icmp ne i32 %divisor, 0
  br i1 %can_divide, label %divide, label %inner_latch

divide:
  %dividend = or i32 %sum, 1
  %quotient = sdiv i32 %dividend, %divisor
  br label %inner_latch

inner_latch:
  %term = phi i32 [ %quotient, %divide ], [ 3, %inner ]
  %added = add i32 %sum, %term
  %next_column = add i32 %column, 1
  %has_columns = icmp ult i32 %column, %trips
  br i1 %has_columns, label %inner, label %outer_latch

outer_latch:
  %next_row = add i32 %row, 1
  %has_rows = icmp ult i32 %row, %trips
  br i1 %has_rows, label %outer, label %end

end:
  %whole = and i32 %added, 16777215
  %result = uitofp i32 %whole to float
  ret float %result
}

; A phi of constants has no bits but theirs.
; CHECK-LABEL: phi_of_constants:
; CHECK-NOT: _min_u32
; CHECK: return to shader part epilog
define amdgpu_vs float @phi_of_constants(i32 inreg %bits) {
entry:
  %trips = and i32 %bits, 7
  br label %loop

loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %half = phi i32 [ 1, %entry ], [ 16, %loop ]
  %bounded = call i32 @llvm.umin.i32(i32 %half, i32 31)
  %high = lshr i32 %half, 4
  %term = add i32 %bounded, %high
  %added = add i32 %sum, %term
  %next = add i32 %round, 1
  %goes_on = icmp ult i32 %round, %trips
  br i1 %goes_on, label %loop, label %end

end:
  %result = uitofp i32 %added to float
  ret float %result
}
