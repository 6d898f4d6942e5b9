//! The machine IR of the rgcn shader compiler.
//!
//! A [`Function`] is hardware instructions on virtual registers, in SSA form. Register allocation
//! turns it into [`Code`], whose instructions are ready to encode.

mod code;
mod dead_code;
mod function;
mod inst;
mod interface;
mod lists;
mod liveness;
mod mask;
mod operand;
mod pressure;
mod route;
pub mod text;
mod verify;

pub use code::{Code, CodeBlock, Link, MachineInst, Usage};
pub use dead_code::DeadCode;
pub use function::{Block, BlockId, Edges, Function, Limits, Origin};
pub use inst::{Inst, InstFlags, Lanes, Opcode, Order, Spaces};
pub use interface::{
    Callee, FloatMode, Input, Interface, KernelArguments, PixelInputs, Stage, SystemValues,
};
pub use lists::Lists;
pub use liveness::{Buckets, Edge, Graph, Liveness};
pub use mask::{LaneMask, MaskOp};
pub use operand::{
    Bank, Kind, Location, Operand, OperandFlags, Reg, Relocation, Reserved, SymbolId, SymbolUse,
};
pub use pressure::Pressure;
pub use route::{Route, Step, Stop};
