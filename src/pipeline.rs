//! The passes that take one function from the input IR to finished machine code.

use rgcn_frontend::{FunctionId, Module};
use rgcn_isa::Target;
use rgcn_isel::Selection;
use rgcn_mir::{Code, DeadCode, Function, Liveness};
use rgcn_normalise::Normaliser;
use rgcn_regalloc::Allocator;
use rgcn_sched::{FinishOptions, Finisher, Scheduler};
use rgcn_wqm::{Masks, Tidier};

use crate::pass::{Dumps, Halt};
use crate::{FpContract, OptLevel, Options, Pass, Timings};

/// The passes, with the buffers that they keep from one function to the next.
#[derive(Default)]
pub struct Pipeline {
    normaliser: Normaliser,
    selection: Selection,
    masks: Masks,
    dead_code: DeadCode,
    liveness: Liveness,
    scheduler: Scheduler,
    allocator: Allocator,
    tidier: Tidier,
    finisher: Finisher,
    machine: Option<(Function, Code)>,
}

impl Pipeline {
    pub fn run(
        &mut self,
        module: &mut Module,
        id: FunctionId,
        target: Target,
        options: &Options,
        timings: &mut Timings,
        dumps: &mut Dumps,
    ) -> Result<&mut Code, Halt> {
        let optimise = options.opt_level != OptLevel::None;
        let (function, code) =
            self.machine.get_or_insert_with(|| (Function::new(target), Code::new(target)));

        let has_atomic =
            &|op, ty, space, flags| rgcn_isel::has_atomic(&target, op, ty, space, flags);
        let cfg =
            self.normaliser.run(module, id, &rgcn_normalise::Options { optimise, has_atomic })?;
        timings.lap("normalise");

        let selecting = rgcn_isel::Options {
            contract_all: options.fp_contract == FpContract::Fast,
            never_contract: options.fp_contract == FpContract::Off,
        };
        self.selection.select(module, id, cfg, target, &selecting, function)?;
        timings.lap("select");

        let quad_region = self.masks.lower(function);
        verify(function, options, "masks");
        timings.lap("masks");
        dumps.after(Pass::Select, function)?;

        self.dead_code.remove(function);
        self.liveness.compute(function);
        timings.lap("liveness");
        dumps.after(Pass::DeadCode, function)?;

        if optimise {
            self.scheduler.run(function, &mut self.liveness);
            verify(function, options, "schedule");
            timings.lap("schedule");
        }
        dumps.after(Pass::Schedule, function)?;

        let check = options.verify_allocation || cfg!(debug_assertions);
        let allocated = self.allocator.allocate(function, &self.liveness, code, check);
        allocated.map_err(|error| error.or_at(module[id].location))?;
        let has_assembly = !code.assembly.is_empty();
        if has_assembly {
            rgcn_emit::inline::expand(code, rgcn_sched::seam)?;
        }
        timings.lap("allocate");
        dumps.after(Pass::Allocate, code)?;

        rgcn_wqm::switch_modes(code, quad_region);
        dumps.after(Pass::Modes, code)?;
        self.tidier.tidy(code);
        timings.lap("modes");
        dumps.after(Pass::Tidy, code)?;

        let finishing =
            FinishOptions { reorder: optimise, vopd: optimise, delay_alu: !options.no_delay_alu };
        self.finisher.run(code, &finishing, |step, code| {
            let pass = Pass::from(step);
            timings.lap(pass.name());
            dumps.after(pass, code)
        })?;
        if has_assembly {
            rgcn_emit::inline::aim_branches(code)?;
        }
        Ok(code)
    }
}

/// A failure here is a bug in the pass that has just run.
fn verify(function: &Function, options: &Options, pass: &str) {
    if (options.verify_machine_code || cfg!(debug_assertions))
        && let Err(fault) = function.verify()
    {
        panic!("bad machine IR after `{pass}`: {fault}");
    }
}
