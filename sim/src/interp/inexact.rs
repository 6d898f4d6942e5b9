//! Operations for which the IR allows more than one result.
//!
//! Unguided, each takes its first result. Given the results that the machine code computed, it
//! takes one of those that the IR allows, if there is one. If not, the machine code may have
//! merged the operation into a later one, so the allowance is handed on as the word's slack.

use rgcn_frontend::{BinaryOp, CastOp, EntityRef, Flags, Function, Op, Type, Value};

use super::operation::Operation;
use super::word::{Word, Words};
use super::{Interpreter, Run};
use crate::model::float::{Arithmetic, Format};
use crate::model::lanes::{self, LANES, PerLane};
use crate::model::random::combine;
use crate::model::witness::WaveWitness;

/// Which to take of several allowed results that the machine code computed. Any is a valid
/// execution of the IR, so a verifier may try them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preference {
    Nearest,
    /// The last step of a refinement.
    Latest,
    Earliest,
    /// Any, but the same one each time that an instruction runs.
    Random(u64),
}

/// A product that may be fused with the sum that uses it.
pub struct Product {
    /// Which operand of the sum it is.
    pub operand: usize,
    pub factors: [Words; 2],
    pub format: Format,
    pub is_negated: bool,
    /// Whether it is a division that may multiply by the second factor's reciprocal.
    pub is_quotient: bool,
}

pub fn may_contract(interpreter: &Interpreter, function: &Function, value: Value) -> bool {
    interpreter.contracts || function[value].flags.contains(Flags::CONTRACT)
}

fn is_constant(function: &Function, value: Value, number: f64) -> bool {
    let format = match function.ty(value) {
        Type::F16 => Format::Half,
        Type::F32 => Format::Single,
        _ => Format::Double,
    };
    function.constant(value) == Some(format.encode(number))
}

/// Follows negations and extensions to a multiplication, or to a division that may become one.
pub fn product_behind(function: &Function, mut value: Value) -> Option<(Value, bool)> {
    let mut is_negated = false;
    for _ in 0..4 {
        let operands = function.operands(value);
        let (operand, negates) = match function[value].op {
            Op::Binary(BinaryOp::FMul) if is_constant(function, operands[1], -1.0) => (0, true),
            Op::Binary(BinaryOp::FMul) => return Some((value, is_negated)),
            Op::Binary(BinaryOp::FDiv)
                if function[value].flags.intersects(Flags::ARCP | Flags::AFN) =>
            {
                return Some((value, is_negated));
            }
            Op::Binary(BinaryOp::FSub) if is_constant(function, operands[0], -0.0) => (1, true),
            Op::FNeg => (0, true),
            Op::Cast(CastOp::FpExt) => (0, false),
            _ => break,
        };
        (value, is_negated) = (operands[operand], is_negated != negates);
    }
    None
}

pub fn fusable_products(
    interpreter: &Interpreter,
    function: &Function,
    sum: Value,
    run: &mut Run,
    get: impl Fn(Value) -> Words,
) -> Vec<Product> {
    if !matches!(function[sum].op, Op::Binary(BinaryOp::FAdd | BinaryOp::FSub))
        || !may_contract(interpreter, function, sum)
    {
        return Vec::new();
    }
    let product = |(operand, &value): (usize, &Value)| {
        let (product, is_negated) = product_behind(function, value)
            .filter(|found| may_contract(interpreter, function, found.0))?;
        run.was_inexact = true;
        let format = super::shape::format_of(&interpreter.module.types, function.ty(product))?;
        Some(Product {
            operand,
            factors: [0, 1].map(|index| get(function.operands(product)[index])),
            format,
            is_negated,
            is_quotient: function[product].op == Op::Binary(BinaryOp::FDiv),
        })
    };
    function.operands(sum).iter().enumerate().filter_map(product).collect()
}

/// The results that one element of an operation allows.
pub struct Allowed {
    pub arithmetic: Arithmetic,
    /// Whole ways to compute it. The compiler takes the same way in all lanes.
    pub ways: Vec<Word>,
    /// How far from such a result the machine's may lie.
    pub radius: PerLane<f64>,
}

impl Preference {
    fn luck(self, value: Value, choice: u64) -> u64 {
        match self {
            Preference::Random(seed) => combine(combine(seed, value.index() as u64), choice),
            _ => 0,
        }
    }
}

impl Operation<'_, '_, '_> {
    fn guide(&self) -> Option<(&WaveWitness, Preference)> {
        let (witnesses, preference) = self.run.witnesses?;
        Some((witnesses.get(self.wave.index)?, preference))
    }

    /// A number that the lane's machine code computed, no further than `radius` from `value`.
    pub fn seen_near(&self, lane: usize, format: Format, value: f64, radius: f64) -> Option<f64> {
        let (witness, preference) = self.guide()?;
        let near = witness
            .near(lane, value, radius)
            .iter()
            .filter(|seen| format.decode(format.encode(seen.0)) == seen.0);
        let distance = |seen: f64| (seen - value.abs()).abs();
        let found = match preference {
            Preference::Nearest => near.min_by(|a, b| distance(a.0).total_cmp(&distance(b.0))),
            Preference::Latest => near.max_by_key(|seen| seen.1),
            Preference::Earliest => near.min_by_key(|seen| seen.1),
            Preference::Random(_) => {
                near.min_by_key(|seen| preference.luck(self.value, seen.0.to_bits()))
            }
        };
        found.map(|seen| seen.0.copysign(value))
    }

    pub fn choose(&self, allowed: Allowed) -> Word {
        let Allowed { arithmetic, mut ways, radius } = allowed;
        let Some((witness, preference)) = self.guide() else { return ways.swap_remove(0) };
        let (format, lanes) = (arithmetic.format, self.lanes & !ways[0].undefined);

        let is_seen = |way: &Word, lane: usize| {
            !witness.near(lane, format.decode(way.bits[lane]), 0.0).is_empty()
        };
        let votes = |way: &Word| lanes::filter(lanes, |lane| is_seen(way, lane)).count_ones();
        let best = (0..ways.len())
            .rev()
            .max_by_key(|&index| (votes(&ways[index]), preference.luck(self.value, index as u64)))
            .unwrap_or(0);
        // What the code never computed was probably folded, and that is done in the plain, last way.
        let is_folded = votes(&ways[best]) == 0 && preference != Preference::Earliest;
        let best = if is_folded { ways.len() - 1 } else { best };
        let (mut word, mut slack) = (ways[best].clone(), [0.0; LANES]);

        for lane in lanes::each(lanes) {
            let value = format.decode(word.bits[lane]);
            let is_settled = ways.len() > 1 && is_seen(&word, lane);
            if is_settled || !value.is_finite() {
                continue;
            }
            let spread = ways
                .iter()
                .map(|way| (format.decode(way.bits[lane]) - value).abs())
                .fold(0.0, f64::max);
            match self.seen_near(lane, format, value, radius[lane]) {
                Some(seen) => word.bits[lane] = arithmetic.write(seen),
                None => slack[lane] = radius[lane] + spread,
            }
        }
        word.slack = slack.iter().any(|&radius| radius > 0.0).then(|| Box::new(slack));
        word
    }
}
