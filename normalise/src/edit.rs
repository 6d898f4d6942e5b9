//! The edits that several steps make.

use std::ops::{Deref, DerefMut};

use rgcn_frontend::{BinaryOp, Block, Function, IntPredicate, Location, Op, Type, Types, Value};
use smallvec::SmallVec;

pub type List<T> = SmallVec<[T; 8]>;

/// A function with its types, and the place where new instructions go.
pub struct Editor<'a> {
    pub function: &'a mut Function,
    pub types: &'a mut Types,
    /// New instructions are appended to this block.
    pub block: Block,
    /// The source location of new instructions.
    pub origin: Location,
}

impl Deref for Editor<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Editor<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

impl<'a> Editor<'a> {
    pub fn new(function: &'a mut Function, types: &'a mut Types) -> Self {
        Self { origin: function.location, function, types, block: Block::ENTRY }
    }

    /// Adds an empty block, and goes on in it.
    pub fn start_block(&mut self, name: &str) -> Block {
        self.block = self.add_block(name);
        self.block
    }

    /// Takes the terminator off a block, and goes on at its end.
    pub fn reopen(&mut self, block: Block) {
        let terminator = self.function.pop(block);
        (self.block, self.origin) = (block, self[terminator].location);
    }

    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.function.add(op, ty, operands, self.origin);
        self.function.append(self.block, value);
        value
    }

    /// An integer constant, cut to the width of its type.
    pub fn int(&mut self, ty: Type, bits: u64) -> Value {
        let unused = 64u32.saturating_sub(self.types.bits(ty));
        self.add_constant(ty, bits << unused >> unused)
    }

    pub fn poison(&mut self, ty: Type) -> Value {
        self.add(Op::Poison, ty, &[], Location::NONE)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(left), &[left, right])
    }

    pub fn binary_with(&mut self, op: BinaryOp, left: Value, right: u64) -> Value {
        let right = self.int(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.emit(Op::ICmp(predicate), Type::I1, &[left, right])
    }

    pub fn compare_with(&mut self, predicate: IntPredicate, left: Value, right: u64) -> Value {
        let right = self.int(self.ty(left), right);
        self.compare(predicate, left, right)
    }

    pub fn jump(&mut self, target: Block) {
        let jump = self.emit(Op::Jump, Type::VOID, &[]);
        self.set_targets(jump, &[target]);
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        let branch = self.emit(Op::Branch, Type::VOID, &[condition]);
        self.set_targets(branch, &[if_true, if_false]);
    }

    pub fn phi(&mut self, ty: Type, inputs: &[(Block, Value)]) -> Value {
        let phi = self.emit(Op::Phi, ty, &[]);
        self.set_inputs(phi, inputs);
        phi
    }

    /// A phi of the inputs, or their value if they all have the same.
    pub fn merge(&mut self, ty: Type, inputs: &[(Block, Value)]) -> Value {
        match inputs {
            [] => self.poison(ty),
            [first, rest @ ..] if rest.iter().all(|input| input.1 == first.1) => first.1,
            _ => self.phi(ty, inputs),
        }
    }

    pub fn set_inputs(&mut self, phi: Value, inputs: &[(Block, Value)]) {
        let (blocks, values): (List<Block>, List<Value>) = inputs.iter().copied().unzip();
        self.set_operands(phi, &values);
        self.set_targets(phi, &blocks);
    }

    /// Makes the edges from `source` to `old` go to `new`. Phis are left alone.
    pub fn retarget(&mut self, source: Block, old: Block, new: Block) {
        let terminator = self.terminator(source);
        replace_all(self.targets_mut(terminator), old, new);
    }

    /// Sends the edges from `sources` to `target` through one new block.
    pub fn funnel(&mut self, target: Block, sources: &[Block], name: &str) -> Block {
        let mut sorted = List::from_slice(sources);
        sorted.sort_unstable();
        let funnel = self.start_block(name);
        self.origin = self[self.terminator(sources[0])].location;
        for phi in List::from_slice(self.phis(target)) {
            let (moved, mut kept): (List<_>, List<_>) =
                self.phi_inputs(phi).partition(|input| sorted.binary_search(&input.0).is_ok());
            kept.push((funnel, self.merge(self.ty(phi), &moved)));
            self.set_inputs(phi, &kept);
        }
        self.jump(target);
        for &source in sources {
            self.retarget(source, target, funnel);
        }
        funnel
    }
}

pub fn replace_all(blocks: &mut [Block], old: Block, new: Block) {
    for block in blocks.iter_mut().filter(|block| **block == old) {
        *block = new;
    }
}
