//! The forms in which a compiler takes its input.

use std::fmt;
use std::panic::Location;

use rgcn_frontend as frontend;

/// Checked IR that was not read from text: see [`Builder`](crate::builder::Builder). A compile
/// uses it up, or works on a copy if it is given a reference.
#[derive(Clone)]
pub struct Module {
    pub(crate) ir: frontend::Module,
    pub(crate) callers: Callers,
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.ir.functions.iter().map(|function| &function.name)).finish()
    }
}

/// The calls in the driver's own code that made a module. Its locations are indices into this.
#[derive(Clone, Default)]
pub struct Callers(pub(crate) Vec<&'static Location<'static>>);

pub enum Input<'a> {
    Bytes(&'a [u8]),
    Module(Box<Module>),
}

/// What a [`Compiler`](crate::Compiler) takes: a [`Module`], or anything that holds the bytes of
/// LLVM IR as text. With the feature `llvm` the bytes may be bitcode.
pub trait Source {
    #[doc(hidden)]
    fn with_input<T>(self, work: impl FnOnce(Input<'_>) -> T) -> T;
}

impl<Bytes: AsRef<[u8]>> Source for Bytes {
    fn with_input<T>(self, work: impl FnOnce(Input<'_>) -> T) -> T {
        work(Input::Bytes(self.as_ref()))
    }
}

impl Source for Module {
    fn with_input<T>(self, work: impl FnOnce(Input<'_>) -> T) -> T {
        work(Input::Module(Box::new(self)))
    }
}

impl Source for &Module {
    fn with_input<T>(self, work: impl FnOnce(Input<'_>) -> T) -> T {
        self.clone().with_input(work)
    }
}
