//! Decides how long to look for inputs, and which of them are worth comparing.

use std::collections::BTreeMap;

use super::search::Search;
use super::trial::Trial;
use super::{Inputs, Report, Setback, Subject, compare};
use crate::interp::{Inventor, Run, Scout, Stop};
use crate::machine::{self, Noise, Registers};
use crate::model::World;

impl Subject<'_> {
    /// Tries inputs until enough have been compared and no more blocks are being reached.
    pub(super) fn search(
        &self,
        report: &mut Report,
        start: impl Fn(&mut Trial, &mut World) -> Vec<Registers>,
    ) -> Result<(), Setback> {
        let (function, options) = (&self.interpreter.module[self.id], self.verifier.options);
        let mut search = Search::new(function, self.interpreter.cfg(self.id), options.seed);
        let mut covered = vec![false; function.block_count()];
        let mut reasons: BTreeMap<String, usize> = BTreeMap::new();
        let (mut budget, mut spent) = (60_000 + 20 * function.value_count() as u64, 0);
        let effort = budget * options.trials as u64;

        for attempt in 0..options.attempts {
            let is_enough = report.trials >= options.trials && search.is_exhausted();
            let missing = (report.blocks - report.blocks_run) as u64;
            let allowance = if report.trials == 0 {
                10 * effort
            } else {
                effort + effort * missing.min(120) / 6
            };
            if is_enough
                || spent > allowance
                || (attempt >= 100 && report.trials == 0 && missing == 0)
            {
                break;
            }
            let (mut plan, mut world) = (search.next(), self.world.clone());
            let mut trial = Trial::new(&self.interpreter, self.id, &plan, &mut world);
            let waves = start(&mut trial, &mut world);
            if let Some(scout) = search.scout(trial.group.waves[0].exec.trailing_zeros() as usize) {
                spent += self.send_ahead(scout, &trial, &mut plan.inventor, world.clone(), budget);
            }
            let mut run = Run::new(world, budget);
            run.inventor = Some(&plan.inventor);
            let stop = self.interpreter.run(self.id, &trial.group, &mut run).err();
            let work = budget - run.budget;
            spent += work + 200 + function.value_count() as u64 / 16;
            search.record(plan.clone(), &run, stop.as_ref());

            // A function that is long on every input gets longer and longer to finish.
            if stop == Some(Stop::TooLong) && report.trials == 0 && attempt >= 2 {
                budget += budget / 2;
            }
            let is_productive = stop.is_none() && compare::has_defined_effect(&run);
            let reaches_more =
                run.blocks.iter().zip(&covered).any(|(&now, &before)| now && !before);
            let outcome = match stop {
                Some(stop) => Err(self.setback(stop)),
                None if reaches_more || (is_productive && report.trials < options.trials) => {
                    let noise = Noise { seed: plan.launch, inverted_below: 0 };
                    // Lanes that were lost may loop for ever.
                    let limit = if run.lost.iter().any(|&lanes| lanes != 0) {
                        work + 2000
                    } else {
                        // A wide division is one step of the IR and thousands of instructions.
                        1_000 * work + 100_000
                    };
                    let options = machine::Options {
                        strictness: options.strictness,
                        noise,
                        limit,
                        ..Default::default()
                    };
                    let inputs = Inputs {
                        trial,
                        world: run.world.rewound(),
                        waves,
                        options,
                        budget: 2 * budget,
                    };
                    self.check(&inputs, &mut run, report).map(|()| {
                        covered
                            .iter_mut()
                            .zip(&run.blocks)
                            .for_each(|(covered, ran)| *covered |= ran);
                        report.blocks_run = covered.iter().filter(|&&ran| ran).count();
                        report.trials += usize::from(is_productive);
                    })
                }
                None => Ok(()),
            };
            match outcome {
                Ok(()) => {
                    *reasons.entry("it produces nothing that the IR defines".into()).or_default() +=
                        1
                }
                Err(Setback::Inconclusive(reason)) => *reasons.entry(reason).or_default() += 2,
                Err(Setback::Hopeless(_)) if report.trials > 0 => {}
                Err(setback) => return Err(setback),
            }
        }
        match reasons.into_iter().max_by_key(|reason| reason.1) {
            Some((reason, _)) if report.trials == 0 => Err(Setback::Inconclusive(reason)),
            _ => Ok(()),
        }
    }

    /// Gives the inventor what a scout finds, however its run ends. Tells how much work that was.
    fn send_ahead(
        &self,
        scout: Scout,
        trial: &Trial,
        inventor: &mut Inventor,
        world: World,
        budget: u64,
    ) -> u64 {
        let mut run = Run::new(world, budget);
        (run.inventor, run.scout) = (Some(&*inventor), Some(scout));
        _ = self.interpreter.run(self.id, &trial.group, &mut run);
        let Run { scout, budget: left, .. } = run;
        scout.inspect(|scout| inventor.adopt_pins(scout));
        budget - left
    }
}
