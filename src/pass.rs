//! The names of the passes over machine IR, and the dumps that are taken between them.

use std::fmt::{self, Display};
use std::str::FromStr;

use rgcn_frontend::Diagnostic;
use rgcn_mir::text::document;
use rgcn_sched::FinishStep;

use crate::{Error, ErrorKind, Options};

/// A pass over machine IR. They are listed in the order that they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Pass {
    /// Selects instructions and lowers branches to lane masks.
    Select,
    /// Removes instructions whose results nothing needs.
    DeadCode,
    /// Schedules for occupancy and for the latency of loads.
    Schedule,
    /// Allocates registers.
    Allocate,
    /// Switches between exact, whole quad and whole wave mode.
    Modes,
    /// Drops empty blocks and needless branches.
    Tidy,
    /// Hides ALU latency and pairs instructions for dual issue.
    Reorder,
    /// Inserts waits for memory.
    Waits,
    /// Fixes hazards.
    Hazards,
    /// Marks clauses of loads.
    Clauses,
    /// Inserts `s_delay_alu`.
    Delays,
}

/// Each pass's name, and then those of the passes that do its job in LLVM.
const NAMES: [(Pass, &[&str]); 11] = [
    (Pass::Select, &["select", "amdgpu-isel", "finalize-isel"]),
    (Pass::DeadCode, &["dead-code", "dead-mi-elimination"]),
    (Pass::Schedule, &["schedule", "machine-scheduler"]),
    (Pass::Allocate, &["allocate", "greedy"]),
    (Pass::Modes, &["modes", "si-wqm"]),
    (Pass::Tidy, &["tidy"]),
    (Pass::Reorder, &["reorder", "postmisched"]),
    (Pass::Waits, &["waits", "si-insert-waitcnts"]),
    (Pass::Hazards, &["hazards", "post-RA-hazard-rec", "amdgpu-wait-sgpr-hazards"]),
    (Pass::Clauses, &["clauses", "si-insert-hard-clauses"]),
    (Pass::Delays, &["delays", "amdgpu-insert-delay-alu"]),
];

impl Pass {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1[0]
    }
}

impl Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Pass {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = NAMES.iter().find(|(_, names)| names.contains(&name));
        known.map(|&(pass, _)| pass).ok_or_else(|| {
            let all = NAMES.map(|(pass, _)| pass.name()).join(", ");
            Error::new(
                ErrorKind::Options,
                format!("there is no pass `{name}`; the passes are {all}"),
            )
        })
    }
}

impl From<FinishStep> for Pass {
    fn from(step: FinishStep) -> Self {
        match step {
            FinishStep::Reorder => Self::Reorder,
            FinishStep::Waits => Self::Waits,
            FinishStep::Hazards => Self::Hazards,
            FinishStep::Clauses => Self::Clauses,
            FinishStep::Delays => Self::Delays,
        }
    }
}

/// Why a function did not reach the end of the pipeline.
pub(crate) enum Halt {
    Failed(Diagnostic),
    /// The options asked for that.
    Stopped,
}

impl From<Diagnostic> for Halt {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Failed(diagnostic)
    }
}

/// Collects the machine IR that the options ask to see.
#[derive(Default)]
pub(crate) struct Dumps {
    stop_after: Option<Pass>,
    after_all: bool,
    /// The name of the function being compiled, if there is anything to dump.
    name: String,
    /// What [`Options::stop_after`] asked for.
    pub last: String,
    /// What [`Options::print_after_all`] asked for.
    pub all: String,
}

impl Dumps {
    pub fn new(options: &Options) -> Self {
        Self {
            stop_after: options.stop_after,
            after_all: options.print_after_all,
            ..Self::default()
        }
    }

    pub fn begin_function(&mut self, name: &str) {
        if self.after_all || self.stop_after.is_some() {
            name.clone_into(&mut self.name);
        }
    }

    /// Takes note of the function as `pass` left it, and says whether to stop.
    #[inline]
    pub fn after(&mut self, pass: Pass, body: &dyn Display) -> Result<(), Halt> {
        if self.after_all {
            self.all += &format!("# *** IR Dump After {pass} ***\n{}", document(&self.name, body));
        }
        if self.stop_after.is_none_or(|last| last > pass) {
            return Ok(());
        }
        self.last += &document(&self.name, body);
        Err(Halt::Stopped)
    }
}
