//! Constructors of 32-bit integer nodes, with the rewrites that never make code worse.

use rgcn_isa::{Op, Valu};

use super::known_bits::low_ones;
use super::{Dag, Field, Flags, Kind, NodeId, Ty};

fn evaluate(kind: Kind, a: u32, b: u32) -> u32 {
    match kind {
        Kind::Add => a.wrapping_add(b),
        Kind::Sub => a.wrapping_sub(b),
        Kind::Mul => a.wrapping_mul(b),
        Kind::MulHiU => ((u64::from(a) * u64::from(b)) >> 32) as u32,
        Kind::MulHiS => ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32,
        Kind::And => a & b,
        Kind::Or => a | b,
        Kind::Xor => a ^ b,
        Kind::Shl => a.wrapping_shl(b),
        Kind::LShr => a.wrapping_shr(b),
        Kind::AShr => (a as i32).wrapping_shr(b) as u32,
        Kind::UMin => a.min(b),
        Kind::UMax => a.max(b),
        Kind::SMin => (a as i32).min(b as i32) as u32,
        Kind::SMax => (a as i32).max(b as i32) as u32,
        _ => unreachable!("{kind:?} is not an integer operation"),
    }
}

impl Dag {
    pub fn int(&mut self, kind: Kind, a: NodeId, b: NodeId) -> NodeId {
        self.int_with(kind, a, b, Flags::NONE)
    }

    pub fn int_imm(&mut self, kind: Kind, a: NodeId, b: u32) -> NodeId {
        let b = self.constant(b);
        self.int(kind, a, b)
    }

    pub fn int_with(&mut self, kind: Kind, a: NodeId, b: NodeId, flags: Flags) -> NodeId {
        // Zero is as good a value as any for `undef`, and folds best.
        let [a, b] = [a, b].map(|arg| if arg == NodeId::UNDEF { NodeId::ZERO } else { arg });
        let commutes = !matches!(kind, Kind::Sub | Kind::Shl | Kind::LShr | Kind::AShr);
        let folded = match (self.as_constant(a), self.as_constant(b)) {
            (Some(a), Some(b)) => Some(self.constant(evaluate(kind, a, b))),
            (Some(_), None) if commutes => Some(self.int_with(kind, b, a, flags)),
            (Some(0), None) if kind != Kind::Sub => Some(a),
            (_, Some(constant)) => self.fold_with_constant(kind, a, constant, flags),
            _ => self.fold_variables(kind, a, b),
        };
        folded.unwrap_or_else(|| {
            let flags = flags | self.proven_flags(kind, a, b);
            let node = match (kind, self.as_constant(b)) {
                (Kind::Mul, None) => self.progressing_product(a, b, flags),
                (Kind::Add, None) if let Some(sum) = self.progressing_sum(a, b, flags) => sum,
                _ => self.pure(kind, Ty::I32, &[a, b], flags),
            };
            if self.limit(node) == 0 { NodeId::ZERO } else { node }
        })
    }

    fn proven_flags(&self, kind: Kind, a: NodeId, b: NodeId) -> Flags {
        let limit = match kind {
            Kind::Or if self.limit(a) & self.limit(b) == 0 => return Flags::NO_WRAP,
            Kind::Add => self.limit(a) + self.limit(b),
            Kind::Mul => self.limit(a) * self.limit(b),
            Kind::Shl => self.limit(a) << self.limit(b).min(31),
            _ => return Flags::NONE,
        };
        match limit >> 31 {
            0 => Flags::NO_WRAP,
            1 => Flags::NO_UNSIGNED_WRAP,
            _ => Flags::NONE,
        }
    }

    fn fold_variables(&mut self, kind: Kind, a: NodeId, b: NodeId) -> Option<NodeId> {
        match kind {
            Kind::Sub | Kind::Xor if a == b => Some(NodeId::ZERO),
            Kind::And | Kind::Or if a == b => Some(a),
            Kind::Shl | Kind::LShr | Kind::AShr => {
                let amount = self.low_bits(b, 5);
                (amount != b).then(|| self.int(kind, a, amount))
            }
            Kind::Add => match (self.matches(a, Kind::Sub), self.matches(b, Kind::Sub)) {
                (_, Some([NodeId::ZERO, negated, _])) => Some(self.int(Kind::Sub, a, negated)),
                (Some([NodeId::ZERO, negated, _]), _) => Some(self.int(Kind::Sub, b, negated)),
                _ => None,
            },
            Kind::Sub => self.fold_reduction(a, b),
            Kind::Or => self.fold_halves(a, b).or_else(|| self.fold_halves(b, a)),
            _ => None,
        }
    }

    /// `x - (x < y ? 0 : y)`: a difference that wraps is the larger of the two.
    fn fold_reduction(&mut self, x: NodeId, step: NodeId) -> Option<NodeId> {
        let [condition, a, b] = self.matches(step, Kind::Select)?;
        let (op, y) = match (a, b) {
            (NodeId::ZERO, y) => (Op::VCmpLtU32, y),
            (y, NodeId::ZERO) => (Op::VCmpGeU32, y),
            _ => return None,
        };
        let is_test = |op: Op, args: [NodeId; 2]| {
            self.matches(condition, Kind::Compare(op)).is_some_and(|found| found[..2] == args)
        };
        (is_test(op, [x, y]) || is_test(op.swapped()?, [y, x])).then(|| {
            let reduced = self.int(Kind::Sub, x, y);
            self.int(Kind::UMin, x, reduced)
        })
    }

    /// `(x & 0xffff) | (y << 16)`.
    fn fold_halves(&mut self, low: NodeId, high: NodeId) -> Option<NodeId> {
        match (self.with_constant(low, Kind::And)?, self.with_constant(high, Kind::Shl)?) {
            ((low, 0xffff), (high, 16)) => Some(self.pack(low, high)),
            _ => None,
        }
    }

    fn fold_with_constant(
        &mut self,
        kind: Kind,
        a: NodeId,
        b: u32,
        flags: Flags,
    ) -> Option<NodeId> {
        let inner = self.with_constant(a, kind);
        Some(match (kind, b) {
            (Kind::Shl | Kind::LShr | Kind::AShr, 32..) => self.int_imm(kind, a, b % 32),
            (Kind::Add | Kind::Sub | Kind::Or | Kind::Xor | Kind::UMax, 0) => a,
            (Kind::Shl | Kind::LShr | Kind::AShr, 0) | (Kind::Mul, 1) => a,
            (Kind::Mul | Kind::MulHiU | Kind::MulHiS, 0) => NodeId::ZERO,
            (Kind::Or, u32::MAX) => self.constant(b),
            (Kind::Mul, u32::MAX) => self.int(Kind::Sub, NodeId::ZERO, a),
            (Kind::Mul, _) if b.is_power_of_two() && b < 1 << 31 => {
                let amount = self.constant(b.trailing_zeros());
                self.int_with(Kind::Shl, a, amount, flags)
            }
            (Kind::Sub, _) => {
                let negated = self.constant(b.wrapping_neg());
                let kept = if b == 1 << 31 { Flags::NONE } else { flags & Flags::NO_SIGNED_WRAP };
                self.int_with(Kind::Add, a, negated, kept)
            }
            (Kind::UMin, _) if self.limit(a) <= b.into() => a,
            (Kind::SMax, 0) if self.fits(a, 31) => a,
            (Kind::And, _) => return self.fold_mask(a, b),
            (Kind::Shl, _) => return self.fold_left_shift(a, b),
            (Kind::LShr | Kind::AShr, _) => return self.fold_right_shift(kind, a, b),
            (Kind::Add | Kind::Or | Kind::Xor | Kind::Mul, _) => {
                let (value, first) = inner?;
                let kept = flags & self[a].flags & Flags::NO_UNSIGNED_WRAP;
                let merged = self.constant(evaluate(kind, first, b));
                self.int_with(kind, value, merged, kept)
            }
            _ => return None,
        })
    }

    fn fold_mask(&mut self, a: NodeId, mask: u32) -> Option<NodeId> {
        let zeros = self[a].zeros;
        if mask | zeros == u32::MAX {
            return Some(a);
        }
        let width = 32 - mask.leading_zeros();
        let simpler = self.low_bits(a, width);
        let simpler = self.high_bits(simpler, mask.trailing_zeros());
        if simpler != a {
            return Some(self.int_imm(Kind::And, simpler, mask));
        }
        if let Some((value, first)) = self.with_constant(a, Kind::And) {
            return Some(self.int_imm(Kind::And, value, first & mask));
        }
        let (value, offset) = self.with_constant(a, Kind::LShr)?;
        (mask == low_ones(width)).then(|| self.field(value, offset, width, false))
    }

    fn fold_left_shift(&mut self, a: NodeId, amount: u32) -> Option<NodeId> {
        if let Some((value, first)) = self.with_constant(a, Kind::Shl) {
            let total = first + amount;
            return Some(if total < 32 {
                self.int_imm(Kind::Shl, value, total)
            } else {
                NodeId::ZERO
            });
        }
        if let Some((value, first)) = self.with_constant(a, Kind::LShr)
            && first == amount
        {
            return Some(self.int_imm(Kind::And, value, u32::MAX << amount));
        }
        if let Kind::Field(Field { offset, width, signed: false }) = self[a].kind
            && u32::from(offset) == amount
        {
            return Some(self.int_imm(
                Kind::And,
                self[a].args[0],
                low_ones(width.into()) << amount,
            ));
        }
        // A mask may go, but a field is worth as much as the shift that would replace it.
        let simpler = self.low_bits(a, 32 - amount);
        (simpler != a && self[a].args[0] == simpler)
            .then(|| self.int_imm(Kind::Shl, simpler, amount))
    }

    fn fold_right_shift(&mut self, kind: Kind, a: NodeId, amount: u32) -> Option<NodeId> {
        let signed = kind == Kind::AShr;
        if signed && self.fits(a, 31) {
            return Some(self.int_imm(Kind::LShr, a, amount));
        }
        // An arithmetic shift may be half of a sign extension, which must keep its shape.
        let simpler = if signed { a } else { self.high_bits(a, amount) };
        if simpler != a {
            return Some(self.int_imm(kind, simpler, amount));
        }
        let [value, other, _] = self[a].args;
        match (self[a].kind, self.as_constant(other)) {
            (Kind::LShr, Some(first)) if first + amount >= 32 => Some(NodeId::ZERO),
            (inner, Some(first)) if inner == kind => {
                Some(self.int_imm(kind, value, (first + amount).min(31)))
            }
            (Kind::Shl, Some(left)) if left <= amount => {
                Some(self.field(value, amount - left, 32 - amount, signed))
            }
            (Kind::And, Some(mask))
                if !signed && (mask >> amount).wrapping_add(1).is_power_of_two() =>
            {
                Some(self.field(value, amount, (mask >> amount).count_ones(), false))
            }
            (Kind::Field(field), _) if field.signed == signed && amount < field.width.into() => {
                let (offset, width) = (u32::from(field.offset), u32::from(field.width));
                Some(self.field(value, offset + amount, width - amount, signed))
            }
            (Kind::Pack, _) if amount >= 16 => {
                Some(self.field(other, amount - 16, 32 - amount, signed))
            }
            _ => None,
        }
    }

    /// The simplest value whose lowest bits are those of `id`.
    pub fn low_bits(&mut self, mut id: NodeId, count: u32) -> NodeId {
        let wanted = low_ones(count);
        loop {
            let [value, other, _] = self[id].args;
            id = match (self[id].kind, self.as_constant(other)) {
                _ if self[id].ty != Ty::I32 => return id,
                (Kind::And, Some(mask)) if (mask | self[value].zeros) & wanted == wanted => value,
                (Kind::Pack, _) if count <= 16 => value,
                (Kind::Or, _) if self[other].zeros & wanted == wanted => value,
                (Kind::Or, _) if self[value].zeros & wanted == wanted => other,
                (Kind::Field(field), _) if count <= field.width.into() => {
                    return self.int_imm(Kind::LShr, value, field.offset.into());
                }
                _ => return id,
            };
        }
    }

    /// The simplest value that has the bits of `id` from `first` up.
    #[inline]
    fn high_bits(&self, id: NodeId, first: u32) -> NodeId {
        let [_, a, b] = self[id].args;
        match self[id].kind {
            Kind::Add => self.without_fraction(id, first),
            Kind::Select if self.without_fraction(a, first) == b => b,
            Kind::Select if self.without_fraction(b, first) == a => a,
            _ => id,
        }
    }

    /// Drops the last terms of a sum if they only fill zeros below bit `first`, as in rounding what is whole.
    fn without_fraction(&self, id: NodeId, first: u32) -> NodeId {
        let (mut rest, mut fraction) = (id, 0);
        for _ in 0..2 {
            let Some([whole, small, _]) = self.matches(rest, Kind::Add) else { break };
            (rest, fraction) = (whole, fraction + self.limit(small));
            if fraction >> first.min(self.trailing_zeros(rest)) == 0 {
                return rest;
            }
        }
        id
    }

    /// Some bits of a dword, extended. They must lie within it.
    pub fn field(&mut self, value: NodeId, offset: u32, width: u32, signed: bool) -> NodeId {
        if width == 0 || value == NodeId::UNDEF {
            return NodeId::ZERO;
        }
        if offset + width >= 32 {
            return self.int_imm(if signed { Kind::AShr } else { Kind::LShr }, value, offset);
        }
        if let Some(bits) = self.as_constant(value) {
            let shift = if signed { Kind::AShr } else { Kind::LShr };
            return self.constant(evaluate(shift, bits << (32 - offset - width), 32 - width));
        }

        let value = self.low_bits(value, offset + width);
        let signed = signed && self[value].zeros >> (offset + width - 1) & 1 == 0;
        match self.with_constant(value, Kind::LShr) {
            _ if signed && offset == 0 && self.fits_signed(value, width) => value,
            _ if !signed && self.fits(value, offset + width) => {
                self.int_imm(Kind::LShr, value, offset)
            }
            Some((inner, amount)) => self.field(inner, offset + amount, width, signed),
            None if !signed && offset == 0 => self.int_imm(Kind::And, value, low_ones(width)),
            None => {
                let field = Field { offset: offset as u8, width: width as u8, signed };
                self.pure(Kind::Field(field), Ty::I32, &[value], Flags::NONE)
            }
        }
    }

    /// Replaces the garbage above a narrow integer.
    pub fn extend(&mut self, value: NodeId, bits: u32, signed: bool) -> NodeId {
        if bits >= 32 { value } else { self.field(value, 0, bits, signed) }
    }

    /// The bits from `offset` up, with garbage above those that the caller wants.
    pub fn bits_from(&mut self, value: NodeId, offset: u32) -> NodeId {
        match self.matches(value, Kind::Pack) {
            _ if value == NodeId::UNDEF => value,
            Some([low, ..]) if offset < 16 => self.bits_from(low, offset),
            Some([_, high, _]) => self.bits_from(high, offset - 16),
            None => self.int_imm(Kind::LShr, value, offset),
        }
    }

    pub fn pack(&mut self, low: NodeId, high: NodeId) -> NodeId {
        let (low, high) = (self.low_bits(low, 16), self.low_bits(high, 16));
        if high == NodeId::UNDEF || self.with_constant(high, Kind::LShr) == Some((low, 16)) {
            return low;
        }
        match (self.as_constant(low), self.as_constant(high)) {
            _ if low == NodeId::UNDEF => match self.with_constant(high, Kind::LShr) {
                Some((whole, 16)) => whole,
                _ => self.int_imm(Kind::Shl, high, 16),
            },
            (Some(low), Some(high)) => self.constant(low & 0xffff | high << 16),
            (_, Some(0)) => self.int_imm(Kind::And, low, 0xffff),
            (Some(0), _) => self.int_imm(Kind::Shl, high, 16),
            _ => self.pure(Kind::Pack, Ty::I32, &[low, high], Flags::NONE),
        }
    }

    /// A lane-wise hardware operation.
    pub fn valu(&mut self, op: Op, args: &[NodeId]) -> NodeId {
        self.valu_with(op, Valu::NONE, args)
    }

    pub fn valu_with(&mut self, op: Op, mods: Valu, args: &[NodeId]) -> NodeId {
        self.pure(Kind::Valu(op, mods), Ty::of(op.defs()[0].ty), args, Flags::NONE)
    }

    /// The bits of `set` where the mask has ones, and those of `clear` elsewhere.
    pub fn blend(&mut self, mask: u32, set: NodeId, clear: NodeId) -> NodeId {
        if self.as_constant(set).or(self.as_constant(clear)).is_some() {
            let (set, clear) =
                (self.int_imm(Kind::And, set, mask), self.int_imm(Kind::And, clear, !mask));
            return self.int(Kind::Or, set, clear);
        }
        let mask = self.constant(mask);
        self.valu(Op::VBfiB32, &[mask, set, clear])
    }

    /// Splits off what constant it can from a sum. With `Flags::NO_UNSIGNED_WRAP`, the two
    /// parts add up to the value without wrapping.
    pub fn split_constant(&mut self, id: NodeId, needed: Flags) -> (NodeId, u32) {
        self.split_within(id, needed, 4)
    }

    fn split_within(&mut self, id: NodeId, needed: Flags, depth: u32) -> (NodeId, u32) {
        let node = self[id];
        let [a, b, _] = node.args;
        let is_sum =
            node.kind == Kind::Add || (node.kind == Kind::Or && node.flags == Flags::NO_WRAP);
        match (node.kind, self.as_constant(b)) {
            (Kind::Const(bits), _) => (NodeId::ZERO, bits),
            _ if depth == 0 || node.ty != Ty::I32 || !node.flags.contains(needed) => (id, 0),
            _ if is_sum => {
                let (a, first) = self.split_within(a, needed, depth - 1);
                let (b, second) = self.split_within(b, needed, depth - 1);
                match first.wrapping_add(second) {
                    0 => (id, 0),
                    sum => (self.int_with(Kind::Add, a, b, needed), sum),
                }
            }
            (Kind::Sub, None) if needed.is_empty() => match self.split_within(a, needed, depth - 1)
            {
                (rest, constant @ 1..) if rest != NodeId::ZERO => {
                    (self.int(Kind::Sub, rest, b), constant)
                }
                _ => (id, 0),
            },
            (Kind::Shl | Kind::Mul, Some(factor)) => {
                match self.split_within(a, needed, depth - 1) {
                    (_, 0) => (id, 0),
                    (rest, constant) => (
                        self.int_with(node.kind, rest, b, needed),
                        evaluate(node.kind, constant, factor),
                    ),
                }
            }
            _ => (id, 0),
        }
    }
}
