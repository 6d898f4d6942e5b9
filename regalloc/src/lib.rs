//! Register allocation in rgcn.
