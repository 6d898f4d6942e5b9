//! Scalar loads.

use rgcn_isa::{Generation, Inst};

use super::Context;
use crate::machine::wave::Wave;
use crate::model::bits::signed;
use crate::model::buffer::Descriptor;
use crate::model::lanes::LANES;
use crate::model::memory::Place;

pub struct ScalarLoad {
    is_buffer: bool,
    /// The size of each register's load.
    bytes: u32,
    is_signed: bool,
}

impl ScalarLoad {
    pub fn new(inst: &Inst) -> Option<ScalarLoad> {
        let (family, size) = inst.op.name().split_once("load_")?;
        let bytes = match size {
            "i8" | "u8" => 1,
            "i16" | "u16" => 2,
            _ => 4,
        };
        let load = ScalarLoad {
            is_buffer: family == "s_buffer_",
            bytes,
            is_signed: size.starts_with('i'),
        };
        (family != "s_scratch_").then_some(load)
    }

    pub fn execute(&self, inst: &Inst, wave: &mut Wave, context: &mut Context) {
        // The hardware drops the low bits of each part of the address, and not of their sum.
        let aligned = |part: u64| part & !u64::from(self.bytes - 1);
        let immediate = aligned(i64::from(inst.mods.memory().offset) as u64);
        let offset = aligned(wave.dword(inst.src(1)).into()).wrapping_add(immediate);
        let (base, descriptor) =
            (aligned(wave.pair(inst.src(0))), Descriptor(wave.words(inst.src(0))));
        let is_coherent =
            !inst.mods.memory().cache.is_empty() && wave.target.since(Generation::Gfx8);

        for index in 0..inst.def(0).dwords() {
            let offset = offset.wrapping_add(4 * u64::from(index));
            let at = if self.is_buffer {
                descriptor.locate_scalar(offset)
            } else {
                Some(Place::global(base.wrapping_add(offset)))
            };
            let value = at
                .and_then(|at| at.align_down(self.bytes).pieces(self.bytes).next())
                .map_or(0, |piece| {
                    // The scalar cache does not see the wave's own vector stores.
                    let cell = context.world.memory.cell(piece.dword);
                    let is_stale = cell.written != 0
                        && cell.origin.thread as usize / LANES == wave.index
                        && !is_coherent;
                    piece.read(if is_stale { cell.initial } else { cell.value })
                });
            let value = if self.is_signed { signed(value, 8 * self.bytes) as u64 } else { value };
            wave.set_scalar(inst.def(0).dword(index), value);
        }
    }
}
