//! Buffer descriptors and the formats of typed buffer accesses.

use rgcn_isa::{Generation, Target};

use super::bits::{mask, saturate, signed};
use super::float::Format;
use super::math::normalise;
use super::memory::Place;

/// The four dwords that describe a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor(pub [u32; 4]);

impl Descriptor {
    pub fn base(self) -> u64 {
        u64::from(self.0[1] & 0xffff) << 32 | u64::from(self.0[0])
    }

    pub fn stride(self) -> u64 {
        (self.0[1] >> 16 & 0x3fff).into()
    }

    pub fn records(self) -> u64 {
        self.0[2].into()
    }

    /// Whether each lane adds its number to the index, as for scratch memory.
    pub fn adds_lane(self) -> bool {
        self.0[3] & 1 << 23 != 0
    }

    /// How many lanes' dwords are interleaved in a swizzled buffer.
    pub fn index_stride(self) -> u64 {
        8 << (self.0[3] >> 21 & 3)
    }

    /// Where an access goes, or `None` if it is out of range: then a load gives zero and a store
    /// is dropped. The scalar offset takes no part in the range check.
    pub fn locate(self, address: BufferAddress, bytes: u32) -> Option<Place> {
        let index = u64::from(address.index.unwrap_or(0));
        let offset = u64::from(address.offset);
        let in_range = match self.stride() {
            0 => offset + u64::from(bytes) <= self.records(),
            stride if address.index.is_none() => offset < self.records() * stride,
            _ => index < self.records(),
        };
        let within = index * self.stride() + offset + u64::from(address.scalar_offset);
        in_range.then(|| Place::global(self.base() + within))
    }

    /// Where a scalar load finds a dword, or `None` if it is out of range.
    pub fn locate_scalar(self, offset: u64) -> Option<Place> {
        (offset < self.records() * self.stride().max(1))
            .then(|| Place::global(self.base() + offset))
    }
}

/// The parts of an address within a buffer.
#[derive(Clone, Copy, Debug)]
pub struct BufferAddress {
    pub index: Option<u32>,
    pub offset: u32,
    pub scalar_offset: u32,
}

impl BufferAddress {
    #[must_use]
    pub fn plus(self, bytes: u32) -> Self {
        BufferAddress { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

/// How the stored bits of a channel are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Float,
}

use Number::*;

/// The ways in which generations number the formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbering {
    /// A data format in four bits and a number format in the next three.
    Split,
    Gfx10,
    Gfx11,
}

impl Numbering {
    pub fn of(target: &Target) -> Numbering {
        match target {
            _ if target.since(Generation::Gfx11) => Numbering::Gfx11,
            _ if target.since(Generation::Gfx10) => Numbering::Gfx10,
            _ => Numbering::Split,
        }
    }
}

const FIXED: &[Number] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint];
const ALL: &[Number] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
const WIDE: &[Number] = &[Uint, Sint, Float];

/// The data formats from 1 on: channel widths, and the number formats that gfx10 and gfx11 pair
/// them with. The unified numberings count through those pairs.
const LAYOUTS: [(&[u32], &[Number], &[Number]); 14] = [
    (&[8], FIXED, FIXED),
    (&[16], ALL, ALL),
    (&[8, 8], FIXED, FIXED),
    (&[32], WIDE, WIDE),
    (&[16, 16], ALL, ALL),
    (&[11, 11, 10], ALL, &[Float]),
    (&[10, 11, 11], ALL, &[Float]),
    (&[2, 10, 10, 10], FIXED, &[Unorm, Snorm, Uint, Sint]),
    (&[10, 10, 10, 2], FIXED, FIXED),
    (&[8, 8, 8, 8], FIXED, FIXED),
    (&[32, 32], WIDE, WIDE),
    (&[16, 16, 16, 16], ALL, ALL),
    (&[32, 32, 32], WIDE, WIDE),
    (&[32, 32, 32, 32], WIDE, WIDE),
];

/// The format of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ElementFormat {
    pub widths: &'static [u32],
    pub number: Number,
}

/// Where a channel lies in an element.
#[derive(Clone, Copy)]
pub struct Channel {
    /// The bytes to access, counted from the start of the element.
    pub offset: u32,
    pub bytes: u32,
    /// The channel's bits within those bytes.
    pub shift: u32,
    pub width: u32,
}

impl ElementFormat {
    /// What accesses that take their format from the descriptor use. No compiler may assume
    /// anything about that format, so one serves for all.
    pub const OF_DESCRIPTOR: Self = ElementFormat { widths: &[32; 4], number: Float };

    /// An invalid code gives a format with no channel.
    pub fn from_code(code: u32, numbering: Numbering) -> Self {
        let found = if numbering == Numbering::Split {
            let layout = LAYOUTS.get((code as usize & 15).wrapping_sub(1));
            layout.map(|layout| (layout.0, ALL[(code as usize >> 4 & 7).min(6)]))
        } else {
            let mut pairs = LAYOUTS.iter().flat_map(|&(widths, gfx10, gfx11)| {
                let numbers = if numbering == Numbering::Gfx10 { gfx10 } else { gfx11 };
                numbers.iter().map(move |&number| (widths, number))
            });
            pairs.nth((code as usize).wrapping_sub(1))
        };
        let (widths, number) = found.unwrap_or((&[], Float));
        ElementFormat { widths, number }
    }

    pub fn channel(self, index: usize) -> Option<Channel> {
        let width = *self.widths.get(index)?;
        let before: u32 = self.widths[..index].iter().sum();
        Some(match width % 8 {
            0 => Channel { offset: before / 8, bytes: width / 8, shift: 0, width },
            _ => Channel { offset: 0, bytes: 4, shift: before, width },
        })
    }

    fn register_format(d16: bool) -> Format {
        if d16 { Format::Half } else { Format::Single }
    }

    /// What a load gives for a channel that the format lacks.
    pub fn missing(self, index: usize, d16: bool) -> u64 {
        match self.number {
            _ if index != 3 => 0,
            Uint | Sint => 1,
            _ => Self::register_format(d16).encode(1.0),
        }
    }

    /// Converts the bytes of a channel to the value of a register, or with `d16` of half of one.
    pub fn unpack(self, channel: Channel, bytes: u64, d16: bool) -> u64 {
        let (format, width) = (Self::register_format(d16), channel.width);
        let bits = bytes >> channel.shift & mask(width);
        let value = match self.number {
            Uint => return bits & mask(format.bits()),
            Sint => return signed(bits, width) as u64 & mask(format.bits()),
            Float if width == format.bits() => return bits,
            Float if width == 32 => Format::Single.decode(bits),
            Float => Format::Half.decode(bits << 15u32.saturating_sub(width)),
            Unorm => bits as f64 / mask(width) as f64,
            Snorm => (signed(bits, width) as f64 / mask(width - 1) as f64).max(-1.0),
            Uscaled => bits as f64,
            Sscaled => signed(bits, width) as f64,
        };
        format.encode(value)
    }

    /// The inverse of [`Self::unpack`]: `bytes` with the channel replaced.
    pub fn pack(self, channel: Channel, bytes: u64, register: u64, d16: bool) -> u64 {
        let (format, width) = (Self::register_format(d16), channel.width);
        let value = format.decode(register);
        let bits = match self.number {
            Uint => saturate(register.into(), width, false),
            Sint => saturate(signed(register, format.bits()).into(), width, true),
            Float if width == format.bits() => register,
            Float if width == 32 => Format::Single.encode(value),
            Float => Format::Half.encode(value) >> 15u32.saturating_sub(width),
            Unorm | Snorm => normalise(value, width, self.number == Snorm),
            Uscaled | Sscaled => saturate(value as i128, width, self.number == Sscaled),
        };
        bytes & !(mask(width) << channel.shift) | (bits & mask(width)) << channel.shift
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_three_numberings_name_the_same_formats() {
        let four_floats = ElementFormat::OF_DESCRIPTOR;
        assert_eq!(ElementFormat::from_code(14 | 7 << 4, Numbering::Split), four_floats);
        assert_eq!(ElementFormat::from_code(77, Numbering::Gfx10), four_floats);
        assert_eq!(ElementFormat::from_code(63, Numbering::Gfx11), four_floats);
    }

    #[test]
    fn a_normalised_channel_survives_a_round_trip() {
        let format = ElementFormat::from_code(9, Numbering::Split);
        let channel = format.channel(1).unwrap();
        let register = format.unpack(channel, 0x3ff << 10, false);
        assert_eq!(register, 1f32.to_bits().into());
        assert_eq!(format.pack(channel, 5, register, false), 0x3ff << 10 | 5);
    }
}
