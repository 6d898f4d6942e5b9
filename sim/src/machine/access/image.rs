//! Image instructions.

use rgcn_isa::{Generation, ImageFlags, Inst};

use super::transfer::{ChannelLayout, Data, Part, Transfer, atomic};
use super::{Context, refuse_helpers};
use crate::machine::Problem;
use crate::machine::wave::Wave;
use crate::model::atomic::Atomic;
use crate::model::float::Format;
use crate::model::image::{Access, Lookup, Shape, channels, widen};
use crate::model::lanes;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Read,
    Store,
    Atomic(Atomic),
}

/// What the words of the mnemonic say.
pub struct ImageAccess {
    access: Access,
    direction: Direction,
    offset: bool,
    bias: bool,
    compare: bool,
    gradients: bool,
    short_gradients: bool,
    level: bool,
    least_level: bool,
    implicit_level: bool,
}

/// Hands out one lane's address operands in their order.
struct Addresses<'a> {
    registers: &'a [u32],
    wave: &'a Wave,
    lane: usize,
    /// In halves of a register.
    position: usize,
}

impl Addresses<'_> {
    fn next(&mut self, is_short: bool, is_float: bool) -> Result<u32, Problem> {
        let Some(&register) = self
            .registers
            .get(self.position / 2)
            .filter(|&&number| number < self.wave.vgpr_count())
        else {
            return Problem::rule("it has too few address registers");
        };
        let value = self.wave.vgpr(register)[self.lane] >> (16 * (self.position % 2));
        self.position += if is_short { 1 } else { 2 };
        Ok(if is_short { widen(value.into(), is_float) } else { value })
    }

    /// Goes on with the next whole register.
    fn align(&mut self) {
        self.position = self.position.next_multiple_of(2);
    }
}

impl ImageAccess {
    pub fn new(inst: &Inst) -> Option<ImageAccess> {
        let mnemonic = inst.op.name().strip_prefix("image_")?;
        let words: Vec<&str> = mnemonic.split('_').collect();
        let has = |word| words[1..].contains(&word);
        let channel = inst.mods.image().dmask.trailing_zeros() as u8;
        let (access, direction) = match words[0] {
            _ if has("pck") => return None,
            "load" => (Access::Texel, Direction::Read),
            "store" => (Access::Texel, Direction::Store),
            "atomic" => {
                (Access::Texel, Direction::Atomic(atomic(mnemonic.strip_prefix("atomic_")?)?.0))
            }
            "sample" => (Access::Sample, Direction::Read),
            "gather4" => (Access::Gather(channel), Direction::Read),
            "msaa" => (Access::Samples(channel), Direction::Read),
            "get" => {
                (if has("lod") { Access::LevelOfDetail } else { Access::Size }, Direction::Read)
            }
            _ => return None,
        };
        let (gradients, level) =
            (has("d") || has("cd"), has("l") || has("mip") || access == Access::Size);
        let is_filtered =
            matches!(access, Access::Sample | Access::Gather(_) | Access::LevelOfDetail);
        Some(ImageAccess {
            access,
            direction,
            offset: has("o"),
            bias: has("b"),
            compare: has("c"),
            gradients,
            short_gradients: has("g16"),
            level,
            least_level: has("cl"),
            implicit_level: is_filtered && !gradients && !level && !has("lz"),
        })
    }

    /// Fills in what the address registers of one lane give.
    fn read_address(
        &self,
        mut addresses: Addresses,
        a16: bool,
        lookup: &mut Lookup,
    ) -> Result<(), Problem> {
        let is_float = lookup.has_float_coordinates();
        if self.offset {
            lookup.offset = addresses.next(false, false)?;
        }
        if self.bias {
            lookup.bias = addresses.next(a16, true)?;
            addresses.align();
        }
        if self.compare {
            lookup.compare = Some(addresses.next(false, true)?);
        }
        if self.gradients {
            // Before gfx10 the a16 bit covers the gradients too.
            let is_short = self.short_gradients || (a16 && !addresses.wave.target.has_g16());
            for direction in &mut lookup.gradients {
                for gradient in &mut direction[..lookup.shape.gradients()] {
                    *gradient = addresses.next(is_short, true)?;
                }
                addresses.align();
            }
        }
        if self.access != Access::Size {
            for coordinate in &mut lookup.coordinates[..lookup.shape.coordinates()] {
                *coordinate = addresses.next(a16, is_float)?;
            }
        }
        if self.level {
            lookup.level = addresses.next(a16, is_float)?;
        }
        if self.least_level {
            lookup.least_level = Some(addresses.next(a16, true)?);
        }
        Ok(())
    }

    /// The lookups of all the lanes of each quad that has an active one.
    fn lookups(&self, inst: &Inst, wave: &Wave, context: &Context) -> Result<Vec<Lookup>, Problem> {
        let (modifiers, mut image): (_, [u32; 8]) = (inst.mods.image(), wave.words(inst.src(1)));
        if modifiers.flags.contains(ImageFlags::R128) {
            image[4..].fill(0);
        }
        let shape = match context.world.images.shape(&image) {
            _ if wave.target.since(Generation::Gfx10) => Shape::from_code(modifiers.dim as u32),
            Some(shape) if shape.is_layered() == modifiers.dim.is_layered() => shape,
            // The result is then of no use, and must not be one that the IR could ask for.
            _ => Shape::Line,
        };
        let template = Lookup {
            image,
            sampler: wave.words(inst.src(2)),
            unnormalised: modifiers.flags.contains(ImageFlags::UNORM),
            d16: modifiers.flags.contains(ImageFlags::D16),
            ..Lookup::new(self.access, shape)
        };

        let mut registers: Vec<u32> = inst.uses()[3..]
            .iter()
            .flat_map(|range| range.number()..range.number() + range.dwords())
            .collect();
        if let (false, Some(&first)) = (wave.target.since(Generation::Gfx10), registers.first()) {
            // The encoding does not say how long the range is.
            registers = (first..first + 16).collect();
        }
        let mut lookups = vec![template; wave.size];
        let needed =
            if self.implicit_level { lanes::whole_quads(wave.exec()) } else { wave.exec() };
        for lane in lanes::each(needed) {
            let addresses = Addresses { registers: &registers, wave, lane, position: 0 };
            self.read_address(
                addresses,
                modifiers.flags.contains(ImageFlags::A16),
                &mut lookups[lane],
            )?;
        }
        if self.implicit_level {
            let coordinates: Vec<[u32; 4]> =
                lookups.iter().map(|lookup| lookup.coordinates).collect();
            lanes::each(needed).for_each(|lane| {
                lookups[lane].differentiate(lane, |lane, axis| coordinates[lane][axis])
            });
        }
        Ok(lookups)
    }

    pub fn execute(
        &self,
        inst: &Inst,
        wave: &mut Wave,
        context: &mut Context,
    ) -> Result<(), Problem> {
        let (exec, modifiers) = (wave.exec(), inst.mods.image());
        if self.direction != Direction::Read {
            refuse_helpers(wave, exec)?;
        }
        let lookups = self.lookups(inst, wave, context)?;
        let d16 = modifiers.flags.contains(ImageFlags::D16);
        let layout = ChannelLayout::new(if d16 { Part::Low } else { Part::Whole }, &wave.target);
        let (format, result) = (if d16 { Format::Half } else { Format::Single }, inst.def(0));
        let selected = || (0..).zip(channels(self.access, modifiers.dmask.into()));

        for lane in lanes::each(exec) {
            let (lookup, origin) = (&lookups[lane], wave.origin(context.site, lane));
            let (at, bytes) = (lookup.place(), format.bits() / 8);
            match self.direction {
                Direction::Read if result.is_off() => {}
                Direction::Read => {
                    let texel = context
                        .world
                        .images
                        .texture(&lookup.image)
                        .map(|texture| texture.fetch(lookup));
                    for (index, channel) in selected() {
                        let value = match texel {
                            Some(texel) => format.encode(texel[channel as usize].into()),
                            None => context.world.memory.load(at.plus(4 * channel), bytes),
                        };
                        layout.write(wave, result, index, lane, value);
                    }
                    // The status dword is written only when a fetch fails, which none does here.
                }
                Direction::Store => {
                    for (index, channel) in selected() {
                        let value = layout.read(wave, inst.src(0), index, lane);
                        context.world.memory.store(at.plus(4 * channel), bytes, value, origin);
                    }
                }
                Direction::Atomic(operation) => {
                    let values = if operation == Atomic::CompareSwap { 2 } else { 1 };
                    let transfer = Transfer::Atomic {
                        operation,
                        bytes: 4 * modifiers.dmask.count_ones() / values,
                    };
                    transfer.apply(Data::of(inst, lane, &transfer), wave, context, |_, _| Some(at));
                }
            }
        }
        Ok(())
    }
}
