//! The modifiers of vector ALU instructions.

use bitflags::bitflags;

use crate::Target;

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
    pub const fn to_bits(self) -> u16 {
        self.0
    }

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
