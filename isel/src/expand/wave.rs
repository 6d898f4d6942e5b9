//! Reductions over the active lanes of a wave.

use rgcn_isa::{Ds, Op};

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
        self.map_dwords([total], |dag, [dword]| {
            let everywhere = dag.push(Kind::Strict(true), Ty::I32, 1, &[dword]);
            dag.push(Kind::FirstLane, Ty::I32, 1, &[everywhere])
        })
    }

    fn read_lane(&mut self, value: NodeId, lane: u32) -> NodeId {
        let (template, lane) =
            (Template::bare(Op::VReadlaneB32).giving(Output::Scalar), self.constant(lane));
        self.map_dwords([value], |dag, [dword]| {
            dag.machine(template, 1, &[(dword, Place::Neighbours), (lane, Place::Scalar)])
        })
    }
}
