//! Instructions on virtual registers.

use std::ops::Range;

use bitflags::bitflags;
use rgcn_isa::{Mods, Op};

use crate::Operand;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    /// A hardware instruction. Its operands are those of `rgcn_isa::Inst`, in the same order, each
    /// wide one spelt out as a tuple.
    Hardware(Op),
    /// First in the function: defines what the wave starts with. See `Function::inputs`.
    Entry,
    /// One dword. A `Vector` phi has a use for each lane predecessor, any other for each wave
    /// predecessor. A use is a register of the same bank, a literal or undefined.
    ///
    /// Until the masks are lowered, a `Scalar` phi in a block where lanes wait is a whole lane
    /// mask, with one from each lane predecessor.
    Phi,
    /// Copies all its uses to its definitions at once. A use is a register or a literal, and a
    /// `Scalar` definition has no vector source.
    Copy,
    /// Ends a block whose lanes part: those in the mask that it uses go to the first lane
    /// successor, the rest to the second. It emits nothing and leaves `exec` alone. It defines a
    /// dead lane mask and may clobber SCC, so that the allocator can run copies here for the lanes
    /// of one edge.
    Fork,
    /// Ends a block: the active lanes that are not in the mask that it uses stop for good. Lowered
    /// with the masks.
    Kill,
    /// As `Kill`, but the lanes go on as helpers.
    Demote,
    /// Ends the function by falling into the next shader part. Its uses are pinned.
    Return,
    /// Inline assembly: an index into `Function::assembly`.
    Assembly(u16),
}

/// The lanes that an instruction must run with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Lanes {
    #[default]
    Any,
    /// No helper lane may run it.
    Exact,
    /// Its operands must be right in helper lanes, though it may itself run exact.
    QuadOperands,
    /// Helper lanes must run it.
    Quad,
    /// The whole quads of the active lanes, whatever the control flow.
    StrictQuad,
    /// All lanes, whatever the control flow. `Reserved::SavedExec` then holds the active ones.
    WholeWave,
}

bitflags! {
    /// Things that instructions read and write besides registers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Spaces: u8 {
        /// Global memory, buffers and images.
        const GLOBAL = 1;
        const LDS = 1 << 1;
        const PRIVATE = 1 << 2;
        /// Exports and messages.
        const OUTPUT = 1 << 3;
        /// The mode register, `exec` and the like. All instructions are taken to read it, so
        /// nothing moves across a write.
        const STATE = 1 << 4;
    }
}

/// What keeps an instruction in its place: two may not swap if one writes what the other reads or
/// writes. A load from memory that never changes has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    pub reads: Spaces,
    pub writes: Spaces,
}

impl Order {
    pub const FREE: Self = Self { reads: Spaces::empty(), writes: Spaces::empty() };
    /// Ordered with every memory access, but not with arithmetic.
    pub const FENCE: Self = Self::writing(Spaces::all().difference(Spaces::STATE));
    /// Ordered with everything.
    pub const WALL: Self = Self::writing(Spaces::all());

    pub const fn reading(spaces: Spaces) -> Self {
        Self { reads: spaces, writes: Spaces::empty() }
    }

    pub const fn writing(spaces: Spaces) -> Self {
        Self { reads: spaces, writes: spaces }
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct InstFlags: u8 {
        /// Stays directly after the instruction before it, from which it may take SCC. SCC is
        /// live nowhere else. Whatever the allocator puts between the two must preserve it.
        const GLUED = 1;
        /// A wait that only orders memory: it may be loosened or dropped where its counters are
        /// known to be that low already.
        const SOFT_WAIT = 1 << 1;
        /// Part of a block of inline assembly: nothing may move, alter or remove it.
        const VERBATIM = 1 << 2;
        /// Writes or reads a spill slot.
        const SPILL = 1 << 7;
        /// The lane mask that it uses has no bit set for an inactive lane.
        const CLEAN_MASK = 1 << 3;
    }
}

/// An instruction. Its operands are in its function's pool: definitions first, then uses.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub opcode: Opcode,
    pub mods: Mods,
    pub first_operand: u32,
    pub def_count: u16,
    pub use_count: u16,
    /// The offset in the source text of what it was selected from.
    pub source: u32,
    pub order: Order,
    pub lanes: Lanes,
    pub flags: InstFlags,
}

const _: () = assert!(size_of::<Inst>() <= 32);

impl Inst {
    /// The hardware operation, unless this is a pseudo-instruction.
    #[inline]
    pub fn op(&self) -> Option<Op> {
        match self.opcode {
            Opcode::Hardware(op) => Some(op),
            _ => None,
        }
    }

    /// Its definitions and its uses, from its function's pool.
    #[inline(always)]
    pub fn operands_in<'a>(&self, pool: &'a [Operand]) -> (&'a [Operand], &'a [Operand]) {
        pool[self.first_operand as usize..self.use_range().end].split_at(self.def_count.into())
    }

    #[inline(always)]
    pub fn operands_in_mut<'a>(
        &self,
        pool: &'a mut [Operand],
    ) -> (&'a mut [Operand], &'a mut [Operand]) {
        pool[self.first_operand as usize..self.use_range().end].split_at_mut(self.def_count.into())
    }

    #[inline]
    pub fn def_range(&self) -> Range<usize> {
        let start = self.first_operand as usize;
        start..start + self.def_count as usize
    }

    #[inline]
    pub fn use_range(&self) -> Range<usize> {
        let start = self.def_range().end;
        start..start + self.use_count as usize
    }
}
