//! The reader and the checked IR of the rgcn shader compiler.
