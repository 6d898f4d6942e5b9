//! The exact remainder of floats.

use rgcn_frontend::{BinaryOp, CastOp, FloatPredicate, Intrinsic, Op, Type, Value};

use super::repeat;
use crate::edit::Editor;

pub fn expand(editor: &mut Editor, dividend: Value, divisor: Value) -> Value {
    let ty = editor.ty(dividend);
    if editor.types.bits(ty) == 16 {
        let [dividend, divisor] =
            [dividend, divisor].map(|value| editor.cast(CastOp::FpExt, value, Type::F32));
        let wide = expand(editor, dividend, divisor);
        return editor.cast(CastOp::FpTrunc, wide, ty);
    }
    let call = |editor: &mut Editor, intrinsic, operands: &[Value]| {
        editor.emit(Op::Intrinsic(intrinsic), ty, operands)
    };
    let compare =
        |editor: &mut Editor, predicate, a, b| editor.emit(Op::FCmp(predicate), Type::I1, &[a, b]);
    let exponent = |editor: &mut Editor, value| {
        editor.emit(Op::Intrinsic(Intrinsic::FrexpExp), Type::I32, &[value])
    };
    let [zero, infinity, nan] = [0.0, f64::INFINITY, f64::NAN].map(|value| {
        editor.add_constant(
            ty,
            if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() },
        )
    });
    let [magnitude, step] =
        [dividend, divisor].map(|value| call(editor, Intrinsic::FAbs, &[value]));
    let is_finite = compare(editor, FloatPredicate::Olt, magnitude, infinity);
    let has_step = compare(editor, FloatPredicate::Ogt, step, zero);
    let is_defined = editor.binary(BinaryOp::And, is_finite, has_step);
    let (start, step_exponent) =
        (editor.select(is_defined, magnitude, nan), exponent(editor, step));

    // Each round takes away the largest power of two times the divisor that fits. That is at least
    // half of what is left, so the subtraction is exact.
    let [rest] = repeat(editor, "remainder", [start], |editor, [rest]| {
        let rest_exponent = exponent(editor, rest);
        let gap = editor.binary(BinaryOp::Sub, rest_exponent, step_exponent);
        let smaller_gap = editor.binary_with(BinaryOp::Sub, gap, 1);
        let [large, small] =
            [gap, smaller_gap].map(|gap| call(editor, Intrinsic::Ldexp, &[step, gap]));
        let large_fits = compare(editor, FloatPredicate::Ole, large, rest);
        let multiple = editor.select(large_fits, large, small);
        let reduced = editor.binary(BinaryOp::FSub, rest, multiple);
        let has_work = compare(editor, FloatPredicate::Oge, rest, step);
        let next = editor.select(has_work, reduced, rest);
        ([next], compare(editor, FloatPredicate::Ult, next, step))
    });
    call(editor, Intrinsic::CopySign, &[rest, dividend])
}
