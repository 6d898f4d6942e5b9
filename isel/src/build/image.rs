//! The image intrinsics.

use rgcn_frontend::intrinsic::{ImageOp, ImageOperands, Modifiers};
use rgcn_frontend::{self as ir, Image, Type, Value};
use rgcn_isa::{
    self as isa, Access, Cache, Dim, Format, Generation, ImageFlags, ImageKind, ImageParts, Op,
};
use rgcn_mir::{Lanes, Order, Stage};
use smallvec::SmallVec;

use super::buffer::OFF;
use super::{Builder, Result, atomics};
use crate::dag::{NodeId, Nodes, Output, Place, Template};
use crate::expand::Width;

/// The fewest addresses for which the longer encoding is used, unless the input says otherwise.
const DEFAULT_NSA_THRESHOLD: u32 = 3;

const PARTS: [(Modifiers, ImageParts); 9] = [
    (Modifiers::COMPARE, ImageParts::C),
    (Modifiers::BIAS, ImageParts::B),
    (Modifiers::LOD, ImageParts::L),
    (Modifiers::LOD_ZERO, ImageParts::LZ),
    (Modifiers::DERIVATIVES, ImageParts::D),
    (Modifiers::COARSE_DERIVATIVES, ImageParts::CD),
    (Modifiers::CLAMP, ImageParts::CL),
    (Modifiers::OFFSET, ImageParts::O),
    (Modifiers::MIP, ImageParts::MIP),
];

type Arguments = SmallVec<[(NodeId, Place); 8]>;

impl Builder<'_> {
    pub(super) fn image(&mut self, value: Value, image: Image) -> Result {
        let places = image.operands();
        let is_half = |place: Option<usize>| {
            place.is_some_and(|place| self.types.bits(self.operand_type(value, place)) == 16)
        };
        let half_addresses = is_half(places.coordinates.clone().next().or(places.lod));
        let half_gradients = is_half(places.gradients.clone().next());
        if half_addresses && !self.target.has_a16() {
            return self.not_on_target("16-bit image addresses");
        }
        if !places.gradients.is_empty()
            && half_gradients != half_addresses
            && !self.target.has_g16()
        {
            return self.not_on_target("image gradients of another size than the coordinates");
        }
        let op = self.image_op(value, image, half_gradients && self.target.has_g16())?;

        let writes = matches!(image.op, ImageOp::Store | ImageOp::Atomic(_));
        let failure = self.function.immediate(value, places.texture_fail);
        let mut mods = isa::Image {
            dmask: places.dmask.map_or(0, |place| self.function.immediate(value, place) as u8 & 15),
            dim: Dim::ALL[image.dim as usize],
            cache: self.cache_operand(self.function.immediate(value, places.cache_policy), writes),
            flags: ImageFlags::empty(),
        };
        let is_unnormalised = places.unorm.map_or(!self.target.since(Generation::Gfx12), |place| {
            self.function.immediate(value, place) != 0
        });
        mods.flags.set(ImageFlags::UNORM, is_unnormalised);
        mods.flags.set(ImageFlags::A16, half_addresses);
        mods.flags.set(ImageFlags::TFE, failure & 1 != 0);
        // Only a sampler can warn of a level, and gfx12 has the bit only there.
        let can_warn = places.sampler.is_some() || !self.target.since(Generation::Gfx12);
        if failure == 2 && !can_warn {
            return self.not_on_target("level warning without a sampler");
        }
        mods.flags.set(ImageFlags::LWE, failure & 2 != 0 && can_warn);

        let (data, dwords) = self.image_data(value, image, &mut mods)?;
        let sampler = places.sampler.map(|place| self.packed_operand(value, place)).transpose()?;
        let descriptor = self.packed_operand(value, places.resource)?;
        mods.flags.set(ImageFlags::R128, self.dag[descriptor].dwords == 4);
        let mut args = Arguments::from_slice(&[
            data,
            (descriptor, Place::Descriptor),
            sampler.map_or(OFF, |sampler| (sampler, Place::Descriptor)),
        ]);
        let addresses = self.image_addresses(value, &places, half_gradients, half_addresses)?;
        self.push_addresses(&addresses, image.has_sampler(), &mut args);

        let mut template = self.order_resource_access(
            Template::new(op, mods),
            op,
            self.function[value].flags.contains(ir::Flags::VOLATILE),
        );
        if matches!(image.op, ImageOp::GetResInfo | ImageOp::GetLod) {
            template.order = Order::FREE;
        }
        if image.has_implicit_lod() {
            template.output = Output::PerLane;
            template.lanes = if self.out.interface.stage == Stage::Pixel {
                Lanes::QuadOperands
            } else {
                Lanes::Any
            };
        }
        let result = self.dag.machine(template, dwords, &args);
        match (image.op, self.types.fields(self.function.ty(value))) {
            (ImageOp::Store, _) => Ok(()),
            (ImageOp::Atomic(_), _) => self.define_packed(value, result),
            (_, [texels, _]) => self.define_channels(value, texels.ty, result, true),
            _ => self.define_channels(value, self.function.ty(value), result, false),
        }
    }

    fn image_op(&self, value: Value, image: Image, half_gradients: bool) -> Result<Op> {
        let mut parts: ImageParts = PARTS
            .iter()
            .filter(|part| image.modifiers.contains(part.0))
            .map(|part| part.1)
            .collect();
        parts.set(ImageParts::G16, half_gradients);
        let op = match image.op {
            _ if image.modifiers.contains(Modifiers::NO_RETURN) => {
                return self.unsupported("a sample with no result");
            }
            ImageOp::Sample => Op::image(ImageKind::Sample, parts),
            ImageOp::Gather4 => Op::image(ImageKind::Gather4, parts),
            ImageOp::GetLod => Op::image(ImageKind::GetLod, parts),
            ImageOp::Load => Op::image(ImageKind::Load, parts),
            ImageOp::MsaaLoad => Op::image(ImageKind::MsaaLoad, parts),
            ImageOp::Store => Op::image(ImageKind::Store, parts),
            ImageOp::GetResInfo => Op::image(ImageKind::GetResinfo, ImageParts::empty()),
            // One instruction serves both sizes, which the mask tells apart.
            ImageOp::Atomic(op) => match atomics::instructions(
                op,
                if op.is_float() { self.function.ty(value) } else { Type::I32 },
                32,
            ) {
                Some((_, Access::AtomicAddF32)) => {
                    Op::with_access(Format::Image, Access::AtomicAddFlt)
                }
                found => found.and_then(|(_, access)| Op::with_access(Format::Image, access)),
            },
        };
        op.map_or_else(|| self.not_on_target("such image instruction"), |op| self.require(op))
    }

    /// The data operand and the size of the result. Sets the mask and `d16` to suit them.
    fn image_data(
        &mut self,
        value: Value,
        image: Image,
        mods: &mut isa::Image,
    ) -> Result<((NodeId, Place), u8)> {
        let whole = self.function.ty(value);
        let ty = match (image.op, self.types.fields(whole)) {
            (ImageOp::Atomic(op), _) => {
                let (data, dwords) = self.atomic_data(value, op)?;
                if self.dag[data].dwords > 4 {
                    return self.unsupported("an image atomic of more than 64 bits");
                }
                (mods.dmask, mods.cache) =
                    ((1 << self.dag[data].dwords) - 1, mods.cache - Cache::GLC);
                return Ok(((data, Place::Tied), dwords));
            }
            (ImageOp::Store, _) => self.operand_type(value, 0),
            (_, [texels, _]) => texels.ty,
            _ => whole,
        };
        self.channel_layout(ty)?;
        let is_half = self.width(ty)? == Width(16);
        mods.flags.set(ImageFlags::D16, is_half);
        mods.dmask = mods.dmask.max(u8::from(image.op != ImageOp::Store));
        let gathers = matches!(image.op, ImageOp::Gather4 | ImageOp::MsaaLoad);
        if gathers && !mods.dmask.is_power_of_two() {
            return self.error("the mask of a gather must have one bit set");
        }
        let channels = if gathers { 4 } else { mods.dmask.count_ones().max(1) as usize };
        if image.op == ImageOp::Store {
            return Ok((
                (self.channel_data(self.function.operands(value)[0], channels)?, Place::Vector),
                0,
            ));
        }

        let dwords = self.channel_dwords(channels, is_half);
        if !mods.flags.intersects(ImageFlags::TFE | ImageFlags::LWE) {
            return Ok((OFF, dwords));
        }
        // A fetch that fails writes nothing, so the result starts as zeros.
        Ok(((self.dag.integer(Width(32 * u32::from(dwords + 1)), 0), Place::Tied), dwords + 1))
    }

    fn channel_dwords(&self, channels: usize, is_half: bool) -> u8 {
        channels.div_ceil(if is_half && !self.target.has_unpacked_d16() { 2 } else { 1 }) as u8
    }

    /// The channels of a texel type, and the dwords that they take.
    pub(super) fn channel_layout(&self, ty: Type) -> Result<(usize, u8)> {
        match (self.width(ty)?.0, self.types.lanes(ty) as usize) {
            (16, _) if !self.target.has_d16_images() => self.not_on_target("16-bit texels"),
            (bits @ (16 | 32), channels @ ..=4) => {
                Ok((channels, self.channel_dwords(channels, bits == 16)))
            }
            (64, channels @ ..=2) => Ok((2 * channels, 2 * channels as u8)),
            _ => self.unsupported(format_args!("a texel of type `{}`", self.types.display(ty))),
        }
    }

    pub(super) fn channel_data(&mut self, data: Value, channels: usize) -> Result<NodeId> {
        let is_half = self.width(self.function.ty(data))? == Width(16);
        let mut dwords = if is_half && self.target.has_unpacked_d16() {
            self.parts(data)?
        } else {
            self.dwords_of(data)?
        };
        dwords.resize(self.channel_dwords(channels, is_half).into(), NodeId::UNDEF);
        Ok(self.dag.join(&dwords))
    }

    /// Defines a texel, followed by the last dword if the value has a status.
    pub(super) fn define_channels(
        &mut self,
        value: Value,
        ty: Type,
        result: NodeId,
        has_status: bool,
    ) -> Result {
        if !has_status
            && self.types.scalar_bits(ty) == 32
            && self.types.lanes(ty) == self.dag[result].dwords.into()
        {
            return self.define_packed(value, result);
        }
        let mut dwords = self.dag.dwords(result);
        let status = if has_status { dwords.pop() } else { None };
        dwords.resize(8, NodeId::UNDEF);
        let mut parts = match self.width(ty)? == Width(16) && self.target.has_unpacked_d16() {
            true => Nodes::from_slice(&dwords[..self.types.lanes(ty) as usize]),
            false => self.unpack(ty, &dwords)?,
        };
        parts.extend(status);
        self.define_parts(value, &parts)
    }

    /// The dwords of the address. Halves share one only within a gradient or the coordinates.
    fn image_addresses(
        &mut self,
        value: Value,
        places: &ImageOperands,
        half_gradients: bool,
        half_addresses: bool,
    ) -> Result<Nodes> {
        let mut dwords = Nodes::new();
        for place in [places.offset, places.bias, places.compare].into_iter().flatten() {
            dwords.push(self.operand(value, place)?);
        }
        let middle = places.gradients.start + places.gradients.len() / 2;
        let groups = [
            ((places.gradients.start..middle).chain(None), half_gradients),
            ((middle..places.gradients.end).chain(None), half_gradients),
            (places.coordinates.clone().chain(places.lod), half_addresses),
        ];
        for (group, is_half) in groups {
            let elements =
                group.map(|place| self.operand(value, place)).collect::<Result<Nodes>>()?;
            dwords.extend(self.dag.pack_elements(&elements, Width(if is_half { 16 } else { 32 })));
        }
        Ok(dwords)
    }

    /// As many addresses as the encoding allows go in any registers, and the rest in a range.
    fn push_addresses(&mut self, addresses: &[NodeId], has_sampler: bool, args: &mut Arguments) {
        let threshold = self.function.attributes.nsa_threshold.unwrap_or(DEFAULT_NSA_THRESHOLD);
        let limit = self.target.nsa_limit(has_sampler);
        let separate = match addresses.len() {
            count if count < threshold as usize && !self.target.since(Generation::Gfx12) => 0,
            count if count <= limit => count - 1,
            _ if self.target.has_partial_nsa() => limit - 1,
            _ => 0,
        };
        args.extend(addresses[..separate].iter().map(|&address| (address, Place::Vector)));
        let mut range = Nodes::from_slice(&addresses[separate..]);
        if range.len() > 12 {
            range.resize(16, NodeId::UNDEF);
        }
        args.push((self.dag.join(&range), Place::Vector));
    }

    pub(super) fn intersect_ray(&mut self, value: Value) -> Result {
        let operands = self.function.operands(value);
        let (node, extent, origin) =
            (self.operand(value, 0)?, self.operand(value, 1)?, self.packed_operand(value, 2)?);
        let op = self.require(if self.dag[node].dwords == 2 {
            Op::ImageBvh64IntersectRay
        } else {
            Op::ImageBvhIntersectRay
        })?;
        let (direction, inverse) = (self.parts(operands[3])?, self.parts(operands[4])?);
        if [self.dag[origin].dwords.into(), direction.len(), inverse.len()] != [3; 3] {
            return self.error("a ray has three coordinates");
        }

        let (is_half, is_grouped) = (
            self.types.scalar(self.function.ty(operands[3])) == Type::F16,
            self.target.since(Generation::Gfx11),
        );
        let mut groups = Nodes::from_slice(&[node, extent, origin]);
        if is_half {
            let halves: Nodes = match is_grouped {
                true => direction.iter().zip(&inverse).flat_map(|(&a, &b)| [a, b]).collect(),
                false => direction.into_iter().chain(inverse).collect(),
            };
            let dwords = self.dag.pack_elements(&halves, Width(16));
            groups.push(self.dag.join(&dwords));
        } else {
            groups.extend([self.dag.join(&direction), self.dag.join(&inverse)]);
        }

        let mut args =
            Arguments::from_slice(&[OFF, (self.packed_operand(value, 5)?, Place::Descriptor), OFF]);
        if is_grouped {
            args.extend(groups.into_iter().map(|group| (group, Place::Vector)));
        } else {
            let dwords: Nodes =
                groups.into_iter().flat_map(|group| self.dag.dwords(group)).collect();
            self.push_addresses(&dwords, false, &mut args);
        }
        let mut flags = if self.target.since(Generation::Gfx12) {
            ImageFlags::R128
        } else {
            ImageFlags::UNORM | ImageFlags::R128
        };
        flags.set(ImageFlags::A16, is_half);
        let template = self.order_resource_access(
            Template::new(op, isa::Image { dmask: 15, flags, ..Default::default() }),
            op,
            false,
        );
        let result = self.dag.machine(template, 4, &args);
        self.define_packed(value, result)
    }
}
