//! Intrinsics that say what one ordinary instruction can, and are read as that instruction.

use crate::{CastOp, Function, Location, Op, Type, Types, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Synonym {
    /// The first operand, with a remark for an optimiser.
    Operand,
    Poison,
    False,
    True,
    /// The size of an object, which is not known: the least or the most, as an operand asks.
    ObjectSize,
    StepVector,
    Reverse,
    Extract,
    Interleave,
    SpliceLeft,
    SpliceRight,
}

impl Synonym {
    pub(super) fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "launder.invariant.group" | "strip.invariant.group" | "ssa.copy" => Self::Operand,
            "annotation" | "ptr.annotation" | "expect.with.probability" => Self::Operand,
            "preserve.static.offset" => Self::Operand,
            "amdgcn.dead" | "invariant.start" => Self::Poison,
            // An address that cannot be identified is null.
            "is.constant" | "returnaddress" | "frameaddress" => Self::False,
            "allow.runtime.check" | "allow.ubsan.check" => Self::True,
            "objectsize" => Self::ObjectSize,
            "stepvector" | "experimental.stepvector" => Self::StepVector,
            "vector.reverse" | "experimental.vector.reverse" => Self::Reverse,
            "vector.extract" | "experimental.vector.extract" => Self::Extract,
            "vector.interleave2" | "experimental.vector.interleave2" => Self::Interleave,
            "vector.splice.left" | "vector.splice" => Self::SpliceLeft,
            "vector.splice.right" => Self::SpliceRight,
            _ => return None,
        })
    }
}

impl Function {
    /// `None` if the operands or the type do not suit the intrinsic.
    pub(crate) fn add_synonym(
        &mut self,
        types: &Types,
        synonym: Synonym,
        ty: Type,
        operands: &[Value],
        location: Location,
    ) -> Option<Value> {
        let bits = types.scalar_bits(ty);
        let ones = (1..=64).contains(&bits).then(|| u64::MAX >> (64 - bits));
        let scalar_ones = ones.filter(|_| !types.is_vector(ty));
        let value = match synonym {
            Synonym::Operand => *operands.first()?,
            Synonym::Poison => self.add(Op::Poison, ty, &[], Location::NONE),
            Synonym::False => self.add_constant(ty, scalar_ones.and(Some(0))?),
            Synonym::True => self.add_constant(ty, scalar_ones?),
            Synonym::ObjectSize => {
                let wants_least = self.constant(*operands.get(1)?)? != 0;
                self.add_constant(ty, scalar_ones.map(|most| if wants_least { 0 } else { most })?)
            }
            Synonym::StepVector => {
                let ones = ones.filter(|_| types.is_vector(ty))?;
                let lanes = 0..u64::from(types.lanes(ty));
                let steps: Vec<_> =
                    lanes.map(|lane| self.add_constant(types.scalar(ty), lane & ones)).collect();
                self.add(Op::Aggregate, ty, &steps, Location::NONE)
            }
            _ => return self.add_permutation(types, synonym, ty, operands, location),
        };
        let copy = if synonym == Synonym::Operand { Op::Cast(CastOp::Bitcast) } else { Op::Freeze };
        Some(self.add(copy, ty, &[value], location))
    }

    fn add_permutation(
        &mut self,
        types: &Types,
        synonym: Synonym,
        ty: Type,
        operands: &[Value],
        location: Location,
    ) -> Option<Value> {
        let first = *operands.first()?;
        let (length, count) = (u64::from(types.lanes(self.ty(first))), u64::from(types.lanes(ty)));
        let second = match synonym {
            Synonym::Reverse | Synonym::Extract => first,
            _ => *operands.get(1)?,
        };
        let place = self.signed_constant(*operands.last()?, types);
        let start = match synonym {
            Synonym::Extract => {
                u64::try_from(place?).ok().filter(|start| start + count <= length)?
            }
            Synonym::SpliceLeft if place? >= 0 => place?.unsigned_abs(),
            Synonym::SpliceLeft | Synonym::SpliceRight => {
                length.checked_sub(place?.unsigned_abs())?
            }
            _ => 0,
        };
        let source = |lane: u64| match synonym {
            Synonym::Reverse => length.checked_sub(lane + 1),
            Synonym::Interleave => Some(lane % 2 * length + lane / 2),
            _ => Some(start + lane),
        };
        let mask: Vec<u64> = (0..count).map(source).collect::<Option<_>>()?;
        let shuffle = self.add(Op::Shuffle, ty, &[first, second], location);
        self.set_words(shuffle, &mask);
        Some(shuffle)
    }
}
