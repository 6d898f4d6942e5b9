//! The machine IR of the rgcn shader compiler.
