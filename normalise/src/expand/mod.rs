//! Expands the operations that need a loop or a sequence of accesses.

mod atomic;
mod composite;
mod copy;
mod divide;
mod remainder;
pub mod stack;

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{BinaryOp, Block, Flags, Inst, Op, Types, Value};

pub use self::composite::is_composite;
use crate::Options;
use crate::edit::Editor;
use crate::rewrite::{self, Fate};

pub fn copies_and_divisions(editor: &mut Editor, cfg: &Cfg) {
    rewrite::all(editor, cfg, |editor, inst| match editor[inst].op {
        Op::Intrinsic(intrinsic) if intrinsic.is_copy_or_fill() => {
            copy::expand(editor, inst, intrinsic);
            Fate::Remove
        }
        Op::Intrinsic(intrinsic) if is_composite(intrinsic) => {
            composite::expand(editor, inst, intrinsic)
        }
        Op::Binary(op) if is_long_division(&editor[inst], editor.types) => {
            let &[dividend, divisor] = editor.operands(inst) else { unreachable!("it is binary") };
            Fate::Become(long_division(editor, op, dividend, divisor))
        }
        _ => Fate::Keep,
    });
}

#[inline]
pub fn is_long_division(inst: &Inst, types: &Types) -> bool {
    match inst.op {
        Op::Binary(BinaryOp::FRem) => !inst.flags.contains(Flags::AFN),
        Op::Binary(op) => op.is_int_division() && types.scalar_bits(inst.ty) > 64,
        _ => false,
    }
}

fn long_division(editor: &mut Editor, op: BinaryOp, dividend: Value, divisor: Value) -> Value {
    let ty = editor.ty(dividend);
    if editor.types.is_vector(ty) {
        return (0..editor.types.lanes(ty).into()).fold(editor.poison(ty), |result, lane| {
            let [dividend, divisor] =
                [dividend, divisor].map(|vector| editor.extract(vector, lane));
            let scalar = long_division(editor, op, dividend, divisor);
            editor.insert(result, scalar, lane)
        });
    }
    match op {
        BinaryOp::FRem => remainder::expand(editor, dividend, divisor),
        _ => divide::expand(editor, op, dividend, divisor),
    }
}

/// Tells whether there were any to expand.
pub fn atomics(editor: &mut Editor, cfg: &Cfg, options: &Options) -> bool {
    let mut insts = cfg.order().iter().flat_map(|&block| editor.insts(block));
    if !insts.any(|&inst| atomic::Atomic::to_expand(editor, inst, options).is_some()) {
        return false;
    }
    rewrite::all(editor, cfg, |editor, inst| {
        match atomic::Atomic::to_expand(editor, inst, options) {
            Some(atomic) => Fate::Become(atomic.expand(editor)),
            None => Fate::Keep,
        }
    });
    true
}

/// Emits a loop of one block, with a phi for each initial value, and goes on after it. `body`
/// gives the phis' next values and whether to leave. Those values are returned.
fn repeat<const N: usize>(
    editor: &mut Editor,
    name: &str,
    initial: [Value; N],
    body: impl FnOnce(&mut Editor, [Value; N]) -> ([Value; N], Value),
) -> [Value; N] {
    let (before, header): (Block, Block) = (editor.block, editor.add_block(name));
    editor.jump(header);
    editor.block = header;
    let phis = initial.map(|value| editor.phi(editor.ty(value), &[]));
    let (next, is_done) = body(editor, phis);
    for index in 0..N {
        editor.set_inputs(phis[index], &[(before, initial[index]), (header, next[index])]);
    }
    let after = editor.add_block("");
    editor.branch(is_done, after, header);
    editor.block = after;
    next
}
