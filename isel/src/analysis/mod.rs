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
    pub fn run(&mut self, dag: &Dag, has_caller: bool) -> Result<(), rgcn_frontend::Diagnostic> {
        self.facts.clear();
        self.facts.resize(dag.nodes.len(), Facts::default());
        (self.has_quads, self.lanes_change_within_blocks) = (false, false);
        self.count_uses(dag);
        self.sort_into_blocks(dag);
        self.classify(dag);
        self.mark_lanes(dag);
        self.shield_lane_writes(dag, has_caller);
        self.check_named_vgprs(dag, has_caller)
    }

    pub fn nodes_of(&self, block: u32) -> std::ops::Range<usize> {
        self.block_starts[block as usize] as usize..self.block_starts[block as usize + 1] as usize
    }

    /// Arguments come before their users, so one walk backwards finds nearly all that is used.
    #[inline(never)]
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

        let nodes = &*dag.nodes;
        let facts = &mut self.facts[..nodes.len()];
        let counts = &mut self.block_starts[..];
        for reached in (0..nodes.len()).rev() {
            if nodes[reached].flags.contains(Flags::EFFECT) {
                // So that it never seems to have a single use.
                facts[reached].uses = facts[reached].uses.saturating_add(EFFECT_USES);
            }
            let mut next = (facts[reached].uses > 0).then_some(NodeId::new(reached));
            while let Some(id) = next {
                let user = &nodes[id.index()];
                counts[user.block as usize] += u32::from(!matches!(user.kind, Kind::Const(_)));
                if concerns_lanes(dag, user.kind) {
                    self.lane_nodes.push(id);
                }
                let is_sum = matches!(user.kind, Kind::FAdd | Kind::FNeg);
                for &arg in dag.args_of(user) {
                    // The walk has passed this one, and took it to be unused.
                    if arg.index() > reached && facts[arg.index()].uses == 0 {
                        std::hint::cold_path();
                        self.worklist.push(arg);
                    }
                    facts[arg.index()].add_use(is_sum && user.block == nodes[arg.index()].block);
                }
                next = self.worklist.pop();
            }
        }
    }

    /// Whether anything reads the result of a node that has an effect.
    pub fn is_read(&self, id: NodeId) -> bool {
        self[id].uses > EFFECT_USES
    }

    #[inline(never)]
    fn sort_into_blocks(&mut self, dag: &Dag) {
        let starts = &mut self.block_starts[..];
        for block in 1..starts.len() {
            starts[block] += starts[block - 1];
        }
        self.order.clear();
        self.order.resize(starts[dag.blocks.len()] as usize, NodeId::UNDEF);
        let (nodes, order) = (&*dag.nodes, &mut self.order[..]);
        let all_facts = &self.facts[..nodes.len()];
        for index in (0..nodes.len()).rev() {
            let (node, facts) = (&nodes[index], all_facts[index]);
            if facts.uses > 0 && !matches!(node.kind, Kind::Const(_)) {
                let start = &mut starts[node.block as usize];
                *start -= 1;
                order[*start as usize] = NodeId::new(index);
            }
        }
    }
}

/// Whether a node needs other lanes than the active ones, or changes which those are.
#[inline(always)]
fn concerns_lanes(dag: &Dag, kind: Kind) -> bool {
    match kind {
        Kind::Machine(index) => {
            let template = &dag.templates[index as usize];
            !matches!(template.lanes, Lanes::Any | Lanes::Exact) || template.writes_inactive_lane()
        }
        _ => matches!(
            kind,
            Kind::Kill | Kind::Demote | Kind::Quads | Kind::Strict(_) | Kind::SetInactive
        ),
    }
}
