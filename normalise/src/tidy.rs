//! Removes what the other steps leave behind: unused values, and blocks that only jump.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Block, EntityRef, Op, Type, Value};

use crate::edit::{Editor, List, replace_all};
use crate::rewrite::Rewriter;

pub fn remove_dead_code(editor: &mut Editor, cfg: &Cfg) {
    let mut is_live = vec![false; editor.value_count()];
    let insts = cfg.order().iter().flat_map(|&block| editor.insts(block));
    let mut work: Vec<Value> =
        insts.copied().filter(|&inst| !editor[inst].effects().is_removable()).collect();
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut is_live[value.index()], true) {
            work.extend(editor.operands(value).iter().filter(|operand| !is_live[operand.index()]));
        }
    }
    for &block in cfg.order() {
        work.clear();
        work.extend(editor.insts(block).iter().filter(|inst| is_live[inst.index()]));
        editor.set_insts(block, &work);
    }
}

/// Joins each block to its predecessor if neither has a choice, and bypasses the empty arms of
/// branches. Tells whether anything changed.
pub fn merge_blocks(editor: &mut Editor, cfg: &Cfg) -> bool {
    let mut rewriter = Rewriter::default();
    let mut changed = false;
    for &block in cfg.order() {
        while let &[next] = editor.successors(block)
            && cfg.predecessors(next).len() == 1
        {
            absorb(editor, &mut rewriter, block, next);
            changed = true;
        }
    }
    rewriter.update_everything(editor);
    for &block in cfg.order() {
        if let &[first, second] = editor.successors(block) {
            changed |= bypass(editor, cfg, block, first) || bypass(editor, cfg, block, second);
        }
    }
    changed
}

fn absorb(editor: &mut Editor, rewriter: &mut Rewriter, block: Block, next: Block) {
    editor.reopen(block);
    for index in 0..editor.insts(next).len() {
        let inst = editor.insts(next)[index];
        match editor[inst].op {
            Op::Phi => rewriter.replace(inst, editor.operands(inst)[0]),
            _ => editor.keep(inst),
        }
    }
    editor.rename_predecessor(next, block);
    abandon(editor, next);
}

fn bypass(editor: &mut Editor, cfg: &Cfg, source: Block, arm: Block) -> bool {
    let (&[_], &[target]) = (editor.insts(arm), editor.successors(arm)) else { return false };
    let is_needed = cfg.loop_headed_by(target).is_some()
        || cfg.predecessors(arm).len() != 1
        || (editor.successors(source).contains(&target) && !editor.phis(target).is_empty());
    if is_needed {
        return false;
    }
    editor.retarget(source, arm, target);
    for phi in List::from_slice(editor.phis(target)) {
        replace_all(editor.targets_mut(phi), arm, source);
    }
    abandon(editor, arm);
    true
}

/// Empties a block that nothing leads to any more.
pub fn abandon(editor: &mut Editor, block: Block) {
    let end = editor.function.add(Op::Unreachable, Type::VOID, &[], editor.origin);
    editor.set_insts(block, &[end]);
}
