//! Reuses the result of an earlier computation or load.
//!
//! The selection DAG does this for computations too, but only here can it make two addresses or
//! two branch conditions the same value in time for the other steps to see it.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Block, Effects, Function, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::edit::Editor;
use crate::rewrite::{self, Fate};

/// Equal constants may be different values, so they are known by their bits.
#[derive(PartialEq, Eq, Hash)]
enum Operand {
    Value(Value),
    Constant(Type, u64),
    Word(u64),
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    op: Op,
    ty: Type,
    operands: SmallVec<[Operand; 4]>,
    /// For a load, how many writes came before it in the order of blocks.
    epoch: u32,
}

fn may_write(function: &Function, inst: Value) -> bool {
    !function[inst].op.is_terminator()
        && function[inst].effects().intersects(Effects::WRITES | Effects::SIDE_EFFECT)
}

pub fn eliminate(editor: &mut Editor, cfg: &Cfg) {
    let mut earlier: FxHashMap<Key, (Value, Block)> = FxHashMap::default();
    let (mut epoch, mut current) = (0, Block::ENTRY);
    // How many blocks before each position hold a write.
    let mut writers = vec![0];
    for &block in cfg.order() {
        let writes = editor.insts(block).iter().any(|&inst| may_write(editor, inst));
        writers.push(writers[writers.len() - 1] + u32::from(writes));
    }
    rewrite::all(editor, cfg, |editor, inst| {
        // A write later in a loop comes before the next round.
        if std::mem::replace(&mut current, editor.block) != editor.block
            && let Some(id) = cfg.loop_headed_by(current)
        {
            epoch +=
                writers[cfg[id].positions.end as usize] - writers[cfg[id].positions.start as usize];
        }
        epoch += u32::from(may_write(editor, inst));
        let Some(key) = key(editor, inst, epoch) else { return Fate::Keep };
        let (first, home) = earlier.entry(key).or_insert((inst, current));
        if *first == inst || !cfg.dominates(*home, current) {
            (*first, *home) = (inst, current);
            return Fate::Keep;
        }
        let promises = editor[inst].flags;
        editor[*first].flags &= promises;
        Fate::Become(*first)
    });
}

fn key(editor: &Editor, inst: Value, epoch: u32) -> Option<Key> {
    let (op, ty, effects) = (editor[inst].op, editor.ty(inst), editor[inst].effects());
    let epoch = match op {
        Op::Load(_) if effects == Effects::READS => epoch,
        Op::Binary(_)
        | Op::Cast(_)
        | Op::ICmp(_)
        | Op::FCmp(_)
        | Op::Select
        | Op::Gep
        | Op::Intrinsic(_)
            if effects.is_empty() =>
        {
            0
        }
        _ => return None,
    };
    let operand = |&value: &Value| match editor.constant(value) {
        Some(bits) if editor.types.bits(editor.ty(value)) <= 64 => {
            Operand::Constant(editor.ty(value), bits)
        }
        _ => Operand::Value(value),
    };
    let words = if op == Op::Gep { editor.words(inst) } else { &[] };
    let operands =
        editor.operands(inst).iter().map(operand).chain(words.iter().copied().map(Operand::Word));
    Some(Key { op, ty, operands: operands.collect(), epoch })
}
