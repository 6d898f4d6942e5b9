//! The texel model.
//!
//! A texel lives at a hash of all that selects it: descriptors, coordinates, level of detail and
//! the rest. So any wrong operand reads another value, while the channel mask and the way the
//! operands were packed into registers make no difference. A caller that wants real filtering
//! binds a [`Texture`] to a descriptor.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::float::Format;
use super::memory::{Place, Space};
use super::random::mix;

/// In the order of the instruction's `dim` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Line,
    Plane,
    Volume,
    Cube,
    LineArray,
    PlaneArray,
    Multisampled,
    MultisampledArray,
}

impl Shape {
    pub fn from_code(code: u32) -> Shape {
        use Shape::*;
        [Line, Plane, Volume, Cube, LineArray, PlaneArray, Multisampled, MultisampledArray]
            [code as usize & 7]
    }

    pub fn coordinates(self) -> usize {
        [1, 2, 3, 3, 2, 3, 3, 4][self as usize]
    }

    /// How many of the coordinates have derivatives.
    pub fn gradients(self) -> usize {
        [1, 2, 3, 2, 1, 2, 2, 2][self as usize]
    }

    /// Whether an instruction before gfx10 must have its `da` bit set.
    pub fn is_layered(self) -> bool {
        matches!(
            self,
            Shape::Cube | Shape::LineArray | Shape::PlaneArray | Shape::MultisampledArray
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// A load, store or atomic, with integer coordinates.
    Texel,
    Sample,
    /// One channel of four texels.
    Gather(u8),
    /// Four samples of one channel.
    Samples(u8),
    Size,
    LevelOfDetail,
}

/// All that selects a texel, for one lane. Operands are widened to 32 bits; those that an
/// operation lacks are zero.
#[derive(Clone, Debug)]
pub struct Lookup {
    pub access: Access,
    pub shape: Shape,
    pub image: [u32; 8],
    pub sampler: [u32; 4],
    pub coordinates: [u32; 4],
    /// The mip level, or for a sample the level of detail as a float.
    pub level: u32,
    /// The derivatives of the coordinates along x and along y, given or taken from the quad.
    pub gradients: [[u32; 3]; 2],
    pub offset: u32,
    pub bias: u32,
    pub compare: Option<u32>,
    pub least_level: Option<u32>,
    pub unnormalised: bool,
    pub d16: bool,
}

impl Lookup {
    pub(crate) fn new(access: Access, shape: Shape) -> Self {
        Lookup {
            access,
            shape,
            image: [0; 8],
            sampler: [0; 4],
            coordinates: [0; 4],
            level: 0,
            gradients: [[0; 3]; 2],
            offset: 0,
            bias: 0,
            compare: None,
            least_level: None,
            unnormalised: false,
            d16: false,
        }
    }

    pub(crate) fn has_float_coordinates(&self) -> bool {
        matches!(self.access, Access::Sample | Access::Gather(_) | Access::LevelOfDetail)
    }

    /// Takes the derivatives from `coordinate(lane, axis)` of the quad that holds `lane`.
    pub(crate) fn differentiate(&mut self, lane: usize, coordinate: impl Fn(usize, usize) -> u32) {
        let corner = lane & !3;
        for axis in 0..self.shape.gradients() {
            let at = |lane| f32::from_bits(coordinate(lane, axis));
            self.gradients[0][axis] = (at(corner + 1) - at(corner)).to_bits();
            self.gradients[1][axis] = (at(corner + 2) - at(corner)).to_bits();
        }
    }

    /// The first of the four dwords of the texel.
    pub(crate) fn place(&self) -> Place {
        let access = match self.access {
            Access::Texel => 0,
            Access::Sample => 1,
            Access::Size => 2,
            Access::LevelOfDetail => 3,
            Access::Gather(channel) => 4 + u32::from(channel),
            Access::Samples(channel) => 8 + u32::from(channel),
        };
        let is_float = self.has_float_coordinates();
        let number = |bits: u32| if is_float { plain_float(bits) } else { bits };
        let optional = |operand: Option<u32>| operand.map_or(u32::MAX, plain_float);
        let flags =
            [access, self.shape as u32, self.d16.into(), (self.unnormalised && is_float).into()];
        let extras = [
            self.offset,
            plain_float(self.bias),
            optional(self.compare),
            optional(self.least_level),
        ];

        let (coordinates, gradients) = (
            self.coordinates.map(number),
            self.gradients.map(|direction| direction.map(plain_float)),
        );
        let parts =
            (flags, extras, self.image, self.sampler, coordinates, number(self.level), gradients);
        Place::new(Space::Texels, mix(FxBuildHasher.hash_one(parts)) << 4)
    }
}

/// One spelling for all NaNs, and one for zeros and denormals.
fn plain_float(bits: u32) -> u32 {
    match f32::from_bits(bits) {
        value if value.is_nan() => Format::Single.nan() as u32,
        value if value.abs() < f32::MIN_POSITIVE => 0,
        _ => bits,
    }
}

/// Widens a 16-bit address operand.
pub(crate) fn widen(bits: u64, is_float: bool) -> u32 {
    if is_float {
        Format::Single.encode(Format::Half.decode(bits)) as u32
    } else {
        bits as u32 & 0xffff
    }
}

/// The channels that a channel mask selects, in the order of the registers.
pub(crate) fn channels(access: Access, dmask: u32) -> impl Iterator<Item = u64> {
    let mask = if matches!(access, Access::Gather(_) | Access::Samples(_)) { 15 } else { dmask };
    (0..4).filter(move |channel| mask >> channel & 1 != 0)
}

/// An image with real contents.
pub trait Texture: Send + Sync {
    fn shape(&self) -> Shape;

    /// The four channels for one lane.
    fn fetch(&self, lookup: &Lookup) -> [f32; 4];
}

/// What is known of each image descriptor.
#[derive(Clone, Default)]
pub struct Images {
    /// Before gfx10 only the descriptor says how many coordinates an instruction reads.
    shapes: FxHashMap<[u32; 8], Shape>,
    textures: FxHashMap<[u32; 8], Arc<dyn Texture>>,
}

impl Images {
    pub fn bind(&mut self, descriptor: [u32; 8], texture: Arc<dyn Texture>) {
        self.shapes.insert(descriptor, texture.shape());
        self.textures.insert(descriptor, texture);
    }

    /// Notes how the IR uses a descriptor. False if it was used with another shape before.
    pub(crate) fn declare(&mut self, descriptor: [u32; 8], shape: Shape) -> bool {
        *self.shapes.entry(descriptor).or_insert(shape) == shape
    }

    pub(crate) fn shape(&self, descriptor: &[u32; 8]) -> Option<Shape> {
        self.shapes.get(descriptor).copied()
    }

    pub(crate) fn texture(&self, descriptor: &[u32; 8]) -> Option<&dyn Texture> {
        self.textures.get(descriptor).map(|texture| &**texture)
    }
}
