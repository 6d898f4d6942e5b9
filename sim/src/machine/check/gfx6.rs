//! The wait states of gfx6 to gfx9. Every instruction is one, and `s_nop N` is N + 1.

use rgcn_isa::{Format, Generation, Op, Operand, Props, Target};

use super::waits::{Stream, Waits};
use super::{Found, Rule, rule, strict_rule};
use crate::machine::step::Step;

/// An earlier instruction, and the wait state that followed it.
#[derive(Clone, Copy)]
struct Event {
    time: u64,
    cause: u32,
}

type PerRegister = [Option<Event>; Operand::INDICES];

pub struct WaitStates {
    now: u64,
    valu_writes: PerRegister,
    salu_writes: PerRegister,
    /// The data of wide stores.
    store_reads: PerRegister,
    interpolated: PerRegister,
    /// By hardware register.
    set_registers: [Option<Event>; 64],
    /// What may have left `vccz` out of step with `vcc`.
    stale_vccz: Option<u32>,
}

impl Default for WaitStates {
    fn default() -> Self {
        let never = [None; Operand::INDICES];
        WaitStates {
            now: 0,
            valu_writes: never,
            salu_writes: never,
            store_reads: never,
            interpolated: never,
            set_registers: [None; 64],
            stale_vccz: None,
        }
    }
}

/// A rule that LLVM keeps only from gfx8 on.
fn since_gfx8(text: &'static str, target: &Target) -> Rule {
    if target.since(Generation::Gfx8) { rule(text) } else { strict_rule(text) }
}

impl WaitStates {
    /// The first of some events that is not yet followed by `states` wait states.
    fn recent(
        &self,
        events: &[Option<Event>],
        indices: impl IntoIterator<Item = usize>,
        states: u64,
    ) -> Option<u32> {
        let mut events = indices.into_iter().filter_map(|index| events[index]);
        events.find(|event| self.now - event.time < states).map(|event| event.cause)
    }

    pub fn check(&mut self, step: &Step, target: &Target, waits: &Waits, found: &mut Found) {
        match step.op() {
            op if op.is_valu() => self.check_valu(step, target, found),
            op if op.is_salu() => self.check_salu(step, target, waits, found),
            _ => self.check_memory(step, target, found),
        }
        self.record(step, target, waits);
    }

    fn m0_written(&self) -> Option<u32> {
        self.recent(&self.salu_writes, Operand::M0.indices(), 1)
    }

    fn check_memory(&self, step: &Step, target: &Target, found: &mut Found) {
        let scalars = || step.read_registers().filter(|&index| index < 256);
        if step.op().is_vmem() {
            let text = "VMEM reads an SGPR within 5 wait states of a VALU write";
            found.report(since_gfx8(text, target), self.recent(&self.valu_writes, scalars(), 5));
        }
        if step.op().is_smem() && target.generation() == Generation::Gfx6 {
            let text = "SMEM reads an SGPR within 4 wait states of a VALU write";
            found.report(rule(text), self.recent(&self.valu_writes, scalars(), 4));
            if step.inst.src(0).dwords() == 4 {
                let text = "s_buffer_load reads a descriptor within 4 wait states of a SALU write";
                found.report(
                    rule(text),
                    self.recent(&self.salu_writes, step.inst.src(0).indices(), 4),
                );
            }
        }
        if step.inst.mods.ds().gds {
            found.report(
                since_gfx8("a GDS access directly follows a write of m0", target),
                self.m0_written(),
            );
        }
    }

    fn check_salu(&self, step: &Step, target: &Target, waits: &Waits, found: &mut Found) {
        let register = [usize::from(step.inst.mods.imm() & 63)];
        match step.op() {
            Op::SGetregB32 => {
                found.report(
                    rule("s_getreg within 2 wait states of s_setreg"),
                    self.recent(&self.set_registers, register, 2),
                );
            }
            Op::SSetregB32 | Op::SSetregImm32B32 => {
                let text = "s_setreg within 2 wait states of another";
                found.report(
                    since_gfx8(text, target),
                    self.recent(&self.set_registers, register, 2),
                );
            }
            Op::SSendmsg | Op::SSendmsghalt | Op::STtracedata => {
                found.report(
                    since_gfx8("a message directly follows a write of m0", target),
                    self.m0_written(),
                );
            }
            Op::SCbranchVccz | Op::SCbranchVccnz => {
                let loading =
                    waits.in_flight(Stream::Scalar).filter(|_| !target.since(Generation::Gfx8));
                found.report(
                    rule("a branch reads vccz, which may be stale"),
                    self.stale_vccz.or(loading),
                );
            }
            Op::SMovB32 | Op::SMovB64
                if step.reads.contains(&Operand::M0) && step.inst.src(0) != Operand::M0 =>
            {
                let written = self.m0_written().filter(|_| target.since(Generation::Gfx9));
                found.report(rule("s_movrel directly follows a write of m0"), written);
            }
            _ => {}
        }
    }

    fn check_valu(&self, step: &Step, target: &Target, found: &mut Found) {
        let (op, inst) = (step.op(), &step.inst);
        if matches!(op, Op::VReadlaneB32 | Op::VWritelaneB32) {
            let text = "a lane is selected within 4 wait states of a VALU write";
            found.report(rule(text), self.recent(&self.valu_writes, inst.src(1).indices(), 4));
        }
        if matches!(op, Op::VReadlaneB32 | Op::VReadfirstlaneB32)
            && target.generation() == Generation::Gfx6
        {
            let text = "a lane is read directly after v_interp wrote it";
            found.report(
                strict_rule(text),
                self.recent(&self.interpolated, inst.src(0).indices(), 1),
            );
        }
        if matches!(op, Op::VDivFmasF32 | Op::VDivFmasF64) {
            let text = "v_div_fmas within 4 wait states of a VALU write of vcc";
            found.report(rule(text), self.recent(&self.valu_writes, Operand::VCC.indices(), 4));
        }
        if inst.mods.is_dpp() {
            let vectors = step.read_registers().filter(|&index| index >= 256);
            found.report(
                rule("DPP reads a VGPR within 2 wait states of its write"),
                self.recent(&self.valu_writes, vectors, 2),
            );
            let text = "DPP within 5 wait states of a VALU write of exec";
            found.report(rule(text), self.recent(&self.valu_writes, Operand::EXEC.indices(), 5));
        }
        if op.format() == Format::Vintrp && target.since(Generation::Gfx9) {
            found.report(rule("v_interp directly follows a write of m0"), self.m0_written());
        }
        let text = "VALU overwrites the data of a wide store directly after it";
        let overwrite = if target.since(Generation::Gfx7) { rule(text) } else { strict_rule(text) };
        found.report(overwrite, self.recent(&self.store_reads, step.written_registers(), 1));
    }

    fn record(&mut self, step: &Step, target: &Target, waits: &Waits) {
        let (op, inst) = (step.op(), &step.inst);
        self.now += if op == Op::SNop { u64::from(inst.mods.imm() & 15) + 1 } else { 1 };
        let event = Some(Event { time: self.now, cause: step.offset });
        for index in step.written_registers() {
            if op.is_valu() {
                self.valu_writes[index] = event;
            }
            if op.is_salu() {
                self.salu_writes[index] = event;
            }
            if op.format() == Format::Vintrp {
                self.interpolated[index] = event;
            }
        }
        if matches!(op, Op::SSetregB32 | Op::SSetregImm32B32) {
            self.set_registers[usize::from(inst.mods.imm() & 63)] = event;
        }

        let reads_data_late = match op.format() {
            Format::Buffer | Format::Tbuffer => !inst.src(3).is_scalar_register(),
            Format::Image => inst.src(1).dwords() == 4,
            _ => op.is_vmem(),
        };
        if reads_data_late && op.is(Props::STORES | Props::ATOMIC) && inst.src(0).dwords() > 2 {
            inst.src(0).indices().for_each(|index| self.store_reads[index] = event);
        }

        let loading = waits.in_flight(Stream::Scalar).filter(|_| !target.since(Generation::Gfx8));
        match step.writes.iter().find(|written| written.overlaps(Operand::VCC)) {
            Some(&Operand::VCC) => self.stale_vccz = loading,
            Some(_) => self.stale_vccz = Some(step.offset),
            None if op.is_smem() && loading.is_some() => self.stale_vccz = loading,
            None => {}
        }
    }
}
