//! Proof without a GPU: an interpreter for LLVM IR, a simulator of AMD GCN and RDNA machine code,
//! and a verifier that holds the one against the other.
//!
//! The crate uses only the opcode table and the IR reader, so it shares no lowering with the
//! compiler that it judges.

mod dispatch;
pub mod generate;
mod interp;
mod launch;
pub mod machine;
pub mod model;
mod object;
pub mod verify;

pub use dispatch::{Argument, Dispatch, DispatchError};
pub use object::{Object, ObjectError};
