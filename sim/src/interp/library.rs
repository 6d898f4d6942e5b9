//! The floating-point intrinsics that every target has.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2, TAU};
use std::rc::Rc;

use rgcn_frontend::{Flags, Intrinsic};

use super::float::FloatFn;
use super::inexact::Allowed;
use super::operation::{Evaluated, Operation};
use super::shape::format_of;
use super::word::{Word, Words};
use crate::model::float::{Denormals, Format, frexp, ldexp};
use crate::model::lanes::{self, LANES};
use crate::model::math::{self, Transcendental};

impl Operation<'_, '_, '_> {
    /// A minimum or maximum. The IR does not say what a signalling NaN gives, nor, where denormals
    /// are flushed, whether one that is merely passed on is.
    pub fn selection(&mut self, function: FloatFn) -> Words {
        let (format, mut result) = (self.format(), self.floats(function));
        let flushes = self.arithmetic_of(format).denormals != Denormals::KEEP;
        let is_number_first = matches!(
            self.inst.op,
            rgcn_frontend::Op::Intrinsic(Intrinsic::MinimumNum | Intrinsic::MaximumNum)
        );
        for (index, word) in result.iter_mut().enumerate() {
            let is_open = |bits: u64| {
                (format.is_signalling(bits) && !is_number_first)
                    || (flushes && format.flush(bits) != bits)
            };
            let open = lanes::filter(self.lanes, |lane| {
                self.arguments.iter().any(|words| is_open(words[index].bits[lane]))
            });
            Rc::make_mut(word).undefined |= open;
        }
        result
    }

    fn reduce_floats(&mut self, has_start: bool, function: FloatFn) -> Words {
        let arithmetic = self.arithmetic_of(self.format());
        let words: Words = self.arguments.iter().flatten().cloned().collect();
        let (mut radius, reorders) = ([0.0; LANES], has_start && self.has(Flags::REASSOC));
        let total = Word::build(self.lanes, |lane| {
            let mut total = arithmetic.read(words[0].get(lane)?);
            for word in &words[1..] {
                let next = arithmetic.read(word.get(lane)?);
                total = arithmetic.settle(function(total, next, 0.0));
                radius[lane] += if reorders {
                    2.0 * arithmetic.format.ulp(total.abs().max(next.abs()))
                } else {
                    0.0
                };
            }
            Some(arithmetic.write(total))
        });
        self.run.was_inexact |= reorders;
        self.choose(Allowed { arithmetic, ways: vec![total], radius }).alone()
    }

    /// A function that compilers build from the hardware's `exp2`, whose operand is `power`.
    fn exponential(&mut self, is_precise: bool, power: FloatFn) -> Words {
        let format = self.format();
        let tolerance = |[a, b, c]: [f64; 3], result: f64| match is_precise {
            true => 3.0 * format.ulp(result),
            false => {
                (4.0 + 3.0 * power(a, b, c).abs()) * format.ulp(result) + format.smallest_normal()
            }
        };
        self.approximate(&[&|a, b, c| power(a, b, c).exp2()], Some(&tolerance))
    }

    pub fn trigonometric(&mut self, function: Transcendental) -> Words {
        let arithmetic = self.arithmetic_of(self.format());
        let revolutions = |x: f64| arithmetic.settle(x * arithmetic.settle(1.0 / TAU));
        let tolerance = |[x, ..]: [f64; 3], _| 8.0 * arithmetic.format.ulp(x.abs().max(1.0));
        self.approximate(&[&|x, _, _| function.exact(revolutions(x))], Some(&tolerance))
    }

    pub fn float_intrinsic(&mut self, intrinsic: Intrinsic) -> Option<Evaluated> {
        use Intrinsic::*;
        if intrinsic == ConvertFromFp16 {
            let format = format_of(self.types(), self.inst.ty)?;
            return Some(
                self.integers(&|a, _, _| Some(format.encode(Format::Half.decode(a as u64)).into())),
            );
        }
        let arithmetic =
            self.arithmetic(self.function.ty(*self.function.operands(self.value).first()?))?;
        let (format, is_precise) = (arithmetic.format, !self.has(Flags::AFN));
        let fused: FloatFn = &|a, b, c| format.fma(a, b, c);
        Some(Ok(match intrinsic {
            FAbs => self.change_sign(|sign, bits, _| bits & !sign),
            CopySign => self.change_sign(|sign, bits, other| bits & !sign | other & sign),
            ArithmeticFence => self.arguments[0].clone(),
            Canonicalize => self.floats(&|a, _, _| a),
            Sqrt if self.has(Flags::ULP_1 | Flags::AFN) => self
                .within(if self.has(Flags::ULP_2 | Flags::AFN) { 2.5 } else { 1.5 }, &|a, _, _| {
                    a.sqrt()
                }),
            Sqrt => self.floats(&|a, _, _| a.sqrt()),
            Fma | FMulAdd if self.has(Flags::REASSOC) => {
                let tolerance =
                    |[a, b, c]: [f64; 3], _| 2.0 * format.ulp((a * b).abs().max(c.abs()));
                self.approximate(
                    &[fused, &|a, b, c| arithmetic.settle(a * b) + c],
                    Some(&tolerance),
                )
            }
            Fma => self.plain_single(f32::mul_add).unwrap_or_else(|| self.floats(fused)),
            FMulAdd => self.approximate(&[fused, &|a, b, c| arithmetic.settle(a * b) + c], None),
            MinNum | MinimumNum => self.selection(&|a, b, _| math::min(a, b)),
            MaxNum | MaximumNum => self.selection(&|a, b, _| math::max(a, b)),
            Minimum => self.selection(&|a, b, _| math::minimum(a, b)),
            Maximum => self.selection(&|a, b, _| math::maximum(a, b)),
            Floor => self.floats(&|a, _, _| a.floor()),
            Ceil => self.floats(&|a, _, _| a.ceil()),
            Trunc => self.floats(&|a, _, _| a.trunc()),
            Rint | NearbyInt | RoundEven => self.floats(&|a, _, _| a.round_ties_even()),
            Round => self.floats(&|a, _, _| a.round()),
            LRint | LLRint => return Some(self.to_integer(true, false, f64::round_ties_even)),
            LRound | LLRound => return Some(self.to_integer(true, false, f64::round)),
            FpToSiSat | FpToUiSat => {
                return Some(self.to_integer(intrinsic == FpToSiSat, true, f64::trunc));
            }
            Exp2 => self.within(1.5, &|a, _, _| a.exp2()),
            Exp => self.exponential(is_precise, &|a, _, _| a * LOG2_E),
            Exp10 => self.exponential(is_precise, &|a, _, _| a * LOG2_10),
            Pow => self.approximate(
                &[&|a, b, _| a.powf(b)],
                Some(&|_, result| {
                    let exponent = result.abs().log2().abs().min(256.0);
                    (4.0 + 3.0 * exponent) * format.ulp(result) + format.smallest_normal()
                }),
            ),
            PowI => self.approximate(
                &[&|a, n, _| a.powf(n)],
                Some(&|[a, n, _], result| {
                    (4.0 + 3.0 * n.abs() * a.abs().log2().abs().max(1.0)) * format.ulp(result)
                }),
            ),
            Log2 => self.within(1.5, &|a, _, _| a.log2()),
            Log => self.within(3.0, &|a, _, _| a.log2() * LN_2),
            Log10 => self.within(3.0, &|a, _, _| a.log2() * LOG10_2),
            Sin => self.trigonometric(Transcendental::Sin),
            Cos => self.trigonometric(Transcendental::Cos),
            Ldexp => self.floats(&|a, exponent, _| ldexp(a, exponent as i32)),
            Frexp => {
                let bits = self.types().scalar_bits(self.types().fields(self.inst.ty)[1].ty);
                let mut result = self.floats(&|a, _, _| frexp(a).0);
                result.extend(
                    self.floats_to_bits(bits, &|a, _, _| a.is_finite().then(|| frexp(a).1 as u128)),
                );
                result
            }
            IsFpClass | Class => {
                return Some(self.integers(&|a, test, _| {
                    Some((u128::from(format.class(a as u64)) & test != 0).into())
                }));
            }
            ConvertToFp16 => {
                self.floats_to_bits(16, &|a, _, _| Some(Format::Half.encode(a).into()))
            }
            ReduceFAdd => self.reduce_floats(true, &|a, b, _| a + b),
            ReduceFMul => self.reduce_floats(true, &|a, b, _| a * b),
            ReduceFMin => self.reduce_floats(false, &|a, b, _| math::min(a, b)),
            ReduceFMax => self.reduce_floats(false, &|a, b, _| math::max(a, b)),
            ReduceFMinimum => self.reduce_floats(false, &|a, b, _| math::minimum(a, b)),
            ReduceFMaximum => self.reduce_floats(false, &|a, b, _| math::maximum(a, b)),
            _ => return None,
        }))
    }
}
