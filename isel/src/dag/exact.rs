//! Singles whose form makes a rewrite exact, so that it needs no flags.

use rgcn_isa::{Op, Valu};

use super::{Dag, Kind, NodeId, Ty};

/// A moderate value is at most this far from 1, in powers of two. So no product of two is near the
/// ends of the range.
const MODERATE: i32 = 40;
const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS;

/// What is known about a single that is finite and not zero.
#[derive(Clone, Copy)]
struct Shape {
    /// How many bits it adds to the mantissa of a product: none for a power of two.
    bits: u32,
    /// Its magnitude lies between these powers of two.
    least: i32,
    most: i32,
}

impl Shape {
    const ANY: Self = Self { bits: MANTISSA_BITS, least: -149, most: 128 };

    fn of_constant(bits: u32) -> Self {
        let exponent = (bits >> 23 & 0xff) as i32 - 127;
        match (bits << 1, (bits | 1 << 23).trailing_zeros()) {
            (0, _) => Self { bits: 0, least: 0, most: 0 },
            (_, 23) => Self { bits: 0, least: exponent, most: exponent },
            (_, zeros) => Self { bits: MANTISSA_BITS - zeros, least: exponent, most: exponent + 1 },
        }
    }

    fn is_moderate(self) -> bool {
        self.least >= -MODERATE && self.most <= MODERATE
    }
}

impl Dag {
    /// Whether adding `addend` to a product gives the same whether or not the product is rounded first.
    #[inline]
    pub fn fuses_exactly(&self, product: NodeId, addend: NodeId) -> bool {
        let [a, b, _] = self[product].args;
        let is_plain = |id: NodeId| matches!(self[id].kind, Kind::FAdd | Kind::FMul | Kind::Fma);
        !(is_plain(a) && is_plain(b)) && self.rounds_alike(a, b, addend)
    }

    /// Whether a single is never negative zero, nor so near it that its half would be.
    pub fn avoids_negative_zero(&self, id: NodeId) -> bool {
        match self[id].kind {
            Kind::Valu(op, _) => matches!(op, Op::VCvtF32U32 | Op::VCvtF32I32),
            Kind::FAdd => self.is_moderate_constant(self[id].args[1]),
            _ => false,
        }
    }

    fn is_moderate_constant(&self, id: NodeId) -> bool {
        self.as_constant(id)
            .is_some_and(|bits| bits << 1 != 0 && Shape::of_constant(bits).is_moderate())
    }

    fn rounds_alike(&self, a: NodeId, b: NodeId, addend: NodeId) -> bool {
        let (a, b) = (self.shape(a, 2), self.shape(b, 2));
        // A product that overflows or underflows does the same to a moderate constant, rounded or not.
        let hides_range = || self.is_moderate_constant(addend);
        let may_shrink = a.least < 0 && b.least < 0 && a.least + b.least < -126;
        let may_grow = a.most > 0 && b.most > 0 && a.most + b.most > 127;
        a.bits + b.bits <= MANTISSA_BITS && (!(may_shrink || may_grow) || hides_range())
    }

    fn shape(&self, id: NodeId, depth: u32) -> Shape {
        let node = &self[id];
        let integer =
            |bits: u32| Shape { bits: bits.min(MANTISSA_BITS), least: 0, most: bits as i32 };
        match node.kind {
            Kind::Const(bits) if bits << 1 == 0 || f32::from_bits(bits).is_normal() => {
                Shape::of_constant(bits)
            }
            Kind::Select if depth > 0 => {
                let [a, b] = [1, 2].map(|index| self.shape(node.args[index], depth - 1));
                Shape {
                    bits: a.bits.max(b.bits),
                    least: a.least.min(b.least),
                    most: a.most.max(b.most),
                }
            }
            _ if node.ty != Ty::F32 => Shape::ANY,
            Kind::FNeg | Kind::FAbs if depth > 0 => self.shape(node.args[0], depth - 1),
            Kind::Clamp | Kind::Valu(Op::VFractF32 | Op::VSinF32 | Op::VCosF32, _) => {
                Shape { most: 1, ..Shape::ANY }
            }
            Kind::Valu(Op::VFloorF32 | Op::VCeilF32 | Op::VTruncF32 | Op::VRndneF32, _) => {
                Shape { least: 0, ..Shape::ANY }
            }
            Kind::Valu(Op::VCvtF32F16, Valu::NONE) => Shape { bits: 11, least: -24, most: 16 },
            Kind::Valu(Op::VCvtF32U32, _) => integer(64 - self.limit(node.args[0]).leading_zeros()),
            Kind::Valu(Op::VCvtF32I32, _) => integer(self.signed_width(node.args[0], 3)),
            _ => Shape::ANY,
        }
    }
}
