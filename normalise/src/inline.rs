//! Inlines every call. The machine code never calls anything.

use rgcn_frontend::{
    AddressSpace, Block, Diagnostic, EntityRef, Function, FunctionId, Intrinsic, Module, Op,
    ParamFlags, Type, Value,
};

use crate::edit::{Editor, List};
use crate::rewrite::{Fate, Rewriter};

/// The most values that a function may have once its calls are inlined.
const MAX_VALUES: u64 = 1 << 22;

pub fn calls(module: &mut Module, id: FunctionId) -> Result<(), Diagnostic> {
    check_call_graph(module, id)?;
    let mut caller = std::mem::take(&mut module.functions[id.index()]);
    let mut editor = Editor::new(&mut caller, &mut module.types);
    let (mut rewriter, mut allocas) = (Rewriter::default(), Vec::new());
    // The blocks of callees are added at the end, and have their own calls inlined in turn.
    let mut next = 0;
    while next < editor.block_count() {
        rewriter.block(&mut editor, Block::new(next), |editor, inst| match editor[inst].op {
            Op::Call(callee) => {
                inline(editor, inst, &module.functions[callee.index()], &mut allocas)
            }
            _ => Fate::Keep,
        });
        next += 1;
    }
    rewriter.update_everything(&mut editor);
    allocas.extend_from_slice(caller.insts(Block::ENTRY));
    caller.set_insts(Block::ENTRY, &allocas);
    module.functions[id.index()] = caller;
    Ok(())
}

fn inline(editor: &mut Editor, call: Value, callee: &Function, allocas: &mut Vec<Value>) -> Fate {
    let mut arguments = List::from_slice(editor.operands(call));
    for (argument, param) in arguments.iter_mut().zip(&callee.params) {
        *argument = editor.reinterpret(*argument, param.ty);
        if let Some(ty) = param.pointee.filter(|_| param.flags.contains(ParamFlags::BYVAL)) {
            let align = param.align.unwrap_or(1).max(editor.types.align(ty));
            *argument = private_copy(editor, *argument, ty, align.into(), allocas);
        }
    }
    editor.attributes.fast_math &= callee.attributes.fast_math;
    let top = has_dynamic_allocas(callee).then(|| {
        editor.emit(Op::Intrinsic(Intrinsic::StackSave), Type::pointer(AddressSpace::PRIVATE), &[])
    });
    let entry = editor.import(callee, &arguments[..callee.params.len()]);
    let body = (entry.index()..editor.block_count()).map(Block::new);
    editor.jump(entry);

    // A frame is made once, even if the call is in a loop.
    let is_static = |&inst: &Value| {
        matches!(editor[inst].op, Op::Alloca { .. })
            && editor.constant(editor.operands(inst)[0]).is_some()
    };
    let (frame, rest): (Vec<Value>, Vec<Value>) =
        editor.insts(entry).iter().copied().partition(is_static);
    allocas.extend(frame);
    editor.set_insts(entry, &rest);

    let after = editor.add_block("");
    let mut results = List::new();
    for block in body {
        let terminator = editor.terminator(block);
        if editor[terminator].op == Op::Return {
            results.extend(editor.operands(terminator).first().map(|&result| (block, result)));
            editor.reopen(block);
            editor.jump(after);
        }
    }
    editor.block = after;
    let fate = match callee.return_type {
        Type::VOID => Fate::Remove,
        ty => {
            let result = editor.merge(ty, &results);
            Fate::Become(editor.reinterpret(result, editor.ty(call)))
        }
    };
    if let Some(top) = top {
        editor.emit(Op::Intrinsic(Intrinsic::StackRestore), Type::VOID, &[top]);
    }
    fate
}

fn has_dynamic_allocas(function: &Function) -> bool {
    function.blocks().any(|block| {
        function.insts(block).iter().any(|&inst| {
            matches!(function[inst].op, Op::Alloca { .. })
                && (block != Block::ENTRY
                    || function.constant(function.operands(inst)[0]).is_none())
        })
    })
}

fn private_copy(
    editor: &mut Editor,
    source: Value,
    ty: Type,
    align: u64,
    allocas: &mut Vec<Value>,
) -> Value {
    let (size, origin) = (editor.types.size(ty), editor.origin);
    let [one, length, is_volatile] =
        [(Type::I32, 1), (Type::I64, size), (Type::I1, 0)].map(|(ty, bits)| editor.int(ty, bits));
    let copy = editor.add_alloca(size, align, one, origin);
    allocas.push(copy);
    let fill = editor.emit(
        Op::Intrinsic(Intrinsic::MemCpy),
        Type::VOID,
        &[copy, source, length, is_volatile],
    );
    editor.set_words(fill, &[align, 1]);
    editor.cast(rgcn_frontend::CastOp::AddrSpaceCast, copy, editor.ty(source))
}

#[derive(Clone, Copy)]
enum State {
    Unseen,
    /// On the path of calls that is being followed.
    Open,
    /// With its number of values after inlining.
    Done(u64),
}

/// Refuses, before any work is done, the calls that cannot be inlined and too many of the others.
fn check_call_graph(module: &Module, root: FunctionId) -> Result<(), Diagnostic> {
    let calls_of = |id: FunctionId| {
        let function = &module[id];
        let insts = function.blocks().flat_map(move |block| function.insts(block));
        insts
            .map(move |&inst| &function[inst])
            .filter(|inst| matches!(inst.op, Op::Call(_) | Op::CallIndirect))
    };
    let frame = |id: FunctionId| (id, calls_of(id).peekable(), module[id].value_count() as u64);
    let mut states = vec![State::Unseen; module.functions.len()];
    let mut path = vec![frame(root)];
    while let Some((id, calls, size)) = path.last_mut() {
        states[id.index()] = State::Open;
        let Some(&call) = calls.peek() else {
            states[id.index()] = State::Done(*size);
            path.pop();
            continue;
        };
        let refuse = |message: String| Err(Diagnostic::new(call.location, message));
        let Op::Call(callee) = call.op else {
            return refuse("an indirect call is not supported".to_owned());
        };
        let name = &module[callee].name;
        match states[callee.index()] {
            _ if name.starts_with("llvm.") => {
                return refuse(format!("the intrinsic `{name}` is not supported"));
            }
            _ if module[callee].is_declaration() => {
                return refuse(format!(
                    "a call to the external function `@{name}` is not supported: link its definition in"
                ));
            }
            _ if module[callee].call_conv.is_entry() => {
                return refuse(format!("the entry point `@{name}` cannot be called"));
            }
            State::Open => {
                return refuse(format!("the recursive call to `@{name}` is not supported"));
            }
            State::Unseen => path.push(frame(callee)),
            State::Done(inlined) if *size + inlined > MAX_VALUES => {
                return refuse(format!(
                    "inlining `@{name}` makes a function of more than {MAX_VALUES} values"
                ));
            }
            State::Done(inlined) => {
                *size += inlined;
                calls.next();
            }
        }
    }
    Ok(())
}
