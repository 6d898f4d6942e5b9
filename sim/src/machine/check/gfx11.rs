//! The hazards of gfx11 and gfx12.

use rgcn_isa::{Format, Generation, Op, Operand, Props, Target, Type};

use super::gfx10::check_permlane;
use super::waits::{Stream, Waits};
use super::{Drained, EXEC_BITS, Found, Rule, ScalarSet, VCC_BITS, rule, strict_rule};
use crate::machine::control::DEALLOCATE_VGPRS;
use crate::machine::step::{Step, source_type};

/// A VALU instruction, with the counts that stood just after it.
#[derive(Clone, Copy, Default)]
struct Valu {
    valus: u64,
    transcendentals: u64,
    exec_writes: u64,
    is_transcendental: bool,
    names_a_half: bool,
    cause: u32,
}

pub struct Windows {
    now: Valu,
    /// VALU instructions up to this count are known to be complete.
    drained: u64,
    /// For each VGPR, the last VALU that wrote it, and the last that read or wrote it.
    writers: [Valu; 256],
    users: [Valu; 256],
    /// The VGPRs that VMEM or DS instructions may still read.
    memory_uses: Vec<(Operand, u32)>,
    /// Scalar registers that a VALU has read in a way that makes a later write risky.
    marked: u128,
    salu_written: ScalarSet,
    valu_written: ScalarSet,
    /// Those among all these that LLVM takes to be safe.
    excused: u128,
    compare_into_exec: Option<u32>,
    matrix_result: Option<(Operand, u32)>,
    previous: Op,
}

impl Default for Windows {
    fn default() -> Self {
        Windows {
            now: Valu::default(),
            drained: 0,
            writers: [Valu::default(); 256],
            users: [Valu::default(); 256],
            memory_uses: Vec::new(),
            marked: 0,
            excused: 0,
            salu_written: ScalarSet::default(),
            valu_written: ScalarSet::default(),
            compare_into_exec: None,
            matrix_result: None,
            previous: Op::SNop,
        }
    }
}

fn vgprs(indices: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    indices.filter_map(|index| index.checked_sub(256))
}

impl Windows {
    pub fn check(&mut self, step: &Step, target: &Target, waits: &Waits, found: &mut Found) {
        let (op, drained) = (step.op(), Drained::by(&step.inst));
        check_permlane(&mut self.compare_into_exec, step, found);
        self.check_scalar_reads(step, drained, target, found);
        if op.format() == Format::Ldsdir {
            self.check_parameter_load(step, target, found);
        }
        if op.is_valu() {
            self.check_forwarding(step, target, found);
            self.record_valu(step);
        }
        if op == Op::SSendmsg && step.inst.mods.imm() == DEALLOCATE_VGPRS {
            found.report(
                rule("VGPRs are released with no s_nop before"),
                (self.previous != Op::SNop).then_some(step.offset),
            );
        }
        if target.generation() == Generation::Gfx11_5 && self.previous == Op::Exp && op != Op::Exp {
            let lowers_priority = op == Op::SSetprio && step.inst.mods.imm() == 0;
            found.report(
                rule("a run of exports is not followed by s_setprio 0"),
                (!lowers_priority).then_some(step.offset),
            );
        }
        self.previous = op;

        let waits_for_valu =
            op.format() == Format::Ldsdir && step.inst.mods.interp().wait & 15 == 0;
        if drained.va_vdst || waits_for_valu {
            self.drained = self.now.valus;
        }
        if op.is_salu() && step.writes_exec() {
            self.now.exec_writes += 1;
        }
        let is_idle = [Stream::Load, Stream::Sample, Stream::Store, Stream::Lds]
            .iter()
            .all(|&stream| waits.in_flight(stream).is_none());
        if op.is_valu()
            || op == Op::Exp
            || drained.vm_vsrc
            || is_idle
            || (op == Op::SWaitcnt && step.inst.mods.imm() == 0)
        {
            self.memory_uses.clear();
        }
        if op.is_vmem() || op.is_ds() {
            self.memory_uses
                .extend(step.inst.operands().iter().map(|&operand| (operand, step.offset)));
        }
    }

    fn record_valu(&mut self, step: &Step) {
        let is_transcendental = step.op().is(Props::TRANS);
        self.now.valus += 1;
        self.now.transcendentals += u64::from(is_transcendental);
        let this = Valu {
            is_transcendental,
            names_a_half: step.inst.mods.valu().op_sel() != 0,
            cause: step.offset,
            ..self.now
        };
        vgprs(step.written_registers()).for_each(|number| self.writers[number] = this);
        vgprs(step.read_registers().chain(step.written_registers()))
            .for_each(|number| self.users[number] = this);
        self.matrix_result = step.op().is(Props::MATRIX).then_some((step.inst.def(0), step.offset));
    }

    /// The hazards of a VALU that reads the results of recent ones.
    fn check_forwarding(&self, step: &Step, target: &Target, found: &mut Found) {
        let between = |writer: &Valu| self.now.valus - writer.valus;
        let recent = || {
            let writers = vgprs(step.read_registers()).map(|number| &self.writers[number]);
            writers.filter(|writer| writer.valus > self.drained && between(writer) <= 8)
        };
        if target.generation() == Generation::Gfx11 {
            let is_close = |writer: &&Valu| {
                between(writer) <= 5 && self.now.transcendentals - writer.transcendentals <= 1
            };
            let writer = recent().filter(|writer| writer.is_transcendental).find(is_close);
            // LLVM keeps the two halves of a register apart.
            let is_kept_by_llvm = writer.is_some_and(|writer| !writer.names_a_half)
                && step.inst.mods.valu().op_sel() == 0;
            let text = "VALU reads the result of a transcendental too soon";
            found.report(Rule { text, is_kept_by_llvm }, writer.map(|writer| writer.cause));
        }
        if target.is_wave64() && !target.since(Generation::Gfx12) {
            let straddles = |first: &&Valu| {
                recent().any(|second| {
                    first.exec_writes < second.exec_writes
                        && second.valus - first.valus <= 3
                        && between(second) <= 4
                })
            };
            let text = "VALU reads two VGPRs that were written on both sides of a change of exec";
            let operands = step.reads.iter().filter(|operand| operand.is_vgpr()).count();
            found.report(
                if operands > 1 { rule(text) } else { strict_rule(text) },
                recent().find(straddles).map(|first| first.cause),
            );
        }
        if let Some((result, cause)) = self.matrix_result.filter(|_| step.op().is(Props::MATRIX)) {
            let is_chained = (0..2).any(|index| step.inst.src(index).overlaps(result));
            found.report(
                rule("a WMMA multiplies the result of the one just before"),
                is_chained.then_some(cause),
            );
        }
    }

    fn check_parameter_load(&mut self, step: &Step, target: &Target, found: &mut Found) {
        let (result, wait) = (step.inst.def(0), step.inst.mods.interp().wait);
        let user = self.users[result.number() as usize];
        let between = self.now.valus - user.valus;
        // Transcendentals complete out of order with the rest, so they defeat counting.
        let is_countable =
            !user.is_transcendental && self.now.transcendentals == user.transcendentals;
        let allowed = if is_countable { between } else { 0 };
        let is_open = user.valus > self.drained && between < 15 && u64::from(wait & 15) > allowed;
        found.report(
            rule("a parameter load overwrites a VGPR that a VALU may still use"),
            is_open.then_some(user.cause),
        );

        if target.since(Generation::Gfx12) && wait & 16 == 0 {
            self.memory_uses.clear();
        }
        let user = self.memory_uses.iter().find(|(operand, _)| operand.overlaps(result));
        found.report(
            rule("a parameter load overwrites a VGPR that VMEM or DS may still use"),
            user.map(|user| user.1),
        );
    }

    /// gfx11's hazard on lane masks in wave64, and gfx12's on any SGPR that a VALU has read.
    fn check_scalar_reads(
        &mut self,
        step: &Step,
        drained: Drained,
        target: &Target,
        found: &mut Found,
    ) {
        let (op, is_gfx12) = (step.op(), target.since(Generation::Gfx12));
        if !is_gfx12 && !target.is_wave64() {
            return;
        }
        let settles_all = is_gfx12
            && (op.is_smem()
                || matches!(op.format(), Format::Buffer | Format::Tbuffer | Format::Image));
        if drained.sa_sdst || settles_all {
            self.salu_written.members = 0;
        }
        if drained.va_sdst || settles_all {
            self.valu_written.members &= VCC_BITS;
        }
        if drained.va_vcc || settles_all {
            self.valu_written.members &= !VCC_BITS;
        }

        let tracked = !(EXEC_BITS | 1 << Operand::M0.index());
        let (reads, writes) =
            (ScalarSet::bits(&step.reads) & tracked, ScalarSet::bits(&step.writes));
        if op.is_valu() || op.is_salu() {
            let rule = |text, set: &ScalarSet, is_kept: bool| Rule {
                text,
                is_kept_by_llvm: is_kept && set.members & reads & !self.excused != 0,
            };
            let text =
                "an SGPR that a VALU read is rewritten by SALU and read with no sa_sdst wait";
            found.report(rule(text, &self.salu_written, true), self.salu_written.find(reads));
            let text = "an SGPR that a VALU read is rewritten by VALU and read with no va_sdst or va_vcc wait";
            found.report(
                rule(text, &self.valu_written, op.is_valu()),
                self.valu_written.find(reads).filter(|_| op.is_valu() || !is_gfx12),
            );
        }
        if is_gfx12 {
            self.mark_pairs(op, reads, writes);
        } else {
            self.mark_masks(step, writes);
        }
        if op.is_valu() || op.is_salu() {
            if op.is_valu() { &mut self.valu_written } else { &mut self.salu_written }
                .add(writes & self.marked, step.offset);
        }
        if !is_gfx12 {
            self.marked = self.marked & !writes | masks_read(step) & tracked;
        }
    }

    fn mark_pairs(&mut self, op: Op, reads: u128, writes: u128) {
        if op.is_valu() {
            self.marked |= whole_pairs(reads);
            self.excused &= !writes;
        } else if op.is_salu() {
            // LLVM takes a scalar read of a register that may be marked to wait for the VALU's writes.
            let settled = [VCC_BITS, !VCC_BITS].into_iter().filter(|part| reads & part != 0);
            self.excused |= self.valu_written.members & settled.fold(0, |all, part| all | part);
        }
    }

    /// LLVM forgets a whole mask once either half of it is written.
    fn mark_masks(&mut self, step: &Step, writes: u128) {
        self.excused =
            (self.excused | whole_pairs(writes) & !writes & self.marked) & !masks_read(step);
    }
}

fn whole_pairs(bits: u128) -> u128 {
    const EVEN: u128 = u128::MAX / 3;
    ((bits | bits >> 1) & EVEN) * 3
}

/// The registers that a VALU instruction reads as a lane mask.
fn masks_read(step: &Step) -> u128 {
    match step.op() {
        op if op.is_valu() && op.is(Props::READS_VCC) => VCC_BITS,
        op if op.is_valu() && source_type(op, 2) == Type::Mask => {
            ScalarSet::bits(&[step.inst.src(2)])
        }
        _ => 0,
    }
}
