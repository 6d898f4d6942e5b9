//! Blocks, branches and phis.

use rgcn_frontend::{self as ir, EntityRef, Op};

use super::{Block, Builder, Step, Type, Value, mistake};

/// Control flow. Every block must end in a jump, a branch or a return.
impl Builder {
    /// Adds an empty block. Where lanes take different ways, earlier blocks run first.
    pub fn add_block(&mut self, name: &str) -> Block {
        Block { inner: self.function.add_block(name), owner: self.identity }
    }

    /// The block that operations go into.
    pub fn current_block(&self) -> Block {
        Block { inner: self.block, owner: self.identity }
    }

    /// Goes on at the end of a block.
    #[track_caller]
    pub fn switch_to(&mut self, block: Block) {
        self.attempt(|b| b.block(block).map(|block| b.block = block));
    }

    /// Ends the block with a jump.
    #[track_caller]
    pub fn jump(&mut self, target: Block) {
        self.attempt(|b| b.terminate(Op::Jump, &[], &[target]));
    }

    /// Ends the block with a choice.
    #[track_caller]
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.attempt(|b| b.terminate(Op::Branch, &[condition], &[if_true, if_false]));
    }

    /// Ends the block with a choice among constants.
    #[track_caller]
    pub fn switch(&mut self, value: Value, cases: &[(Value, Block)], default: Block) {
        let (operands, targets): (Vec<_>, Vec<_>) =
            [(value, default)].iter().chain(cases).copied().unzip();
        self.attempt(|b| b.terminate(Op::Switch, &operands, &targets));
    }

    /// Ends the shader, or hands values to its next part: integers in SGPRs, floats in VGPRs.
    #[track_caller]
    pub fn ret(&mut self, results: &[Value]) {
        self.attempt(|b| {
            let mut results = b.values(results)?;
            if results.len() > 1 {
                results = smallvec::smallvec![b.gather(&results)?];
            }
            b.function.return_type =
                results.first().map_or(ir::Type::VOID, |&result| b.function.ty(result));
            b.emit(Op::Return, ir::Type::VOID, &results)
        });
    }

    /// A value that depends on where control came from. Phis come first in their block.
    #[track_caller]
    pub fn phi(&mut self, ty: Type) -> Value {
        self.step(|b| b.sized(ty).and_then(|ty| b.emit(Op::Phi, ty, &[])))
    }

    /// Gives a phi its value for each predecessor.
    #[track_caller]
    pub fn set_inputs(&mut self, phi: Value, inputs: &[(Block, Value)]) {
        self.attempt(|b| {
            let phi = b.value(phi)?;
            if b.function[phi].op != Op::Phi {
                return mistake("this value is not a phi");
            }
            let checked =
                inputs.iter().map(|&(block, value)| Ok((b.block(block)?, b.value(value)?)));
            let (blocks, values): (Vec<_>, Vec<_>) = checked.collect::<Step<_>>()?;
            b.function.set_operands(phi, &values);
            b.function.set_targets(phi, &blocks);
            Ok(())
        });
    }

    fn block(&self, block: Block) -> Step<ir::Block> {
        let is_own =
            block.owner == self.identity && block.inner.index() < self.function.block_count();
        if is_own { Ok(block.inner) } else { mistake("this block is from another builder") }
    }

    fn terminate(&mut self, op: Op, operands: &[Value], targets: &[Block]) -> Step<()> {
        let targets = targets.iter().map(|&target| self.block(target)).collect::<Step<Vec<_>>>()?;
        let terminator = self.emit(op, ir::Type::VOID, &self.values(operands)?)?;
        self.function.set_targets(terminator, &targets);
        Ok(())
    }

    fn gather(&mut self, members: &[ir::Value]) -> Step {
        let types: Vec<_> = members.iter().map(|&member| self.function.ty(member)).collect();
        let ty = self.module.types.structure(&types, false);
        self.assemble(ty, members)
    }
}
