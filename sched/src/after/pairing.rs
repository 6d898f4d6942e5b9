//! Making one dual-issue instruction of two independent ones.

use rgcn_isa::{Form, Inst, Target, dual};

#[inline(always)]
pub fn may_pair(inst: &Inst) -> bool {
    inst.form == Form::Native && inst.op.dual_number().is_some() && inst.mods.is_none()
}

/// Tries both orders, and exchanging sources to get them into different register banks.
pub fn pair(first: &Inst, second: &Inst, target: &Target) -> Option<Inst> {
    if (first.def(0).index() ^ second.def(0).index()) & 1 == 0 {
        return None;
    }
    let join = |a: &Inst, b: &Inst| {
        let (x, y) = if dual::may_lead(a.op) { (a, b) } else { (b, a) };
        dual::check(x, y, target).is_ok().then(|| Inst::dual(x, y))
    };
    let commuted = |inst: &Inst| {
        let mut other = *inst;
        (inst.src(0).is_vgpr() && other.commute(target)).then_some(other)
    };
    join(first, second)
        .or_else(|| join(first, &commuted(second)?))
        .or_else(|| join(&commuted(first)?, second))
}
