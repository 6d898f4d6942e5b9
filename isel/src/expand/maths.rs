//! Rounding, signs, extremes, exponentials and logarithms.

use std::f64::consts::{FRAC_1_PI, LOG2_E};

use rgcn_isa::{CompareType, Condition, Op};

use super::{Float, Width};
use crate::dag::{Dag, Flags, Kind, NodeId, Ty};

/// How far a result may be from the correctly rounded one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Accuracy {
    pub ulps: f32,
    /// Any reasonable approximation will do.
    pub approximate: bool,
    /// A division may become a multiplication by the reciprocal.
    pub reciprocals: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Floor,
    Ceiling,
    Truncate,
    NearestEven,
    NearestAway,
}

/// The operation for a float type, from those for f16, f32 and f64.
fn typed(ty: Ty, [f16, f32, f64]: [Op; 3]) -> Op {
    match ty {
        Ty::F16 => f16,
        Ty::F64 => f64,
        _ => f32,
    }
}

impl Dag {
    pub fn fmul(&mut self, ty: Ty, a: NodeId, b: NodeId) -> NodeId {
        self.float(Kind::FMul, ty, a, b, Flags::NONE)
    }

    fn fadd(&mut self, ty: Ty, a: NodeId, b: NodeId) -> NodeId {
        self.float(Kind::FAdd, ty, a, b, Flags::NONE)
    }

    fn fmul_imm(&mut self, ty: Ty, a: NodeId, factor: f64) -> NodeId {
        let factor = self.float_constant(ty, factor);
        self.fmul(ty, a, factor)
    }

    pub fn compare_floats(&mut self, ty: Ty, condition: Condition, a: NodeId, b: NodeId) -> NodeId {
        let ty = match ty {
            Ty::F16 => CompareType::F16,
            Ty::F64 => CompareType::F64,
            _ => CompareType::F32,
        };
        self.compare(ty, condition, a, b)
    }

    pub fn compare_float_imm(&mut self, ty: Ty, condition: Condition, a: NodeId, b: f64) -> NodeId {
        let b = self.float_constant(ty, b);
        self.compare_floats(ty, condition, a, b)
    }

    pub fn choose_float(&mut self, ty: Ty, condition: NodeId, a: f64, b: f64) -> NodeId {
        let (a, b) = (self.float_constant(ty, a), self.float_constant(ty, b));
        self.select(condition, a, b)
    }

    pub fn is_class(&mut self, ty: Ty, value: NodeId, classes: NodeId) -> NodeId {
        let op = typed(ty, [Op::VCmpClassF16, Op::VCmpClassF32, Op::VCmpClassF64]);
        self.pure(Kind::Compare(op), Ty::Bool, &[value, classes], Flags::NONE)
    }

    /// The class test for 16-bit floats that the hardware has no arithmetic for.
    pub fn is_class_by_bits(&mut self, float: Float, value: NodeId, classes: u32) -> NodeId {
        let (normal, infinity) =
            if float == Float::Brain { (0x80, 0x7f80) } else { (0x400, 0x7c00) };
        let (bits, size) = (self.extend(value, 16, false), self.extend(value, 15, false));
        let quiet = infinity + normal / 2;
        let finite = [(infinity, infinity + 1), (normal, infinity), (1, normal), (0, 1)];
        let negative = finite.iter().map(|&(low, high)| (bits, low + 0x8000, high + 0x8000));
        let positive = finite.iter().rev().map(|&(low, high)| (bits, low, high));
        let ranges = [(size, infinity + 1, quiet), (size, quiet, 0x8000)]
            .into_iter()
            .chain(negative)
            .chain(positive);

        let mut result = NodeId::FALSE;
        for (_, (tested, low, high)) in
            ranges.enumerate().filter(|(class, _)| classes >> class & 1 == 1)
        {
            let offset = self.int_imm(Kind::Sub, tested, low);
            let is_within = self.compare_imm(Condition::Lt, offset, high - low);
            result = self.logic(Kind::Or, result, is_within);
        }
        result
    }

    pub fn copy_sign(&mut self, ty: Ty, size: NodeId, sign: NodeId) -> NodeId {
        let mut dwords = self.dwords(size);
        let top = dwords.len() - 1;
        let sign = self.dword(sign, top as u8);
        dwords[top] = self.blend(!ty.sign_bits(), dwords[top], sign);
        self.join(&dwords)
    }

    pub fn ldexp(&mut self, ty: Ty, value: NodeId, mut exponent: NodeId) -> NodeId {
        if ty == Ty::F16 {
            exponent = self.int_imm(Kind::SMax, exponent, -64i32 as u32);
            exponent = self.int_imm(Kind::SMin, exponent, 64);
        }
        self.valu(typed(ty, [Op::VLdexpF16, Op::VLdexpF32, Op::VLdexpF64]), &[value, exponent])
    }

    pub(super) fn scale_if(
        &mut self,
        ty: Ty,
        condition: NodeId,
        value: NodeId,
        exponent: i32,
    ) -> NodeId {
        let exponent = self.flag_value(condition, exponent as u32);
        self.ldexp(ty, value, exponent)
    }

    /// The mantissa and the exponent as the instructions give them.
    pub fn raw_frexp(&mut self, ty: Ty, value: NodeId) -> (NodeId, NodeId) {
        let mantissa = self
            .valu(typed(ty, [Op::VFrexpMantF16, Op::VFrexpMantF32, Op::VFrexpMantF64]), &[value]);
        let exponent = self.valu(
            typed(ty, [Op::VFrexpExpI16F16, Op::VFrexpExpI32F32, Op::VFrexpExpI32F64]),
            &[value],
        );
        (mantissa, self.extend(exponent, if ty == Ty::F16 { 16 } else { 32 }, true))
    }

    pub fn frexp(&mut self, ty: Ty, value: NodeId) -> (NodeId, NodeId) {
        if let Some(constant) = self
            .as_float(ty, value)
            .filter(|constant| constant.is_normal() && self.is_canonical(ty, value))
        {
            let exponent = (constant.to_bits() >> 52 & 0x7ff) as i32 - 1022;
            let mantissa = f64::from_bits(constant.to_bits() & !(0x7ff << 52) | 1022 << 52);
            return (self.float_constant(ty, mantissa), self.constant(exponent as u32));
        }
        let (mantissa, exponent) = self.raw_frexp(ty, value);
        if !self.target.has_unreliable_fract() {
            return (mantissa, exponent);
        }
        let is_finite = self.is_finite(ty, value);
        (self.select(is_finite, mantissa, value), self.select(is_finite, exponent, NodeId::ZERO))
    }

    fn is_finite(&mut self, ty: Ty, value: NodeId) -> NodeId {
        let size = self.fabs(ty, value);
        self.compare_float_imm(ty, Condition::Lt, size, f64::INFINITY)
    }

    pub fn round(&mut self, rounding: Rounding, ty: Ty, value: NodeId) -> NodeId {
        let ops = match rounding {
            Rounding::Floor => [Op::VFloorF16, Op::VFloorF32, Op::VFloorF64],
            Rounding::Ceiling => [Op::VCeilF16, Op::VCeilF32, Op::VCeilF64],
            Rounding::Truncate => [Op::VTruncF16, Op::VTruncF32, Op::VTruncF64],
            Rounding::NearestEven => [Op::VRndneF16, Op::VRndneF32, Op::VRndneF64],
            Rounding::NearestAway => {
                let whole = self.round(Rounding::Truncate, ty, value);
                let fraction = self.fsub(ty, value, whole, Flags::NONE);
                let fraction = self.fabs(ty, fraction);
                let goes_on = self.compare_float_imm(ty, Condition::Ge, fraction, 0.5);
                let step = self.choose_float(ty, goes_on, 1.0, 0.0);
                let step = self.copy_sign(ty, step, value);
                return self.fadd(ty, whole, step);
            }
        };
        match typed(ty, ops) {
            op if self.target.has(op) => self.valu(op, &[value]),
            _ => self.round_double_by_adding(rounding, value),
        }
    }

    /// Adding two to the 52nd rounds off the fraction; a step back then gives any direction.
    fn round_double_by_adding(&mut self, rounding: Rounding, value: NodeId) -> NodeId {
        let ty = Ty::F64;
        let (size, big) = (self.fabs(ty, value), self.float_constant(ty, 2f64.powi(52)));
        let raised = self.fadd(ty, size, big);
        let nearest = self.fsub(ty, raised, big, Flags::NONE);
        let signed = self.copy_sign(ty, nearest, value);
        let step = match rounding {
            Rounding::Floor => Some((Condition::Gt, signed, value, -1.0)),
            Rounding::Ceiling => Some((Condition::Lt, signed, value, 1.0)),
            Rounding::Truncate => Some((Condition::Gt, nearest, size, -1.0)),
            _ => None,
        };
        let rounded = step.map_or(signed, |(condition, rounded, exact, step)| {
            let overshot = self.compare_floats(ty, condition, rounded, exact);
            let step = self.choose_float(ty, overshot, step, 0.0);
            let stepped = self.fadd(ty, rounded, step);
            self.copy_sign(ty, stepped, value)
        });
        let has_fraction = self.compare_floats(ty, Condition::Lt, size, big);
        self.select(has_fraction, rounded, value)
    }

    /// A minimum or maximum that prefers a number to a NaN.
    pub fn extreme_number(
        &mut self,
        kind: Kind,
        ty: Ty,
        a: NodeId,
        b: NodeId,
        flags: Flags,
    ) -> NodeId {
        // In IEEE mode the instructions give a NaN for a signalling one.
        let must_quiet = self.float_mode.ieee && !flags.contains(Flags::NO_NANS);
        let [a, b] =
            [a, b].map(|value| if must_quiet { self.canonicalize(ty, value) } else { value });
        self.float(kind, ty, a, b, flags)
    }

    /// A minimum or maximum that gives NaN if either is one.
    pub fn extreme_or_nan(
        &mut self,
        kind: Kind,
        ty: Ty,
        a: NodeId,
        b: NodeId,
        flags: Flags,
    ) -> NodeId {
        let op = match kind {
            Kind::FMin => typed(ty, [Op::VMinimumF16, Op::VMinimumF32, Op::VMinimumF64]),
            _ => typed(ty, [Op::VMaximumF16, Op::VMaximumF32, Op::VMaximumF64]),
        };
        if self.target.has(op) {
            return self.valu(op, &[a, b]);
        }
        let number = self.pure(kind, ty, &[a, b], flags);
        if flags.contains(Flags::NO_NANS) {
            return number;
        }
        let (has_nan, nan) =
            (self.compare_floats(ty, Condition::U, a, b), self.float_constant(ty, f64::NAN));
        self.select(has_nan, nan, number)
    }

    fn minds_denormals(&self, accuracy: Accuracy) -> bool {
        self.keeps_denormals(Ty::F32) && !accuracy.approximate
    }

    /// Of a single. The instruction flushes its result, so a denormal one is made by scaling.
    pub fn exp2(&mut self, value: NodeId, accuracy: Accuracy) -> NodeId {
        if !self.minds_denormals(accuracy) {
            return self.valu(Op::VExpF32, &[value]);
        }
        let is_tiny = self.compare_float_imm(Ty::F32, Condition::Lt, value, -126.0);
        let bias = self.choose_float(Ty::F32, is_tiny, 64.0, 0.0);
        let biased = self.fadd(Ty::F32, value, bias);
        let power = self.valu(Op::VExpF32, &[biased]);
        self.scale_if(Ty::F32, is_tiny, power, -64)
    }

    pub fn log2(&mut self, value: NodeId, accuracy: Accuracy) -> NodeId {
        if !self.minds_denormals(accuracy) {
            return self.valu(Op::VLogF32, &[value]);
        }
        let is_tiny =
            self.compare_float_imm(Ty::F32, Condition::Lt, value, f32::MIN_POSITIVE.into());
        let scaled = self.scale_if(Ty::F32, is_tiny, value, 32);
        let (log, bias) =
            (self.valu(Op::VLogF32, &[scaled]), self.choose_float(Ty::F32, is_tiny, 32.0, 0.0));
        self.fsub(Ty::F32, log, bias, Flags::NONE)
    }

    /// A single times a constant, as the rounded product and what that leaves out.
    fn split_product(&mut self, value: NodeId, factor: f64) -> (NodeId, NodeId) {
        let head = f64::from(factor as f32);
        let (head, tail) =
            (self.float_constant(Ty::F32, head), self.float_constant(Ty::F32, factor - head));
        let product = self.fmul(Ty::F32, value, head);
        let negated = self.fneg(Ty::F32, product);
        let error = self.fma(Ty::F32, value, head, negated);
        (product, self.fma(Ty::F32, value, tail, error))
    }

    /// `base` to the power of a single.
    pub fn exp(&mut self, base: f64, value: NodeId, accuracy: Accuracy) -> NodeId {
        let ty = Ty::F32;
        if accuracy.approximate {
            let exponent = self.fmul_imm(ty, value, base.ln() * LOG2_E);
            return self.valu(Op::VExpF32, &[exponent]);
        }
        let (head, tail) = self.split_product(value, base.log2());
        let whole = self.round(Rounding::NearestEven, ty, head);
        let fraction = self.fsub(ty, head, whole, Flags::NONE);
        let fraction = self.fadd(ty, fraction, tail);
        let (power, whole) = (
            self.valu(Op::VExpF32, &[fraction]),
            self.float_to_integer(ty, whole, Width::DWORD, true),
        );
        let mut result = self.ldexp(ty, power, whole);
        for (condition, bound, limit) in
            [(Condition::Lt, -160.0, 0.0), (Condition::Gt, 130.0, f64::INFINITY)]
        {
            let (is_past, limit) = (
                self.compare_float_imm(ty, condition, head, bound),
                self.float_constant(ty, limit),
            );
            result = self.select(is_past, limit, result);
        }
        result
    }

    /// The logarithm of a single to `base`.
    pub fn log(&mut self, base: f64, value: NodeId, accuracy: Accuracy) -> NodeId {
        let log2 = self.log2(value, accuracy);
        if accuracy.approximate {
            return self.fmul_imm(Ty::F32, log2, 1.0 / base.log2());
        }
        let (head, tail) = self.split_product(log2, 1.0 / base.log2());
        let (sum, is_finite) = (self.fadd(Ty::F32, head, tail), self.is_finite(Ty::F32, log2));
        self.select(is_finite, sum, log2)
    }

    /// Of singles. A negative base has a power only for a whole exponent, and keeps its sign for an odd one.
    pub fn pow(&mut self, base: NodeId, exponent: NodeId, accuracy: Accuracy) -> NodeId {
        let ty = Ty::F32;
        let size = self.fabs(ty, base);
        let log = self.log2(size, accuracy);
        let product = self.valu(Op::VMulLegacyF32, &[exponent, log]);
        let power = self.exp2(product, accuracy);

        let half = self.fmul_imm(ty, exponent, 0.5);
        let [is_whole, is_even] = [exponent, half].map(|value| {
            let whole = self.round(Rounding::NearestEven, ty, value);
            self.compare_floats(ty, Condition::Eq, whole, value)
        });
        let signed = self.copy_sign(ty, power, base);
        let of_whole = self.select(is_even, power, signed);

        let is_negative = self.compare_float_imm(ty, Condition::Lt, base, 0.0);
        let is_finite = self.is_finite(ty, base);
        let has_no_root = self.logic(Kind::And, is_negative, is_finite);
        let nan = self.constant(f32::NAN.to_bits());
        let of_fraction = self.select(has_no_root, nan, power);
        self.select(is_whole, of_whole, of_fraction)
    }

    /// The sine or cosine of a single in radians; the instructions take turns.
    pub fn trigonometric(&mut self, op: Op, value: NodeId) -> NodeId {
        let mut turns = self.fmul_imm(Ty::F32, value, FRAC_1_PI / 2.0);
        if self.target.trig_needs_fract() {
            turns = self.valu(Op::VFractF32, &[turns]);
        }
        self.valu(op, &[turns])
    }
}
