//! Keeping apart the instructions that the hardware does not interlock.
//!
//! Each family of processors has a state that says which hazards are open. Before an instruction
//! it gives the remedies that are due, and then it takes note of the remedies and the instruction.

mod export_priority;
mod gcn;
mod lds_direct;
mod rdna1;
mod rdna3;
mod recent;
mod replay;
mod seam;
mod sgpr_forwarding;

use cranelift_entity::EntityRef;
use rgcn_isa::{Generation, Inst, Mods, Op, Operand, Target};
use rgcn_mir::{Code, Stage};

pub use self::seam::seam;
use super::flow::{Edits, Flow, State, falls_off};

/// What holds for a whole function.
struct Context {
    target: Target,
    /// On GCN: whether it has a DPP instruction, without which writes of VGPRs need no tracking.
    has_dpp: bool,
}

trait Hazards: State {
    /// Gives `insert` whatever must go before `inst`, and takes note of both.
    fn step(&mut self, inst: &Inst, context: &Context, insert: &mut impl FnMut(Inst));

    /// Takes it that unknown code has just run: a caller or a callee.
    fn after_unknown_code(&mut self, _target: &Target) {}

    /// Gives `insert` what must not be left to the next part of a shader.
    fn before_next_part(&mut self, _insert: &mut impl FnMut(Inst)) {}
}

#[derive(Default)]
pub struct HazardFixer {
    gcn: Flow<gcn::Gcn>,
    rdna1: Flow<rdna1::Rdna1>,
    rdna3: Flow<rdna3::Rdna3>,
    edits: Edits,
}

impl HazardFixer {
    /// Run it after everything that removes or moves instructions.
    pub fn run(&mut self, code: &mut Code) {
        use Generation::*;
        match code.target.generation() {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => fix(&mut self.gcn, code),
            Gfx10_3 if !code.insts().any(|machine| machine.inst.op == Op::SDenormMode) => {}
            Gfx10 | Gfx10_3 => fix(&mut self.rdna1, code),
            Gfx11 | Gfx11_5 | Gfx12 => {
                export_priority::run(code, &mut self.edits);
                fix(&mut self.rdna3, code);
                lds_direct::run(code, &mut self.edits);
            }
        }
    }
}

fn fix<H: Hazards>(flow: &mut Flow<H>, code: &mut Code) {
    let (target, is_callee) = (code.target, code.interface.stage == Stage::Callable);
    let is_gcn_with_dpp = target.has_dpp_broadcast();
    let has_dpp = is_gcn_with_dpp
        && code
            .blocks
            .values()
            .any(|block| block.insts.iter().any(|machine| machine.inst.mods.is_dpp()));
    let context = Context { target, has_dpp };
    flow.run(code, |id, block, state, edits| {
        if id.index() == 0 && is_callee {
            state.after_unknown_code(&target);
        }
        for (index, machine) in block.insts.iter().enumerate() {
            state.step(&machine.inst, &context, &mut |remedy| edits.insert(index, remedy));
        }
        if falls_off(block) {
            state.before_next_part(&mut |remedy| edits.insert(block.insts.len(), remedy));
        }
    });
}

/// An instruction that lasts that many wait states, from 1 to 8.
fn nop(states: u8) -> Inst {
    Inst::with_imm(Op::SNop, u16::from(states) - 1)
}

/// How many wait states an instruction lasts.
#[inline(always)]
fn wait_states(inst: &Inst) -> u8 {
    if inst.op == Op::SNop { inst.mods.imm() as u8 % 8 + 1 } else { 1 }
}

/// Waits until the dependency counters in `fields` are zero.
fn dependency_wait(fields: u16) -> Inst {
    Inst::with_imm(Op::SWaitcntDepctr, !fields)
}

/// Whether the instruction waits until the dependency counter `field` is zero.
#[inline(always)]
fn drains(inst: &Inst, field: u16) -> bool {
    inst.op == Op::SWaitcntDepctr && inst.mods.imm() & field == 0
}

/// A VALU instruction that changes nothing but, unlike `v_nop`, is not dropped before issue.
fn idle_move(vgpr: Operand) -> Inst {
    let mut inst = Inst::new(Op::VMovB32, &[vgpr], &[vgpr], Mods::None);
    inst.form = rgcn_isa::Form::Native;
    inst
}

#[inline(always)]
fn is_permlane(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        VPermlane16B32 | VPermlanex16B32 | VPermlane64B32 | VPermlane16VarB32 | VPermlanex16VarB32
    )
}
