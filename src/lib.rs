//! A shader compiler back end: LLVM IR in, code for AMD GCN and RDNA out.
//!
//! ```
//! let source = "define amdgpu_ps float @main(float %x) { ret float %x }";
//! let options = rgcn::Options::new(rgcn::Target::new("gfx1010")?);
//! let output = rgcn::Compiler::new().compile(source, &options)?;
//! assert!(output.bytes.starts_with(b"\x7fELF"));
//! # Ok::<(), rgcn::Error>(())
//! ```
//!
//! [`Options`] are immutable and can be shared between threads. A [`Compiler`] belongs to one
//! thread at a time, and gets faster when it is reused. The library has no global state and
//! touches no file, and the same input gives the same bytes on any thread.

#![warn(missing_docs)]

mod annotate;
mod assembly;
pub mod builder;
mod compiler;
mod error;
#[cfg(feature = "llvm")]
mod llvm;
mod options;
mod output;
mod pass;
mod pipeline;
mod shader;
mod single_pass;
mod source;
mod target;
mod timings;

pub use annotate::{Annotated, AnnotatedBlock, AnnotatedInstruction};
pub use assembly::{Assembly, Listing, assemble, assemble_leniently, disassemble};
pub use compiler::Compiler;
pub use error::{Error, ErrorKind, Position};
pub use options::{FpContract, OptLevel, Options};
pub use output::{Output, Statistics};
pub use pass::Pass;
pub use rgcn_emit::Format;
pub use shader::{AddressPart, Registers, Relocation, Shader};
pub use source::{Module, Source};
pub use target::Target;
pub use timings::Timings;

/// The version of the compiler.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingPage;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
