//! Checks that a module is well formed: its blocks, its types and its SSA form.

mod types;

use cranelift_entity::EntityRef;

use crate::cfg::Cfg;
use crate::{Block, Diagnostic, Function, Module, Op, Value};

type Result<T> = std::result::Result<T, Diagnostic>;

/// The block of an instruction that the walk has not come to.
const NOWHERE: u32 = u32::MAX;

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Checker {
    cfg: Cfg,
    /// The block of each value; the entry for arguments and constants.
    homes: Vec<u32>,
    /// For each block, the last phi that listed it, with its input.
    listed: Vec<Option<(Value, Value)>>,
    types: types::TypeChecker,
}

impl Checker {
    pub fn check_module(&mut self, module: &Module) -> Result<()> {
        module.definitions().try_for_each(|id| self.check_function(module, &module[id]))
    }

    /// Checks a definition. In blocks that the entry does not reach, only types are checked.
    pub fn check_function(&mut self, module: &Module, function: &Function) -> Result<()> {
        for block in function.blocks() {
            if !function.insts(block).last().is_some_and(|&last| function[last].op.is_terminator())
            {
                let message = format!("block {} has no terminator", block.index());
                return Err(Diagnostic::new(function.location, message));
            }
        }
        self.cfg.compute_dominators(function);
        if let Some(&source) = self.cfg.predecessors(Block::ENTRY).first() {
            let branch = function.terminator(source);
            return Err(error(function, branch, "nothing may branch to the entry block"));
        }
        self.types.forget_calls();
        self.homes.clear();
        self.homes.extend(
            function.values.iter().map(|inst| if inst.op.is_instruction() { NOWHERE } else { 0 }),
        );
        if !module.globals.is_empty() || module.functions.len() > 1 {
            let is_address =
                |&value: &Value| matches!(function[value].op, Op::Global(_) | Op::Function(_));
            function
                .values()
                .filter(is_address)
                .try_for_each(|value| types::check_address(module, function, value))?;
        }
        for rank in 0..self.cfg.reverse_postorder().len() {
            self.check_block(module, function, self.cfg.reverse_postorder()[rank])?;
        }
        for block in function.blocks().filter(|&block| !self.cfg.is_reachable(block)) {
            for &inst in &function.insts(block)[function.phis(block).len()..] {
                self.types.check_rarely(module, function, inst, function.terminator(block))?;
            }
        }
        self.listed.clear();
        self.listed.resize(function.block_count(), None);
        for rank in 0..self.cfg.reverse_postorder().len() {
            let block = self.cfg.reverse_postorder()[rank];
            for &phi in function.phis(block) {
                self.check_phi(function, block, phi)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn check_block(&mut self, module: &Module, function: &Function, block: Block) -> Result<()> {
        let (phis, rest) = function.insts(block).split_at(function.phis(block).len());
        for phi in phis {
            self.homes[phi.index()] = block.as_u32();
        }
        let (homes, last) = (&mut self.homes[..], function.terminator(block));
        for &inst in rest {
            let operands = function.operands(inst);
            for operand in operands {
                if !is_available(&self.cfg, homes[operand.index()], block) {
                    return Err(late_operand(function, inst, *operand));
                }
            }
            self.types.check(module, function, inst, operands, last)?;
            homes[inst.index()] = block.as_u32();
        }
        Ok(())
    }

    fn check_phi(&mut self, function: &Function, block: Block, phi: Value) -> Result<()> {
        let mut distinct = 0;
        for (source, value) in function.phi_inputs(phi) {
            if !self.cfg.is_reachable(source) {
                continue;
            }
            let fault = match self.listed[source.index()].replace((phi, value)) {
                Some((last, other)) if last == phi => {
                    (!same_value(function, value, other)).then_some("has two inputs for one block")
                }
                _ => {
                    distinct += 1;
                    let is_late = !is_available(&self.cfg, self.homes[value.index()], source);
                    is_late.then_some("has an input whose definition does not dominate its edge")
                }
            };
            let has_other_type = function.ty(value) != function.ty(phi);
            if let Some(fault) = fault.or(has_other_type.then_some("has an input of another type"))
            {
                return Err(error(function, phi, format!("this phi {fault}")));
            }
        }
        let predecessors = self.cfg.predecessors(block);
        let is_listed = |block: &Block| self.listed[block.index()].is_some_and(|by| by.0 == phi);
        if distinct == 0 || distinct != predecessors.len() || !predecessors.iter().all(is_listed) {
            return Err(error(function, phi, "a phi needs one input for each predecessor"));
        }
        Ok(())
    }
}

/// Whether a value from the block `home` can be used in `block`.
#[inline(always)]
fn is_available(cfg: &Cfg, home: u32, block: Block) -> bool {
    home == block.as_u32()
        || home == 0
        || (home != NOWHERE && cfg.dominates(Block::from_u32(home), block))
}

#[cold]
fn late_operand(function: &Function, inst: Value, operand: Value) -> Diagnostic {
    let number = 1 + function.operands(inst).iter().take_while(|&&other| other != operand).count();
    error(function, inst, format!("the definition of operand {number} does not dominate it"))
}

/// Whether two values are one, or are the same constant or constant expression written twice.
fn same_value(function: &Function, a: Value, b: Value) -> bool {
    let words = |value| matches!(function[value].op, Op::Const).then(|| function.words(value));
    let may_repeat = |op: Op| op.is_constant() || matches!(op, Op::Cast(_) | Op::Gep);
    a == b
        || (function[a].op == function[b].op && may_repeat(function[a].op) && words(a) == words(b))
}

#[cold]
fn error(function: &Function, inst: Value, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(function[inst].location, message).or_at(function.location)
}
