//! Integer products on the vector unit, where the full multiplier takes four times as long as a shift.

use rgcn_isa::{Op, Valu};
use rgcn_mir::{Operand, OperandFlags};

use super::Selector;
use super::valu::Source;
use crate::dag::{Field, Kind, NodeId, Ty};

/// A product with a constant that has two bits set, as `(value << spread) + value << shift`.
#[derive(Clone, Copy)]
struct Sparse {
    value: NodeId,
    spread: u32,
    shift: u32,
}

impl Selector<'_> {
    /// Whether a product needs only the fast 24-bit multiplier, and then whether that is signed.
    pub(super) fn short_product(&self, a: NodeId, b: NodeId) -> Option<bool> {
        if self.dag.fits(a, 24) && self.dag.fits(b, 24) {
            return Some(false);
        }
        (self.dag.fits_signed(a, 24) && self.dag.fits_signed(b, 24)).then_some(true)
    }

    /// A factor without the extension that the 24-bit multiplier does anyway.
    pub(super) fn factor24(&self, id: NodeId, signed: bool) -> NodeId {
        let is_extension = match signed {
            true => self.dag[id].kind == Kind::Field(Field { offset: 0, width: 24, signed }),
            false => {
                self.dag.with_constant(id, Kind::And).is_some_and(|(_, mask)| mask == 0xff_ffff)
            }
        };
        if is_extension { self.dag[id].args[0] } else { id }
    }

    /// A 32-bit multiply and add, as the low half of a 64-bit one, which takes no longer.
    pub(super) fn select_long_mad(&mut self, id: NodeId) -> bool {
        let [a, b, _] = self.dag[id].args;
        let is_candidate = self.target.has_null_register();
        let Some([x, y, addend]) = self.three_of(Kind::Mul, Ty::I32, a, b).filter(|_| is_candidate)
        else {
            return false;
        };
        let unused = self.temporary(self.vector_bank()).with(OperandFlags::JOINED);
        let results = [self.result(id, 0), unused];
        self.valu(
            Op::VMadU64U32,
            &results,
            None,
            &[x.into(), y.into(), Source::Low(addend)],
            Valu::NONE,
        );
        true
    }

    fn as_sparse(&self, a: NodeId, b: NodeId) -> Option<Sparse> {
        let factor = self.dag.as_constant(b).filter(|factor| factor.count_ones() == 2)?;
        let shift = factor.trailing_zeros();
        self.short_product(a, b).is_none().then(|| Sparse {
            value: a,
            spread: factor.ilog2() - shift,
            shift,
        })
    }

    fn spread_into(&mut self, result: Operand, Sparse { value, spread, .. }: Sparse) {
        self.shift_and_add(result, value.into(), spread, value);
    }

    fn shift_and_add(&mut self, result: Operand, value: Source, shift: u32, addend: NodeId) {
        if self.target.has(Op::VLshlAddU32) {
            return self.valu32(Op::VLshlAddU32, result, &[value, shift.into(), addend.into()]);
        }
        let shifted = if shift == 0 {
            value
        } else {
            self.valu_temporary(Op::VLshlrevB32, &[shift.into(), value]).into()
        };
        self.valu32(self.vector_add_op(), result, &[addend.into(), shifted]);
    }

    /// Makes a product without the full multiplier, or with one use of it where there were two.
    pub(super) fn select_product(&mut self, id: NodeId) -> bool {
        let [a, b, _] = self.dag[id].args;
        let result = self.result(id, 0);
        if let Some(sparse) = self.as_sparse(a, b) {
            if sparse.shift == 0 {
                self.spread_into(result, sparse);
            } else {
                let odd = self.temporary(self.vector_bank());
                self.spread_into(odd, sparse);
                self.valu32(Op::VLshlrevB32, result, &[sparse.shift.into(), odd.into()]);
            }
            return true;
        }

        let (mut value, mut factors) = (id, smallvec::SmallVec::<[NodeId; 4]>::new());
        while let Some([x, y, _]) =
            if value == id { Some([a, b, b]) } else { self.foldable(value, Kind::Mul, Ty::I32) }
            && (self.is_scalar(x) || self.is_scalar(y))
            && self.short_product(x, y).is_none()
        {
            let (scalar, rest) = if self.is_scalar(x) { (x, y) } else { (y, x) };
            factors.push(scalar);
            value = rest;
        }
        let [first, ref others @ ..] = factors[..] else { return false };
        if others.is_empty() {
            return false;
        }
        let mut product = self.value(first, 0);
        for &factor in others {
            let factor = self.value(factor, 0);
            product = self.salu_temporary(Op::SMulI32, &[product, factor]);
        }
        self.valu32(Op::VMulLoU32, result, &[product.into(), value.into()]);
        true
    }

    /// Adds a sparse product with shifts.
    pub(super) fn select_scaled_sum(&mut self, id: NodeId) -> bool {
        let [a, b, _] = self.dag[id].args;
        let found = self.three_of(Kind::Mul, Ty::I32, a, b);
        let Some((sparse, addend)) =
            found.and_then(|[x, y, addend]| Some((self.as_sparse(x, y)?, addend)))
        else {
            return false;
        };
        let (odd, result) = (self.temporary(self.vector_bank()), self.result(id, 0));
        self.spread_into(odd, sparse);
        self.shift_and_add(result, odd.into(), sparse.shift, addend);
        true
    }
}
