//! Selection of floating-point arithmetic.

use rgcn_isa::{Mods, Omod, Op, Props, Valu};
use rgcn_mir::{Lanes, Operand};

use super::Selector;
use crate::analysis::Traits;
use crate::dag::{Flags, Kind, NodeId, Ty};

/// The operation for a float type, from those for f16, f32, f64 and pairs of f16.
fn typed(ty: Ty, [f16, f32, f64, pair]: [Op; 4]) -> Op {
    match ty {
        Ty::F16 => f16,
        Ty::F64 => f64,
        Ty::F16x2 => pair,
        _ => f32,
    }
}

const ADD: [Op; 4] = [Op::VAddF16, Op::VAddF32, Op::VAddF64, Op::VPkAddF16];
const MUL: [Op; 4] = [Op::VMulF16, Op::VMulF32, Op::VMulF64, Op::VPkMulF16];
const FMA: [Op; 4] = [Op::VFmaF16, Op::VFmaF32, Op::VFmaF64, Op::VPkFmaF16];
const MIN: [Op; 4] = [Op::VMinF16, Op::VMinF32, Op::VMinF64, Op::VPkMinF16];
const MAX: [Op; 4] = [Op::VMaxF16, Op::VMaxF32, Op::VMaxF64, Op::VPkMaxF16];

fn negate(mods: Valu, ty: Ty, sources: u8) -> Valu {
    let mods = mods.with_neg(mods.neg() ^ sources);
    if ty == Ty::F16x2 { mods.with_neg_hi(mods.neg_hi() ^ sources) } else { mods }
}

impl Selector<'_> {
    /// Computes `id` into the registers of `into`.
    pub(super) fn select_float(&mut self, id: NodeId, into: NodeId, mods: Valu) {
        let node = &self.dag[id];
        let (ty, [a, b, _]) = (node.ty, node.args);
        match node.kind {
            Kind::FAdd => self.select_sum(id, into, mods),
            Kind::FMul if ty == Ty::F32 && self.select_mixed(Op::VFmaMixF32, id, into, mods) => {}
            Kind::FMul
                if let Some(scale) =
                    self.output_scale(id).filter(|_| mods.with_clamp(false) == Valu::NONE) =>
            {
                self.select_float(a, into, mods.with_omod(scale));
            }
            Kind::FMul => self.valu_for(into, typed(ty, MUL), &[a, b], mods),
            Kind::Fma => self.select_fused(self.fma_op(ty), into, node.args, mods),
            Kind::FMin | Kind::FMax => self.select_extreme(id, into, mods),
            // Before gfx9 a maximum does not flush denormals.
            Kind::Canonicalize if !self.target.min_max_obey_denormal_mode() && ty == Ty::F32 => {
                let result = self.result(into, 0);
                self.valu(Op::VMulF32, &[result], None, &[1f32.to_bits().into(), a.into()], mods);
            }
            Kind::Canonicalize => self.valu_for(into, typed(ty, MAX), &[a, a], mods),
            Kind::Valu(op, _) => self.valu_for(into, op, self.dag.args(id), mods),
            kind => unreachable!("{kind:?} is not float arithmetic"),
        }
    }

    /// The output modifier with which the first factor of a product can make all of it. A modifier
    /// is ignored in IEEE mode or with denormals, and makes every zero positive.
    #[inline]
    fn output_scale(&self, product: NodeId) -> Option<Omod> {
        let [value, factor, _] = self.dag[product].args;
        let scale = match f32::from_bits(self.dag.as_constant(factor)?) {
            0.5 => Omod::Div2,
            2.0 => Omod::Mul2,
            4.0 => Omod::Mul4,
            _ => return None,
        };
        let is_honoured = self.dag[product].ty == Ty::F32
            && !self.dag.float_mode.ieee
            && !self.dag.keeps_denormals(Ty::F32);
        let ignores_sign = self.dag[product].flags.contains(Flags::NO_SIGNED_ZEROS);
        (is_honoured
            && self.takes_output_modifiers(value, Ty::F32)
            && (ignores_sign || self.dag.avoids_negative_zero(value)))
        .then_some(scale)
    }

    fn takes_output_modifiers(&self, id: NodeId, ty: Ty) -> bool {
        let has_them = match self.dag[id].kind {
            Kind::FAdd | Kind::FMul | Kind::Fma | Kind::FMin | Kind::FMax | Kind::Canonicalize => {
                true
            }
            Kind::Valu(op, Valu::NONE) => op.is(Props::OMOD) && op.defs().len() == 1,
            _ => false,
        };
        has_them && self.dag[id].ty == ty && self.can_fold(id)
    }

    pub(super) fn fma_op(&self, ty: Ty) -> Op {
        match typed(ty, FMA) {
            op if self.target.has(op) => op,
            _ => Op::VFmaLegacyF16,
        }
    }

    /// A value without its negation, and whether it had one.
    #[inline(always)]
    pub(super) fn unsigned(&self, id: NodeId, ty: Ty) -> (NodeId, bool) {
        let node = &self.dag[id];
        if node.kind == Kind::FNeg && node.ty == ty { (node.args[0], true) } else { (id, false) }
    }

    fn select_sum(&mut self, id: NodeId, into: NodeId, mods: Valu) {
        let node = &self.dag[id];
        let (ty, [a, b, _]) = (node.ty, node.args);
        let (left, right) = (self.unsigned(a, ty), self.unsigned(b, ty));

        // Fusing the later product leaves the earlier free to be computed sooner.
        let rank = |term: NodeId| (self.facts[term].uses == 1, term);
        let fusions = (self.fusion(id, left.0), self.fusion(id, right.0));
        let fused = match fusions {
            (Some(op), Some(_)) if rank(left.0) > rank(right.0) => Some((op, left, b)),
            (_, Some(op)) => Some((op, right, a)),
            (Some(op), None) => Some((op, left, b)),
            (None, None) => None,
        };
        if let Some((op, (product, negated), addend)) = fused {
            let [x, y, _] = self.dag[product].args;
            return self.select_fused(op, into, [x, y, addend], negate(mods, ty, negated.into()));
        }

        if ty == Ty::F32 && self.select_mixed(Op::VFmaMixF32, id, into, mods) {
            return;
        }

        if self.lanes == Lanes::Quad
            && (ty, mods, left.1, right.1) == (Ty::F32, Valu::NONE, false, true)
            && self.select_derivative(into, left.0, right.0)
        {
            return;
        }

        let subtract = if ty == Ty::F16 { Op::VSubF16 } else { Op::VSubF32 };
        match (left, right) {
            _ if !matches!(ty, Ty::F16 | Ty::F32) => {
                self.valu_for(into, typed(ty, ADD), &[a, b], mods)
            }
            ((_, false), (b, true)) => self.valu_for(into, subtract, &[a, b], mods),
            ((a, true), (_, false)) => self.valu_for(into, subtract, &[b, a], mods),
            _ => self.valu_for(into, typed(ty, ADD), &[a, b], mods),
        }
    }

    /// A subtraction that reads its first source from another lane of the quad.
    fn select_derivative(&mut self, into: NodeId, minuend: NodeId, subtrahend: NodeId) -> bool {
        let is_folded = self.facts[minuend].has(Traits::PERMUTES_WHOLE_QUADS)
            && self.facts[minuend].lanes == Lanes::Any
            && self.can_fold(minuend);
        let Some(dpp) = self.dag.quad_permutation(minuend).filter(|_| is_folded) else {
            return false;
        };
        let sources = [self.dag.args(minuend)[0], subtrahend].map(|arg| self.vgprs(arg)[0]);
        let result = self.result(into, 0);
        self.emit(Op::VSubF32, &[result], &sources, Mods::Dpp(Valu::NONE, dpp));
        true
    }

    fn select_extreme(&mut self, id: NodeId, into: NodeId, mods: Valu) {
        let node = &self.dag[id];
        let (ty, [a, b, _]) = (node.ty, node.args);
        let (other, of_three, of_opposite) = match (node.kind, ty) {
            (Kind::FMin, Ty::F16) => (Kind::FMax, Op::VMin3F16, Op::VMaxminF16),
            (Kind::FMin, _) => (Kind::FMax, Op::VMin3F32, Op::VMaxminF32),
            (_, Ty::F16) => (Kind::FMin, Op::VMax3F16, Op::VMinmaxF16),
            _ => (Kind::FMin, Op::VMax3F32, Op::VMinmaxF32),
        };
        if matches!(ty, Ty::F16 | Ty::F32) {
            for (kind, op) in [(node.kind, of_three), (other, of_opposite)] {
                if let Some(args) = self.three_of(kind, ty, a, b).filter(|_| self.target.has(op)) {
                    return self.valu_for(into, op, &args, mods);
                }
            }
        }
        self.valu_for(
            into,
            typed(ty, if node.kind == Kind::FMin { MIN } else { MAX }),
            &[a, b],
            mods,
        );
    }

    /// The arguments of whichever of `a` and `b` is of this kind and can be folded, then the other.
    #[inline]
    pub(super) fn three_of(&self, kind: Kind, ty: Ty, a: NodeId, b: NodeId) -> Option<[NodeId; 3]> {
        let with = |inner: NodeId, last: NodeId| {
            let [x, y, _] = self
                .dag
                .matches(inner, kind)
                .filter(|_| self.dag[inner].ty == ty && self.can_fold(inner))?;
            // Work of the scalar unit is taken over only where that costs the vector unit nothing.
            let is_free = || kind != Kind::Mul && self.fits_bus([x, y, last]);
            (!self.is_scalar(inner) || is_free()).then_some([x, y, last])
        };
        with(a, b).or_else(|| with(b, a))
    }

    fn fits_bus(&self, sources: [NodeId; 3]) -> bool {
        let is_literal = |id: &&NodeId| self.is_f32_literal(self.dag.as_constant(**id));
        let literals = sources.iter().filter(is_literal).count();
        let registers = sources
            .iter()
            .filter(|&&id| self.is_scalar(id) && self.dag.as_constant(id).is_none())
            .count();
        literals <= usize::from(self.target.has_vop3_literal())
            && literals + registers <= self.target.constant_bus_limit() as usize
    }

    pub(super) fn select_clamp(&mut self, id: NodeId) {
        let (ty, value) = (self.dag[id].ty, self.dag[id].args[0]);
        let clamp = Valu::NONE.with_clamp(true);
        if self.takes_output_modifiers(value, ty) {
            self.select_float(value, id, clamp);
        } else {
            self.valu_for(id, typed(ty, MAX), &[value, value], clamp);
        }
    }

    /// A negation or an absolute value that no user could fold.
    pub(super) fn select_sign(&mut self, id: NodeId) {
        let node = &self.dag[id];
        let (ty, mut value) = (node.ty, node.args[0]);
        let is_negation = node.kind == Kind::FNeg;
        if is_negation && ty != Ty::F64 && self.foldable(value, Kind::FMul, ty).is_some() {
            return self.select_float(value, id, negate(Valu::NONE, ty, 1));
        }

        let (scalar, vector, bits) = match self.dag.matches(value, Kind::FAbs) {
            _ if !is_negation => (Op::SAndB32, Op::VAndB32, !ty.sign_bits()),
            Some([inner, ..]) if self.dag[value].ty == ty => {
                value = inner;
                (Op::SOrB32, Op::VOrB32, ty.sign_bits())
            }
            _ => (Op::SXorB32, Op::VXorB32, ty.sign_bits()),
        };
        let top = node.dwords - 1;
        let (result, value) = (self.result(id, top), self.value(value, top));
        if self.is_scalar(id) {
            self.salu(scalar, result, &[value, Operand::literal(bits)]);
        } else {
            self.valu32(vector, result, &[bits.into(), value.into()]);
        }
    }
}
