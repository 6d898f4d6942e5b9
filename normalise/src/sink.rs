//! Puts off the arithmetic on conditionally loaded values, so that a run of such loads is in
//! flight together instead of being waited for one by one.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Block, Effects, EntityRef, Function, Op, Value};

use crate::edit::Editor;
use crate::hoist::can_move;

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

pub fn past_guarded_loads(editor: &mut Editor, cfg: &Cfg) {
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
