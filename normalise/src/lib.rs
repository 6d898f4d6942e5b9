//! Rewrites a function of the input IR into the form that instruction selection takes.
//!
//! Afterwards, among the blocks of the [`Cfg`] that [`Normaliser::run`] returns:
//! - there is no `switch` and no `unreachable`, and a conditional branch has two different
//!   targets and a condition that is not a constant;
//! - at most one block returns, and it is the last;
//! - the graph is reducible, and each loop has a preheader (its only predecessor from outside,
//!   which has no other successor) and one latch, which is its last block;
//! - a phi has exactly one input for each predecessor.
//!
//! A step that finds nothing to do costs no more than a look at each block.

mod branches;
mod edit;
mod exits;
mod irreducible;
mod loops;
mod switch;
mod verify;

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Diagnostic, EntityRef, FunctionId, Module};

use crate::edit::Editor;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether to take the steps that only make the code better. Off at `-O0`.
    pub optimise: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { optimise: true }
    }
}

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Normaliser {
    cfg: Cfg,
}

impl Normaliser {
    /// Normalises a definition in place.
    pub fn run(
        &mut self,
        module: &mut Module,
        id: FunctionId,
        _options: &Options,
    ) -> Result<&Cfg, Diagnostic> {
        let mut editor = Editor::new(&mut module.functions[id.index()], &mut module.types);
        shape(&mut editor, &mut self.cfg);
        if cfg!(debug_assertions) {
            verify::assert_normal(module, &module[id], &self.cfg);
        }
        Ok(&self.cfg)
    }

    /// The graph of the function that was normalised last.
    pub fn cfg(&self) -> &Cfg {
        &self.cfg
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
