//! Every intrinsic that is not an image or a buffer operation.

use super::{Effects, Kind, Signature};

const PURE: Effects = Effects::empty();
const READS: Effects = Effects::READS;
const MEMORY: Effects = Effects::READS.union(Effects::WRITES);
const LANES: Effects = Effects::CONVERGENT;
const READS_LANES: Effects = READS.union(LANES);
const EFFECT: Effects = Effects::all();

/// Makes the enum and its lookups from rows of `Variant = "name", effects, (operands) -> result;`.
macro_rules! intrinsics {
    ($($variant:ident = $name:literal, $effects:ident, ($($operand:ident),*) -> $result:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic {
            $(#[doc = concat!("`llvm.", $name, "`")] $variant,)*
        }

        const ROWS: &[Row] = &[$(Row {
            name: $name,
            effects: $effects,
            operands: &[$(Kind::$operand),*],
            result: Kind::$result,
        },)*];

        impl Intrinsic {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];
        }
    };
}

struct Row {
    name: &'static str,
    effects: Effects,
    operands: &'static [Kind],
    result: Kind,
}

const SLOTS: usize = 1024;

const fn first_slot(name: &[u8]) -> usize {
    let (mut hash, mut index) = (name.len(), 0);
    while index < name.len() {
        hash = hash.wrapping_mul(31).wrapping_add(name[index] as usize);
        index += 1;
    }
    hash % SLOTS
}

/// An open-addressed hash table, filled at compile time.
static BY_NAME: [Option<Intrinsic>; SLOTS] = {
    let mut table = [None; SLOTS];
    let mut row = 0;
    while row < ROWS.len() {
        let mut slot = first_slot(ROWS[row].name.as_bytes());
        while table[slot].is_some() {
            slot = (slot + 1) % SLOTS;
        }
        table[slot] = Some(Intrinsic::ALL[row]);
        row += 1;
    }
    table
};

impl Intrinsic {
    /// The name without `llvm.` and without type suffixes.
    pub fn name(self) -> &'static str {
        ROWS[self as usize].name
    }

    pub(super) fn from_name(name: &str) -> Option<Self> {
        let candidates = (first_slot(name.as_bytes())..).map_while(|slot| BY_NAME[slot % SLOTS]);
        candidates.into_iter().find(|candidate| candidate.name() == name)
    }

    #[inline]
    pub fn effects(self) -> Effects {
        ROWS[self as usize].effects
    }

    pub fn signature(self) -> Signature {
        let row = &ROWS[self as usize];
        Signature::new(row.result, row.operands)
    }
}

intrinsics! {
    // Floating point.
    FAbs = "fabs", PURE, (Same) -> Float;
    CopySign = "copysign", PURE, (Same, Same) -> Float;
    Canonicalize = "canonicalize", PURE, (Same) -> Float;
    ArithmeticFence = "arithmetic.fence", PURE, (Same) -> Float;
    Sqrt = "sqrt", PURE, (Same) -> Float;
    Fma = "fma", PURE, (Same, Same, Same) -> Float;
    FMulAdd = "fmuladd", PURE, (Same, Same, Same) -> Float;
    MinNum = "minnum", PURE, (Same, Same) -> Float;
    MaxNum = "maxnum", PURE, (Same, Same) -> Float;
    Minimum = "minimum", PURE, (Same, Same) -> Float;
    Maximum = "maximum", PURE, (Same, Same) -> Float;
    MinimumNum = "minimumnum", PURE, (Same, Same) -> Float;
    MaximumNum = "maximumnum", PURE, (Same, Same) -> Float;
    Floor = "floor", PURE, (Same) -> Float;
    Ceil = "ceil", PURE, (Same) -> Float;
    Trunc = "trunc", PURE, (Same) -> Float;
    Rint = "rint", PURE, (Same) -> Float;
    NearbyInt = "nearbyint", PURE, (Same) -> Float;
    Round = "round", PURE, (Same) -> Float;
    RoundEven = "roundeven", PURE, (Same) -> Float;
    LRint = "lrint", PURE, (Float) -> Ints;
    LLRint = "llrint", PURE, (Float) -> Ints;
    LRound = "lround", PURE, (Float) -> Ints;
    LLRound = "llround", PURE, (Float) -> Ints;
    Exp = "exp", PURE, (Same) -> Float;
    Exp2 = "exp2", PURE, (Same) -> Float;
    Exp10 = "exp10", PURE, (Same) -> Float;
    Log = "log", PURE, (Same) -> Float;
    Log2 = "log2", PURE, (Same) -> Float;
    Log10 = "log10", PURE, (Same) -> Float;
    Sin = "sin", PURE, (Same) -> Float;
    Cos = "cos", PURE, (Same) -> Float;
    Pow = "pow", PURE, (Same, Same) -> Float;
    PowI = "powi", PURE, (Same, Exponent) -> Float;
    Ldexp = "ldexp", PURE, (Same, Exponent) -> Float;
    Frexp = "frexp", PURE, (Float) -> WithExponent;
    IsFpClass = "is.fpclass", PURE, (Float, Imm) -> Bools;
    FpToSiSat = "fptosi.sat", PURE, (Float) -> Ints;
    FpToUiSat = "fptoui.sat", PURE, (Float) -> Ints;
    ConvertFromFp16 = "convert.from.fp16", PURE, (I16) -> ScalarFloat;
    ConvertToFp16 = "convert.to.fp16", PURE, (ScalarFloat) -> I16;

    SinCos = "sincos", PURE, (Float) -> Pair;
    Modf = "modf", PURE, (Float) -> Pair;
    // The mode is numbered as in C: toward zero, to nearest, upward, downward.
    FpTruncRound = "fptrunc.round", PURE, (Float, Imm) -> Narrower;

    // Integers.
    Abs = "abs", PURE, (Same, Imm) -> Int;
    SMin = "smin", PURE, (Same, Same) -> Int;
    SMax = "smax", PURE, (Same, Same) -> Int;
    UMin = "umin", PURE, (Same, Same) -> Int;
    UMax = "umax", PURE, (Same, Same) -> Int;
    SCmp = "scmp", PURE, (Int, Previous) -> Ints;
    UCmp = "ucmp", PURE, (Int, Previous) -> Ints;
    CtPop = "ctpop", PURE, (Same) -> Int;
    Ctlz = "ctlz", PURE, (Same, Imm) -> Int;
    Cttz = "cttz", PURE, (Same, Imm) -> Int;
    BitReverse = "bitreverse", PURE, (Same) -> Int;
    BSwap = "bswap", PURE, (Same) -> Int;
    FShl = "fshl", PURE, (Same, Same, Same) -> Int;
    FShr = "fshr", PURE, (Same, Same, Same) -> Int;
    SAddOverflow = "sadd.with.overflow", PURE, (Int, Previous) -> WithFlag;
    UAddOverflow = "uadd.with.overflow", PURE, (Int, Previous) -> WithFlag;
    SSubOverflow = "ssub.with.overflow", PURE, (Int, Previous) -> WithFlag;
    USubOverflow = "usub.with.overflow", PURE, (Int, Previous) -> WithFlag;
    SMulOverflow = "smul.with.overflow", PURE, (Int, Previous) -> WithFlag;
    UMulOverflow = "umul.with.overflow", PURE, (Int, Previous) -> WithFlag;
    SAddSat = "sadd.sat", PURE, (Same, Same) -> Int;
    UAddSat = "uadd.sat", PURE, (Same, Same) -> Int;
    SSubSat = "ssub.sat", PURE, (Same, Same) -> Int;
    USubSat = "usub.sat", PURE, (Same, Same) -> Int;
    SShlSat = "sshl.sat", PURE, (Same, Same) -> Int;
    UShlSat = "ushl.sat", PURE, (Same, Same) -> Int;
    Expect = "expect", PURE, (Same, Same) -> Int;

    // Vectors. A masked access keeps its alignment as a copy does.
    VectorInsert = "vector.insert", PURE, (Same, Subvector, Imm) -> Vector;
    Deinterleave = "vector.deinterleave2", PURE, (Vector) -> Halves;
    MaskedLoad = "masked.load", READS, (Ptr, Bools, Same) -> Bytes;
    MaskedGather = "masked.gather", READS, (Pointers, Bools, Same) -> Bytes;
    MaskedStore = "masked.store", MEMORY, (Bytes, Ptr, Bools) -> Void;
    MaskedScatter = "masked.scatter", MEMORY, (Bytes, Pointers, Bools) -> Void;

    // Reductions.
    ReduceAdd = "vector.reduce.add", PURE, (IntVector) -> Element;
    ReduceMul = "vector.reduce.mul", PURE, (IntVector) -> Element;
    ReduceAnd = "vector.reduce.and", PURE, (IntVector) -> Element;
    ReduceOr = "vector.reduce.or", PURE, (IntVector) -> Element;
    ReduceXor = "vector.reduce.xor", PURE, (IntVector) -> Element;
    ReduceSMin = "vector.reduce.smin", PURE, (IntVector) -> Element;
    ReduceSMax = "vector.reduce.smax", PURE, (IntVector) -> Element;
    ReduceUMin = "vector.reduce.umin", PURE, (IntVector) -> Element;
    ReduceUMax = "vector.reduce.umax", PURE, (IntVector) -> Element;
    ReduceFAdd = "vector.reduce.fadd", PURE, (Same, FloatVector) -> Element;
    ReduceFMul = "vector.reduce.fmul", PURE, (Same, FloatVector) -> Element;
    ReduceFMin = "vector.reduce.fmin", PURE, (FloatVector) -> Element;
    ReduceFMax = "vector.reduce.fmax", PURE, (FloatVector) -> Element;
    ReduceFMinimum = "vector.reduce.fminimum", PURE, (FloatVector) -> Element;
    ReduceFMaximum = "vector.reduce.fmaximum", PURE, (FloatVector) -> Element;

    // Memory. The last operand of a copy or a fill tells whether it is volatile.
    MemCpy = "memcpy", MEMORY, (Ptr, Ptr, ScalarInt, Imm) -> Void;
    MemCpyInline = "memcpy.inline", MEMORY, (Ptr, Ptr, ScalarInt, Imm) -> Void;
    MemMove = "memmove", MEMORY, (Ptr, Ptr, ScalarInt, Imm) -> Void;
    MemSet = "memset", MEMORY, (Ptr, ScalarInt, ScalarInt, Imm) -> Void;
    MemSetInline = "memset.inline", MEMORY, (Ptr, ScalarInt, ScalarInt, Imm) -> Void;
    PtrMask = "ptrmask", PURE, (Same, Ints) -> Plain;
    IsShared = "amdgcn.is.shared", PURE, (Ptr) -> I1;
    IsPrivate = "amdgcn.is.private", PURE, (Ptr) -> I1;
    MakeBufferRsrc = "amdgcn.make.buffer.rsrc", PURE, (Ptr, I16, I32OrI64, I32) -> Ptr;
    SBufferLoad = "amdgcn.s.buffer.load", PURE, (BufferResource, I32, Imm) -> Plain;
    StackSave = "stacksave", EFFECT, () -> Ptr;
    StackRestore = "stackrestore", EFFECT, (Ptr) -> Void;
    LoadToLds = "amdgcn.load.to.lds", MEMORY, (Ptr, Ptr, Imm, Imm, Imm) -> Void;
    RawBufferLoadLds = "amdgcn.raw.buffer.load.lds", MEMORY, (BufferResource, Ptr, Imm, I32, I32, Imm, Imm) -> Void;
    StructBufferLoadLds = "amdgcn.struct.buffer.load.lds", MEMORY, (BufferResource, Ptr, Imm, I32, I32, I32, Imm, Imm) -> Void;
    // The address of the symbol at this place in `Notes::names`. The reader turns it into one.
    RelocConstant = "amdgcn.reloc.constant", PURE, (Imm) -> I32;

    // Traps and clocks.
    Trap = "trap", EFFECT, () -> Void;
    DebugTrap = "debugtrap", EFFECT, () -> Void;
    ReadCycleCounter = "readcyclecounter", EFFECT, () -> I64;
    ReadSteadyCounter = "readsteadycounter", EFFECT, () -> I64;
    SMemTime = "amdgcn.s.memtime", EFFECT, () -> I64;
    SMemRealTime = "amdgcn.s.memrealtime", EFFECT, () -> I64;

    // The wave's registers. The operand of `read_register` is a place in `Notes::names`.
    ReadRegister = "read_register", EFFECT, (Imm) -> I32OrI64;
    PopsExitingWaveId = "amdgcn.pops.exiting.wave.id", EFFECT, () -> I32;
    GetFpMode = "get.fpmode", EFFECT, () -> I32;
    GetFpEnv = "get.fpenv", EFFECT, () -> I64;
    SetFpEnv = "set.fpenv", EFFECT, (I64) -> Void;
    GetRounding = "get.rounding", EFFECT, () -> I32;
    SetRounding = "set.rounding", EFFECT, (I32) -> Void;

    // What a wave is given when it starts.
    WorkitemIdX = "amdgcn.workitem.id.x", PURE, () -> I32;
    WorkitemIdY = "amdgcn.workitem.id.y", PURE, () -> I32;
    WorkitemIdZ = "amdgcn.workitem.id.z", PURE, () -> I32;
    WorkgroupIdX = "amdgcn.workgroup.id.x", PURE, () -> I32;
    WorkgroupIdY = "amdgcn.workgroup.id.y", PURE, () -> I32;
    WorkgroupIdZ = "amdgcn.workgroup.id.z", PURE, () -> I32;
    WaveId = "amdgcn.wave.id", PURE, () -> I32;
    DispatchPtr = "amdgcn.dispatch.ptr", PURE, () -> Ptr64;
    DispatchId = "amdgcn.dispatch.id", PURE, () -> I64;
    QueuePtr = "amdgcn.queue.ptr", PURE, () -> Ptr64;
    KernargSegmentPtr = "amdgcn.kernarg.segment.ptr", PURE, () -> Ptr64;
    ImplicitArgPtr = "amdgcn.implicitarg.ptr", PURE, () -> Ptr64;
    ImplicitBufferPtr = "amdgcn.implicit.buffer.ptr", PURE, () -> Ptr64;
    GroupStaticSize = "amdgcn.groupstaticsize", PURE, () -> I32;
    WavefrontSize = "amdgcn.wavefrontsize", PURE, () -> I32;
    SGetPc = "amdgcn.s.getpc", PURE, () -> I64;

    // Single floating-point instructions. `Hw` marks those named like a generic intrinsic.
    Rcp = "amdgcn.rcp", PURE, (Same) -> ScalarFloat;
    RcpLegacy = "amdgcn.rcp.legacy", PURE, (F32) -> F32;
    Rsq = "amdgcn.rsq", PURE, (Same) -> ScalarFloat;
    RsqLegacy = "amdgcn.rsq.legacy", PURE, (F32) -> F32;
    RsqClamp = "amdgcn.rsq.clamp", PURE, (Same) -> ScalarFloat;
    HwSqrt = "amdgcn.sqrt", PURE, (Same) -> ScalarFloat;
    HwSin = "amdgcn.sin", PURE, (Same) -> ScalarFloat;
    HwCos = "amdgcn.cos", PURE, (Same) -> ScalarFloat;
    HwLog = "amdgcn.log", PURE, (Same) -> ScalarFloat;
    HwExp2 = "amdgcn.exp2", PURE, (Same) -> ScalarFloat;
    LogClamp = "amdgcn.log.clamp", PURE, (Same) -> ScalarFloat;
    Fract = "amdgcn.fract", PURE, (Same) -> ScalarFloat;
    FrexpMant = "amdgcn.frexp.mant", PURE, (Same) -> ScalarFloat;
    FrexpExp = "amdgcn.frexp.exp", PURE, (ScalarFloat) -> I16OrI32;
    Class = "amdgcn.class", PURE, (ScalarFloat, I32) -> I1;
    FMed3 = "amdgcn.fmed3", PURE, (Same, Same, Same) -> ScalarFloat;
    FMulLegacy = "amdgcn.fmul.legacy", PURE, (F32, F32) -> F32;
    FmaLegacy = "amdgcn.fma.legacy", PURE, (F32, F32, F32) -> F32;
    FMadFtz = "amdgcn.fmad.ftz", PURE, (Same, Same, Same) -> F16OrF32;
    FDivFast = "amdgcn.fdiv.fast", PURE, (F32, F32) -> F32;
    DivScale = "amdgcn.div.scale", PURE, (ScalarFloat, Previous, Imm) -> WithFlag;
    DivFmas = "amdgcn.div.fmas", PURE, (Same, Same, Same, I1) -> ScalarFloat;
    DivFixup = "amdgcn.div.fixup", PURE, (Same, Same, Same) -> ScalarFloat;
    TrigPreop = "amdgcn.trig.preop", PURE, (F64, I32) -> F64;
    CubeId = "amdgcn.cubeid", PURE, (F32, F32, F32) -> F32;
    CubeMa = "amdgcn.cubema", PURE, (F32, F32, F32) -> F32;
    CubeSc = "amdgcn.cubesc", PURE, (F32, F32, F32) -> F32;
    CubeTc = "amdgcn.cubetc", PURE, (F32, F32, F32) -> F32;
    CvtPkRtz = "amdgcn.cvt.pkrtz", PURE, (F32, F32) -> V2F16;
    CvtPkNormI16 = "amdgcn.cvt.pknorm.i16", PURE, (F32, F32) -> V2I16;
    CvtPkNormU16 = "amdgcn.cvt.pknorm.u16", PURE, (F32, F32) -> V2I16;
    CvtPkI16 = "amdgcn.cvt.pk.i16", PURE, (I32, I32) -> V2I16;
    CvtPkU16 = "amdgcn.cvt.pk.u16", PURE, (I32, I32) -> V2I16;
    CvtPkU8F32 = "amdgcn.cvt.pk.u8.f32", PURE, (F32, I32, I32) -> I32;
    CvtOffF32I4 = "amdgcn.cvt.off.f32.i4", PURE, (I32) -> F32;

    // Single integer instructions.
    UBfe = "amdgcn.ubfe", PURE, (Same, I32, I32) -> I32OrI64;
    SBfe = "amdgcn.sbfe", PURE, (Same, I32, I32) -> I32OrI64;
    SFfbh = "amdgcn.sffbh", PURE, (I32) -> I32;
    MulI24 = "amdgcn.mul.i24", PURE, (I32, I32) -> I32OrI64;
    MulU24 = "amdgcn.mul.u24", PURE, (I32, I32) -> I32OrI64;
    MulHiI24 = "amdgcn.mulhi.i24", PURE, (I32, I32) -> I32;
    MulHiU24 = "amdgcn.mulhi.u24", PURE, (I32, I32) -> I32;
    AlignByte = "amdgcn.alignbyte", PURE, (I32, I32, I32) -> I32;
    Perm = "amdgcn.perm", PURE, (I32, I32, I32) -> I32;
    Lerp = "amdgcn.lerp", PURE, (I32, I32, I32) -> I32;
    SadU8 = "amdgcn.sad.u8", PURE, (I32, I32, I32) -> I32;
    SadHiU8 = "amdgcn.sad.hi.u8", PURE, (I32, I32, I32) -> I32;
    SadU16 = "amdgcn.sad.u16", PURE, (I32, I32, I32) -> I32;
    MsadU8 = "amdgcn.msad.u8", PURE, (I32, I32, I32) -> I32;
    QsadPkU16U8 = "amdgcn.qsad.pk.u16.u8", PURE, (I64, I32, I64) -> I64;
    MqsadPkU16U8 = "amdgcn.mqsad.pk.u16.u8", PURE, (I64, I32, I64) -> I64;
    MqsadU32U8 = "amdgcn.mqsad.u32.u8", PURE, (I64, I32, V4I32) -> V4I32;
    SBitReplicate = "amdgcn.s.bitreplicate", LANES, (I32) -> I64;
    SQuadMask = "amdgcn.s.quadmask", LANES, (Same) -> I32OrI64;
    SWqm = "amdgcn.s.wqm", LANES, (Same) -> I32OrI64;

    // Dot products and matrices.
    FDot2 = "amdgcn.fdot2", PURE, (V2F16, V2F16, F32, Imm) -> F32;
    FDot2F16 = "amdgcn.fdot2.f16.f16", PURE, (V2F16, V2F16, F16) -> F16;
    FDot2Bf16 = "amdgcn.fdot2.bf16.bf16", PURE, (Word, Previous, Same) -> Word;
    FDot2F32Bf16 = "amdgcn.fdot2.f32.bf16", PURE, (Word, Previous, F32, Imm) -> F32;
    SDot2 = "amdgcn.sdot2", PURE, (V2I16, V2I16, I32, Imm) -> I32;
    UDot2 = "amdgcn.udot2", PURE, (V2I16, V2I16, I32, Imm) -> I32;
    SDot4 = "amdgcn.sdot4", PURE, (I32, I32, I32, Imm) -> I32;
    UDot4 = "amdgcn.udot4", PURE, (I32, I32, I32, Imm) -> I32;
    SDot8 = "amdgcn.sdot8", PURE, (I32, I32, I32, Imm) -> I32;
    UDot8 = "amdgcn.udot8", PURE, (I32, I32, I32, Imm) -> I32;
    SUDot4 = "amdgcn.sudot4", PURE, (Imm, I32, Imm, I32, I32, Imm) -> I32;
    SUDot8 = "amdgcn.sudot8", PURE, (Imm, I32, Imm, I32, I32, Imm) -> I32;
    WmmaF32F16 = "amdgcn.wmma.f32.16x16x16.f16", LANES, (Vector, Previous, Same) -> Vector;
    WmmaF32Bf16 = "amdgcn.wmma.f32.16x16x16.bf16", LANES, (Vector, Previous, Same) -> Vector;
    WmmaF16F16 = "amdgcn.wmma.f16.16x16x16.f16", LANES, (Vector, Previous, Same, Imm) -> Vector;
    WmmaBf16Bf16 = "amdgcn.wmma.bf16.16x16x16.bf16", LANES, (Vector, Previous, Same, Imm) -> Vector;
    WmmaF16F16Tied = "amdgcn.wmma.f16.16x16x16.f16.tied", LANES, (Vector, Previous, Same, Imm) -> Vector;
    WmmaBf16Bf16Tied = "amdgcn.wmma.bf16.16x16x16.bf16.tied", LANES, (Vector, Previous, Same, Imm) -> Vector;
    WmmaI32Iu8 = "amdgcn.wmma.i32.16x16x16.iu8", LANES, (Imm, Int, Imm, Int, Same, Imm) -> Vector;
    WmmaI32Iu4 = "amdgcn.wmma.i32.16x16x16.iu4", LANES, (Imm, Int, Imm, Int, Same, Imm) -> Vector;
    WmmaI32Iu4K32 = "amdgcn.wmma.i32.16x16x32.iu4", LANES, (Imm, Int, Imm, Int, Same, Imm) -> Vector;
    WmmaFp8Fp8 = "amdgcn.wmma.f32.16x16x16.fp8.fp8", LANES, (Int, Previous, Same) -> Vector;
    WmmaFp8Bf8 = "amdgcn.wmma.f32.16x16x16.fp8.bf8", LANES, (Int, Previous, Same) -> Vector;
    WmmaBf8Fp8 = "amdgcn.wmma.f32.16x16x16.bf8.fp8", LANES, (Int, Previous, Same) -> Vector;
    WmmaBf8Bf8 = "amdgcn.wmma.f32.16x16x16.bf8.bf8", LANES, (Int, Previous, Same) -> Vector;
    SparseF32F16 = "amdgcn.swmmac.f32.16x16x32.f16", LANES, (Vector, Vector, Same, ScalarInt) -> Vector;
    SparseF32Bf16 = "amdgcn.swmmac.f32.16x16x32.bf16", LANES, (Vector, Vector, Same, ScalarInt) -> Vector;
    SparseF16F16 = "amdgcn.swmmac.f16.16x16x32.f16", LANES, (Vector, Vector, Same, ScalarInt) -> Vector;
    SparseBf16Bf16 = "amdgcn.swmmac.bf16.16x16x32.bf16", LANES, (Vector, Vector, Same, ScalarInt) -> Vector;
    SparseFp8Fp8 = "amdgcn.swmmac.f32.16x16x32.fp8.fp8", LANES, (Int, Int, Same, ScalarInt) -> Vector;
    SparseFp8Bf8 = "amdgcn.swmmac.f32.16x16x32.fp8.bf8", LANES, (Int, Int, Same, ScalarInt) -> Vector;
    SparseBf8Fp8 = "amdgcn.swmmac.f32.16x16x32.bf8.fp8", LANES, (Int, Int, Same, ScalarInt) -> Vector;
    SparseBf8Bf8 = "amdgcn.swmmac.f32.16x16x32.bf8.bf8", LANES, (Int, Int, Same, ScalarInt) -> Vector;
    SparseIu8 = "amdgcn.swmmac.i32.16x16x32.iu8", LANES, (Imm, Int, Imm, Int, Same, ScalarInt, Imm) -> Vector;
    SparseIu4 = "amdgcn.swmmac.i32.16x16x32.iu4", LANES, (Imm, Int, Imm, Int, Same, ScalarInt, Imm) -> Vector;
    SparseIu4K64 = "amdgcn.swmmac.i32.16x16x64.iu4", LANES, (Imm, Int, Imm, Int, Same, ScalarInt, Imm) -> Vector;
    GlobalLoadTr64 = "amdgcn.global.load.tr.b64", READS_LANES, (Ptr) -> Plain;
    GlobalLoadTr128 = "amdgcn.global.load.tr.b128", READS_LANES, (Ptr) -> Plain;

    // Floats of 8 bits.
    CvtF32Fp8 = "amdgcn.cvt.f32.fp8", PURE, (I32, Imm) -> F32;
    CvtPkF32Fp8 = "amdgcn.cvt.pk.f32.fp8", PURE, (I32, Imm) -> V2F32;
    CvtPkFp8F32 = "amdgcn.cvt.pk.fp8.f32", PURE, (F32, F32, I32, Imm) -> I32;
    CvtSrFp8F32 = "amdgcn.cvt.sr.fp8.f32", PURE, (F32, I32, I32, Imm) -> I32;
    CvtF32Bf8 = "amdgcn.cvt.f32.bf8", PURE, (I32, Imm) -> F32;
    CvtPkF32Bf8 = "amdgcn.cvt.pk.f32.bf8", PURE, (I32, Imm) -> V2F32;
    CvtPkBf8F32 = "amdgcn.cvt.pk.bf8.f32", PURE, (F32, F32, I32, Imm) -> I32;
    CvtSrBf8F32 = "amdgcn.cvt.sr.bf8.f32", PURE, (F32, I32, I32, Imm) -> I32;
    Dot4Fp8Fp8 = "amdgcn.dot4.f32.fp8.fp8", PURE, (I32, I32, F32) -> F32;
    Dot4Fp8Bf8 = "amdgcn.dot4.f32.fp8.bf8", PURE, (I32, I32, F32) -> F32;
    Dot4Bf8Fp8 = "amdgcn.dot4.f32.bf8.fp8", PURE, (I32, I32, F32) -> F32;
    Dot4Bf8Bf8 = "amdgcn.dot4.f32.bf8.bf8", PURE, (I32, I32, F32) -> F32;

    // Across lanes.
    MbcntLo = "amdgcn.mbcnt.lo", PURE, (I32, I32) -> I32;
    MbcntHi = "amdgcn.mbcnt.hi", PURE, (I32, I32) -> I32;
    Ballot = "amdgcn.ballot", LANES, (I1) -> I32OrI64;
    InverseBallot = "amdgcn.inverse.ballot", LANES, (I32OrI64) -> I1;
    ICmp = "amdgcn.icmp", LANES, (ScalarInt, Previous, Imm) -> I32OrI64;
    FCmp = "amdgcn.fcmp", LANES, (ScalarFloat, Previous, Imm) -> I32OrI64;
    ReadFirstLane = "amdgcn.readfirstlane", LANES, (Same) -> Any;
    ReadLane = "amdgcn.readlane", LANES, (Same, I32) -> Any;
    WriteLane = "amdgcn.writelane", LANES, (Same, I32, Same) -> Any;
    UpdateDpp = "amdgcn.update.dpp", LANES, (Same, Same, Imm, Imm, Imm, Imm) -> Plain;
    MovDpp = "amdgcn.mov.dpp", LANES, (Same, Imm, Imm, Imm, Imm) -> Plain;
    MovDpp8 = "amdgcn.mov.dpp8", LANES, (Same, Imm) -> Plain;
    PermLane16 = "amdgcn.permlane16", LANES, (Same, Same, I32, I32, Imm, Imm) -> Plain;
    PermLaneX16 = "amdgcn.permlanex16", LANES, (Same, Same, I32, I32, Imm, Imm) -> Plain;
    PermLane16Var = "amdgcn.permlane16.var", LANES, (I32, I32, I32, Imm, Imm) -> I32;
    PermLaneX16Var = "amdgcn.permlanex16.var", LANES, (I32, I32, I32, Imm, Imm) -> I32;
    PermLane64 = "amdgcn.permlane64", LANES, (Same) -> Plain;
    DsSwizzle = "amdgcn.ds.swizzle", LANES, (I32, Imm) -> I32;
    DsPermute = "amdgcn.ds.permute", LANES, (I32, I32) -> I32;
    DsBPermute = "amdgcn.ds.bpermute", LANES, (I32, I32) -> I32;
    DsBPermuteInactive = "amdgcn.ds.bpermute.fi.b32", LANES, (I32, I32) -> I32;
    WaveReduceSMin = "amdgcn.wave.reduce.min", LANES, (Same, Imm) -> I32OrI64;
    WaveReduceSMax = "amdgcn.wave.reduce.max", LANES, (Same, Imm) -> I32OrI64;
    WaveReduceAdd = "amdgcn.wave.reduce.add", LANES, (Same, Imm) -> I32OrI64;
    WaveReduceSub = "amdgcn.wave.reduce.sub", LANES, (Same, Imm) -> I32OrI64;
    WaveReduceAnd = "amdgcn.wave.reduce.and", LANES, (Same, Imm) -> I32OrI64;
    WaveReduceOr = "amdgcn.wave.reduce.or", LANES, (Same, Imm) -> I32OrI64;
    WaveReduceXor = "amdgcn.wave.reduce.xor", LANES, (Same, Imm) -> I32OrI64;
    WaveReduceUMin = "amdgcn.wave.reduce.umin", LANES, (Same, Imm) -> I32OrI64;
    WaveReduceUMax = "amdgcn.wave.reduce.umax", LANES, (Same, Imm) -> I32OrI64;

    // The execution mask.
    InitExec = "amdgcn.init.exec", EFFECT, (Imm) -> Void;
    InitExecFromInput = "amdgcn.init.exec.from.input", EFFECT, (I32, Imm) -> Void;
    Wqm = "amdgcn.wqm", LANES, (Same) -> Any;
    SoftWqm = "amdgcn.softwqm", LANES, (Same) -> Any;
    StrictWqm = "amdgcn.strict.wqm", LANES, (Same) -> Any;
    StrictWwm = "amdgcn.strict.wwm", LANES, (Same) -> Any;
    SetInactive = "amdgcn.set.inactive", LANES, (Same, Same) -> Plain;
    WqmVote = "amdgcn.wqm.vote", LANES, (I1) -> I1;
    PsLive = "amdgcn.ps.live", PURE, () -> I1;
    LiveMask = "amdgcn.live.mask", READS_LANES, () -> I1;
    Kill = "amdgcn.kill", EFFECT, (I1) -> Void;
    WqmDemote = "amdgcn.wqm.demote", EFFECT, (I1) -> Void;
    EndPgm = "amdgcn.endpgm", EFFECT, () -> Void;
    Unreachable = "amdgcn.unreachable", EFFECT, () -> Void;

    // Interpolation and exports.
    InterpMov = "amdgcn.interp.mov", PURE, (Imm, Imm, Imm, I32) -> F32;
    InterpP1 = "amdgcn.interp.p1", PURE, (F32, Imm, Imm, I32) -> F32;
    InterpP2 = "amdgcn.interp.p2", PURE, (F32, F32, Imm, Imm, I32) -> F32;
    InterpP1F16 = "amdgcn.interp.p1.f16", PURE, (F32, Imm, Imm, Imm, I32) -> F32;
    InterpP2F16 = "amdgcn.interp.p2.f16", PURE, (F32, F32, Imm, Imm, Imm, I32) -> F16;
    LdsParamLoad = "amdgcn.lds.param.load", PURE, (Imm, Imm, I32) -> F32;
    LdsDirectLoad = "amdgcn.lds.direct.load", READS_LANES, (I32) -> Word;
    InterpInregP10 = "amdgcn.interp.inreg.p10", PURE, (F32, F32, F32) -> F32;
    InterpInregP2 = "amdgcn.interp.inreg.p2", PURE, (F32, F32, F32) -> F32;
    InterpInregP10F16 = "amdgcn.interp.inreg.p10.f16", PURE, (F32, F32, F32, Imm) -> F32;
    InterpInregP2F16 = "amdgcn.interp.inreg.p2.f16", PURE, (F32, F32, F32, Imm) -> F16;
    InterpP10RtzF16 = "amdgcn.interp.p10.rtz.f16", PURE, (F32, F32, F32, Imm) -> F32;
    InterpP2RtzF16 = "amdgcn.interp.p2.rtz.f16", PURE, (F32, F32, F32, Imm) -> F16;
    Export = "amdgcn.exp", EFFECT, (Imm, Imm, Word, Previous, Previous, Previous, Imm, Imm) -> Void;
    ExportCompr = "amdgcn.exp.compr", EFFECT, (Imm, Imm, Word, Previous, Imm, Imm) -> Void;
    ExportRow = "amdgcn.exp.row", EFFECT, (Imm, Imm, Word, Previous, Previous, Previous, Imm, I32) -> Void;

    // Barriers, waits, messages and other scalar instructions.
    SBarrier = "amdgcn.s.barrier", EFFECT, () -> Void;
    SBarrierSignal = "amdgcn.s.barrier.signal", EFFECT, (Imm) -> Void;
    SBarrierWait = "amdgcn.s.barrier.wait", EFFECT, (Imm) -> Void;
    WaveBarrier = "amdgcn.wave.barrier", EFFECT, () -> Void;
    SchedBarrier = "amdgcn.sched.barrier", EFFECT, (Imm) -> Void;
    SchedGroupBarrier = "amdgcn.sched.group.barrier", EFFECT, (Imm, Imm, Imm) -> Void;
    IglpOpt = "amdgcn.iglp.opt", EFFECT, (Imm) -> Void;
    SWaitcnt = "amdgcn.s.waitcnt", EFFECT, (Imm) -> Void;
    SWaitLoadCnt = "amdgcn.s.wait.loadcnt", EFFECT, (Imm) -> Void;
    SWaitStoreCnt = "amdgcn.s.wait.storecnt", EFFECT, (Imm) -> Void;
    SWaitSampleCnt = "amdgcn.s.wait.samplecnt", EFFECT, (Imm) -> Void;
    SWaitBvhCnt = "amdgcn.s.wait.bvhcnt", EFFECT, (Imm) -> Void;
    SWaitExpCnt = "amdgcn.s.wait.expcnt", EFFECT, (Imm) -> Void;
    SWaitDsCnt = "amdgcn.s.wait.dscnt", EFFECT, (Imm) -> Void;
    SWaitKmCnt = "amdgcn.s.wait.kmcnt", EFFECT, (Imm) -> Void;
    SWaitEventExportReady = "amdgcn.s.wait.event.export.ready", EFFECT, () -> Void;
    SSendMsg = "amdgcn.s.sendmsg", EFFECT, (Imm, I32) -> Void;
    SSendMsgHalt = "amdgcn.s.sendmsghalt", EFFECT, (Imm, I32) -> Void;
    SSendMsgRtn = "amdgcn.s.sendmsg.rtn", EFFECT, (Imm) -> I32OrI64;
    SSleep = "amdgcn.s.sleep", EFFECT, (Imm) -> Void;
    SSleepVar = "amdgcn.s.sleep.var", EFFECT, (I32) -> Void;
    SNop = "amdgcn.s.nop", EFFECT, (Imm) -> Void;
    SSetPrio = "amdgcn.s.setprio", EFFECT, (Imm) -> Void;
    SSetHalt = "amdgcn.s.sethalt", EFFECT, (Imm) -> Void;
    SGetReg = "amdgcn.s.getreg", EFFECT, (Imm) -> I32;
    SSetReg = "amdgcn.s.setreg", EFFECT, (Imm, I32) -> Void;
    SIncPerfLevel = "amdgcn.s.incperflevel", EFFECT, (Imm) -> Void;
    SDecPerfLevel = "amdgcn.s.decperflevel", EFFECT, (Imm) -> Void;
    STtraceData = "amdgcn.s.ttracedata", EFFECT, (I32) -> Void;
    STtraceDataImm = "amdgcn.s.ttracedata.imm", EFFECT, (Imm) -> Void;
    SGetWaveIdInWorkgroup = "amdgcn.s.get.waveid.in.workgroup", EFFECT, () -> I32;
    SDcacheInv = "amdgcn.s.dcache.inv", EFFECT, () -> Void;
    SDcacheInvVol = "amdgcn.s.dcache.inv.vol", EFFECT, () -> Void;
    SDcacheWb = "amdgcn.s.dcache.wb", EFFECT, () -> Void;
    SDcacheWbVol = "amdgcn.s.dcache.wb.vol", EFFECT, () -> Void;
    BufferWbinvl1 = "amdgcn.buffer.wbinvl1", EFFECT, () -> Void;
    BufferWbinvl1Sc = "amdgcn.buffer.wbinvl1.sc", EFFECT, () -> Void;
    BufferWbinvl1Vol = "amdgcn.buffer.wbinvl1.vol", EFFECT, () -> Void;

    // GDS, counters and ray tracing.
    DsAppend = "amdgcn.ds.append", EFFECT, (Ptr, Imm) -> I32;
    DsConsume = "amdgcn.ds.consume", EFFECT, (Ptr, Imm) -> I32;
    DsOrderedAdd = "amdgcn.ds.ordered.add", EFFECT, (Ptr, I32, Imm, Imm, Imm, Imm, Imm, Imm) -> I32;
    DsOrderedSwap = "amdgcn.ds.ordered.swap", EFFECT, (Ptr, I32, Imm, Imm, Imm, Imm, Imm, Imm) -> I32;
    DsAddGsRegRtn = "amdgcn.ds.add.gs.reg.rtn", EFFECT, (I32, Imm) -> I32OrI64;
    DsSubGsRegRtn = "amdgcn.ds.sub.gs.reg.rtn", EFFECT, (I32, Imm) -> I32OrI64;
    DsGwsInit = "amdgcn.ds.gws.init", EFFECT, (I32, I32) -> Void;
    DsGwsBarrier = "amdgcn.ds.gws.barrier", EFFECT, (I32, I32) -> Void;
    DsGwsSemaV = "amdgcn.ds.gws.sema.v", EFFECT, (I32) -> Void;
    DsGwsSemaBr = "amdgcn.ds.gws.sema.br", EFFECT, (I32, I32) -> Void;
    DsGwsSemaP = "amdgcn.ds.gws.sema.p", EFFECT, (I32) -> Void;
    DsGwsSemaReleaseAll = "amdgcn.ds.gws.sema.release.all", EFFECT, (I32) -> Void;
    GlobalAtomicOrderedAdd = "amdgcn.global.atomic.ordered.add.b64", MEMORY, (Ptr, I64) -> I64;
    DsBvhStackRtn = "amdgcn.ds.bvh.stack.rtn", MEMORY, (I32, I32, V4I32, Imm) -> Pair;
    DsBvhStackPush8 = "amdgcn.ds.bvh.stack.push8.pop1.rtn", MEMORY, (I32, I32, IntVector, Imm) -> Pair;
    BvhIntersectRay = "amdgcn.image.bvh.intersect.ray", READS, (I32OrI64, F32, FloatVector, FloatVector, Previous, V4I32) -> V4I32;
}
