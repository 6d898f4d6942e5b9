//! A shader compiler back end: LLVM IR in, AMD GCN and RDNA code out.
