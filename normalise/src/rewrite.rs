//! Walks the instructions of blocks, replacing some of them.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Block, EntityRef, Function, Value};

use crate::edit::{Editor, List};

/// What becomes of an instruction, after whatever was emitted on its account.
pub enum Fate {
    Keep,
    Remove,
    /// It goes, and its users take this value.
    Become(Value),
}

#[derive(Default)]
pub struct Rewriter {
    replacements: Vec<Option<Value>>,
    insts: Vec<Value>,
}

/// Visits every reachable instruction, after those that dominate it.
pub fn all(editor: &mut Editor, cfg: &Cfg, mut visit: impl FnMut(&mut Editor, Value) -> Fate) {
    let mut rewriter = Rewriter::default();
    for &block in cfg.order() {
        rewriter.block(editor, block, &mut visit);
    }
    rewriter.update_phis(editor, cfg);
}

impl Rewriter {
    /// Visits the instructions of a block, whose operands have been brought up to date. `visit`
    /// may go on in new blocks, and the rest of the old one then moves to the last of them.
    pub fn block(
        &mut self,
        editor: &mut Editor,
        block: Block,
        mut visit: impl FnMut(&mut Editor, Value) -> Fate,
    ) {
        self.insts.clear();
        self.insts.extend_from_slice(editor.insts(block));
        editor.set_insts(block, &[]);
        editor.block = block;
        for index in 0..self.insts.len() {
            let inst = self.insts[index];
            self.update(editor, inst);
            editor.origin = editor[inst].location;
            match visit(editor, inst) {
                Fate::Keep => editor.keep(inst),
                Fate::Remove => {}
                Fate::Become(value) => self.replace(inst, value),
            }
        }
        if editor.block != block {
            editor.rename_predecessor(block, editor.block);
        }
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        if old.index() >= self.replacements.len() {
            self.replacements.resize(old.index() + 1, None);
        }
        // Only code that never runs can be defined by itself.
        self.replacements[old.index()] = Some(self.resolve(new)).filter(|&new| new != old);
    }

    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&Some(next)) = self.replacements.get(value.index()) {
            value = next;
        }
        value
    }

    /// Makes an instruction use the replacements of its operands.
    #[inline]
    pub fn update(&self, function: &mut Function, inst: Value) {
        for operand in function.operands_mut(inst) {
            *operand = self.resolve(*operand);
        }
    }

    /// Phis may use values that were visited after them.
    pub fn update_phis(&self, function: &mut Function, cfg: &Cfg) {
        for &block in cfg.order() {
            for phi in List::from_slice(function.phis(block)) {
                self.update(function, phi);
            }
        }
    }

    /// For when blocks were visited in no useful order.
    pub fn update_everything(&self, function: &mut Function) {
        for value in function.values() {
            self.update(function, value);
        }
    }
}
