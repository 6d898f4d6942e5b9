//! Selection of multiply-adds: when a sum takes over a product, and in which form.

use rgcn_isa::{Omod, Op, Type, Valu};

use super::Selector;
use super::operands::is_literal;
use super::valu::Source;
use crate::analysis::Traits;
use crate::dag::{Flags, Kind, NodeId, Ty};

impl Selector<'_> {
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

    pub(super) fn select_fused(&mut self, op: Op, into: NodeId, args: [NodeId; 3], mods: Valu) {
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

    pub(super) fn is_f32_literal(&self, bits: Option<u32>) -> bool {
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
}
