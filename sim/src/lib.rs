//! An LLVM IR interpreter and a wave simulator for AMD GCN and RDNA.
