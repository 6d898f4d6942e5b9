//! The passes that take one function from the input IR to finished machine code.

use rgcn_frontend::{Diagnostic, FunctionId, Module};
use rgcn_isa::Target;
use rgcn_mir::Code;
use rgcn_normalise::Normaliser;

use crate::{OptLevel, Options, Timings};

/// The passes, with the buffers that they keep from one function to the next.
#[derive(Default)]
pub struct Pipeline {
    normaliser: Normaliser,
}

impl Pipeline {
    pub fn run(
        &mut self,
        module: &mut Module,
        id: FunctionId,
        target: Target,
        options: &Options,
        timings: &mut Timings,
    ) -> Result<&mut Code, Diagnostic> {
        let optimise = options.opt_level != OptLevel::None;
        self.normaliser.run(
            module,
            id,
            &rgcn_normalise::Options { optimise, ..Default::default() },
        )?;
        timings.lap("normalise");
        Err(Diagnostic::new(module[id].location, format!("no selector for {}", target.name())))
    }
}
