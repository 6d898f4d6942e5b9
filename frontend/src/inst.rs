//! What a value is: its operation, its type and its flags.

use bitflags::bitflags;

use crate::{AsmId, Buffer, Effects, FunctionId, GlobalId, Image, Intrinsic, Location, Type};

/// The definition of a value. Its operands and other lists are in the function's pools.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    /// The type of the result, `void` if there is none.
    pub ty: Type,
    pub flags: Flags,
    pub location: Location,
    pub(crate) first_operand: u32,
    pub(crate) operand_count: u32,
    /// Where its blocks or its words start, for the operations that have them.
    pub(crate) extra: u32,
}

const _: () = assert!(size_of::<Inst>() == 32);

/// An operation. The lists in brackets are the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)] // A tag of its own is quicker to match on than a niche.
pub enum Op {
    // Arguments and constants are in no block. Equal constants may be different values.
    /// The parameter of this index, which is also the index of the value.
    Argument(u32),
    /// A scalar integer, float or pointer: see `Function::constant` and `constant_words`.
    Const,
    Undef,
    Poison,
    /// A vector, array or struct of zeros.
    Zero,
    /// A constant vector, array or struct: `[member...]`, all of them constants.
    Aggregate,
    /// The address of a global, plus `Function::symbol_offset` bytes.
    Global(GlobalId),
    /// The address of a function, plus `Function::symbol_offset` bytes.
    Function(FunctionId),

    /// `[left, right]`
    Binary(BinaryOp),
    /// `[value]`
    FNeg,
    /// `[value]`
    Cast(CastOp),
    /// `[left, right]`, integers or pointers.
    ICmp(IntPredicate),
    /// `[left, right]`
    FCmp(FloatPredicate),
    /// `[condition, if true, if false]`; a scalar condition may choose between vectors.
    Select,
    /// `[value]`
    Freeze,
    /// `[value...]`, one for each of `Function::phi_blocks`. A predecessor with several edges
    /// to the block may be listed more than once, with the same value.
    Phi,
    /// `[vector, index]`
    ExtractElement,
    /// `[vector, element, index]`
    InsertElement,
    /// `[first, second]`, with `Function::shuffle_mask`.
    Shuffle,
    /// `[aggregate]`, with `Function::member_path`.
    ExtractValue,
    /// `[aggregate, member]`, with `Function::member_path`.
    InsertValue,
    /// `[base, index...]`: see `Function::gep`.
    Gep,

    /// `[count]` times `Function::alloca_size` bytes of private memory.
    Alloca {
        align_log2: u8,
    },
    /// `[pointer]`
    Load(Access),
    /// `[pointer, value]`: the pointer comes first, unlike in the text.
    Store(Access),
    /// `[pointer, value]`
    AtomicRmw(AtomicOp, Access),
    /// `[pointer, expected, new]`, giving `{ old, i1 }`. The ordering covers success and failure.
    CmpXchg(Access),
    Fence(Access),

    /// The operands are those of the call. For copies and fills see `Function::copy_alignments`.
    Intrinsic(Intrinsic),
    Image(Image),
    Buffer(Buffer),
    /// `[argument...]`. An intrinsic that rgcn does not know is a call to a declaration.
    Call(FunctionId),
    /// `[callee, argument...]`
    CallIndirect,
    /// `[argument...]`
    Asm(AsmId),

    // Terminators. `Function::successors` gives their targets.
    /// One target.
    Jump,
    /// `[condition]`, with the targets for true and for false.
    Branch,
    /// `[value, case...]`, with the default target and then one for each case.
    Switch,
    /// `[]` or `[value]`
    Return,
    Unreachable,
}

impl Op {
    #[inline]
    pub fn is_constant(self) -> bool {
        use Op::*;
        matches!(self, Const | Undef | Poison | Zero | Aggregate | Global(_) | Function(_))
    }

    /// Whether values of this kind stand in a block, as arguments and constants do not.
    #[inline]
    pub fn is_instruction(self) -> bool {
        !self.is_constant() && !matches!(self, Op::Argument(_))
    }

    pub(crate) fn has_targets(self) -> bool {
        matches!(self, Op::Jump | Op::Branch | Op::Switch | Op::Phi)
    }

    #[inline]
    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::Unreachable)
    }
}

impl Inst {
    /// What the instruction does besides computing its result from its operands.
    #[inline]
    pub fn effects(&self) -> Effects {
        let volatile = self.flags.contains(Flags::VOLATILE);
        match self.op {
            Op::Load(access) if volatile || access.is_atomic() => Effects::READS | Effects::WRITES,
            Op::Load(_) => Effects::READS,
            Op::Store(_) => Effects::WRITES,
            Op::AtomicRmw(..) | Op::CmpXchg(_) | Op::Fence(_) => Effects::READS | Effects::WRITES,
            Op::Intrinsic(intrinsic) => intrinsic.effects(),
            Op::Image(image) => image.effects(),
            Op::Buffer(_) if volatile => Effects::READS | Effects::WRITES,
            Op::Buffer(buffer) => buffer.effects(),
            Op::Call(_) | Op::CallIndirect | Op::Asm(_) => Effects::all(),
            op if op.is_terminator() => Effects::SIDE_EFFECT,
            _ => Effects::empty(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
}

impl BinaryOp {
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FRem)
    }

    /// Those that LLVM allows on it.
    pub fn allowed_flags(self) -> Flags {
        match self {
            Self::Add | Self::Sub | Self::Mul | Self::Shl => Flags::NUW | Flags::NSW,
            Self::UDiv | Self::SDiv | Self::LShr | Self::AShr => Flags::EXACT,
            Self::Or => Flags::DISJOINT,
            Self::URem | Self::SRem | Self::And | Self::Xor => Flags::empty(),
            Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FRem => Flags::FAST,
        }
    }

    pub fn is_int_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    PtrToInt,
    IntToPtr,
    Bitcast,
    AddrSpaceCast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

impl IntPredicate {
    /// From LLVM's numbering, which `llvm.amdgcn.icmp` takes.
    pub fn from_code(code: u64) -> Option<Self> {
        use IntPredicate::*;
        let index = code.checked_sub(32)?;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle].get(index as usize).copied()
    }
}

/// As a number, bits 0 to 3 tell whether it holds for equal, greater, less and unordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatPredicate {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    True,
}

impl FloatPredicate {
    /// From LLVM's numbering, which `llvm.amdgcn.fcmp` takes.
    pub fn from_code(code: u64) -> Option<Self> {
        use FloatPredicate::*;
        [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True]
            .get(code as usize)
            .copied()
    }
}

/// The operation of `atomicrmw` or of a buffer or image atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Swap,
    /// Buffers and images only. Takes the new value, then the one to compare with.
    CmpSwap,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    SMax,
    SMin,
    UMax,
    UMin,
    /// `uinc_wrap`
    Inc,
    /// `udec_wrap`
    Dec,
    /// `usub_cond`
    CondSub,
    /// `usub_sat`
    SubSat,
    FAdd,
    FSub,
    FMax,
    FMin,
    FMaximum,
    FMinimum,
}

impl AtomicOp {
    pub fn is_float(self) -> bool {
        use AtomicOp::*;
        matches!(self, FAdd | FSub | FMax | FMin | FMaximum | FMinimum)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

/// Who an atomic synchronises with, narrowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    SingleThread,
    Wavefront,
    Workgroup,
    Agent,
    System,
}

/// The alignment and the atomicity of a memory operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub align_log2: u8,
    pub ordering: Ordering,
    pub scope: Scope,
    /// A `-one-as` scope: only the address space that is accessed is ordered.
    pub one_address_space: bool,
}

impl Access {
    /// An access that is not atomic. `align` is a power of two.
    pub fn plain(align: u64) -> Self {
        Self {
            align_log2: align.trailing_zeros() as u8,
            ordering: Ordering::NotAtomic,
            scope: Scope::System,
            one_address_space: false,
        }
    }

    #[inline]
    pub fn align(self) -> u64 {
        1 << self.align_log2
    }

    #[inline]
    pub fn is_atomic(self) -> bool {
        self.ordering != Ordering::NotAtomic
    }
}

bitflags! {
    /// The keywords and metadata of an instruction that matter to a back end.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const NNAN = 1 << 0;
        const NINF = 1 << 1;
        const NSZ = 1 << 2;
        const ARCP = 1 << 3;
        const CONTRACT = 1 << 4;
        const AFN = 1 << 5;
        const REASSOC = 1 << 6;
        const FAST = 0x7f;
        const NUW = 1 << 7;
        const NSW = 1 << 8;
        const EXACT = 1 << 9;
        const DISJOINT = 1 << 10;
        const NNEG = 1 << 11;
        const SAMESIGN = 1 << 12;
        /// `inbounds`, or `nusw`, its promise about arithmetic.
        const INBOUNDS = 1 << 13;
        /// Also set on a buffer operation whose cache policy has bit 31.
        const VOLATILE = 1 << 14;
        /// `!invariant.load`
        const INVARIANT = 1 << 15;
        /// `!amdgpu.noclobber`
        const NOCLOBBER = 1 << 16;
        /// `!amdgpu.uniform`
        const UNIFORM = 1 << 17;
        /// `!nontemporal`
        const NONTEMPORAL = 1 << 18;
        /// `!fpmath` allows an error of at least 1 ulp.
        const ULP_1 = 1 << 19;
        /// `!fpmath` allows at least 2 ulp. The flag before is set too.
        const ULP_2 = 1 << 20;
        /// `!fpmath` allows at least 2.5 ulp. The two flags before are set too.
        const ULP_2_5 = 1 << 21;
        /// `!amdgpu.no.fine.grained.memory`
        const NO_FINE_GRAINED_MEMORY = 1 << 22;
        /// `!amdgpu.no.remote.memory`
        const NO_REMOTE_MEMORY = 1 << 23;
        /// `!amdgpu.ignore.denormal.mode`
        const IGNORE_DENORMAL_MODE = 1 << 24;
        /// `!noalias.addrspace` says that a flat pointer is not private.
        const NOT_PRIVATE = 1 << 25;
        /// The result has a `Function::range`.
        const HAS_RANGE = 1 << 26;
        /// Comes from `llvm.experimental.constrained.*`, which may expect another rounding mode.
        const CONSTRAINED = 1 << 27;
    }
}
