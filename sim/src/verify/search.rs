//! Chooses the inputs of each trial so as to reach the blocks that no trial has run yet.
//!
//! After a few trials from scratch, it takes one that came to a branch with an untaken side, and
//! invents anew some of the inputs that this branch depends on. It goes on from the result if that
//! brought the branch's comparisons no further from changing (Korel's branch distance). A trial that
//! ended in undefined behaviour or ran too long is mended the same way. Now and then a
//! [`Scout`] goes ahead instead.

use std::rc::Rc;

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{BinaryOp, Block, Effects, EntityRef, Function, Intrinsic, Op, Value};

use rustc_hash::FxHashMap;

use crate::interp::{Comparison, Inventor, Run, Scout, Stop};
use crate::model::random::Random;

/// All that decides a trial.
#[derive(Clone)]
pub struct Plan {
    /// Decides the workgroup and the lanes that start.
    pub launch: u64,
    pub inventor: Inventor,
    /// How often its ancestors were mended in a row.
    repairs: u32,
}

/// A trial that finished, and what its comparisons saw.
struct Parent {
    plan: Plan,
    comparisons: FxHashMap<Value, Comparison>,
}

pub struct Search<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    random: Random,
    attempts: usize,
    /// For each block, the best trial that reached it.
    parents: Vec<Option<Rc<Parent>>>,
    /// For each block, how many it dominates, and how often its branch has been aimed at in vain.
    dominated: Vec<usize>,
    misses: Vec<usize>,
    /// The block whose branch the current trial aims at.
    aim: Option<Block>,
    scouting: Option<Block>,
    /// A trial that did not finish, and the instruction to blame.
    broken: Option<(Plan, Value)>,
}

impl<'a> Search<'a> {
    const MOST_REPAIRS: u32 = 3;
    const TRIES_BETWEEN_SCOUTS: usize = 8;

    pub fn new(function: &'a Function, cfg: &'a Cfg, seed: u64) -> Self {
        let blocks = function.block_count();
        let mut dominated = vec![1; blocks];
        for &block in cfg.order().iter().rev() {
            cfg.immediate_dominator(block)
                .inspect(|parent| dominated[parent.index()] += dominated[block.index()]);
        }
        let (parents, misses) = (vec![None; blocks], vec![0; blocks]);
        Search {
            function,
            cfg,
            random: Random::new(seed),
            attempts: 0,
            parents,
            dominated,
            misses,
            aim: None,
            scouting: None,
            broken: None,
        }
    }

    fn is_reached(&self, block: Block) -> bool {
        self.parents[block.index()].is_some()
    }

    /// The branches with an untaken side that are still worth a try, each with its worth.
    fn frontier(&self) -> impl Iterator<Item = (Block, usize)> {
        self.cfg.order().iter().filter(|&&block| self.is_reached(block)).filter_map(|&block| {
            let untaken =
                self.function.successors(block).iter().filter(|&&target| !self.is_reached(target));
            let (prize, misses) = (
                untaken.map(|target| self.dominated[target.index()]).sum::<usize>(),
                self.misses[block.index()],
            );
            (prize > 0 && misses < 30 + 10 * prize).then(|| (block, (prize << 16) / (1 + misses)))
        })
    }

    pub fn is_exhausted(&self) -> bool {
        self.frontier().next().is_none()
    }

    pub fn next(&mut self) -> Plan {
        self.attempts += 1;
        if let Some((plan, culprit)) = self.broken.take() {
            let repairs = plan.repairs + 1;
            return Plan { repairs, ..self.vary(plan, culprit) };
        }
        let is_fresh = self.attempts <= 4 || self.attempts.is_multiple_of(8);
        self.aim = self
            .frontier()
            .max_by_key(|branch| branch.1)
            .map(|branch| branch.0)
            .filter(|_| !is_fresh);
        let Some((block, parent)) =
            self.aim.and_then(|block| Some((block, self.parents[block.index()].clone()?)))
        else {
            return Plan {
                launch: self.random.bits(),
                inventor: Inventor::new(self.random.bits()),
                repairs: 0,
            };
        };
        self.misses[block.index()] += 1;
        let plan = Plan { repairs: 0, ..parent.plan.clone() };
        if self.misses[block.index()] % Self::TRIES_BETWEEN_SCOUTS == 2 {
            self.scouting = Some(block);
            return plan;
        }
        self.vary(plan, self.function.terminator(block))
    }

    /// The scout, for a lane, whose pins the plan that was just made should adopt.
    pub fn scout(&mut self, thread: usize) -> Option<Scout> {
        let reached = || self.parents.iter().map(Option::is_some).collect();
        self.scouting.take().map(|start| Scout::new(thread, start, reached()))
    }

    /// How far a trial was from giving a condition the wanted value.
    fn distance(&self, parent: &Parent, condition: Value, wanted: bool, depth: u32) -> f64 {
        let operands = self.function.operands(condition);
        let of =
            |operand: usize, wanted| self.distance(parent, operands[operand], wanted, depth + 1);
        let both = |operand: usize, is_and: bool| match (of(0, wanted), of(operand, wanted)) {
            (first, second) if is_and == wanted => first + second,
            (first, second) => first.min(second),
        };
        let constant = |operand: usize| self.function.constant(operands[operand]);
        match self.function[condition].op {
            _ if let Some(seen) = parent.comparisons.get(&condition) => {
                match seen.distances[usize::from(wanted)] {
                    0.0 => 0.0,
                    distance => 10.0 + distance.min(1e30).ln_1p(),
                }
            }
            _ if depth > 8 => 100.0,
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)) => both(1, op == BinaryOp::And),
            Op::Binary(BinaryOp::Xor) if constant(1) == Some(1) => of(0, !wanted),
            Op::Select if constant(2) == Some(0) => both(1, true),
            Op::Select if constant(1) == Some(1) => both(2, false),
            _ => 100.0,
        }
    }

    /// Makes a trial the parent of a block's later trials, unless it did worse than the one before.
    fn climb(&mut self, block: Block, candidate: Rc<Parent>) {
        let (branch, targets) = (self.function.terminator(block), self.function.successors(block));
        let (Some(old), Some(&condition)) =
            (&self.parents[block.index()], self.function.operands(branch).first())
        else {
            return;
        };
        let [before, after] = [old, &candidate]
            .map(|parent| self.distance(parent, condition, !self.is_reached(targets[0]), 0));
        if after < before - 0.5 {
            self.misses[block.index()] /= 2;
        }
        if after <= before || self.random.chance(5) {
            self.parents[block.index()] = Some(candidate);
        }
    }

    fn is_input(&self, value: Value) -> bool {
        use Intrinsic::*;
        match self.function[value].op {
            Op::Argument(_) | Op::Image(_) => true,
            Op::Intrinsic(SBufferLoad | InterpMov | InterpP1 | InterpP2 | LdsParamLoad) => true,
            _ => self.function[value].effects().contains(Effects::READS),
        }
    }

    /// The inputs that an instruction depends on, nearest first.
    fn inputs_of(&self, start: Value) -> Vec<Value> {
        let mut seen = vec![false; self.function.value_count()];
        let (mut queue, mut inputs) = (std::collections::VecDeque::from([start]), Vec::new());
        while let Some(value) = queue.pop_front() {
            if self.is_input(value) && value != start {
                inputs.push(value);
                continue;
            }
            let unseen = self
                .function
                .operands(value)
                .iter()
                .filter(|operand| !std::mem::replace(&mut seen[operand.index()], true));
            queue.extend(unseen);
        }
        inputs
    }

    fn vary(&mut self, mut plan: Plan, aim: Value) -> Plan {
        let mut inputs = self.inputs_of(aim);
        if inputs.is_empty() || self.random.chance(10) {
            plan.launch = self.random.bits();
        }
        // One input, the nearest few, or all; in two groups that may get opposite tastes.
        match self.random.below(5) {
            0..3 if !inputs.is_empty() => inputs = vec![self.random.pick(&inputs)],
            3 => inputs.truncate(4),
            _ => {}
        }
        let (first, second) = inputs.into_iter().partition(|_| self.random.chance(50));
        for group in [first, second] {
            plan.inventor.vary(group, self.random.bits());
        }
        plan
    }

    pub fn record(&mut self, plan: Plan, run: &Run, stop: Option<&Stop>) {
        let is_new =
            run.blocks.iter().zip(&self.parents).any(|(&ran, parent)| ran && parent.is_none());
        let Some(stop) = stop else {
            let parent = Rc::new(Parent { plan, comparisons: run.comparisons.clone() });
            for (_, slot) in run.blocks.iter().zip(&mut self.parents).filter(|(ran, _)| **ran) {
                slot.get_or_insert_with(|| Rc::clone(&parent));
            }
            if let Some(block) = self.aim.filter(|block| run.blocks[block.index()]) {
                self.climb(block, parent);
            }
            return;
        };
        let (block, mut culprit) = run.position;
        if *stop == Stop::TooLong {
            // Blame the exit of one of the loops that it was in.
            let loops = std::iter::successors(self.cfg.loop_of(block), |id| {
                self.cfg.loops()[id.index()].parent
            });
            let leaves = |id, block: Block| {
                self.function
                    .successors(block)
                    .iter()
                    .any(|&target| !self.cfg.loop_contains(id, target))
            };
            let exits: Vec<Block> = loops
                .flat_map(|id| {
                    self.cfg.loop_blocks(id).iter().copied().filter(move |&block| leaves(id, block))
                })
                .collect();
            culprit = if exits.is_empty() {
                culprit
            } else {
                self.function.terminator(self.random.pick(&exits))
            };
        }
        self.broken = (is_new && plan.repairs < Self::MOST_REPAIRS).then_some((plan, culprit));
    }
}
