//! Moves integer work on uniform values to the scalar unit, though its inputs are in VGPRs.
//!
//! The uniform nodes that the scalar unit could compute fall into connected webs. A web moves as a
//! whole, if that saves more than the `v_readfirstlane` for each input costs.

use cranelift_entity::EntityRef;
use rgcn_isa::Op;

use super::classes::has_scalar_form;
use super::{Analysis, Class, Traits, scalar_compare};
use crate::dag::{Dag, Kind, NodeId, Ty};

/// What a web must save beyond its fetches: the scalar unit waits for them, and a result may have
/// to be copied back.
const LEAST_GAIN: i32 = 2;

#[derive(Clone, Copy, Default)]
struct Link {
    /// For a member, another in its web, or itself at the root.
    parent: Option<NodeId>,
    /// At a root, what moving the web saves.
    gain: i32,
    /// For an input, the last block that fetched it.
    fetched_in: Option<u32>,
}

#[derive(Default)]
pub struct Webs {
    /// Each with the cycles that it takes on the vector unit.
    members: Vec<(NodeId, i32)>,
    total_cycles: i32,
    links: Vec<Link>,
}

/// What a node costs the vector unit, if the scalar unit can do it instead.
#[inline]
fn vector_cycles(dag: &Dag, id: NodeId) -> Option<i32> {
    use Kind::*;
    let node = &dag[id];
    let cycles = match node.kind {
        _ if !matches!(node.ty, Ty::I32 | Ty::I64 | Ty::Bool) => return None,
        Compare(op) => scalar_compare(op, &dag.target).map(|_| 1)?,
        _ if node.ty == Ty::Bool => return None,
        Phi | Select => 0,
        // A load can extend its result.
        Field(field) if field.signed && matches!(dag[node.args[0]].kind, Load(_)) => return None,
        Add | Sub | And | Or | Xor | Shl | LShr | AShr | Field(_) => node.dwords.into(),
        UMin | UMax | SMin | SMax => 1,
        Mul => 4,
        MulHiU | MulHiS if dag.target.has(Op::SMulHiU32) => 4,
        Valu(op, mods) if !mods.clamp() && has_scalar_form(op, &dag.target) => 1,
        _ => return None,
    };
    Some(cycles)
}

impl Webs {
    pub fn clear(&mut self) {
        self.members.clear();
        self.total_cycles = 0;
    }

    /// Takes note of a node that has turned out uniform.
    #[inline]
    pub fn offer(&mut self, dag: &Dag, id: NodeId) {
        if let Some(cycles) = vector_cycles(dag, id) {
            self.members.push((id, cycles));
            self.total_cycles += cycles;
        }
    }

    fn link(&mut self, id: NodeId) -> &mut Link {
        &mut self.links[id.index()]
    }

    fn root(&mut self, mut id: NodeId) -> NodeId {
        while let Some(parent) = self.link(id).parent.filter(|&parent| parent != id) {
            self.link(id).parent = self.link(parent).parent;
            id = parent;
        }
        id
    }

    fn connect(&mut self, member: NodeId, arg: NodeId, block: u32) {
        let root = self.root(member);
        if self.link(arg).parent.is_some() {
            let other = self.root(arg);
            let gain = std::mem::take(&mut self.link(other).gain);
            self.link(root).gain += gain;
            self.link(other).parent = Some(root);
        } else if self.link(arg).fetched_in.replace(block) != Some(block) {
            self.link(root).gain -= 1;
        }
    }
}

impl Analysis {
    /// Tells whether any web moves.
    pub(super) fn choose_fetches(&mut self, dag: &Dag) -> bool {
        let (webs, facts) = (&mut self.webs, &mut self.facts);
        if webs.total_cycles <= LEAST_GAIN {
            return false;
        }
        let is_uniform = |id: NodeId| facts[id.index()].class == Class::Uniform;
        webs.members.retain(|member| is_uniform(member.0));
        webs.links.clear();
        webs.links.resize(dag.nodes.len(), Link::default());
        for &(id, gain) in &webs.members {
            webs.links[id.index()] = Link { parent: Some(id), gain, fetched_in: None };
        }
        for index in 0..webs.members.len() {
            let member = webs.members[index].0;
            for &arg in dag.args(member) {
                for part in (0..dag[arg].dwords).map(|dword| dag.locate(arg, dword).0) {
                    let whole = dag[part].args[0];
                    let is_half =
                        matches!(dag[part].kind, Kind::Extract(_)) && dag[whole].ty == Ty::I64;
                    if is_uniform(part) {
                        webs.connect(member, if is_half { whole } else { part }, dag[member].block);
                    }
                }
            }
        }

        let mut moves_any = false;
        for index in 0..webs.members.len() {
            let member = webs.members[index].0;
            let root = webs.root(member);
            if webs.link(root).gain >= LEAST_GAIN {
                facts[member.index()].traits |= Traits::FETCHES;
                moves_any = true;
            }
        }
        moves_any
    }
}
