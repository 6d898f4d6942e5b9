//! The floating-point instructions and the intrinsics that every target has.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2, TAU};
use std::rc::Rc;

use rgcn_frontend::{BinaryOp, CastOp, Flags, FloatPredicate, Intrinsic, Type};

use super::inexact::Allowed;
use super::integer::Width;
use super::operation::{Evaluated, Operation};
use super::shape::format_of;
use super::word::{Word, Words, gather};
use crate::model::bits::{mask, signed};
use crate::model::float::{Arithmetic, Denormals, Format, compare, frexp, ldexp};
use crate::model::lanes::{self, LANES, PerLane};
use crate::model::math::{self, Transcendental};

pub type FloatFn<'f> = &'f dyn Fn(f64, f64, f64) -> f64;

/// How far from exact an operation may be: a function of the operands and the result.
type Tolerance<'f> = &'f dyn Fn([f64; 3], f64) -> f64;

/// One element of the first three operands, as numbers.
struct Numbers {
    values: [PerLane<f64>; 3],
    slack: Option<Box<[PerLane<f64>; 3]>>,
    defined: u64,
}

impl Numbers {
    fn at(&self, lane: usize) -> [f64; 3] {
        [self.values[0][lane], self.values[1][lane], self.values[2][lane]]
    }
}

/// The comparison's bits in the order that [`compare`] takes.
pub fn condition(predicate: FloatPredicate) -> u8 {
    let bits = predicate as u8;
    (bits & 3) << 1 | bits >> 2 & 1 | bits & 8
}

impl Operation<'_, '_, '_> {
    pub fn arithmetic_of(&self, format: Format) -> Arithmetic {
        let attributes = &self.wave.entry.attributes;
        let mode = if matches!(format, Format::Single | Format::Brain) {
            attributes.f32_denormals()
        } else {
            attributes.denormals
        };
        Arithmetic {
            format,
            denormals: Denormals {
                flush_inputs: mode.flush_inputs,
                flush_outputs: mode.flush_outputs,
            },
        }
    }

    pub fn arithmetic(&self, ty: Type) -> Option<Arithmetic> {
        format_of(self.types(), ty).map(|format| self.arithmetic_of(format))
    }

    fn element_word(&self, operand: usize, index: usize) -> &Word {
        let words = &self.arguments[operand];
        &words[index.min(words.len() - 1)]
    }

    fn is_excluded(&self, value: f64) -> bool {
        !value.is_finite() && self.has(if value.is_nan() { Flags::NNAN } else { Flags::NINF })
    }

    /// Integer operands count as signed.
    fn numbers(&self, index: usize) -> Numbers {
        let mut numbers = Numbers { values: [[0.0; LANES]; 3], slack: None, defined: self.lanes };
        for operand in 0..self.arguments.len().min(3) {
            let (word, values) = (self.element_word(operand, index), &mut numbers.values[operand]);
            numbers.defined &= !word.undefined;
            match (self.arithmetic(self.operand_type(operand)), self.width(operand).0.min(64)) {
                (Some(arithmetic), _) => lanes::each(self.lanes)
                    .for_each(|lane| values[lane] = arithmetic.read(word.bits[lane])),
                (None, bits) => lanes::each(self.lanes)
                    .for_each(|lane| values[lane] = signed(word.bits[lane], bits) as f64),
            }
            if self.has(Flags::NNAN | Flags::NINF) {
                numbers.defined =
                    lanes::filter(numbers.defined, |lane| !self.is_excluded(values[lane]));
            }
            if let Some(slack) = &word.slack {
                numbers.slack.get_or_insert_with(|| Box::new([[0.0; LANES]; 3]))[operand] = **slack;
            }
        }
        numbers
    }

    fn element_count(&self) -> usize {
        self.types().lanes(self.operand_type(0)) as usize
    }

    fn rounded(&self, arithmetic: Arithmetic, lanes: u64, result: impl Fn(usize) -> f64) -> Word {
        let excludes = self.has(Flags::NNAN | Flags::NINF);
        Word::build(lanes, |lane| {
            Some(arithmetic.write(result(lane)))
                .filter(|&bits| !excludes || !self.is_excluded(arithmetic.format.decode(bits)))
        })
    }

    /// An operation with any of several `ways` to compute it, each to within `tolerance`.
    fn approximate(&mut self, ways: &[FloatFn], tolerance: Option<Tolerance>) -> Words {
        let ty = self.types().fields(self.inst.ty).first().map_or(self.inst.ty, |field| field.ty);
        let arithmetic = self.arithmetic(ty).expect("the result is a float");
        self.run.was_inexact |= ways.len() > 1 || tolerance.is_some();
        self.run.ignored_signs |= self.has(Flags::NSZ);

        gather((0..self.element_count()).map(|index| {
            let numbers = self.numbers(index);
            let compute = |way: &FloatFn| {
                self.rounded(arithmetic, numbers.defined, |lane| {
                    way(numbers.values[0][lane], numbers.values[1][lane], numbers.values[2][lane])
                })
            };
            let fused = self.fused_sums(index, &numbers, arithmetic);
            let is_exact = ways.len() == 1
                && fused.is_empty()
                && tolerance.is_none()
                && numbers.slack.is_none();
            if is_exact || self.run.witnesses.is_none() {
                return fused.into_iter().next().unwrap_or_else(|| compute(&ways[0]));
            }

            let mut radius = [0.0; LANES];
            for lane in lanes::each(numbers.defined) {
                let operands = numbers.at(lane);
                let result = ways[0](operands[0], operands[1], operands[2]);
                let inherited = numbers.slack.as_ref().map_or(0.0, |slack| {
                    spread(ways[0], operands, [0, 1, 2].map(|operand| slack[operand][lane]))
                });
                let rounding = if inherited > 0.0 { arithmetic.format.ulp(result) } else { 0.0 };
                radius[lane] = inherited
                    + rounding
                    + tolerance.map_or(0.0, |tolerance| tolerance(operands, result));
            }
            self.choose(Allowed {
                arithmetic,
                ways: fused.into_iter().chain(ways.iter().map(compute)).collect(),
                radius,
            })
        }))
    }

    /// The results of fusing this sum with each product that allows it.
    fn fused_sums(&self, index: usize, numbers: &Numbers, arithmetic: Arithmetic) -> Vec<Word> {
        let subtracts = matches!(self.inst.op, rgcn_frontend::Op::Binary(BinaryOp::FSub));
        let sign = |is_negative: bool| if is_negative { -1.0 } else { 1.0 };
        let fuse = |product: &super::inexact::Product| {
            let factor = |which: usize, lane: usize| {
                self.arithmetic_of(product.format).read(product.factors[which][index].bits[lane])
            };
            let product_sign = sign(product.is_negated != (subtracts && product.operand == 1));
            let addend_sign = sign(subtracts && product.operand == 0);
            let addend = &numbers.values[1 - product.operand];
            self.rounded(arithmetic, numbers.defined, |lane| {
                arithmetic.format.fma(
                    product_sign * factor(0, lane),
                    factor(1, lane),
                    addend_sign * addend[lane],
                )
            })
        };
        self.factors.iter().map(fuse).collect()
    }

    /// An operation with one right result.
    pub fn floats(&mut self, function: FloatFn) -> Words {
        self.approximate(&[function], None)
    }

    /// The same, to within a number of ulp.
    pub fn within(&mut self, ulps: f64, function: FloatFn) -> Words {
        let (format, flushes) = (self.format(), self.has(Flags::AFN));
        let floor = if flushes { format.smallest_normal() } else { 0.0 };
        self.approximate(&[function], Some(&|_, result| ulps * format.ulp(result) + floor))
    }

    /// An operation from floats to integers of `bits` bits.
    pub fn floats_to_bits(
        &self,
        bits: u32,
        function: &dyn Fn(f64, f64, f64) -> Option<u128>,
    ) -> Words {
        let mut result = Words::new();
        for numbers in (0..self.element_count()).map(|index| self.numbers(index)) {
            for shift in (0..bits.min(128)).step_by(64) {
                let word = |[a, b, c]: [f64; 3]| {
                    Some((function(a, b, c)? >> shift) as u64 & mask(bits - shift))
                };
                result.push(Rc::new(Word::build(numbers.defined, |lane| word(numbers.at(lane)))));
            }
        }
        result
    }

    /// The format of the first operand.
    pub fn format(&self) -> Format {
        format_of(self.types(), self.operand_type(0)).expect("the operand is a float")
    }

    /// Changes only the sign: `change(sign bit, first operand, second operand)`.
    pub fn change_sign(&self, change: impl Fn(u64, u64, u64) -> u64) -> Words {
        let (sign, others) = (self.format().sign(), &self.arguments[self.arguments.len() - 1]);
        let element = |(first, second): (&Rc<Word>, &Rc<Word>)| Word {
            slack: first.slack.clone(),
            ..Word::build(self.lanes, |lane| {
                Some(change(sign, first.get(lane)?, second.get(lane)?))
            })
        };
        gather(self.arguments[0].iter().zip(others).map(element))
    }

    /// The commonest operations by far, done directly where nothing about them is open.
    fn plain_single(&self, compute: impl Fn(f32, f32, f32) -> f32) -> Option<Words> {
        let is_plain = self.inst.ty == Type::F32
            && !self.has(Flags::FAST)
            && self.factors.is_empty()
            && self.run.witnesses.is_none();
        let Denormals { flush_inputs, flush_outputs } =
            self.arithmetic_of(Format::Single).denormals;
        is_plain.then(|| {
            let [a, b, c] = [0, 1, self.arguments.len() - 1].map(|operand| self.word(operand));
            let flush =
                |bits: u64, flushes: bool| if flushes { Format::Single.flush(bits) } else { bits };
            let read = |word: &Word, lane: usize| {
                f32::from_bits(flush(word.bits[lane], flush_inputs) as u32)
            };
            let bits = std::array::from_fn(|lane| {
                match compute(read(a, lane), read(b, lane), read(c, lane)) {
                    result if result.is_nan() => Format::Single.nan(),
                    result => flush(result.to_bits().into(), flush_outputs),
                }
            });
            Word {
                bits,
                undefined: a.undefined | b.undefined | c.undefined | !self.lanes,
                slack: None,
            }
            .alone()
        })
    }

    pub fn float_binary(&mut self, op: BinaryOp) -> Words {
        let plain = match op {
            BinaryOp::FAdd => self.plain_single(|a, b, _| a + b),
            BinaryOp::FSub => self.plain_single(|a, b, _| a - b),
            BinaryOp::FMul => self.plain_single(|a, b, _| a * b),
            _ => None,
        };
        if let Some(result) = plain {
            return result;
        }
        let format = self.format();
        let exact: FloatFn = match op {
            BinaryOp::FAdd => &|a, b, _| a + b,
            BinaryOp::FSub => &|a, b, _| a - b,
            BinaryOp::FMul => &|a, b, _| a * b,
            BinaryOp::FRem => &|a, b, _| a % b,
            _ => return self.divide(),
        };
        if !self.has(Flags::REASSOC) {
            return self.floats(exact);
        }
        // Another order of evaluation rounds sums as large as these operands.
        let is_sum = op != BinaryOp::FMul;
        self.approximate(
            &[exact],
            Some(&|[a, b, _], result| {
                2.0 * format.ulp(if is_sum { a.abs().max(b.abs()) } else { result })
            }),
        )
    }

    fn divide(&mut self) -> Words {
        let (arithmetic, exact): (_, FloatFn) =
            (self.arithmetic_of(self.format()), &|a, b, _| a / b);
        let ulps = match () {
            () if self.has(Flags::AFN | Flags::ARCP | Flags::REASSOC) => 4.0,
            () if self.has(Flags::ULP_2_5) => 3.0,
            () if self.has(Flags::ULP_1) => {
                if self.has(Flags::ULP_2) {
                    2.5
                } else {
                    1.5
                }
            }
            () => return self.floats(exact),
        };
        let reciprocal = |b: f64| {
            if arithmetic.format == Format::Double {
                1.0 / b
            } else {
                Transcendental::Rcp.hardware(arithmetic, b)
            }
        };
        let by_reciprocal = |a, b, _| a * arithmetic.settle(reciprocal(b));
        let tolerance = |_: [f64; 3], result| ulps * arithmetic.format.ulp(result);
        // The first way wins a tie. For a double, the product is a step on the way to the quotient.
        let ways: &[FloatFn] = match arithmetic.format {
            _ if ulps < 3.0 => &[exact],
            Format::Double => &[exact, &by_reciprocal],
            _ => &[&by_reciprocal, exact],
        };
        self.approximate(ways, Some(&tolerance))
    }

    pub fn float_compare(&self, predicate: FloatPredicate) -> Words {
        self.floats_to_bits(1, &|a, b, _| Some(compare(condition(predicate), a, b).into()))
    }

    /// Rounds with `round`. A result that does not fit is poison, or with `saturates` the nearest.
    fn to_integer(&self, is_signed: bool, saturates: bool, round: fn(f64) -> f64) -> Evaluated {
        let bits = self.types().scalar_bits(self.inst.ty);
        if bits > 128 {
            return self.unsupported("arithmetic on more than 128 bits");
        }
        let end = ldexp(1.0, bits as i32 - i32::from(is_signed));
        let (least, most) =
            if is_signed { (-end, Width(bits).mask() >> 1) } else { (0.0, Width(bits).mask()) };
        Ok(self.floats_to_bits(bits, &|value, _, _| match round(value) {
            value if value >= least && value < end => {
                Some(if is_signed { value as i128 as u128 } else { value as u128 })
            }
            _ if !saturates => None,
            value if value >= end => Some(most),
            value => Some(if value.is_nan() { 0 } else { least as i128 as u128 }),
        }))
    }

    pub fn convert(&mut self, op: CastOp) -> Evaluated {
        match op {
            CastOp::FpToSi | CastOp::FpToUi => {
                self.to_integer(op == CastOp::FpToSi, false, f64::trunc)
            }
            CastOp::SiToFp | CastOp::UiToFp => {
                let (format, width) = (
                    format_of(self.types(), self.inst.ty).expect("the result is a float"),
                    self.width(0),
                );
                let must_be_positive = self.inst.flags.contains(Flags::NNEG);
                self.integers(&|a, _, _| {
                    let is_negative =
                        width.signed(a) < 0 && (op == CastOp::SiToFp || must_be_positive);
                    let magnitude = if is_negative { width.signed(a).unsigned_abs() } else { a };
                    let value = if matches!(format, Format::Single | Format::Brain) {
                        f64::from(magnitude as f32)
                    } else {
                        magnitude as f64
                    };
                    (!(is_negative && must_be_positive))
                        .then(|| format.encode(if is_negative { -value } else { value }).into())
                })
            }
            // Between bfloat and single precision only bits move or are rounded off.
            _ if self.format() == Format::Brain => {
                let format = format_of(self.types(), self.inst.ty).expect("the result is a float");
                self.integers(&|a, _, _| {
                    Some(if format == Format::Single {
                        a << 16
                    } else {
                        format.encode(Format::Brain.decode(a as u64)).into()
                    })
                })
            }
            _ if self.format() == Format::Double && self.has(Flags::AFN) => {
                Ok(self.approximate(&[&|a, _, _| a, &|a, _, _| f64::from(a as f32)], None))
            }
            _ => Ok(self.floats(&|a, _, _| a)),
        }
    }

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

    fn trigonometric(&mut self, function: Transcendental) -> Words {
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
            Pow => self.exponential(false, &|a, b, _| {
                if a < 0.0 || b == 0.0 { a.powf(b).log2() } else { b * a.log2() }
            }),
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

/// How far a function's result moves when each operand moves by its slack.
fn spread(function: FloatFn, operands: [f64; 3], slack: [f64; 3]) -> f64 {
    let at = |[a, b, c]: [f64; 3]| function(a, b, c);
    let moved = |index: usize, by: f64| {
        let mut moved = operands;
        moved[index] += by;
        (at(moved) - at(operands)).abs()
    };
    let total: f64 = (0..3)
        .filter(|&index| slack[index] > 0.0)
        .map(|index| moved(index, slack[index]).max(moved(index, -slack[index])))
        .sum();
    if total.is_finite() { total } else { 0.0 }
}
