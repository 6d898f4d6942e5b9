//! Instruction selection: normalised IR becomes a DAG, and the DAG becomes machine IR.
//!
//! 1. [`build`] splits the IR's values into machine-sized ones and makes the [`dag`], calling on
//!    [`expand`] for what the hardware has no instruction for.
//! 2. [`analysis`] finds what is used and what is uniform.
//! 3. [`select`] emits instructions on the lanes' control-flow graph.

mod analysis;
mod build;
mod dag;
mod expand;
mod select;

pub use build::has_atomic;
use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Diagnostic, FunctionId, Module};
use rgcn_isa::Target;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Fuse any multiplication and addition, whatever their flags.
    pub contract_all: bool,
    /// Fuse none, not even those of `llvm.fmuladd`.
    pub never_contract: bool,
}

/// The pass, with the buffers that it keeps from one function to the next.
#[derive(Default)]
pub struct Selection {
    dag: Option<dag::Dag>,
    building: build::Buffers,
    analysis: analysis::Analysis,
    selecting: select::Buffers,
}

impl Selection {
    /// Replaces the contents of `out`. `cfg` is that of the normalised function.
    pub fn select(
        &mut self,
        module: &Module,
        function: FunctionId,
        cfg: &Cfg,
        target: Target,
        options: &Options,
        out: &mut rgcn_mir::Function,
    ) -> Result<(), Diagnostic> {
        out.reset(target);
        let dag = self.dag.get_or_insert_with(|| dag::Dag::new(target));
        let input = build::Source { module, function: &module[function], cfg, options };
        let signature = build::Builder::run(input, dag, out, &mut self.building)?;
        self.analysis.run(dag, out.interface.stage == rgcn_mir::Stage::Callable)?;
        signature.enable_inputs(dag, &self.analysis, &mut out.interface);
        select::Selector::run(dag, &self.analysis, out, &mut self.selecting);
        Ok(())
    }
}
