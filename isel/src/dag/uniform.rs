//! What can be said about uniformity while the graph is still being built.

use rgcn_isa::Op;
use rgcn_mir::Input;
use smallvec::SmallVec;

use super::{Dag, Kind, NodeId, Output, Space};

const MOST_NODES: usize = 48;

impl Dag {
    /// A guess, from the nearest part of the graph so far, that all lanes have the same value.
    pub fn looks_uniform(&self, id: NodeId) -> bool {
        self.all_sources(id, |id| !self.varies_by_itself(id))
    }

    /// Whether all lanes have the same value, whatever the control flow turns out to be.
    pub fn is_surely_uniform(&self, id: NodeId) -> bool {
        use Kind::*;
        self.all_sources(id, |id| match self[id].kind {
            Input(_) | Load(_) => !self.varies_by_itself(id),
            Const(_) | Concat | Extract(_) | Symbol(_) | PcRelative(_) | FirstLane => true,
            Add | Sub | Mul | And | Or | Shl | LShr | AShr | Field(_) => true,
            _ => false,
        })
    }

    fn varies_by_itself(&self, id: NodeId) -> bool {
        match self[id].kind {
            Kind::Input(index) => {
                matches!(self.inputs[index as usize], Input::At(at) if at.is_vgpr())
            }
            Kind::Load(index) => {
                matches!(self.accesses[index as usize].space, Space::Private | Space::Flat)
            }
            Kind::Machine(index) => self.templates[index as usize].output == Output::PerLane,
            kind => matches!(kind, Kind::Atomic(_) | Kind::Valu(Op::VMbcntLoU32B32, _)),
        }
    }

    /// Whether a value and all that it comes from pass a test, and are few.
    fn all_sources(&self, id: NodeId, passes: impl Fn(NodeId) -> bool) -> bool {
        let mut seen = SmallVec::<[NodeId; MOST_NODES]>::from_slice(&[id]);
        let mut next = 0;
        while let Some(&id) = seen.get(next) {
            if !passes(id) || seen.len() > MOST_NODES {
                return false;
            }
            for &arg in self.args(id) {
                if !seen.contains(&arg) && self[id].kind != Kind::FirstLane {
                    seen.push(arg);
                }
            }
            next += 1;
        }
        true
    }
}
