//! The modifiers of memory instructions and exports.

use bitflags::bitflags;

use crate::{Generation, Target};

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
