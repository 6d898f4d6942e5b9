//! Scheduling, wait counters and hazards in rgcn.

mod before;

pub use before::Scheduler;

mod after;

pub use after::{FinishOptions, FinishStep, Finisher, seam};
