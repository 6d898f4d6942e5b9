//! Integers of any width. One of up to 32 bits is a dword with garbage above it, a wider one is
//! several dwords, and one of a single bit is a boolean.

use rgcn_isa::{CompareType, Condition, Op, Valu};

use crate::dag::{Dag, Flags, Kind, NodeId, Nodes};

/// The bits of an integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Width(pub u32);

impl Width {
    pub const BOOL: Self = Self(1);
    pub const DWORD: Self = Self(32);
    pub const QWORD: Self = Self(64);

    pub fn dwords(self) -> usize {
        self.0.div_ceil(32) as usize
    }

    /// The width of the dwords that hold it.
    pub fn stored(self) -> Self {
        Self(self.0.next_multiple_of(32))
    }
}

impl Dag {
    /// A constant, sign-extended if the type is wider than it.
    pub fn integer(&mut self, width: Width, value: i64) -> NodeId {
        if width == Width::BOOL {
            return Self::boolean(value & 1 == 1);
        }
        let dwords: Nodes = (0..width.dwords())
            .map(|index| self.constant((value >> (32 * index).min(63)) as u32))
            .collect();
        self.join(&dwords)
    }

    /// Extends or truncates.
    pub fn resize(&mut self, value: NodeId, from: Width, to: Width, signed: bool) -> NodeId {
        if from == to {
            return value;
        }
        if from == Width::BOOL {
            let value = self.flag_value(value, if signed { u32::MAX } else { 1 });
            return self.resize(value, Width::DWORD, to, signed);
        }
        let mut dwords = self.dwords(value);
        if to == Width::BOOL {
            return self.lowest_bit(dwords[0]);
        }

        let mut fill = NodeId::ZERO;
        if to > from {
            let top = dwords.len() - 1;
            dwords[top] = self.extend(dwords[top], from.0 - 32 * top as u32, signed);
            if signed && to.dwords() > dwords.len() {
                fill = self.int_imm(Kind::AShr, dwords[top], 31);
            }
        }
        dwords.resize(to.dwords(), fill);
        self.join(&dwords)
    }

    /// Replaces the garbage above an integer.
    pub fn clean(&mut self, value: NodeId, width: Width, signed: bool) -> NodeId {
        self.resize(value, width, width.stored(), signed)
    }

    /// Any operation on two integers that `int` takes, but for the high half of a product.
    pub fn arithmetic(&mut self, kind: Kind, width: Width, a: NodeId, b: NodeId) -> NodeId {
        let signed = matches!(kind, Kind::AShr | Kind::SMin | Kind::SMax);
        match (kind, width.0) {
            (_, 32) => self.int(kind, a, b),
            (Kind::Shl | Kind::LShr | Kind::AShr, 1) => a,
            (Kind::Add | Kind::Sub | Kind::Xor, 1) => self.logic(Kind::Xor, a, b),
            (Kind::Or | Kind::UMax | Kind::SMin, 1) => self.logic(Kind::Or, a, b),
            (_, 1) => self.logic(Kind::And, a, b),
            (Kind::And | Kind::Or | Kind::Xor, _) => {
                self.map_dwords([a, b], |dag, [a, b]| dag.int(kind, a, b))
            }
            (Kind::Shl | Kind::LShr | Kind::AShr, _) => {
                let a = if kind == Kind::Shl { a } else { self.clean(a, width, signed) };
                let amount = self.resize(b, width, Width::DWORD, false);
                self.shift(kind, a, amount)
            }
            (Kind::Add | Kind::Sub, ..32) => self.int(kind, a, b),
            (Kind::Mul, ..=24) => {
                let (a, b) = (self.low_bits(a, width.0), self.low_bits(b, width.0));
                match self.as_constant(b).is_some_and(u32::is_power_of_two) {
                    true => self.int(kind, a, b),
                    false => self.valu(Op::VMulU32U24, &[a, b]),
                }
            }
            (Kind::Mul, ..32) => self.int(kind, a, b),
            (Kind::Add | Kind::Sub | Kind::Mul, ..=64) => self.int64(kind, a, b),
            (Kind::Add | Kind::Sub, _) => self.long_sum(kind, a, b),
            (Kind::Mul, _) => self.long_product(a, b),
            (_, ..32) => {
                let (a, b) = (self.clean(a, width, signed), self.clean(b, width, signed));
                self.int(kind, a, b)
            }
            _ => {
                let condition = if matches!(kind, Kind::UMin | Kind::SMin) {
                    Condition::Lt
                } else {
                    Condition::Gt
                };
                let takes_first = self.compare_integers(condition, signed, width, a, b);
                self.select(takes_first, a, b)
            }
        }
    }

    /// Shifts whole dwords by an amount that is one dword.
    pub fn shift(&mut self, kind: Kind, value: NodeId, amount: NodeId) -> NodeId {
        match self[value].dwords {
            1 => return self.int(kind, value, amount),
            2 => return self.int64(kind, value, amount),
            _ => {}
        }
        let mut dwords = self.dwords(value);
        let count = dwords.len();
        let fill = if kind == Kind::AShr {
            self.int_imm(kind, dwords[count - 1], 31)
        } else {
            NodeId::ZERO
        };
        let source = |dwords: &Nodes, index: usize, distance: usize| {
            let from =
                if kind == Kind::Shl { index.wrapping_sub(distance) } else { index + distance };
            dwords.get(from).copied().unwrap_or(fill)
        };

        // First by whole dwords, a bit of the amount at a time, then by what is left.
        for distance in (0..).map(|bit| 1usize << bit).take_while(|&distance| distance < count) {
            let bit = self.int_imm(Kind::And, amount, 32 * distance as u32);
            let moves = self.compare_imm(Condition::Lg, bit, 0);
            dwords = (0..count)
                .map(|index| self.select(moves, source(&dwords, index, distance), dwords[index]))
                .collect();
        }
        let shifted: Nodes = (0..count)
            .map(|index| match kind {
                Kind::Shl => self.funnel_left(dwords[index], source(&dwords, index, 1), amount),
                _ => self.funnel_right(source(&dwords, index, 1), dwords[index], amount),
            })
            .collect();
        self.join(&shifted)
    }

    fn long_sum(&mut self, kind: Kind, a: NodeId, b: NodeId) -> NodeId {
        let mut carry = NodeId::FALSE;
        self.map_dwords([a, b], |dag, [a, b]| {
            let partial = dag.int(kind, a, b);
            let carried = dag.flag_value(carry, 1);
            let total = dag.int(kind, partial, carried);
            let wraps = if kind == Kind::Add { Condition::Lt } else { Condition::Gt };
            let first = dag.compare(CompareType::U32, wraps, partial, a);
            let second = if carry == NodeId::FALSE {
                carry
            } else {
                dag.compare(CompareType::U32, wraps, total, partial)
            };
            carry = dag.logic(Kind::Or, first, second);
            total
        })
    }

    /// Long multiplication, in which a product and two dwords always fit in 64 bits.
    fn long_product(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let (a, b) = (self.dwords(a), self.dwords(b));
        let mut total = Nodes::from_elem(NodeId::ZERO, a.len());
        for (row, &factor) in b.iter().enumerate().filter(|(_, factor)| **factor != NodeId::ZERO) {
            let mut carry = NodeId::ZERO;
            for column in row..a.len() {
                let mut sum = self.full_product(a[column - row], factor, false);
                for addend in [total[column], carry] {
                    let addend = self.widen(addend, false);
                    sum = self.int64(Kind::Add, sum, addend);
                }
                (total[column], carry) = self.halves(sum);
            }
        }
        self.join(&total)
    }

    pub fn compare_integers(
        &mut self,
        condition: Condition,
        signed: bool,
        width: Width,
        a: NodeId,
        b: NodeId,
    ) -> NodeId {
        let is_equality = matches!(condition, Condition::Eq | Condition::Lg);
        if width == Width::BOOL && is_equality {
            let differ = self.logic(Kind::Xor, a, b);
            return if condition == Condition::Lg { differ } else { self.not(differ) };
        }
        let (a, b) = (self.clean(a, width, signed), self.clean(b, width, signed));
        match (width.dwords(), signed) {
            (1, false) => self.compare(CompareType::U32, condition, a, b),
            (1, true) => self.compare(CompareType::I32, condition, a, b),
            (2, false) => self.compare(CompareType::U64, condition, a, b),
            (2, true) => self.compare(CompareType::I64, condition, a, b),
            _ => {
                // A higher dword decides unless it is equal.
                let (a, b) = (self.dwords(a), self.dwords(b));
                let mut result = self.compare(CompareType::U32, condition, a[0], b[0]);
                for index in 1..a.len() {
                    let ty = if signed && index + 1 == a.len() {
                        CompareType::I32
                    } else {
                        CompareType::U32
                    };
                    let is_equal = self.compare(ty, Condition::Eq, a[index], b[index]);
                    let decided = self.compare(ty, condition, a[index], b[index]);
                    result = self.select(is_equal, result, decided);
                }
                result
            }
        }
    }

    pub fn is_negative(&mut self, width: Width, value: NodeId) -> NodeId {
        let zero = self.integer(width, 0);
        self.compare_integers(Condition::Lt, true, width, value, zero)
    }

    pub fn negate(&mut self, width: Width, value: NodeId) -> NodeId {
        let zero = self.integer(width, 0);
        self.arithmetic(Kind::Sub, width, zero, value)
    }

    pub fn absolute(&mut self, width: Width, value: NodeId) -> NodeId {
        let negated = self.negate(width, value);
        self.arithmetic(Kind::SMax, width, value, negated)
    }

    /// An addition, subtraction or multiplication, and whether it overflows.
    pub fn checked(
        &mut self,
        kind: Kind,
        signed: bool,
        width: Width,
        a: NodeId,
        b: NodeId,
    ) -> (NodeId, NodeId) {
        if kind == Kind::Mul {
            let double = Width(2 * width.0).stored();
            let (a, b) =
                (self.resize(a, width, double, signed), self.resize(b, width, double, signed));
            let exact = self.arithmetic(kind, double, a, b);
            let result = self.resize(exact, double, width, signed);
            let back = self.resize(result, width, double, signed);
            return (result, self.compare_integers(Condition::Lg, false, double, exact, back));
        }
        let result = self.arithmetic(kind, width, a, b);
        let wraps = if kind == Kind::Add { Condition::Lt } else { Condition::Gt };
        let went_other_way = self.compare_integers(wraps, signed, width, result, a);
        let should_have = if signed { self.is_negative(width, b) } else { NodeId::FALSE };
        (result, self.logic(Kind::Xor, went_other_way, should_have))
    }

    /// The smallest or the largest value of a type.
    pub fn extreme(&mut self, width: Width, signed: bool, largest: bool) -> NodeId {
        let all = self.integer(width, -i64::from(largest));
        if !signed {
            return all;
        }
        let (one, top) = (self.integer(width, 1), self.integer(width, i64::from(width.0) - 1));
        let sign = self.arithmetic(Kind::Shl, width, one, top);
        self.arithmetic(Kind::Xor, width, all, sign)
    }

    /// An addition, subtraction or left shift that stops at the ends of the range.
    pub fn saturating(
        &mut self,
        kind: Kind,
        signed: bool,
        width: Width,
        a: NodeId,
        b: NodeId,
    ) -> NodeId {
        let op = match (kind, signed) {
            (Kind::Add, false) => Some(Op::VAddNcU32),
            (Kind::Sub, false) => Some(Op::VSubNcU32),
            (Kind::Add, true) => Some(Op::VAddNcI32),
            (Kind::Sub, true) => Some(Op::VSubNcI32),
            _ => None,
        };
        if let Some(op) = op.filter(|&op| width == Width::DWORD && self.target.has(op)) {
            return self.valu_with(op, Valu::NONE.with_clamp(true), &[a, b]);
        }

        let (result, overflows) = if kind == Kind::Shl {
            let result = self.arithmetic(kind, width, a, b);
            let back =
                self.arithmetic(if signed { Kind::AShr } else { Kind::LShr }, width, result, b);
            (result, self.compare_integers(Condition::Lg, false, width, a, back))
        } else {
            self.checked(kind, signed, width, a, b)
        };
        let is_low =
            if signed { self.is_negative(width, a) } else { Self::boolean(kind == Kind::Sub) };
        let (low, high) = (self.extreme(width, signed, false), self.extreme(width, signed, true));
        let limit = self.select(is_low, low, high);
        self.select(overflows, limit, result)
    }

    /// A sum of dwords that is known not to wrap in the senses given.
    pub fn add_with(&mut self, a: NodeId, constant: u32, flags: Flags) -> NodeId {
        let constant = self.constant(constant);
        self.int_with(Kind::Add, a, constant, flags)
    }
}
