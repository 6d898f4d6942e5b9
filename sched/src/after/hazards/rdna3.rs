//! The hazards of gfx11 and gfx12 between VALU instructions.

use rgcn_isa::Generation::*;
use rgcn_isa::{Format, Inst, Mods, Op, Operand, Props, Target, depctr};

use super::recent::{Happening, Recent};
use super::sgpr_forwarding::SgprForwarding;
use super::{Context, Hazards, dependency_wait, drains, idle_move, is_permlane};
use crate::after::flow::{State, absorb};
use crate::after::registers::writes_exec;

/// Time is counted in VALU instructions.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A transcendental result, which no VALU may read yet.
    Trans {
        is_latest: bool,
    },
    /// The three steps to partial forwarding: a VGPR is written; a SALU writes `exec`; and another
    /// VGPR, named here, is written. No VALU may then read both.
    Written,
    BeforeExecWrite,
    Split(Operand),
}

const TRANS_USE_WINDOW: u8 = 6;
/// From the first write to the second.
const SPLIT_WINDOW: u8 = 3;
/// From the second write to the read.
const FORWARDING_WINDOW: u8 = 5;

#[derive(Default)]
pub struct Rdna3 {
    /// Emptied by anything that waits for all VALU results.
    results: Recent<Kind>,
    /// What the last VALUs of this block wrote, latest first. It stands for `Written` entries, which are slower to keep.
    latest: [Operand; SPLIT_WINDOW as usize],
    /// The result of the last VALU, if that was a matrix operation.
    matrix: Recent<()>,
    /// The last instruction was one that only GDS has, which the program may not end on.
    after_gds: bool,
    /// The last VALU wrote `exec`.
    exec_compared: bool,
    sgprs: SgprForwarding,
}

impl State for Rdna3 {
    fn join(&mut self, other: &Rdna3) -> bool {
        other.latest_writes(Kind::Written).fold(false, |grew, write| self.results.add(write) | grew)
            | self.results.join(&other.results)
            | self.matrix.join(&other.matrix)
            | absorb(&mut self.exec_compared, other.exec_compared)
            | absorb(&mut self.after_gds, other.after_gds)
            | self.sgprs.join(&other.sgprs)
    }

    fn clear(&mut self) {
        self.forget_results();
        self.matrix.clear();
        (self.after_gds, self.exec_compared, self.sgprs) = Default::default();
    }
}

impl Hazards for Rdna3 {
    #[inline(always)]
    fn step(&mut self, inst: &Inst, context: &Context, insert: &mut impl FnMut(Inst)) {
        let target = &context.target;
        let op = inst.op;
        if self.after_gds && op == Op::SEndpgm {
            insert(super::nop(1));
        }
        self.after_gds = op.is(Props::GDS) || (self.after_gds && op == Op::SWaitcnt);
        let has_sgpr_hazards = target.is_wave64() || target.since(Gfx12);
        if op.is_valu()
            && let Some(separator) = self.separator(inst)
        {
            let fields = self.fields_before_valu(&separator, target);
            (fields != 0).then(|| insert(dependency_wait(fields)));
            insert(separator);
        }
        let mut fields = if has_sgpr_hazards { self.sgprs.step(inst, target) } else { 0 };
        if op.is_valu() {
            fields |= self.fields_before_valu(inst, target);
        } else if op.format() > Format::Smem || drains(inst, depctr::VA_VDST) {
            if op.format() != Format::Ldsdir {
                self.forget_results();
            }
        } else if target.is_wave64() && writes_exec(inst) {
            self.results.0.extend(self.latest_writes(Kind::BeforeExecWrite));
            self.latest = Default::default();
            for write in self.results.0.iter_mut().filter(|write| write.kind == Kind::Written) {
                write.kind = Kind::BeforeExecWrite;
            }
        }
        if fields != 0 {
            insert(dependency_wait(fields));
        }
    }

    fn after_unknown_code(&mut self, target: &Target) {
        self.sgprs.after_unknown_code(target);
    }

    fn before_next_part(&mut self, insert: &mut impl FnMut(Inst)) {
        match self.sgprs.settle() {
            0 => {}
            fields => insert(dependency_wait(fields)),
        }
    }
}

impl Rdna3 {
    #[inline(always)]
    fn forget_results(&mut self) {
        self.results.clear();
        self.latest = Default::default();
    }

    /// The writes in `latest` that no later one has replaced.
    fn latest_writes(&self, kind: Kind) -> impl Iterator<Item = Happening<Kind>> + use<> {
        let latest = self.latest;
        let ages = (0..latest.len())
            .filter(move |&age| latest[age].is_vgpr() && !latest[..age].contains(&latest[age]));
        ages.map(move |age| Happening {
            kind,
            registers: latest[age],
            left: SPLIT_WINDOW - age as u8,
        })
    }

    /// The VALU instruction that must come between the last one and this.
    #[inline(always)]
    fn separator(&self, inst: &Inst) -> Option<Inst> {
        if self.exec_compared && is_permlane(inst.op) {
            return Some(idle_move(inst.src(0)));
        }
        // The accumulator may be the last result. A sparse operation has its index in that place.
        let inputs = if inst.op.is(Props::MERGES) { 3 } else { 2 };
        let is_chained = inst.op.is(Props::MATRIX)
            && (0..inputs).any(|index| self.matrix.left((), inst.src(index)) > 0);
        is_chained.then(|| {
            let mut idle = Inst::bare(Op::VNop, Mods::None);
            idle.form = rgcn_isa::Form::Native;
            idle
        })
    }

    /// Takes note of a VALU instruction, and gives the dependency counters to drain before it.
    #[inline(always)]
    fn fields_before_valu(&mut self, inst: &Inst, target: &Target) -> u16 {
        let op = inst.op;
        self.matrix.clear();
        if op.is(Props::MATRIX) {
            self.matrix.note((), inst.def(0), 1);
        }
        if op != Op::VNop {
            self.exec_compared = op.format() == Format::Vopc && writes_exec(inst);
        }
        let is_hazard = !self.results.0.is_empty() && self.reads_too_early(inst);
        if is_hazard {
            self.forget_results();
        }
        let has_trans_hazard = target.generation() == Gfx11;
        let has_partial_forwarding = target.is_wave64() && !target.since(Gfx12);
        if !self.results.0.is_empty() {
            self.age_results(inst);
        }
        if has_partial_forwarding {
            self.latest = [inst.def(0), self.latest[0], self.latest[1]];
            if let Some(other) = inst.swapped() {
                self.results.note(Kind::Written, other, SPLIT_WINDOW);
            }
        }
        if has_trans_hazard && op.is(Props::TRANS) {
            self.results.note(Kind::Trans { is_latest: true }, inst.def(0), TRANS_USE_WINDOW);
        }
        if is_hazard { depctr::VA_VDST } else { 0 }
    }

    fn reads_too_early(&self, inst: &Inst) -> bool {
        let reads = |registers: Operand| {
            inst.uses().iter().any(|source| source.overlaps(registers))
                || (inst.def(0).overlaps(registers) && inst.merges())
        };
        self.results.0.iter().any(|result| match result.kind {
            Kind::Trans { .. } => reads(result.registers),
            Kind::Split(second) => reads(result.registers) && reads(second),
            _ => false,
        })
    }

    fn age_results(&mut self, inst: &Inst) {
        let (written, is_trans) = (inst.def(0), inst.op.is(Props::TRANS));
        let is_replaced = |registers: Operand| {
            written.index() <= registers.index() && registers.indices().end <= written.indices().end
        };
        let vgprs = inst.swapped().into_iter().chain([written]).filter(|operand| operand.is_vgpr());
        let results = &mut self.results.0;
        for index in 0..results.len() {
            let result = &mut results[index];
            match result.kind {
                Kind::Trans { is_latest: true } if is_trans => {
                    result.kind = Kind::Trans { is_latest: false }
                }
                Kind::Trans { .. } if is_trans => result.left = 0,
                Kind::Trans { .. } => {}
                Kind::Split(second) if is_replaced(second) => result.left = 0,
                _ if is_replaced(result.registers) => result.left = 0,
                Kind::BeforeExecWrite => {
                    let (registers, left) = (result.registers, FORWARDING_WINDOW + 1);
                    results.extend(vgprs.clone().map(|second| Happening {
                        kind: Kind::Split(second),
                        registers,
                        left,
                    }));
                }
                _ => {}
            }
        }
        self.results.pass(1);
    }
}
