//! The statements that programs are made of. None has undefined behaviour, or a result that
//! depends on the bits of a NaN.
//!
//! Lines are parted by `;`. `$r` is the result and `$r.x` a temporary; `$0` to `$3` are operands.
//! `$T` is the result's type, `$S` its suffix, `$C` the type of comparing two such values, and `$U`
//! the type of the operands marked `u`. `{a|b}` is one of its choices, and `#N` is the number N in
//! every element; `#W` is the width. `[[ ]]` stands for the braces of a struct.
//!
//! The letters before each recipe give the operands: `t` has the result's type, `u` another type
//! that the table implies, `c` is a condition, `i` an `i32` and `f` a `float`.

pub type Recipe = (&'static str, &'static str);

pub const INTEGER: &[Recipe] = &[
    ("tt", "$r = {add|sub|mul|and|or|xor} $T $0, $1"),
    ("tt", "$r = {add|sub|and|or|xor} $T $0, $1"),
    ("ttt", "$r.a = {mul|add|and|xor|or} $T $0, $1; $r = {add|add|sub|or|xor} $T $r.a, $2"),
    ("tt", "$r.n = urem $T $1, #W; $r = {shl|lshr|ashr} $T $0, $r.n"),
    ("tt", "$r.a = {shl|lshr|ashr} $T $0, #{1|2|3|4|7}; $r = {add|or|and|sub} $T $r.a, $1"),
    ("t", "$r.a = {shl|lshr|ashr} $T $0, #{1|3|5|7}; $r = {lshr|ashr|shl} $T $r.a, #{1|2|6|7}"),
    ("tt", "$r.n = xor $T $1, #-1; $r = {and|or|xor} $T $0, $r.n"),
    (
        "ttt",
        "$r.a = and $T $0, $2; $r.n = xor $T $2, #-1; $r.b = and $T $1, $r.n; $r = or $T $r.a, $r.b",
    ),
    (
        "tt",
        "$r.a = and $T $0, #{127|15|63}; $r.b = and $T $1, #{127|7|32}; $r = {add nuw|mul|sub nsw|or} $T $r.a, $r.b",
    ),
    ("tt", "$r.d = or $T $1, #1; $r = {udiv|urem} $T $0, $r.d"),
    ("t", "$r = {udiv|urem|sdiv|srem} $T $0, #{2|3|5|7|8|10|-3|-8|100}"),
    (
        "tt",
        "$r.z = icmp eq $T $1, #0; $r.m = icmp eq $T $1, #-1; $r.o = or $C $r.z, $r.m; \
         $r.d = select $C $r.o, $T #3, $T $1; $r = {sdiv|srem} $T $0, $r.d",
    ),
    ("tt", "$r = call $T @llvm.{smin|smax|umin|umax}.$S($T $0, $T $1)"),
    (
        "ttt",
        "$r.a = call $T @llvm.{smin|smax|umin|umax}.$S($T $0, $T $1); $r = call $T @llvm.{smin|smax|umin|umax}.$S($T $r.a, $T $2)",
    ),
    ("tt", "$r = call $T @llvm.{sadd|uadd|ssub|usub}.sat.$S($T $0, $T $1)"),
    ("t", "$r = call $T @llvm.{abs|ctlz|cttz}.$S($T $0, i1 false)"),
    ("t", "$r = call $T @llvm.{ctpop|bitreverse}.$S($T $0)"),
    ("ttt", "$r = call $T @llvm.{fshl|fshr}.$S($T $0, $T $1, $T $2)"),
    (
        "ttt",
        "$r.c = icmp {eq|ne|ult|ugt|slt|sge} $T $0, $1; $r = select $C $r.c, $T {$0|$2}, $T $1",
    ),
    (
        "ttt",
        "$r.c = icmp {eq|ne|ule|uge|sle|sgt} $T $0, $1; $r.a = {zext|sext} $C $r.c to $T; $r = {add|sub|and} $T $2, $r.a",
    ),
    (
        "tt",
        "$r.p = call [[ $T, $C ]] @llvm.{sadd|uadd|ssub|usub|smul|umul}.with.overflow.$S($T $0, $T $1); \
         $r.v = extractvalue [[ $T, $C ]] $r.p, 0; $r.o = extractvalue [[ $T, $C ]] $r.p, 1; $r = select $C $r.o, $T $0, $T $r.v",
    ),
];

pub const DWORD: &[Recipe] = &[
    (
        "ttt",
        "$r.o = and i32 $1, 15; $r.w = and i32 $2, 15; $r = call i32 @llvm.amdgcn.{u|s}bfe.i32(i32 $0, i32 $r.o, i32 $r.w)",
    ),
    ("t", "$r = call i32 @llvm.amdgcn.{u|s}bfe.i32(i32 $0, i32 {0|3|8|16|24}, i32 {1|5|8})"),
    ("t", "$r.a = {lshr|ashr} i32 $0, {8|16|24|13}; $r = and i32 $r.a, {255|65535|1023}"),
    (
        "tt",
        "$r.a = and i32 $0, {65535|255|16711935}; $r.b = shl i32 $1, {16|8|24}; $r = or i32 $r.a, $r.b",
    ),
    (
        "ttt",
        "$r.a = {lshr|ashr} i32 $0, {8|9|16}; $r.b = {lshr|ashr} i32 $1, {7|8|20}; $r.m = mul i32 $r.a, $r.b; $r = add i32 $r.m, $2",
    ),
    (
        "tt",
        "$r.a = {zext|sext} i32 $0 to i64; $r.b = {zext|sext} i32 $1 to i64; $r.m = mul i64 $r.a, $r.b; $r.h = lshr i64 $r.m, {32|32|31}; $r = trunc i64 $r.h to i32",
    ),
    (
        "tt",
        "$r.a = ashr i32 $0, {8|9|16}; $r.b = lshr i32 $1, {9|12|20}; $r.d = or i32 $r.b, 1; $r = {sdiv|srem|udiv|urem} i32 $r.a, $r.d",
    ),
    ("t", "$r = call i32 @llvm.bswap.i32(i32 $0)"),
    ("ttc", "$r = call i32 @helper(i32 $0, i32 $1, i1 $2)"),
    (
        "tt",
        "$r.a = {and|lshr|urem|ashr|srem} i32 $0, {7|15|24|31}; $r = {add|sub|mul|xor|or} i32 {$r.a, $1|$1, $r.a|$r.a, 65536|$r.a, -9|40, $r.a}",
    ),
    (
        "tt",
        "$r.a = trunc i32 $0 to i16; $r.b = trunc i32 $1 to i16; $r.c = {add|mul|sub|xor} i16 $r.a, $r.b; $r = {zext|sext} i16 $r.c to i32",
    ),
    (
        "tt",
        "$r.n = and i32 $1, 31; $r.s = shl i32 {1|-1}, $r.n; $r.a = {add|xor} i32 $r.s, {0|-1}; $r = {and|or|xor} i32 $0, $r.a",
    ),
    (
        "t",
        "$r.a = call i32 @llvm.{smax|umax}.i32(i32 $0, i32 {0|-128|5}); $r = call i32 @llvm.{smin|umin}.i32(i32 $r.a, i32 {255|127|3|-2})",
    ),
    ("tt", "$r.m = mul i32 $0, {3|10|20|24|-2147483647|176}; $r = {add|sub|xor} i32 $r.m, $1"),
    ("ttt", "$r.m = mul i32 $0, $1; $r = mul i32 $r.m, $2"),
    (
        "ttt",
        "$r.a = mul i32 $0, $1; $r.b = add i32 $r.a, $2; $r.i = add i32 {$0|$1}, {1|2|3|-1}; $r.c = mul i32 $r.i, {$0|$1}; \
         $r.d = add i32 $r.c, $2; $r = xor i32 $r.b, $r.d",
    ),
    ("tc", "$r.s = select i1 $1, i32 {0|1|-1|8}, i32 {0|1|7|-2}; $r = {add|sub} i32 $0, $r.s"),
    (
        "tt",
        "$r.w = shl i32 $0, {8|16}; $r.f = and i32 $1, {1|255}; $r.a = add i32 $r.w, $r.f; $r.b = add i32 $r.a, {1|127|32767}; \
         $r = {lshr i32 $r.b, 16|and i32 $r.b, -256}",
    ),
    (
        "t",
        "$r.z = icmp eq i32 $0, 0; $r.n = call i32 @llvm.{ctlz|cttz}.i32(i32 $0, i1 true); $r = select i1 $r.z, i32 {-1|32|0}, i32 $r.n",
    ),
    (
        "ff",
        "$r.p = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float $0, float $1); $r.n = fcmp uno <2 x half> $r.p, $r.p; \
            $r.s = select <2 x i1> $r.n, <2 x half> zeroinitializer, <2 x half> $r.p; $r = bitcast <2 x half> $r.s to i32",
    ),
];

pub const FLOAT: &[Recipe] = &[
    ("tt", "$r = {fadd|fsub|fmul} $T $0, $1"),
    ("ttt", "$r.m = fmul $T $0, $1; $r = {fadd|fsub} $T {$r.m, $2|$2, $r.m}"),
    ("ttt", "$r.m = fmul contract $T $0, $1; $r = {fadd|fsub} contract $T {$r.m, $2|$2, $r.m}"),
    ("ttt", "$r = call $T @llvm.{fma|fma|fmuladd}.$S($T $0, $T $1, $T $2)"),
    ("tt", "$r.n = fneg $T $0; $r = {fadd|fsub|fmul} $T $r.n, $1"),
    ("tt", "$r.a = call $T @llvm.fabs.$S($T $0); $r = {fadd|fsub|fmul} $T $1, $r.a"),
    (
        "tt",
        "$r.a = {fadd|fsub|fmul} $T $0, $1; $r = {fneg $T $r.a|fmul $T $r.a, #2|fmul $T $r.a, #4}",
    ),
    ("t", "$r = {fneg $T $0|call $T @llvm.fabs.$S($T $0)}"),
    ("tt", "$r = fdiv $T $0, $1"),
    ("t", "$r = call $T @llvm.{floor|ceil|trunc|rint|round|sqrt|canonicalize}.$S($T $0)"),
    ("tt", "$r = call $T @llvm.{minnum|maxnum|minnum|maxnum|minimum|maximum}.$S($T $0, $T $1)"),
    (
        "ttt",
        "$r.a = call $T @llvm.{minnum|maxnum}.$S($T $0, $T $1); $r = call $T @llvm.{minnum|maxnum}.$S($T $r.a, $T $2)",
    ),
    (
        "tt",
        "$r.s = {fadd|fmul} $T $0, $1; $r.a = call $T @llvm.maxnum.$S($T $r.s, $T #0); $r = call $T @llvm.minnum.$S($T $r.a, $T #1)",
    ),
    (
        "t",
        "$r.a = call $T @llvm.minnum.$S($T $0, $T #1); $r = call $T @llvm.maxnum.$S($T $r.a, $T #{0|-1})",
    ),
    (
        "ttt",
        "$r.c = fcmp {olt|ogt|ole|ult|uge|oeq|une} $T $0, $1; $r = select $C $r.c, $T {$0|$0|$2}, $T $1",
    ),
    (
        "tt",
        "$r.c = fcmp uno $T $1, $1; $r.s = select $C $r.c, $T #1, $T $1; $r = call $T @llvm.copysign.$S($T $0, $T $r.s)",
    ),
];

pub const SINGLE: &[Recipe] = &[
    (
        "t",
        "$r.m = fmul float $0, {2.0|0.5|-4.0|0.125|3.0}; $r = {fadd|fsub} float $r.m, {1.0|-0.5|0.0|0x3810000000000000|0x47EFFFFFE0000000}",
    ),
    (
        "t",
        "$r.a = fadd float $0, {1.0|-0.5|0x3810000000000000}; $r = fmul float $r.a, {0.5|2.0|4.0}",
    ),
    (
        "ttt",
        "$r.w = call float @llvm.{floor|fabs|trunc}.f32(float $0); $r.m = fmul float $r.w, {0.5|4.0|-1.0|$2}; $r = fadd float $r.m, $1",
    ),
    (
        "ttc",
        "$r.f = select i1 $2, float {1.0|-1.0|2.0|0.5}, float {0.0|1.0}; $r.m = fmul float $r.f, $0; $r = fadd float $r.m, $1",
    ),
    (
        "it",
        "$r.b = and i32 $0, {255|4095|65535}; $r.f = uitofp i32 $r.b to float; $r.m = fmul float $r.f, {3.0|4095.0|0x47E0000000000000|0x3810000000000000}; $r = fsub float $1, $r.m",
    ),
    (
        "tt",
        "$r.s = {fadd|fmul} float $0, $1; $r.c = fcmp {ogt|oge|olt|ole|ugt|ule|ult|uge} float $r.s, {0.0|0.0|-0.0|1.0}; \
         $r = select i1 $r.c, {float $r.s, float 0.0|float 0.0, float $r.s|float $r.s, float 1.0|float 1.0, float $r.s}",
    ),
    ("t", "$r = call float @llvm.amdgcn.{rcp|rsq|fract|sqrt}.f32(float $0)"),
    (
        "t",
        "$r.f = call float @llvm.amdgcn.fract.f32(float $0); $r = call float @llvm.amdgcn.{sin|cos|exp2|log}.f32(float $r.f)",
    ),
    ("ttt", "$r = call float @llvm.amdgcn.fmed3.f32(float $0, float $1, float $2)"),
    ("ti", "$r.e = srem i32 $1, 40; $r = call float @llvm.ldexp.f32.i32(float $0, i32 $r.e)"),
    (
        "i",
        "$r.a = lshr i32 $0, {0|8|16|24}; $r.b = and i32 $r.a, 255; $r = {uitofp|sitofp} i32 $r.b to float",
    ),
];

pub const ANY: &[Recipe] =
    &[("ctt", "$r = select i1 $0, $T $1, $T $2"), ("t", "$r = freeze $T $0")];

pub const FLAG: &[Recipe] = &[
    ("i", "$r.n = and i32 $0, {31|63|127}; $r = icmp ult i32 %lane, $r.n"),
    ("f", "$r = fcmp {oeq|une} float $0, {0.0|-0.0|1.0|0x7FF0000000000000}"),
    ("tt", "$r = {and|or|xor} i1 $0, $1"),
    ("t", "$r = xor i1 $0, true"),
    ("tt", "$r = select i1 $0, {i1 true, i1 $1|i1 $1, i1 false|i1 false, i1 $1}"),
    (
        "i",
        "$r.a = {and|lshr|ashr|urem|add} i32 $0, {3|16|28}; $r = icmp {eq|ult|ugt|slt|sgt|sle} i32 $r.a, {0|2|3|15|16|-1|28}",
    ),
    ("f", "$r = call i1 @llvm.is.fpclass.f32(float $0, i32 {3|504|516|96|256|8|519})"),
    ("tt", "$r = icmp {eq|ne|ult|sgt} i1 $0, $1"),
    ("i", "$r.a = and i32 $0, {1|2|4|8|3}; $r = icmp {eq|ne} i32 $r.a, 0"),
    ("i", "$r = trunc i32 $0 to i1"),
];

pub const COMPARE_INTEGERS: Recipe =
    ("uu", "$r = icmp {eq|ne|ult|ule|ugt|uge|slt|sle|sgt|sge} $U $0, $1");
pub const COMPARE_FLOATS: Recipe =
    ("uu", "$r = fcmp {oeq|one|olt|ole|ogt|oge|ord|uno|ueq|une|ult|ule|ugt|uge} $U $0, $1");

/// These give every lane the same result.
pub const WAVE_WIDE: &[Recipe] = &[
    ("i", "$r = call i32 @llvm.amdgcn.readfirstlane.i32(i32 $0)"),
    (
        "c",
        "$r.b = call $B @llvm.amdgcn.ballot.$B(i1 $0); $r.s = lshr $B $r.b, 19; $r.x = xor $B $r.b, $r.s; \
           $r.l = zext $B $r.x to i128; $r = trunc i128 $r.l to i32",
    ),
    (
        "c",
        "$r.b = call $B @llvm.amdgcn.ballot.$B(i1 $0); $r.c = icmp {eq|ne} $B $r.b, 0; $r = zext i1 $r.c to i32",
    ),
];

pub const SWIZZLE: Recipe =
    ("i", "$r = call i32 @llvm.amdgcn.ds.swizzle(i32 $0, i32 {32795|1055|2079|32768})");

pub const DPP: &[Recipe] = &[
    (
        "ii",
        "$r = call i32 @llvm.amdgcn.update.dpp.i32(i32 $0, i32 $1, i32 {27|177|257|273|276|296|320|321}, i32 {15|15|10}, i32 {15|15|5}, i1 {true|false})",
    ),
    (
        "ii",
        "$r.d = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 $0, i32 {78|177|273|274}, i32 15, i32 15, i1 {true|false}); $r = {add|or|sub} i32 $r.d, $1",
    ),
    ("ii", "$r.a = and i32 $0, 124; $r = call i32 @llvm.amdgcn.ds.bpermute(i32 $r.a, i32 $1)"),
    (
        "i",
        "$r.s = call i32 @llvm.amdgcn.set.inactive.i32(i32 $0, i32 {0|7}); \
         $r.d = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 $r.s, i32 {273|274|177}, i32 15, i32 15, i1 false); \
         $r.a = add i32 $r.s, $r.d; $r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 $r.a)",
    ),
    (
        "i",
        "$r.s = call i32 @llvm.amdgcn.set.inactive.i32(i32 $0, i32 {0|7}); \
         $r.d = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 $r.s, i32 {273|274|177}, i32 15, i32 15, i1 false); \
         $r.a = add i32 $r.s, $r.d; $r.b = call i32 asm sideeffect \"\", \"=v,0\"(i32 $r.a); \
         $r.l = call i32 @llvm.amdgcn.readlane(i32 $r.b, i32 {1|15|31}); $r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 $r.l)",
    ),
];

pub const DERIVATIVE: &[Recipe] = &[
    (
        "ff",
        "$r.v = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32.v8i32.v4i32(i32 15, float $0, float $1, <8 x i32> %image, \
         <4 x i32> %sampler, i1 false, i32 0, i32 0); $r.a = extractelement <4 x float> $r.v, i32 {0|1}; \
         $r.b = extractelement <4 x float> $r.v, i32 {1|2|3}; $r = fadd float $r.a, $r.b",
    ),
    (
        "fff",
        "$r = call float @llvm.amdgcn.image.sample.{b.2d.f32.f32|c.2d.f32}.f32.v8i32.v4i32(i32 1, float $0, float $1, float $2, \
         <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)",
    ),
    (
        "f",
        "$r.i = bitcast float $0 to i32; $r.a = call i32 @llvm.amdgcn.ds.swizzle(i32 $r.i, i32 32768); \
         $r.b = call i32 @llvm.amdgcn.ds.swizzle(i32 $r.i, i32 {32853|32938}); $r.x = bitcast i32 $r.a to float; \
         $r.y = bitcast i32 $r.b to float; $r.d = fsub float $r.y, $r.x; $r = call float @llvm.amdgcn.wqm.f32(float $r.d)",
    ),
];

pub const DISCARD: Recipe =
    ("cc", "$r.k = or i1 $0, $1; call void @llvm.amdgcn.{wqm.demote|wqm.demote|kill}(i1 $r.k)");

/// `$P` is a pointer to this lane's own 64 bytes of global, LDS or private memory, and `$Q` its type.
pub const LOAD_OWN: &[Recipe] = &[
    (
        "i",
        "$r.i = and i32 $0, {0|0|16|32|48}; $r.p = getelementptr i8, $P, i32 $r.i; $r = load $T, $Q $r.p, align {16|16|4}",
    ),
    (
        "",
        "$r.p = getelementptr i8, $P, i32 {4|8|12|20|24}; $r = load {|volatile }$T, $Q $r.p, align 4",
    ),
    (
        "i",
        "$r.i = and i32 $0, 31; $r.p = getelementptr i8, $P, i32 $r.i; $r = load $T, $Q $r.p, align 1",
    ),
    (
        "i",
        "$r.i = or i32 $0, -17; $r.q = getelementptr i8, $P, i32 $r.i; $r.p = getelementptr i8, $Q $r.q, i32 {17|33}; $r = load $T, $Q $r.p, align 16",
    ),
    (
        "i",
        "$r.i = and i32 $0, {0|16|48}; $r = call $T @llvm.amdgcn.raw.ptr.buffer.load.$S(ptr addrspace(8) %buffer, i32 $r.i, i32 0, i32 0)",
    ),
];
pub const STORE_OWN: &[Recipe] = &[
    (
        "iu",
        "$r.i = and i32 $0, {0|0|16|32|48}; $r.p = getelementptr i8, $P, i32 $r.i; store $U $1, $Q $r.p, align {16|16|4}",
    ),
    (
        "u",
        "$r.p = getelementptr i8, $P, i32 {4|8|12|20|24}; store {|volatile }$U $0, $Q $r.p, align 4",
    ),
    (
        "iu",
        "$r.i = and i32 $0, {31|30}; $r.p = getelementptr i8, $P, i32 $r.i; store $U $1, $Q $r.p, align 1",
    ),
    ("ii", "$r.p = getelementptr i8, $P, i32 {4|8|16|32}; store i32 $0, $P; store i32 $1, $Q $r.p"),
    (
        "ii",
        "$r.i = and i32 $0, {0|12}; call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 $1, ptr addrspace(8) %buffer, i32 $r.i, i32 {0|16}, i32 0)",
    ),
    (
        "i",
        "$r.n = and i32 $0, 23; $r.p = getelementptr i8, $P, i32 {1|4|32}; call void @llvm.memmove($Q $r.p, $P, i32 {$r.n|7|16|32}, i1 false)",
    ),
    (
        "i",
        "$r.b = trunc i32 $0 to i8; $r.n = and i32 $0, 45; call void @llvm.memset($P, i8 $r.b, i32 {$r.n|3|20}, i1 false)",
    ),
];
/// All lanes of a wave go to one address, so the load is a scalar one unless it may see a store.
pub const SHARED_ROUND_TRIP: Recipe = (
    "i",
    "$r.p = getelementptr i8, ptr addrspace(1) %out, i32 {16|20|24}; $r = load i32, ptr addrspace(1) $r.p; store i32 $0, ptr addrspace(1) $r.p; fence syncscope(\"wavefront\") acq_rel",
);
/// Reads what another work-item has in LDS.
pub const EXCHANGE: Recipe = (
    "",
    "fence syncscope(\"workgroup\") release; call void @llvm.amdgcn.s.barrier(); fence syncscope(\"workgroup\") acquire; \
$r.l = {lshr|and} i32 %lane, {1|2}; $r.p = getelementptr [64 x i8], ptr addrspace(3) @lds, i32 $r.l; $r = load i32, ptr addrspace(3) $r.p; \
fence syncscope(\"workgroup\") release; call void @llvm.amdgcn.s.barrier(); fence syncscope(\"workgroup\") acquire",
);
pub const COMPARE_EXCHANGE: Recipe = (
    "ct",
    "$r.o = load $T, $P, align 16; $r.e = select i1 $0, $T $r.o, $T $1; $r.x = cmpxchg $P, $T $r.e, $T #77 monotonic monotonic; \
$r.v = extractvalue [[ $T, i1 ]] $r.x, 0; $r.s = extractvalue [[ $T, i1 ]] $r.x, 1; $r = select i1 $r.s, $T $1, $T $r.v",
);
pub const ATOMIC_OWN: Recipe = (
    "it",
    "$r.i = and i32 $0, {0|8|56}; $r.p = getelementptr i8, $P, i32 $r.i; \
     $r = atomicrmw {add|sub|and|or|xor|nand|min|umax|xchg} $Q $r.p, $T $1 syncscope(\"workgroup\") monotonic",
);
pub const LOAD_INPUT: Recipe = (
    "i",
    "$r.i = and i32 $0, {0|240|1008}; $r.q = getelementptr {inbounds |}i8, ptr addrspace(1) %in, i32 $r.i; \
     $r.p = getelementptr {inbounds |}i8, ptr addrspace(1) $r.q, i32 {0|16|4080|4096|-16|1048576}; $r = load $T, ptr addrspace(1) $r.p, align {16|4}",
);
/// Each block has a counter of its own, since the arms of a switch run in no set order.
pub const COUNT_SHARED: Recipe = (
    "t",
    "$r.p = getelementptr i32, ptr addrspace(1) %out, i32 $N; $r = atomicrmw {add|add|or|umax|xor} ptr addrspace(1) $r.p, i32 $0 syncscope(\"agent\") monotonic",
);
