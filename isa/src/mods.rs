//! Everything in an instruction that is not an operand.

use bitflags::bitflags;

use crate::{Generation, Target};

/// An instruction's modifiers. `None` stands for the default of whichever kind its format has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mods {
    #[default]
    None,
    /// The 16-bit immediate of SOPP and SOPK. A branch's counts dwords from the next instruction.
    Imm(u16),
    Valu(Valu),
    Sdwa(Valu, Sdwa),
    Dpp(Valu, Dpp),
    Dpp8(Valu, Dpp8),
    /// For scalar, buffer, flat, global and scratch accesses.
    Memory(Memory),
    Ds(Ds),
    Image(Image),
    Export(Export),
    Interp(Interp),
}

const _: () = assert!(size_of::<Mods>() == 8);

/// Defines the accessor and the conversion for variants that hold one value.
macro_rules! variants {
    ($($accessor:ident: $variant:ident($kind:ty)),*) => {$(
        impl Mods {
            #[inline]
            pub fn $accessor(self) -> $kind {
                if let Mods::$variant(value) = self { value } else { <$kind>::default() }
            }
        }

        impl From<$kind> for Mods {
            #[inline]
            fn from(value: $kind) -> Mods {
                Mods::$variant(value)
            }
        }
    )*};
}

variants!(imm: Imm(u16), memory: Memory(Memory), ds: Ds(Ds), image: Image(Image), export: Export(Export), interp: Interp(Interp));

impl Mods {
    #[inline]
    pub fn valu(self) -> Valu {
        match self {
            Mods::Valu(valu) | Mods::Sdwa(valu, _) | Mods::Dpp(valu, _) | Mods::Dpp8(valu, _) => {
                valu
            }
            Mods::Interp(interp) => interp.valu,
            _ => Valu::NONE,
        }
    }

    /// Replaces the VALU modifiers and keeps any SDWA, DPP or interpolation control.
    #[inline]
    #[must_use]
    pub fn with_valu(self, valu: Valu) -> Mods {
        match self {
            Mods::Sdwa(_, sdwa) => Mods::Sdwa(valu, sdwa),
            Mods::Dpp(_, dpp) => Mods::Dpp(valu, dpp),
            Mods::Dpp8(_, dpp) => Mods::Dpp8(valu, dpp),
            Mods::Interp(interp) => Mods::Interp(Interp { valu, ..interp }),
            _ => valu.into(),
        }
    }

    #[inline]
    pub fn is_dpp(self) -> bool {
        matches!(self, Mods::Dpp(..) | Mods::Dpp8(..))
    }
}

impl From<Valu> for Mods {
    #[inline]
    fn from(valu: Valu) -> Mods {
        if valu == Valu::NONE { Mods::None } else { Mods::Valu(valu) }
    }
}

/// Input and output modifiers of a VALU instruction. In each mask, bit `i` belongs to source `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Valu(u16);

/// Scales a float result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Omod {
    #[default]
    None,
    Mul2,
    Mul4,
    Div2,
}

impl Omod {
    pub const fn from_bits(bits: u32) -> Omod {
        [Omod::None, Omod::Mul2, Omod::Mul4, Omod::Div2][bits as usize & 3]
    }
}

impl Valu {
    pub const NONE: Valu = Valu(0);
    /// The bit of [`op_sel`](Self::op_sel) that sends a 16-bit result to the high half.
    pub const DST_HIGH: u8 = 8;

    #[inline]
    const fn field(self, shift: u32, mask: u8) -> u8 {
        (self.0 >> shift) as u8 & mask
    }

    #[inline]
    const fn with_field(self, shift: u32, mask: u8, value: u8) -> Valu {
        Valu(self.0 & !((mask as u16) << shift) | ((value & mask) as u16) << shift)
    }

    /// Negates a source, after `abs`. On a packed operation, only its low half.
    #[inline]
    pub const fn neg(self) -> u8 {
        self.field(0, 7)
    }

    #[inline]
    pub const fn abs(self) -> u8 {
        self.field(3, 7)
    }

    /// Negates the high half on a packed operation. These have no `abs`, whose bits it shares.
    #[inline]
    pub const fn neg_hi(self) -> u8 {
        self.abs()
    }

    /// Takes a 16-bit source from the high half. Also stands for gfx11's `v0.h`, in any encoding.
    #[inline]
    pub const fn op_sel(self) -> u8 {
        self.field(6, 15)
    }

    /// Which half feeds a packed operation's high result; for the mix operations, which sources are 16-bit.
    /// All ones by default.
    #[inline]
    pub const fn op_sel_hi(self) -> u8 {
        self.field(10, 7) ^ 7
    }

    #[inline]
    pub const fn clamp(self) -> bool {
        self.field(13, 1) != 0
    }

    #[inline]
    pub const fn omod(self) -> Omod {
        Omod::from_bits(self.field(14, 3) as u32)
    }

    #[inline]
    pub const fn with_neg(self, mask: u8) -> Valu {
        self.with_field(0, 7, mask)
    }

    #[inline]
    pub const fn with_abs(self, mask: u8) -> Valu {
        self.with_field(3, 7, mask)
    }

    #[inline]
    pub const fn with_neg_hi(self, mask: u8) -> Valu {
        self.with_abs(mask)
    }

    #[inline]
    pub const fn with_op_sel(self, mask: u8) -> Valu {
        self.with_field(6, 15, mask)
    }

    #[inline]
    pub const fn with_op_sel_hi(self, mask: u8) -> Valu {
        self.with_field(10, 7, !mask)
    }

    #[inline]
    pub const fn with_clamp(self, clamp: bool) -> Valu {
        self.with_field(13, 1, clamp as u8)
    }

    #[inline]
    pub const fn with_omod(self, omod: Omod) -> Valu {
        self.with_field(14, 3, omod as u8)
    }

    /// The same modifiers once sources 0 and 1 have changed places.
    #[inline]
    pub const fn commuted(self) -> Valu {
        const SOURCE_0: u16 = 1 | 1 << 3 | 1 << 6 | 1 << 10;
        let differ = (self.0 ^ self.0 >> 1) & SOURCE_0;
        Valu(self.0 ^ (differ | differ << 1))
    }
}

/// The part of a register that SDWA reads or writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl Select {
    pub const ALL: [Select; 7] = [
        Select::Byte0,
        Select::Byte1,
        Select::Byte2,
        Select::Byte3,
        Select::Word0,
        Select::Word1,
        Select::Dword,
    ];

    /// Its lowest bit and its width.
    pub const fn bits(self) -> (u32, u32) {
        match self {
            Select::Word0 => (0, 16),
            Select::Word1 => (16, 16),
            Select::Dword => (0, 32),
            byte => (8 * byte as u32, 8),
        }
    }
}

/// What SDWA does with the rest of the destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unused {
    #[default]
    Pad,
    SignExtend,
    Preserve,
}

impl Unused {
    pub const ALL: [Unused; 3] = [Unused::Pad, Unused::SignExtend, Unused::Preserve];
}

/// Sub-dword addressing. An integer source's `sext` is its bit of [`Valu::neg`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sdwa {
    pub dst: Select,
    pub unused: Unused,
    pub src: [Select; 2],
}

/// Source 0 comes from another lane, chosen within rows of 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp {
    /// One of the constants below, plus its amount; under 0x100, a `quad_perm`.
    pub control: u16,
    /// The rows that are written in the high four bits, and the banks in the low four.
    pub masks: u8,
    pub flags: DppFlags,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct DppFlags: u8 {
        /// A lane whose source is missing reads zero, instead of being left unwritten.
        const BOUND_CTRL = 1;
        const FETCH_INACTIVE = 2;
    }
}

impl Dpp {
    pub const ROW_SHL: u16 = 0x100;
    pub const ROW_SHR: u16 = 0x110;
    pub const ROW_ROR: u16 = 0x120;
    pub const WAVE_SHL1: u16 = 0x130;
    pub const WAVE_ROL1: u16 = 0x134;
    pub const WAVE_SHR1: u16 = 0x138;
    pub const WAVE_ROR1: u16 = 0x13c;
    pub const ROW_MIRROR: u16 = 0x140;
    pub const ROW_HALF_MIRROR: u16 = 0x141;
    pub const ROW_BCAST15: u16 = 0x142;
    pub const ROW_BCAST31: u16 = 0x143;
    pub const ROW_SHARE: u16 = 0x150;
    pub const ROW_XMASK: u16 = 0x160;

    pub const fn new(control: u16, row_mask: u8, bank_mask: u8, bound_ctrl: bool) -> Dpp {
        Dpp {
            control,
            masks: row_mask << 4 | bank_mask & 15,
            flags: DppFlags::from_bits_retain(bound_ctrl as u8),
        }
    }

    pub fn is_valid(self, target: &Target) -> bool {
        let control_exists = match self.control {
            Dpp::ROW_SHL | Dpp::ROW_SHR | Dpp::ROW_ROR => false,
            ..Dpp::WAVE_SHL1 | Dpp::ROW_MIRROR | Dpp::ROW_HALF_MIRROR => true,
            Dpp::WAVE_SHL1 | Dpp::WAVE_ROL1 | Dpp::WAVE_SHR1 | Dpp::WAVE_ROR1 => {
                target.has_dpp_broadcast()
            }
            Dpp::ROW_BCAST15 | Dpp::ROW_BCAST31 => target.has_dpp_broadcast(),
            Dpp::ROW_SHARE..0x170 => target.has_dpp_row_share(),
            _ => false,
        };
        control_exists && (target.has_dpp8() || !self.flags.contains(DppFlags::FETCH_INACTIVE))
    }

    pub const fn row_mask(self) -> u8 {
        self.masks >> 4
    }

    pub const fn bank_mask(self) -> u8 {
        self.masks & 15
    }
}

/// Source 0 comes from any lane of the same group of eight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp8 {
    lanes: [u8; 3],
    pub fetch_inactive: bool,
}

impl Dpp8 {
    /// `lanes` has three bits for each lane.
    pub const fn new(lanes: u32, fetch_inactive: bool) -> Dpp8 {
        let [a, b, c, _] = lanes.to_le_bytes();
        Dpp8 { lanes: [a, b, c], fetch_inactive }
    }

    pub const fn lanes(self) -> u32 {
        u32::from_le_bytes([self.lanes[0], self.lanes[1], self.lanes[2], 0])
    }
}

bitflags! {
    /// A cache policy, laid out as in LLVM's intrinsics. On gfx12 the low three bits are the temporal hint.
    ///
    /// An atomic that has a result gets its "return" bit from the encoder.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Cache: u8 {
        const GLC = 1;
        const SLC = 2;
        const DLC = 4;
        const SCOPE_SE = 1 << 3;
        const SCOPE_DEV = 2 << 3;
        const SCOPE_SYS = 3 << 3;
    }
}

impl Cache {
    /// gfx12's non-temporal hint, for loads and stores.
    pub const TH_NT: Cache = Cache::GLC;

    pub const fn temporal_hint(self) -> u8 {
        self.bits() & 7
    }

    pub const fn scope(self) -> u8 {
        self.bits() >> 3 & 3
    }
}

/// What a buffer instruction's vector address holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Addressing {
    #[default]
    None,
    Offen,
    Idxen,
    /// The index, then the offset.
    Both,
    Addr64,
}

impl Addressing {
    pub const fn new(idxen: bool, offen: bool) -> Addressing {
        [Addressing::None, Addressing::Offen, Addressing::Idxen, Addressing::Both]
            [2 * idxen as usize + offen as usize]
    }

    pub const fn offen(self) -> bool {
        matches!(self, Addressing::Offen | Addressing::Both)
    }

    pub const fn idxen(self) -> bool {
        matches!(self, Addressing::Idxen | Addressing::Both)
    }

    pub const fn dwords(self) -> u32 {
        [0, 1, 1, 2, 2][self as usize]
    }
}

/// Where a load's result goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Delivery {
    #[default]
    Registers,
    /// To registers, with one more that tells whether the fetch failed.
    Tfe,
    Lds,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Memory {
    /// In bytes, on every generation.
    pub offset: i32,
    pub cache: Cache,
    /// A typed buffer's format in the target's numbering; before gfx10, `dfmt | nfmt << 4`.
    /// For a scalar prefetch or probe, its immediate.
    pub format: u8,
    /// On a gfx9 scalar access, `Offen` keeps an offset of zero beside the SGPR one.
    pub addressing: Addressing,
    pub delivery: Delivery,
}

impl Memory {
    pub fn at(offset: i32) -> Memory {
        Memory { offset, ..Memory::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ds {
    /// In bytes; or, for an access to two addresses, an element offset in each byte.
    pub offset: u16,
    pub gds: bool,
}

impl Ds {
    pub const fn at(offset: u16) -> Ds {
        Ds { offset, gds: false }
    }

    pub const fn pair(offset0: u8, offset1: u8) -> Ds {
        Ds::at(u16::from_le_bytes([offset0, offset1]))
    }

    pub const fn offsets(self) -> [u8; 2] {
        self.offset.to_le_bytes()
    }
}

/// An image's shape. Before gfx10 only [`is_layered`](Self::is_layered) is encoded, as `da`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dim {
    #[default]
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Msaa,
    D2MsaaArray,
}

impl Dim {
    pub const ALL: [Dim; 8] = [
        Dim::D1,
        Dim::D2,
        Dim::D3,
        Dim::Cube,
        Dim::D1Array,
        Dim::D2Array,
        Dim::D2Msaa,
        Dim::D2MsaaArray,
    ];

    pub const fn is_layered(self) -> bool {
        matches!(self, Dim::Cube | Dim::D1Array | Dim::D2Array | Dim::D2MsaaArray)
    }

    /// Its coordinates, counting the slice and the sample.
    pub const fn coordinates(self) -> u32 {
        [1, 2, 3, 3, 2, 3, 3, 4][self as usize]
    }

    /// The coordinates that have derivatives.
    pub const fn gradients(self) -> u32 {
        [1, 2, 3, 2, 1, 2, 2, 2][self as usize]
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ImageFlags: u8 {
        const UNORM = 1 << 0;
        const A16 = 1 << 1;
        const D16 = 1 << 2;
        const TFE = 1 << 3;
        const LWE = 1 << 4;
        const R128 = 1 << 5;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Image {
    pub dmask: u8,
    pub dim: Dim,
    pub cache: Cache,
    pub flags: ImageFlags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Export {
    pub target: u8,
    /// The channels that are sent. When compressed, each of the two sources has two of the bits.
    pub enable: u8,
    pub done: bool,
    pub compressed: bool,
    pub valid_mask: bool,
    pub row: bool,
}

impl Export {
    pub const MRT0: u8 = 0;
    pub const MRTZ: u8 = 8;
    pub const NULL: u8 = 9;
    pub const POS0: u8 = 12;
    pub const PRIMITIVE: u8 = 20;
    pub const DUAL_SOURCE0: u8 = 21;
    pub const PARAM0: u8 = 32;

    /// Whether the processor has the export target with this number.
    pub fn is_target(number: u8, target: &Target) -> bool {
        match number {
            Export::MRT0..=Export::MRTZ | Export::POS0..=15 => true,
            16 | Export::PRIMITIVE => target.since(Generation::Gfx10),
            Export::DUAL_SOURCE0 | 22 => target.since(Generation::Gfx11),
            Export::NULL | Export::PARAM0..=63 => !target.since(Generation::Gfx11),
            _ => false,
        }
    }
}

/// For `v_interp_*` and the LDS parameter loads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interp {
    /// Before gfx11, bit 0 of `op_sel` is `high`, and masks count the attribute as source 0.
    pub valu: Valu,
    pub attribute: u8,
    pub channel: u8,
    /// What `v_interp_mov_f32` reads: 0 for P10, 1 for P20, 2 for P0.
    pub parameter: u8,
    /// `wait_exp` of gfx11's `v_interp_*`. For a parameter load, `wait_vdst`, with gfx12's `wait_vm_vsrc` in bit 4.
    pub wait: u8,
}
