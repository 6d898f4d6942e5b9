//! Chooses the inputs of each trial so as to reach the blocks that no trial has run yet.
//!
//! After a few trials from scratch, it takes one that came to a branch with an untaken side, and
//! invents anew some of the inputs that this branch depends on. A trial that ended in undefined
//! behaviour or ran too long is mended the same way.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Block, Effects, EntityRef, Function, Intrinsic, Op, Value};

use rustc_hash::FxHashMap;

use crate::interp::{Inventor, Run, Stop};
use crate::model::random::Random;

/// All that decides a trial.
#[derive(Clone)]
pub struct Plan {
    /// Decides the workgroup and the lanes that start.
    pub launch: u64,
    pub inventor: Inventor,
    /// How often its ancestors were mended in a row.
    repairs: u32,
    /// What its tests for equality found to differ, once it has run.
    unequal: FxHashMap<Value, [u64; 2]>,
}

pub struct Search<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    random: Random,
    attempts: usize,
    /// Trials that finished and reached a new block, and for each block the latest that reached it.
    parents: Vec<Plan>,
    reached_by: Vec<Option<usize>>,
    /// How often each block's branch has been aimed at.
    aimed: Vec<u32>,
    /// A trial that did not finish, and the instruction to blame.
    broken: Option<(Plan, Value)>,
}

impl<'a> Search<'a> {
    const MOST_REPAIRS: u32 = 3;
    const MOST_AIMS: u32 = 24;

    pub fn new(function: &'a Function, cfg: &'a Cfg, seed: u64) -> Self {
        let blocks = function.block_count();
        let (reached_by, aimed) = (vec![None; blocks], vec![0; blocks]);
        Search {
            function,
            cfg,
            random: Random::new(seed),
            attempts: 0,
            parents: Vec::new(),
            reached_by,
            aimed,
            broken: None,
        }
    }

    /// The branches with an untaken side that are still worth a try.
    fn frontier(&self) -> impl Iterator<Item = Block> {
        let is_reached = |block: &Block| self.reached_by[block.index()].is_some();
        let is_open = move |block: &Block| {
            self.aimed[block.index()] < Self::MOST_AIMS
                && !self.function.successors(*block).iter().all(is_reached)
        };
        self.cfg.order().iter().copied().filter(is_reached).filter(is_open)
    }

    pub fn is_exhausted(&self) -> bool {
        self.frontier().next().is_none()
    }

    /// How much lies behind the untaken sides of a branch: the blocks that they dominate.
    fn prize(&self, block: Block) -> usize {
        let untaken = self
            .function
            .successors(block)
            .iter()
            .filter(|target| self.reached_by[target.index()].is_none());
        let behind = |&target: &Block| {
            self.cfg.order()[self.cfg.position(target) as usize..]
                .iter()
                .take_while(|&&other| self.cfg.dominates(target, other))
                .count()
        };
        untaken.map(behind).sum()
    }

    pub fn next(&mut self) -> Plan {
        self.attempts += 1;
        if let Some((plan, culprit)) = self.broken.take() {
            let repairs = plan.repairs + 1;
            return Plan { repairs, ..self.vary(plan, culprit) };
        }
        let worth = |block: &Block| {
            (self.prize(*block) << 16) / (1 + self.aimed[block.index()] as usize).pow(2)
        };
        match self.frontier().max_by_key(worth) {
            Some(block) if self.attempts > 3 && !self.attempts.is_multiple_of(5) => {
                self.aimed[block.index()] += 1;
                let parent = self.reached_by[block.index()].expect("the frontier has been reached");
                self.vary(self.parents[parent].clone(), self.function.terminator(block))
            }
            _ => Plan {
                launch: self.random.bits(),
                inventor: Inventor::new(self.random.bits()),
                repairs: 0,
                unequal: FxHashMap::default(),
            },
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

    /// Chance hardly ever makes a hash equal its key, so this sets the input on one side of each test
    /// in a condition to what the other side was. False if there is no such test.
    fn make_equal(&self, plan: &mut Plan, branch: Value) -> bool {
        let (mut conditions, mut has_changed) = (self.function.operands(branch).to_vec(), false);
        for _ in 0..32 {
            let Some(condition) = conditions.pop() else { break };
            let operands = self.function.operands(condition);
            if matches!(self.function[condition].op, Op::Binary(_) | Op::Select) {
                conditions.extend(operands);
            }
            let Some(&pair) = plan.unequal.get(&condition) else { continue };
            for side in 0..2 {
                let mut input = operands[side];
                while matches!(
                    self.function[input].op,
                    Op::Cast(_) | Op::ExtractElement | Op::Freeze
                ) {
                    input = self.function.operands(input)[0];
                }
                if self.is_input(input) {
                    [32, 0]
                        .into_iter()
                        .filter(|shift| *shift == 0 || (pair[0] | pair[1]) >> 32 != 0)
                        .for_each(|shift| {
                            plan.inventor.replace(
                                input,
                                (pair[side] >> shift) as u32,
                                (pair[1 - side] >> shift) as u32,
                            )
                        });
                    has_changed = true;
                    break;
                }
            }
        }
        has_changed
    }

    fn vary(&mut self, mut plan: Plan, aim: Value) -> Plan {
        if self.random.chance(40) && self.make_equal(&mut plan, aim) {
            return plan;
        }
        let mut inputs = self.inputs_of(aim);
        if inputs.is_empty() || self.random.chance(10) {
            plan.launch = self.random.bits();
        }
        // One input, the nearest few, or all; in two groups that may get opposite tastes.
        match self.random.below(3) {
            0 if !inputs.is_empty() => inputs = vec![self.random.pick(&inputs)],
            1 => inputs.truncate(4),
            _ => {}
        }
        let (first, second) = inputs.into_iter().partition(|_| self.random.chance(50));
        for group in [first, second] {
            plan.inventor.vary(group, self.random.bits());
        }
        Plan { repairs: 0, ..plan }
    }

    pub fn record(&mut self, plan: Plan, run: &Run, stop: Option<&Stop>) {
        let is_new =
            run.blocks.iter().zip(&self.reached_by).any(|(&ran, before)| ran && before.is_none());
        if !is_new {
            return;
        }
        let Some(stop) = stop else {
            for (_, reached_by) in
                run.blocks.iter().zip(&mut self.reached_by).filter(|(ran, _)| **ran)
            {
                *reached_by = Some(self.parents.len());
            }
            return self.parents.push(Plan { unequal: run.unequal.clone(), ..plan });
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
        self.broken = (plan.repairs < Self::MOST_REPAIRS).then_some((plan, culprit));
    }
}
