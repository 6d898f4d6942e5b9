//! LLVM's assembly syntax for one instruction.

mod cursor;
mod expression;
mod immediates;
mod names;
mod parse;
mod print;
mod text;

pub use cursor::{Cursor, SyntaxError};
pub use expression::{Address, NoSymbols, Symbols, Value, relocation_suffix};
pub use names::BufferFormat;
pub use parse::{Statement, parse_instruction};
pub use text::hex_digits;
