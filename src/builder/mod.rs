//! Makes a shader with calls instead of text.
//!
//! ```
//! use rgcn::builder::{Builder, Stage, Type};
//!
//! let mut b = Builder::new(Stage::Pixel, "main");
//! let scale = b.uniform_parameter(Type::F32);
//! let x = b.parameter(Type::F32);
//! let product = b.fmul(x, scale);
//! let root = b.intrinsic("llvm.sqrt", Type::F32, &[product]);
//! b.ret(&[root]);
//!
//! let options = rgcn::Options::new(rgcn::Target::new("gfx1010")?);
//! let shader = rgcn::Compiler::new().compile_shader(b.finish()?, &options)?;
//! assert!(shader.statistics().instructions >= 2);
//! # Ok::<(), rgcn::Error>(())
//! ```
//!
//! The operations are those of LLVM IR. No call fails on the spot: the first mistake comes back
//! from [`Builder::finish`], with the file and line of the call that made it.

mod flow;
mod memory;
mod operations;
mod types;

use std::hash::{BuildHasher, RandomState};

use rgcn_frontend::{self as ir, Checker, Diagnostic, Flags, Location, Op, Param, ParamFlags};

pub use self::types::{Atomic, Compare, Scope, Space, Stage, Type};
use crate::source::Callers;
use crate::{Error, Module};

/// The result of an operation, a parameter or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    /// `None` after a mistake.
    inner: Option<ir::Value>,
    owner: u32,
}

/// A basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    inner: ir::Block,
    owner: u32,
}

/// Builds a module of one function.
pub struct Builder {
    module: ir::Module,
    function: ir::Function,
    block: ir::Block,
    float_flags: Flags,
    /// Tells this builder's values from another's.
    identity: u32,
    callers: Callers,
    mistake: Option<Diagnostic>,
}

/// What a step makes, or what is wrong.
type Step<T = ir::Value> = Result<T, Diagnostic>;

fn mistake<T>(message: &str) -> Step<T> {
    Err(Diagnostic::new(Location::NONE, message))
}

impl Builder {
    /// Starts a function, in its entry block. Its parameters are added first.
    #[track_caller]
    pub fn new(stage: Stage, name: &str) -> Self {
        let mut function = ir::Function::default();
        (function.name, function.call_conv, function.location) =
            (name.to_owned(), stage.call_conv(), Location(0));
        Self {
            module: ir::Module::default(),
            block: function.add_block(""),
            function,
            float_flags: Flags::empty(),
            identity: RandomState::new().hash_one(()) as u32,
            callers: Callers(vec![std::panic::Location::caller()]),
            mistake: None,
        }
    }

    /// Adds a parameter: in VGPRs for a shader, in memory for a kernel.
    #[track_caller]
    pub fn parameter(&mut self, ty: Type) -> Value {
        self.add_parameter(ty, ParamFlags::empty())
    }

    /// Adds a parameter in SGPRs.
    #[track_caller]
    pub fn uniform_parameter(&mut self, ty: Type) -> Value {
        self.add_parameter(ty, ParamFlags::INREG)
    }

    #[track_caller]
    fn add_parameter(&mut self, ty: Type, flags: ParamFlags) -> Value {
        self.step(|b| {
            if b.function.value_count() != b.function.params.len() {
                return mistake("parameters must be added before anything else");
            }
            let ty = b.sized(ty)?;
            Ok(b.function.add_param(Param { flags, ..Param::new(ty) }))
        })
    }

    /// Sets a function attribute, such as `"amdgpu-flat-work-group-size"` to `"64,64"`.
    #[track_caller]
    pub fn set_attribute(&mut self, key: &str, value: &str) {
        self.attempt(|b| match b.function.attributes.set(key, value) {
            Some(()) => Ok(()),
            None => mistake(&format!("\"{value}\" is not a value for \"{key}\"")),
        });
    }

    /// Whether the float operations from here on have all of LLVM's fast-math flags.
    pub fn set_fast_math(&mut self, enabled: bool) {
        self.float_flags.set(Flags::FAST, enabled);
    }

    /// Checks the function, and gives the module.
    pub fn finish(mut self) -> Result<Module, Error> {
        self.module.functions.push(self.function);
        let checked =
            self.mistake.map_or_else(|| Checker::default().check_module(&self.module), Err);
        checked.map_err(|diagnostic| Error::input(diagnostic).built_by(&self.callers))?;
        Ok(Module { ir: self.module, callers: self.callers })
    }

    /// Runs one call of the user's, unless an earlier one went wrong.
    #[track_caller]
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Step<T>) -> Option<T> {
        if self.mistake.is_some() {
            return None;
        }
        self.callers.0.push(std::panic::Location::caller());
        work(self).map_err(|diagnostic| self.mistake = Some(diagnostic.or_at(self.here()))).ok()
    }

    #[track_caller]
    fn step(&mut self, work: impl FnOnce(&mut Self) -> Step) -> Value {
        Value { inner: self.attempt(work), owner: self.identity }
    }

    fn here(&self) -> Location {
        Location(self.callers.0.len() as u32 - 1)
    }

    fn value(&self, value: Value) -> Step {
        match value.inner.filter(|inner| {
            value.owner == self.identity && (inner.as_u32() as usize) < self.function.value_count()
        }) {
            Some(inner) if self.function.ty(inner) != ir::Type::VOID => Ok(inner),
            Some(_) => mistake("this value is the result of an operation that has none"),
            None => mistake("this value is from another builder"),
        }
    }

    fn values(&self, values: &[Value]) -> Step<smallvec::SmallVec<[ir::Value; 12]>> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn ty(&mut self, ty: Type) -> Step<ir::Type> {
        ty.intern(&mut self.module.types).map_or_else(|| mistake("there is no such type"), Ok)
    }

    fn sized(&mut self, ty: Type) -> Step<ir::Type> {
        if ty == Type::VOID { mistake("`Type::VOID` has no values") } else { self.ty(ty) }
    }

    fn place(&mut self, inst: ir::Value) -> Step {
        let function = &mut self.function;
        if function.insts(self.block).last().is_some_and(|&last| function[last].op.is_terminator())
        {
            return mistake("this block has ended: switch to another");
        }
        let is_float = |&value: &ir::Value| self.module.types.is_float(function.ty(value));
        if function.operands(inst).iter().any(is_float) {
            function[inst].flags |= self.float_flags;
        }
        function.append(self.block, inst);
        Ok(inst)
    }

    /// A vector or a struct of one or more members.
    fn assemble(&mut self, ty: ir::Type, members: &[ir::Value]) -> Step {
        let steps =
            self.function.add_member_by_member(&self.module.types, ty, members, self.here());
        steps.into_iter().try_fold(members[0], |_, step| self.place(step))
    }

    fn emit(&mut self, op: Op, ty: ir::Type, operands: &[ir::Value]) -> Step {
        let inst = self.function.add(op, ty, operands, self.here());
        self.place(inst)
    }
}
