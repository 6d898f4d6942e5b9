//! Whether lanes agree on each node, and which unit computes it.

use cranelift_entity::EntityRef;
use rgcn_isa::{CompareType, Condition, Op, Target};
use rgcn_mir::{Input, Step};

use super::{Analysis, Traits};
use crate::dag::{Dag, Exit, Kind, Node, NodeId, Output, Place, Space, Ty};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Computed by the scalar unit. As a lane mask, all its bits are equal.
    #[default]
    Scalar,
    /// The same in all active lanes, but computed by the vector unit.
    Uniform,
    Divergent,
}

/// Each round may settle only one more branch. After this many, the phis from there on are all taken
/// to be divergent, which is safe and keeps the time linear.
const MOST_EXACT_ROUNDS: u32 = 24;

impl Analysis {
    /// Classes only rise, from scalar. A branch that turns divergent changes where lanes wait, and
    /// so the class of phis and of values that leave loops.
    #[inline(never)]
    pub(super) fn classify(&mut self, dag: &Dag) {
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
        self.webs.clear();
        for position in 0..self.order.len() {
            let id = self.order[position];
            self.raise(dag, id);
            if matches!(dag[id].kind, Kind::Phi | Kind::Escape(_)) {
                self.joins.push(position as u32);
            }
        }

        self.settle(dag);

        if self.choose_fetches(dag) {
            for facts in self.facts.iter_mut().filter(|facts| facts.class == Class::Uniform) {
                facts.class = Class::Scalar;
            }
            self.raise_from(dag, 0);
            self.settle(dag);
        }
    }

    #[inline(always)]
    fn raise(&mut self, dag: &Dag, id: NodeId) {
        let class = self.class_of(dag, id);
        if class > self[id].class {
            self.facts[id.index()].class = class;
            if class == Class::Uniform {
                self.webs.offer(dag, id);
            }
        }
    }

    fn raise_from(&mut self, dag: &Dag, first: usize) {
        for position in first..self.order.len() {
            let id = self.order[position];
            if self[id].class != Class::Divergent {
                self.raise(dag, id);
            }
        }
    }

    fn settle(&mut self, dag: &Dag) {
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
            self.raise_from(dag, first_stale);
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
        let is_fetched = of_args == Class::Uniform && self[id].has(Traits::FETCHES);
        let of_args = if is_fetched { Class::Scalar } else { of_args };
        let on_vector_unit = of_args.max(Class::Uniform);
        let scalar_if = |is_possible: bool| if is_possible { of_args } else { on_vector_unit };
        let target = &dag.target;
        match node.kind {
            Kind::FAdd | Kind::FMul | Kind::Fma | Kind::FMin | Kind::FMax => scalar_if(
                of_args == Class::Scalar && node.ty == Ty::F32 && target.has_scalar_float(),
            ),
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
            Kind::Compare(_) | Kind::Valu(..) if of_args == Class::Divergent => of_args,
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
            Kind::Output { is_vector } if is_vector || node.ty == Ty::Bool => Class::Divergent,
            Kind::Ballot | Kind::FirstLane | Kind::Output { .. } => Class::Scalar,
            Kind::Atomic(_) | Kind::InverseBallot | Kind::IsLive => Class::Divergent,
            Kind::QuadVote | Kind::SetInactive => Class::Divergent,
            _ if node.ty == Ty::I16x2 => on_vector_unit,
            _ => of_args,
        }
    }
}

/// The `s_cmp` that does what a `v_cmp` does.
pub fn scalar_compare(op: Op, target: &Target) -> Option<Op> {
    let compare = op.as_compare().filter(|compare| compare.ty != CompareType::F16)?;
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
        Op::VCvtF32I32 => Some(Op::SCvtF32I32),
        Op::VCvtF32U32 => Some(Op::SCvtF32U32),
        Op::VCvtI32F32 => Some(Op::SCvtI32F32),
        Op::VCvtU32F32 => Some(Op::SCvtU32F32),
        Op::VFloorF32 => Some(Op::SFloorF32),
        Op::VCeilF32 => Some(Op::SCeilF32),
        Op::VTruncF32 => Some(Op::STruncF32),
        Op::VRndneF32 => Some(Op::SRndneF32),
        _ => None,
    }
}

pub(super) fn has_scalar_form(op: Op, target: &Target) -> bool {
    match op {
        Op::VBcntU32B32 | Op::VAlignbitB32 | Op::VBfiB32 => true,
        Op::VMadU64U32 | Op::VMadI64I32 => target.has(Op::SMulHiU32),
        _ => scalar_twin(op).is_some_and(|twin| target.has(twin)),
    }
}
