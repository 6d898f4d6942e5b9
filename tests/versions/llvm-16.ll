; A small OpenCL kernel with debug information, as clang 16 and llvm-dis 16 write it.
; RUN: rgcn verify %s | FileCheck %s
; CHECK: 1 passed, 0 failed, 0 skipped

; ModuleID = 'sum.bc'
source_filename = "sum.cl"
target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7"
target triple = "amdgcn-amd-amdhsa"

%struct.Entry = type { float, [3 x i32] }

@table = hidden local_unnamed_addr addrspace(4) constant [4 x float] [float 1.000000e+00, float 2.000000e+00, float 3.000000e+00, float 4.500000e+00], align 4, !dbg !0
@sum.shared = internal unnamed_addr addrspace(3) global [64 x float] undef, align 4, !dbg !5

; Function Attrs: convergent mustprogress nofree norecurse nounwind willreturn
define protected amdgpu_kernel void @sum(ptr addrspace(1) nocapture noundef readonly align 4 %0, ptr addrspace(1) noalias nocapture noundef writeonly align 4 %1, i32 noundef %2) local_unnamed_addr #0 !dbg !7 !kernel_arg_addr_space !48 !kernel_arg_access_qual !49 !kernel_arg_type !50 !kernel_arg_base_type !50 !kernel_arg_type_qual !51 {
  call void @llvm.dbg.value(metadata ptr addrspace(1) %0, metadata !25, metadata !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef)), !dbg !52
  call void @llvm.dbg.value(metadata ptr addrspace(1) %1, metadata !26, metadata !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef)), !dbg !52
  call void @llvm.dbg.value(metadata i32 %2, metadata !27, metadata !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef)), !dbg !52
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !53, !range !54, !noundef !55
  %5 = and i32 %4, 63, !dbg !56
  call void @llvm.dbg.value(metadata i32 %5, metadata !28, metadata !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef)), !dbg !52
  %6 = zext i32 %5 to i64
  %7 = getelementptr inbounds %struct.Entry, ptr addrspace(1) %0, i64 %6, !dbg !57
  %8 = load float, ptr addrspace(1) %7, align 4, !dbg !58, !tbaa !59, !amdgpu.noclobber !55
  %9 = getelementptr inbounds %struct.Entry, ptr addrspace(1) %0, i64 %6, i32 1, i64 1, !dbg !64
  %10 = load i32, ptr addrspace(1) %9, align 4, !dbg !64, !tbaa !65, !amdgpu.noclobber !55
  %11 = and i32 %10, 3, !dbg !67
  %12 = zext i32 %11 to i64
  %13 = getelementptr inbounds [4 x float], ptr addrspace(4) @table, i64 0, i64 %12, !dbg !68
  %14 = load float, ptr addrspace(4) %13, align 4, !dbg !68, !tbaa !69
  %15 = fmul float %8, %14, !dbg !70
  %16 = getelementptr inbounds [64 x float], ptr addrspace(3) @sum.shared, i32 0, i32 %5, !dbg !71
  store float %15, ptr addrspace(3) %16, align 4, !dbg !72, !tbaa !69
  fence syncscope("workgroup") seq_cst, !dbg !73
  tail call void @llvm.amdgcn.s.barrier(), !dbg !74
  fence syncscope("workgroup") seq_cst, !dbg !75
  %17 = load float, ptr addrspace(3) getelementptr inbounds ([64 x float], ptr addrspace(3) @sum.shared, i32 0, i32 3), align 4, !dbg !76, !tbaa !69
  %18 = tail call i32 @llvm.amdgcn.readfirstlane(i32 %2), !dbg !77
  %19 = sitofp i32 %18 to float, !dbg !77
  %20 = fadd float %17, %19, !dbg !78
  %21 = getelementptr inbounds float, ptr addrspace(1) %1, i64 %6, !dbg !79
  store float %20, ptr addrspace(1) %21, align 4, !dbg !80, !tbaa !69
  ret void, !dbg !81
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.amdgcn.workitem.id.x() #1

; Function Attrs: convergent nocallback nofree nounwind willreturn
declare void @llvm.amdgcn.s.barrier() #2

; Function Attrs: convergent nocallback nofree nounwind willreturn memory(none)
declare i32 @llvm.amdgcn.readfirstlane(i32) #3

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare void @llvm.dbg.value(metadata, metadata, metadata) #1

attributes #0 = { convergent mustprogress nofree norecurse nounwind willreturn "amdgpu-flat-work-group-size"="1,256" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx1010" "target-features"="+16-bit-insts,+ci-insts,+dl-insts,+dpp,+gfx10-insts,+gfx8-insts,+gfx9-insts,+s-memrealtime,+s-memtime-inst,+wavefrontsize32" "uniform-work-group-size"="false" }
attributes #1 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { convergent nocallback nofree nounwind willreturn }
attributes #3 = { convergent nocallback nofree nounwind willreturn memory(none) }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!41, !42, !43, !44, !45}
!opencl.ocl.version = !{!46}
!llvm.ident = !{!47}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "table", scope: !2, file: !3, line: 2, type: !38, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !3, producer: "Debian clang version 16.0.6 (15~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, globals: !4, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "sum.cl", directory: ".", checksumkind: CSK_MD5, checksum: "278a21f1398f3d6f4d751cbba285a8d6")
!4 = !{!0, !5, !32}
!5 = !DIGlobalVariableExpression(var: !6, expr: !DIExpression(DW_OP_constu, 2, DW_OP_swap, DW_OP_xderef))
!6 = distinct !DIGlobalVariable(name: "shared", scope: !7, file: !3, line: 4, type: !29, isLocal: true, isDefinition: true)
!7 = distinct !DISubprogram(name: "sum", scope: !3, file: !3, line: 3, type: !8, scopeLine: 3, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !24)
!8 = !DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, types: !9)
!9 = !{null, !10, !22, !19}
!10 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !11, size: 64)
!11 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !12)
!12 = !DIDerivedType(tag: DW_TAG_typedef, name: "Entry", file: !3, line: 1, baseType: !13)
!13 = distinct !DICompositeType(tag: DW_TAG_structure_type, file: !3, line: 1, size: 128, elements: !14)
!14 = !{!15, !17}
!15 = !DIDerivedType(tag: DW_TAG_member, name: "weight", scope: !13, file: !3, line: 1, baseType: !16, size: 32)
!16 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!17 = !DIDerivedType(tag: DW_TAG_member, name: "index", scope: !13, file: !3, line: 1, baseType: !18, size: 96, offset: 32)
!18 = !DICompositeType(tag: DW_TAG_array_type, baseType: !19, size: 96, elements: !20)
!19 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!20 = !{!21}
!21 = !DISubrange(count: 3)
!22 = !DIDerivedType(tag: DW_TAG_restrict_type, baseType: !23)
!23 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !16, size: 64)
!24 = !{!25, !26, !27, !28}
!25 = !DILocalVariable(name: "in", arg: 1, scope: !7, file: !3, line: 3, type: !10)
!26 = !DILocalVariable(name: "out", arg: 2, scope: !7, file: !3, line: 3, type: !22)
!27 = !DILocalVariable(name: "count", arg: 3, scope: !7, file: !3, line: 3, type: !19)
!28 = !DILocalVariable(name: "lane", scope: !7, file: !3, line: 5, type: !19)
!29 = !DICompositeType(tag: DW_TAG_array_type, baseType: !16, size: 2048, elements: !30)
!30 = !{!31}
!31 = !DISubrange(count: 64)
!32 = !DIGlobalVariableExpression(var: !33, expr: !DIExpression())
!33 = distinct !DIGlobalVariable(scope: null, file: !3, line: 7, type: !34, isLocal: true, isDefinition: true)
!34 = !DICompositeType(tag: DW_TAG_array_type, baseType: !35, size: 80, elements: !36)
!35 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!36 = !{!37}
!37 = !DISubrange(count: 10)
!38 = !DICompositeType(tag: DW_TAG_array_type, baseType: !16, size: 128, elements: !39)
!39 = !{!40}
!40 = !DISubrange(count: 4)
!41 = !{i32 1, !"amdgpu_code_object_version", i32 400}
!42 = !{i32 7, !"Dwarf Version", i32 5}
!43 = !{i32 2, !"Debug Info Version", i32 3}
!44 = !{i32 1, !"wchar_size", i32 4}
!45 = !{i32 8, !"PIC Level", i32 1}
!46 = !{i32 2, i32 0}
!47 = !{!"Debian clang version 16.0.6 (15~deb12u1)"}
!48 = !{i32 1, i32 1, i32 0}
!49 = !{!"none", !"none", !"none"}
!50 = !{!"Entry*", !"float*", !"int"}
!51 = !{!"const", !"restrict", !""}
!52 = !DILocation(line: 0, scope: !7)
!53 = !DILocation(line: 5, column: 14, scope: !7)
!54 = !{i32 0, i32 1024}
!55 = !{}
!56 = !DILocation(line: 5, column: 47, scope: !7)
!57 = !DILocation(line: 6, column: 18, scope: !7)
!58 = !DILocation(line: 6, column: 27, scope: !7)
!59 = !{!60, !61, i64 0}
!60 = !{!"", !61, i64 0, !62, i64 4}
!61 = !{!"float", !62, i64 0}
!62 = !{!"omnipotent char", !63, i64 0}
!63 = !{!"Simple C/C++ TBAA"}
!64 = !DILocation(line: 6, column: 42, scope: !7)
!65 = !{!66, !66, i64 0}
!66 = !{!"int", !62, i64 0}
!67 = !DILocation(line: 6, column: 60, scope: !7)
!68 = !DILocation(line: 6, column: 36, scope: !7)
!69 = !{!61, !61, i64 0}
!70 = !DILocation(line: 6, column: 34, scope: !7)
!71 = !DILocation(line: 6, column: 3, scope: !7)
!72 = !DILocation(line: 6, column: 16, scope: !7)
!73 = !DILocation(line: 7, column: 26, scope: !7)
!74 = !DILocation(line: 8, column: 3, scope: !7)
!75 = !DILocation(line: 9, column: 26, scope: !7)
!76 = !DILocation(line: 10, column: 15, scope: !7)
!77 = !DILocation(line: 10, column: 27, scope: !7)
!78 = !DILocation(line: 10, column: 25, scope: !7)
!79 = !DILocation(line: 10, column: 3, scope: !7)
!80 = !DILocation(line: 10, column: 13, scope: !7)
!81 = !DILocation(line: 11, column: 1, scope: !7)
