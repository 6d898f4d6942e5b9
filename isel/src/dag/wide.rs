//! Constructors of 64-bit integer nodes. Whatever can be done in halves is.

use rgcn_isa::{Op, Valu};

use super::{Dag, Flags, Kind, NodeId, Ty};

impl Dag {
    pub fn pair(&mut self, low: NodeId, high: NodeId) -> NodeId {
        self.join(&[low, high])
    }

    pub fn halves(&mut self, id: NodeId) -> (NodeId, NodeId) {
        (self.dword(id, 0), self.dword(id, 1))
    }

    pub fn constant64(&mut self, bits: u64) -> NodeId {
        let (low, high) = (self.constant(bits as u32), self.constant((bits >> 32) as u32));
        self.pair(low, high)
    }

    /// The bits of a constant of one or two dwords.
    #[inline(always)]
    pub fn constant_bits(&self, id: NodeId) -> Option<u64> {
        match self[id].kind {
            Kind::Const(bits) => Some(bits.into()),
            Kind::Concat => self.constant_pair(id),
            _ => None,
        }
    }

    fn constant_pair(&self, id: NodeId) -> Option<u64> {
        let [low, high, _] = self[id].args;
        Some(u64::from(self.as_constant(high)?) << 32 | u64::from(self.as_constant(low)?))
    }

    pub fn widen(&mut self, value: NodeId, signed: bool) -> NodeId {
        let high = if signed { self.int_imm(Kind::AShr, value, 31) } else { NodeId::ZERO };
        self.pair(value, high)
    }

    /// The dword that a 64-bit value extends.
    pub fn narrowed(&self, id: NodeId, signed: bool) -> Option<NodeId> {
        let [low, high, _] = self.matches(id, Kind::Concat)?;
        let extends = match high {
            NodeId::ZERO => !signed || self.fits(low, 31),
            _ if !signed => false,
            _ => match (self.as_constant(low), self.as_constant(high)) {
                (Some(low), Some(high)) => high == u32::MAX && low >> 31 == 1,
                _ => self.with_constant(high, Kind::AShr) == Some((low, 31)),
            },
        };
        extends.then_some(low)
    }

    /// An addition, subtraction, multiplication, bitwise operation or shift. The amount of a
    /// shift is one dword.
    pub fn int64(&mut self, kind: Kind, a: NodeId, b: NodeId) -> NodeId {
        match kind {
            Kind::Add => self.add64(a, b),
            Kind::Sub => match self.constant_bits(b) {
                Some(constant) => self.add64_imm(a, constant.wrapping_neg()),
                None => self.pure(Kind::Sub, Ty::I64, &[a, b], Flags::NONE),
            },
            Kind::Mul => self.mul64(a, b),
            Kind::Shl | Kind::LShr | Kind::AShr => self.shift64(kind, a, b),
            _ => self.map_dwords([a, b], |dag, [a, b]| dag.int(kind, a, b)),
        }
    }

    pub fn add64_imm(&mut self, a: NodeId, constant: u64) -> NodeId {
        if constant == 0 {
            return a;
        }
        let constant = self.constant64(constant);
        self.add64(a, constant)
    }

    /// A 64-bit value without the constant that was last added to it.
    pub fn split_constant64(&self, id: NodeId) -> (NodeId, u64) {
        let sum = self.matches(id, Kind::Add);
        sum.and_then(|[a, b, _]| Some((a, self.constant_bits(b)?))).unwrap_or((id, 0))
    }

    fn add64(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match (self.constant_bits(a), self.constant_bits(b), self.split_constant64(a)) {
            (Some(a), Some(b), _) => return self.constant64(a.wrapping_add(b)),
            (Some(_), None, _) => return self.add64(b, a),
            (_, Some(0), _) => return a,
            (_, Some(second), (base, first @ 1..)) => {
                return self.add64_imm(base, first.wrapping_add(second));
            }
            _ => {}
        }
        let are_narrow = self.narrowed(a, false).and(self.narrowed(b, false)).is_some();
        if are_narrow && self.limit(a) + self.limit(b) <= u32::MAX.into() {
            return self.map_dwords([a, b], |dag, [a, b]| dag.int(Kind::Add, a, b));
        }
        self.pure(Kind::Add, Ty::I64, &[a, b], Flags::NONE)
    }

    fn mul64(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match (self.constant_bits(a), self.constant_bits(b)) {
            (Some(_), None) => return self.mul64(b, a),
            (_, Some(u64::MAX)) => {
                let zero = self.constant64(0);
                return self.int64(Kind::Sub, zero, a);
            }
            (_, Some(factor)) if factor.is_power_of_two() => {
                let amount = self.constant(factor.trailing_zeros());
                return self.shift64(Kind::Shl, a, amount);
            }
            _ => {}
        }
        if let (Some(a), Some(b)) = (self.narrowed(a, true), self.narrowed(b, true)) {
            return self.full_product(a, b, !(self.fits(a, 31) && self.fits(b, 31)));
        }

        let ((a_low, a_high), (b_low, b_high)) = (self.halves(a), self.halves(b));
        let product = self.full_product(a_low, b_low, false);
        let (low, mut high) = self.halves(product);
        for (x, y) in [(a_low, b_high), (a_high, b_low)] {
            let cross = self.int(Kind::Mul, x, y);
            high = self.int(Kind::Add, high, cross);
        }
        self.pair(low, high)
    }

    /// All 64 bits of the product of two dwords.
    pub fn full_product(&mut self, a: NodeId, b: NodeId, signed: bool) -> NodeId {
        let is_constant = self.as_constant(a).and(self.as_constant(b)).is_some();
        let is_short =
            (self.fits(a, 24) && self.fits(b, 24)) || self.limit(a) * self.limit(b) < 1 << 31;
        let op = if signed { Op::VMadI64I32 } else { Op::VMadU64U32 };
        if !is_constant && !is_short && self.target.has(op) {
            let zero = self.constant64(0);
            return self.valu_with(op, Valu::NONE, &[a, b, zero]);
        }
        let low = self.int(Kind::Mul, a, b);
        let high = self.int(if signed { Kind::MulHiS } else { Kind::MulHiU }, a, b);
        self.pair(low, high)
    }

    fn shift64(&mut self, kind: Kind, a: NodeId, amount: NodeId) -> NodeId {
        let amount = self.low_bits(amount, 6);
        let Some(count) = self.as_constant(amount).map(|count| count % 64) else {
            return self.pure(kind, Ty::I64, &[a, amount], Flags::NONE);
        };
        if let Some(bits) = self.constant_bits(a) {
            return self.constant64(match kind {
                Kind::Shl => bits << count,
                Kind::LShr => bits >> count,
                _ => (bits as i64 >> count) as u64,
            });
        }

        let (low, high) = self.halves(a);
        match (kind, count) {
            (_, 0) => a,
            (Kind::Shl, 32..) => {
                let high = self.int_imm(kind, low, count - 32);
                self.pair(NodeId::ZERO, high)
            }
            (_, 32..) => {
                let low = self.int_imm(kind, high, count - 32);
                self.widen(low, kind == Kind::AShr)
            }
            _ if high == NodeId::ZERO && (kind != Kind::Shl || self.fits(low, 32 - count)) => {
                let low =
                    self.int_imm(if kind == Kind::Shl { kind } else { Kind::LShr }, low, count);
                self.pair(low, high)
            }
            _ => {
                let amount = self.constant(count);
                self.pure(kind, Ty::I64, &[a, amount], Flags::NONE)
            }
        }
    }
}
