//! The image intrinsics, decoded from the parts of their names.

use std::ops::Range;

use bitflags::bitflags;

use super::{Effects, Kind, Parts, Signature};
use crate::AtomicOp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageOp {
    Sample,
    Gather4,
    GetLod,
    Load,
    MsaaLoad,
    Store,
    GetResInfo,
    Atomic(AtomicOp),
}

/// As a number, the `dim` field of gfx10 and later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dim {
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Msaa,
    D2ArrayMsaa,
}

impl Dim {
    /// The number of coordinates, with the face, the slice and the sample.
    pub fn coordinates(self) -> usize {
        match self {
            Self::D1 => 1,
            Self::D2 | Self::D1Array => 2,
            Self::D3 | Self::Cube | Self::D2Array | Self::D2Msaa => 3,
            Self::D2ArrayMsaa => 4,
        }
    }

    /// The number of coordinates that have derivatives.
    pub fn gradients(self) -> usize {
        match self {
            Self::D1 | Self::D1Array => 1,
            Self::D3 => 3,
            _ => 2,
        }
    }
}

bitflags! {
    /// The parts of a name between the operation and the dimension.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Modifiers: u16 {
        /// `c`
        const COMPARE = 1 << 0;
        /// `b`
        const BIAS = 1 << 1;
        /// `l`
        const LOD = 1 << 2;
        /// `lz`
        const LOD_ZERO = 1 << 3;
        /// `d`
        const DERIVATIVES = 1 << 4;
        /// `cd`
        const COARSE_DERIVATIVES = 1 << 5;
        /// `cl`
        const CLAMP = 1 << 6;
        /// `o`
        const OFFSET = 1 << 7;
        /// `mip`, on a load or a store.
        const MIP = 1 << 8;
        /// `nortn`: a sample with no result.
        const NO_RETURN = 1 << 9;
    }
}

/// `llvm.amdgcn.image.*`. With texture-fail bits set, the result is `{ data, i32 }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub op: ImageOp,
    pub dim: Dim,
    pub modifiers: Modifiers,
}

/// The positions of the operands, in their order. From `offset` to `lod` they are the address.
#[derive(Clone, Debug)]
pub struct ImageOperands {
    pub data: Range<usize>,
    /// An immediate. Atomics have none.
    pub dmask: Option<usize>,
    pub offset: Option<usize>,
    pub bias: Option<usize>,
    pub compare: Option<usize>,
    /// All the horizontal derivatives, then all the vertical ones.
    pub gradients: Range<usize>,
    /// Empty for `getresinfo`, whose only address is `lod`.
    pub coordinates: Range<usize>,
    /// The level of detail, the clamp or the mip level.
    pub lod: Option<usize>,
    pub resource: usize,
    pub sampler: Option<usize>,
    /// An immediate.
    pub unorm: Option<usize>,
    /// An immediate: bit 0 is TFE and bit 1 is LWE.
    pub texture_fail: usize,
    /// An immediate.
    pub cache_policy: usize,
}

impl Image {
    pub(super) fn from_name(name: &str) -> Option<Self> {
        use Modifiers as M;
        let mut parts = Parts(name);
        let op = match parts.next() {
            "sample" => ImageOp::Sample,
            "gather4" => ImageOp::Gather4,
            "getlod" => ImageOp::GetLod,
            "load" => ImageOp::Load,
            "store" => ImageOp::Store,
            "getresinfo" => ImageOp::GetResInfo,
            "msaa" => parts.take("load").then_some(ImageOp::MsaaLoad)?,
            "atomic" => ImageOp::Atomic(parts.atomic_op()?),
            _ => return None,
        };
        let mut modifiers = M::empty();
        let dim = loop {
            modifiers |= match parts.next() {
                "c" => M::COMPARE,
                "b" => M::BIAS,
                "l" => M::LOD,
                "lz" => M::LOD_ZERO,
                "d" => M::DERIVATIVES,
                "cd" => M::COARSE_DERIVATIVES,
                "cl" => M::CLAMP,
                "o" => M::OFFSET,
                "mip" => M::MIP,
                "1d" => break Dim::D1,
                "2d" => break Dim::D2,
                "3d" => break Dim::D3,
                "cube" => break Dim::Cube,
                "1darray" => break Dim::D1Array,
                "2darray" => break Dim::D2Array,
                "2dmsaa" => break Dim::D2Msaa,
                "2darraymsaa" => break Dim::D2ArrayMsaa,
                _ => return None,
            };
        };
        modifiers.set(M::NO_RETURN, parts.take("nortn"));
        let image = Self { op, dim, modifiers };
        (image.exists() && parts.only_types_remain()).then_some(image)
    }

    /// Whether the hardware has this combination.
    pub fn exists(self) -> bool {
        use Modifiers as M;
        let gradients = M::DERIVATIVES | M::COARSE_DERIVATIVES;
        let allowed = match self.op {
            ImageOp::Sample => !M::MIP,
            ImageOp::Gather4 => !(M::MIP | M::NO_RETURN | gradients),
            ImageOp::Load | ImageOp::Store => M::MIP,
            _ => M::empty(),
        };
        let at_most_one = |group: M| (self.modifiers & group).bits().count_ones() <= 1;
        let is_msaa = matches!(self.dim, Dim::D2Msaa | Dim::D2ArrayMsaa);
        allowed.contains(self.modifiers)
            && at_most_one(M::BIAS | M::LOD | M::LOD_ZERO | gradients)
            && at_most_one(M::CLAMP | M::LOD | M::LOD_ZERO)
            && !(is_msaa && (self.has_sampler() || self.modifiers.contains(M::MIP)))
            && (is_msaa || self.op != ImageOp::MsaaLoad)
    }

    pub fn has_sampler(self) -> bool {
        matches!(self.op, ImageOp::Sample | ImageOp::Gather4 | ImageOp::GetLod)
    }

    /// Whether the level of detail comes from the coordinates of the other lanes in the quad.
    pub fn has_implicit_lod(self) -> bool {
        use Modifiers as M;
        let explicit = M::LOD | M::LOD_ZERO | M::DERIVATIVES | M::COARSE_DERIVATIVES;
        self.has_sampler() && !self.modifiers.intersects(explicit)
    }

    pub fn operands(self) -> ImageOperands {
        use Modifiers as M;
        let has = |modifiers| self.modifiers.intersects(modifiers);
        let is_query = self.op == ImageOp::GetResInfo;
        let data_count = match self.op {
            ImageOp::Atomic(AtomicOp::CmpSwap) => 2,
            ImageOp::Atomic(_) | ImageOp::Store => 1,
            _ => 0,
        };
        let has_gradients = has(M::DERIVATIVES | M::COARSE_DERIVATIVES);
        let mut at = Positions(0);
        ImageOperands {
            data: at.take(data_count),
            dmask: at.take_if(!matches!(self.op, ImageOp::Atomic(_))),
            offset: at.take_if(has(M::OFFSET)),
            bias: at.take_if(has(M::BIAS)),
            compare: at.take_if(has(M::COMPARE)),
            gradients: at.take(if has_gradients { 2 * self.dim.gradients() } else { 0 }),
            coordinates: at.take(if is_query { 0 } else { self.dim.coordinates() }),
            lod: at.take_if(is_query || has(M::LOD | M::CLAMP | M::MIP)),
            resource: at.take(1).start,
            sampler: at.take_if(self.has_sampler()),
            unorm: at.take_if(self.has_sampler()),
            texture_fail: at.take(1).start,
            cache_policy: at.take(1).start,
        }
    }

    pub fn effects(self) -> Effects {
        let mut effects = match self.op {
            ImageOp::Store => Effects::WRITES,
            ImageOp::Atomic(_) => Effects::READS | Effects::WRITES,
            ImageOp::GetLod | ImageOp::GetResInfo => Effects::empty(),
            _ => Effects::READS,
        };
        effects.set(Effects::CONVERGENT, self.has_implicit_lod());
        effects.set(Effects::SIDE_EFFECT, self.modifiers.contains(Modifiers::NO_RETURN));
        effects
    }

    pub fn signature(self) -> Signature {
        let at = self.operands();
        let count = |position: Option<usize>| usize::from(position.is_some());
        let (result, data) = match self.op {
            ImageOp::Store => (Kind::Void, Kind::Texel),
            ImageOp::Atomic(_) => (Kind::Plain, Kind::Same),
            _ if self.modifiers.contains(Modifiers::NO_RETURN) => (Kind::Void, Kind::Any),
            _ => (Kind::TexelAndStatus, Kind::Any),
        };
        let coordinate = if self.has_sampler() { Kind::F16OrF32 } else { Kind::I16OrI32 };
        let mut signature = Signature::new(result, &[]);
        signature.push(data, at.data.len());
        signature.push(Kind::Imm, count(at.dmask));
        signature.push(Kind::I32, count(at.offset));
        signature.push(Kind::F16OrF32, count(at.bias));
        signature.push(Kind::F32, count(at.compare));
        signature.push_alike(Kind::F16OrF32, at.gradients.len());
        signature.push_alike(coordinate, at.coordinates.len() + count(at.lod));
        signature.push(Kind::ImageResource, 1);
        signature.push(Kind::V4I32, count(at.sampler));
        signature.push(Kind::Imm, count(at.unorm) + 2);
        signature
    }
}

/// Hands out operand positions in order.
struct Positions(usize);

impl Positions {
    fn take(&mut self, count: usize) -> Range<usize> {
        self.0 += count;
        self.0 - count..self.0
    }

    fn take_if(&mut self, present: bool) -> Option<usize> {
        present.then(|| self.take(1).start)
    }
}
