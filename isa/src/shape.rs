//! The sizes of operands that depend on modifiers or on the target.

use std::ops::Deref;

use crate::Generation::*;
use crate::{
    Cache, Format, Image, ImageFlags, ImageKind, ImageParts, Inst, Mods, Op, Operand, Props, Target,
};

impl Op {
    /// Whether it names its results. Only `v_cmpx` from gfx10 does not.
    #[inline]
    pub fn has_result(self, target: &Target) -> bool {
        !self.is(Props::WRITES_EXEC) || self.format() != Format::Vopc || target.cmpx_writes_mask()
    }

    #[inline]
    pub const fn accesses_memory(self) -> bool {
        self.is(Props::LOADS.union(Props::STORES).union(Props::ATOMIC))
    }

    /// Whether a flat, global or scratch operation can have an address in VGPRs.
    pub fn has_vector_address(self) -> bool {
        self.accesses_memory()
            && !matches!(self, Op::GlobalLoadDwordAddtid | Op::GlobalStoreDwordAddtid)
    }

    /// The registers that a buffer or flat operation stores, or else those that it loads.
    pub fn data_dwords(self, target: &Target) -> u32 {
        use crate::Access::*;
        let fixed = self
            .uses()
            .first()
            .or(self.defs().first())
            .map_or(Some(1), |slot| slot.ty.dwords(target));
        let halves = |count: u32| if target.has_unpacked_d16() { count } else { count.div_ceil(2) };
        fixed.unwrap_or_else(|| match self.access() {
            Some(LoadFormatD16Xy | StoreFormatD16Xy) => halves(2),
            Some(LoadFormatD16Xyz | StoreFormatD16Xyz) => halves(3),
            Some(LoadFormatD16Xyzw | StoreFormatD16Xyzw) => halves(4),
            Some(LoadTrB64) => 2 / target.mask_dwords(),
            Some(LoadTrB128) => 4 / target.mask_dwords(),
            _ => 32,
        })
    }

    pub fn is_bvh(self) -> bool {
        matches!(self.as_image(), Some((ImageKind::Bvh, _)))
    }

    /// Whether an image operation goes through the sampler's path, with or without a sampler.
    #[inline]
    pub fn uses_sampler_format(self) -> bool {
        self.is(Props::SAMPLES) || self == Op::ImageMsaaLoad
    }

    /// The data registers of an image operation, as assembly names them.
    pub fn image_data_dwords(self, image: Image, target: &Target) -> u32 {
        let channels = match self.as_image() {
            _ if matches!(self, Op::ImageBvhDualIntersectRay | Op::ImageBvh8IntersectRay) => 10,
            Some((ImageKind::Gather4 | ImageKind::Gather4h | ImageKind::Bvh, _)) => 4,
            Some((ImageKind::MsaaLoad, _)) if target.since(Gfx11) => 4,
            _ => image.dmask.count_ones().max(1),
        };
        let is_packed = image.flags.contains(ImageFlags::D16) && !target.has_unpacked_d16();
        (if is_packed { channels.div_ceil(2) } else { channels })
            + u32::from(image.flags.contains(ImageFlags::TFE))
    }

    /// The address registers that an image operation reads.
    pub fn image_address_dwords(self, image: Image, target: &Target) -> u32 {
        let Some((kind, parts)) = self.as_image() else { return 0 };
        let a16 = image.flags.contains(ImageFlags::A16);
        let count = |wanted: ImageParts| (parts & wanted).bits().count_ones();
        let coordinates = match kind {
            ImageKind::Bvh => return self.bvh_address_groups(image).iter().sum(),
            ImageKind::GetResinfo => 1,
            _ => image.dim.coordinates() + count(ImageParts::L | ImageParts::CL | ImageParts::MIP),
        };
        let g16 = parts.contains(ImageParts::G16) || (a16 && !target.has_g16());
        let gradients = if g16 { image.dim.gradients().div_ceil(2) } else { image.dim.gradients() };
        count(ImageParts::O | ImageParts::B | ImageParts::C)
            + count(ImageParts::D | ImageParts::CD) * 2 * gradients
            + if a16 { coordinates.div_ceil(2) } else { coordinates }
    }

    /// The sizes of a ray query's address operands from gfx11: node, extent, origin, direction and its inverse.
    pub fn bvh_address_groups(self, image: Image) -> &'static [u32] {
        match (self, image.flags.contains(ImageFlags::A16)) {
            (Op::ImageBvhIntersectRay, false) => &[1, 1, 3, 3, 3],
            (Op::ImageBvhIntersectRay, true) => &[1, 1, 3, 3],
            (Op::ImageBvh64IntersectRay, false) => &[2, 1, 3, 3, 3],
            (Op::ImageBvh64IntersectRay, true) => &[2, 1, 3, 3],
            (Op::ImageBvhDualIntersectRay, _) => &[2, 2, 3, 3, 2],
            _ => &[2, 2, 3, 3, 1],
        }
    }

    /// The sizes of a matrix operation's result and three sources.
    pub fn matrix_dwords(self, target: &Target) -> [u32; 4] {
        // The name is v_wmma_RESULT_16x16xDEPTH_INPUT.
        let mut words = self.name().split('_').skip(1);
        let [kind, result, shape, input] =
            std::array::from_fn(|_| words.next().unwrap_or_default());
        let width = |ty: &str| ty.trim_start_matches(char::is_alphabetic).parse().unwrap_or(32);
        let depth = shape.rsplit('x').next().map_or(16, width);
        if !target.since(Gfx12) {
            let (accumulator, factor) = (8 / target.mask_dwords(), width(input) / 2);
            return [accumulator, factor, factor, accumulator];
        }
        let dwords = |elements: u32, bits: u32| (elements * bits / 32).div_ceil(target.wave_size());
        let (accumulator, factor) = (dwords(256, width(result)), dwords(16 * depth, width(input)));
        if kind == "swmmac" {
            [accumulator, factor.div_ceil(2), factor, 1]
        } else {
            [accumulator, factor, factor, accumulator]
        }
    }
}

impl Inst {
    /// The cache policy as it is encoded, with the bit that makes an atomic return its result.
    #[inline]
    pub fn cache(&self) -> Cache {
        let cache =
            if let Mods::Image(image) = self.mods { image.cache } else { self.mods.memory().cache };
        if self.op.is(Props::ATOMIC) && !self.def(0).is_off() { cache | Cache::GLC } else { cache }
    }

    #[inline]
    pub fn image_addresses(&self) -> &[Operand] {
        self.uses().get(3..).unwrap_or_default()
    }
}

/// An image instruction's addresses as the target spells them. gfx12 has no form with a single range.
pub(crate) struct Addresses {
    operands: [Operand; Inst::MAX_OPERANDS],
    count: usize,
}

impl Addresses {
    pub fn of(inst: &Inst, target: &Target) -> Addresses {
        let mut addresses = Addresses { operands: [Operand::OFF; Inst::MAX_OPERANDS], count: 0 };
        let mut push = |operand| {
            addresses.operands[addresses.count] = operand;
            addresses.count += 1;
        };
        match *inst.image_addresses() {
            [range]
                if target.since(Gfx12)
                    && range.is_vgpr()
                    && range.indices().end <= Operand::INDICES =>
            {
                let sizes = if inst.op.is_bvh() {
                    inst.op.bvh_address_groups(inst.mods.image())
                } else {
                    &[1; 5]
                };
                let limit = target.nsa_limit(inst.op.uses_sampler_format()).min(sizes.len());
                let mut done = 0;
                for (index, &size) in sizes.iter().enumerate().take(limit) {
                    let left = range.dwords() - done;
                    let size = if index + 1 == limit { left } else { size.min(left) };
                    if size > 0 {
                        push(range.dword(done).with_dwords(size));
                    }
                    done += size;
                }
            }
            ref separate => separate.iter().copied().for_each(push),
        }
        addresses
    }
}

impl Deref for Addresses {
    type Target = [Operand];

    fn deref(&self) -> &[Operand] {
        &self.operands[..self.count]
    }
}
