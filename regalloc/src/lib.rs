//! Register allocation in rgcn: from a [`Function`] in SSA form to [`Code`].
//!
//! | Step | What it does |
//! |---|---|
//! | `survey` | Finds each value's extent, the pressure, and what relates one register to another |
//! | `budget` | Allows as few registers as that pressure needs |
//! | `plan` | Chooses homes for tuples, phis and masks |
//! | `assign` | Gives every operand a register, moving and spilling values where it must |
//! | `check` | Follows every value through those moves, knowing nothing of the steps above |
//! | `slots`, `frame` | Lay out the spill slots |
//! | `lower` | Writes hardware instructions |

mod assign;
mod budget;
mod callee;
mod check;
mod edit;
mod frame;
mod lower;
mod plan;
mod registers;
mod scratch;
mod slots;
mod survey;
mod value;

use rgcn_frontend::{Diagnostic, Location};
use rgcn_mir::{Bank, Code, Function, Liveness, Operand};

use crate::assign::{Analyses, Assigner, Shortage};
use crate::budget::{Budget, Withheld};
use crate::edit::Edits;
use crate::frame::Frame;
use crate::lower::Lowering;
use crate::plan::Plan;
use crate::registers::Class;
use crate::survey::Survey;
use crate::value::Values;

/// The most VGPRs that whole-wave values are given beyond their pressure.
const MOST_EXTRA_SHIELDED: u16 = 16;

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Allocator {
    values: Values,
    survey: Survey,
    plan: Plan,
    buffers: assign::Buffers,
    edits: Edits,
    frame: Frame,
}

impl Allocator {
    /// Allocates the registers of `function`, whose `liveness` is given, and writes it to `code`.
    ///
    /// # Panics
    ///
    /// With `check`, if the result does not read the right values.
    pub fn allocate(
        &mut self,
        function: &mut Function,
        liveness: &Liveness,
        code: &mut Code,
        check: bool,
    ) -> Result<(), Diagnostic> {
        if scratch::is_used(function) {
            scratch::enable(function)?;
        }
        let mut withheld = Withheld::default();
        let budget = loop {
            if let Some(budget) = self.attempt(function, liveness, &mut withheld)? {
                break budget;
            }
        };

        if check
            && let Err(fault) =
                check::check(function, &self.survey.heads, &self.edits.list, &self.frame, &budget)
        {
            panic!("register allocation is wrong: {fault}");
        }
        Lowering::run(function, &self.survey, &self.edits.list, &self.frame, &budget, code)
    }

    /// Assigns registers. What spilling needs is only known afterwards, and it takes registers and
    /// moves the inputs; so this may instead set that aside and ask to be called again.
    fn attempt(
        &mut self,
        function: &mut Function,
        liveness: &Liveness,
        withheld: &mut Withheld,
    ) -> Result<Option<Budget>, Diagnostic> {
        function.pin_inputs();
        self.survey.run(function, liveness, &mut self.values);
        if withheld.foresee(function, &self.survey) && !scratch::is_enabled(function) {
            scratch::enable(function)?;
            function.pin_inputs();
        }

        let mut budget = Budget::new(function, &self.survey, *withheld);
        self.plan.run(function, liveness, &self.survey, &budget, &mut self.values);
        let analyses = Analyses { liveness, survey: &self.survey, plan: &self.plan };
        let assigner = Assigner::new(
            function,
            analyses,
            &mut budget,
            &mut self.values,
            &mut self.edits,
            &mut self.buffers,
        );
        match assigner.run() {
            Ok(()) => {}
            Err(Shortage { class: Class::Shielded, .. })
                if withheld.shielded < MOST_EXTRA_SHIELDED =>
            {
                withheld.shielded += 2;
                return Ok(None);
            }
            Err(shortage) => return Err(too_few(function, shortage)),
        }

        self.frame.lay_out(
            function,
            &self.values,
            &self.buffers.spilled,
            &self.edits.list,
            &budget,
            self.buffers.used,
        );
        if self.frame.has_memory_slots() && !scratch::is_enabled(function) {
            scratch::enable(function)?;
            return Ok(None);
        }
        match withheld.make_fit(function, &self.frame) {
            Ok(fits) => Ok(fits.then_some(budget)),
            Err(class) => Err(too_few(function, Shortage { class, source: Location::NONE.0 })),
        }
    }
}

fn too_few(function: &Function, shortage: Shortage) -> Diagnostic {
    let (is_scalar, limits) = (shortage.class == Class::Scalar, function.limits);
    let (name, most) = if is_scalar { ("SGPRs", limits.sgprs) } else { ("VGPRs", limits.vgprs) };
    let registers = |operands: &[Operand]| {
        let is_of_file = |group: &&[Operand]| {
            function.bank_of(group[0]).is_some_and(|bank| (bank == Bank::Scalar) == is_scalar)
        };
        let mut tuples: Vec<&[Operand]> = Operand::groups(operands).filter(is_of_file).collect();
        tuples.dedup();
        tuples.iter().map(|tuple| tuple.len()).sum::<usize>()
    };
    let insts = function.blocks.values().flat_map(|block| &block.insts);
    let need = insts
        .filter(|inst| inst.source == shortage.source)
        .map(|inst| registers(function.uses(inst)).max(registers(function.defs(inst))))
        .max()
        .unwrap_or(0);
    let excess = match need.saturating_sub(most.into()) {
        0 => "which with those that are set aside or lost to alignment is".to_owned(),
        excess => excess.to_string(),
    };
    let message = format!(
        "this needs {need} {name} at once, {excess} more than the {most} that the function may use"
    );
    Diagnostic::new(Location(shortage.source), message)
}
