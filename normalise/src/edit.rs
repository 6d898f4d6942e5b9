//! The edits that several steps make.

use std::ops::{Deref, DerefMut};

use rgcn_frontend::{
    BinaryOp, Block, CastOp, Function, IntPredicate, Location, Op, Type, Types, Value,
};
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

    /// Appends an instruction that exists already.
    #[inline]
    pub fn keep(&mut self, inst: Value) {
        self.function.append(self.block, inst);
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

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// A cast, unless the value has the type already.
    pub fn cast(&mut self, cast: CastOp, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.emit(Op::Cast(cast), ty, &[value]) }
    }

    /// The bits of a scalar or a vector as another such type, cut short or extended with zeros.
    pub fn reinterpret(&mut self, mut value: Value, ty: Type) -> Value {
        if self.ty(value) == ty {
            return value;
        }
        if let op @ (Op::Undef | Op::Poison) = self[value].op
            && self.types.bits(ty) <= self.types.bits(self.ty(value))
        {
            return self.add(op, ty, &[], Location::NONE);
        }
        let [from, to] = [self.ty(value), ty].map(|ty| self.without_pointers(ty));
        value = self.cast(CastOp::PtrToInt, value, from);
        let [from_bits, to_bits] = [from, to].map(|ty| self.types.bits(ty));
        if from_bits != to_bits {
            let [narrow, wide] = [from_bits, to_bits].map(|bits| self.types.int(bits));
            value = self.cast(CastOp::Bitcast, value, narrow);
            value = self.cast(
                if from_bits < to_bits { CastOp::ZExt } else { CastOp::Trunc },
                value,
                wide,
            );
        }
        value = self.cast(CastOp::Bitcast, value, to);
        self.cast(CastOp::IntToPtr, value, ty)
    }

    fn without_pointers(&mut self, ty: Type) -> Type {
        let Some(space) = self.types.address_space(ty) else { return ty };
        let integer = self.types.int(space.pointer_bits());
        self.types.with_shape_of(integer, ty)
    }

    /// A member of a vector, a struct or an array.
    pub fn extract(&mut self, whole: Value, index: u64) -> Value {
        let ty = self.types.member(self.ty(whole), index).expect("the index is in range").ty;
        self.access_member(&[whole], ty, index, [Op::ExtractElement, Op::ExtractValue])
    }

    pub fn insert(&mut self, whole: Value, member: Value, index: u64) -> Value {
        self.access_member(
            &[whole, member],
            self.ty(whole),
            index,
            [Op::InsertElement, Op::InsertValue],
        )
    }

    fn access_member(
        &mut self,
        operands: &[Value],
        ty: Type,
        index: u64,
        [of_vector, other]: [Op; 2],
    ) -> Value {
        if self.types.is_vector(self.ty(operands[0])) {
            let mut operands = List::from_slice(operands);
            operands.push(self.int(Type::I32, index));
            return self.emit(of_vector, ty, &operands);
        }
        let value = self.emit(other, ty, operands);
        self.set_words(value, &[index]);
        value
    }

    /// A pointer plus a number of bytes, variable and constant.
    pub fn offset(&mut self, base: Value, variable: Option<Value>, constant: u64) -> Value {
        let operands: List<Value> = [base].into_iter().chain(variable).collect();
        let gep = self.emit(Op::Gep, self.ty(base), &operands);
        self.set_words(gep, &[constant, 1][..operands.len()]);
        gep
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

    /// Tells the successors of `new` that it has taken over the edges of `old`.
    pub fn rename_predecessor(&mut self, old: Block, new: Block) {
        for successor in List::from_slice(self.successors(new)) {
            for phi in List::from_slice(self.phis(successor)) {
                replace_all(self.targets_mut(phi), old, new);
            }
        }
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
