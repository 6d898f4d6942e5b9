//! The input of the compiler: a compact, checked IR that keeps the meaning of LLVM's.
//!
//! A [`Module`] holds [`Function`]s. Within one, every argument, constant and instruction is a
//! [`Value`], an index into one vector of [`Inst`]s, so a pass keeps its facts in plain vectors.
//! Whatever makes a module checks it, so later stages may rely on operand counts and types, on
//! immediate operands being constants, and on definitions dominating their uses.

mod attributes;
pub mod cfg;
mod check;
mod derive;
mod diagnostic;
mod function;
mod initialiser;
mod inst;
pub mod intrinsic;
mod linking;
#[cfg(feature = "llvm")]
#[allow(unsafe_code)]
pub mod llvm;
mod module;
mod read;
mod types;

pub use attributes::{Attributes, Denormals, Lifecycle, OpenClArgument, Unused};
pub use check::Checker;
pub use cranelift_entity::EntityRef;
pub use diagnostic::{Diagnostic, Location};
pub use function::{Block, CallConv, Function, Gep, Name, Param, ParamFlags, Value};
pub use inst::{
    Access, AtomicOp, BinaryOp, CastOp, Flags, FloatPredicate, Inst, IntPredicate, Op, Ordering,
    Scope,
};
pub use intrinsic::{Buffer, Effects, Image, Intrinsic};
pub use module::{
    AsmId, FunctionId, Global, GlobalId, InlineAsm, Linkage, Module, Notes, PalMetadata,
    Relocation, Symbol, Visibility,
};
pub use read::{Reader, is_bitcode, parse};
pub use types::{AddressSpace, Field, Type, TypeKind, Types};
