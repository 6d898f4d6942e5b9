//! Division and square root, correctly rounded unless the IR allows less.

use rgcn_isa::{CompareType, Condition, Mods, Op};

use super::{Accuracy, Float};
use crate::dag::{Dag, Flags, Kind, NodeId, Place, Template, Ty};

impl Dag {
    pub fn fdiv(
        &mut self,
        ty: Ty,
        a: NodeId,
        b: NodeId,
        accuracy: Accuracy,
        flags: Flags,
    ) -> NodeId {
        if let Some(divisor) = self.as_float(ty, b) {
            let inverse = self.float_constant(ty, 1.0 / divisor);
            let is_normal = self.is_canonical(ty, b)
                && self.as_float(ty, inverse).is_some_and(f64::is_normal)
                && self.is_canonical(ty, inverse);
            let is_exact = divisor.to_bits() << 12 == 0;
            if is_normal && (is_exact || accuracy.reciprocals) {
                return self.float(Kind::FMul, ty, a, inverse, flags);
            }
        }

        let is_inverse = self.as_float(ty, a).map(f64::abs) == Some(1.0);
        match ty {
            Ty::F64 if accuracy.approximate => self.approximate_quotient64(a, b),
            Ty::F64 => self.scaled_quotient(ty, a, b),
            Ty::F16 if accuracy.approximate => self.times_reciprocal(Op::VRcpF16, a, b, flags),
            Ty::F16 => self.half_quotient(a, b),
            _ if accuracy.approximate => self.times_reciprocal(Op::VRcpF32, a, b, flags),
            _ if is_inverse && accuracy.ulps >= 1.0 && !self.keeps_denormals(ty) => {
                self.times_reciprocal(Op::VRcpF32, a, b, flags)
            }
            _ if accuracy.ulps >= 2.5 && !self.keeps_denormals(ty) => self.fast_quotient(a, b),
            _ if accuracy.ulps >= 2.5 || (is_inverse && accuracy.ulps >= 1.0) => {
                self.mantissa_quotient(a, b, false)
            }
            _ if self.keeps_denormals(ty) => self.scaled_quotient(ty, a, b),
            // The scaled sequence needs denormals, and switching the mode would fence the scheduler.
            _ => self.mantissa_quotient(a, b, true),
        }
    }

    fn times_reciprocal(&mut self, op: Op, a: NodeId, b: NodeId, flags: Flags) -> NodeId {
        let inverse = self.valu(op, &[b]);
        self.float(Kind::FMul, self[inverse].ty, inverse, a, flags)
    }

    /// Within 2.5 ulp. A huge divisor is scaled so that its reciprocal is not flushed.
    pub fn fast_quotient(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let size = self.fabs(Ty::F32, b);
        let is_huge = self.compare_float_imm(Ty::F32, Condition::Gt, size, 2f64.powi(96));
        let scale = self.choose_float(Ty::F32, is_huge, 2f64.powi(-32), 1.0);
        let scaled = self.fmul(Ty::F32, b, scale);
        let quotient = self.times_reciprocal(Op::VRcpF32, a, scaled, Flags::NONE);
        self.fmul(Ty::F32, quotient, scale)
    }

    /// One step of Newton's iteration for `a / b`.
    fn refine(
        &mut self,
        ty: Ty,
        estimate: NodeId,
        a: NodeId,
        b: NodeId,
        inverse: NodeId,
    ) -> NodeId {
        let residual = self.residual(ty, estimate, a, b);
        self.fma(ty, residual, inverse, estimate)
    }

    fn residual(&mut self, ty: Ty, estimate: NodeId, a: NodeId, b: NodeId) -> NodeId {
        let negated = self.fneg(ty, b);
        self.fma(ty, negated, estimate, a)
    }

    fn refined_inverse(&mut self, ty: Ty, b: NodeId) -> NodeId {
        let one = self.float_constant(ty, 1.0);
        let mut inverse = self.valu(if ty == Ty::F64 { Op::VRcpF64 } else { Op::VRcpF32 }, &[b]);
        for _ in 0..ty.dwords() {
            inverse = self.refine(ty, inverse, one, b, inverse);
        }
        inverse
    }

    fn approximate_quotient64(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let inverse = self.refined_inverse(Ty::F64, b);
        let estimate = self.fmul(Ty::F64, a, inverse);
        let quotient = self.refine(Ty::F64, estimate, a, b, inverse);
        self.valu(Op::VDivFixupF64, &[quotient, b, a])
    }

    fn half_quotient(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let [a, b] = [a, b].map(|half| self.convert(half, Float::Half, Float::Single));
        let inverse = self.valu(Op::VRcpF32, &[b]);
        let estimate = self.fmul(Ty::F32, a, inverse);
        let quotient = self.refine(Ty::F32, estimate, a, b, inverse);
        let quotient = self.valu(Op::VDivFixupF32, &[quotient, b, a]);
        self.convert(quotient, Float::Single, Float::Half)
    }

    /// Divides the mantissas, so that no step is denormal.
    fn mantissa_quotient(&mut self, a: NodeId, b: NodeId, is_exact: bool) -> NodeId {
        let ((top, top_exponent), (bottom, bottom_exponent)) =
            (self.frexp(Ty::F32, a), self.frexp(Ty::F32, b));
        let inverse = if is_exact {
            self.refined_inverse(Ty::F32, bottom)
        } else {
            self.valu(Op::VRcpF32, &[bottom])
        };
        let mut quotient = self.fmul(Ty::F32, top, inverse);
        for _ in 0..2 * u8::from(is_exact) {
            quotient = self.refine(Ty::F32, quotient, top, bottom, inverse);
        }
        let exponent = self.int(Kind::Sub, top_exponent, bottom_exponent);
        let quotient = self.valu(Op::VLdexpF32, &[quotient, exponent]);
        if is_exact { self.valu(Op::VDivFixupF32, &[quotient, b, a]) } else { quotient }
    }

    /// Scales the numerator or the denominator for a division, and tells whether to scale back.
    pub fn div_scale(&mut self, ty: Ty, which: NodeId, a: NodeId, b: NodeId) -> (NodeId, NodeId) {
        let op = if ty == Ty::F64 { Op::VDivScaleF64 } else { Op::VDivScaleF32 };
        // Not shared, since its flag must be made beside it.
        let scaled = self.push(Kind::Valu(op, Default::default()), ty, ty.dwords(), &[which, b, a]);
        (scaled, self.push(Kind::Carry, Ty::Bool, 1, &[scaled]))
    }

    pub fn div_fmas(&mut self, ty: Ty, [a, b, c, scales]: [NodeId; 4]) -> NodeId {
        let op = if ty == Ty::F64 { Op::VDivFmasF64 } else { Op::VDivFmasF32 };
        let args =
            [(a, Place::Vector), (b, Place::Vector), (c, Place::Vector), (scales, Place::Vcc)];
        self.machine(Template::new(op, Mods::None), ty.dwords(), &args)
    }

    /// The sequence that the division instructions were designed for.
    fn scaled_quotient(&mut self, ty: Ty, a: NodeId, b: NodeId) -> NodeId {
        let (bottom, _) = self.div_scale(ty, b, a, b);
        let inverse = self.refined_inverse(ty, bottom);
        let (top, mut scales) = self.div_scale(ty, a, a, b);
        if ty == Ty::F64 && self.target.has_unreliable_div_scale_flag() {
            let [top_kept, bottom_kept] = [(top, a), (bottom, b)].map(|(scaled, given)| {
                let (scaled, given) = (self.dword(scaled, 1), self.dword(given, 1));
                self.compare(CompareType::U32, Condition::Eq, scaled, given)
            });
            scales = self.logic(Kind::Xor, top_kept, bottom_kept);
        }

        let mut quotient = self.fmul(ty, top, inverse);
        if ty == Ty::F32 {
            quotient = self.refine(ty, quotient, top, bottom, inverse);
        }
        let residual = self.residual(ty, quotient, top, bottom);
        let quotient = self.div_fmas(ty, [residual, inverse, quotient, scales]);
        self.valu(
            if ty == Ty::F64 { Op::VDivFixupF64 } else { Op::VDivFixupF32 },
            &[quotient, b, a],
        )
    }

    pub fn sqrt(&mut self, ty: Ty, value: NodeId, accuracy: Accuracy) -> NodeId {
        let is_loose = accuracy.approximate || accuracy.ulps >= 1.0;
        let tiny = match ty {
            Ty::F16 => return self.valu(Op::VSqrtF16, &[value]),
            Ty::F32 if accuracy.approximate || (is_loose && !self.keeps_denormals(ty)) => {
                return self.valu(Op::VSqrtF32, &[value]);
            }
            Ty::F32 => 2f64.powi(-64),
            _ => 2f64.powi(-767),
        };
        let half_scale = if ty == Ty::F32 { 32 } else { 128 };
        let is_tiny = self.compare_float_imm(ty, Condition::Lt, value, tiny);
        let scaled = self.scale_if(ty, is_tiny, value, 2 * half_scale);
        let root = match ty {
            Ty::F32 if is_loose => self.valu(Op::VSqrtF32, &[scaled]),
            Ty::F32 => self.nearest_root32(scaled),
            _ => self.nearest_root64(scaled),
        };
        self.scale_if(ty, is_tiny, root, -half_scale)
    }

    /// One over the root of a single, within an ulp.
    pub fn inverse_root(&mut self, value: NodeId, may_flush: bool) -> NodeId {
        if may_flush || !self.keeps_denormals(Ty::F32) {
            return self.valu(Op::VRsqF32, &[value]);
        }
        let is_tiny =
            self.compare_float_imm(Ty::F32, Condition::Lt, value, f32::MIN_POSITIVE.into());
        let scaled = self.scale_if(Ty::F32, is_tiny, value, 24);
        let inverse = self.valu(Op::VRsqF32, &[scaled]);
        self.scale_if(Ty::F32, is_tiny, inverse, 12)
    }

    /// The instruction is within an ulp, so the answer is its result or one of the neighbours.
    fn nearest_root32(&mut self, value: NodeId) -> NodeId {
        let estimate = self.valu(Op::VSqrtF32, &[value]);
        let mut root = estimate;
        for (step, condition) in [(u32::MAX, Condition::Le), (1, Condition::Gt)] {
            let neighbour = self.int_imm(Kind::Add, estimate, step);
            let residual = self.residual(Ty::F32, estimate, value, neighbour);
            let is_nearer = self.compare_float_imm(Ty::F32, condition, residual, 0.0);
            root = self.select(is_nearer, neighbour, root);
        }
        root
    }

    /// Goldschmidt's iteration on the root and half its reciprocal, then two corrections.
    fn nearest_root64(&mut self, value: NodeId) -> NodeId {
        let ty = Ty::F64;
        let (inverse, half) = (self.valu(Op::VRsqF64, &[value]), self.float_constant(ty, 0.5));
        let (root, half_inverse) = (self.fmul(ty, value, inverse), self.fmul(ty, inverse, half));
        let error = self.residual(ty, root, half, half_inverse);
        let (mut root, half_inverse) =
            (self.fma(ty, root, error, root), self.fma(ty, half_inverse, error, half_inverse));
        for _ in 0..2 {
            root = self.refine(ty, root, value, root, half_inverse);
        }
        const ZERO_OR_POSITIVE_INFINITY: u32 = 0x260;
        let classes = self.constant(ZERO_OR_POSITIVE_INFINITY);
        let is_own_root = self.is_class(ty, value, classes);
        self.select(is_own_root, value, root)
    }
}
