//! Folds integer constants, as far as it takes to see trip counts, array indices and dead branches.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{BinaryOp, CastOp, Flags, Function, IntPredicate, Op, TypeKind, Types, Value};

use crate::edit::{Editor, List};
use crate::rewrite::{self, Fate};

pub fn constants(editor: &mut Editor, cfg: &Cfg) {
    rewrite::all(editor, cfg, |editor, inst| {
        if let Some(bits) = evaluate(editor, editor.types, inst, |operand| editor.constant(operand))
        {
            return Fate::Become(editor.int(editor.ty(inst), bits));
        }
        match editor[inst].op {
            Op::Gep => absorb_constant_indices(editor, inst),
            _ => join_addends(editor, inst).unwrap_or_default(),
        }
        identity(editor, inst).map_or(Fate::Keep, Fate::Become)
    });
}

/// The result of an integer instruction of at most 64 bits, if `known` knows its operands.
pub fn evaluate(
    function: &Function,
    types: &Types,
    inst: Value,
    known: impl Fn(Value) -> Option<u64>,
) -> Option<u64> {
    let width = |value| match types.kind(function.ty(value)) {
        TypeKind::Int(bits @ ..=64) => Some(bits),
        _ => None,
    };
    let result_width = width(inst)?;
    let operands = function.operands(inst);
    let unused = 64 - width(*operands.first()?)?;
    let signed = |bits: u64| (bits << unused) as i64 >> unused;
    let left = known(operands[0])?;
    let result = match function[inst].op {
        Op::Cast(CastOp::Trunc | CastOp::ZExt) | Op::Freeze => left,
        Op::Cast(CastOp::SExt) => signed(left) as u64,
        Op::Select => known(operands[if left != 0 { 1 } else { 2 }])?,
        Op::ICmp(predicate) => compare(predicate, left, known(operands[1])?, 64 - unused).into(),
        Op::Binary(op) => {
            let right = known(operands[1])?;
            let shift = (right < result_width.into()).then_some(right);
            match op {
                BinaryOp::Add => left.wrapping_add(right),
                BinaryOp::Sub => left.wrapping_sub(right),
                BinaryOp::Mul => left.wrapping_mul(right),
                BinaryOp::UDiv => left.checked_div(right)?,
                BinaryOp::URem => left.checked_rem(right)?,
                BinaryOp::SDiv => signed(left).checked_div(signed(right))? as u64,
                BinaryOp::SRem => signed(left).checked_rem(signed(right))? as u64,
                BinaryOp::Shl => left << shift?,
                BinaryOp::LShr => left >> shift?,
                BinaryOp::AShr => (signed(left) >> shift?) as u64,
                BinaryOp::And => left & right,
                BinaryOp::Or => left | right,
                BinaryOp::Xor => left ^ right,
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(result & (u64::MAX >> (64 - result_width)))
}

pub fn compare(predicate: IntPredicate, left: u64, right: u64, width: u32) -> bool {
    let signed = |bits: u64| (bits << (64 - width)) as i64;
    match predicate {
        IntPredicate::Eq => left == right,
        IntPredicate::Ne => left != right,
        IntPredicate::Ugt => left > right,
        IntPredicate::Uge => left >= right,
        IntPredicate::Ult => left < right,
        IntPredicate::Ule => left <= right,
        IntPredicate::Sgt => signed(left) > signed(right),
        IntPredicate::Sge => signed(left) >= signed(right),
        IntPredicate::Slt => signed(left) < signed(right),
        IntPredicate::Sle => signed(left) <= signed(right),
    }
}

/// Makes `x + 3` of `(x + 1) + 2`, so that an unrolled counter is still one step from its phi.
fn join_addends(editor: &mut Editor, inst: Value) -> Option<()> {
    let split = |value| match (editor[value].op, editor.operands(value)) {
        (Op::Binary(BinaryOp::Add), &[base, addend]) => {
            Some((base, editor.signed_constant(addend, editor.types)?))
        }
        _ => None,
    };
    let (inner, second) = split(inst)?;
    let (base, first) = split(inner)?;
    let total = editor.int(editor.ty(inst), first.wrapping_add(second) as u64);
    let kept = match first.checked_add(second) == editor.signed_constant(total, editor.types) {
        true if first >= 0 && second >= 0 => editor[inner].flags,
        true => editor[inner].flags & Flags::NSW,
        false => Flags::empty(),
    };
    editor[inst].flags &= kept;
    editor.operands_mut(inst).copy_from_slice(&[base, total]);
    Some(())
}

/// The operand that an instruction merely passes on.
fn identity(editor: &Editor, inst: Value) -> Option<Value> {
    use BinaryOp::*;
    let constant = |value| editor.signed_constant(value, editor.types);
    match (editor[inst].op, editor.operands(inst)) {
        (Op::Phi, inputs) => {
            let mut others = inputs.iter().copied().filter(|&input| input != inst);
            let first = others.next()?;
            let is_same = |input| {
                input == first || (constant(input).is_some() && constant(input) == constant(first))
            };
            others.all(is_same).then_some(first)
        }
        (Op::Select, &[condition, a, b]) => Some(if constant(condition)? != 0 { a } else { b }),
        (Op::Gep, &[base])
            if editor.gep(inst).offset == 0 && editor.ty(base) == editor.ty(inst) =>
        {
            Some(base)
        }
        (Op::Cast(CastOp::Bitcast), &[value]) if editor.ty(value) == editor.ty(inst) => Some(value),
        (Op::Binary(op), &[a, b]) => match (op, constant(a), constant(b)) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0))
            | (Mul, _, Some(1))
            | (And, _, Some(-1)) => Some(a),
            (Add | Or | Xor, Some(0), _) | (Mul, Some(1), _) | (And, Some(-1), _) => Some(b),
            (Mul | And, Some(0), _) | (Or, Some(-1), _) => Some(a),
            (Mul | And, _, Some(0)) | (Or, _, Some(-1)) => Some(b),
            _ => None,
        },
        _ => None,
    }
}

fn absorb_constant_indices(editor: &mut Editor, inst: Value) {
    let gep = editor.gep(inst);
    let (mut operands, mut words) =
        (List::from_slice(&[gep.base]), List::from_slice(&[gep.offset as u64]));
    for (index, stride) in gep.terms() {
        match editor.signed_constant(index, editor.types) {
            Some(count) => words[0] = words[0].wrapping_add(stride.wrapping_mul(count as u64)),
            None => {
                operands.push(index);
                words.push(stride);
            }
        }
    }
    if operands.len() != editor.operands(inst).len() {
        editor.set_operands(inst, &operands);
        editor.set_words(inst, &words);
    }
}
