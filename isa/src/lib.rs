//! Processors, opcodes and instruction encodings of AMD GCN and RDNA.

mod capabilities;
pub mod inst;
mod mods;
mod occupancy;
mod op;
mod operand;
mod parts;
mod processor;
mod target;
mod triple;

pub use inst::{Form, Inst};
pub use mods::*;
pub use op::*;
pub use operand::Operand;
pub use parts::{
    Compare, CompareType, CompareUnit, Condition, ImageKind, ImageParts, MemoryFamily,
};
pub use processor::{Generation, PROCESSORS, Processor, ProcessorError, Traits};
pub use target::{FeatureWarning, Features, Setting, Target};
pub use triple::{Os, TripleError};
