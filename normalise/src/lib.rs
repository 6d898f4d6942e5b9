//! Rewrites a function of the input IR into the form that instruction selection takes.
//!
//! Afterwards, among the blocks of the [`Cfg`] that [`Normaliser::run`] returns:
//! - there is no `switch` and no `unreachable`, and a conditional branch has two different
//!   targets and a condition that is not a constant;
//! - at most one block returns, and it is the last;
//! - the graph is reducible, and each loop has a preheader (its only predecessor from outside,
//!   which has no other successor) and one latch, which is its last block;
//! - a phi has exactly one input for each predecessor;
//! - there is no call, no `memcpy`, `memmove` or `memset`, no division wider than 64 bits, no exact `frem`, and no
//!   atomic that the target lacks or that is on private memory.
//!
//! Input that no optimiser has seen also gets the few optimisations that the selection DAG cannot
//! make. One look at each value tells which steps are needed, and the others cost nothing.

mod branches;
mod census;
mod counter;
mod edit;
mod exits;
mod expand;
mod fold;
mod guards;
mod hoist;
mod indices;
mod inline;
mod irreducible;
mod loops;
mod promote;
mod ranges;
mod redundancy;
mod rewrite;
mod spaces;
mod switch;
mod tidy;
mod unroll;
mod verify;

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{
    AddressSpace, AtomicOp, Diagnostic, EntityRef, Flags, FunctionId, Module, Type,
};

use crate::census::Census;
use crate::edit::Editor;
use crate::promote::Indices;
use crate::unroll::Goal;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Whether to take the steps that only make the code better. Off at `-O0`.
    pub optimise: bool,
    /// Whether the target has an atomic. If not, it becomes a loop round a `cmpxchg` of 32 or 64
    /// bits. `cmpxchg` itself is asked about as [`AtomicOp::CmpSwap`].
    pub has_atomic: &'a dyn Fn(AtomicOp, Type, AddressSpace, Flags) -> bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { optimise: true, has_atomic: &|_, _, _, _| true }
    }
}

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Normaliser {
    cfg: Cfg,
}

/// How often a step is repeated while it still finds work. Each round goes one level deeper, into
/// a pointer that was kept in memory or out of a nest of loops.
const MAX_ROUNDS: usize = 6;

impl Normaliser {
    /// Normalises a definition in place.
    pub fn run(
        &mut self,
        module: &mut Module,
        id: FunctionId,
        options: &Options,
    ) -> Result<&Cfg, Diagnostic> {
        let mut census = Census::of(&module[id], &module.types);
        let has_calls = census.calls;
        if has_calls {
            inline::calls(module, id)?;
            census = Census::of(&module[id], &module.types);
        }
        if let Some(location) = census.mode_change
            && module[id].definitions().iter().any(|inst| inst.flags.contains(Flags::CONSTRAINED))
        {
            let message =
                "setting a hardware register is not supported beside constrained float operations";
            return Err(Diagnostic::new(location, message));
        }
        let (editor, cfg) =
            (&mut Editor::new(&mut module.functions[id.index()], &mut module.types), &mut self.cfg);
        shape(editor, cfg);
        // An optimiser would have left nothing for these steps to do.
        let mut is_raw = has_calls;
        if census.copies || census.long_divisions {
            expand::copies_and_divisions(editor, cfg);
            shape(editor, cfg);
        }
        if census.flat_pointers || census.allocas {
            is_raw |= free_memory(editor, cfg, options.optimise && census.allocas);
        }
        if options.optimise && (is_raw || census.allocas) {
            optimise(editor, cfg, is_raw, census.allocas);
        }
        if census.allocas && expand::stack::expand(editor, cfg) {
            shape(editor, cfg);
            free_memory(editor, cfg, options.optimise);
        }
        if options.optimise {
            guards::sink_arithmetic(editor, cfg);
        }
        if options.optimise && is_raw && !census.strict_modes {
            share(editor, cfg);
        }
        if census.atomics && expand::atomics(editor, cfg, options) {
            shape(editor, cfg);
        }
        if cfg!(debug_assertions) {
            verify::assert_normal(module, &module[id], &self.cfg);
        }
        Ok(&self.cfg)
    }
}

/// Gives the control flow the shape that this crate promises, and leaves its graph in `cfg`.
fn shape(editor: &mut Editor, cfg: &mut Cfg) {
    branches::simplify(editor);
    cfg.compute(editor);
    branches::prune_phis(editor, cfg);
    if !cfg.is_reducible() {
        irreducible::add_headers(editor, cfg);
        branches::simplify(editor);
        cfg.compute(editor);
    }
    if exits::unify(editor, cfg) | loops::add_preheaders_and_latches(editor, cfg) {
        cfg.compute(editor);
    }
    exits::put_last(editor, cfg);
}

/// Infers address spaces and promotes allocas, each of which makes work for the other. Tells
/// whether anything changed.
fn free_memory(editor: &mut Editor, cfg: &Cfg, may_promote: bool) -> bool {
    let mut changed = spaces::infer(editor, cfg);
    for _ in 0..MAX_ROUNDS {
        if !may_promote || !promote::allocas(editor, cfg, Indices::Constant) {
            break;
        }
        changed = true;
        fold::constants(editor, cfg);
        tidy::remove_dead_code(editor, cfg);
        spaces::infer(editor, cfg);
    }
    changed
}

fn optimise(editor: &mut Editor, cfg: &mut Cfg, is_raw: bool, has_allocas: bool) {
    if is_raw {
        simplify(editor, cfg);
    }
    let goal = if is_raw { Goal::Straighten } else { Goal::FreeArrays };
    for _ in 0..MAX_ROUNDS {
        if !unroll::loops(editor, cfg, goal) {
            break;
        }
        shape(editor, cfg);
        simplify(editor, cfg);
        free_memory(editor, cfg, has_allocas);
    }
    if has_allocas && promote::allocas(editor, cfg, Indices::Variable) {
        tidy::remove_dead_code(editor, cfg);
    }
    if is_raw {
        ranges::simplify(editor, cfg);
        simplify(editor, cfg);
        hoist::invariants(editor, cfg);
        if unroll::loops(editor, cfg, Goal::Overlap) {
            shape(editor, cfg);
            simplify(editor, cfg);
        }
        indices::separate(editor, cfg);
        tidy::remove_dead_code(editor, cfg);
        hoist::invariants(editor, cfg);
    }
}

fn share(editor: &mut Editor, cfg: &mut Cfg) {
    redundancy::eliminate(editor, cfg);
    if guards::fuse(editor, cfg) {
        shape(editor, cfg);
        guards::sink_arithmetic(editor, cfg);
        redundancy::eliminate(editor, cfg);
    }
}

/// Folds constants, and removes the code and the blocks that this leaves idle.
fn simplify(editor: &mut Editor, cfg: &mut Cfg) {
    for _ in 0..MAX_ROUNDS {
        fold::constants(editor, cfg);
        if !branches::simplify(editor) {
            break;
        }
        shape(editor, cfg);
    }
    tidy::remove_dead_code(editor, cfg);
    if tidy::merge_blocks(editor, cfg) {
        shape(editor, cfg);
    }
}
