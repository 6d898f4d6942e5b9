//! Scheduling, wait counters and hazards in rgcn.
