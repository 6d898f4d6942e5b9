//! Floating-point arithmetic, and what every operation on floats is built from.

use std::rc::Rc;

use rgcn_frontend::{BinaryOp, Flags, FloatPredicate, Type};

use super::inexact::Allowed;

use super::operation::Operation;
use super::shape::format_of;
use super::word::{Word, Words, gather};
use crate::model::bits::{mask, signed};
use crate::model::float::{Arithmetic, Denormals, Format, compare};
use crate::model::lanes::{self, LANES, PerLane};
use crate::model::math::Transcendental;

pub type FloatFn<'f> = &'f dyn Fn(f64, f64, f64) -> f64;

/// How far from exact an operation may be: a function of the operands and the result.
pub type Tolerance<'f> = &'f dyn Fn([f64; 3], f64) -> f64;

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

/// The reciprocal that a division may be made of.
fn reciprocal(arithmetic: Arithmetic, value: f64) -> f64 {
    arithmetic.settle(match arithmetic.format {
        Format::Double => 1.0 / value,
        _ => Transcendental::Rcp.hardware(arithmetic, value),
    })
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
    pub fn approximate(&mut self, ways: &[FloatFn], tolerance: Option<Tolerance>) -> Words {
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
                let arithmetic = self.arithmetic_of(product.format);
                let value = arithmetic.read(product.factors[which][index].bits[lane]);
                if !product.is_quotient || which == 0 {
                    return value;
                }
                // The reciprocal may be approximate, as that of a square root is.
                let exact = reciprocal(arithmetic, value);
                let radius = 2.5 * product.format.ulp(exact);
                let seen =
                    exact.is_finite().then(|| self.seen_near(lane, product.format, exact, radius));
                seen.flatten().unwrap_or(exact)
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
            source: None,
            ..Word::build(self.lanes, |lane| {
                Some(change(sign, first.get(lane)?, second.get(lane)?))
            })
        };
        gather(self.arguments[0].iter().zip(others).map(element))
    }

    /// The commonest operations by far, done directly where nothing about them is open.
    pub fn plain_single(&self, compute: impl Fn(f32, f32, f32) -> f32) -> Option<Words> {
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
                ..Word::UNDEFINED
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
        let by_reciprocal = |a, b, _| a * reciprocal(arithmetic, b);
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
