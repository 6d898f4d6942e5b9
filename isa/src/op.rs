//! Operations and what the tables in `ops/` say about them.

use bitflags::bitflags;

use crate::parts::{Compare, CompareType, CompareUnit, Condition, ImageKind, ImageParts, Parts};
use crate::{File, Generation, Inst, Slot, Target, Traits, Type, Valu};

include!(concat!(env!("OUT_DIR"), "/ops.rs"));

/// An encoding family. A few VALU operations change theirs between generations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    /// Interpolation straight from LDS, before gfx11.
    Vintrp,
    /// Interpolation between registers, from gfx11.
    Vinterp,
    /// gfx11's loads of parameters from LDS.
    Ldsdir,
    Ds,
    Buffer,
    Tbuffer,
    Flat,
    Global,
    Scratch,
    Image,
    Export,
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Props: u32 {
        /// Its first two sources can change places. See also [`Op::swapped`].
        const COMMUTES = 1 << 0;
        const READS_SCC = 1 << 1;
        const WRITES_SCC = 1 << 2;
        /// A scalar operation that reads `exec` without naming it. See also [`Op::reads_exec`].
        const READS_EXEC = 1 << 3;
        const WRITES_EXEC = 1 << 4;
        const READS_VCC = 1 << 5;
        const READS_M0 = 1 << 6;
        const WRITES_M0 = 1 << 7;
        /// Its last source is the same register as its result.
        const ACCUMULATES = 1 << 8;
        /// It reads, or keeps part of, the old value of its result.
        const MERGES = 1 << 9;
        /// Its result must not overlap a source.
        const SEPARATE = 1 << 10;
        const IGNORES_EXEC = 1 << 11;
        /// It runs on the transcendental unit.
        const TRANS = 1 << 12;
        const LOADS = 1 << 13;
        const STORES = 1 << 14;
        const ATOMIC = 1 << 15;
        /// It takes a sampler.
        const SAMPLES = 1 << 16;
        /// A DS access to two addresses.
        const PAIR = 1 << 17;
        /// It works only on GDS.
        const GDS = 1 << 18;
        /// Its immediate is a branch offset.
        const BRANCH = 1 << 19;
        /// It never goes on to the next instruction.
        const JUMPS = 1 << 20;
        /// It does something that its operands and the other properties do not show.
        const EFFECTS = 1 << 21;
        /// It takes `neg` and `abs` although its sources are not floats.
        const SIGNS = 1 << 22;
        /// Each source is a half or a single, as `op_sel_hi` says; `neg_hi` is `abs`.
        const MIX = 1 << 23;
        const MATRIX = 1 << 24;
        /// It has an immediate that is not a branch offset.
        const IMM = 1 << 25;
        /// It has no VOP3 twin.
        const SHORT_ONLY = 1 << 26;
        const CLAMP = 1 << 27;
        const OMOD = 1 << 28;
        /// It takes `op_sel` before gfx11. See [`Op::takes_op_sel`].
        const OP_SEL = 1 << 29;
        const SDWA = 1 << 30;
        const DPP = 1 << 31;
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Info {
    props: Props,
    format: Format,
    def_count: u8,
    use_count: u8,
    is_plain: bool,
    defs: [Slot; 2],
    uses: [Slot; 4],
}

/// An operation's own encoding in one generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode {
    pub format: Format,
    pub number: u16,
}

#[inline]
const fn name_at((start, length): (u16, u8)) -> &'static str {
    NAME_TEXT.split_at(start as usize).1.split_at(length as usize).0
}

/// The operations that have this mnemonic in any generation.
pub fn ops_named(name: &str) -> impl Iterator<Item = Op> {
    let first = BY_NAME.partition_point(|&(place, _)| name_at(place) < name);
    BY_NAME[first..]
        .iter()
        .take_while(move |&&(place, _)| name_at(place) == name)
        .map(|&(_, op)| op)
}

impl Op {
    #[inline]
    const fn info(self) -> &'static Info {
        &INFO[self as usize]
    }

    /// Its format on gfx10, or on the newest generation that has it.
    #[inline]
    pub const fn format(self) -> Format {
        self.info().format
    }

    #[inline]
    pub const fn props(self) -> Props {
        self.info().props
    }

    /// Whether it has any of `props`.
    #[inline]
    pub const fn is(self, props: Props) -> bool {
        self.props().intersects(props)
    }

    /// Its results. An atomic's is optional, and `v_cmpx` has none from gfx10.
    #[inline]
    pub fn defs(self) -> &'static [Slot] {
        &self.info().defs[..self.info().def_count as usize]
    }

    /// Its sources; for vector memory, only the stored data.
    #[inline]
    pub const fn uses(self) -> &'static [Slot] {
        self.info().uses.split_at(self.info().use_count as usize).0
    }

    /// How many sources an [`Inst`] of this operation can have.
    #[inline]
    pub const fn max_uses(self) -> usize {
        match self.format() {
            Format::Buffer | Format::Tbuffer => 4,
            Format::Flat | Format::Global | Format::Scratch => 3,
            Format::Image => Inst::MAX_OPERANDS - 1,
            _ => self.info().use_count as usize,
        }
    }

    #[inline]
    pub const fn opcode(self, generation: Generation) -> Option<Opcode> {
        OPCODES[self as usize][generation as usize]
    }

    const fn spelling(self, column: usize) -> &'static str {
        name_at(NAMES[self as usize][column])
    }

    /// Its mnemonic in `generation`, without a suffix such as `_e32`.
    #[inline]
    pub const fn name_in(self, generation: Generation) -> &'static str {
        self.spelling(generation as usize)
    }

    /// The text from the start of its mnemonic in `generation`, and the length of that.
    #[inline]
    pub(crate) fn padded_name_in(self, generation: Generation) -> (&'static [u8], usize) {
        let (start, length) = NAMES[self as usize][generation as usize];
        (&NAME_TEXT.as_bytes()[start as usize..], length as usize)
    }

    /// The mnemonic that its variant is named after.
    #[inline]
    pub const fn name(self) -> &'static str {
        self.spelling(Generation::COUNT)
    }

    /// The operation that gives the same result with sources 0 and 1 exchanged. The target may lack it.
    #[inline]
    pub fn swapped(self) -> Option<Op> {
        if self.is(Props::COMMUTES) {
            return Some(self);
        }
        match self.as_compare() {
            Some(compare) if compare.unit != CompareUnit::ScalarImm => compare.swapped().op(),
            _ => SWAPS[self as usize],
        }
    }

    /// Whether it is a VOP1, VOP2, VOPC or VOP3 operation with a VOP3 encoding.
    #[inline]
    pub const fn has_e64(self) -> bool {
        matches!(self.format(), Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3)
            && !self.is(Props::SHORT_ONLY)
    }

    /// Whether the target has it as VOP1, VOP2 or VOPC.
    #[inline]
    pub fn is_short_in(self, target: &Target) -> bool {
        self.opcode(target.generation()).is_some_and(|opcode| {
            matches!(opcode.format, Format::Vop1 | Format::Vop2 | Format::Vopc)
        })
    }

    /// Whether it is a VALU operation from 32-bit sources in any file to one VGPR, and nothing more.
    #[inline]
    pub const fn is_plain(self) -> bool {
        self.info().is_plain
    }

    /// Whether it keeps the vector ALU busy for four passes.
    #[inline]
    pub const fn is_quarter_rate(self) -> bool {
        static IS_QUARTER_RATE: [bool; Op::COUNT] = {
            use Op::*;
            let mut table = [false; Op::COUNT];
            let mut index = 0;
            while index < Op::COUNT {
                let op = Op::ALL[index];
                table[index] = op.is(Props::TRANS)
                    || matches!(op, VMulLoU32 | VMulHiU32 | VMulHiI32 | VMadU64U32 | VMadI64I32);
                index += 1;
            }
            table
        };
        IS_QUARTER_RATE[self as usize]
    }

    /// Scalar ALU and program control.
    #[inline]
    pub const fn is_salu(self) -> bool {
        (self.format() as u8) < Format::Smem as u8
    }

    #[inline]
    pub const fn is_smem(self) -> bool {
        matches!(self.format(), Format::Smem)
    }

    /// Vector ALU, interpolation included.
    #[inline]
    pub const fn is_valu(self) -> bool {
        self.format() as u8 >= Format::Vop1 as u8 && self.format() as u8 <= Format::Vinterp as u8
    }

    #[inline]
    pub const fn is_ds(self) -> bool {
        matches!(self.format(), Format::Ds)
    }

    /// Buffer, flat, global, scratch and image operations.
    #[inline]
    pub const fn is_vmem(self) -> bool {
        self.format() as u8 >= Format::Buffer as u8 && self.format() as u8 <= Format::Image as u8
    }

    /// Whether it depends on `exec` without naming it.
    #[inline]
    pub const fn reads_exec(self) -> bool {
        if self.format() as u8 <= Format::Smem as u8 {
            self.is(Props::READS_EXEC)
        } else {
            !self.is(Props::IGNORES_EXEC)
        }
    }

    /// Whether source `index` takes `neg` and `abs`.
    #[inline]
    pub fn takes_signs(self, index: usize) -> bool {
        let is_signed =
            |slot: &Slot| slot.ty.is_float() || (self.is(Props::SIGNS) && slot.ty != Type::Mask);
        let is_accumulator = index == 2 && self.is(Props::ACCUMULATES);
        self.is_valu()
            && !self.is(Props::SHORT_ONLY)
            && !is_accumulator
            && self.uses().get(index).is_some_and(is_signed)
    }

    /// Whether its 16-bit operands can be high halves.
    pub fn takes_op_sel(self, target: &Target) -> bool {
        self.op_sel_mask(target) != 0
    }

    /// The bits of [`Valu::op_sel`] that it accepts.
    pub fn op_sel_mask(self, target: &Target) -> u8 {
        let sources = (1 << self.uses().len()) - 1;
        let format = self.opcode(target.generation()).map(|opcode| opcode.format);
        match self {
            _ if format == Some(Format::Vop3p) => sources,
            // These use the bits for flags, or to pick a byte.
            _ if self.is_row_permute() => 0b0011,
            Op::VCvtF32Fp8 | Op::VCvtF32Bf8 => 0b0011,
            Op::VCvtSrFp8F32 | Op::VCvtSrBf8F32 => 0b1100,
            _ if self.is(Props::OP_SEL)
                && format == Some(Format::Vop3)
                && target.since(Generation::Gfx9) =>
            {
                sources | Valu::DST_HIGH
            }
            _ if target.has_true16_encoding() => {
                let halves = |slots: &[Slot]| {
                    slots
                        .iter()
                        .rev()
                        .fold(0, |mask, slot| mask << 1 | u8::from(slot.ty.is_16_bit()))
                };
                halves(self.uses()) | halves(self.defs()) << 3
            }
            _ => 0,
        }
    }

    /// Whether it is a `v_permlane16` or its like, whose `op_sel` holds two flags.
    pub(crate) fn is_row_permute(self) -> bool {
        matches!(
            self,
            Op::VPermlane16B32
                | Op::VPermlanex16B32
                | Op::VPermlane16VarB32
                | Op::VPermlanex16VarB32
        )
    }
}

impl Target {
    /// Whether this processor has the operation.
    #[inline]
    pub fn has(&self, op: Op) -> bool {
        op.opcode(self.generation()).is_some()
            && (self.has_trait(NEEDS[op as usize]) || self.since(Generation::Gfx10_3))
    }
}
