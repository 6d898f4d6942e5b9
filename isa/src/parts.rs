//! Families of operations, taken apart and put together by the parts of their names.

use bitflags::bitflags;

use crate::op::PARTS;
use crate::{Access, Format, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Parts {
    None,
    Compare(Compare),
    Access(Access),
    Image(ImageKind, ImageParts),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareUnit {
    /// `v_cmp`.
    Vector,
    /// `v_cmpx`.
    VectorExec,
    /// `s_cmp`.
    Scalar,
    /// `s_cmpk`.
    ScalarImm,
    /// `v_cmps`.
    Signalling,
    /// `v_cmpsx`.
    SignallingExec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareType {
    F16,
    F32,
    F64,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
}

impl CompareType {
    pub const fn is_float(self) -> bool {
        matches!(self, CompareType::F16 | CompareType::F32 | CompareType::F64)
    }
}

/// The outcomes for which a comparison holds: less is 1, equal 2, greater 4 and unordered 8.
/// For integers, `Lg` is "not equal" and `O` is "always".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    F,
    Lt,
    Eq,
    Le,
    Gt,
    Lg,
    Ge,
    O,
    U,
    Nge,
    Nlg,
    Ngt,
    Nle,
    Neq,
    Nlt,
    Tru,
}

impl Condition {
    pub const fn from_bits(bits: u8) -> Condition {
        use Condition::*;
        [F, Lt, Eq, Le, Gt, Lg, Ge, O, U, Nge, Nlg, Ngt, Nle, Neq, Nlt, Tru][bits as usize & 15]
    }

    /// Whether it holds for operands in this order, or for unordered ones.
    pub const fn holds(self, order: Option<std::cmp::Ordering>) -> bool {
        let outcome = match order {
            Some(order) => 1 << (order as i8 + 1),
            None => 8,
        };
        self as u8 & outcome != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Compare {
    pub unit: CompareUnit,
    pub ty: CompareType,
    pub condition: Condition,
}

const COMPARE_KEYS: usize = 6 * 9 * 16;

static COMPARES: [Option<Op>; COMPARE_KEYS] = {
    let mut table = [None; COMPARE_KEYS];
    let mut index = 0;
    while index < Op::COUNT {
        if let Parts::Compare(compare) = PARTS[index] {
            table[compare.key()] = Some(Op::ALL[index]);
        }
        index += 1;
    }
    table
};

impl Compare {
    pub const fn new(unit: CompareUnit, ty: CompareType, condition: Condition) -> Compare {
        let outcomes = if ty.is_float() { 15 } else { 7 };
        Compare { unit, ty, condition: Condition::from_bits(condition as u8 & outcomes) }
    }

    const fn key(self) -> usize {
        (self.unit as usize * 9 + self.ty as usize) * 16 + self.condition as usize
    }

    /// The operation, if any generation has it.
    #[inline]
    pub fn op(self) -> Option<Op> {
        COMPARES[self.key()]
    }

    /// The comparison that holds exactly when this one does not.
    pub const fn inverse(self) -> Compare {
        Compare::new(self.unit, self.ty, Condition::from_bits(!(self.condition as u8)))
    }

    /// The same comparison for exchanged operands.
    pub const fn swapped(self) -> Compare {
        let bits = self.condition as u8;
        Compare::new(
            self.unit,
            self.ty,
            Condition::from_bits(bits & 0b1010 | (bits & 1) << 2 | (bits & 4) >> 2),
        )
    }
}

/// The ways to reach memory by address. Each has its own version of most [`Access`]es.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryFamily {
    Buffer,
    Flat,
    Global,
    Scratch,
}

const ACCESS_FORMATS: usize = Format::Image as usize - Format::Buffer as usize + 1;

static ACCESSES: [[Option<Op>; Access::COUNT]; ACCESS_FORMATS] = {
    let mut table = [[None; Access::COUNT]; ACCESS_FORMATS];
    let mut index = 0;
    while index < Op::COUNT {
        if let Parts::Access(access) = PARTS[index] {
            let op = Op::ALL[index];
            table[op.format() as usize - Format::Buffer as usize][access as usize] = Some(op);
        }
        index += 1;
    }
    table
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    Load,
    Store,
    /// [`Op::access`] tells which.
    Atomic,
    Sample,
    Gather4,
    Gather4h,
    GetLod,
    GetResinfo,
    MsaaLoad,
    Bvh,
}

bitflags! {
    /// The suffixes of an image operation's name.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ImageParts: u16 {
        /// A value to compare depth with.
        const C = 1 << 0;
        /// Texel offsets.
        const O = 1 << 1;
        /// An explicit level of detail.
        const L = 1 << 2;
        /// Level zero.
        const LZ = 1 << 3;
        /// A bias.
        const B = 1 << 4;
        /// Derivatives.
        const D = 1 << 5;
        /// Coarse derivatives.
        const CD = 1 << 6;
        /// A clamp on the level.
        const CL = 1 << 7;
        /// The derivatives are halves.
        const G16 = 1 << 8;
        const MIP = 1 << 9;
        /// No format conversion.
        const PCK = 1 << 10;
        const SGN = 1 << 11;
    }
}

impl Op {
    /// A vector comparison, if any generation has it.
    #[inline]
    pub fn compare(ty: CompareType, condition: Condition) -> Option<Op> {
        Compare::new(CompareUnit::Vector, ty, condition).op()
    }

    #[inline]
    pub fn scalar_compare(ty: CompareType, condition: Condition) -> Option<Op> {
        Compare::new(CompareUnit::Scalar, ty, condition).op()
    }

    /// The parts of a comparison. `v_cmp_class` and `s_bitcmp` are not among them.
    #[inline]
    pub fn as_compare(self) -> Option<Compare> {
        if let Parts::Compare(compare) = PARTS[self as usize] { Some(compare) } else { None }
    }

    /// The conditional branch that is taken exactly when this one is not.
    pub const fn opposite_branch(self) -> Option<Op> {
        Some(match self {
            Op::SCbranchScc0 => Op::SCbranchScc1,
            Op::SCbranchScc1 => Op::SCbranchScc0,
            Op::SCbranchVccz => Op::SCbranchVccnz,
            Op::SCbranchVccnz => Op::SCbranchVccz,
            Op::SCbranchExecz => Op::SCbranchExecnz,
            Op::SCbranchExecnz => Op::SCbranchExecz,
            _ => return None,
        })
    }

    /// The comparison with the opposite result.
    pub fn inverse(self) -> Option<Op> {
        self.as_compare()?.inverse().op()
    }

    /// The version of `access` in a vector memory format: typed buffers and image atomics too.
    #[inline]
    pub fn with_access(format: Format, access: Access) -> Option<Op> {
        ACCESSES.get((format as usize).checked_sub(Format::Buffer as usize)?)?[access as usize]
    }

    #[inline]
    pub fn memory(family: MemoryFamily, access: Access) -> Option<Op> {
        Op::with_access(
            [Format::Buffer, Format::Flat, Format::Global, Format::Scratch][family as usize],
            access,
        )
    }

    #[inline]
    pub fn access(self) -> Option<Access> {
        if let Parts::Access(access) = PARTS[self as usize] { Some(access) } else { None }
    }

    #[inline]
    pub fn family(self) -> Option<MemoryFamily> {
        match self.format() {
            Format::Buffer | Format::Tbuffer => Some(MemoryFamily::Buffer),
            Format::Flat => Some(MemoryFamily::Flat),
            Format::Global => Some(MemoryFamily::Global),
            Format::Scratch => Some(MemoryFamily::Scratch),
            _ => None,
        }
    }

    /// An image operation other than an atomic. This searches, so keep the answer.
    pub fn image(kind: ImageKind, parts: ImageParts) -> Option<Op> {
        let mut images = Op::ALL[Op::ImageLoad as usize..].iter().copied();
        images.find(|&op| PARTS[op as usize] == Parts::Image(kind, parts))
    }

    #[inline]
    pub fn as_image(self) -> Option<(ImageKind, ImageParts)> {
        match PARTS[self as usize] {
            Parts::Image(kind, parts) => Some((kind, parts)),
            Parts::Access(_) if self.format() == Format::Image => {
                Some((ImageKind::Atomic, ImageParts::empty()))
            }
            _ => None,
        }
    }
}
