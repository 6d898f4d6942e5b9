//! Intrinsics that are a few ordinary instructions.

use rgcn_frontend::{
    Access, BinaryOp, CastOp, FloatPredicate, IntPredicate, Intrinsic, Op, Type, Value,
};

use crate::edit::{Editor, List};
use crate::rewrite::Fate;

pub fn is_composite(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    intrinsic.is_masked()
        || matches!(intrinsic, FpTruncRound | SinCos | Modf | VectorInsert | Deinterleave)
}

pub fn expand(editor: &mut Editor, inst: Value, intrinsic: Intrinsic) -> Fate {
    let (operands, ty, flags) =
        (List::from_slice(editor.operands(inst)), editor.ty(inst), editor[inst].flags);
    let call = |editor: &mut Editor, intrinsic, operands: &[Value]| {
        let call = editor.emit(Op::Intrinsic(intrinsic), editor.ty(operands[0]), operands);
        editor[call].flags = flags & rgcn_frontend::Flags::FAST;
        call
    };
    let pair = match intrinsic {
        Intrinsic::SinCos => {
            [Intrinsic::Sin, Intrinsic::Cos].map(|part| call(editor, part, &operands))
        }
        Intrinsic::Modf => {
            let (number, whole) = (operands[0], call(editor, Intrinsic::Trunc, &operands));
            let is_whole = compare_floats(editor, FloatPredicate::Oeq, number, whole);
            let (rest, zero) =
                (editor.binary(BinaryOp::FSub, number, whole), splat(editor, editor.ty(number), 0));
            let fraction = editor.select(is_whole, zero, rest);
            [call(editor, Intrinsic::CopySign, &[fraction, number]), whole]
        }
        Intrinsic::Deinterleave => [0, 1].map(|first| {
            let half = editor.types.fields(ty)[0].ty;
            let lanes = 0..editor.types.lanes(half).into();
            lanes.fold(editor.poison(half), |result, lane| {
                let element = editor.extract(operands[0], 2 * lane + first);
                editor.insert(result, element, lane)
            })
        }),
        Intrinsic::VectorInsert => return Fate::Become(insert_vector(editor, inst)),
        Intrinsic::FpTruncRound => {
            return Fate::Become(narrow(editor, operands[0], ty, editor.immediate(inst, 1)));
        }
        _ => return masked_access(editor, inst),
    };
    let result = (0..)
        .zip(pair)
        .fold(editor.poison(ty), |result, (index, member)| editor.insert(result, member, index));
    Fate::Become(result)
}

fn splat(editor: &mut Editor, ty: Type, bits: u64) -> Value {
    let scalar = editor.int(editor.types.scalar(ty), bits);
    if !editor.types.is_vector(ty) {
        return scalar;
    }
    let (lanes, origin) = (vec![scalar; editor.types.lanes(ty) as usize], editor.origin);
    editor.add(Op::Aggregate, ty, &lanes, origin)
}

fn compare_floats(
    editor: &mut Editor,
    predicate: FloatPredicate,
    left: Value,
    right: Value,
) -> Value {
    let ty = editor.types.with_shape_of(Type::I1, editor.ty(left));
    editor.emit(Op::FCmp(predicate), ty, &[left, right])
}

/// Rounds to nearest, and steps to the neighbour if that went the wrong way. `mode` is C's number.
fn narrow(editor: &mut Editor, number: Value, ty: Type, mode: u64) -> Value {
    let nearest = editor.cast(CastOp::FpTrunc, number, ty);
    let widened = editor.cast(CastOp::FpExt, nearest, editor.ty(number));
    let is_below = compare_floats(editor, FloatPredicate::Olt, widened, number);
    let is_above = compare_floats(editor, FloatPredicate::Ogt, widened, number);

    let integer = editor.types.int(editor.types.scalar_bits(ty));
    let integer = editor.types.with_shape_of(integer, ty);
    let bits = editor.cast(CastOp::Bitcast, nearest, integer);
    let [zero, away, inward] = [0, 1, u64::MAX].map(|step| splat(editor, integer, step));
    let is_negative = editor.emit(Op::ICmp(IntPredicate::Slt), editor.ty(is_below), &[bits, zero]);
    let (is_wrong, step) = match mode {
        0 => (editor.select(is_negative, is_below, is_above), inward),
        2 => (is_below, editor.select(is_negative, inward, away)),
        3 => (is_above, editor.select(is_negative, away, inward)),
        _ => return nearest,
    };
    let step = editor.select(is_wrong, step, zero);
    let neighbour = editor.binary(BinaryOp::Add, bits, step);
    editor.cast(CastOp::Bitcast, neighbour, ty)
}

fn insert_vector(editor: &mut Editor, inst: Value) -> Value {
    let (whole, part, start) =
        (editor.operands(inst)[0], editor.operands(inst)[1], editor.immediate(inst, 2));
    let [room, count] =
        [whole, part].map(|vector| u64::from(editor.types.lanes(editor.ty(vector))));
    if start.saturating_add(count) > room {
        return editor.poison(editor.ty(whole));
    }
    (0..count).fold(whole, |result, lane| {
        let element = editor.extract(part, lane);
        editor.insert(result, element, start + lane)
    })
}

/// One access for each element, under a branch of its own.
fn masked_access(editor: &mut Editor, inst: Value) -> Fate {
    let is_load = editor.ty(inst) != Type::VOID;
    let (mut data, pointers, mask) = match *editor.operands(inst) {
        [pointers, mask, data] if is_load => (data, pointers, mask),
        [data, pointers, mask] => (data, pointers, mask),
        _ => unreachable!("it has three operands"),
    };
    let (ty, align) = (editor.ty(data), editor.copy_alignments(inst)[usize::from(!is_load)]);
    let element = editor.types.scalar(ty);
    for lane in 0..editor.types.lanes(ty).into() {
        let is_wanted = editor.extract(mask, lane);
        let (before, [access, after]) = (editor.block, [(); 2].map(|()| editor.add_block("")));
        editor.branch(is_wanted, access, after);
        editor.block = access;
        let offset = lane * editor.types.size(element);
        let (pointer, align) = match editor.types.is_vector(editor.ty(pointers)) {
            true => (editor.extract(pointers, lane), align),
            false => {
                (editor.offset(pointers, None, offset), 1 << (align | offset).trailing_zeros())
            }
        };
        let mut filled = data;
        if is_load {
            let loaded = editor.emit(Op::Load(Access::plain(align)), element, &[pointer]);
            filled = editor.insert(data, loaded, lane);
        } else {
            let stored = editor.extract(data, lane);
            editor.emit(Op::Store(Access::plain(align)), Type::VOID, &[pointer, stored]);
        }
        editor.jump(after);
        editor.block = after;
        data = editor.merge(ty, &[(before, data), (access, filled)]);
    }
    if is_load { Fate::Become(data) } else { Fate::Remove }
}
