//! What a wave does to LDS as a whole: loads that go straight there, and counters.

use rgcn_frontend::{AddressSpace, Intrinsic};

use super::address::Address;
use super::operation::{Evaluated, Operation};
use super::word::{Word, Words};
use crate::model::buffer::{BufferAddress, Descriptor};
use crate::model::lanes::{self, LANES};

impl Operation<'_, '_, '_> {
    pub fn direct_intrinsic(&mut self, intrinsic: Intrinsic) -> Option<Evaluated> {
        use Intrinsic::*;
        Some(match intrinsic {
            LoadToLds | RawBufferLoadLds | StructBufferLoadLds => self.load_to_lds(intrinsic),
            DsAppend => self.count_lanes(u32::wrapping_add),
            DsConsume => self.count_lanes(u32::wrapping_sub),
            _ => return None,
        })
    }

    fn load_to_lds(&mut self, intrinsic: Intrinsic) -> Evaluated {
        let (lanes, bytes) = (self.live(), self.immediate(2));
        let offset = self.immediate(self.arguments.len() - 2);
        let Some(base) = self.word(1).uniform(lanes) else {
            return self.undefined("a load to a place in LDS that differs between lanes");
        };
        let first = (base as u32).wrapping_add(offset);
        self.arguments[1] =
            Word::build(lanes, |lane| Some(first.wrapping_add(4 * lane as u32).into())).alone();
        let targets = self.addresses(1, lanes, 4, |_| 4)?;

        let mut sources = [Address::Nowhere; LANES];
        if intrinsic == Intrinsic::LoadToLds {
            sources = self.addresses(0, lanes, 1, |_| bytes.into())?;
        } else {
            let (descriptors, first) =
                (self.cut(0, 32), 3 + usize::from(intrinsic == Intrinsic::StructBufferLoadLds));
            let source = |lane: usize| {
                let operand = |index: usize| Some(self.word(index).get(lane)? as u32);
                let index = if first > 3 { Some(operand(3)?) } else { None };
                let address = BufferAddress {
                    index,
                    offset: operand(first)?,
                    scalar_offset: operand(first + 1)?,
                };
                Some(Address::Buffer(Descriptor(Self::descriptor(&descriptors, lane)?), address))
            };
            lanes::each(lanes)
                .for_each(|lane| sources[lane] = source(lane).unwrap_or(Address::Nowhere));
        }
        for lane in lanes::each(lanes) {
            let value = match sources[lane] {
                Address::Plain(at) => self.read(at.plus(offset as i32 as u64), bytes, 0, lane),
                source => source.part(offset, bytes).and_then(|at| self.read(at, bytes, 0, lane)),
            };
            targets[lane].part(0, 4).inspect(|&at| self.write(at, 4, value, lane, false));
        }
        Ok(Words::new())
    }

    /// Changes a counter by the number of lanes, and gives each of them its old value.
    fn count_lanes(&mut self, change: fn(u32, u32) -> u32) -> Evaluated {
        let lanes = self.live();
        if self.space(0) != AddressSpace::LOCAL || self.word(0).uniform(lanes).is_none() {
            return self.unsupported("a counter that is not at one place in LDS");
        }
        let lane = lanes.trailing_zeros() as usize;
        let at = self.addresses(0, lanes, 4, |_| 4)?[lane].part(0, 4).expect("it is in LDS");
        let old = self.read(at, 4, 0, lane);
        self.write(at, 4, old.map(|old| change(old as u32, lanes.count_ones()).into()), lane, true);
        Ok(Word::build(lanes, |_| old).alone())
    }
}
