//! Rough costs in cycles, for deciding what to issue while something else is on its way.

use rgcn_isa::{Format, Generation, Op, Props, Target, Type};

/// How long an operation keeps its unit busy, and how much longer until its result can be read.
#[derive(Clone, Copy)]
pub struct Cost {
    pub issue: u16,
    pub result: u16,
}

#[inline(always)]
pub fn cost(op: Op, target: &Target) -> Cost {
    let is_rdna = target.since(Generation::Gfx10);
    // GCN issues from a wave every fourth cycle, by when the last result is there.
    let (step, passes, pipeline) =
        if is_rdna { (1, target.mask_dwords() as u16, 4) } else { (4, 4, 0) };
    match op.format() {
        _ if op.is_valu() => Cost { issue: passes * slowness(op), result: pipeline },
        _ if op.is_salu() => Cost { issue: step, result: 0 },
        Format::Smem => Cost { issue: step, result: 60 },
        Format::Ds => Cost { issue: step, result: 40 },
        Format::Ldsdir => Cost { issue: step, result: 12 },
        _ => Cost { issue: step, result: 320 },
    }
}

#[inline(always)]
fn slowness(op: Op) -> u16 {
    use Op::*;
    match op {
        _ if op.uses().first().is_some_and(|slot| slot.ty == Type::F64) => 16,
        VMulLoU32 | VMulHiU32 | VMulHiI32 | VMadU64U32 | VMadI64I32 => 4,
        _ if op.is(Props::TRANS) => 4,
        _ => 1,
    }
}
