//! Removes the branches that are not real choices, and the phi inputs that they leave behind.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Block, EntityRef, Function, Op};

use crate::edit::{Editor, List};
use crate::switch;

/// Lowers each `switch`, and makes a jump of each branch that can only go one way. Tells
/// whether anything changed.
pub fn simplify(editor: &mut Editor) -> bool {
    let count = editor.value_count();
    for block in editor.blocks() {
        if let Some(target) = only_target(editor, block) {
            editor.reopen(block);
            editor.jump(target);
        } else if editor[editor.terminator(block)].op == Op::Switch {
            switch::lower(editor, block);
        }
    }
    editor.value_count() != count
}

fn only_target(function: &Function, block: Block) -> Option<Block> {
    let (terminator, targets) = (function.terminator(block), function.successors(block));
    if !matches!(function[terminator].op, Op::Branch | Op::Switch) {
        return None;
    }
    let (&condition, cases) = function.operands(terminator).split_first()?;
    match (function[terminator].op, function[condition].op) {
        (Op::Branch, Op::Const) => Some(targets[usize::from(function.constant(condition)? == 0)]),
        (_, Op::Const) => {
            let bits = |value| {
                let words = function.constant_words(value);
                &words[..words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)]
            };
            let case = cases.iter().position(|&case| bits(case) == bits(condition));
            Some(targets[case.map_or(0, |index| index + 1)])
        }
        // Any way is right, and the last is the likeliest to leave a loop.
        (_, Op::Undef | Op::Poison) => targets.iter().max().copied(),
        _ => targets.iter().all(|&target| target == targets[0]).then_some(targets[0]),
    }
}

/// Leaves each phi with exactly one input for each predecessor.
pub fn prune_phis(editor: &mut Editor, cfg: &Cfg) {
    let mut is_wanted = Vec::new();
    for &block in cfg.reverse_postorder() {
        let predecessors = cfg.predecessors(block);
        for index in 0..editor.phis(block).len() {
            let phi = editor.insts(block)[index];
            if editor.operands(phi).len() == predecessors.len() {
                continue;
            }
            is_wanted.resize(editor.block_count(), false);
            for predecessor in predecessors {
                is_wanted[predecessor.index()] = true;
            }
            let first_use = |input: &(Block, _)| std::mem::take(&mut is_wanted[input.0.index()]);
            let inputs: List<_> = editor.phi_inputs(phi).filter(first_use).collect();
            editor.set_inputs(phi, &inputs);
        }
    }
}
