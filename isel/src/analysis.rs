//! What selection needs to know about each node: whether it is used, by how many, with which lanes
//! it runs, and whether lanes agree on it.

use cranelift_entity::EntityRef;
use rgcn_isa::{CompareType, Condition, Op, Target};
use rgcn_mir::{Input, Lanes, Route, Step};

use crate::dag::{Dag, Exit, Flags, Kind, Node, NodeId, Output, Place, Space, Ty};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Computed by the scalar unit. As a lane mask, all its bits are equal.
    #[default]
    Scalar,
    /// The same in all active lanes, but computed by the vector unit.
    Uniform,
    Divergent,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// Saturates.
    pub uses: u8,
    /// Whether some user is not a float addition, or lies in another block.
    pub outlives_fusion: bool,
    pub class: Class,
    pub lanes: Lanes,
}

impl Facts {
    #[inline]
    fn add_use(&mut self, may_fuse: bool) {
        self.uses = self.uses.saturating_add(1);
        self.outlives_fusion |= !may_fuse;
    }
}

/// Each round may settle only one more branch. After this many, the phis from there on are all taken
/// to be divergent, which is safe and keeps the time linear.
const MOST_EXACT_ROUNDS: u32 = 24;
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

    /// Classes only rise, from scalar. A branch that turns divergent changes where lanes wait, and
    /// so the class of phis and of values that leave loops.
    fn classify(&mut self, dag: &Dag) {
        self.route.start(dag.blocks.iter().map(|block| Step {
            succs: match block.exit {
                Exit::Jump(to) => [Some(to), None],
                Exit::Branch(_, targets) => targets.map(Some),
                _ => [None; 2],
            },
            divergent: false,
            loop_end: block.loop_end,
        }));

        self.joins.clear();
        for position in 0..self.order.len() {
            let id = self.order[position];
            self.facts[id.index()].class = self.class_of(dag, id);
            if matches!(dag[id].kind, Kind::Phi | Kind::Escape(_)) {
                self.joins.push(position as u32);
            }
        }

        for round in 0.. {
            self.follow_branches(dag);
            let is_stale = |&position: &usize| {
                let id = self.order[position];
                self.class_of(dag, id) > self[id].class
            };
            let Some(first_stale) =
                self.joins.iter().map(|&position| position as usize).find(is_stale)
            else {
                return;
            };
            if round == MOST_EXACT_ROUNDS {
                for &position in
                    self.joins.iter().filter(|&&position| position as usize >= first_stale)
                {
                    self.facts[self.order[position as usize].index()].class = Class::Divergent;
                }
            }
            for position in first_stale..self.order.len() {
                let id = self.order[position];
                if self[id].class != Class::Divergent {
                    self.facts[id.index()].class = self.class_of(dag, id).max(self[id].class);
                }
            }
        }
    }

    fn follow_branches(&mut self, dag: &Dag) {
        let mut has_changed = false;
        for (block, step) in dag.blocks.iter().zip(&mut self.route.steps) {
            if let Exit::Branch(condition, _) = block.exit {
                let divergent = self.facts[condition.index()].class == Class::Divergent;
                has_changed |= divergent != std::mem::replace(&mut step.divergent, divergent);
            }
        }
        if has_changed {
            self.route.plan();
        }
    }

    #[inline(always)]
    fn class_of(&self, dag: &Dag, id: NodeId) -> Class {
        let node = &dag[id];
        let of_args = match node.arity {
            Node::POOLED => {
                dag.args(id).iter().fold(Class::Scalar, |class, &arg| class.max(self[arg].class))
            }
            _ => {
                self[node.args[0]].class.max(self[node.args[1]].class).max(self[node.args[2]].class)
            }
        };
        let on_vector_unit = of_args.max(Class::Uniform);
        let scalar_if = |is_possible: bool| if is_possible { of_args } else { on_vector_unit };
        let target = &dag.target;
        match node.kind {
            Kind::FAdd | Kind::FMul | Kind::Fma | Kind::FMin | Kind::FMax => on_vector_unit,
            Kind::Clamp | Kind::Canonicalize | Kind::Carry => on_vector_unit,
            Kind::Input(index) => match dag.inputs[index as usize] {
                Input::At(location) if location.is_vgpr() => Class::Divergent,
                _ => Class::Scalar,
            },
            Kind::Phi if self.route.stops[node.block as usize].has_waiters => Class::Divergent,
            Kind::Escape(user) if self.route.leaves_divergent_loop(node.block, user) => {
                Class::Divergent
            }
            Kind::MulHiU | Kind::MulHiS => scalar_if(target.has(Op::SMulHiU32)),
            Kind::Compare(op) => scalar_if(scalar_compare(op, target).is_some()),
            Kind::Valu(Op::VMbcntLoU32B32 | Op::VMbcntHiU32B32, _) => Class::Divergent,
            Kind::Valu(op, mods) => scalar_if(!mods.clamp() && has_scalar_form(op, target)),
            Kind::Load(index) => {
                let access = &dag.accesses[index as usize];
                match access.space {
                    Space::Private | Space::Flat => Class::Divergent,
                    _ if access.suits_scalar_unit() && of_args < Class::Divergent => Class::Scalar,
                    _ => on_vector_unit,
                }
            }
            Kind::Machine(index) => {
                let template = &dag.templates[index as usize];
                let places = &dag.places[template.first_place as usize..];
                let repeats = dag.args(id).iter().zip(places).any(|(&arg, &place)| {
                    place == Place::Descriptor && self[arg].class == Class::Divergent
                });
                match template.output {
                    Output::Scalar if !repeats => Class::Scalar,
                    Output::Vector => on_vector_unit,
                    _ => Class::Divergent,
                }
            }
            Kind::ScalarIfUniform if of_args == Class::Uniform => Class::Scalar,
            Kind::Output { is_vector } if is_vector || node.ty == Ty::Bool => Class::Divergent,
            Kind::Ballot | Kind::FirstLane | Kind::Output { .. } => Class::Scalar,
            Kind::Atomic(_) | Kind::InverseBallot | Kind::IsLive => Class::Divergent,
            Kind::QuadVote | Kind::SetInactive => Class::Divergent,
            _ if node.ty == Ty::I16x2 => on_vector_unit,
            _ => of_args,
        }
    }

    fn mark_lanes(&mut self, dag: &Dag) {
        let mut has_killed = false;
        self.lane_nodes.sort_unstable();
        for position in 0..self.lane_nodes.len() {
            let id = self.lane_nodes[position];
            match dag[id].kind {
                Kind::Kill | Kind::Demote => {
                    has_killed |= dag[id].kind == Kind::Kill;
                    self.lanes_change_within_blocks = true;
                }
                Kind::Quads => self.mark_quads(dag, dag[id].args[0]),
                Kind::Strict(true) => self.mark_strict(dag, dag[id].args[0], Lanes::WholeWave),
                Kind::Strict(false) => self.mark_strict(dag, dag[id].args[0], Lanes::StrictQuad),
                Kind::SetInactive => self.mark_strict(dag, id, Lanes::WholeWave),
                Kind::Machine(index) => match dag.templates[index as usize].lanes {
                    Lanes::Quad | Lanes::QuadOperands => self.has_quads = true,
                    Lanes::StrictQuad => {
                        // Where no lanes are missing, whole quad mode does as well, for less.
                        let stop = self.route.stops[dag[id].block as usize];
                        let is_whole =
                            !has_killed && stop.next_waiting.is_none() && stop.in_loop.is_none();
                        self.facts[id.index()].lanes =
                            if is_whole { Lanes::Quad } else { Lanes::StrictQuad };
                        self.has_quads |= is_whole;
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        self.lanes_change_within_blocks |= self.has_quads;
    }

    /// Marks the instruction behind a value. All before it runs in whole quads anyway.
    fn mark_quads(&mut self, dag: &Dag, value: NodeId) {
        self.has_quads = true;
        self.worklist.push(value);
        while let Some(id) = self.worklist.pop() {
            if self[id].lanes == Lanes::Any {
                self.facts[id.index()].lanes = Lanes::Quad;
            }
            if matches!(
                dag[id].kind,
                Kind::Extract(_) | Kind::Concat | Kind::Escape(_) | Kind::Escaped
            ) {
                self.worklist.extend(dag.args(id));
            }
        }
    }

    /// Marks all that feeds a value, back to where the inactive lanes get theirs.
    fn mark_strict(&mut self, dag: &Dag, value: NodeId, lanes: Lanes) {
        self.lanes_change_within_blocks = true;
        self.worklist.push(value);
        while let Some(id) = self.worklist.pop() {
            let is_done = self[id].lanes == lanes || self[id].lanes == Lanes::WholeWave;
            let is_source = matches!(dag[id].kind, Kind::Phi | Kind::Input(_) | Kind::Escape(_));
            if is_done || is_source || dag[id].flags.contains(Flags::EFFECT) {
                continue;
            }
            self.facts[id.index()].lanes = lanes;
            match dag[id].kind {
                Kind::SetInactive => self.worklist.push(dag[id].args[1]),
                _ => self.worklist.extend(dag.args(id)),
            }
        }
    }
}

/// The `s_cmp` that does what a `v_cmp` does.
pub fn scalar_compare(op: Op, target: &Target) -> Option<Op> {
    let compare = op.as_compare().filter(|compare| !compare.ty.is_float())?;
    let ty = match (compare.ty, compare.condition) {
        (CompareType::I64, Condition::Eq | Condition::Lg) => CompareType::U64,
        (ty, _) => ty,
    };
    Op::scalar_compare(ty, compare.condition).filter(|&op| target.has(op))
}

/// The one scalar instruction that does what a vector one does.
pub fn scalar_twin(op: Op) -> Option<Op> {
    match op {
        Op::VBfrevB32 => Some(Op::SBrevB32),
        Op::VFfbhU32 => Some(Op::SFlbitI32B32),
        Op::VFfbhI32 => Some(Op::SFlbitI32),
        Op::VFfblB32 => Some(Op::SFf1I32B32),
        Op::VBfmB32 => Some(Op::SBfmB32),
        _ => None,
    }
}

fn has_scalar_form(op: Op, target: &Target) -> bool {
    match op {
        Op::VBcntU32B32 | Op::VAlignbitB32 | Op::VBfiB32 => true,
        Op::VMadU64U32 | Op::VMadI64I32 => target.has(Op::SMulHiU32),
        _ => scalar_twin(op).is_some(),
    }
}
