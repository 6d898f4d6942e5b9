//! Bounds on integers, from work-item ids, loop counters and constants.

use rgcn_frontend::cfg::{Cfg, LoopId};
use rgcn_frontend::{
    BinaryOp, CastOp, EntityRef, Flags, IntPredicate, Intrinsic, Op, TypeKind, Value,
};

use crate::counter::SimpleLoop;
use crate::edit::Editor;
use crate::rewrite::{self, Fate};

const LARGEST_WORKGROUP: u32 = 1024;

/// Signed, with both ends included. Wide enough to hold any sum or product of two 64-bit ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    fn between(a: i128, b: i128) -> Self {
        Self { low: a.min(b), high: a.max(b) }
    }

    pub fn exactly(value: i64) -> Self {
        Self::between(value.into(), value.into())
    }

    fn any(bits: u32) -> Self {
        Self::between(-(1 << (bits.min(127) - 1)), (1 << (bits.min(127) - 1)) - 1)
    }

    pub fn plus(self, other: Self) -> Self {
        Self { low: self.low.saturating_add(other.low), high: self.high.saturating_add(other.high) }
    }

    pub fn times(self, factor: i64) -> Self {
        Self::between(
            self.low.saturating_mul(factor.into()),
            self.high.saturating_mul(factor.into()),
        )
    }

    fn or(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

pub struct Ranges {
    /// For each value.
    known: Vec<Option<Interval>>,
    /// Whether it is a sum, a difference, a product or a shift that cannot wrap round.
    is_exact: Vec<bool>,
}

impl Ranges {
    pub fn of(editor: &Editor, cfg: &Cfg) -> Self {
        let mut ranges = Self {
            known: vec![None; editor.value_count()],
            is_exact: vec![false; editor.value_count()],
        };
        for id in (0..cfg.loops().len()).map(LoopId::new) {
            if let Some(counter) =
                SimpleLoop::of(editor, cfg, id).and_then(|simple| simple.counter(editor))
            {
                ranges.known[counter.phi.index()] =
                    Some(Interval::between(counter.first.into(), counter.last.into()));
            }
        }
        for &inst in cfg.order().iter().flat_map(|&block| editor.insts(block)) {
            let TypeKind::Int(bits @ ..=64) = editor.types.kind(editor.ty(inst)) else { continue };
            let all = Interval::any(bits);
            if let Some(range) =
                ranges.compute(editor, inst, bits).filter(|range| range.or(all) == all)
            {
                ranges.known[inst.index()] = Some(range);
                ranges.is_exact[inst.index()] = matches!(
                    editor[inst].op,
                    Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl)
                );
            }
        }
        ranges
    }

    /// `value` is a scalar integer.
    pub fn get(&self, editor: &Editor, value: Value) -> Interval {
        let known = editor.signed_constant(value, editor.types).map(Interval::exactly);
        known
            .or(self.known.get(value.index()).copied().flatten())
            .unwrap_or(Interval::any(editor.types.bits(editor.ty(value))))
    }

    pub fn cannot_wrap(&self, value: Value) -> bool {
        self.is_exact.get(value.index()) == Some(&true)
    }

    fn compute(&self, editor: &Editor, inst: Value, bits: u32) -> Option<Interval> {
        let of = |value| self.get(editor, value);
        let work_item = |dimension: usize| {
            let required = editor.attributes.reqd_work_group_size.map(|size| size[dimension]);
            let flat = editor.attributes.flat_work_group_size.as_ref().map(|sizes| *sizes.end());
            Interval::between(
                0,
                i128::from(
                    required.or(flat).unwrap_or(LARGEST_WORKGROUP).clamp(1, LARGEST_WORKGROUP),
                ) - 1,
            )
        };
        Some(match (editor[inst].op, editor.operands(inst)) {
            (Op::Intrinsic(Intrinsic::WorkitemIdX), _) => work_item(0),
            (Op::Intrinsic(Intrinsic::WorkitemIdY), _) => work_item(1),
            (Op::Intrinsic(Intrinsic::WorkitemIdZ), _) => work_item(2),
            (Op::Cast(CastOp::SExt | CastOp::Trunc), &[value]) => of(value),
            (Op::Cast(CastOp::ZExt), &[value]) if of(value).low >= 0 => of(value),
            (Op::Cast(CastOp::ZExt), &[value]) => {
                Interval::between(0, (1 << editor.types.bits(editor.ty(value))) - 1)
            }
            (Op::Select, &[_, a, b]) => of(a).or(of(b)),
            (Op::Binary(op), &[left, right]) => {
                let (left, constant) = (of(left), editor.signed_constant(right, editor.types));
                let shift = constant.filter(|&by| (0..i64::from(bits).min(63)).contains(&by));
                let divisor = constant.filter(|&by| by > 0).map(i128::from);
                match op {
                    BinaryOp::Add => left.plus(of(right)),
                    BinaryOp::Sub => left.plus(of(right).times(-1)),
                    BinaryOp::Mul => left.times(constant?),
                    BinaryOp::Shl => left.times(1 << shift?),
                    BinaryOp::LShr if left.low < 0 => {
                        Interval::between(0, ((1 << bits) - 1) >> shift?)
                    }
                    BinaryOp::LShr | BinaryOp::AShr => {
                        Interval::between(left.low >> shift?, left.high >> shift?)
                    }
                    BinaryOp::And | BinaryOp::URem => {
                        Interval::between(0, divisor? - i128::from(op == BinaryOp::URem))
                    }
                    BinaryOp::UDiv | BinaryOp::SDiv if left.low >= 0 => {
                        Interval::between(left.low / divisor?, left.high / divisor?)
                    }
                    BinaryOp::SRem if left.low >= 0 => Interval::between(0, divisor? - 1),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}

/// Decides the comparisons that the bounds settle, makes divisions unsigned, and marks the
/// arithmetic that cannot wrap round.
pub fn simplify(editor: &mut Editor, cfg: &Cfg) {
    let ranges = Ranges::of(editor, cfg);
    rewrite::all(editor, cfg, |editor, inst| {
        let &[left, right] = editor.operands(inst) else { return Fate::Keep };
        let is_narrow = |value| matches!(editor.types.kind(editor.ty(value)), TypeKind::Int(..=64));
        if !is_narrow(left) || !is_narrow(right) {
            return Fate::Keep;
        }
        let (left, right) = (ranges.get(editor, left), ranges.get(editor, right));
        let are_natural = left.low >= 0 && right.low >= 0;
        match editor[inst].op {
            Op::ICmp(predicate) => {
                if let Some(outcome) = decide(predicate, left, right, are_natural) {
                    return Fate::Become(editor.int(editor.ty(inst), outcome.into()));
                }
            }
            Op::Binary(BinaryOp::SDiv) if are_natural => {
                editor[inst].op = Op::Binary(BinaryOp::UDiv)
            }
            Op::Binary(BinaryOp::SRem) if are_natural => {
                editor[inst].op = Op::Binary(BinaryOp::URem)
            }
            Op::Binary(op) if ranges.cannot_wrap(inst) => {
                editor[inst].flags |= if are_natural && op != BinaryOp::Sub {
                    Flags::NSW | Flags::NUW
                } else {
                    Flags::NSW
                };
            }
            _ => {}
        }
        Fate::Keep
    });
}

fn decide(
    predicate: IntPredicate,
    left: Interval,
    right: Interval,
    are_natural: bool,
) -> Option<bool> {
    use IntPredicate::*;
    let is_less = |a: Interval, b: Interval| {
        (a.high < b.low).then_some(true).or((a.low >= b.high).then_some(false))
    };
    match predicate {
        Eq | Ne => (left.high < right.low || right.high < left.low).then_some(predicate == Ne),
        Ult | Ule | Ugt | Uge if !are_natural => None,
        Slt | Ult => is_less(left, right),
        Sgt | Ugt => is_less(right, left),
        Sge | Uge => is_less(left, right).map(|less| !less),
        Sle | Ule => is_less(right, left).map(|greater| !greater),
    }
}
