//! Selection of floating-point arithmetic.

use rgcn_isa::{Mods, Omod, Op, Props, Type, Valu};
use rgcn_mir::{Lanes, Operand};

use super::Selector;
use super::operands::is_literal;
use super::valu::Source;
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

    fn fma_op(&self, ty: Ty) -> Op {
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

    /// The operation that does a product and the sum that it is a term of.
    #[inline(always)]
    pub(super) fn fusion(&self, sum: NodeId, term: NodeId) -> Option<Op> {
        let (sum, product) = (&self.dag[sum], &self.dag[term]);
        if product.kind != Kind::FMul || product.ty != sum.ty {
            return None;
        }
        let in_loop = |block: u32| self.facts.route.stops[block as usize].in_loop;
        if self.facts[term].has(Traits::OUTLIVES_FUSION)
            && !(self.facts[term].uses == 1 && in_loop(product.block) == in_loop(sum.block))
        {
            return None;
        }
        // `v_mad_f32` rounds as the two would, but always flushes.
        if sum.ty == Ty::F32 && !self.dag.float_mode.f32_denormals && self.target.has(Op::VMadF32) {
            return Some(Op::VMadF32);
        }
        let is_fast = sum.ty != Ty::F32 || self.target.has_fast_fma();
        let may_contract = (sum.flags & product.flags).contains(Flags::CONTRACT);
        let is_exact = || sum.ty == Ty::F32 && self.dag.fuses_exactly(term, sum.args[1]);
        (is_fast && (may_contract || is_exact())).then(|| self.fma_op(sum.ty))
    }

    fn select_fused(&mut self, op: Op, into: NodeId, args: [NodeId; 3], mods: Valu) {
        if op == Op::VFmaF32 && self.emit_mixed(Op::VFmaMixF32, into, args.map(Source::Node), mods)
        {
            return;
        }
        let (added, multiplied) = match op {
            Op::VMadF32 => (Op::VMadakF32, Op::VMadmkF32),
            Op::VFmaF32 => (Op::VFmaakF32, Op::VFmamkF32),
            _ => return self.valu_for(into, op, &args, mods),
        };

        let [a, b, c] = args;
        let (mut factor, mut mods) = (Source::Node(b), mods);
        let mut constant = self.dag.as_constant(b);
        if let Some(bits) = constant.filter(|_| mods.neg() == 1) {
            let negated = bits ^ Ty::F32.sign_bits();
            (factor, constant, mods) = (negated.into(), Some(negated), mods.with_neg(0));
        }

        // These forms hold a literal in eight bytes, but take no modifiers.
        let [literal_a, literal_b, literal_c] =
            [self.dag.as_constant(a), constant, self.dag.as_constant(c)]
                .map(|bits| self.is_f32_literal(bits));
        let (op, sources) = match () {
            _ if mods != Valu::NONE || !self.target.has(added) => (op, [a.into(), factor]),
            _ if literal_c && self.may_lead(a) && self.is_plain_vgpr(b) => {
                (added, [a.into(), factor])
            }
            _ if literal_c
                && (!literal_b || self.target.constant_bus_limit() > 1)
                && self.may_lead(b)
                && self.is_plain_vgpr(a) =>
            {
                (added, [factor, a.into()])
            }
            _ if literal_b && self.may_lead(a) && self.is_plain_vgpr(c) => {
                (multiplied, [a.into(), factor])
            }
            _ if literal_a && !literal_b && self.may_lead(b) && self.is_plain_vgpr(c) => {
                (multiplied, [factor, a.into()])
            }
            _ => (op, [a.into(), factor]),
        };
        let result = self.result(into, 0);
        self.valu(op, &[result], None, &[sources[0], sources[1], c.into()], mods);
    }

    fn is_f32_literal(&self, bits: Option<u32>) -> bool {
        bits.is_some_and(|bits| self.immediate(bits.into(), Type::F32).is_some_and(is_literal))
    }

    fn has_sign(&self, id: NodeId) -> bool {
        matches!(self.dag[id].kind, Kind::FNeg | Kind::FAbs)
    }

    fn is_plain_vgpr(&self, id: NodeId) -> bool {
        !self.has_sign(id) && !self.is_scalar(id)
    }

    /// Whether a value can be the first source of an instruction that has a literal elsewhere.
    fn may_lead(&self, id: NodeId) -> bool {
        match self.dag.as_constant(id) {
            None => {
                !self.has_sign(id) && (!self.is_scalar(id) || self.target.constant_bus_limit() > 1)
            }
            bits => !self.is_f32_literal(bits) || self.target.constant_bus_limit() > 1,
        }
    }

    /// Does a sum, a product or an fma of singles with an instruction that converts halves too.
    #[inline(always)]
    pub(super) fn select_mixed(&mut self, op: Op, id: NodeId, into: NodeId, mods: Valu) -> bool {
        let [a, b, c] = self.dag[id].args;
        let kind = self.dag[id].kind;
        let gains = op == Op::VFmaMixloF16 || self.is_extended_half(a) || self.is_extended_half(b);
        match kind {
            _ if !gains => false,
            Kind::Fma => self.emit_mixed(op, into, [a, b, c].map(Source::Node), mods),
            // Adding negative zero changes nothing.
            Kind::FMul => self.emit_mixed(
                op,
                into,
                [a.into(), b.into(), 0.into()],
                mods.with_neg(mods.neg() | 4),
            ),
            Kind::FAdd => {
                self.emit_mixed(op, into, [a.into(), 1f32.to_bits().into(), b.into()], mods)
            }
            _ => false,
        }
    }

    /// Whether a single is a half that few enough use for each to convert it.
    #[inline(always)]
    fn is_extended_half(&self, id: NodeId) -> bool {
        self.dag[id].kind == Kind::Valu(Op::VCvtF32F16, Valu::NONE) && self.facts[id].uses <= 2
    }

    fn emit_mixed(&mut self, op: Op, into: NodeId, mut sources: [Source; 3], mods: Valu) -> bool {
        let mut halves = 0;
        for (index, source) in sources.iter_mut().enumerate() {
            if let Source::Node(id) = *source
                && self.is_extended_half(id)
            {
                (*source, halves) = (self.dag[id].args[0].into(), halves | 1 << index);
            }
        }
        let is_mixed = (halves != 0 || op == Op::VFmaMixloF16)
            && self.target.has(op)
            && mods.omod() == Omod::None;
        if is_mixed {
            let result = self.result(into, 0);
            self.valu(op, &[result], None, &sources, mods.with_op_sel_hi(halves));
        }
        is_mixed
    }

    /// Whether a sum takes over one of its terms.
    pub(super) fn fuses(&self, id: NodeId) -> bool {
        let node = &self.dag[id];
        node.kind == Kind::FAdd
            && self
                .dag
                .args(id)
                .iter()
                .any(|&term| self.fusion(id, self.unsigned(term, node.ty).0).is_some())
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
