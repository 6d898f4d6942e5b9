//! Integer arithmetic, up to 128 bits.

use std::rc::Rc;

use rgcn_frontend::{BinaryOp, CastOp, Flags, IntPredicate, Intrinsic};

use super::operation::{Evaluated, Operation};
use super::word::{Word, Words};
use crate::model::lanes;

/// A width in bits, with the arithmetic that depends on it.
#[derive(Clone, Copy)]
pub struct Width(pub u32);

impl Width {
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.0)
    }

    pub fn signed(self, value: u128) -> i128 {
        (value << (128 - self.0)) as i128 >> (128 - self.0)
    }

    fn least(self) -> i128 {
        -1 << (self.0 - 1)
    }

    /// The exact result of a signed operation, if it fits.
    fn fit_signed(self, exact: Option<i128>) -> Option<u128> {
        exact.filter(|&value| self.signed(value as u128) == value).map(|value| value as u128)
    }

    fn fit_unsigned(self, exact: Option<u128>) -> Option<u128> {
        exact.filter(|&value| value <= self.mask())
    }

    /// The wrapped result of a sum, difference, product or left shift.
    fn wrapping(op: BinaryOp, a: u128, b: u128) -> u128 {
        match op {
            BinaryOp::Add => a.wrapping_add(b),
            BinaryOp::Sub => a.wrapping_sub(b),
            BinaryOp::Mul => a.wrapping_mul(b),
            _ => a << b,
        }
    }

    fn overflows(self, op: BinaryOp, a: u128, b: u128, is_signed: bool) -> bool {
        let (x, y) = (self.signed(a), self.signed(b));
        let fitted = match (op, is_signed) {
            (BinaryOp::Add, false) => self.fit_unsigned(a.checked_add(b)),
            (BinaryOp::Sub, false) => a.checked_sub(b),
            (BinaryOp::Mul, false) => self.fit_unsigned(a.checked_mul(b)),
            (BinaryOp::Add, true) => self.fit_signed(x.checked_add(y)),
            (BinaryOp::Sub, true) => self.fit_signed(x.checked_sub(y)),
            (BinaryOp::Mul, true) => self.fit_signed(x.checked_mul(y)),
            (_, false) => return (a << b & self.mask()) >> b != a,
            (_, true) => return self.signed(a << b) >> b != x,
        };
        fitted.is_none()
    }

    fn saturating(self, op: BinaryOp, a: u128, b: u128, is_signed: bool) -> Option<u128> {
        Some(match op {
            BinaryOp::Shl if b >= self.0.into() => return None,
            _ if !self.overflows(op, a, b, is_signed) => Self::wrapping(op, a, b),
            BinaryOp::Sub if !is_signed => 0,
            _ if !is_signed => self.mask(),
            BinaryOp::Sub if self.signed(b) < 0 => !self.least() as u128,
            _ if op == BinaryOp::Sub || self.signed(a) < 0 => self.least() as u128,
            _ => !self.least() as u128,
        })
    }

    pub fn holds(self, predicate: IntPredicate, a: u128, b: u128) -> bool {
        match predicate {
            IntPredicate::Eq => a == b,
            IntPredicate::Ne => a != b,
            IntPredicate::Ugt => a > b,
            IntPredicate::Uge => a >= b,
            IntPredicate::Ult => a < b,
            IntPredicate::Ule => a <= b,
            IntPredicate::Sgt => self.signed(a) > self.signed(b),
            IntPredicate::Sge => self.signed(a) >= self.signed(b),
            IntPredicate::Slt => self.signed(a) < self.signed(b),
            IntPredicate::Sle => self.signed(a) <= self.signed(b),
        }
    }

    fn signed_min(self, a: u128, b: u128) -> u128 {
        self.signed(a).min(self.signed(b)) as u128
    }

    fn signed_max(self, a: u128, b: u128) -> u128 {
        self.signed(a).max(self.signed(b)) as u128
    }

    /// The high half of `high:low` shifted left.
    fn funnel(self, high: u128, low: u128, amount: u32) -> u128 {
        high.unbounded_shl(amount) | low.unbounded_shr(self.0 - amount)
    }
}

static ZERO: [u64; lanes::LANES] = [0; lanes::LANES];

/// One element of an operand, in all lanes.
#[derive(Clone, Copy)]
struct Element<'a> {
    low: &'a [u64; lanes::LANES],
    high: &'a [u64; lanes::LANES],
    undefined: u64,
}

impl<'a> Element<'a> {
    const NONE: Element<'static> = Element { low: &ZERO, high: &ZERO, undefined: 0 };

    fn new(words: &'a [Rc<Word>]) -> Self {
        let high = words.get(1);
        let undefined = words[0].undefined | high.map_or(0, |word| word.undefined);
        Element { low: &words[0].bits, high: high.map_or(&ZERO, |word| &word.bits), undefined }
    }

    fn get(self, lane: usize) -> u128 {
        u128::from(self.high[lane]) << 64 | u128::from(self.low[lane])
    }
}

type IntegerFn<'f> = &'f dyn Fn(u128, u128, u128) -> Option<u128>;

impl Operation<'_, '_, '_> {
    pub fn width(&self, operand: usize) -> Width {
        Width(self.types().scalar_bits(self.operand_type(operand)))
    }

    /// Element `index` of an operand. A scalar serves for every index.
    fn element(&self, operand: usize, index: usize) -> Element<'_> {
        let (words, size) = (&self.arguments[operand], self.width(operand).0.div_ceil(64) as usize);
        Element::new(if words.len() == size { words } else { &words[index * size..][..size] })
    }

    /// Appends one element of `bits` bits. `None` is poison.
    fn compute(&self, [a, b, c]: [Element; 3], bits: u32, function: IntegerFn, result: &mut Words) {
        let (mask, mut high) = (Width(bits).mask(), [0; lanes::LANES]);
        let low = Word::build(self.lanes & !(a.undefined | b.undefined | c.undefined), |lane| {
            let value = function(a.get(lane), b.get(lane), c.get(lane))? & mask;
            high[lane] = (value >> 64) as u64;
            Some(value as u64)
        });
        let undefined = low.undefined;
        result.push(Rc::new(low));
        if bits > 64 {
            result.push(Rc::new(Word { bits: high, undefined, ..Word::UNDEFINED }));
        }
    }

    /// Applies a function to each element of the first three operands, giving `bits` bits.
    pub fn integers_of(&self, bits: u32, function: IntegerFn) -> Evaluated {
        let count = self.arguments.len().min(3);
        if bits > 128 || (0..count).any(|operand| self.width(operand).0 > 128) {
            return self.unsupported("arithmetic on more than 128 bits");
        }
        let mut result = Words::new();
        for index in 0..self.types().lanes(self.operand_type(0)) as usize {
            let elements = [0, 1, 2].map(|operand| {
                if operand < count { self.element(operand, index) } else { Element::NONE }
            });
            self.compute(elements, bits, function, &mut result);
        }
        Ok(result)
    }

    pub fn integers(&self, function: IntegerFn) -> Evaluated {
        self.integers_of(self.types().scalar_bits(self.inst.ty), function)
    }

    pub fn integer_binary(&self, op: BinaryOp) -> Evaluated {
        use BinaryOp::*;
        let (width, flag) = (self.width(0), |flag| self.inst.flags.contains(flag));
        let (nuw, nsw, exact, disjoint) =
            (flag(Flags::NUW), flag(Flags::NSW), flag(Flags::EXACT), flag(Flags::DISJOINT));
        let fits = |amount: u128| amount < width.0.into();
        let divides = |a: u128, b: u128| !exact || a.is_multiple_of(b);
        let signed_division = |a, b| {
            let (x, y) = (width.signed(a), width.signed(b));
            Some((x, y)).filter(|_| {
                width.fit_signed(x.checked_div(y)).is_some()
                    && divides(x.unsigned_abs(), y.unsigned_abs())
            })
        };
        // Division by zero is taken as poison too: no processor traps on it.
        match op {
            Add | Sub | Mul | Shl => self.integers(&|a, b, _| {
                let is_poison = (op == Shl && !fits(b))
                    || (nuw && width.overflows(op, a, b, false))
                    || (nsw && width.overflows(op, a, b, true));
                (!is_poison).then(|| Width::wrapping(op, a, b))
            }),
            LShr => self.integers(&|a, b, _| (fits(b) && divides(a, 1 << b)).then(|| a >> b)),
            AShr => self.integers(&|a, b, _| {
                (fits(b) && divides(a, 1 << b)).then(|| (width.signed(a) >> b) as u128)
            }),
            UDiv => self.integers(&|a, b, _| a.checked_div(b).filter(|_| divides(a, b))),
            URem => self.integers(&|a, b, _| a.checked_rem(b)),
            SDiv => self.integers(&|a, b, _| signed_division(a, b).map(|(x, y)| (x / y) as u128)),
            SRem => self.integers(&|a, b, _| signed_division(a, b).map(|(x, y)| (x % y) as u128)),
            And | Or if width.0 == 1 => Ok(self.absorbing(
                self.integers(&|a, b, _| Some(if op == And { a & b } else { a | b }))?,
                (op == Or).into(),
            )),
            And => self.integers(&|a, b, _| Some(a & b)),
            Or => self.integers(&|a, b, _| (!disjoint || a & b == 0).then_some(a | b)),
            _ => self.integers(&|a, b, _| Some(a ^ b)),
        }
    }

    /// Front ends guard an `undef` flag with another: `false & undef` is false.
    fn absorbing(&self, mut result: Words, absorbing: u64) -> Words {
        for (index, word) in
            result.iter_mut().enumerate().filter(|(_, word)| word.undefined & self.lanes != 0)
        {
            let is_decided =
                |lane| self.arguments.iter().any(|words| words[index].get(lane) == Some(absorbing));
            lanes::each(lanes::filter(word.undefined & self.lanes, is_decided))
                .for_each(|lane| Rc::make_mut(word).set(lane, Some(absorbing)));
        }
        result
    }

    pub fn integer_compare(&self, predicate: IntPredicate) -> Evaluated {
        let (width, same_sign) = (self.width(0), self.inst.flags.contains(Flags::SAMESIGN));
        self.integers(&|a, b, _| {
            (!same_sign || width.signed(a ^ b) >= 0).then(|| width.holds(predicate, a, b).into())
        })
    }

    pub fn resize(&self, op: CastOp) -> Evaluated {
        let (from, to) = (self.width(0), Width(self.types().scalar_bits(self.inst.ty)));
        let flag = |flag| self.inst.flags.contains(flag);
        let (nuw, nsw, nneg) = (flag(Flags::NUW), flag(Flags::NSW), flag(Flags::NNEG));
        self.integers(&|a, _, _| {
            let is_poison = (nuw && a > to.mask())
                || (nsw && to.signed(a) != from.signed(a))
                || (nneg && from.signed(a) < 0);
            (!is_poison).then(|| if op == CastOp::SExt { from.signed(a) as u128 } else { a })
        })
    }

    fn with_overflow(&self, op: BinaryOp, is_signed: bool) -> Evaluated {
        let width = self.width(0);
        let mut result = self.integers_of(width.0, &|a, b, _| Some(Width::wrapping(op, a, b)))?;
        result.extend(
            self.integers_of(1, &|a, b, _| Some(width.overflows(op, a, b, is_signed).into()))?,
        );
        Ok(result)
    }

    fn reduce(&self, function: &dyn Fn(u128, u128) -> u128) -> Evaluated {
        let bits = self.width(0).0;
        if bits > 128 {
            return self.unsupported("arithmetic on more than 128 bits");
        }
        let mut total: Words = self.arguments[0][..bits.div_ceil(64) as usize].into();
        for index in 1..self.types().lanes(self.operand_type(0)) as usize {
            let earlier = std::mem::take(&mut total);
            let elements = [Element::new(&earlier), self.element(0, index), Element::NONE];
            self.compute(elements, bits, &|a, b, _| Some(function(a, b)), &mut total);
        }
        Ok(total)
    }

    pub fn integer_intrinsic(&mut self, intrinsic: Intrinsic) -> Option<Evaluated> {
        use {BinaryOp::*, Intrinsic::*};
        let width = if self.arguments.is_empty() { return None } else { self.width(0) };
        let bits = width.0;
        let saturating =
            |op, is_signed| self.integers(&|a, b, _| width.saturating(op, a, b, is_signed));
        let amount = |c: u128| (c % u128::from(bits)) as u32;
        Some(match intrinsic {
            Abs => self.integers(&|a, poison, _| {
                (poison == 0 || width.signed(a) != width.least())
                    .then(|| width.signed(a).unsigned_abs())
            }),
            SMin => self.integers(&|a, b, _| Some(width.signed_min(a, b))),
            SMax => self.integers(&|a, b, _| Some(width.signed_max(a, b))),
            UMin => self.integers(&|a, b, _| Some(a.min(b))),
            UMax => self.integers(&|a, b, _| Some(a.max(b))),
            SCmp => self
                .integers(&|a, b, _| Some(width.signed(a).cmp(&width.signed(b)) as i128 as u128)),
            UCmp => self.integers(&|a, b, _| Some(a.cmp(&b) as i128 as u128)),
            CtPop => self.integers(&|a, _, _| Some(a.count_ones().into())),
            Ctlz => self.integers(&|a, poison, _| {
                (a != 0 || poison == 0).then(|| (a.leading_zeros() - (128 - bits)).into())
            }),
            Cttz => self.integers(&|a, poison, _| {
                (a != 0 || poison == 0).then(|| a.trailing_zeros().min(bits).into())
            }),
            BitReverse => self.integers(&|a, _, _| Some(a.reverse_bits() >> (128 - bits))),
            BSwap => self.integers(&|a, _, _| Some(a.swap_bytes() >> (128 - bits))),
            FShl => self.integers(&|a, b, c| Some(width.funnel(a, b, amount(c)))),
            FShr => self.integers(&|a, b, c| Some(width.funnel(a, b, bits - amount(c)))),
            SAddOverflow | UAddOverflow => self.with_overflow(Add, intrinsic == SAddOverflow),
            SSubOverflow | USubOverflow => self.with_overflow(Sub, intrinsic == SSubOverflow),
            SMulOverflow | UMulOverflow => self.with_overflow(Mul, intrinsic == SMulOverflow),
            SAddSat | UAddSat => saturating(Add, intrinsic == SAddSat),
            SSubSat | USubSat => saturating(Sub, intrinsic == SSubSat),
            SShlSat | UShlSat => saturating(Shl, intrinsic == SShlSat),
            Expect => Ok(self.arguments[0].clone()),
            PtrMask => self.integers(&|a, b, _| Some(a & (b | !self.width(1).mask()))),
            ReduceAdd => self.reduce(&u128::wrapping_add),
            ReduceMul => self.reduce(&u128::wrapping_mul),
            ReduceAnd => self.reduce(&|a, b| a & b),
            ReduceOr => self.reduce(&|a, b| a | b),
            ReduceXor => self.reduce(&|a, b| a ^ b),
            ReduceSMin => self.reduce(&|a, b| width.signed_min(a, b)),
            ReduceSMax => self.reduce(&|a, b| width.signed_max(a, b)),
            ReduceUMin => self.reduce(&u128::min),
            ReduceUMax => self.reduce(&u128::max),
            _ => return None,
        })
    }
}
