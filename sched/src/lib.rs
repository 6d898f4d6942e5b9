//! Scheduling, wait counters and hazards in rgcn.

mod before;

pub use before::Scheduler;
