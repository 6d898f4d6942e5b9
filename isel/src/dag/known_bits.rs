//! Which bits of a value are known to be zero.

use rgcn_isa::{Op, Valu};

use super::{Dag, Kind, Node, NodeId, Ty};

/// A dword with this many of its lowest bits set.
pub fn low_ones(count: u32) -> u32 {
    u32::MAX.checked_shr(32u32.saturating_sub(count)).unwrap_or(0)
}

/// The zeros of a value that is at most `limit` and a multiple of two to the power of `trailing`.
fn bounded(limit: u64, trailing: u32) -> u32 {
    !low_ones(64 - limit.leading_zeros()) | low_ones(trailing)
}

impl Dag {
    /// The largest unsigned value that a dword can have.
    #[inline]
    pub fn limit(&self, id: NodeId) -> u64 {
        u64::from(!self[id].zeros)
    }

    #[inline]
    pub fn fits(&self, id: NodeId, bits: u32) -> bool {
        self.limit(id) >> bits == 0
    }

    #[inline]
    pub fn trailing_zeros(&self, id: NodeId) -> u32 {
        self[id].zeros.trailing_ones()
    }

    /// Whether a dword is the sign extension of its lowest bits.
    pub fn fits_signed(&self, id: NodeId, bits: u32) -> bool {
        self.signed_width(id, 3) <= bits
    }

    pub(super) fn signed_width(&self, id: NodeId, depth: u32) -> u32 {
        let node = &self[id];
        let of_arg = |index: usize| self.signed_width(node.args[index], depth - 1);
        let width = match node.kind {
            Kind::Const(bits) => 33 - bits.leading_zeros().max(bits.leading_ones()),
            Kind::Field(field) if field.signed => field.width.into(),
            _ if depth == 0 || node.ty != Ty::I32 => 32,
            Kind::AShr => 32 - self.as_constant(node.args[1]).unwrap_or(0),
            Kind::Add | Kind::Sub => of_arg(0).max(of_arg(1)) + 1,
            Kind::Mul => of_arg(0) + of_arg(1),
            Kind::And | Kind::Or | Kind::Xor | Kind::SMin | Kind::SMax => of_arg(0).max(of_arg(1)),
            Kind::Select => of_arg(1).max(of_arg(2)),
            _ => 32,
        };
        width.min(33 - node.zeros.leading_ones()).min(32)
    }

    /// Records that a value is at most `limit`.
    pub fn assume_at_most(&mut self, id: NodeId, limit: u32) {
        self.nodes[id].zeros |= bounded(limit.into(), 0);
    }

    #[inline]
    pub(super) fn known_zeros(&self, node: &Node) -> u32 {
        match (node.kind, node.ty) {
            (Kind::Concat, _) => self[node.args[0]].zeros,
            (_, Ty::I32) => self.integer_zeros(node),
            _ => 0,
        }
    }

    #[inline(never)]
    fn integer_zeros(&self, node: &Node) -> u32 {
        let [a, b, c] = node.args;
        let (zeros_a, zeros_b) = (self[a].zeros, self[b].zeros);
        let (limit_a, limit_b) = (self.limit(a), self.limit(b));
        let (trailing_a, trailing_b) = (self.trailing_zeros(a), self.trailing_zeros(b));
        let both_positive = (zeros_a & zeros_b) >> 31 == 1;
        match (node.kind, self.as_constant(b)) {
            (Kind::And, _) => zeros_a | zeros_b,
            (Kind::Or | Kind::Xor | Kind::UMax, _) => zeros_a & zeros_b,
            (Kind::Add, _) => bounded(limit_a + limit_b, trailing_a.min(trailing_b)),
            (Kind::Sub, _) => low_ones(trailing_a.min(trailing_b)),
            (Kind::Mul, _) => bounded(limit_a * limit_b, trailing_a + trailing_b),
            (Kind::MulHiU, _) => bounded((limit_a * limit_b) >> 32, 0),
            (Kind::Shl, Some(amount)) => zeros_a << amount | low_ones(amount),
            (Kind::Shl, None) => bounded(limit_a << limit_b.min(31), trailing_a),
            (Kind::LShr, Some(amount)) => !(!zeros_a >> amount),
            (Kind::LShr, None) => bounded(limit_a, 0),
            (Kind::AShr, Some(amount)) => (zeros_a as i32 >> amount) as u32,
            (Kind::UMin, _) => bounded(limit_a.min(limit_b), 0) | (zeros_a & zeros_b),
            (Kind::SMin, _) if both_positive => bounded(limit_a.min(limit_b), 0),
            (Kind::SMin, _) => zeros_a & zeros_b,
            (Kind::SMax, _) => (zeros_a & zeros_b) | ((zeros_a | zeros_b) & 1 << 31),
            (Kind::Field(field), _) if !field.signed => {
                zeros_a >> field.offset | !low_ones(field.width.into())
            }
            (Kind::Pack, _) => (zeros_a & 0xffff) | zeros_b << 16,
            (Kind::Select, _) => zeros_b & self[c].zeros,
            (Kind::Escape(_) | Kind::Extract(0), _) if self[a].ty != Ty::Bool => zeros_a,
            (Kind::Valu(Op::VBcntU32B32, _), _) => bounded(32 + limit_b, 0),
            (Kind::Valu(Op::VMbcntLoU32B32 | Op::VMbcntHiU32B32, _), _) => {
                let is_low = matches!(node.kind, Kind::Valu(Op::VMbcntLoU32B32, _));
                bounded(31 + u64::from(is_low && self.target.is_wave64()) + limit_b, 0)
            }
            (Kind::Valu(Op::VBfeU32, _), _) => bounded(limit_a, 0),
            _ => 0,
        }
    }

    /// Whether a value is the lane's place in the wave.
    pub fn is_lane_number(&self, id: NodeId) -> bool {
        let counts_all = |id: NodeId, op: Op| {
            let [lanes, addend, _] = self.matches(id, Kind::Valu(op, Valu::NONE))?;
            (self.as_constant(lanes) == Some(u32::MAX)).then_some(addend)
        };
        let low =
            if self.target.is_wave64() { counts_all(id, Op::VMbcntHiU32B32) } else { Some(id) };
        low.and_then(|low| counts_all(low, Op::VMbcntLoU32B32)) == Some(NodeId::ZERO)
    }
}
