//! Finds the `noalias` arguments that a function only reads, which allows scalar loads.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{CastOp, EntityRef, Op, ParamFlags, Value};

use crate::edit::Editor;

pub fn mark_unwritten_arguments(editor: &mut Editor, cfg: &Cfg) {
    // The argument that each pointer is derived from. Any use but a load counts as a write.
    let mut roots: Vec<Option<Value>> = vec![None; editor.value_count()];
    let mut may_be_written = vec![false; editor.params.len()];
    for (index, param) in editor.params.iter().enumerate() {
        roots[index] = param.flags.contains(ParamFlags::NOALIAS).then_some(Value::new(index));
    }
    let insts = || cfg.order().iter().flat_map(|&block| editor.insts(block));
    let derives = |op| matches!(op, Op::Gep | Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast));
    for &inst in insts().filter(|&&inst| derives(editor[inst].op)) {
        roots[inst.index()] = roots[editor.operands(inst)[0].index()];
    }
    for &inst in insts()
        .filter(|&&inst| !derives(editor[inst].op) && !matches!(editor[inst].op, Op::Load(_)))
    {
        for root in editor.operands(inst).iter().filter_map(|operand| roots[operand.index()]) {
            may_be_written[root.index()] = true;
        }
    }
    for index in
        (0..editor.params.len()).filter(|&index| roots[index].is_some() && !may_be_written[index])
    {
        editor.params[index].flags |= ParamFlags::NO_WRITES;
    }
}
