//! Division of integers wider than 64 bits, one bit of the quotient at a time.

use rgcn_frontend::{BinaryOp, CastOp, IntPredicate, Op, Type, Value};

use super::repeat;
use crate::edit::Editor;

pub fn expand(editor: &mut Editor, op: BinaryOp, dividend: Value, divisor: Value) -> Value {
    let ty = editor.ty(dividend);
    if matches!(op, BinaryOp::UDiv | BinaryOp::URem) {
        return unsigned(editor, dividend, divisor)[usize::from(op == BinaryOp::URem)];
    }
    let top = u64::from(editor.types.bits(ty)) - 1;
    let signs = [dividend, divisor].map(|value| editor.binary_with(BinaryOp::AShr, value, top));
    let (dividend, divisor) =
        (negate_if(editor, dividend, signs[0]), negate_if(editor, divisor, signs[1]));
    let [quotient, remainder] = unsigned(editor, dividend, divisor);
    if op == BinaryOp::SRem {
        return negate_if(editor, remainder, signs[0]);
    }
    let sign = editor.binary(BinaryOp::Xor, signs[0], signs[1]);
    negate_if(editor, quotient, sign)
}

/// `sign` is all ones or all zeros.
fn negate_if(editor: &mut Editor, value: Value, sign: Value) -> Value {
    let flipped = editor.binary(BinaryOp::Xor, value, sign);
    editor.binary(BinaryOp::Sub, flipped, sign)
}

/// The quotient and the remainder.
fn unsigned(editor: &mut Editor, dividend: Value, divisor: Value) -> [Value; 2] {
    let ty = editor.ty(dividend);
    let bits = u64::from(editor.types.bits(ty));
    if let Some(shift) = exact_log2(editor, divisor) {
        let quotient = editor.binary_with(BinaryOp::LShr, dividend, shift);
        let rounded = editor.binary_with(BinaryOp::Shl, quotient, shift);
        return [quotient, editor.binary(BinaryOp::Xor, dividend, rounded)];
    }
    let initial = [dividend, editor.int(ty, 0), editor.int(Type::I32, bits)];
    // The dividend's bits leave at the top as the quotient's come in at the bottom.
    let [quotient, remainder, _] =
        repeat(editor, "divide", initial, |editor, [pending, remainder, count]| {
            let next_bit = editor.binary_with(BinaryOp::LShr, pending, bits - 1);
            let doubled = editor.binary_with(BinaryOp::Shl, remainder, 1);
            let partial = editor.binary(BinaryOp::Or, doubled, next_bit);
            let fits = editor.compare(IntPredicate::Uge, partial, divisor);
            let reduced = editor.binary(BinaryOp::Sub, partial, divisor);
            let remainder = editor.select(fits, reduced, partial);
            let shifted = editor.binary_with(BinaryOp::Shl, pending, 1);
            let quotient_bit = editor.cast(CastOp::ZExt, fits, ty);
            let pending = editor.binary(BinaryOp::Or, shifted, quotient_bit);
            let count = editor.binary_with(BinaryOp::Sub, count, 1);
            ([pending, remainder, count], editor.compare_with(IntPredicate::Eq, count, 0))
        });
    [quotient, remainder]
}

fn exact_log2(editor: &Editor, value: Value) -> Option<u64> {
    let words = (editor[value].op == Op::Const).then(|| editor.constant_words(value))?;
    let lowest = words.iter().position(|&word| word != 0)?;
    let ones: u32 = words.iter().map(|word| word.count_ones()).sum();
    (ones == 1).then(|| 64 * lowest as u64 + u64::from(words[lowest].trailing_zeros()))
}
