//! LLVM's assembly syntax for one instruction.

mod immediates;
mod names;
mod print;
mod text;

pub use names::BufferFormat;
