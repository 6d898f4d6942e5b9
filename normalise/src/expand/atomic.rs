//! Atomics that the target lacks become loops round `cmpxchg`. On private memory, which no other
//! lane can see, they become a load and a store.

use rgcn_frontend::{
    Access, AddressSpace, AtomicOp, BinaryOp, CastOp, Flags, IntPredicate, Intrinsic, Op, Ordering,
    Type, Value,
};

use super::repeat;
use crate::Options;
use crate::edit::Editor;

pub struct Atomic {
    inst: Value,
    op: AtomicOp,
    access: Access,
    pointer: Value,
    /// What `cmpxchg` compares with.
    expected: Option<Value>,
    value: Value,
}

impl Atomic {
    pub fn to_expand(editor: &Editor, inst: Value, options: &Options) -> Option<Self> {
        let atomic = match (editor[inst].op, editor.operands(inst)) {
            (Op::AtomicRmw(op, access), &[pointer, value]) => {
                Self { inst, op, access, pointer, expected: None, value }
            }
            (Op::CmpXchg(access), &[pointer, expected, value]) => Self {
                inst,
                op: AtomicOp::CmpSwap,
                access,
                pointer,
                expected: Some(expected),
                value,
            },
            _ => return None,
        };
        let (ty, space) =
            (editor.ty(atomic.value), editor.types.address_space(editor.ty(atomic.pointer))?);
        let widest = if atomic.expected.is_some() { 16 } else { 64 };
        let is_missing = || {
            editor.types.bits(ty) <= widest
                && !(options.has_atomic)(atomic.op, ty, space, editor[inst].flags)
        };
        (space == AddressSpace::PRIVATE || is_missing()).then_some(atomic)
    }

    pub fn expand(&self, editor: &mut Editor) -> Value {
        let ty = editor.ty(self.value);
        let old = if editor.ty(self.pointer) == Type::pointer(AddressSpace::PRIVATE) {
            let access = Access::plain(self.access.align());
            let old = editor.emit(Op::Load(access), ty, &[self.pointer]);
            let new = self.apply(editor, old);
            editor.emit(Op::Store(access), Type::VOID, &[self.pointer, new]);
            old
        } else if editor.types.bits(ty) >= 32 {
            let word = editor.types.int(editor.types.bits(ty));
            let old = self.retry(editor, self.pointer, word, |editor, old| {
                let old = editor.reinterpret(old, ty);
                let new = self.apply(editor, old);
                editor.reinterpret(new, word)
            });
            editor.reinterpret(old, ty)
        } else {
            self.within_dword(editor, ty)
        };
        let Some(expected) = self.expected else { return old };
        let succeeded = editor.compare(IntPredicate::Eq, old, expected);
        let pair = editor.poison(editor.ty(self.inst));
        let pair = editor.insert(pair, old, 0);
        editor.insert(pair, succeeded, 1)
    }

    fn within_dword(&self, editor: &mut Editor, ty: Type) -> Value {
        let (mut dword, mut shift) = (self.pointer, editor.int(Type::I32, 0));
        if self.access.align() < 4 {
            let address = editor.cast(CastOp::PtrToInt, self.pointer, Type::I32);
            let byte = editor.binary_with(BinaryOp::And, address, 3);
            let back = editor.binary(BinaryOp::Sub, shift, byte);
            dword = editor.offset(self.pointer, Some(back), 0);
            shift = editor.binary_with(BinaryOp::Shl, byte, 3);
        }
        let field = |editor: &mut Editor, word| {
            let shifted = editor.binary(BinaryOp::LShr, word, shift);
            editor.reinterpret(shifted, ty)
        };
        let old = self.retry(editor, dword, Type::I32, |editor, word| {
            let old = field(editor, word);
            let new = self.apply(editor, old);
            let [old, new] = [old, new].map(|value| editor.reinterpret(value, Type::I32));
            let change = editor.binary(BinaryOp::Xor, old, new);
            let change = editor.binary(BinaryOp::Shl, change, shift);
            editor.binary(BinaryOp::Xor, word, change)
        });
        field(editor, old)
    }

    /// Swaps in `update` of the word at `pointer`, until no other write comes between. Gives the
    /// word that was replaced.
    fn retry(
        &self,
        editor: &mut Editor,
        pointer: Value,
        ty: Type,
        update: impl FnOnce(&mut Editor, Value) -> Value,
    ) -> Value {
        let access = Access { align_log2: self.access.align_log2.max(2), ..self.access };
        let guess = editor.emit(
            Op::Load(Access { ordering: Ordering::Monotonic, ..access }),
            ty,
            &[pointer],
        );
        editor[guess].flags = editor[self.inst].flags & Flags::NOT_PRIVATE;
        let pair = editor.types.structure(&[ty, Type::I1], false);
        let [old] = repeat(editor, "atomic", [guess], |editor, [guess]| {
            let new = update(editor, guess);
            let swap = editor.emit(Op::CmpXchg(access), pair, &[pointer, guess, new]);
            editor[swap].flags = editor[self.inst].flags;
            ([editor.extract(swap, 0)], editor.extract(swap, 1))
        });
        old
    }

    /// What the operation leaves in memory.
    fn apply(&self, editor: &mut Editor, old: Value) -> Value {
        let (value, ty) = (self.value, editor.ty(old));
        let call = |editor: &mut Editor, intrinsic| {
            editor.emit(Op::Intrinsic(intrinsic), ty, &[old, value])
        };
        match self.op {
            AtomicOp::Swap => value,
            AtomicOp::Add => editor.binary(BinaryOp::Add, old, value),
            AtomicOp::Sub => editor.binary(BinaryOp::Sub, old, value),
            AtomicOp::And => editor.binary(BinaryOp::And, old, value),
            AtomicOp::Or => editor.binary(BinaryOp::Or, old, value),
            AtomicOp::Xor => editor.binary(BinaryOp::Xor, old, value),
            AtomicOp::FAdd => editor.binary(BinaryOp::FAdd, old, value),
            AtomicOp::FSub => editor.binary(BinaryOp::FSub, old, value),
            AtomicOp::SMax => call(editor, Intrinsic::SMax),
            AtomicOp::SMin => call(editor, Intrinsic::SMin),
            AtomicOp::UMax => call(editor, Intrinsic::UMax),
            AtomicOp::UMin => call(editor, Intrinsic::UMin),
            AtomicOp::SubSat => call(editor, Intrinsic::USubSat),
            AtomicOp::FMax => call(editor, Intrinsic::MaxNum),
            AtomicOp::FMin => call(editor, Intrinsic::MinNum),
            AtomicOp::FMaximum => call(editor, Intrinsic::Maximum),
            AtomicOp::FMinimum => call(editor, Intrinsic::Minimum),
            AtomicOp::CmpSwap => {
                let is_expected =
                    editor.compare(IntPredicate::Eq, old, self.expected.unwrap_or(old));
                editor.select(is_expected, value, old)
            }
            AtomicOp::Nand => {
                let (zero, both) = (editor.int(ty, 0), editor.binary(BinaryOp::And, old, value));
                let ones = editor.binary_with(BinaryOp::Sub, zero, 1);
                editor.binary(BinaryOp::Xor, both, ones)
            }
            AtomicOp::Inc => {
                let wraps = editor.compare(IntPredicate::Uge, old, value);
                let (zero, next) = (editor.int(ty, 0), editor.binary_with(BinaryOp::Add, old, 1));
                editor.select(wraps, zero, next)
            }
            AtomicOp::Dec => {
                // Below zero it wraps to the largest number, so one comparison covers both ends.
                let next = editor.binary_with(BinaryOp::Sub, old, 1);
                editor.emit(Op::Intrinsic(Intrinsic::UMin), ty, &[next, value])
            }
            AtomicOp::CondSub => {
                let fits = editor.compare(IntPredicate::Uge, old, value);
                let difference = editor.binary(BinaryOp::Sub, old, value);
                editor.select(fits, difference, old)
            }
        }
    }
}
