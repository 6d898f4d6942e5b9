//! Integer division of up to 64 bits.
//!
//! By a constant it is a multiplication (Granlund and Montgomery, PLDI 1994). Otherwise a float
//! reciprocal that errs low is refined in integers, and the quotient is then at most two short
//! (Rodeheffer, "Software Integer Division", 2008).

use rgcn_isa::{Condition, Op};

use super::Width;
use crate::dag::{Dag, Flags, Kind, NodeId, Ty};

impl Dag {
    /// The quotient and the remainder. What is not used costs nothing.
    pub fn divide(&mut self, signed: bool, width: Width, a: NodeId, b: NodeId) -> (NodeId, NodeId) {
        let stored = width.stored();
        let (a, b) = (self.clean(a, width, signed), self.clean(b, width, signed));
        let (quotient, remainder) = match signed {
            true => self.divide_signed(stored, a, b),
            false => self.divide_unsigned(stored, a, b),
        };
        (self.resize(quotient, stored, width, false), self.resize(remainder, stored, width, false))
    }

    /// All ones if a value is negative, else zero.
    fn sign_mask(&mut self, value: NodeId) -> NodeId {
        let top = self.dword(value, self[value].dwords - 1);
        let sign = self.int_imm(Kind::AShr, top, 31);
        self.map_dwords([value], |_, _| sign)
    }

    pub(super) fn negate_if(&mut self, width: Width, value: NodeId, sign: NodeId) -> NodeId {
        let flipped = self.arithmetic(Kind::Xor, width, value, sign);
        self.arithmetic(Kind::Sub, width, flipped, sign)
    }

    /// The magnitude of a value, which the scalar unit finds in one instruction.
    fn size(&mut self, width: Width, value: NodeId, sign: NodeId) -> NodeId {
        if width != Width::DWORD || sign == NodeId::ZERO || !self.looks_uniform(value) {
            return self.negate_if(width, value, sign);
        }
        let negated = self.int(Kind::Sub, NodeId::ZERO, value);
        self.int(Kind::SMax, value, negated)
    }

    fn remainder(&mut self, width: Width, a: NodeId, b: NodeId, quotient: NodeId) -> NodeId {
        let product = self.arithmetic(Kind::Mul, width, quotient, b);
        self.arithmetic(Kind::Sub, width, a, product)
    }

    fn divide_signed(&mut self, width: Width, a: NodeId, b: NodeId) -> (NodeId, NodeId) {
        let (sign_a, sign_b) = (self.sign_mask(a), self.sign_mask(b));
        if let Some(divisor @ 2..0x8000_0000) =
            self.as_constant(b).filter(|_| sign_a != NodeId::ZERO)
        {
            let quotient = self.signed_quotient(a, divisor);
            return (quotient, self.remainder(width, a, b, quotient));
        }
        let (size_a, size_b) = (self.size(width, a, sign_a), self.size(width, b, sign_b));
        self.hoist_from_loops(sign_b, b);
        self.hoist_from_loops(size_b, b);
        let (quotient, remainder) = self.divide_unsigned(width, size_a, size_b);
        let sign = self.arithmetic(Kind::Xor, width, sign_a, sign_b);
        (self.negate_if(width, quotient, sign), self.negate_if(width, remainder, sign_a))
    }

    fn signed_quotient(&mut self, a: NodeId, divisor: u32) -> NodeId {
        let log = divisor.next_power_of_two().trailing_zeros();
        if divisor.is_power_of_two() {
            let sign = if log == 1 { a } else { self.int_imm(Kind::AShr, a, 31) };
            let bias = self.int_imm(Kind::LShr, sign, 32 - log);
            let biased = self.int(Kind::Add, a, bias);
            return self.int_imm(Kind::AShr, biased, log);
        }
        let (factor, shift) = magic(divisor.into(), 31, 32).expect("it needs at most one more bit");
        let mut high = self.int_imm(Kind::MulHiS, a, factor as u32);
        if factor >> 31 == 1 {
            high = self.int(Kind::Add, high, a);
        }
        let (floor, is_negative) =
            (self.int_imm(Kind::AShr, high, shift), self.int_imm(Kind::LShr, a, 31));
        self.int(Kind::Add, floor, is_negative)
    }

    fn divide_unsigned(&mut self, width: Width, a: NodeId, b: NodeId) -> (NodeId, NodeId) {
        if let (Width::QWORD, Some(a), Some(b)) =
            (width, self.narrowed(a, false), self.narrowed(b, false))
        {
            let (quotient, remainder) = self.divide_unsigned(Width::DWORD, a, b);
            return (self.widen(quotient, false), self.widen(remainder, false));
        }
        match self.constant_bits(b) {
            Some(divisor) if divisor.is_power_of_two() => {
                let (log, mask) = (
                    self.constant(divisor.trailing_zeros()),
                    self.integer(width, (divisor - 1) as i64),
                );
                (self.shift(Kind::LShr, a, log), self.arithmetic(Kind::And, width, a, mask))
            }
            Some(divisor @ 3..) if divisor >> (width.0 - 1) == 0 => {
                let quotient = self.unsigned_quotient(width, a, divisor);
                if width == Width::DWORD {
                    self.assume_at_most(quotient, (self.limit(a) / divisor) as u32);
                }
                let remainder = self.remainder(width, a, b, quotient);
                if width == Width::DWORD {
                    self.assume_at_most(remainder, divisor as u32 - 1);
                }
                (quotient, remainder)
            }
            _ => self.divide_by_reciprocal(width, a, b),
        }
    }

    fn unsigned_quotient(&mut self, width: Width, a: NodeId, divisor: u64) -> NodeId {
        let bits = if width == Width::DWORD { 64 - self.limit(a).leading_zeros() } else { 64 };
        // A small dividend needs only the low half of a fast multiplication.
        if let Some((factor, shift)) = magic(divisor, bits, 0)
            .filter(|magic| bits <= 16 && magic.0 << bits >> 32 == 0 && magic.1 < 32)
        {
            let product = self.int_imm(Kind::Mul, a, factor as u32);
            return self.int_imm(Kind::LShr, product, shift);
        }

        let (factor, shift) = magic(divisor, bits, width.0).expect("it needs at most one more bit");
        let constant = self.integer(width, factor as i64);
        let mut high = self.high_product(width, a, constant);
        let mut shift = shift;
        if factor >> width.0 != 0 {
            // The factor's top bit adds the dividend, without overflow.
            let (one, difference) = (self.constant(1), self.arithmetic(Kind::Sub, width, a, high));
            let half = self.shift(Kind::LShr, difference, one);
            high = self.arithmetic(Kind::Add, width, half, high);
            shift -= 1;
        }
        let shift = self.constant(shift);
        self.shift(Kind::LShr, high, shift)
    }

    fn high_product(&mut self, width: Width, a: NodeId, b: NodeId) -> NodeId {
        if width == Width::DWORD {
            return self.int(Kind::MulHiU, a, b);
        }
        let double = Width(128);
        let (a, b) = (self.resize(a, width, double, false), self.resize(b, width, double, false));
        let product = self.arithmetic(Kind::Mul, double, a, b);
        let dwords = self.dwords(product);
        self.join(&dwords[2..])
    }

    fn divide_by_reciprocal(&mut self, width: Width, a: NodeId, b: NodeId) -> (NodeId, NodeId) {
        let mut inverse = self.estimate_inverse(width, b);
        let negated = self.negate(width, b);
        for _ in 0..width.dwords() {
            let error = self.arithmetic(Kind::Mul, width, negated, inverse);
            let correction = self.high_product(width, inverse, error);
            inverse = self.arithmetic(Kind::Add, width, inverse, correction);
        }
        self.hoist_from_loops(inverse, b);

        let mut quotient = self.high_product(width, a, inverse);
        let mut remainder = self.remainder(width, a, b, quotient);
        for _ in 0..2 {
            let is_short = self.compare_integers(Condition::Ge, false, width, remainder, b);
            let step = self.resize(is_short, Width::BOOL, width, false);
            quotient = self.arithmetic(Kind::Add, width, quotient, step);
            let reduced = self.arithmetic(Kind::Sub, width, remainder, b);
            // A difference that wraps is the larger.
            remainder = match width {
                Width::DWORD => self.int(Kind::UMin, remainder, reduced),
                _ => self.select(is_short, reduced, remainder),
            };
        }
        (quotient, remainder)
    }

    /// A little less than two to the power of the width, divided by `b`.
    fn estimate_inverse(&mut self, width: Width, b: NodeId) -> NodeId {
        let parts = self.dwords(b);
        let mut divisor = self.valu(Op::VCvtF32U32, &[parts[0]]);
        if width == Width::QWORD {
            let (high, scale) = (
                self.valu(Op::VCvtF32U32, &[parts[1]]),
                self.float_constant(Ty::F32, 2f64.powi(32)),
            );
            divisor = self.fma(Ty::F32, high, scale, divisor);
        }
        let reciprocal = self.valu(Op::VRcpIflagF32, &[divisor]);
        // The ulps taken off the scale cover the errors of the conversions and of the reciprocal.
        let scale = self.constant(if width == Width::DWORD { 0x4f7f_fffe } else { 0x5f7f_fffc });
        let inverse = self.float(Kind::FMul, Ty::F32, reciprocal, scale, Flags::NONE);
        self.float_to_integer(Ty::F32, inverse, width, false)
    }
}

/// The factor and the shift for which `n * factor >> (width + shift)` is `n / divisor` for every
/// `n` up to two to the power of `bits`.
fn magic(divisor: u64, bits: u32, width: u32) -> Option<(u128, u32)> {
    (0..128 - width).find_map(|shift| {
        let power = 1u128 << (width + shift);
        let factor = power.div_ceil(divisor.into());
        let excess = (u128::from(divisor) - power % u128::from(divisor)) % u128::from(divisor);
        (excess <= power >> bits).then_some((factor, shift))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn magic_numbers_divide_at_the_ends_of_the_range() {
        for divisor in [3, 7, 10, 641, 0x7fff_ffff] {
            let (factor, shift) = super::magic(divisor, 32, 32).unwrap();
            let last_multiple = u64::from(u32::MAX) / divisor * divisor;
            for n in [0, divisor - 1, divisor, last_multiple - 1, last_multiple, u32::MAX.into()] {
                assert_eq!((u128::from(n) * factor) >> (32 + shift), u128::from(n / divisor));
            }
        }
    }
}
