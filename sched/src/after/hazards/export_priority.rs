//! On gfx11.5 a wave must run at a raised priority, and drop it for a moment after its exports.

use rgcn_isa::{Inst, Mods, Op, Operand};
use rgcn_mir::{Code, Stage};

use super::nop;
use crate::after::flow::Edits;

const NORMAL: u16 = 2;
const AFTER_EXPORT: u16 = 0;
const HIGHEST: u16 = 3;

pub fn run(code: &mut Code, edits: &mut Edits) {
    let stage = code.interface.stage;
    if !code.target.needs_export_priority() || matches!(stage, Stage::Compute | Stage::Kernel) {
        return;
    }
    // A callee may export, and a callee runs at its caller's priority.
    let may_export =
        code.insts().any(|machine| matches!(machine.inst.op, Op::Exp | Op::SSwappcB64));
    let sets_priority = code.insts().any(|machine| machine.inst.op == Op::SSetprio);
    let priority = |level| Inst::with_imm(Op::SSetprio, level);
    for (position, block) in code.blocks.values_mut().enumerate() {
        let starts_with_priority =
            block.insts.first().is_some_and(|first| first.inst.op == Op::SSetprio);
        if position == 0
            && !starts_with_priority
            && stage != Stage::Callable
            && (may_export || sets_priority)
        {
            edits.insert(0, priority(NORMAL));
        }
        for index in 0..block.insts.len() {
            let (inst, next) =
                (block.insts[index].inst, block.insts.get(index + 1).map(|next| next.inst.op));
            if inst.op == Op::SSetprio && inst.mods.imm() < NORMAL {
                block.insts[index].inst = priority(HIGHEST.min(inst.mods.imm() + NORMAL));
            }
            if inst.op != Op::Exp || next == Some(Op::Exp) {
                continue;
            }
            let is_last = next == Some(Op::SEndpgm);
            let wait = Inst::new(Op::SWaitcntExpcnt, &[], &[Operand::NULL], Mods::Imm(0));
            let all = [priority(AFTER_EXPORT), wait, nop(1), nop(1), priority(NORMAL)];
            let before_end = [priority(AFTER_EXPORT), nop(1), nop(1)];
            (if is_last { &before_end[..] } else { &all })
                .iter()
                .for_each(|&inst| edits.insert(index + 1, inst));
        }
        edits.apply(&mut block.insts);
    }
}
