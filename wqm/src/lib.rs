//! Execution masks and whole quad mode in rgcn.
