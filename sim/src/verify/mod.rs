//! Judges an object against the IR that it was compiled from.
//!
//! Each trial invents inputs while the interpreter runs, gives the same inputs to the simulator,
//! and compares all that the two store, export, send and return.

mod compare;
mod explain;
mod search;
mod trial;

use std::collections::BTreeMap;

use rgcn_frontend::{AddressSpace, CallConv, Diagnostic, Function, FunctionId, Location, Module};
use rgcn_isa::Target;
use rustc_hash::FxHashSet;

use crate::interp::{Interpreter, Inventor, Layout, Preference, Run, Scout, Stop};
use crate::launch::{Declared, Kernel, LaunchError, Shader};
use crate::machine::{
    self, Fault, Machine, Noise, Problem, Program, Registers, Strictness, Warning,
};
use crate::model::World;

use crate::model::memory::{Place, Space};
use crate::object::Object;
use compare::Difference;
use search::Search;
use trial::Trial;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub seed: u64,
    pub strictness: Strictness,
    /// Whether the compiler was allowed to fuse any product with a sum.
    pub contracts: bool,
    /// Whether a failure comes with every value that its lane computed on either side.
    pub trace: bool,
    /// How many inputs are compared at least. More are tried while they reach new blocks.
    pub trials: usize,
    /// How many inputs are tried at most.
    pub attempts: usize,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            seed: 0,
            strictness: Strictness::All,
            contracts: false,
            trace: false,
            trials: 4,
            attempts: 4000,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed(String),
    Skipped(String),
}

/// What verifying one function found.
#[derive(Clone, Debug)]
pub struct Report {
    pub verdict: Verdict,
    /// The blocks that the entry reaches, and those that ran in a trial that was compared.
    pub blocks: usize,
    pub blocks_run: usize,
    pub trials: usize,
    /// The machine instructions executed in those trials, and the arithmetic ones among them.
    pub instructions: u64,
    pub alu_instructions: u64,
    pub warnings: Vec<Warning>,
}

/// A module, the text that it was read from, and the object that claims to implement it.
#[derive(Clone, Copy)]
pub struct Verifier<'a> {
    pub module: &'a Module,
    pub source: &'a [u8],
    pub object: &'a Object,
    pub options: Options,
}

/// One function, ready to be run on both sides.
struct Subject<'a> {
    verifier: Verifier<'a>,
    id: FunctionId,
    interpreter: Interpreter<'a>,
    program: Program,
    /// The object's and the module's data.
    world: World,
}

/// A trial whose inputs have all been invented.
struct Inputs {
    trial: Trial,
    world: World,
    waves: Vec<Registers>,
    options: machine::Options,
    budget: u64,
}

/// Why a trial proved nothing, or what it disproved.
enum Setback {
    Inconclusive(String),
    Hopeless(String),
    Wrong(String),
}

impl Verifier<'_> {
    pub fn verify(&self, id: FunctionId, target: Target) -> Report {
        let mut report = Report {
            verdict: Verdict::Passed,
            blocks: 0,
            blocks_run: 0,
            trials: 0,
            instructions: 0,
            alu_instructions: 0,
            warnings: Vec::new(),
        };
        report.verdict = match self.judge(id, target, &mut report) {
            Ok(()) => Verdict::Passed,
            Err(Setback::Wrong(message)) => Verdict::Failed(message),
            Err(Setback::Inconclusive(reason) | Setback::Hopeless(reason)) => {
                Verdict::Skipped(reason)
            }
        };
        report
    }

    fn line(&self, location: Location) -> Option<usize> {
        Diagnostic::new(location, "").line_and_column(self.source).map(|position| position.0)
    }

    fn at_line(&self, location: Location) -> String {
        self.line(location).map_or(String::new(), |line| format!(" at line {line}"))
    }

    /// Whether the function may reach LDS that its object does not count.
    fn has_outside_lds(&self, function: &Function) -> bool {
        let is_lds = |ty| self.module.types.address_space(ty) == Some(AddressSpace::LOCAL);
        let mut variables = self
            .module
            .globals
            .iter()
            .filter(|global| global.space == AddressSpace::LOCAL)
            .peekable();
        variables.peek().is_none()
            || variables.any(|global| global.is_external)
            || function.params.iter().any(|param| is_lds(param.ty))
    }

    fn judge(&self, id: FunctionId, target: Target, report: &mut Report) -> Result<(), Setback> {
        let (module, function) = (self.module, &self.module[id]);
        let layout =
            Layout::new(module, |name| self.object.symbol(name).map(|symbol| symbol.address));
        let mut interpreter = Interpreter::new(module, target, layout);
        interpreter.contracts = self.options.contracts;
        report.blocks = interpreter.cfg(id).order().len();

        let unstartable = |error: LaunchError| match error {
            LaunchError::Unsupported(_) => Setback::Hopeless(error.to_string()),
            LaunchError::NoFunction(_) if !function.call_conv.is_entry() => {
                Setback::Hopeless("it exists only inlined".into())
            }
            _ => Setback::Wrong(error.to_string()),
        };
        let mut declared =
            Declared::function(self.object, module, function, target).map_err(unstartable)?;
        interpreter.target = declared.target;
        if self.has_outside_lds(function) {
            declared.grant_all_lds();
        }
        let kernel = Kernel::inferred(
            &declared,
            module,
            function,
            self.options.strictness == Strictness::Llvm,
        );
        let shader = (function.call_conv != CallConv::Kernel)
            .then(|| Shader::new(&declared, function, &interpreter.shapes));
        let shader = shader.transpose().map_err(unstartable)?;

        let mut world = World::default();
        self.object.upload(&mut world.memory);
        let wrong_data =
            |name| Setback::Wrong(format!("the object has other contents for '{name}'"));
        interpreter.layout.initialise(module, &mut world.memory).map_err(wrong_data)?;
        let subject = Subject {
            verifier: *self,
            id,
            interpreter,
            program: declared.program(self.object).map_err(unstartable)?,
            world,
        };

        subject.search(report, |trial, world| match &shader {
            Some(shader) => {
                shader.prepare(&mut trial.group, &mut world.memory);
                shader.registers(&trial.group)
            }
            None => kernel.registers(&trial.group, 0, &mut world.memory),
        })
    }
}

impl Subject<'_> {
    /// Tries inputs until enough have been compared and no more blocks are being reached.
    fn search(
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

    fn setback(&self, stop: Stop) -> Setback {
        match stop {
            Stop::TooLong => Setback::Inconclusive("it does not finish in time".into()),
            Stop::Undefined(what, location) => {
                Setback::Inconclusive(format!("{what}{}", self.verifier.at_line(location)))
            }
            Stop::Unsupported(what, location) => Setback::Hopeless(format!(
                "the interpreter cannot run {what}{}",
                self.verifier.at_line(location)
            )),
        }
    }

    fn interpret(&self, trial: &Trial, run: &mut Run) -> Result<(), Setback> {
        self.interpreter.run(self.id, &trial.group, run).map_err(|stop| self.setback(stop))
    }

    fn simulate(
        &self,
        inputs: &Inputs,
        options: machine::Options,
    ) -> (World, machine::Report, Result<(), Fault>) {
        let mut world = inputs.world.clone();
        let mut machine = Machine::new(&self.program, &mut world, options);
        let outcome = machine.run(&inputs.waves);
        let report = machine.report;
        (world, report, outcome)
    }

    fn differences(&self, run: &mut Run, actual: &mut World) -> Vec<Difference> {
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
    fn check(&self, inputs: &Inputs, run: &mut Run, report: &mut Report) -> Result<(), Setback> {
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
