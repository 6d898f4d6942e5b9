//! Rewrites array indices so that neighbouring accesses share an address.
//!
//! An index is taken apart into a sum of terms, as far as no step can overflow. Its constant
//! becomes the offset, and the terms are added uniform ones first, so that `a[base + lane + 3]`
//! is a scalar base, a 32-bit offset for each lane and an immediate.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{BinaryOp, CastOp, Effects, EntityRef, Flags, Intrinsic, Op, Type, Value};

use crate::edit::{Editor, List};
use crate::ranges::{Interval, Ranges};
use crate::rewrite::{self, Fate};

const DEEPEST: u32 = 8;
const MOST_TERMS: usize = 8;

/// `constant + value * factor + ...`, where each value is sign-extended.
#[derive(Clone, Default)]
struct Sum {
    constant: i64,
    terms: List<(Value, i64)>,
}

struct Facts {
    ranges: Ranges,
    /// A guess, which only chooses between forms that mean the same.
    varies_by_lane: Vec<bool>,
    loop_depth: Vec<u32>,
}

pub fn separate(editor: &mut Editor, cfg: &Cfg) {
    let facts = Facts::of(editor, cfg);
    rewrite::all(editor, cfg, |editor, inst| {
        let is_indexed = editor[inst].op == Op::Gep
            && editor.operands(inst).len() > 1
            && !editor.types.is_vector(editor.ty(inst));
        is_indexed.then(|| facts.rebuild(editor, inst)).flatten().map_or(Fate::Keep, Fate::Become)
    });
}

impl Facts {
    fn of(editor: &Editor, cfg: &Cfg) -> Self {
        let count = editor.value_count();
        let mut facts = Self {
            ranges: Ranges::of(editor, cfg),
            varies_by_lane: vec![false; count],
            loop_depth: vec![0; count],
        };
        let is_kernel = editor.call_conv == rgcn_frontend::CallConv::Kernel;
        for (index, param) in editor.params.iter().enumerate() {
            facts.varies_by_lane[index] = !is_kernel && !param.is_inreg();
        }
        for &block in cfg.order() {
            for &inst in editor.insts(block) {
                use Intrinsic::*;
                let is_source = match editor[inst].op {
                    Op::Intrinsic(WorkitemIdX | WorkitemIdY | WorkitemIdZ | MbcntLo | MbcntHi) => {
                        true
                    }
                    Op::Phi => cfg.loop_headed_by(block).is_none(),
                    _ => editor[inst].effects().contains(Effects::WRITES),
                };
                let inherits = editor
                    .operands(inst)
                    .iter()
                    .any(|operand| facts.varies_by_lane[operand.index()]);
                facts.varies_by_lane[inst.index()] = is_source || inherits;
                facts.loop_depth[inst.index()] = cfg.loop_depth(block);
            }
        }
        facts
    }

    /// Adds `value * factor` to the sum. `None` if a factor grows too large.
    fn expand(
        &self,
        editor: &Editor,
        value: Value,
        factor: i64,
        depth: u32,
        sum: &mut Sum,
    ) -> Option<()> {
        let constant = |value| editor.signed_constant(value, editor.types);
        if let Some(constant) = constant(value) {
            sum.constant = sum.constant.checked_add(constant.checked_mul(factor)?)?;
            return Some(());
        }
        let is_exact = editor[value].flags.intersects(Flags::NSW | Flags::DISJOINT)
            || self.ranges.cannot_wrap(value);
        let mut part = |value, factor| self.expand(editor, value, factor, depth + 1, sum);
        match (editor[value].op, editor.operands(value)) {
            _ if depth == DEEPEST => {}
            (Op::Cast(CastOp::SExt), &[narrow]) => return part(narrow, factor),
            (Op::Cast(CastOp::ZExt), &[narrow]) if self.ranges.get(editor, narrow).low >= 0 => {
                return part(narrow, factor);
            }
            (Op::Binary(op), &[left, right]) if is_exact => match (op, constant(right)) {
                (BinaryOp::Add | BinaryOp::Or, _) => {
                    return part(left, factor).and_then(|()| part(right, factor));
                }
                (BinaryOp::Sub, _) => {
                    return part(left, factor).and_then(|()| part(right, factor.checked_neg()?));
                }
                (BinaryOp::Mul, Some(by)) => return part(left, factor.checked_mul(by)?),
                (BinaryOp::Shl, Some(by @ 0..32)) => {
                    return part(left, factor.checked_mul(1 << by)?);
                }
                _ => {}
            },
            _ => {}
        }
        match sum.terms.iter_mut().find(|term| term.0 == value) {
            Some(term) => term.1 = term.1.checked_add(factor)?,
            None => sum.terms.push((value, factor)),
        }
        (sum.terms.len() <= MOST_TERMS).then_some(())
    }

    fn rebuild(&self, editor: &mut Editor, inst: Value) -> Option<Value> {
        let gep = editor.gep(inst);
        let mut sum = Sum { constant: gep.offset, ..Sum::default() };
        for (index, stride) in gep.terms() {
            (editor.types.bits(editor.ty(index)) <= 64).then_some(())?;
            self.expand(editor, index, stride.try_into().ok()?, 0, &mut sum)?;
        }
        let class =
            |value: Value| (self.varies_by_lane[value.index()], self.loop_depth[value.index()]);
        sum.terms.sort_by_key(|term| (class(term.0), term.0));
        let is_narrow = editor.types.address_space(editor.ty(inst))?.index_bits() == 32;
        let span = |term: &(Value, i64)| self.ranges.get(editor, term.0).times(term.1);
        let is_small = |terms: &[(Value, i64)]| {
            let total = terms.iter().map(span).fold(Interval::exactly(0), Interval::plus);
            terms.iter().all(|term| span(term).low >= 0) && total.high <= i32::MAX.into()
        };
        // Terms of one class are summed in 32 bits if they fit, and else each costs a wide addition.
        let mut groups: List<(&[(Value, i64)], bool)> = List::new();
        for terms in sum.terms.chunk_by(|a, b| is_narrow || class(a.0).0 == class(b.0).0) {
            match is_small(terms) {
                false if !is_narrow => {
                    groups.extend(terms.chunks(1).map(|term| (term, is_small(term))))
                }
                small => groups.push((terms, small)),
            }
        }
        if groups.iter().filter(|group| class(group.0[0].0).0).count() > 1 {
            return None;
        }
        let promises = if sum.constant >= 0 && groups.iter().all(|group| group.1) {
            editor[inst].flags
        } else {
            Flags::empty()
        };
        let mut address = gep.base;
        for (terms, is_small) in groups {
            let (index, stride) = match terms {
                &[term] if !is_small => term,
                _ => (narrow_sum(editor, terms, is_small, is_narrow), 1),
            };
            address = editor.emit(Op::Gep, editor.ty(inst), &[address, index]);
            editor.set_words(address, &[0, stride as u64]);
            editor[address].flags = promises;
        }
        address = editor.offset(address, None, sum.constant as u64);
        editor[address].flags = promises;
        Some(address)
    }
}

/// The sum in 32 bits, extended with zeros unless the address has only 32 too.
fn narrow_sum(
    editor: &mut Editor,
    terms: &[(Value, i64)],
    is_small: bool,
    is_narrow: bool,
) -> Value {
    let exact = |editor: &mut Editor, value: Value| {
        editor[value].flags.set(Flags::NUW | Flags::NSW, is_small);
        value
    };
    let mut total = None;
    for &(value, factor) in terms {
        let cast =
            if editor.types.bits(editor.ty(value)) < 32 { CastOp::SExt } else { CastOp::Trunc };
        let value = editor.cast(cast, value, Type::I32);
        let product = editor.binary_with(BinaryOp::Mul, value, factor as u64);
        let product = exact(editor, product);
        total = Some(total.map_or(product, |total| {
            let sum = editor.binary(BinaryOp::Add, total, product);
            exact(editor, sum)
        }));
    }
    let total = total.expect("a group has a term");
    if is_narrow { total } else { editor.cast(CastOp::ZExt, total, Type::I64) }
}
