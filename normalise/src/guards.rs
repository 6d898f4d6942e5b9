//! Runs of conditional loads, which front ends write for the edges of padded arrays.
//!
//! The arithmetic on their values is put off, so that the loads are in flight together instead of
//! being waited for one by one. Neighbours with the same condition then share one branch.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Block, Effects, EntityRef, Function, Op, Value};

use crate::edit::{Editor, List, replace_all};
use crate::hoist::can_move;
use crate::tidy::abandon;

/// Each load that is passed keeps its result in a register until the run ends.
const LONGEST_RUN: u32 = 24;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Ready,
    /// Comes from a load that may not have finished.
    Waiting,
    /// Is needed before the next load.
    Needed,
}

pub fn sink_arithmetic(editor: &mut Editor, cfg: &Cfg) {
    let mut states = Vec::new();
    let (mut run, mut expected) = (0, Block::ENTRY);
    for &block in cfg.order() {
        let Some((arm, join)) = guarded_load(editor, cfg, block) else { continue };
        run = if block == expected && run < LONGEST_RUN { run + 1 } else { 1 };
        expected = join;
        if run > 1 {
            states.resize(editor.value_count(), State::Ready);
            sink(editor, &mut states, block, arm, join);
        }
    }
}

/// Tells whether anything changed.
pub fn fuse(editor: &mut Editor, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in cfg.order() {
        while let Some(first @ (_, join)) = guarded_load(editor, cfg, block)
            && let Some(second) = guarded_load(editor, cfg, join)
            && can_fuse(editor, block, first, second)
        {
            fuse_pair(editor, block, first, second);
            changed = true;
        }
    }
    changed
}

/// Whether two `if`s have one condition, and nothing up to the end of the second needs what the
/// first gives.
fn can_fuse(
    function: &Function,
    block: Block,
    (arm, join): (Block, Block),
    (next_arm, end): (Block, Block),
) -> bool {
    let guard = |block, arm| {
        (function.operands(function.terminator(block))[0], function.successors(block)[0] == arm)
    };
    let (results, rest) = function.insts(join).split_at(function.phis(join).len());
    let between = &rest[..rest.len() - 1];
    let mut later = between.iter().chain(function.insts(next_arm)).chain(function.phis(end));
    guard(block, arm) == guard(join, next_arm)
        && results.len() < LONGEST_RUN as usize
        && function.phis(next_arm).is_empty()
        && between.iter().all(|&inst| can_move(function, inst))
        && later
            .all(|&inst| function.operands(inst).iter().all(|operand| !results.contains(operand)))
}

fn fuse_pair(
    editor: &mut Editor,
    block: Block,
    (arm, join): (Block, Block),
    (next_arm, end): (Block, Block),
) {
    let results = List::from_slice(editor.phis(join));
    // Each takes over the instructions of its counterpart, and with them the way to `end`.
    for (first, second, skipped) in [(block, join, results.len()), (arm, next_arm, 0)] {
        editor.reopen(first);
        List::from_slice(&editor.insts(second)[skipped..])
            .into_iter()
            .for_each(|inst| editor.keep(inst));
        abandon(editor, second);
        for phi in List::from_slice(editor.phis(end)) {
            replace_all(editor.targets_mut(phi), second, first);
        }
    }
    editor.retarget(block, next_arm, arm);
    let insts: Vec<Value> = results.iter().chain(editor.insts(end)).copied().collect();
    editor.set_insts(end, &insts);
}

/// The arm and the end of the `if` that ends `block`, if that arm does no more than load.
fn guarded_load(function: &Function, cfg: &Cfg, block: Block) -> Option<(Block, Block)> {
    let &[first, second] = function.successors(block) else { return None };
    let (arm, join) =
        if function.successors(first) == [second] { (first, second) } else { (second, first) };
    let is_triangle = function.successors(arm) == [join]
        && cfg.predecessors(arm).len() == 1
        && cfg.predecessors(join).len() == 2;
    let (_, body) = function.insts(arm).split_last().filter(|_| is_triangle)?;
    let effects: Effects = body.iter().map(|&inst| function[inst].effects()).collect();
    (effects == Effects::READS).then_some((arm, join))
}

fn sink(editor: &mut Editor, states: &mut [State], block: Block, arm: Block, join: Block) {
    let insts = editor.insts(block);
    for &inst in insts {
        let inherits =
            editor.operands(inst).iter().any(|operand| states[operand.index()] != State::Ready);
        states[inst.index()] =
            if inherits || editor[inst].op == Op::Phi { State::Waiting } else { State::Ready };
    }
    let need_operands = |states: &mut [State], inst: Value| {
        for operand in editor.operands(inst) {
            if states[operand.index()] == State::Waiting {
                states[operand.index()] = State::Needed;
            }
        }
    };
    editor.insts(arm).iter().chain(editor.phis(join)).for_each(|&inst| need_operands(states, inst));
    let (mut kept, mut sunk) = (Vec::new(), Vec::new());
    for &inst in insts.iter().rev() {
        if states[inst.index()] == State::Waiting && can_move(editor, inst) {
            sunk.push(inst);
        } else {
            need_operands(states, inst);
            kept.push(inst);
        }
    }
    kept.reverse();
    let (phis, rest) = editor.insts(join).split_at(editor.phis(join).len());
    let joined: Vec<Value> = phis.iter().chain(sunk.iter().rev()).chain(rest).copied().collect();
    editor.set_insts(block, &kept);
    editor.set_insts(join, &joined);
}
