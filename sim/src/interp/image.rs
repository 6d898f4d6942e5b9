//! The image intrinsics.

use rgcn_frontend::intrinsic::{ImageOp, ImageOperands, Modifiers};
use rgcn_frontend::{AtomicOp, Image};
use rgcn_isa::Generation;

use super::address::{Address, Addresses};
use super::operation::{Evaluated, Operation};
use super::word::{Word, Words, gather};
use crate::model::image::{Access, Lookup, Shape, channels, widen};
use crate::model::lanes::{self, LANES};

impl Operation<'_, '_, '_> {
    /// An address operand, widened to 32 bits.
    fn address_operand(&self, operand: usize, lane: usize) -> Option<u32> {
        let bits = self.word(operand).get(lane)?;
        Some(if self.width(operand).0 == 16 {
            widen(bits, self.types().is_float(self.operand_type(operand)))
        } else {
            bits as u32
        })
    }

    /// `None` if anything that selects the texel is undefined.
    fn lookup(
        &self,
        image: Image,
        at: &ImageOperands,
        template: &Lookup,
        descriptors: &[Words; 2],
        lane: usize,
    ) -> Option<Lookup> {
        let operand = |index: usize| self.address_operand(index, lane);
        let optional =
            |index: Option<usize>| index.map_or(Some(None), |index| operand(index).map(Some));
        let mut lookup = Lookup {
            image: Self::descriptor(&descriptors[0], lane)?,
            sampler: Self::descriptor(&descriptors[1], lane)?,
            offset: optional(at.offset)?.unwrap_or(0),
            bias: optional(at.bias)?.unwrap_or(0),
            compare: optional(at.compare)?,
            ..template.clone()
        };
        if image.modifiers.contains(Modifiers::CLAMP) {
            lookup.least_level = optional(at.lod)?;
        } else {
            lookup.level = optional(at.lod)?.unwrap_or(0);
        }
        for (axis, index) in at.coordinates.clone().enumerate() {
            lookup.coordinates[axis] = operand(index)?;
        }
        let axes = lookup.shape.gradients();
        for (position, index) in at.gradients.clone().enumerate() {
            lookup.gradients[position / axes][position % axes] = operand(index)?;
        }

        if image.has_implicit_lod() {
            let coordinate =
                |lane: usize, axis: usize| self.address_operand(at.coordinates.start + axis, lane);
            let is_whole = |lane: usize| {
                lanes::has(self.lanes, lane)
                    && (0..axes).all(|axis| coordinate(lane, axis).is_some())
            };
            (lane & !3..(lane & !3) + 3).all(is_whole).then_some(())?;
            lookup.differentiate(lane, |lane, axis| coordinate(lane, axis).unwrap_or(0));
        }
        Some(lookup)
    }

    fn texel_addresses(&mut self, image: Image, template: &Lookup, lanes: u64) -> Addresses {
        let at = image.operands();
        let descriptors = [
            self.cut(at.resource, 32),
            at.sampler.map_or(Words::new(), |operand| self.cut(operand, 32)),
        ];
        let needs_one_shape = !self.interpreter.target.since(Generation::Gfx10);
        let mut addresses = [Address::Nowhere; LANES];
        for lane in lanes::each(lanes) {
            let declared = Self::descriptor(&descriptors[0], lane)
                .is_some_and(|words| self.run.world.images.declare(words, template.shape));
            if let Some(lookup) = self
                .lookup(image, &at, template, &descriptors, lane)
                .filter(|_| declared || !needs_one_shape)
            {
                addresses[lane] = Address::Plain(lookup.place());
            }
        }
        addresses
    }

    pub fn image(&mut self, image: Image) -> Evaluated {
        let at = image.operands();
        let dmask = at.dmask.map_or(1, |operand| self.immediate(operand) & 15);
        let access = match image.op {
            ImageOp::Sample => Access::Sample,
            ImageOp::Gather4 => Access::Gather(dmask.trailing_zeros() as u8),
            ImageOp::MsaaLoad => Access::Samples(dmask.trailing_zeros() as u8),
            ImageOp::GetLod => Access::LevelOfDetail,
            ImageOp::GetResInfo => Access::Size,
            ImageOp::Load | ImageOp::Store | ImageOp::Atomic(_) => Access::Texel,
        };
        let writes = !at.data.is_empty();
        let leaves = self.leaves(if writes { self.operand_type(0) } else { self.texel_type() });
        let template = Lookup {
            unnormalised: at.unorm.is_some_and(|operand| self.immediate(operand) != 0),
            d16: leaves.first().is_some_and(|leaf| leaf.bits == 16)
                && !matches!(image.op, ImageOp::Atomic(_)),
            ..Lookup::new(access, Shape::from_code(image.dim as u32))
        };
        let lanes = if writes { self.live() } else { self.lanes };
        let addresses = self.texel_addresses(image, &template, lanes);
        if writes && lanes::each(lanes).any(|lane| matches!(addresses[lane], Address::Nowhere)) {
            return self.undefined("a store to an undefined texel");
        }
        let channel_place = |lane: usize, channel: u64| match addresses[lane] {
            Address::Plain(place) => Some(place.plus(4 * channel)),
            _ => None,
        };

        let mut selected = channels(access, dmask);
        match image.op {
            ImageOp::Atomic(op) => {
                self.update(op, &addresses, lanes, 0, (op == AtomicOp::CmpSwap).then_some(1))
            }
            ImageOp::Store => {
                for (index, channel) in selected.enumerate() {
                    let word = self.arguments[0].get(index).cloned();
                    for (lane, at) in lanes::each(lanes)
                        .filter_map(|lane| Some((lane, channel_place(lane, channel)?)))
                    {
                        self.write(
                            at,
                            leaves[0].bytes(),
                            word.as_ref().and_then(|word| word.get(lane)),
                            lane,
                            false,
                        );
                    }
                }
                Ok(Words::new())
            }
            _ => {
                let texel = gather(leaves.iter().map(|leaf| {
                    let channel = selected.next().filter(|_| dmask != 0);
                    Word::build(lanes, |lane| {
                        self.read(
                            channel_place(lane, channel?)?,
                            leaf.bytes(),
                            leaf.offset as usize / 8,
                            lane,
                        )
                    })
                }));
                Ok(self.with_status(texel))
            }
        }
    }
}
