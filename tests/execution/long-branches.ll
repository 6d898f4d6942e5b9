; A loop and a divergent `if` that are too long for a branch's 16 bits.
; RUN: rgcn %s -mcpu=gfx1010 | FileCheck %s -check-prefix=CODE
; RUN: rgcn run %s -mcpu=gfx704 --group-size 4 --arg out:4:- --arg u32:2 | FileCheck %s
; RUN: rgcn run %s -mcpu=gfx1010 --group-size 4 --arg out:4:- --arg u32:2 | FileCheck %s
; RUN: rgcn run %s -mcpu=gfx1100 --group-size 4 --arg out:4:- --arg u32:2 | FileCheck %s
; RUN: rgcn run %s -mcpu=gfx1200 --group-size 4 --arg out:4:- --arg u32:2 | FileCheck %s
; CODE: s_setpc_b64
; CODE: s_setpc_b64
; CHECK: {{^}}bbaa

define amdgpu_kernel void @main(ptr addrspace(1) %out, i32 %rounds) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %latch ]
  %letter = phi i8 [ 97, %entry ], [ %kept, %latch ]
  ; No lane goes in at first, and then two do.
  %bound = shl i32 %round, 1
  %goes_in = icmp ult i32 %id, %bound
  br i1 %goes_in, label %long, label %latch
long:
  call void asm sideeffect ".rept 33000\0As_nop 0\0A.endr", ""()
  %later = add i8 %letter, 1
  br label %latch
latch:
  %kept = phi i8 [ %letter, %loop ], [ %later, %long ]
  %next = add i32 %round, 1
  %goes_on = icmp ult i32 %next, %rounds
  br i1 %goes_on, label %loop, label %end
end:
  %at = getelementptr i8, ptr addrspace(1) %out, i32 %id
  store i8 %kept, ptr addrspace(1) %at
  ret void
}
