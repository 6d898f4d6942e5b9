//! Processors, opcodes and instruction encodings of AMD GCN and RDNA.
