//! Constructors of comparisons, logic and selects.

use std::num::FpCategory;

use rgcn_isa::{CompareType, Condition, Op};

use super::{Dag, Flags, Kind, NodeId, Ty};

impl Dag {
    pub fn boolean(value: bool) -> NodeId {
        if value { NodeId::TRUE } else { NodeId::FALSE }
    }

    /// The boolean that a node is the opposite of.
    pub fn negated(&self, id: NodeId) -> Option<NodeId> {
        self.matches(id, Kind::Xor).filter(|args| args[1] == NodeId::TRUE).map(|args| args[0])
    }

    pub fn not(&mut self, a: NodeId) -> NodeId {
        self.logic(Kind::Xor, a, NodeId::TRUE)
    }

    pub fn logic(&mut self, kind: Kind, a: NodeId, b: NodeId) -> NodeId {
        let [a, b] = [a, b].map(|arg| if arg == NodeId::UNDEF { NodeId::FALSE } else { arg });
        match (kind, a, b) {
            (Kind::Xor, ..) if a == b => NodeId::FALSE,
            _ if a == b => a,
            (_, NodeId::TRUE | NodeId::FALSE, _) if b > a => self.logic(kind, b, a),
            (Kind::And, _, NodeId::FALSE) | (Kind::Or, _, NodeId::TRUE) => b,
            (Kind::And, _, NodeId::TRUE) | (_, _, NodeId::FALSE) => a,
            (Kind::Xor, _, NodeId::TRUE) if let Some(opposite) = self.negated(a) => opposite,
            (Kind::And, ..)
                if let Some((index, end)) = self.as_range(a, b).or(self.as_range(b, a)) =>
            {
                self.compare(CompareType::U32, Condition::Lt, index, end)
            }
            _ => self.pure(kind, Ty::Bool, &[a, b], Flags::NONE),
        }
    }

    /// The index and the end of `index > -1 && index < end`, where the end is not negative.
    fn as_range(&self, lower: NodeId, upper: NodeId) -> Option<(NodeId, NodeId)> {
        let [index, end, _] = self.matches(upper, Kind::Compare(Op::VCmpLtI32))?;
        let has_lower = self.with_constant(lower, Kind::Compare(Op::VCmpGtI32))
            == Some((index, u32::MAX))
            || self.with_constant(lower, Kind::Compare(Op::VCmpGeI32)) == Some((index, 0));
        (has_lower && self.fits(end, 31)).then_some((index, end))
    }

    /// Compares two values of 32 or 64 bits, or two halves.
    pub fn compare(
        &mut self,
        ty: CompareType,
        condition: Condition,
        a: NodeId,
        b: NodeId,
    ) -> NodeId {
        match condition {
            Condition::F => return NodeId::FALSE,
            Condition::Tru => return NodeId::TRUE,
            _ => {}
        }
        let op = Op::compare(ty, condition).expect("every condition has a comparison");
        if self.constant_bits(a).is_some() && self.constant_bits(b).is_none() {
            let swapped = op.as_compare().expect("it is one").swapped();
            return self.compare(ty, swapped.condition, b, a);
        }
        let folded = match ty {
            CompareType::I32 | CompareType::U32 => self.fold_compare(ty, condition, a, b),
            CompareType::I64 | CompareType::U64 => self.narrow_compare(ty, condition, a, b),
            CompareType::F32
                if let (Some(a), Some(b)) = (self.as_ordinary(a), self.as_ordinary(b)) =>
            {
                Some(Self::boolean(condition.holds(a.partial_cmp(&b))))
            }
            CompareType::F32 if matches!(condition, Condition::Eq | Condition::Neq) => {
                self.compare_bits(condition == Condition::Eq, a, b)
            }
            _ => None,
        };
        folded.unwrap_or_else(|| self.pure(Kind::Compare(op), Ty::Bool, &[a, b], Flags::NONE))
    }

    pub fn compare_imm(&mut self, condition: Condition, a: NodeId, b: u32) -> NodeId {
        let b = self.constant(b);
        self.compare(CompareType::U32, condition, a, b)
    }

    fn fold_compare(
        &mut self,
        ty: CompareType,
        condition: Condition,
        a: NodeId,
        b: NodeId,
    ) -> Option<NodeId> {
        let value =
            |bits: u32| if ty == CompareType::I32 { i64::from(bits as i32) } else { bits.into() };
        let right = value(self.as_constant(b)?);
        let holds = |left: i64| condition.holds(Some(left.cmp(&right)));
        if let Some(left) = self.as_constant(a) {
            return Some(Self::boolean(holds(value(left))));
        }
        if let Some([choice, x, y]) = self.matches(a, Kind::Select)
            && let (Some(x), Some(y)) = (self.as_constant(x), self.as_constant(y))
        {
            let (x, y) = (Self::boolean(holds(value(x))), Self::boolean(holds(value(y))));
            return Some(self.select(choice, x, y));
        }

        let limit = self.limit(a) as i64;
        let is_bounded = ty == CompareType::U32 || self.fits(a, 31);
        let is_constant = holds(0) == holds(limit) && holds(0) == holds(right.clamp(0, limit));
        (is_bounded && is_constant).then(|| Self::boolean(holds(0)))
    }

    /// Tests a loaded single for a constant by its bits, which the scalar unit can do.
    fn compare_bits(&mut self, is_equal: bool, a: NodeId, b: NodeId) -> Option<NodeId> {
        let constant = f32::from_bits(self.as_constant(b)?);
        let whole = if let Kind::Extract(_) = self[a].kind { self[a].args[0] } else { a };
        let Kind::Load(index) = self[whole].kind else { return None };
        let is_scalar = self.accesses[index as usize].suits_scalar_unit() && self.looks_uniform(a);
        let condition = if is_equal { Condition::Eq } else { Condition::Lg };
        match constant.classify() {
            FpCategory::Normal | FpCategory::Infinite if is_scalar => {
                Some(self.compare(CompareType::U32, condition, a, b))
            }
            FpCategory::Zero if is_scalar => {
                let size = if self.keeps_denormals(Ty::F32) { 0x7fff_ffff } else { 0x7f80_0000 };
                let size = self.int_imm(Kind::And, a, size);
                Some(self.compare_imm(condition, size, 0))
            }
            _ => None,
        }
    }

    fn narrow_compare(
        &mut self,
        ty: CompareType,
        condition: Condition,
        a: NodeId,
        b: NodeId,
    ) -> Option<NodeId> {
        if (ty, self.constant_bits(b)) == (CompareType::U64, Some(0))
            && matches!(condition, Condition::Lt | Condition::Ge)
        {
            return Some(Self::boolean(condition == Condition::Ge));
        }
        if let (Some(a), Some(b)) = (self.narrowed(a, false), self.narrowed(b, false)) {
            return Some(self.compare(CompareType::U32, condition, a, b));
        }
        let narrow = if ty == CompareType::I64 { CompareType::I32 } else { CompareType::U32 };
        if let (Some(a), Some(b)) = (self.narrowed(a, true), self.narrowed(b, true)) {
            return Some(self.compare(narrow, condition, a, b));
        }
        let tests_sign = ty == CompareType::I64
            && matches!(
                (condition, self.constant_bits(b)),
                (Condition::Lt | Condition::Ge, Some(0))
                    | (Condition::Gt | Condition::Le, Some(u64::MAX))
            );
        tests_sign.then(|| {
            let (a, b) = (self.dword(a, 1), self.dword(b, 1));
            self.compare(narrow, condition, a, b)
        })
    }

    /// Chooses between two booleans or two values of one size.
    pub fn select(&mut self, condition: NodeId, a: NodeId, b: NodeId) -> NodeId {
        if condition == NodeId::TRUE || a == b || b == NodeId::UNDEF {
            return a;
        }
        if matches!(condition, NodeId::FALSE | NodeId::UNDEF) || a == NodeId::UNDEF {
            return b;
        }
        if let Some(opposite) = self.negated(condition) {
            return self.select(opposite, b, a);
        }
        if self[a].ty == Ty::Bool {
            return self.select_boolean(condition, a, b);
        }
        if self[a].dwords > 1 {
            return self.map_dwords([a, b], |dag, [a, b]| dag.select(condition, a, b));
        }
        match self.as_extreme(condition, a, b) {
            Some(kind) => self.int(kind, a, b),
            None if let Some(bounded) = self.as_float_bound(condition, a, b) => bounded,
            None => self.pure(Kind::Select, Ty::I32, &[condition, a, b], Flags::NONE),
        }
    }

    /// The minimum or maximum that a select of the very integers compared amounts to.
    fn as_extreme(&self, condition: NodeId, a: NodeId, b: NodeId) -> Option<Kind> {
        let Kind::Compare(op) = self[condition].kind else { return None };
        let compare = match self.args(condition) {
            args if args == [a, b] => op.as_compare()?,
            args if args == [b, a] => op.as_compare()?.swapped(),
            // Only zero is below one.
            args if args == [b, NodeId::ZERO] && op == Op::VCmpEqU32 => {
                return (self.as_constant(a) == Some(1)).then_some(Kind::UMax);
            }
            _ => return None,
        };
        match (compare.ty, compare.condition) {
            (CompareType::I32, Condition::Lt | Condition::Le) => Some(Kind::SMin),
            (CompareType::I32, Condition::Gt | Condition::Ge) => Some(Kind::SMax),
            (CompareType::U32, Condition::Lt | Condition::Le) => Some(Kind::UMin),
            (CompareType::U32, Condition::Gt | Condition::Ge) => Some(Kind::UMax),
            _ => None,
        }
    }

    /// A select between a quiet single and a constant that it is compared with, as a minimum or a
    /// maximum. Those give the constant for a NaN, and take negative zero to be less than zero.
    fn as_float_bound(&mut self, condition: NodeId, a: NodeId, b: NodeId) -> Option<NodeId> {
        let Kind::Compare(op) = self[condition].kind else { return None };
        let [value, bound, _] = self[condition].args;
        let keeps_value = match (a, b) {
            pair if pair == (value, bound) => op,
            pair if pair == (bound, value) => op.inverse()?,
            _ => return None,
        };
        let constant = self.as_ordinary(bound).filter(|_| self.is_canonical(Ty::F32, value))?;
        let kind = match keeps_value {
            Op::VCmpGtF32 if bound == NodeId::ZERO && self.target.min_max_obey_denormal_mode() => {
                Kind::FMax
            }
            _ if constant == 0.0 => return None,
            Op::VCmpGtF32 | Op::VCmpGeF32 => Kind::FMax,
            Op::VCmpLtF32 | Op::VCmpLeF32 => Kind::FMin,
            _ => return None,
        };
        Some(self.float(kind, Ty::F32, value, bound, Flags::NONE))
    }

    fn select_boolean(&mut self, condition: NodeId, a: NodeId, b: NodeId) -> NodeId {
        let opposite = self.not(condition);
        match (a, b) {
            (NodeId::TRUE, _) => self.logic(Kind::Or, condition, b),
            (_, NodeId::TRUE) => self.logic(Kind::Or, opposite, a),
            _ => {
                let (a, b) =
                    (self.logic(Kind::And, condition, a), self.logic(Kind::And, opposite, b));
                self.logic(Kind::Or, a, b)
            }
        }
    }

    /// A boolean as an integer: `value` if it holds, else 0.
    pub fn flag_value(&mut self, condition: NodeId, value: u32) -> NodeId {
        let value = self.constant(value);
        self.select(condition, value, NodeId::ZERO)
    }

    /// The lowest bit of a dword.
    pub fn lowest_bit(&mut self, value: NodeId) -> NodeId {
        let bit = self.int_imm(Kind::And, value, 1);
        self.compare_imm(Condition::Lg, bit, 0)
    }
}
