//! Judges an object against the IR that it was compiled from.
//!
//! Each trial invents inputs while the interpreter runs, gives the same inputs to the simulator,
//! and compares all that the two store, export, send and return.

mod attempts;
mod check;
mod compare;
mod explain;
mod search;
mod trial;

use rgcn_frontend::{AddressSpace, CallConv, Diagnostic, Function, FunctionId, Location, Module};
use rgcn_isa::Target;

use crate::interp::{Interpreter, Layout, Run, Stop};
use crate::launch::{Declared, Kernel, LaunchError, Shader};
use crate::machine::{self, Fault, Machine, Program, Registers, Strictness, Warning};
use crate::model::World;
use crate::object::Object;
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
}
