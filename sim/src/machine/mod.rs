//! The simulator: runs encoded instructions, and refuses what silicon would get wrong.
//!
//! The waves of a workgroup take turns, each running until it ends or reaches a barrier. An
//! instruction takes effect at once; the checks in [`check`] see to it that the code never relies
//! on that.

mod access;
mod alu;
mod check;
mod control;
mod name;
mod program;
mod run;
mod step;
mod wave;

use std::fmt;

pub(crate) use check::register_name;
pub use program::{Program, Resources};
pub use run::{Machine, Options, Registers, Report, SCRATCH_BASE, Strictness, Traced, Warning};
pub use wave::{Mode, Noise};

/// Why an instruction could not be run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The code breaks a rule of the hardware.
    Rule(String),
    /// The simulator has no model of the instruction.
    Unsupported,
    /// The limit on executed instructions was reached.
    TooLong,
    Trap,
}

impl Problem {
    fn rule<T>(message: impl Into<String>) -> Result<T, Problem> {
        Err(Problem::Rule(message.into()))
    }
}

/// A problem, and where it arose.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    pub problem: Problem,
    pub wave: usize,
    /// The instruction's offset in its section, and its text.
    pub instruction: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let reason = match &self.problem {
            Problem::Rule(rule) => rule,
            Problem::Unsupported => "the simulator cannot run this instruction",
            Problem::TooLong => "the program does not end",
            Problem::Trap => "the program traps",
        };
        write!(f, "{reason}\n  in wave {} at {}", self.wave, self.instruction)
    }
}
