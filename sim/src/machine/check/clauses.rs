//! Clauses: those that `s_clause` declares, and the runs of memory instructions that xnack replays.

use rgcn_isa::{Format, Generation, Op, Operand, Props, Target};

use super::gfx10::is_nsa;
use super::{Found, Rule, rule};
use crate::machine::step::Step;

/// What the instructions of one clause must have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Scalar,
    Lds,
    Valu,
    /// From gfx11, with its direction and whether it samples.
    Memory {
        is_flat: bool,
        props: Props,
    },
}

fn kind(op: Op, target: &Target) -> Option<Kind> {
    let parted = if target.since(Generation::Gfx11) {
        Props::STORES | Props::ATOMIC | Props::SAMPLES
    } else {
        Props::empty()
    };
    match op {
        _ if op.is_smem() => Some(Kind::Scalar),
        _ if op.is_ds() => Some(Kind::Lds),
        _ if op.is_valu() => Some(Kind::Valu),
        _ if op.is_vmem() => {
            Some(Kind::Memory { is_flat: op.format() == Format::Flat, props: op.props() & parted })
        }
        _ => None,
    }
}

#[derive(Default)]
pub struct Clauses {
    /// The `s_clause`, how many instructions it still covers, and their kind.
    declared: Option<(u32, u16, Option<Kind>)>,
    /// The first instruction of the current run, whether it is scalar, and the run's registers.
    run: Option<(u32, bool)>,
    length: usize,
    reads: Vec<Operand>,
    writes: Vec<Operand>,
}

impl Clauses {
    pub fn check(&mut self, step: &Step, target: &Target, found: &mut Found) {
        self.check_declared(step, target, found);
        if target.may_replay() {
            self.check_replay(step, target, found);
        }
    }

    fn check_declared(&mut self, step: &Step, target: &Target, found: &mut Found) {
        if let Some((cause, left, expected)) = self.declared {
            let this = kind(step.op(), target);
            let fits = step.op() == Op::SNop
                || (this.is_some() && expected.is_none_or(|expected| Some(expected) == this));
            let text = "a clause holds an instruction of another kind";
            // LLVM fixes hazards after it has formed its clauses.
            found.report(
                Rule {
                    text,
                    is_kept_by_llvm: !matches!(step.op(), Op::SWaitcntDepctr | Op::SWaitcntVscnt),
                },
                (!fits).then_some(cause),
            );
            let has_nsa = target.generation() == Generation::Gfx10 && is_nsa(step);
            found.report(rule("a clause holds an NSA instruction"), has_nsa.then_some(cause));
            self.declared = (left > 1).then_some((cause, left - 1, expected.or(this)));
        }
        if step.op() == Op::SClause {
            let length = (step.inst.mods.imm() & 63) + 1;
            let longest = if target.since(Generation::Gfx11) { 32 } else { 63 };
            found.report(rule("a clause is too long"), (length > longest).then_some(step.offset));
            self.declared = Some((step.offset, length, None));
        }
    }

    fn check_replay(&mut self, step: &Step, target: &Target, found: &mut Found) {
        let (op, is_scalar) = (step.op(), step.op().is_smem());
        let joined = self.run.filter(|run| run.1 == is_scalar && (is_scalar || op.is_vmem()));
        if joined.is_none() {
            self.length = 0;
            self.reads.clear();
            self.writes.clear();
            self.run = (is_scalar || op.is_vmem()).then_some((step.offset, is_scalar));
        }
        if self.run.is_none() {
            return;
        }
        // LLVM looks only at short runs, from their first result on, and on gfx10 only at scalar ones.
        self.length += 1;
        let is_kept_by_llvm = self.length <= 5
            && !self.writes.is_empty()
            && (is_scalar || !target.since(Generation::Gfx10));
        let joins_as_store = op.is(Props::STORES | Props::ATOMIC) && !self.writes.is_empty();
        self.reads.extend(&step.reads);
        self.writes.extend(&step.writes);
        let clobbers =
            self.writes.iter().any(|write| self.reads.iter().any(|read| read.overlaps(*write)));
        let text = "memory instructions that xnack may replay together overwrite what they read";
        found.report(
            Rule { text, is_kept_by_llvm },
            joined.filter(|_| clobbers || joins_as_store).map(|run| run.0),
        );
    }
}
