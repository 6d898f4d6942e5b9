//! Allocas whose number or size is not known. They come from one area of a fixed size, and a lane
//! that overflows it traps.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{
    Access, AddressSpace, BinaryOp, Block, CastOp, Function, IntPredicate, Intrinsic, Op, Type,
    Value,
};

use crate::edit::Editor;
use crate::rewrite::{self, Fate};

const POINTER: Type = Type::pointer(AddressSpace::PRIVATE);

fn is_dynamic(editor: &Editor, inst: Value, is_in_loop: bool) -> bool {
    match editor[inst].op {
        Op::Alloca { .. } => is_in_loop || editor.constant(editor.operands(inst)[0]).is_none(),
        op => matches!(op, Op::Intrinsic(Intrinsic::StackSave | Intrinsic::StackRestore)),
    }
}

/// Tells whether there were any.
pub fn expand(editor: &mut Editor, cfg: &Cfg) -> bool {
    let in_block = |&block: &Block| {
        let (editor, is_in_loop) = (&*editor, cfg.loop_of(block).is_some());
        editor
            .insts(block)
            .iter()
            .copied()
            .filter(move |&inst| is_dynamic(editor, inst, is_in_loop))
    };
    let mut dynamic: Vec<Value> = cfg.order().iter().flat_map(in_block).collect();
    if dynamic.is_empty() {
        return false;
    }
    dynamic.sort_unstable();
    let has_allocas = dynamic.iter().any(|&inst| matches!(editor[inst].op, Op::Alloca { .. }));
    let stack = Stack::new(editor, if has_allocas { Function::DYNAMIC_STACK_BYTES } else { 0 });
    rewrite::all(editor, cfg, |editor, inst| match editor[inst].op {
        _ if dynamic.binary_search(&inst).is_err() => Fate::Keep,
        Op::Alloca { align_log2 } => Fate::Become(stack.allocate(editor, inst, 1 << align_log2)),
        Op::Intrinsic(Intrinsic::StackSave) => {
            let top = stack.top(editor);
            Fate::Become(editor.cast(CastOp::AddrSpaceCast, top, editor.ty(inst)))
        }
        _ => {
            let top = editor.cast(CastOp::AddrSpaceCast, editor.operands(inst)[0], POINTER);
            stack.set_top(editor, top);
            Fate::Remove
        }
    });
    true
}

struct Stack {
    area: Value,
    /// The variable that points past the last alloca.
    top: Value,
}

impl Stack {
    fn new(editor: &mut Editor, bytes: u64) -> Self {
        let rest = editor.insts(Block::ENTRY).to_vec();
        editor.set_insts(Block::ENTRY, &[]);
        editor.block = Block::ENTRY;
        let (one, origin) = (editor.int(Type::I32, 1), editor.origin);
        let [area, top] = [(bytes, 16), (4, 4)]
            .map(|(bytes, align)| editor.add_alloca(bytes, align, one, origin));
        [area, top].into_iter().for_each(|alloca| editor.keep(alloca));
        let stack = Self { area, top };
        stack.set_top(editor, area);
        rest.into_iter().for_each(|inst| editor.keep(inst));
        stack
    }

    fn top(&self, editor: &mut Editor) -> Value {
        editor.emit(Op::Load(Access::plain(4)), POINTER, &[self.top])
    }

    fn set_top(&self, editor: &mut Editor, top: Value) {
        editor.emit(Op::Store(Access::plain(4)), Type::VOID, &[self.top, top]);
    }

    fn allocate(&self, editor: &mut Editor, alloca: Value, align: u64) -> Value {
        // Whatever is more than the area holds is as good as one byte more, which cannot wrap round.
        let too_many = Function::DYNAMIC_STACK_BYTES + 1;
        let (count, size) = (editor.operands(alloca)[0], editor.alloca_size(alloca).min(too_many));
        let (count, most) = (editor.reinterpret(count, Type::I64), editor.int(Type::I64, too_many));
        let count = editor.emit(Op::Intrinsic(Intrinsic::UMin), Type::I64, &[count, most]);
        let count = editor.cast(CastOp::Trunc, count, Type::I32);
        let bytes = editor.binary_with(BinaryOp::Mul, count, size);

        let top = self.top(editor);
        let address = editor.cast(CastOp::PtrToInt, top, Type::I32);
        let negated = editor.binary_with(BinaryOp::Mul, address, u64::MAX);
        let padding = editor.binary_with(BinaryOp::And, negated, align - 1);
        let start = editor.offset(top, Some(padding), 0);
        let end = editor.offset(start, Some(bytes), 0);
        self.set_top(editor, end);

        let limit = editor.offset(self.area, None, Function::DYNAMIC_STACK_BYTES);
        let overflows = editor.compare(IntPredicate::Ugt, end, limit);
        let [trap, after] = ["overflow", ""].map(|name| editor.add_block(name));
        editor.branch(overflows, trap, after);
        editor.block = trap;
        editor.emit(Op::Intrinsic(Intrinsic::Trap), Type::VOID, &[]);
        editor.jump(after);
        editor.block = after;
        start
    }
}
