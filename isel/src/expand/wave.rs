//! Reductions and running sums over the active lanes of a wave.

use rgcn_isa::{Dpp, Ds, Mods, Op, Valu};

use super::Width;
use crate::dag::{Dag, Kind, NodeId, Output, Place, Template, Ty};

/// The offset of a `ds_swizzle` that reads the lane whose number differs in the given bits.
fn exchange(bits: u16) -> Ds {
    Ds::at(bits << 10 | 0x1f)
}

impl Dag {
    /// A butterfly within each 32 lanes, with the inactive ones holding what changes nothing.
    pub fn reduce_wave(&mut self, kind: Kind, width: Width, value: NodeId) -> NodeId {
        let neutral = match kind {
            Kind::And | Kind::UMin => self.extreme(width, false, true),
            Kind::SMin | Kind::SMax => self.extreme(width, true, kind == Kind::SMin),
            _ => self.integer(width, 0),
        };
        let mut partial = self.map_dwords([value, neutral], |dag, args| {
            dag.push(Kind::SetInactive, Ty::I32, 1, &args)
        });
        for bit in [1, 2, 4, 8, 16] {
            let template = Template::new(Op::DsSwizzleB32, exchange(bit)).giving(Output::PerLane);
            let other = self.map_dwords([partial], |dag, [dword]| {
                dag.machine(template, 1, &[(dword, Place::Neighbours)])
            });
            partial = self.arithmetic(kind, width, partial, other);
        }

        let mut total = self.read_lane(partial, 0);
        if self.target.is_wave64() {
            let upper = self.read_lane(partial, 32);
            total = self.arithmetic(kind, width, total, upper);
        }
        self.map_dwords([total], |dag, [dword]| dag.leave_whole_wave(dword))
    }

    fn leave_whole_wave(&mut self, uniform: NodeId) -> NodeId {
        let everywhere = self.push(Kind::Strict(true), Ty::I32, 1, &[uniform]);
        self.push(Kind::FirstLane, Ty::I32, 1, &[everywhere])
    }

    /// The sum of a dword over the active lanes up to and including each, and over all of them.
    pub fn running_sum(&mut self, value: NodeId) -> (NodeId, NodeId) {
        const ROW: u32 = 16;
        const SAME_LANE: u16 = 0b11_10_01_00;
        let add =
            |dpp| Template::new(Op::VAddNcU32, Mods::Dpp(Valu::NONE, dpp)).giving(Output::PerLane);
        let mut sum = self.push(Kind::SetInactive, Ty::I32, 1, &[value, NodeId::ZERO]);
        for distance in [1, 2, 4, 8] {
            let template = add(Dpp::new(Dpp::ROW_SHR + distance, 15, 15, true));
            sum = self.machine(template, 1, &[(sum, Place::Neighbours), (sum, Place::Vector)]);
        }
        for row in 1..self.target.wave_size() / ROW {
            let before = self.read_lane(sum, row * ROW - 1);
            let args = [(before, Place::Vector), (sum, Place::Vector), (sum, Place::TiedUnseen)];
            sum = self.machine(add(Dpp::new(SAME_LANE, 1 << row, 15, false)), 1, &args);
        }
        let total = self.read_lane(sum, self.target.wave_size() - 1);
        (self.push(Kind::Strict(true), Ty::I32, 1, &[sum]), self.leave_whole_wave(total))
    }

    fn read_lane(&mut self, value: NodeId, lane: u32) -> NodeId {
        let (template, lane) =
            (Template::bare(Op::VReadlaneB32).giving(Output::Scalar), self.constant(lane));
        self.map_dwords([value], |dag, [dword]| {
            dag.machine(template, 1, &[(dword, Place::Neighbours), (lane, Place::Scalar)])
        })
    }
}
