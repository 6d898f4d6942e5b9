//! The hazards of gfx10. All but the last are gone in gfx10.3.

use rgcn_isa::{Format, Generation, Op, Props, Target};

use super::waits::{Stream, Waits};
use super::{Drained, EXEC_BITS, Found, ScalarSet, rule, strict_rule};
use crate::machine::step::Step;

#[derive(Default)]
pub struct Windows {
    /// The scalar registers that VMEM and DS instructions, and scalar loads, may still read.
    memory_reads: ScalarSet,
    scalar_reads: ScalarSet,
    exec_reader: Option<u32>,
    compare_into_exec: Option<u32>,
    /// The last DS or VMEM instruction, whether it was DS, and whether a branch came since.
    last_access: Option<(u32, bool)>,
    has_branched: bool,
    previous: Option<(u32, Op, bool)>,
    /// A float atomic, and the wait states since.
    float_atomic: Option<(u32, u16)>,
}

/// Whether an image instruction has its addresses in separate registers.
pub fn is_nsa(step: &Step) -> bool {
    step.op().format() == Format::Image && step.size > 8
}

/// The rule for `v_cmpx` before `v_permlane`, which later generations have too.
pub fn check_permlane(compare_into_exec: &mut Option<u32>, step: &Step, found: &mut Found) {
    if step.op().is_valu() && step.op() != Op::VNop {
        let earlier =
            std::mem::replace(compare_into_exec, step.writes_exec().then_some(step.offset));
        let cause = earlier.filter(|_| step.op().name().starts_with("v_permlane"));
        found.report(rule("v_permlane follows v_cmpx with no other VALU between"), cause);
    }
}

impl Windows {
    pub fn check(&mut self, step: &Step, target: &Target, waits: &Waits, found: &mut Found) {
        self.check_denormal_mode(step, found);
        if target.generation() == Generation::Gfx10 {
            self.check_scalar_writes(step, waits, found);
            self.check_branches(step, found);
            self.check_neighbours(step, found);
            check_permlane(&mut self.compare_into_exec, step, found);
        }
    }

    fn check_scalar_writes(&mut self, step: &Step, waits: &Waits, found: &mut Found) {
        let (op, drained) = (step.op(), Drained::by(&step.inst));
        let (reads, writes) = (ScalarSet::bits(&step.reads), ScalarSet::bits(&step.writes));

        if op.is_valu() {
            found.report(
                rule("VALU writes an SGPR that a scalar load may still read"),
                self.scalar_reads.find(writes),
            );
            found.report(
                rule("VALU writes exec while another unit may still read it"),
                self.exec_reader.filter(|_| writes & EXEC_BITS != 0),
            );
        } else {
            let named = ScalarSet::bits(step.inst.defs());
            found.report(
                rule("a scalar instruction writes an SGPR that VMEM or DS may still read"),
                self.memory_reads.find(named),
            );
            let text = "a scalar instruction changes exec while VMEM or DS may still read it";
            found.report(strict_rule(text), self.memory_reads.find(writes & !named));
        }

        let is_idle =
            |streams: &[Stream]| streams.iter().all(|&stream| waits.in_flight(stream).is_none());
        if op.is_valu() || drained.vm_vsrc || (op == Op::SWaitcnt && step.inst.mods.imm() == 0) {
            self.memory_reads.members = 0;
        }
        if is_idle(&[Stream::Load, Stream::Store, Stream::Lds, Stream::Gds]) {
            self.memory_reads.members = 0;
        }
        let is_wait = matches!(
            op,
            Op::SWaitcntVscnt
                | Op::SWaitcntVmcnt
                | Op::SWaitcntExpcnt
                | Op::SWaitcntLgkmcnt
                | Op::SVersion
        );
        if (op.is_salu() && op.format() != Format::Sopp && !is_wait) || is_idle(&[Stream::Scalar]) {
            self.scalar_reads.members = 0;
        }
        if drained.sa_sdst || (op.is_valu() && writes != 0) {
            self.exec_reader = None;
        }

        if op.is_vmem() || op.is_ds() {
            self.memory_reads.add(reads | EXEC_BITS, step.offset);
        }
        if op.is_smem() {
            self.scalar_reads.add(reads, step.offset);
        }
        if !op.is_valu() && (op.reads_exec() || reads & EXEC_BITS != 0) {
            self.exec_reader = Some(step.offset);
        }
    }

    fn check_branches(&mut self, step: &Step, found: &mut Found) {
        let (op, immediate) = (step.op(), step.inst.mods.imm());
        if op.is_ds() || op.is_vmem() {
            let other =
                self.last_access.filter(|&(_, was_ds)| self.has_branched && was_ds != op.is_ds());
            found.report(
                rule("DS and VMEM are on both sides of a branch with no vscnt wait"),
                other.map(|other| other.0),
            );
            (self.last_access, self.has_branched) = (Some((step.offset, op.is_ds())), false);
        } else if op == Op::SWaitcntVscnt && immediate == 0 {
            self.last_access = None;
        } else if op.is(Props::BRANCH) {
            self.has_branched = true;
            found.report(
                rule("a branch has the offset 0x3f"),
                (immediate == 0x3f).then_some(step.offset),
            );
        }
        found.report(
            strict_rule("s_inst_prefetch can hang"),
            (op == Op::SInstPrefetch).then_some(step.offset),
        );
    }

    fn check_neighbours(&mut self, step: &Step, found: &mut Found) {
        let is_long_nsa = is_nsa(step) && step.size >= 16;
        let Some((cause, op, was_long_nsa)) =
            self.previous.replace((step.offset, step.op(), is_long_nsa))
        else {
            return;
        };
        let is_buffer = matches!(step.op().format(), Format::Buffer | Format::Tbuffer);
        let has_odd_offset = is_buffer && step.inst.mods.memory().offset & 6 != 0;
        found.report(
            rule("a buffer access directly follows a long NSA instruction"),
            (was_long_nsa && has_odd_offset).then_some(cause),
        );
        let follows_writelane = op == Op::VWritelaneB32 && is_nsa(step);
        found.report(
            strict_rule("an NSA instruction directly follows v_writelane"),
            follows_writelane.then_some(cause),
        );
    }

    fn check_denormal_mode(&mut self, step: &Step, found: &mut Found) {
        let op = step.op();
        if let Some((cause, states)) = self.float_atomic {
            found.report(
                rule("s_denorm_mode within 3 wait states of a float atomic"),
                (op == Op::SDenormMode).then_some(cause),
            );
            let states = states + 1 + if op == Op::SNop { step.inst.mods.imm() } else { 0 };
            let is_over = states >= 3 || op.is_valu() || op.name().starts_with("s_wait");
            self.float_atomic = (!is_over).then_some((cause, states));
        }
        if op.is_vmem() && op.is(Props::ATOMIC) && op.name().contains("atomic_f") {
            self.float_atomic = Some((step.offset, 0));
        }
    }
}
