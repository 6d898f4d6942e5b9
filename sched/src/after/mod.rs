//! What remains to do once registers are assigned.

mod clauses;
mod counters;
mod delay;
mod flow;
mod hazards;
mod latency;
mod pairing;
mod registers;
mod reorder;
#[cfg(test)]
mod tests;
mod waits;

use rgcn_mir::{Code, InstFlags, Link};

use self::delay::DelayHinter;
use self::flow::Edits;
use self::hazards::HazardFixer;
pub use self::hazards::seam;
use self::reorder::Reorderer;
use self::waits::WaitInserter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FinishOptions {
    /// Reorder instructions to hide ALU latency.
    pub reorder: bool,
    /// While reordering, pair VALU instructions for dual issue where the target can.
    pub vopd: bool,
    pub delay_alu: bool,
}

impl Default for FinishOptions {
    fn default() -> Self {
        FinishOptions { reorder: true, vopd: true, delay_alu: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FinishStep {
    Reorder,
    Waits,
    Hazards,
    Clauses,
    Delays,
}

/// The passes after register allocation, with the buffers that they keep between functions.
#[derive(Default)]
pub struct Finisher {
    reorderer: Reorderer,
    waits: WaitInserter,
    hazards: HazardFixer,
    delays: DelayHinter,
    edits: Edits,
}

impl Finisher {
    /// Leaves the code ready for layout. Nothing may remove or move an instruction afterwards.
    /// `after` is shown the code at each step, and may stop the rest by failing.
    pub fn run<E>(
        &mut self,
        code: &mut Code,
        options: &FinishOptions,
        mut after: impl FnMut(FinishStep, &Code) -> Result<(), E>,
    ) -> Result<(), E> {
        self.shrink(code);
        if options.reorder {
            self.reorder(code, options.vopd);
        }
        after(FinishStep::Reorder, code)?;
        self.insert_waits(code);
        after(FinishStep::Waits, code)?;
        self.fix_hazards(code);
        after(FinishStep::Hazards, code)?;
        self.form_clauses(code);
        after(FinishStep::Clauses, code)?;
        if options.delay_alu {
            self.insert_delays(code);
        }
        after(FinishStep::Delays, code)
    }

    /// Gives each instruction its shortest encoding.
    pub fn shrink(&mut self, code: &mut Code) {
        let target = code.target;
        let insts = code.blocks.values_mut().flat_map(|block| &mut block.insts);
        for machine in insts.filter(|machine| !machine.flags.contains(InstFlags::VERBATIM)) {
            machine.inst.shrink(&target);
            if machine.link == Link::None {
                machine.inst.narrow_literal(&target);
            }
        }
    }

    pub fn reorder(&mut self, code: &mut Code, vopd: bool) {
        self.reorderer.run(code, vopd);
    }

    pub fn insert_waits(&mut self, code: &mut Code) {
        self.waits.run(code);
    }

    pub fn fix_hazards(&mut self, code: &mut Code) {
        self.hazards.run(code);
    }

    pub fn form_clauses(&mut self, code: &mut Code) {
        clauses::form(code, &mut self.edits);
    }

    pub fn insert_delays(&mut self, code: &mut Code) {
        self.delays.run(code, &mut self.edits);
    }
}
