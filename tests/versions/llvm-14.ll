; A small OpenCL kernel with debug information, as clang 14 and llvm-dis 14 write it.
; RUN: rgcn verify %s | FileCheck %s
; CHECK: 1 passed, 0 failed, 0 skipped

; ModuleID = 'sum.bc'
source_filename = "sum.cl"
target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7"
target triple = "amdgcn-amd-amdhsa"

%struct.Entry = type { float, [3 x i32] }

@table = hidden local_unnamed_addr addrspace(4) constant [4 x float] [float 1.000000e+00, float 2.000000e+00, float 3.000000e+00, float 4.500000e+00], align 4, !dbg !0
@sum.shared = internal unnamed_addr addrspace(3) global [64 x float] undef, align 4, !dbg !5

; Function Attrs: convergent mustprogress norecurse nounwind willreturn
define protected amdgpu_kernel void @sum(%struct.Entry addrspace(1)* nocapture noundef readonly %0, float addrspace(1)* noalias nocapture noundef writeonly %1, i32 noundef %2) local_unnamed_addr #0 !dbg !7 !kernel_arg_addr_space !41 !kernel_arg_access_qual !42 !kernel_arg_type !43 !kernel_arg_base_type !43 !kernel_arg_type_qual !44 {
  call void @llvm.dbg.value(metadata %struct.Entry addrspace(1)* %0, metadata !25, metadata !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef)), !dbg !45
  call void @llvm.dbg.value(metadata float addrspace(1)* %1, metadata !26, metadata !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef)), !dbg !45
  call void @llvm.dbg.value(metadata i32 %2, metadata !27, metadata !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef)), !dbg !45
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !46, !range !47
  %5 = and i32 %4, 63, !dbg !48
  call void @llvm.dbg.value(metadata i32 %5, metadata !28, metadata !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef)), !dbg !45
  %6 = zext i32 %5 to i64
  %7 = getelementptr inbounds %struct.Entry, %struct.Entry addrspace(1)* %0, i64 %6, i32 0, !dbg !49
  %8 = load float, float addrspace(1)* %7, align 4, !dbg !49, !tbaa !50
  %9 = getelementptr inbounds %struct.Entry, %struct.Entry addrspace(1)* %0, i64 %6, i32 1, i64 1, !dbg !55
  %10 = load i32, i32 addrspace(1)* %9, align 4, !dbg !55, !tbaa !56
  %11 = and i32 %10, 3, !dbg !58
  %12 = zext i32 %11 to i64
  %13 = getelementptr inbounds [4 x float], [4 x float] addrspace(4)* @table, i64 0, i64 %12, !dbg !59
  %14 = load float, float addrspace(4)* %13, align 4, !dbg !59, !tbaa !60
  %15 = fmul float %8, %14, !dbg !61
  %16 = getelementptr inbounds [64 x float], [64 x float] addrspace(3)* @sum.shared, i32 0, i32 %5, !dbg !62
  store float %15, float addrspace(3)* %16, align 4, !dbg !63, !tbaa !60
  fence syncscope("workgroup") seq_cst, !dbg !64
  tail call void @llvm.amdgcn.s.barrier(), !dbg !65
  fence syncscope("workgroup") seq_cst, !dbg !66
  %17 = load float, float addrspace(3)* getelementptr inbounds ([64 x float], [64 x float] addrspace(3)* @sum.shared, i32 0, i32 3), align 4, !dbg !67, !tbaa !60
  %18 = tail call i32 @llvm.amdgcn.readfirstlane(i32 %2), !dbg !68
  %19 = sitofp i32 %18 to float, !dbg !68
  %20 = fadd float %17, %19, !dbg !69
  %21 = getelementptr inbounds float, float addrspace(1)* %1, i64 %6, !dbg !70
  store float %20, float addrspace(1)* %21, align 4, !dbg !71, !tbaa !60
  ret void, !dbg !72
}

; Function Attrs: nounwind readnone speculatable willreturn
declare i32 @llvm.amdgcn.workitem.id.x() #1

; Function Attrs: convergent nounwind willreturn
declare void @llvm.amdgcn.s.barrier() #2

; Function Attrs: convergent nounwind readnone willreturn
declare i32 @llvm.amdgcn.readfirstlane(i32) #3

; Function Attrs: nofree nosync nounwind readnone speculatable willreturn
declare void @llvm.dbg.value(metadata, metadata, metadata) #4

attributes #0 = { convergent mustprogress norecurse nounwind willreturn "amdgpu-flat-work-group-size"="1,256" "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx1010" "target-features"="+16-bit-insts,+ci-insts,+dl-insts,+dpp,+flat-address-space,+gfx10-insts,+gfx8-insts,+gfx9-insts,+s-memrealtime,+s-memtime-inst" "uniform-work-group-size"="false" }
attributes #1 = { nounwind readnone speculatable willreturn }
attributes #2 = { convergent nounwind willreturn }
attributes #3 = { convergent nounwind readnone willreturn }
attributes #4 = { nofree nosync nounwind readnone speculatable willreturn }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!35, !36, !37, !38}
!opencl.ocl.version = !{!39}
!llvm.ident = !{!40}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "table", scope: !2, file: !3, line: 2, type: !32, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !3, producer: "Debian clang version 14.0.6", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, globals: !4, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "sum.cl", directory: ".", checksumkind: CSK_MD5, checksum: "278a21f1398f3d6f4d751cbba285a8d6")
!4 = !{!0, !5}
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
!32 = !DICompositeType(tag: DW_TAG_array_type, baseType: !16, size: 128, elements: !33)
!33 = !{!34}
!34 = !DISubrange(count: 4)
!35 = !{i32 7, !"Dwarf Version", i32 5}
!36 = !{i32 2, !"Debug Info Version", i32 3}
!37 = !{i32 1, !"wchar_size", i32 4}
!38 = !{i32 7, !"PIC Level", i32 1}
!39 = !{i32 2, i32 0}
!40 = !{!"Debian clang version 14.0.6"}
!41 = !{i32 1, i32 1, i32 0}
!42 = !{!"none", !"none", !"none"}
!43 = !{!"Entry*", !"float*", !"int"}
!44 = !{!"const", !"restrict", !""}
!45 = !DILocation(line: 0, scope: !7)
!46 = !DILocation(line: 5, column: 14, scope: !7)
!47 = !{i32 0, i32 1024}
!48 = !DILocation(line: 5, column: 47, scope: !7)
!49 = !DILocation(line: 6, column: 27, scope: !7)
!50 = !{!51, !52, i64 0}
!51 = !{!"", !52, i64 0, !53, i64 4}
!52 = !{!"float", !53, i64 0}
!53 = !{!"omnipotent char", !54, i64 0}
!54 = !{!"Simple C/C++ TBAA"}
!55 = !DILocation(line: 6, column: 42, scope: !7)
!56 = !{!57, !57, i64 0}
!57 = !{!"int", !53, i64 0}
!58 = !DILocation(line: 6, column: 60, scope: !7)
!59 = !DILocation(line: 6, column: 36, scope: !7)
!60 = !{!52, !52, i64 0}
!61 = !DILocation(line: 6, column: 34, scope: !7)
!62 = !DILocation(line: 6, column: 3, scope: !7)
!63 = !DILocation(line: 6, column: 16, scope: !7)
!64 = !DILocation(line: 7, column: 26, scope: !7)
!65 = !DILocation(line: 8, column: 3, scope: !7)
!66 = !DILocation(line: 9, column: 26, scope: !7)
!67 = !DILocation(line: 10, column: 15, scope: !7)
!68 = !DILocation(line: 10, column: 27, scope: !7)
!69 = !DILocation(line: 10, column: 25, scope: !7)
!70 = !DILocation(line: 10, column: 3, scope: !7)
!71 = !DILocation(line: 10, column: 13, scope: !7)
!72 = !DILocation(line: 11, column: 1, scope: !7)
