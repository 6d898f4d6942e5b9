//! The hazards of gfx6 to gfx9, which are all closed by letting enough wait states pass.

use rgcn_isa::Generation::*;
use rgcn_isa::{Delivery, Format, ImageFlags, Inst, Op, Operand, Props, Target};

use super::recent::Recent;
use super::replay::Run;
use super::{Context, Hazards, nop, wait_states};
use crate::after::flow::State;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    ValuWrote,
    SaluWrote,
    VgprWritten,
    /// A store has yet to read this data.
    WideStore,
    Interpolated,
    /// `s_setreg` of a hardware register, which stands in the place of the registers.
    SetRegister,
    SetVskip,
}

/// How long each kind is remembered: the most wait states that anything needs after it.
const fn horizon(kind: Kind) -> u8 {
    match kind {
        Kind::ValuWrote => 5,
        Kind::SaluWrote => 4,
        Kind::VgprWritten | Kind::SetRegister | Kind::SetVskip => 2,
        Kind::WideStore | Kind::Interpolated => 1,
    }
}

const MODE: u16 = 1;
const TRAPSTS: u16 = 3;
const VSKIP_BIT: u16 = 28;

fn hardware_register(imm: u16) -> Operand {
    Operand::at(u32::from(imm & 63), 1)
}

#[derive(Default)]
pub struct Gcn {
    recent: Recent<Kind>,
    run: Run,
}

impl State for Gcn {
    fn join(&mut self, other: &Gcn) -> bool {
        self.recent.join(&other.recent) | self.run.join(&other.run)
    }

    fn clear(&mut self) {
        self.recent.clear();
        self.run.end();
    }
}

impl Hazards for Gcn {
    #[inline(always)]
    fn step(&mut self, inst: &Inst, context: &Context, insert: &mut impl FnMut(Inst)) {
        let target = &context.target;
        if self.recent.0.is_empty() && inst.op.is_plain() && !context.has_dpp {
            return self.run.end();
        }
        let mut missing =
            if self.recent.0.is_empty() { 0 } else { self.missing_states(inst, target) };
        if missing > 0 {
            self.run.end();
        }
        if self.run.must_cut_before(inst, target) {
            missing = 1;
        }
        if missing > 0 {
            insert(nop(missing));
        }
        self.recent.pass(missing + wait_states(inst));
        self.note(inst, context);
    }
}

impl Gcn {
    #[inline(always)]
    fn missing_states(&self, inst: &Inst, target: &Target) -> u8 {
        let (op, mut missing) = (inst.op, 0);
        let mut need = |states: u8, kind: Kind, registers: Operand| {
            missing = missing
                .max((self.recent.left(kind, registers) + states).saturating_sub(horizon(kind)));
        };
        if op.format() > Format::Smem {
            need(2, Kind::SetVskip, Operand::OFF);
        }
        if op.is_valu() {
            inst.for_each_write(target, |written| need(1, Kind::WideStore, written));
            if op == Op::VMovreldB32 {
                let first = inst.def(0).number();
                need(1, Kind::WideStore, Operand::vgpr(first, (256 - first).min(32)));
            }
            if inst.mods.is_dpp() {
                need(5, Kind::ValuWrote, Operand::EXEC);
                inst.for_each_read(target, |source| need(2, Kind::VgprWritten, source));
            }
        } else if op.is_vmem() {
            inst.for_each_read(target, |source| need(5, Kind::ValuWrote, source));
        } else if op.is_smem() && target.generation() == Gfx6 {
            inst.for_each_read(target, |source| need(4, Kind::ValuWrote, source));
            if inst.src(0).dwords() == 4 {
                need(4, Kind::SaluWrote, inst.src(0));
            }
        }
        match op {
            Op::VReadlaneB32 | Op::VWritelaneB32 | Op::VReadfirstlaneB32 => {
                need(4, Kind::ValuWrote, inst.src(1));
                need(1, Kind::Interpolated, inst.src(0));
            }
            Op::VDivFmasF32 | Op::VDivFmasF64 => need(4, Kind::ValuWrote, Operand::VCC),
            Op::SGetregB32 | Op::SSetregB32 | Op::SSetregImm32B32 => {
                need(2, Kind::SetRegister, hardware_register(inst.mods.imm()))
            }
            Op::SRfeB64 | Op::SRfeRestoreB64 => {
                need(1, Kind::SetRegister, hardware_register(TRAPSTS))
            }
            _ => {}
        }
        if reads_m0_early(inst, target) {
            need(1, Kind::SaluWrote, Operand::M0);
        }
        missing
    }

    #[inline(always)]
    fn note(&mut self, inst: &Inst, context: &Context) {
        let (op, target) = (inst.op, &context.target);
        let mut note =
            |kind: Kind, registers: Operand| self.recent.note(kind, registers, horizon(kind));
        // An indexed move may have written any VGPR, so all DPP must wait, as it does for `exec`.
        if context.has_dpp && matches!(op, Op::VMovreldB32 | Op::SSetGprIdxOff) {
            note(Kind::ValuWrote, Operand::EXEC);
        }
        inst.for_each_write(target, |written| match written.is_vgpr() {
            true if context.has_dpp => note(Kind::VgprWritten, written),
            true if op.format() == Format::Vintrp && target.generation() == Gfx6 => {
                note(Kind::Interpolated, written)
            }
            false if op.is_valu() => note(Kind::ValuWrote, written),
            false if op.is_salu() && (written == Operand::M0 || target.generation() == Gfx6) => {
                note(Kind::SaluWrote, written)
            }
            _ => {}
        });
        if op.is_vmem() && reads_data_late(inst) {
            note(Kind::WideStore, inst.src(0));
        }
        if matches!(op, Op::SSetregB32 | Op::SSetregImm32B32) {
            let imm = inst.mods.imm();
            note(Kind::SetRegister, hardware_register(imm));
            let (first, size) = (imm >> 6 & 31, (imm >> 11) + 1);
            if imm & 63 == MODE && (first..first + size).contains(&VSKIP_BIT) {
                note(Kind::SetVskip, Operand::OFF);
            }
        }
    }
}

/// Whether it reads `m0` before a scalar write directly ahead of it has landed.
#[inline(always)]
fn reads_m0_early(inst: &Inst, target: &Target) -> bool {
    use Op::*;
    let is_gfx9 = target.generation() == Gfx9;
    match inst.op {
        SSendmsg | SSendmsghalt | STtracedata => true,
        op if op.is_ds() => {
            inst.mods.ds().gds || op.is(Props::GDS) || (is_gfx9 && op.is(Props::READS_M0))
        }
        op => {
            is_gfx9
                && (op.is(Props::READS_M0)
                    || inst.mods.memory().delivery == Delivery::Lds
                    || inst.src(0) == Operand::LDS_DIRECT)
        }
    }
}

/// Whether a store is still reading its data when the next instruction issues.
fn reads_data_late(inst: &Inst) -> bool {
    let is_wide = inst.op.is(Props::STORES | Props::ATOMIC) && inst.src(0).dwords() > 2;
    is_wide
        && match inst.op.format() {
            Format::Buffer | Format::Tbuffer => !inst.src(3).is_scalar_register(),
            Format::Image => inst.mods.image().flags.contains(ImageFlags::R128),
            _ => true,
        }
}
