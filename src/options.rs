//! How to compile.

use sha2::{Digest, Sha256};

use crate::{Format, Pass, Target};

/// How hard to work on the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OptLevel {
    /// `-O0`: only what is needed to make correct code.
    None,
    /// `-O1` to `-O3`.
    #[default]
    Full,
}

/// When a multiplication and an addition may become one operation with one rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FpContract {
    /// Never, even for `llvm.fmuladd`.
    Off,
    /// Where the input allows it.
    #[default]
    On,
    /// Everywhere.
    Fast,
}

/// Everything but the input that decides the output.
///
/// ```
/// let mut options = rgcn::Options::new(rgcn::Target::new("gfx1100")?);
/// options.format = rgcn::Format::Assembly;
/// # Ok::<(), rgcn::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// What to compile for.
    pub target: Target,
    /// What to make.
    pub format: Format,
    /// How hard to work on the code.
    pub opt_level: OptLevel,
    /// When to fuse a multiplication and an addition.
    pub fp_contract: FpContract,
    /// The HSA code object version, 4 to 6, for a module that gives none. The default is 6.
    pub code_object_version: Option<u32>,
    /// Function attributes, as keys and values, that override those of every function.
    pub attributes: Vec<(String, String)>,
    /// Whether to leave out `s_delay_alu`.
    pub no_delay_alu: bool,
    /// Whether a listing shows the bytes of each instruction.
    pub show_encoding: bool,
    /// Whether to check the machine IR between passes. Debug builds always do.
    pub verify_machine_code: bool,
    /// Whether to check register allocation. Debug builds always do.
    pub verify_allocation: bool,
    /// If there are any, the input is machine IR, only these run on it, and the output is machine IR.
    pub run_passes: Vec<Pass>,
    /// Makes the output the machine IR as this pass leaves it.
    pub stop_after: Option<Pass>,
    /// Whether to put the machine IR after every pass in [`Output::dumps`](crate::Output::dumps).
    pub print_after_all: bool,
    /// Whether to add to [`Compiler::timings`](crate::Compiler::timings).
    pub time_passes: bool,
    /// Whether to fill in [`Output::annotated`](crate::Output::annotated).
    pub annotate: bool,
}

impl Options {
    /// The defaults, which make an optimised object file.
    pub fn new(target: Target) -> Self {
        Self { target, ..Self::default() }
    }

    /// A SHA-256 hash of `source`, of these options and of the compiler's version. It is the same
    /// in every process and on every machine, so it can name an entry of a cache on disk.
    ///
    /// ```
    /// let [old, new] = ["gfx1010", "gfx1100"].map(|cpu| rgcn::Target::new(cpu).map(rgcn::Options::new));
    /// assert_ne!(old?.cache_key("source"), new?.cache_key("source"));
    /// # Ok::<(), rgcn::Error>(())
    /// ```
    pub fn cache_key(&self, source: impl AsRef<[u8]>) -> [u8; 32] {
        // The derived text holds every field, and never a zero byte.
        let settings = format!("rgcn {} {self:?}\0", crate::VERSION);
        Sha256::new().chain_update(settings).chain_update(source).finalize().into()
    }
}
