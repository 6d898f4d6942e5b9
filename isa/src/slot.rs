//! What an operand of an operation may be: its type and its register file.

use crate::Target;

/// How an operand's bits are read. This fixes its size and the meaning of constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    B16,
    F16,
    Bf16,
    B32,
    F32,
    PackedB16,
    PackedF16,
    PackedBf16,
    /// A literal is zero-extended.
    B64,
    /// A literal is sign-extended.
    I64,
    /// A literal is the high half.
    F64,
    B96,
    B128,
    B256,
    B512,
    /// One bit for each lane.
    Mask,
    /// Its size depends on the modifiers or the target.
    Any,
}

impl Type {
    /// The registers it takes, if that is fixed.
    #[inline]
    pub const fn dwords(self, target: &Target) -> Option<u32> {
        Some(match self {
            Type::B64 | Type::I64 | Type::F64 => 2,
            Type::B96 => 3,
            Type::B128 => 4,
            Type::B256 => 8,
            Type::B512 => 16,
            Type::Mask => target.mask_dwords(),
            Type::Any => return None,
            _ => 1,
        })
    }

    /// Whether a source of this type takes `neg` and `abs`.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(
            self,
            Type::F16 | Type::Bf16 | Type::F32 | Type::F64 | Type::PackedF16 | Type::PackedBf16
        )
    }

    #[inline]
    pub const fn is_16_bit(self) -> bool {
        matches!(self, Type::B16 | Type::F16 | Type::Bf16)
    }

    #[inline]
    pub const fn is_64_bit(self) -> bool {
        matches!(self, Type::B64 | Type::I64 | Type::F64)
    }

    #[inline]
    pub const fn is_packed(self) -> bool {
        matches!(self, Type::PackedB16 | Type::PackedF16 | Type::PackedBf16)
    }

    /// How many bits of a constant it reads.
    #[inline]
    pub const fn constant_bits(self, target: &Target) -> u32 {
        match self {
            _ if self.is_16_bit() => 16,
            _ if self.is_64_bit() => 64,
            Type::Mask => target.wave_size(),
            _ => 32,
        }
    }

    /// The literal from which this type reads `bits`, if there is one that every generation reads alike.
    #[inline]
    pub const fn literal_for(self, bits: u64, target: &Target) -> Option<u32> {
        match self.constant_bits(target) {
            16 => Some(bits as u16 as u32),
            32 => Some(bits as u32),
            _ if matches!(self, Type::F64) && bits as u32 == 0 => Some((bits >> 32) as u32),
            _ if !matches!(self, Type::F64) && bits < 1 << 31 => Some(bits as u32),
            _ => None,
        }
    }
}

/// Where an operand may be, in the operation's most general encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum File {
    /// Nowhere: it must be `OFF`.
    None,
    Any,
    Vector,
    /// A scalar register or, for a source, a constant.
    Scalar,
    Literal,
}

/// What one operand of an operation accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub ty: Type,
    pub file: File,
}

impl Slot {
    pub const NONE: Slot = Slot { ty: Type::Any, file: File::None };
}
