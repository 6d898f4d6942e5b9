//! Physical operands: register ranges and constants, numbered alike on every generation.

use std::ops::Range;

use crate::{Target, Type};

/// A range of registers, a constant, or nothing.
///
/// Registers share one [index](Self::index) space below [`Operand::INDICES`]: SGPRs and the special scalar
/// registers below 256, and VGPRs from there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operand(u16);

const INDEX_BITS: u32 = 9;
const FIRST_TTMP: u32 = 108;
const ZERO: u32 = 128;
const MINUS_ONE: u32 = 193;
const FIRST_FLOAT: u32 = 240;
const FIRST_VGPR: u32 = 256;

const REGISTER: u8 = 1;
const SCALAR_REGISTER: u8 = 2;
const ON_CONSTANT_BUS: u8 = 4;

/// The flags above, for each index.
static CLASSES: [u8; Operand::INDICES] = {
    let mut classes = [0; Operand::INDICES];
    let mut index = 0;
    while index < Operand::INDICES {
        classes[index] = match index {
            0..=124 | 126 | 127 | 210..=217 => REGISTER | SCALAR_REGISTER | ON_CONSTANT_BUS,
            253 => REGISTER | ON_CONSTANT_BUS,
            235..=239 | 251 | 252 | 255 => ON_CONSTANT_BUS,
            256.. => REGISTER,
            _ => 0,
        };
        index += 1;
    }
    classes
};

/// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/(2 pi), in each width.
const INLINE_F16: [u16; 9] =
    [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const INLINE_BF16: [u16; 9] =
    [0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22];
const INLINE_F32: [f32; 9] =
    [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f32::from_bits(0x3e22_f983)];
const INLINE_F64: [f64; 9] =
    [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)];

/// What an operand of type `ty` reads from the float constant numbered `which`.
#[inline]
fn inline_float_bits(which: usize, ty: Type) -> u64 {
    match ty {
        Type::F16 | Type::PackedF16 => INLINE_F16[which].into(),
        Type::Bf16 | Type::PackedBf16 => INLINE_BF16[which].into(),
        Type::B64 | Type::I64 | Type::F64 => INLINE_F64[which].to_bits(),
        _ => INLINE_F32[which].to_bits().into(),
    }
}

impl Operand {
    pub const INDICES: usize = 512;

    pub const VCC_LO: Operand = Operand::at(106, 1);
    pub const VCC_HI: Operand = Operand::at(107, 1);
    pub const VCC: Operand = Operand::at(106, 2);
    pub const M0: Operand = Operand::at(124, 1);
    /// Reads as zero and ignores writes, at any width.
    pub const NULL: Operand = Operand::at(125, 1);
    pub const EXEC_LO: Operand = Operand::at(126, 1);
    pub const EXEC_HI: Operand = Operand::at(127, 1);
    pub const EXEC: Operand = Operand::at(126, 2);
    pub const ZERO: Operand = Operand::at(ZERO, 1);
    /// An operand that the instruction does not have.
    pub const OFF: Operand = Operand::at(209, 1);
    pub const FLAT_SCRATCH: Operand = Operand::at(210, 2);
    pub const XNACK_MASK: Operand = Operand::at(212, 2);
    pub const TBA: Operand = Operand::at(214, 2);
    pub const TMA: Operand = Operand::at(216, 2);
    pub const SHARED_BASE: Operand = Operand::at(235, 1);
    pub const SHARED_LIMIT: Operand = Operand::at(236, 1);
    pub const PRIVATE_BASE: Operand = Operand::at(237, 1);
    pub const PRIVATE_LIMIT: Operand = Operand::at(238, 1);
    pub const POPS_EXITING_WAVE_ID: Operand = Operand::at(239, 1);
    pub const INV_2PI: Operand = Operand::at(248, 1);
    pub const VCCZ: Operand = Operand::at(251, 1);
    pub const EXECZ: Operand = Operand::at(252, 1);
    pub const SCC: Operand = Operand::at(253, 1);
    pub const LDS_DIRECT: Operand = Operand::at(254, 1);
    /// The instruction's 32-bit literal.
    pub const LITERAL: Operand = Operand::at(255, 1);

    /// `dwords` registers from `index` in the shared index space.
    #[inline]
    pub const fn at(index: u32, dwords: u32) -> Operand {
        debug_assert!((index as usize) < Self::INDICES && dwords >= 1 && dwords <= 128);
        Operand((index | (dwords - 1) << INDEX_BITS) as u16)
    }

    #[inline]
    pub const fn to_bits(self) -> u16 {
        self.0
    }

    /// The operand that [`to_bits`](Self::to_bits) gave these bits for.
    #[inline]
    pub const fn from_bits(bits: u16) -> Operand {
        Operand(bits)
    }

    #[inline]
    pub const fn sgpr(first: u32, dwords: u32) -> Operand {
        Operand::at(first, dwords)
    }

    #[inline]
    pub const fn vgpr(first: u32, dwords: u32) -> Operand {
        Operand::at(FIRST_VGPR + first, dwords)
    }

    #[inline]
    pub const fn ttmp(first: u32, dwords: u32) -> Operand {
        Operand::at(FIRST_TTMP + first, dwords)
    }

    /// The inline constant for an integer from -16 to 64.
    #[inline]
    pub const fn int(value: i64) -> Option<Operand> {
        match value {
            0..=64 => Some(Operand::at(ZERO + value as u32, 1)),
            -16..=-1 => Some(Operand::at(MINUS_ONE + (-1 - value) as u32, 1)),
            _ => None,
        }
    }

    /// The inline constant from which an operand of type `ty` reads `bits`. Bits beyond its width are ignored.
    ///
    /// A packed operand counts as 32 bits wide: a constant fills its low half, or both if it is a negative integer.
    #[inline]
    pub fn inline(bits: u64, ty: Type, target: &Target) -> Option<Operand> {
        let unused = 64 - ty.constant_bits(target);
        let integer = Operand::int((bits << unused) as i64 >> unused);
        if integer.is_some() || ty == Type::B16 || ty == Type::Mask {
            return integer;
        }
        let bits = bits << unused >> unused;
        let floats = if target.has_inline_inv_2pi() { 9 } else { 8 };
        // Every constant but 1/(2 pi) is a power of two, which rules most values out at once.
        if matches!(ty, Type::B32 | Type::F32)
            && bits & 0x007f_ffff != 0
            && bits != inline_float_bits(8, ty)
        {
            return None;
        }
        let which = (0..floats).find(|&which| inline_float_bits(which, ty) == bits)?;
        Some(Operand::at(FIRST_FLOAT + which as u32, 1))
    }

    /// The value of an inline integer constant.
    #[inline]
    pub const fn as_int(self) -> Option<i64> {
        match self.index() {
            index @ ZERO..MINUS_ONE => Some((index - ZERO) as i64),
            index @ MINUS_ONE..=208 => Some(-1 - (index - MINUS_ONE) as i64),
            _ => None,
        }
    }

    /// What an operand of type `ty` reads from this inline constant. Integers are sign-extended to 64 bits.
    #[inline]
    pub fn inline_bits(self, ty: Type) -> Option<u64> {
        match self.index() {
            index @ FIRST_FLOAT..=248 => {
                Some(inline_float_bits((index - FIRST_FLOAT) as usize, ty))
            }
            _ => self.as_int().map(|value| value as u64),
        }
    }

    #[inline]
    pub const fn index(self) -> u32 {
        self.0 as u32 & ((1 << INDEX_BITS) - 1)
    }

    #[inline]
    pub const fn dwords(self) -> u32 {
        (self.0 as u32 >> INDEX_BITS) + 1
    }

    /// The indices that it covers.
    #[inline]
    pub const fn indices(self) -> Range<usize> {
        self.index() as usize..(self.index() + self.dwords()) as usize
    }

    /// The number of its first register within the SGPRs or the VGPRs.
    #[inline]
    pub const fn number(self) -> u32 {
        self.index() % FIRST_VGPR
    }

    #[inline]
    #[must_use]
    pub const fn with_dwords(self, dwords: u32) -> Operand {
        Operand::at(self.index(), dwords)
    }

    /// One register of a range.
    #[inline]
    #[must_use]
    pub const fn dword(self, offset: u32) -> Operand {
        Operand::at(self.index() + offset, 1)
    }

    #[inline]
    pub const fn is_vgpr(self) -> bool {
        self.index() >= FIRST_VGPR
    }

    /// Whether it is among s0 to s105.
    #[inline]
    pub const fn is_sgpr(self) -> bool {
        self.index() < Self::VCC.index()
    }

    #[inline]
    pub const fn is_ttmp(self) -> bool {
        self.index() >= FIRST_TTMP && self.index() < Self::M0.index()
    }

    /// Whether it is scalar storage: an SGPR or a special register other than `null`.
    #[inline]
    pub const fn is_scalar_register(self) -> bool {
        CLASSES[self.index() as usize] & SCALAR_REGISTER != 0
    }

    /// Whether it is storage that instructions write, SCC included.
    #[inline]
    pub const fn is_register(self) -> bool {
        CLASSES[self.index() as usize] & REGISTER != 0
    }

    #[inline]
    pub const fn is_inline_constant(self) -> bool {
        matches!(self.index(), ZERO..=208 | FIRST_FLOAT..=248)
    }

    #[inline]
    pub const fn is_literal(self) -> bool {
        self.index() == Self::LITERAL.index()
    }

    #[inline]
    pub const fn is_null(self) -> bool {
        self.index() == Self::NULL.index()
    }

    #[inline]
    pub const fn is_off(self) -> bool {
        self.0 == Self::OFF.0
    }

    /// Whether a VALU instruction reads it over the constant bus.
    #[inline]
    pub const fn uses_constant_bus(self) -> bool {
        CLASSES[self.index() as usize] & ON_CONSTANT_BUS != 0
    }

    /// Whether two register ranges share a register.
    #[inline]
    pub const fn overlaps(self, other: Operand) -> bool {
        self.index() < other.index() + other.dwords()
            && other.index() < self.index() + self.dwords()
    }
}

impl Default for Operand {
    fn default() -> Operand {
        Operand::OFF
    }
}

impl std::fmt::Debug for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}x{}", self.index(), self.dwords())
    }
}
