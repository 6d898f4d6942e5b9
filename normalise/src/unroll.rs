//! Unrolls innermost loops whose number of rounds is a constant.
//!
//! The body is chained with copies of itself that have no exit test. The original takes the place
//! in the chain where the last round falls, so the code after the loop needs no change.

use rgcn_frontend::cfg::{Cfg, LoopId};
use rgcn_frontend::{AddressSpace, BinaryOp, Block, CastOp, EntityRef, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::counter::SimpleLoop;
use crate::edit::{Editor, List, replace_all};

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// Remove the loops that index a private array, so that it can go into registers.
    FreeArrays,
    /// Remove those and all short loops.
    Straighten,
    /// Repeat small bodies within their loops, so that their loads are in flight together.
    Overlap,
}

// The most instructions that unrolling may make of a loop.
const BUDGET: u64 = 200;
const BUDGET_WITH_LDS: u64 = 1000;
const BUDGET_FOR_FEW_ROUNDS: u64 = 600;
const BUDGET_WITH_ARRAYS: u64 = 2700;
/// For each branch in the body, which may depend on the counter alone.
const EXTRA_FOR_BRANCH: u64 = 50;
const BUDGET_TO_OVERLAP: u64 = 128;
const MOST_COPIES_TO_OVERLAP: u64 = 16;
const FEW_ROUNDS: u64 = 8;
/// No more is unrolled in a function of so many values.
const LARGEST_FUNCTION: usize = 1 << 18;

/// Tells whether anything changed.
pub fn loops(editor: &mut Editor, cfg: &Cfg, goal: Goal) -> bool {
    let mut changed = false;
    for id in (0..cfg.loops().len()).map(LoopId::new) {
        let is_innermost =
            cfg.loops().get(id.index() + 1).is_none_or(|next| next.parent != Some(id));
        if is_innermost
            && editor.value_count() < LARGEST_FUNCTION
            && let Some(simple) = SimpleLoop::of(editor, cfg, id)
            && let Some((rounds, copies)) = simple.plan(editor, goal)
        {
            simple.unroll(editor, rounds, copies);
            changed = true;
        }
    }
    changed
}

type Copies = FxHashMap<Value, Value>;

impl SimpleLoop<'_> {
    /// The number of exit tests, and of bodies to chain.
    fn plan(&self, editor: &Editor, goal: Goal) -> Option<(u64, u64)> {
        let count = |test: &dyn Fn(Value) -> bool| {
            self.insts(editor).filter(|&inst| test(inst)).count() as u64
        };
        let indexes = |space| {
            let is_indexed = |inst| editor[inst].op == Op::Gep && editor.operands(inst).len() > 1;
            count(&|inst| editor.ty(inst) == Type::pointer(space) && is_indexed(inst)) != 0
        };
        let frees_array = indexes(AddressSpace::PRIVATE);
        let rounds = (goal != Goal::FreeArrays || frees_array).then(|| self.rounds(editor))??;
        // A loop that tests first makes one test more than it runs its body.
        let bodies = rounds - u64::from(self.exiting != self.latch);
        let size = self.insts(editor).map(|inst| half_cost(editor, inst)).sum::<u64>().div_ceil(2);
        let budget = match goal {
            Goal::Overlap => {
                let loads = count(&|inst| matches!(editor[inst].op, Op::Load(_) | Op::Buffer(_)));
                let most = (BUDGET_TO_OVERLAP / size).min(MOST_COPIES_TO_OVERLAP).min(bodies);
                let copies =
                    (2..=most).rev().find(|copies| loads != 0 && bodies.is_multiple_of(*copies))?;
                return Some((rounds, copies));
            }
            _ if frees_array => BUDGET_WITH_ARRAYS,
            _ if indexes(AddressSpace::LOCAL) => BUDGET_WITH_LDS,
            _ if bodies <= FEW_ROUNDS => BUDGET_FOR_FEW_ROUNDS,
            _ => BUDGET,
        };
        let branches = count(&|inst| editor[inst].op == Op::Branch) - 1;
        let budget = (budget + branches * EXTRA_FOR_BRANCH).min(BUDGET_WITH_ARRAYS);
        (bodies <= (budget / size).max(1)).then_some((rounds, rounds))
    }

    fn unroll(&self, editor: &mut Editor, rounds: u64, copies: u64) {
        let phis = List::from_slice(editor.phis(self.header));
        let inputs = |from| -> List<Value> {
            phis.iter()
                .map(|&phi| editor.phi_input(phi, from).expect("a phi has each predecessor"))
                .collect()
        };
        let (initial, carried) = (inputs(self.preheader), inputs(self.latch));
        let top = editor.start_block("unrolled");
        let merged: List<Value> = phis.iter().map(|&phi| editor.phi(editor.ty(phi), &[])).collect();
        editor.jump(self.header);
        editor.retarget(self.preheader, self.header, top);

        // Each body is made to go round to the old header, until the next is chained to it.
        let mut bodies = Vec::new();
        let mut values = merged.clone();
        for position in 0..copies {
            if position == (rounds - 1) % copies {
                let before = bodies.last().map_or(top, |body: &(Block, Block)| body.1);
                phis.iter()
                    .zip(&values)
                    .for_each(|(&phi, &value)| editor.set_inputs(phi, &[(before, value)]));
                bodies.push((self.header, self.latch));
                values.clone_from(&carried);
            } else {
                let mut map: Copies = phis.iter().copied().zip(values).collect();
                bodies.push(self.copy(editor, &mut map));
                values = carried.iter().map(|value| *map.get(value).unwrap_or(value)).collect();
            }
        }
        let mut last = top;
        for (first, latch) in bodies {
            editor.retarget(last, self.header, first);
            last = latch;
        }
        editor.retarget(last, self.header, top);
        for ((phi, first), next) in merged.into_iter().zip(initial).zip(values) {
            editor.set_inputs(phi, &[(self.preheader, first), (last, next)]);
        }
        if copies == rounds {
            editor.reopen(self.exiting);
            editor.jump(self.exit);
        }
    }

    /// Copies the body, without its exit. `map` starts with the values of the header's phis.
    /// Gives the copies of the header and the latch.
    fn copy(&self, editor: &mut Editor, map: &mut Copies) -> (Block, Block) {
        let blocks: FxHashMap<Block, Block> =
            self.blocks.iter().map(|&block| (block, editor.add_block(""))).collect();
        for &block in self.blocks {
            editor.block = blocks[&block];
            let skipped = if block == self.header { editor.phis(block).len() } else { 0 };
            for index in skipped..editor.insts(block).len() {
                let inst = editor.insts(block)[index];
                let copy = editor.duplicate(inst);
                for operand in editor.operands_mut(copy) {
                    *operand = *map.get(operand).unwrap_or(operand);
                }
                let is_phi = editor[inst].op == Op::Phi;
                let targets = editor.targets_mut(copy);
                replace_all(targets, self.exit, self.stay);
                for target in targets.iter_mut().filter(|target| is_phi || **target != self.header)
                {
                    *target = blocks[target];
                }
                editor.keep(copy);
                map.insert(inst, copy);
            }
        }
        (blocks[&self.header], blocks[&self.latch])
    }
}

/// Twice the machine instructions that an instruction is likely to cost in an unrolled loop, where
/// much of the integer arithmetic folds into offsets.
fn half_cost(editor: &Editor, inst: Value) -> u64 {
    use {BinaryOp::*, Op::*};
    match editor[inst].op {
        Phi | Jump | ExtractElement | InsertElement | Cast(CastOp::Bitcast | CastOp::Trunc) => 0,
        Gep | Branch | ICmp(_) | Binary(Add | Mul | Shl) => 1,
        _ => 2,
    }
}
