//! The intrinsics that stand for a single instruction.

use std::rc::Rc;

use rgcn_frontend::Intrinsic;

use super::operation::{Evaluated, Operation};
use super::word::{Word, Words, gather};
use crate::model::bits::{self, mask, saturate, signed};
use crate::model::float::{Format, frexp};
use crate::model::lanes::{self, whole_quads};
use crate::model::math::{self, Transcendental, legacy_factors, normalise};

impl Operation<'_, '_, '_> {
    pub fn hardware_intrinsic(&mut self, intrinsic: Intrinsic) -> Option<Evaluated> {
        self.hardware_float(intrinsic).or_else(|| self.hardware_integer(intrinsic)).map(Ok)
    }

    /// A function of the chosen operands' bits, each of at most 64, that gives the result's bits.
    fn of_bits<const N: usize>(
        &self,
        operands: [usize; N],
        function: impl Fn([u64; N]) -> u64,
    ) -> Words {
        let words = operands.map(|operand| Rc::clone(&self.cut(operand, 64)[0]));
        let defined = words.iter().fold(self.lanes, |lanes, word| lanes & !word.undefined);
        let word = Word::build(defined, |lane| {
            Some(function(words.each_ref().map(|word| word.bits[lane])))
        });
        self.join(&word.alone(), 64)
    }

    /// Converts each of the two operands to one element of a pair.
    fn pair(&self, convert: impl Fn(u64) -> u64) -> Words {
        gather([0, 1].map(|operand| {
            Word::build(self.lanes, |lane| Some(convert(self.word(operand).get(lane)?) & 0xffff))
        }))
    }

    fn hardware_float(&mut self, intrinsic: Intrinsic) -> Option<Words> {
        use {Intrinsic::*, Transcendental as T};
        let arithmetic =
            self.arithmetic(self.function.ty(*self.function.operands(self.value).first()?))?;
        let format = arithmetic.format;
        let unit = |function: T, x| function.hardware(arithmetic, x);
        let has_narrow_domain = self.interpreter.target.trig_needs_fract();
        let angle = |x| if has_narrow_domain { math::narrow_angle(x) } else { x };
        Some(match intrinsic {
            // A compiler folds these exactly, where the instruction only estimates.
            Rcp | Rsq | HwSqrt if format == Format::Double => {
                let function = match intrinsic {
                    Rcp => T::Rcp,
                    Rsq => T::Rsq,
                    _ => T::Sqrt,
                };
                let is_constant =
                    self.function.constant(self.function.operands(self.value)[0]).is_some();
                if is_constant {
                    self.undefined_result()
                } else {
                    self.floats(&|a, _, _| unit(function, a))
                }
            }
            Rcp => self.floats(&|a, _, _| unit(T::Rcp, a)),
            Rsq => self.floats(&|a, _, _| unit(T::Rsq, a)),
            HwSqrt => self.floats(&|a, _, _| unit(T::Sqrt, a)),
            HwLog => self.floats(&|a, _, _| unit(T::Log2, a)),
            HwExp2 => self.floats(&|a, _, _| unit(T::Exp2, a)),
            HwSin => self.floats(&|a, _, _| unit(T::Sin, angle(a))),
            HwCos => self.floats(&|a, _, _| unit(T::Cos, angle(a))),
            RcpLegacy => self.floats(&|a, _, _| math::zero_if_infinite(unit(T::Rcp, a))),
            RsqLegacy => self.floats(&|a, _, _| math::zero_if_infinite(unit(T::Rsq, a))),
            RsqClamp => {
                // Without the instruction, the minimum and maximum that replace it swallow a NaN.
                let (mut result, operand) =
                    (self.floats(&|a, _, _| math::finite(format, unit(T::Rsq, a))), self.word(0));
                let gives_nan = |lane: usize| format.decode(operand.bits[lane]).sqrt().is_nan();
                Rc::make_mut(&mut result[0]).undefined |= lanes::filter(self.lanes, gives_nan);
                result
            }
            LogClamp => self.floats(&|a, _, _| math::finite(format, unit(T::Log2, a))),
            Fract => self.floats(&|a, _, _| math::fract(format, a)),
            FrexpMant => self.floats(&|a, _, _| frexp(a).0),
            FrexpExp => self.floats_to_bits(self.types().bits(self.inst.ty), &|a, _, _| {
                Some(frexp(a).1 as u128)
            }),
            FMed3 => self.selection(&math::median),
            FMulLegacy | FmaLegacy => self.floats(&|a, b, c| {
                let (a, b) = legacy_factors(a, b);
                if intrinsic == FmaLegacy { format.fma(a, b, c) } else { a * b }
            }),
            FMadFtz => self.floats(&|a, b, c| {
                let flush = |value| arithmetic.flushing().settle(value);
                flush(flush(flush(a) * flush(b)) + flush(c))
            }),
            FDivFast => self.within(3.0, &|a, b, _| a / b),
            DivScale => {
                let scale = |n, d, picks_numerator: f64| {
                    math::div_scale(format, if picks_numerator != 0.0 { n } else { d }, d, n)
                };
                let mut result = self.floats(&|n, d, which| scale(n, d, which).0);
                let is_reliable = format != Format::Double
                    || !self.interpreter.target.has_unreliable_div_scale_flag();
                result.extend(self.floats_to_bits(1, &|n, d, which| {
                    is_reliable.then(|| scale(n, d, which).1.into())
                }));
                result
            }
            DivFmas => self.of_bits([0, 1, 2, 3], |[a, b, c, scaled]| {
                let [a, b, c] = [a, b, c].map(|bits| arithmetic.read(bits));
                format.encode(math::div_fmas(format, a, b, c, scaled != 0))
            }),
            DivFixup => self.floats(&|q, d, n| math::div_fixup(format, q, d, n)),
            TrigPreop => self.floats(&|x, segment, _| math::trig_preop(x, segment as i64 as u64)),
            CubeId => self.floats(&|x, y, z| math::cube_face(x, y, z).id),
            CubeMa => self.floats(&|x, y, z| math::cube_face(x, y, z).major),
            CubeSc => self.floats(&|x, y, z| math::cube_face(x, y, z).s),
            CubeTc => self.floats(&|x, y, z| math::cube_face(x, y, z).t),
            CvtPkRtz => self.pair(|bits| math::pack_toward_zero(arithmetic.read(bits), 0.0)),
            CvtPkNormI16 | CvtPkNormU16 => {
                self.pair(|bits| normalise(arithmetic.read(bits), 16, intrinsic == CvtPkNormI16))
            }
            CvtPkU8F32 => self.of_bits([0, 1, 2], |[value, index, old]| {
                bits::insert_byte(arithmetic.read(value), index, old)
            }),
            _ => return None,
        })
    }

    fn float_dot(&self, factors: Format, sum: Format) -> Words {
        let arithmetic = self.arithmetic_of(sum);
        let clamps = self.arguments.len() > 3 && self.immediate(3) != 0;
        self.of_bits([0, 1, 2], |[a, b, c]| {
            let value = arithmetic.settle(math::dot2(factors, a, b, arithmetic.read(c)));
            arithmetic.write(if clamps { math::min(math::max(value, 0.0), 1.0) } else { value })
        })
    }

    fn integer_dot(
        &self,
        operands: [usize; 4],
        bits: u32,
        is_signed: [bool; 2],
        sum_is_signed: bool,
    ) -> Words {
        self.of_bits(operands, |[a, b, c, clamp]| {
            let sum = bits::dot(a, b, bits, is_signed)
                + if sum_is_signed { signed(c, 32) } else { c as i64 };
            if clamp != 0 { saturate(sum.into(), 32, sum_is_signed) } else { sum as u64 }
        })
    }

    fn hardware_integer(&self, intrinsic: Intrinsic) -> Option<Words> {
        use Intrinsic::*;
        let (three, four) = ([0, 1, 2], [0, 1, 2, 3]);
        let product_24 = |[a, b]: [u64; 2], is_signed: bool| {
            if is_signed {
                (signed(a, 24) * signed(b, 24)) as u64
            } else {
                (a & mask(24)) * (b & mask(24))
            }
        };
        Some(match intrinsic {
            UBfe | SBfe => {
                let (bits, is_signed) = (self.width(0).0, intrinsic == SBfe);
                let wrap = |amount: u64| amount % u64::from(bits);
                self.of_bits(three, |[value, offset, width]| {
                    bits::extract(
                        if is_signed { signed(value, bits) as u64 } else { value },
                        wrap(offset),
                        wrap(width),
                        is_signed,
                    )
                })
            }
            SFfbh => self.of_bits([0], |[a]| bits::leading_sign_bits(a, 32)),
            MulI24 | MulU24 => {
                self.of_bits([0, 1], |factors| product_24(factors, intrinsic == MulI24))
            }
            MulHiI24 | MulHiU24 => {
                self.of_bits([0, 1], |factors| product_24(factors, intrinsic == MulHiI24) >> 32)
            }
            AlignByte => self.of_bits(three, |[a, b, c]| bits::align_bytes(a, b, c)),
            Perm => self.of_bits(three, |[a, b, c]| bits::permute_bytes(a, b, c)),
            Lerp => self.of_bits(three, |[a, b, c]| bits::average_bytes(a, b, c)),
            SadU8 => self.of_bits(three, |[a, b, c]| bits::differences(a, b, 8) + c),
            SadHiU8 => self.of_bits(three, |[a, b, c]| (bits::differences(a, b, 8) << 16) + c),
            SadU16 => self.of_bits(three, |[a, b, c]| bits::differences(a, b, 16) + c),
            MsadU8 => self.of_bits(three, |[a, b, c]| bits::masked_differences(a, b) + c),
            QsadPkU16U8 => self.of_bits(three, |[a, b, c]| {
                bits::quad_differences(a, b, c, |a, b| bits::differences(a, b, 8))
            }),
            MqsadPkU16U8 => self.of_bits(three, |[a, b, c]| {
                bits::quad_differences(a, b, c, bits::masked_differences)
            }),
            SBitReplicate | SQuadMask | SWqm if self.word(0).uniform(self.lanes).is_none() => {
                self.undefined_result()
            }
            SBitReplicate => self.of_bits([0], |[a]| bits::replicate_bits(a)),
            SQuadMask => self.of_bits([0], |[a]| bits::quad_mask(a)),
            SWqm => self.of_bits([0], |[a]| whole_quads(a)),
            CvtPkI16 => self.pair(|bits| saturate(signed(bits, 32).into(), 16, true)),
            CvtPkU16 => self.pair(|bits| saturate(bits.into(), 16, false)),
            CvtOffF32I4 => {
                self.of_bits([0], |[a]| Format::Single.encode(signed(a, 4) as f64 / 16.0))
            }
            FDot2 => self.float_dot(Format::Half, Format::Single),
            FDot2F16 => self.float_dot(Format::Half, Format::Half),
            FDot2Bf16 => self.float_dot(Format::Brain, Format::Brain),
            FDot2F32Bf16 => self.float_dot(Format::Brain, Format::Single),
            SDot2 | SDot4 | SDot8 | UDot2 | UDot4 | UDot8 => {
                let is_signed = matches!(intrinsic, SDot2 | SDot4 | SDot8);
                let bits = match intrinsic {
                    SDot2 | UDot2 => 16,
                    SDot4 | UDot4 => 8,
                    _ => 4,
                };
                self.integer_dot(four, bits, [is_signed; 2], is_signed)
            }
            SUDot4 | SUDot8 => {
                let is_signed = [0, 2].map(|operand| self.immediate(operand) != 0);
                self.integer_dot(
                    [1, 3, 4, 5],
                    if intrinsic == SUDot4 { 8 } else { 4 },
                    is_signed,
                    true,
                )
            }
            _ => return None,
        })
    }
}
