//! Gives a function one way out.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Block, Function, Op, Type};

use crate::edit::{Editor, List};

fn is_exit(function: &Function, block: Block) -> bool {
    matches!(function[function.terminator(block)].op, Op::Return | Op::Unreachable)
}

/// Turns each `ret` and `unreachable` into a jump to one `ret`. Tells whether it added a block.
pub fn unify(editor: &mut Editor, cfg: &Cfg) -> bool {
    let exits: List<_> = cfg.order().iter().copied().filter(|&b| is_exit(editor, b)).collect();
    if exits
        .iter()
        .all(|&only| exits.len() == 1 && editor[editor.terminator(only)].op == Op::Return)
    {
        return false;
    }
    let (exit, ty) = (editor.add_block("exit"), editor.return_type);
    let mut results = List::new();
    for block in exits {
        let result = editor.operands(editor.terminator(block)).first().copied();
        if ty != Type::VOID {
            results.push((block, result.unwrap_or_else(|| editor.poison(ty))));
        }
        editor.reopen(block);
        editor.jump(exit);
    }
    editor.block = exit;
    let result = (ty != Type::VOID).then(|| editor.merge(ty, &results));
    editor.emit(Op::Return, Type::VOID, result.as_slice());
    true
}

/// Only an endless loop can come after the block that returns.
pub fn put_last(function: &Function, cfg: &mut Cfg) {
    if let Some(&exit) = cfg.order().iter().rfind(|&&block| is_exit(function, block)) {
        cfg.move_to_end(exit);
    }
}
