//! Processors, opcodes and instruction encodings of AMD GCN and RDNA.

mod capabilities;
mod codec;
pub mod dual;
pub mod inst;
mod mods;
mod occupancy;
mod op;
mod operand;
mod parts;
mod processor;
mod registers;
mod shape;
mod shrink;
mod slot;
mod syntax;
mod target;
mod triple;
mod wait;

pub use codec::{DecodeError, Encoded, Illegal, decode};
pub use inst::{Form, Inst};
pub use mods::*;
pub use op::*;
pub use operand::Operand;
pub use parts::{
    Compare, CompareType, CompareUnit, Condition, ImageKind, ImageParts, MemoryFamily,
};
pub use processor::{Generation, PROCESSORS, Processor, ProcessorError, Traits};
pub use slot::{File, Slot, Type};
pub use syntax::*;
pub use target::{FeatureWarning, Features, Setting, Target};
pub use triple::{Os, TripleError};
pub use wait::{Waitcnt, depctr};
