//! Floating-point formats, rounding and denormal modes.
//!
//! Every value is carried as an `f64`. That has more than twice the precision of the narrower
//! formats, so rounding the `f64` result of `+ - * /` or a square root gives the correctly rounded
//! narrow result. Arithmetic always produces the canonical quiet NaN.

use half::{bf16, f16};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    Brain,
    Single,
    Double,
}

/// In the order of the hardware's mode register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

impl Format {
    pub const fn bits(self) -> u32 {
        match self {
            Format::Half | Format::Brain => 16,
            Format::Single => 32,
            Format::Double => 64,
        }
    }

    pub const fn fraction_bits(self) -> u32 {
        match self {
            Format::Half => 10,
            Format::Brain => 7,
            Format::Single => 23,
            Format::Double => 52,
        }
    }

    pub const fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub const fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits())
    }

    pub const fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits() - 1)
    }

    pub const fn nan(self) -> u64 {
        self.infinity() | self.quiet_bit()
    }

    pub const fn bias(self) -> i32 {
        (self.infinity() >> (self.fraction_bits() + 1)) as i32
    }

    pub const fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign() - 1)
    }

    pub const fn is_nan(self, bits: u64) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    pub const fn is_signalling(self, bits: u64) -> bool {
        self.is_nan(bits) && bits & self.quiet_bit() == 0
    }

    /// Turns a denormal into the zero of the same sign.
    #[inline]
    pub const fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign() } else { bits }
    }

    pub fn smallest_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Format::Half => f16::from_bits(bits as u16).to_f64(),
            Format::Brain => bf16::from_bits(bits as u16).to_f64(),
            Format::Single => f32::from_bits(bits as u32).into(),
            Format::Double => f64::from_bits(bits),
        }
    }

    /// Rounds to nearest, ties to even.
    #[inline]
    pub fn encode(self, value: f64) -> u64 {
        match self {
            _ if value.is_nan() => self.nan(),
            Format::Single => (value as f32).to_bits().into(),
            Format::Double => value.to_bits(),
            Format::Half => {
                f16::from_f64(self.round(value, Rounding::NearestEven)).to_bits().into()
            }
            Format::Brain => {
                bf16::from_f64(self.round(value, Rounding::NearestEven)).to_bits().into()
            }
        }
    }

    /// The distance between the two values of this format that lie round `value`.
    pub fn ulp(self, value: f64) -> f64 {
        let exponent = ((value.to_bits() >> 52) & 0x7ff) as i32 - 1023;
        ldexp(1.0, exponent.max(1 - self.bias()) - self.fraction_bits() as i32)
    }

    /// The value of this format that `value` rounds to.
    pub fn round(self, value: f64, rounding: Rounding) -> f64 {
        if !value.is_finite() {
            return value;
        }
        let ulp = self.ulp(value);
        let steps = value / ulp;
        let (steps, may_overflow) = match rounding {
            Rounding::NearestEven => (steps.round_ties_even(), true),
            Rounding::Up => (steps.ceil(), value > 0.0),
            Rounding::Down => (steps.floor(), value < 0.0),
            Rounding::TowardZero => (steps.trunc(), false),
        };
        let largest = self.decode(self.infinity() - 1);
        match steps * ulp {
            rounded if rounded.abs() <= largest => rounded,
            _ if may_overflow => f64::INFINITY.copysign(value),
            _ => largest.copysign(value),
        }
    }

    /// `a * b + c`, such that encoding the result rounds only once.
    #[inline]
    pub fn fma(self, a: f64, b: f64, c: f64) -> f64 {
        match self {
            Format::Single => (a as f32).mul_add(b as f32, c as f32).into(),
            _ => a.mul_add(b, c),
        }
    }

    /// The bit of `v_cmp_class` and `llvm.is.fpclass` that describes a value.
    pub fn class(self, bits: u64) -> u64 {
        let from_zero = match self.magnitude(bits) {
            _ if self.is_signalling(bits) => return 1,
            _ if self.is_nan(bits) => return 2,
            0 => 0,
            magnitude if magnitude == self.infinity() => 3,
            magnitude if magnitude & self.infinity() == 0 => 1,
            _ => 2,
        };
        if bits & self.sign() == 0 { 64 << from_zero } else { 32 >> from_zero }
    }
}

/// What arithmetic does with denormals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Denormals {
    pub flush_inputs: bool,
    pub flush_outputs: bool,
}

impl Denormals {
    pub const KEEP: Self = Denormals { flush_inputs: false, flush_outputs: false };
    pub const FLUSH: Self = Denormals { flush_inputs: true, flush_outputs: true };
}

/// A format under a denormal mode.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    pub format: Format,
    pub denormals: Denormals,
}

impl Arithmetic {
    #[inline]
    pub fn read(self, bits: u64) -> f64 {
        self.format.decode(if self.denormals.flush_inputs { self.format.flush(bits) } else { bits })
    }

    #[inline]
    pub fn write(self, value: f64) -> u64 {
        let bits = self.format.encode(value);
        if self.denormals.flush_outputs { self.format.flush(bits) } else { bits }
    }

    /// What the next operation sees of a result.
    #[inline]
    pub fn settle(self, value: f64) -> f64 {
        self.format.decode(self.write(value))
    }

    pub fn flushing(self) -> Self {
        Arithmetic { denormals: Denormals::FLUSH, ..self }
    }

    pub fn keeping(self) -> Self {
        Arithmetic { denormals: Denormals::KEEP, ..self }
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// `value * 2^exponent`, rounded once.
pub fn ldexp(value: f64, exponent: i32) -> f64 {
    if (-1022..=1023).contains(&exponent) {
        return value * power_of_two(exponent);
    }
    let (fraction, own) = frexp(value);
    let total = own.saturating_add(exponent).clamp(-2000, 2000);
    fraction * power_of_two(total / 2) * power_of_two(total - total / 2)
}

/// Splits into a fraction in `0.5..1.0` and an exponent. Zero, infinity and NaN have exponent 0.
pub fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let shift = if value.is_subnormal() { 64 } else { 0 };
    let bits = (value * power_of_two(shift)).to_bits();
    let exponent = ((bits >> 52) & 0x7ff) as i32 - 1022 - shift;
    (f64::from_bits(bits & !(0x7ff << 52) | 1022 << 52), exponent)
}

/// Whether a comparison holds. `condition` has one bit for each outcome that satisfies it: less,
/// equal, greater, unordered. The hardware numbers its conditions this way.
#[inline]
pub fn compare<T: PartialOrd>(condition: u8, a: T, b: T) -> bool {
    let outcome = match a.partial_cmp(&b) {
        Some(std::cmp::Ordering::Less) => LESS,
        Some(std::cmp::Ordering::Equal) => EQUAL,
        Some(std::cmp::Ordering::Greater) => GREATER,
        None => UNORDERED,
    };
    condition & outcome != 0
}

pub const LESS: u8 = 1;
pub const EQUAL: u8 = 2;
pub const GREATER: u8 = 4;
pub const UNORDERED: u8 = 8;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_round_once() {
        let tie = 1.0 + ldexp(1.0, -11);
        assert_eq!(Format::Half.encode(tie), 0x3c00);
        assert_eq!(Format::Half.encode(tie + ldexp(1.0, -50)), 0x3c01);
        assert_eq!(Format::Half.encode(65520.0), 0x7c00);
        assert_eq!(Format::Half.round(1e9, Rounding::TowardZero), 65504.0);
        assert_eq!(Format::Half.encode(-ldexp(1.0, -24)), 0x8001);
    }

    #[test]
    fn scaling_reaches_the_denormals() {
        assert_eq!(ldexp(1.0, -1074).to_bits(), 1);
        assert_eq!(frexp(f64::from_bits(1)), (0.5, -1073));
        assert_eq!(ldexp(f64::from_bits(1), 2097), ldexp(1.0, 1023));
        assert_eq!(ldexp(3.0, i32::MAX), f64::INFINITY);
    }

    #[test]
    fn classes_follow_the_hardware_order() {
        let values = [0x7c01, 0x7e00, 0xfc00, 0xbc00, 0x8001, 0x8000, 0, 1, 0x3c00, 0x7c00];
        for (bit, value) in values.into_iter().enumerate() {
            assert_eq!(Format::Half.class(value), 1 << bit);
        }
    }
}
