; The only store comes after an early exit, a bitmap and a digest have all matched a hash.
; RUN: rgcn verify %s -mcpu=gfx1010 -mtriple=amdgcn-amd-amdhsa | FileCheck %s
; CHECK: 5 of 5 blocks ran
; CHECK: 1 passed, 0 failed, 0 skipped

define amdgpu_kernel void @crack(ptr addrspace(1) %digests, ptr addrspace(1) %bitmap, ptr addrspace(1) %found) {
entry:
  %digest = load i32, ptr addrspace(1) %digests
  %undone = xor i32 %digest, 1540483477
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %salted = add i32 %id, 305419896
  %half = mul i32 %salted, -1640531535
  %may_match = icmp eq i32 %undone, %half
  br i1 %may_match, label %filter, label %end
filter:
  %hash = xor i32 %half, 1540483477
  %row = lshr i32 %hash, 24
  %at = getelementptr i32, ptr addrspace(1) %bitmap, i32 %row
  %bits = load i32, ptr addrspace(1) %at
  %column = and i32 %hash, 31
  %bit = shl i32 1, %column
  %masked = and i32 %bits, %bit
  %is_absent = icmp eq i32 %masked, 0
  br i1 %is_absent, label %end, label %compare
compare:
  %matches = icmp eq i32 %hash, %digest
  br i1 %matches, label %report, label %end
report:
  store i32 %id, ptr addrspace(1) %found
  br label %end
end:
  ret void
}
