//! Checks that a module is well formed: its blocks, its types and its SSA form.

mod types;

use cranelift_entity::EntityRef;

use crate::cfg::Cfg;
use crate::{Block, Diagnostic, Function, Module, Op, Value};

type Result<T> = std::result::Result<T, Diagnostic>;

/// What has yet to be shown of an instruction.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Doubt {
    /// That its operands dominate it.
    Dominance,
    /// That, and its types.
    All,
}

/// The instructions that a reader cannot vouch for, function by function.
#[derive(Default)]
pub(crate) struct Doubts {
    list: Vec<(Value, Doubt)>,
    ends: Vec<usize>,
}

impl Doubts {
    pub fn clear(&mut self) {
        self.list.clear();
        self.ends.clear();
    }

    #[inline]
    pub fn push(&mut self, inst: Value, doubt: Doubt) {
        self.list.push((inst, doubt));
    }

    pub fn end_function(&mut self) {
        self.ends.push(self.list.len());
    }
}

/// Where a value is defined: before the entry's first instruction for an argument or a constant.
#[derive(Clone, Copy)]
struct Home {
    block: Block,
    /// Counted from 1.
    place: u32,
}

impl Home {
    const EVERYWHERE: Self = Self { block: Block::ENTRY, place: 0 };
    /// That of an instruction in no block.
    const NOWHERE: Self = Self { block: Block::ENTRY, place: u32::MAX };
}

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Checker {
    cfg: Cfg,
    homes: Vec<Home>,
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
        self.homes.clear();
        self.homes.extend(function.values.iter().map(|inst| match inst.op.is_instruction() {
            true => Home::NOWHERE,
            false => Home::EVERYWHERE,
        }));
        self.check_graph(module, function)?;
        let mut insts = function.blocks().flat_map(|block| function.insts(block));
        insts.try_for_each(|&inst| self.check_inst(module, function, inst, Doubt::All))
    }

    /// Checks a module in which all instructions are in blocks, and sound but for `doubts`.
    pub(crate) fn settle(&mut self, module: &Module, doubts: &Doubts) -> Result<()> {
        let mut start = 0;
        for (function, &end) in module.functions.iter().zip(&doubts.ends) {
            if !function.is_declaration() {
                self.homes.clear();
                self.homes.resize(function.value_count(), Home::EVERYWHERE);
                self.check_graph(module, function)?;
            }
            for &(inst, doubt) in &doubts.list[std::mem::replace(&mut start, end)..end] {
                self.check_inst(module, function, inst, doubt)?;
            }
        }
        Ok(())
    }

    /// Checks the blocks and the symbols, and finds where each instruction is.
    fn check_graph(&mut self, module: &Module, function: &Function) -> Result<()> {
        for block in function.blocks() {
            let insts = function.insts(block);
            if !insts.last().is_some_and(|&last| function[last].op.is_terminator()) {
                let message = format!("block {} has no terminator", block.index());
                return Err(Diagnostic::new(function.location, message));
            }
            for (inst, place) in insts.iter().zip(1..) {
                self.homes[inst.index()] = Home { block, place };
            }
        }
        self.cfg.compute_dominators(function);
        if let Some(&source) = self.cfg.predecessors(Block::ENTRY).first() {
            let branch = function.terminator(source);
            return Err(error(function, branch, "nothing may branch to the entry block"));
        }
        self.types.forget_calls();
        self.listed.clear();
        self.listed.resize(function.block_count(), None);
        if module.globals.is_empty() && module.functions.len() == 1 {
            return Ok(());
        }
        let mut addresses = function.values().filter(|&value| function.symbol(value).is_some());
        addresses.try_for_each(|value| types::check_address(module, function, value))
    }

    fn check_inst(
        &mut self,
        module: &Module,
        function: &Function,
        inst: Value,
        doubt: Doubt,
    ) -> Result<()> {
        let (home, operands) = (self.homes[inst.index()], function.operands(inst));
        let is_reachable = self.cfg.is_reachable(home.block);
        if matches!(function[inst].op, Op::Phi) {
            let before = &function.insts(home.block)[..home.place as usize - 1];
            if before.last().is_some_and(|&last| !matches!(function[last].op, Op::Phi)) {
                return Err(error(function, inst, "phis must come first in a block"));
            }
            return if is_reachable { self.check_phi(function, home.block, inst) } else { Ok(()) };
        }
        if is_reachable
            && let Some(&late) = operands.iter().find(|&&operand| !self.is_available(operand, home))
        {
            return Err(late_operand(function, inst, late));
        }
        match doubt {
            Doubt::Dominance => Ok(()),
            Doubt::All => self.types.check(module, function, inst, function.terminator(home.block)),
        }
    }

    /// Whether `value` can be used by what is defined at `user`.
    #[inline]
    fn is_available(&self, value: Value, user: Home) -> bool {
        let home = self.homes[value.index()];
        if home.block == user.block {
            return home.place < user.place;
        }
        home.place != Home::NOWHERE.place && self.cfg.dominates(home.block, user.block)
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
                    let is_late =
                        !self.is_available(value, Home { block: source, place: u32::MAX });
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
