//! Moves what a loop computes the same way every time to just before it.

use rgcn_frontend::cfg::{Cfg, LoopId};
use rgcn_frontend::{Block, EntityRef, Function, Op, Value};

use crate::edit::Editor;

pub fn invariants(editor: &mut Editor, cfg: &Cfg) {
    if cfg.loops().is_empty() {
        return;
    }
    let mut homes = vec![Block::ENTRY; editor.value_count()];
    let mut hoisted = vec![Vec::new(); cfg.loops().len()];
    let mut kept = Vec::new();
    for &block in cfg.order() {
        kept.clear();
        for &inst in editor.insts(block) {
            let is_invariant = |&id: &LoopId| {
                let mut operands = editor.operands(inst).iter();
                operands.all(|operand| !cfg.loop_contains(id, homes[operand.index()]))
            };
            let around = std::iter::successors(cfg.loop_of(block), |&id| cfg[id].parent);
            match around.take_while(is_invariant).last().filter(|_| can_move(editor, inst)) {
                Some(id) => {
                    homes[inst.index()] = preheader(cfg, id);
                    hoisted[id.index()].push(inst);
                }
                None => {
                    homes[inst.index()] = block;
                    kept.push(inst);
                }
            }
        }
        editor.set_insts(block, &kept);
    }
    for (index, insts) in hoisted.iter().enumerate() {
        editor.block = preheader(cfg, LoopId::new(index));
        let jump = editor.function.pop(editor.block);
        insts.iter().chain([&jump]).for_each(|&inst| editor.keep(inst));
    }
}

pub fn preheader(cfg: &Cfg, id: LoopId) -> Block {
    cfg.predecessors(cfg[id].header)[0]
}

/// Nothing without effects can trap on this hardware, not even a division.
pub fn can_move(function: &Function, inst: Value) -> bool {
    let is_placed = matches!(function[inst].op, Op::Phi | Op::Alloca { .. } | Op::Image(_));
    !is_placed && function[inst].effects().is_empty()
}
