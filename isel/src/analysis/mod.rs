//! What selection needs to know about each node: whether it is used, by how many, with which lanes
//! it runs, and whether lanes agree on it.

mod classes;
mod fetch;
mod lanes;

use bitflags::bitflags;
pub use classes::{Class, scalar_compare, scalar_twin};
use cranelift_entity::EntityRef;
use rgcn_mir::{Lanes, Route};

use crate::dag::{Dag, Exit, Flags, Kind, NodeId};

bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Traits: u8 {
        /// Some user is not a float addition, or lies in another block.
        const OUTLIVES_FUSION = 1;
        /// It is worth bringing its uniform arguments from VGPRs, to run on the scalar unit.
        const FETCHES = 1 << 1;
        /// It permutes the lanes of quads that are sure to be whole.
        const PERMUTES_WHOLE_QUADS = 1 << 2;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// Saturates.
    pub uses: u8,
    pub traits: Traits,
    pub class: Class,
    pub lanes: Lanes,
}

impl Facts {
    #[inline]
    fn add_use(&mut self, may_fuse: bool) {
        self.uses = self.uses.saturating_add(1);
        self.traits |= if may_fuse { Traits::empty() } else { Traits::OUTLIVES_FUSION };
    }

    #[inline]
    pub fn has(self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }
}

const EFFECT_USES: u8 = 2;

#[derive(Default)]
pub struct Analysis {
    facts: Vec<Facts>,
    /// The nodes that are used or have an effect, block by block.
    pub order: Vec<NodeId>,
    /// Where each block begins in `order`, and then where the last ends.
    pub block_starts: Vec<u32>,
    pub route: Route,
    /// Whether anything needs helper lanes.
    pub has_quads: bool,
    /// Whether a switch of mode or a kill changes `exec` in the middle of some block.
    pub lanes_change_within_blocks: bool,
    /// The nodes that need other lanes than the active ones, or change which those are.
    lane_nodes: Vec<NodeId>,
    /// The phis and escapes, whose class depends on the route or on later nodes.
    joins: Vec<u32>,
    worklist: Vec<NodeId>,
    webs: fetch::Webs,
}

impl std::ops::Index<NodeId> for Analysis {
    type Output = Facts;

    #[inline]
    fn index(&self, id: NodeId) -> &Facts {
        &self.facts[id.index()]
    }
}

impl Analysis {
    pub fn run(&mut self, dag: &Dag) {
        self.facts.clear();
        self.facts.resize(dag.nodes.len(), Facts::default());
        (self.has_quads, self.lanes_change_within_blocks) = (false, false);
        self.count_uses(dag);
        self.sort_into_blocks(dag);
        self.classify(dag);
        self.mark_lanes(dag);
    }

    pub fn nodes_of(&self, block: u32) -> std::ops::Range<usize> {
        self.block_starts[block as usize] as usize..self.block_starts[block as usize + 1] as usize
    }

    /// Arguments come before their users, so one walk backwards finds nearly all that is used.
    fn count_uses(&mut self, dag: &Dag) {
        self.block_starts.clear();
        self.block_starts.resize(dag.blocks.len() + 1, 0);
        self.lane_nodes.clear();
        for block in &dag.blocks {
            match &block.exit {
                Exit::Branch(condition, _) => self.facts[condition.index()].add_use(false),
                Exit::Return(values) => {
                    values.iter().for_each(|value| self.facts[value.0.index()].add_use(false))
                }
                _ => {}
            }
        }

        for (reached, node) in dag.nodes.iter().rev() {
            let facts = &mut self.facts[reached.index()];
            if node.flags.contains(Flags::EFFECT) {
                // So that it never seems to have a single use.
                facts.uses = facts.uses.saturating_add(EFFECT_USES);
            }
            let mut next = (facts.uses > 0).then_some(reached);
            while let Some(id) = next {
                self.use_args(dag, id, reached);
                next = self.worklist.pop();
            }
        }
    }

    /// Queues any argument that the walk, which has got to `reached`, took to be unused.
    #[inline(always)]
    fn use_args(&mut self, dag: &Dag, id: NodeId, reached: NodeId) {
        let user = &dag[id];
        match user.kind {
            Kind::Const(_) => return,
            Kind::Machine(index)
                if matches!(dag.templates[index as usize].lanes, Lanes::Any | Lanes::Exact) => {}
            Kind::Machine(_)
            | Kind::Kill
            | Kind::Demote
            | Kind::Quads
            | Kind::Strict(_)
            | Kind::SetInactive => self.lane_nodes.push(id),
            _ => {}
        }
        self.block_starts[user.block as usize] += 1;
        let is_sum = matches!(user.kind, Kind::FAdd | Kind::FNeg);
        for &arg in dag.args(id) {
            let facts = &mut self.facts[arg.index()];
            if facts.uses == 0 && arg > reached {
                self.worklist.push(arg);
            }
            facts.add_use(is_sum && user.block == dag[arg].block);
        }
    }

    /// Whether anything reads the result of a node that has an effect.
    pub fn is_read(&self, id: NodeId) -> bool {
        self[id].uses > EFFECT_USES
    }

    fn sort_into_blocks(&mut self, dag: &Dag) {
        let starts = &mut self.block_starts;
        for block in 1..starts.len() {
            starts[block] += starts[block - 1];
        }
        self.order.clear();
        self.order.resize(starts[dag.blocks.len()] as usize, NodeId::UNDEF);
        for ((id, node), facts) in dag.nodes.iter().zip(&self.facts).rev() {
            if facts.uses > 0 && !matches!(node.kind, Kind::Const(_)) {
                let start = &mut starts[node.block as usize];
                *start -= 1;
                self.order[*start as usize] = id;
            }
        }
    }
}
