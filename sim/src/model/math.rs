//! The hardware's own floating-point functions.
//!
//! Silicon approximates the transcendentals to about one ulp. Here they are correctly rounded,
//! so that a compiler's constant folding agrees with them.

use std::f64::consts::TAU;

use super::float::{Arithmetic, Format, Rounding, frexp, ldexp};

/// The functions of the transcendental unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transcendental {
    Rcp,
    Rsq,
    Sqrt,
    Exp2,
    Log2,
    /// Of an angle in revolutions.
    Sin,
    Cos,
}

impl Transcendental {
    /// The function's value, before it is rounded to a format.
    pub fn exact(self, x: f64) -> f64 {
        match self {
            Self::Rcp => 1.0 / x,
            Self::Rsq => 1.0 / x.sqrt(),
            Self::Sqrt => x.sqrt(),
            Self::Exp2 => x.exp2(),
            Self::Log2 => x.log2(),
            Self::Sin if x == 0.0 => x,
            Self::Sin => sine_of_revolutions(x - x.round()),
            Self::Cos => sine_of_revolutions(0.25 - (x - x.round()).abs()),
        }
    }

    /// What the instruction gives. In single precision all but sin and cos flush denormals in
    /// every mode; in double precision the result is only an estimate, to be refined.
    pub fn hardware(self, arithmetic: Arithmetic, x: f64) -> f64 {
        match arithmetic.format {
            Format::Single if !matches!(self, Self::Sin | Self::Cos) => {
                let flushing = arithmetic.flushing();
                flushing.settle(self.exact(flushing.settle(x)))
            }
            Format::Double => f64::from_bits(self.exact(x).to_bits() & !0xff_ffff),
            _ => self.exact(x),
        }
    }
}

/// Folds the angle into the first quadrant, so that half a revolution gives exactly zero.
fn sine_of_revolutions(x: f64) -> f64 {
    let folded = if x.abs() > 0.25 { 0.5f64.copysign(x) - x } else { x };
    (folded * TAU).sin()
}

/// The lesser operand, or the one that is a number. Negative zero is less than positive zero.
#[inline]
pub fn min(a: f64, b: f64) -> f64 {
    if b.is_nan() || a < b || (a == b && a.is_sign_negative()) { a } else { b }
}

#[inline]
pub fn max(a: f64, b: f64) -> f64 {
    if b.is_nan() || a > b || (a == b && a.is_sign_positive()) { a } else { b }
}

/// Like [`min`], but NaN if either operand is.
pub fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { min(a, b) }
}

pub fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { max(a, b) }
}

/// The median, or with a NaN among the operands their minimum.
pub fn median(a: f64, b: f64, c: f64) -> f64 {
    if a.is_nan() || b.is_nan() || c.is_nan() {
        return min(min(a, b), c);
    }
    max(min(a, b), min(max(a, b), c))
}

/// The fractional part, which stays below one after rounding.
pub fn fract(format: Format, x: f64) -> f64 {
    let below_one = 1.0 - format.ulp(0.5);
    let part = x - x.floor();
    if part > below_one { below_one } else { part }
}

/// The factors of a Direct3D 9 multiplication, in which zero times anything is zero.
pub fn legacy_factors(a: f64, b: f64) -> (f64, f64) {
    if a == 0.0 || b == 0.0 { (0.0, 0.0) } else { (a, b) }
}

pub fn zero_if_infinite(x: f64) -> f64 {
    if x.is_infinite() { 0.0f64.copysign(x) } else { x }
}

/// Turns an infinity into the largest number of the same sign.
pub fn finite(format: Format, x: f64) -> f64 {
    if x.is_infinite() { format.decode(format.infinity() - 1).copysign(x) } else { x }
}

/// The angle that sine and cosine see before gfx9: zero, beyond 256 revolutions.
pub fn narrow_angle(x: f64) -> f64 {
    if x.is_finite() && x.abs() > 256.0 { 0.0 } else { x }
}

/// Where a direction meets the cube of a cube map.
pub struct CubeFace {
    pub id: f64,
    pub s: f64,
    pub t: f64,
    /// Twice the major axis.
    pub major: f64,
}

pub fn cube_face(x: f64, y: f64, z: f64) -> CubeFace {
    let (first_id, axis, s, t) = if z.abs() >= x.abs() && z.abs() >= y.abs() {
        (4.0, z, if z < 0.0 { -x } else { x }, -y)
    } else if y.abs() >= x.abs() {
        (2.0, y, x, if y < 0.0 { -z } else { z })
    } else {
        (0.0, x, if x < 0.0 { z } else { -z }, -y)
    };
    CubeFace { id: first_id + f64::from(axis < 0.0), s, t, major: 2.0 * axis }
}

/// Two values as halves, rounded toward zero.
pub fn pack_toward_zero(low: f64, high: f64) -> u64 {
    let convert = |value| Format::Half.encode(Format::Half.round(value, Rounding::TowardZero));
    convert(low) | convert(high) << 16
}

/// A value in `0..=1`, or if signed in `-1..=1`, as a fixed-point number of `bits` bits.
pub fn normalise(value: f64, bits: u32, signed: bool) -> u64 {
    let mask = (1u64 << bits) - 1;
    let (least, scale) = if signed { (-1.0, mask >> 1) } else { (0.0, mask) };
    (value.clamp(least, 1.0) * scale as f64).round_ties_even() as i64 as u64 & mask
}

/// `a0 * b0 + a1 * b1 + c` for pairs of 16-bit values.
pub fn dot2(format: Format, a: u64, b: u64, c: f64) -> f64 {
    format.decode(a) * format.decode(b) + format.decode(a >> 16) * format.decode(b >> 16) + c
}

/// The power of two by which a division is scaled to keep its steps away from the denormals.
fn division_scale(format: Format) -> i32 {
    if format == Format::Double { 128 } else { 64 }
}

fn biased_exponent(format: Format, value: f64) -> i32 {
    (format.magnitude(format.encode(value)) >> format.fraction_bits()) as i32
}

/// `v_div_scale`: scales `value`, which is one of the other two operands. The flag says that the
/// two were not scaled alike, so that the quotient must be scaled back.
pub fn div_scale(format: Format, value: f64, denominator: f64, numerator: f64) -> (f64, bool) {
    let scale = division_scale(format);
    let huge = if format == Format::Double { 768 } else { 96 };
    let tiny = |x: f64| x.abs() < format.smallest_normal();
    let scale_if = |operand: f64, by: i32| if value == operand { ldexp(value, by) } else { value };
    let numerator_exponent = biased_exponent(format, numerator);

    if numerator == 0.0 || denominator == 0.0 {
        (f64::NAN, false)
    } else if numerator_exponent - biased_exponent(format, denominator) >= huge {
        (scale_if(denominator, scale), true)
    } else if tiny(denominator) {
        (ldexp(value, scale), false)
    } else if tiny(1.0 / denominator) && tiny(numerator / denominator) {
        (scale_if(denominator, -scale), true)
    } else if tiny(1.0 / denominator) {
        (ldexp(value, -scale), false)
    } else if tiny(numerator / denominator) {
        (scale_if(numerator, scale), true)
    } else if numerator_exponent <= format.fraction_bits() as i32 + 1 {
        (ldexp(value, scale), false)
    } else {
        (value, false)
    }
}

/// `v_div_fmas`: a fused multiply-add that undoes the scaling before it rounds.
pub fn div_fmas(format: Format, a: f64, b: f64, c: f64, scaled: bool) -> f64 {
    if !scaled {
        return format.fma(a, b, c);
    }
    let scale = if c.abs() >= 2.0 { division_scale(format) } else { -division_scale(format) };
    let mut sum = a.mul_add(b, c);
    let ulp = ldexp(format.ulp(ldexp(sum, scale)), -scale);
    let lost = a.mul_add(b, c - sum);
    // What the first rounding lost breaks a tie in the second.
    if lost != 0.0 && (sum / ulp).fract().abs() == 0.5 {
        sum = if lost > 0.0 { sum.next_up() } else { sum.next_down() };
    }
    ldexp(sum, scale)
}

/// `v_div_fixup`: gives the quotient its sign, and replaces it in the special cases.
pub fn div_fixup(format: Format, quotient: f64, denominator: f64, numerator: f64) -> f64 {
    let is_special = |x: f64| x == 0.0 || !x.is_finite();
    let true_quotient = numerator / denominator;
    let underflow = -format.bias() - format.fraction_bits() as i32;
    if is_special(denominator) || is_special(numerator) {
        true_quotient
    } else if frexp(numerator).1 - frexp(denominator).1 < underflow {
        0.0f64.copysign(true_quotient)
    } else if quotient.is_nan() {
        f64::INFINITY.copysign(true_quotient)
    } else {
        quotient.copysign(true_quotient)
    }
}

/// The first 1201 bits of the fraction of 2/π.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

/// `v_trig_preop_f64`: the 53 bits of 2/π that a range reduction of `x` needs in a given step.
pub fn trig_preop(x: f64, segment: u64) -> f64 {
    let exponent = biased_exponent(Format::Double, x);
    let shift = (segment & 31) as i32 * 53 + (exponent - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let window = word(shift / 64) << 64 | word(shift / 64 + 1);
    let bits = (window << (shift % 64)) >> (128 - 53);
    ldexp(bits as f64, -53 - shift + if exponent >= 1968 { 128 } else { 0 })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::float::Denormals;
    use crate::model::random::Random;

    /// The sequence that the ISA manuals give for a correctly rounded quotient.
    fn divide(format: Format, n: f64, d: f64) -> f64 {
        let arithmetic = Arithmetic { format, denormals: Denormals::KEEP };
        let fma = |a, b, c| arithmetic.settle(format.fma(a, b, c));
        let (scaled_d, _) = div_scale(format, d, d, n);
        let (scaled_n, flag) = div_scale(format, n, d, n);
        let mut r = Transcendental::Rcp.hardware(arithmetic, scaled_d);
        for _ in 0..2 {
            r = fma(fma(-scaled_d, r, 1.0), r, r);
        }
        let q = arithmetic.settle(scaled_n * r);
        let q = fma(fma(-scaled_d, q, scaled_n), r, q);
        let q = arithmetic.settle(div_fmas(format, fma(-scaled_d, q, scaled_n), r, q, flag));
        div_fixup(format, q, d, n)
    }

    #[test]
    fn the_division_steps_round_correctly_over_the_whole_range() {
        let mut random = Random::new(1);
        for format in [Format::Single, Format::Double] {
            for _ in 0..50_000 {
                let (n, d) = (format.decode(random.bits()), format.decode(random.bits()));
                assert_eq!(
                    format.encode(divide(format, n, d)),
                    format.encode(n / d),
                    "{n:e} / {d:e}"
                );
            }
        }
    }

    #[test]
    fn sine_and_cosine_are_exact_on_the_axes() {
        assert_eq!(
            [0.25, 0.5, 0.75, 7.0].map(|x| Transcendental::Sin.exact(x)),
            [1.0, 0.0, -1.0, 0.0]
        );
        assert_eq!([0.0, 0.25, 0.5].map(|x| Transcendental::Cos.exact(x)), [1.0, 0.0, -1.0]);
    }

    #[test]
    fn the_first_segment_is_two_over_pi() {
        assert!((trig_preop(1.0, 0) - std::f64::consts::FRAC_2_PI).abs() < 2e-16);
    }
}
