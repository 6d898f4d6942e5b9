//! What the DAG is made of.

use std::ops::{Deref, Index, IndexMut};

use bitflags::bitflags;
use cranelift_entity::entity_impl;
use rgcn_isa::{Op, Type, Valu};
use rgcn_mir::SymbolId;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);
entity_impl!(NodeId, "n");

impl NodeId {
    /// Every DAG starts with these four.
    pub const UNDEF: Self = Self(0);
    pub const ZERO: Self = Self(1);
    pub const FALSE: Self = Self(2);
    pub const TRUE: Self = Self(3);
}

/// How an operation reads its arguments. Values themselves are only bits, so a cast between types
/// of one size is no node. Whatever is narrower than its registers has garbage above it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Bool,
    I32,
    I64,
    F16,
    F32,
    F64,
    F16x2,
    I16x2,
    /// Any number of dwords, or none.
    Bits,
}

impl Ty {
    pub fn dwords(self) -> u8 {
        if matches!(self, Self::I64 | Self::F64) { 2 } else { 1 }
    }

    /// The type of a hardware operand.
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::F16 => Self::F16,
            Type::F32 => Self::F32,
            Type::F64 => Self::F64,
            Type::PackedF16 => Self::F16x2,
            Type::PackedB16 => Self::I16x2,
            Type::B64 | Type::I64 => Self::I64,
            Type::Mask => Self::Bool,
            _ => Self::I32,
        }
    }

    /// The sign bits of a float's highest dword.
    pub fn sign_bits(self) -> u32 {
        match self {
            Self::F16 => 0x8000,
            Self::F16x2 => 0x8000_8000,
            _ => 0x8000_0000,
        }
    }
}

/// Some bits of a dword, moved to the bottom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub offset: u8,
    pub width: u8,
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, Eq)]
pub enum Kind {
    Undef,
    /// One dword, or a boolean. A wider constant is a `Concat` of these.
    Const(u32),
    /// A dword that the wave starts with: an index into `Dag::inputs`.
    Input(u32),
    /// One dword or a boolean, with an argument for each predecessor.
    Phi,
    /// The dwords of its first argument, then those of its second.
    Concat,
    /// One dword of a wider result.
    Extract(u8),
    /// A dword as each lane last computed it, for use outside a loop in the given block. It stands
    /// where its argument does. A boolean becomes 0 or 1.
    Escape(u32),
    /// The boolean that an `Escape` holds.
    Escaped,

    Add,
    Sub,
    Mul,
    MulHiU,
    MulHiS,
    And,
    Or,
    Xor,
    /// Shifts take their amount modulo the width.
    Shl,
    LShr,
    AShr,
    UMin,
    UMax,
    SMin,
    SMax,
    Field(Field),
    /// The low halves of two dwords in one.
    Pack,

    FAdd,
    FMul,
    Fma,
    FMin,
    FMax,
    FNeg,
    FAbs,
    /// To the range from 0 to 1, with NaN going to 0.
    Clamp,
    Canonicalize,

    /// A `v_cmp` operation.
    Compare(Op),
    Select,
    /// A lane-wise hardware operation with no rule of its own.
    Valu(Op, Valu),
    /// The lane mask that its argument also gives.
    Carry,
    /// Half of a symbol's address.
    Symbol(SymbolId),
    /// The address that two relocations, the given one and the next, give relative to the code.
    PcRelative(SymbolId),

    /// From a base and an offset. An index into `Dag::accesses`.
    Load(u32),
    /// To a base and an offset; the data comes third.
    Store(u32),
    /// As a store. A compare-and-swap's data is the new value, then the expected one.
    Atomic(u32),
    /// An instruction that is spelt out: an index into `Dag::templates`.
    Machine(u32),
    /// An index into `Dag::assemblies`.
    Assembly(u32),
    /// One result of the inline assembly that is its argument.
    Output {
        is_vector: bool,
    },

    /// The active lanes in which a boolean holds.
    Ballot,
    /// A dword as the first active lane has it.
    FirstLane,
    /// A boolean from the bits of a uniform integer.
    InverseBallot,
    /// Whether a boolean holds in any lane of the quad.
    QuadVote,
    /// Whether the lane is no helper.
    IsLive,
    /// Its argument, which helper lanes must compute too.
    Quads,
    /// Its argument, which is computed with whole quads or (`true`) the whole wave.
    Strict(bool),
    /// The first argument in active lanes, and the second in the rest.
    SetInactive,
    Kill,
    Demote,
}

impl Kind {
    /// What tells two kinds of one variant apart.
    #[inline(always)]
    pub fn detail(self) -> u32 {
        match self {
            Self::Const(detail) | Self::Input(detail) | Self::Escape(detail) => detail,
            Self::Load(index) | Self::Store(index) | Self::Atomic(index) => index,
            Self::Machine(index) | Self::Assembly(index) => index,
            Self::Extract(index) => index.into(),
            Self::Field(field) => {
                u32::from_le_bytes([field.offset, field.width, field.signed.into(), 0])
            }
            Self::Compare(op) => op as u32,
            Self::Valu(op, mods) => op as u32 | u32::from(mods.to_bits()) << 16,
            Self::Symbol(symbol) | Self::PcRelative(symbol) => symbol.as_u32(),
            Self::Strict(flag) | Self::Output { is_vector: flag } => flag.into(),
            _ => 0,
        }
    }
}

/// Unlike the derived one, this folds to one comparison where either side is known.
impl PartialEq for Kind {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && self.detail() == other.detail()
    }
}

bitflags! {
    /// What may be assumed about a node. Where two equal nodes meet, only what both allow is kept.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        const NO_UNSIGNED_WRAP = 1;
        const NO_SIGNED_WRAP = 1 << 1;
        const CONTRACT = 1 << 2;
        const NO_NANS = 1 << 3;
        const NO_SIGNED_ZEROS = 1 << 4;
        /// It is kept although nothing uses its result.
        const EFFECT = 1 << 5;
    }
}

impl Flags {
    pub const NONE: Self = Self::empty();
    pub const NO_WRAP: Self = Self::NO_UNSIGNED_WRAP.union(Self::NO_SIGNED_WRAP);
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub kind: Kind,
    pub ty: Ty,
    pub dwords: u8,
    pub flags: Flags,
    /// How many of `args` it has, or [`Node::POOLED`].
    pub arity: u8,
    pub args: [NodeId; 3],
    /// The bits of its first dword that are known to be zero.
    pub zeros: u32,
    pub block: u32,
    pub source: u32,
    /// The pure nodes whose newest argument this is, latest first, ending in `UNDEF`.
    pub last_user: NodeId,
    /// The next in the list that this node is in.
    pub next_user: NodeId,
}

const _: () = assert!(size_of::<Node>() <= 44);

impl Node {
    /// The arguments are in the DAG's pool: `args` holds their start and their number.
    pub const POOLED: u8 = u8::MAX;

    /// Whether both apply one operation to their arguments.
    #[inline(never)]
    pub fn does_the_same(&self, other: &Self) -> bool {
        self.kind == other.kind && self.ty == other.ty
    }
}

/// The nodes by their numbers. Unlike an entity map, it can take back the last.
#[derive(Default)]
pub struct NodeList(pub(super) Vec<Node>);

impl NodeList {
    #[inline(always)]
    pub fn push(&mut self, node: Node) -> NodeId {
        self.0.push(node);
        NodeId(self.0.len() as u32 - 1)
    }
}

impl Deref for NodeList {
    type Target = [Node];

    #[inline(always)]
    fn deref(&self) -> &[Node] {
        &self.0
    }
}

impl Index<NodeId> for NodeList {
    type Output = Node;

    #[inline(always)]
    fn index(&self, id: NodeId) -> &Node {
        &self.0[id.0 as usize]
    }
}

impl IndexMut<NodeId> for NodeList {
    #[inline(always)]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.0[id.0 as usize]
    }
}
