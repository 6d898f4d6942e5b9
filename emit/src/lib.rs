//! Assembly text and ELF objects for AMD GCN and RDNA.
