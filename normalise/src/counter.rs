//! Works out how often a loop runs.

use rgcn_frontend::cfg::{Cfg, LoopId};
use rgcn_frontend::{BinaryOp, Block, IntPredicate, Op, Value};

use crate::edit::{Editor, List};
use crate::{fold, hoist};

/// The most rounds that are run to count them, and the most instructions in each.
const MOST_SIMULATED: u64 = 64;
const LONGEST_TEST: usize = 16;

/// A loop with one exit, whose test every round makes.
pub struct SimpleLoop<'a> {
    pub blocks: &'a [Block],
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub exiting: Block,
    /// The successors of `exiting`.
    pub stay: Block,
    pub exit: Block,
}

/// A phi that goes from `first` to `last` in equal steps, and ends its loop.
pub struct Counter {
    pub phi: Value,
    pub first: i64,
    pub last: i64,
    rounds: u64,
}

impl<'a> SimpleLoop<'a> {
    pub fn of(editor: &Editor, cfg: &'a Cfg, id: LoopId) -> Option<Self> {
        let blocks = cfg.loop_blocks(id);
        let edges = blocks
            .iter()
            .flat_map(|&block| editor.successors(block).iter().map(move |&to| (block, to)));
        let mut exits = edges.filter(|edge| !cfg.loop_contains(id, edge.1));
        let ((exiting, exit), None) = (exits.next()?, exits.next()) else { return None };
        let stay = *editor.successors(exiting).iter().find(|&&next| next != exit)?;
        let (preheader, header, latch) = (hoist::preheader(cfg, id), blocks[0], *blocks.last()?);
        let tests_each_round = cfg.dominates(exiting, latch) && cfg.loop_of(exiting) == Some(id);
        tests_each_round.then_some(Self { blocks, preheader, header, latch, exiting, stay, exit })
    }

    pub fn insts<'e>(&self, editor: &'e Editor) -> impl Iterator<Item = Value> + use<'a, 'e> {
        let function = &*editor.function;
        self.blocks.iter().flat_map(|&block| function.insts(block)).copied()
    }

    /// How many times the exit is tested.
    pub fn rounds(&self, editor: &Editor) -> Option<u64> {
        self.counter(editor).map(|counter| counter.rounds).or_else(|| self.simulate(editor))
    }

    fn condition(&self, editor: &Editor) -> (Value, bool) {
        let leaves_if = editor.successors(self.exiting)[0] == self.exit;
        (editor.operands(editor.terminator(self.exiting))[0], leaves_if)
    }

    pub fn counter(&self, editor: &Editor) -> Option<Counter> {
        let constant = |value| editor.signed_constant(value, editor.types).map(i128::from);
        let split = |value| match (editor[value].op, editor.operands(value)) {
            (Op::Binary(BinaryOp::Add), &[base, addend]) => Some((base, constant(addend)?)),
            _ => Some((value, 0)),
        };
        let (condition, leaves_if) = self.condition(editor);
        let (Op::ICmp(predicate), &[tested, limit]) =
            (editor[condition].op, editor.operands(condition))
        else {
            return None;
        };
        let ((phi, lead), bound) = (split(tested)?, constant(limit)?);
        editor.phis(self.header).iter().find(|&&each| each == phi)?;
        let first = constant(editor.phi_input(phi, self.preheader)?)?;
        let (_, step) = split(editor.phi_input(phi, self.latch)?)
            .filter(|next| next.0 == phi && next.1 != 0)?;

        // While nothing wraps round or is negative, the test can change only next to the bound.
        let bits = editor.types.bits(editor.ty(phi));
        let is_plain = |value: i128| (0..1 << (bits - 1)).contains(&value);
        let leaves_in = |round: i128| {
            let value = first + lead + round * step;
            is_plain(value)
                .then(|| fold::compare(predicate, value as u64, bound as u64, 64) == leaves_if)
        };
        let is_signed = matches!(
            predicate,
            IntPredicate::Sgt | IntPredicate::Sge | IntPredicate::Slt | IntPredicate::Sle
        );
        let near = (bound - first - lead) / step;
        let round = [0, 1, near, near + 1]
            .into_iter()
            .filter(|&round| round >= 0 && leaves_in(round) == Some(true))
            .min()?;
        let last = first + round * step;
        (leaves_in(0).is_some() && (is_signed || bound >= 0) && is_plain(first) && is_plain(last))
            .then_some(Counter {
                phi,
                first: first as i64,
                last: last as i64,
                rounds: round as u64 + 1,
            })
    }

    /// Runs the instructions that the exit test depends on.
    fn simulate(&self, editor: &Editor) -> Option<u64> {
        let (condition, leaves_if) = self.condition(editor);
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
        let (mut previous, mut source) = (List::new(), self.preheader);
        for round in 1..=MOST_SIMULATED {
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
            if known(&state, condition)? == u64::from(leaves_if) {
                return Some(round);
            }
            (previous, source) = (state, self.latch);
        }
        None
    }
}
