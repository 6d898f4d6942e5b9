//! Virtual registers and the operands that name them.

use bitflags::bitflags;
use cranelift_entity::{EntityRef, entity_impl};
use rgcn_isa as isa;

/// A virtual register: one dword, with one definition. Anything wider is a tuple of these.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);
entity_impl!(Reg, "%");

/// Where a virtual register lives, and so which control-flow graph its liveness follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    /// An SGPR, live along the wave's graph.
    Scalar,
    /// A VGPR, live along the lanes' graph: inactive lanes may hold another value.
    Vector,
    /// A VGPR that is live in all lanes, along the wave's graph. Never in a tuple with `Vector`.
    WholeWave,
}

/// One physical dword: SGPRs from 0, `vcc` at 106 and 107, VGPRs from 256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(pub u16);

impl Location {
    pub const NONE: Self = Self(u16::MAX);
    pub const VCC: Self = Self(106);

    pub const fn sgpr(index: u16) -> Self {
        Self(index)
    }

    pub const fn vgpr(index: u16) -> Self {
        Self(256 + index)
    }

    pub const fn is_vgpr(self) -> bool {
        self.0 >= 256
    }

    pub const fn offset(self, dwords: u16) -> Self {
        Self(self.0 + dwords)
    }
}

/// SGPRs that are set aside for a whole function. The allocator chooses where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reserved {
    /// The pixels that are neither helpers nor killed. A lane mask.
    LiveMask,
    /// Holds `exec` while an instruction runs in another mode. A lane mask.
    SavedExec,
    /// The buffer descriptor of private memory, where that goes through MUBUF. Four dwords.
    ScratchDescriptor,
}

impl Reserved {
    pub const ALL: [Self; 3] = [Self::LiveMask, Self::SavedExec, Self::ScratchDescriptor];
}

/// An index into a function's list of [`SymbolUse`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SymbolId(u32);
entity_impl!(SymbolId, "symbol");

/// A literal that the loader fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolUse {
    /// The index of a global variable of the module. `None` for the scratch descriptor's words.
    pub global: Option<u32>,
    pub relocation: Relocation,
    /// Bytes from the symbol. The emitter adds the distance from the `s_getpc_b64` before a
    /// PC-relative literal.
    pub addend: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation {
    Abs32Lo,
    Abs32Hi,
    Rel32Lo,
    Rel32Hi,
    GotPcRel32Lo,
    GotPcRel32Hi,
    /// `SCRATCH_RSRC_DWORD0`.
    ScratchWord0,
    /// `SCRATCH_RSRC_DWORD1`.
    ScratchWord1,
}

/// What an [`Operand`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Reg(Reg),
    /// Any register of the bank will do. In a tuple it takes a place but keeps nothing alive.
    Undef(Bank),
    /// The instruction's literal; in a copy or a phi, any 32 bits.
    Literal(u32),
    /// An operand that allocation leaves alone: an inline constant, `exec`, `m0`, `null`, `off`.
    Fixed(isa::Operand),
    Reserved(Reserved),
    Symbol(SymbolId),
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct OperandFlags: u8 {
        /// Continues a tuple: it needs the register after that of the operand before it.
        const JOINED = 1;
        /// The value's last use, or a definition with no use. Set by liveness.
        const LAST = 1 << 1;
        /// A use that shares its register with a definition: the n-th such use with the n-th
        /// definition.
        const TIED = 1 << 2;
        /// A definition that may overlap no use.
        const EARLY = 1 << 3;
        /// `location` was given, not chosen.
        const PINNED = 1 << 4;
        /// Needed in its register, but not an operand of the hardware instruction.
        const IMPLICIT = 1 << 5;
        /// A lane mask that allows a shorter encoding if it is in `vcc`.
        const PREFERS_VCC = 1 << 6;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Tag {
    Reg,
    Undef,
    Literal,
    Fixed,
    Reserved,
    Symbol,
}

/// One dword that an instruction defines or uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)] // The payload and the tag are read as one word.
pub struct Operand {
    payload: u32,
    tag: Tag,
    pub flags: OperandFlags,
    /// The physical register, once it is pinned or assigned.
    pub location: Location,
}

const _: () = assert!(size_of::<Operand>() == 8);

impl Operand {
    const fn new(tag: Tag, payload: u32) -> Self {
        Self { payload, tag, flags: OperandFlags::empty(), location: Location::NONE }
    }

    #[inline]
    pub fn reg(reg: Reg) -> Self {
        Self::new(Tag::Reg, reg.0)
    }

    pub const fn undef(bank: Bank) -> Self {
        Self::new(Tag::Undef, bank as u32)
    }

    pub const fn literal(bits: u32) -> Self {
        Self::new(Tag::Literal, bits)
    }

    #[inline]
    pub const fn fixed(operand: isa::Operand) -> Self {
        Self::new(Tag::Fixed, operand.to_bits() as u32)
    }

    pub const fn reserved(reserved: Reserved) -> Self {
        Self::new(Tag::Reserved, reserved as u32)
    }

    pub fn symbol(symbol: SymbolId) -> Self {
        Self::new(Tag::Symbol, symbol.0)
    }

    #[inline]
    pub fn kind(self) -> Kind {
        const BANKS: [Bank; 3] = [Bank::Scalar, Bank::Vector, Bank::WholeWave];
        let index = self.payload as usize;
        match self.tag {
            Tag::Reg => Kind::Reg(Reg(self.payload)),
            Tag::Undef => Kind::Undef(BANKS[index]),
            Tag::Literal => Kind::Literal(self.payload),
            Tag::Fixed => Kind::Fixed(isa::Operand::from_bits(self.payload as u16)),
            Tag::Reserved => Kind::Reserved(Reserved::ALL[index]),
            Tag::Symbol => Kind::Symbol(SymbolId::new(index)),
        }
    }

    #[inline]
    pub fn as_reg(self) -> Option<Reg> {
        (self.tag == Tag::Reg).then_some(Reg(self.payload))
    }

    /// The index of its register. For any other operand it is beyond every table of registers, so
    /// that looking it up with `get` tests both at once.
    #[inline(always)]
    pub fn reg_index(self) -> usize {
        usize::try_from(u64::from(self.payload) | (self.tag as u64) << 32).unwrap_or(usize::MAX)
    }

    #[inline]
    pub fn is_undef(self) -> bool {
        self.tag == Tag::Undef
    }

    /// Names another register, keeping the flags and the location.
    #[inline]
    pub fn set_reg(&mut self, reg: Reg) {
        self.tag = Tag::Reg;
        self.payload = reg.0;
    }

    /// Splits a list into its tuples and lone operands.
    #[inline]
    pub fn groups(operands: &[Self]) -> impl Iterator<Item = &[Self]> {
        operands.chunk_by(|_, next| next.has(OperandFlags::JOINED))
    }

    /// Whether both stand for the same thing, whatever their flags.
    #[inline]
    pub fn same_as(self, other: Self) -> bool {
        self.tag == other.tag && self.payload == other.payload
    }

    #[inline]
    pub fn has(self, flags: OperandFlags) -> bool {
        self.flags.intersects(flags)
    }

    #[inline]
    pub fn with(mut self, flags: OperandFlags) -> Self {
        self.flags |= flags;
        self
    }

    /// The same thing with no flags and no location.
    #[inline]
    pub fn plain(self) -> Self {
        Self::new(self.tag, self.payload)
    }

    pub fn pinned(mut self, location: Location) -> Self {
        self.location = location;
        self.with(OperandFlags::PINNED)
    }
}
