//! Unrolls innermost loops whose number of rounds is a constant.
//!
//! The body is chained with copies of itself that have no exit test. The original takes the place
//! in the chain where the last round falls, so the code after the loop needs no change.

use rgcn_frontend::cfg::{Cfg, LoopId};
use rgcn_frontend::{AddressSpace, Block, CastOp, EntityRef, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::edit::{Editor, List, replace_all};
use crate::{fold, hoist};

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
const BUDGET: u32 = 300;
const BUDGET_WITH_ARRAYS: u32 = 2700;
const BUDGET_WITH_LDS: u32 = 1000;
const BUDGET_TO_OVERLAP: u32 = 150;
const MOST_COPIES_TO_OVERLAP: u32 = 16;
/// How many rounds are run to find their number, when the loop is to stay.
const MOST_ROUNDS: u32 = 1 << 12;
/// The most instructions that may take part in the exit test.
const LONGEST_TEST: usize = 16;

/// Tells whether anything changed.
pub fn loops(editor: &mut Editor, cfg: &Cfg, goal: Goal) -> bool {
    let mut changed = false;
    for id in (0..cfg.loops().len()).map(LoopId::new) {
        if let Some(shape) = Shape::of(editor, cfg, id)
            && let Some((rounds, copies)) = shape.plan(editor, goal)
        {
            shape.unroll(editor, rounds, copies);
            changed = true;
        }
    }
    changed
}

/// An innermost loop with one exit, whose test every round makes.
struct Shape<'a> {
    blocks: &'a [Block],
    preheader: Block,
    header: Block,
    latch: Block,
    exiting: Block,
    /// The successors of `exiting`.
    stay: Block,
    exit: Block,
}

type Copies = FxHashMap<Value, Value>;

impl<'a> Shape<'a> {
    fn of(editor: &Editor, cfg: &'a Cfg, id: LoopId) -> Option<Self> {
        let blocks = cfg.loop_blocks(id);
        if blocks.iter().any(|&block| cfg.loop_of(block) != Some(id)) {
            return None;
        }
        let edges = blocks
            .iter()
            .flat_map(|&block| editor.successors(block).iter().map(move |&to| (block, to)));
        let mut exits = edges.filter(|edge| !cfg.loop_contains(id, edge.1));
        let ((exiting, exit), None) = (exits.next()?, exits.next()) else { return None };
        let stay = *editor.successors(exiting).iter().find(|&&next| next != exit)?;
        let (preheader, header, latch) = (hoist::preheader(cfg, id), blocks[0], *blocks.last()?);
        cfg.dominates(exiting, latch).then_some(Self {
            blocks,
            preheader,
            header,
            latch,
            exiting,
            stay,
            exit,
        })
    }

    fn insts<'e>(&self, editor: &'e Editor) -> impl Iterator<Item = Value> + use<'a, 'e> {
        let function = &*editor.function;
        self.blocks.iter().flat_map(|&block| function.insts(block)).copied()
    }

    /// The number of exit tests, and of bodies to chain.
    fn plan(&self, editor: &Editor, goal: Goal) -> Option<(u32, u32)> {
        let size = self.insts(editor).filter(|&inst| !is_free(editor, inst)).count().max(1) as u32;
        let indexes = |space| {
            let is_indexed = |inst| editor[inst].op == Op::Gep && editor.operands(inst).len() > 1;
            self.insts(editor)
                .any(|inst| editor.ty(inst) == Type::pointer(space) && is_indexed(inst))
        };
        // A loop that tests first makes one test more than it runs its body.
        let idle_rounds = u32::from(self.exiting != self.latch);
        let budget = match goal {
            Goal::Overlap => {
                let loads = self
                    .insts(editor)
                    .any(|inst| matches!(editor[inst].op, Op::Load(_) | Op::Buffer(_)));
                let most = (BUDGET_TO_OVERLAP / size).min(MOST_COPIES_TO_OVERLAP);
                let rounds =
                    (loads && most > 1).then(|| self.count_rounds(editor, MOST_ROUNDS))??;
                let copies = (2..=most)
                    .rev()
                    .find(|copies| (rounds - idle_rounds).is_multiple_of(*copies))?;
                return Some((rounds, copies.min(rounds)));
            }
            _ if indexes(AddressSpace::PRIVATE) => BUDGET_WITH_ARRAYS,
            Goal::FreeArrays => return None,
            Goal::Straighten if indexes(AddressSpace::LOCAL) => BUDGET_WITH_LDS,
            Goal::Straighten => BUDGET,
        };
        self.count_rounds(editor, (budget / size).max(1) + idle_rounds)
            .map(|rounds| (rounds, rounds))
    }

    /// Runs the instructions that the exit test depends on.
    fn count_rounds(&self, editor: &Editor, most: u32) -> Option<u32> {
        let condition = editor.operands(editor.terminator(self.exiting))[0];
        let phis = editor.phis(self.header);
        let mut needed = List::from_slice(&[condition]);
        let mut next = 0;
        while let Some(&value) = needed.get(next) {
            let inputs = match editor[value].op {
                Op::Phi if phis.contains(&value) => {
                    List::from_slice(&[editor.phi_input(value, self.latch)?])
                }
                Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::Select => {
                    List::from_slice(editor.operands(value))
                }
                _ => return None,
            };
            for input in inputs {
                if editor.constant(input).is_none() && !needed.contains(&input) {
                    needed.push(input);
                }
            }
            next += 1;
            if needed.len() > LONGEST_TEST {
                return None;
            }
        }
        let steps: List<Value> = self.insts(editor).filter(|inst| needed.contains(inst)).collect();
        let known = |state: &[(Value, u64)], value| {
            editor
                .constant(value)
                .or_else(|| state.iter().find(|entry| entry.0 == value).map(|entry| entry.1))
        };
        let leaves_if = u64::from(editor.successors(self.exiting)[0] == self.exit);
        let (mut previous, mut source) = (List::new(), self.preheader);
        for round in 1..=most {
            let mut state = List::new();
            for &step in &steps {
                let bits = match editor[step].op {
                    Op::Phi => known(&previous, editor.phi_input(step, source)?),
                    _ => {
                        fold::evaluate(editor, editor.types, step, |operand| known(&state, operand))
                    }
                };
                state.push((step, bits?));
            }
            if known(&state, condition)? == leaves_if {
                return Some(round);
            }
            (previous, source) = (state, self.latch);
        }
        None
    }

    fn unroll(&self, editor: &mut Editor, rounds: u32, copies: u32) {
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

/// Whether an instruction is likely to cost no machine instruction in an unrolled loop.
fn is_free(editor: &Editor, inst: Value) -> bool {
    use Op::*;
    matches!(
        editor[inst].op,
        Phi | Jump
            | Branch
            | ExtractElement
            | InsertElement
            | Cast(CastOp::Bitcast | CastOp::Trunc)
    )
}
