//! Holds the machine code to the IR on one input.

use rgcn_frontend::CallConv;
use rustc_hash::FxHashSet;

use super::compare::Difference;
use super::{Inputs, Report, Setback, Subject, compare};
use crate::interp::{Preference, Run};
use crate::machine::{self, Problem, Strictness, Warning};
use crate::model::World;
use crate::model::memory::{Place, Space};

impl Subject<'_> {
    pub(super) fn differences(&self, run: &mut Run, actual: &mut World) -> Vec<Difference> {
        // A variable that the object has no symbol for lies somewhere in its data.
        let is_variable = |place: Place| {
            let covers = |symbol: &crate::object::Symbol| {
                place.address().wrapping_sub(symbol.address) < symbol.size
            };
            self.verifier.object.bytes_at(place.address(), 1).is_some()
                && !self.verifier.object.symbols.iter().any(covers)
        };
        // LLVM may move a kernel's allocas to LDS.
        let may_hold_allocas = self.verifier.options.strictness == Strictness::Llvm
            && self.interpreter.module[self.id].call_conv == CallConv::Kernel;
        let is_open =
            |place: Place| is_variable(place) || (may_hold_allocas && place.space() == Space::Lds);
        compare::compare(run, actual, &self.interpreter.layout, is_open)
    }

    /// The waves take turns, so a store that a barrier overtakes changes no result here.
    fn check_barriers(&self, run: &Run, seen: &machine::Report) -> Result<(), Setback> {
        // LLVM reads metadata that confines a fence to LDS.
        let orders_global = self.verifier.options.strictness == Strictness::All;
        for (wave, wanted) in run.barriers.iter().enumerate() {
            let arrivals: Vec<_> =
                seen.barriers.iter().filter(|barrier| barrier.wave == wave).collect();
            // A workgroup of one wave needs no barriers.
            for (barrier, released) in
                arrivals.iter().zip(wanted).filter(|_| arrivals.len() == wanted.len())
            {
                let open = barrier.open_stores;
                if let Some(store) = open
                    .lds
                    .filter(|_| released.lds)
                    .or(open.global.filter(|_| released.global && orders_global))
                {
                    let [store, barrier] =
                        [store, barrier.offset].map(|offset| self.program.describe(offset));
                    return Err(Setback::Wrong(format!(
                        "missing wait: a fence before this barrier orders\n  {store}\n  in wave {wave} at {barrier}"
                    )));
                }
            }
        }
        Ok(())
    }

    /// Runs the machine code on a trial's inputs and compares.
    pub(super) fn check(
        &self,
        inputs: &Inputs,
        run: &mut Run,
        report: &mut Report,
    ) -> Result<(), Setback> {
        let (mut actual, seen, outcome) = self.simulate(inputs, inputs.options);
        if let Err(fault) = outcome {
            return Err(match fault.problem {
                Problem::Unsupported => Setback::Hopeless(fault.to_string().replace("\n ", "")),
                Problem::TooLong if run.lost.iter().any(|&lanes| lanes != 0) => {
                    Setback::Inconclusive("it loops on an undefined value".into())
                }
                _ => Setback::Wrong(self.explain_fault(inputs, &fault)),
            });
        }

        self.check_barriers(run, &seen)?;
        let mut best = (self.differences(run, &mut actual), None);
        let needs_guide = !best.0.is_empty() && run.was_inexact;
        let recording = machine::Options { witness: true, ..inputs.options };
        let witnesses =
            if needs_guide { self.simulate(inputs, recording).1.witnesses } else { Vec::new() };
        let preferences = [Preference::Nearest, Preference::Latest, Preference::Earliest];
        for preference in preferences.into_iter().chain((0..20).map(Preference::Random)) {
            if best.0.is_empty() || !run.was_inexact {
                break;
            }
            let mut guided = Run::new(inputs.world.clone(), inputs.budget);
            guided.witnesses = Some((&witnesses, preference));
            self.interpret(&inputs.trial, &mut guided)?;
            // A value is wrong if no valid execution gives it.
            let differences = self.differences(&mut guided, &mut actual);
            let differing: FxHashSet<_> = differences.iter().map(Difference::subject).collect();
            let before = best.0.len();
            best.0.retain(|difference| differing.contains(&difference.subject()));
            if best.0.len() < before {
                best.1 = guided.witnesses;
            }
        }
        if !best.0.is_empty() && run.order_was_open {
            return Err(Setback::Inconclusive("it depends on the order of two branches".into()));
        }
        if !best.0.is_empty() {
            return Err(Setback::Wrong(self.explain_differences(inputs, &best.0, best.1)));
        }

        report.instructions += seen.instructions;
        report.alu_instructions += seen.alu_instructions;
        let new: Vec<Warning> = seen
            .warnings
            .into_iter()
            .filter(|warning| report.warnings.iter().all(|known| known.rule != warning.rule))
            .collect();
        report.warnings.extend(new);
        Ok(())
    }
}
