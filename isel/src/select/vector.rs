//! Selection of integer arithmetic on the vector unit.

use rgcn_isa::{Op, Select, Valu};
use rgcn_mir::Operand;

use super::Selector;
use super::valu::Source;
use crate::dag::{Field, Kind, NodeId, Ty};

/// An operation, the operation of one of its arguments, and the instruction that does both.
const FUSIONS: [(Kind, Kind, Op); 15] = [
    (Kind::Add, Kind::Shl, Op::VLshlAddU32),
    (Kind::Add, Kind::Add, Op::VAdd3U32),
    (Kind::Add, Kind::Xor, Op::VXadU32),
    (Kind::Or, Kind::Shl, Op::VLshlOrB32),
    (Kind::Or, Kind::And, Op::VAndOrB32),
    (Kind::Or, Kind::Or, Op::VOr3B32),
    (Kind::Xor, Kind::Xor, Op::VXor3B32),
    (Kind::UMin, Kind::UMin, Op::VMin3U32),
    (Kind::UMax, Kind::UMax, Op::VMax3U32),
    (Kind::SMin, Kind::SMin, Op::VMin3I32),
    (Kind::SMax, Kind::SMax, Op::VMax3I32),
    (Kind::UMin, Kind::UMax, Op::VMaxminU32),
    (Kind::UMax, Kind::UMin, Op::VMinmaxU32),
    (Kind::SMin, Kind::SMax, Op::VMaxminI32),
    (Kind::SMax, Kind::SMin, Op::VMinmaxI32),
];

impl Selector<'_> {
    pub(super) fn select_vector(&mut self, id: NodeId) {
        let node = &self.dag[id];
        let [a, b, _] = node.args;
        match node.kind {
            Kind::Valu(Op::VMadU64U32 | Op::VMadI64I32, _) if self.state(id).wanted < 3 => {
                let high = if node.kind == Kind::Valu(Op::VMadU64U32, Valu::NONE) {
                    Kind::MulHiU
                } else {
                    Kind::MulHiS
                };
                let index = self.state(id).wanted as u8 - 1;
                let result = self.result(id, index);
                self.vector_binary(if index == 0 { Kind::Mul } else { high }, result, a, b);
            }
            Kind::Valu(Op::VCvtF32U32 | Op::VCvtF32I32, _) if self.select_byte_conversion(id) => {}
            Kind::Valu(Op::VCvtF16F32, _)
                if self.dag[a].ty == Ty::F32
                    && self.can_fold(a)
                    && !self.fuses(a)
                    && self.select_mixed(Op::VFmaMixloF16, a, id, Valu::NONE) => {}
            Kind::Valu(op, mods) => self.valu_for(id, op, self.dag.args(id), mods),
            _ if node.ty == Ty::I64 => self.select_vector64(id),
            Kind::Field(Field { offset, width, signed }) => {
                let result = self.result(id, 0);
                let sources = [a.into(), u32::from(offset).into(), u32::from(width).into()];
                self.valu32(if signed { Op::VBfeI32 } else { Op::VBfeU32 }, result, &sources);
            }
            Kind::Pack => self.select_pack(id),
            Kind::Add | Kind::Sub if self.select_with_carry(id) => {}
            Kind::Mul if self.select_product(id) => {}
            kind => match self.fusion_of(kind, a, b) {
                Some((op, args)) => self.valu_for(id, op, &args, Valu::NONE),
                None if kind == Kind::Add
                    && (self.select_scaled_sum(id) || self.select_long_mad(id)) => {}
                None => {
                    let result = self.result(id, 0);
                    self.vector_binary(kind, result, a, b);
                }
            },
        }
    }

    fn select_byte_conversion(&mut self, id: NodeId) -> bool {
        const OPS: [Op; 4] =
            [Op::VCvtF32Ubyte0, Op::VCvtF32Ubyte1, Op::VCvtF32Ubyte2, Op::VCvtF32Ubyte3];
        let Some((whole, select, false)) = self.as_select(self.dag[id].args[0]) else {
            return false;
        };
        let Some(&op) = OPS.get(select as usize).filter(|_| select != Select::Dword) else {
            return false;
        };
        self.valu_for(id, op, &[whole], Valu::NONE);
        true
    }

    /// The three-source instruction that does the work of an argument too.
    fn fusion_of(&self, kind: Kind, a: NodeId, b: NodeId) -> Option<(Op, [NodeId; 3])> {
        if !self.can_fold(a) && !self.can_fold(b) {
            return None;
        }
        let special = match kind {
            Kind::Add => self.three_of(Kind::Mul, Ty::I32, a, b).and_then(|args| {
                let signed = self.short_product(args[0], args[1])?;
                Some((
                    if signed { Op::VMadI32I24 } else { Op::VMadU32U24 },
                    [self.factor24(args[0], signed), self.factor24(args[1], signed), args[2]],
                ))
            }),
            Kind::Shl => {
                self.foldable(a, Kind::Add, Ty::I32).map(|[x, y, _]| (Op::VAddLshlU32, [x, y, b]))
            }
            Kind::Or => self.as_blend(a, b).or_else(|| self.as_blend(b, a)),
            Kind::Xor => self.as_xor_blend(a, b).or_else(|| self.as_xor_blend(b, a)),
            Kind::And => [(a, b), (b, a)].into_iter().find_map(|(kept, mask)| {
                let mask = self.complemented(mask).filter(|_| !self.is_scalar(mask))?;
                Some((Op::VBfiB32, [mask, NodeId::ZERO, kept]))
            }),
            Kind::SMin | Kind::SMax | Kind::UMin | Kind::UMax => self.as_median(kind, a, b),
            _ => None,
        };
        let general = || {
            let mut rows = FUSIONS.iter().filter(|row| row.0 == kind && self.target.has(row.2));
            rows.find_map(|&(_, inner, op)| Some((op, self.three_of(inner, Ty::I32, a, b)?)))
        };
        special.filter(|found| self.target.has(found.0)).or_else(general)
    }

    /// `(set & mask) | (clear & !mask)`.
    fn as_blend(&self, a: NodeId, b: NodeId) -> Option<(Op, [NodeId; 3])> {
        let [a0, a1, _] = self.foldable(a, Kind::And, Ty::I32)?;
        let [b0, b1, _] = self.foldable(b, Kind::And, Ty::I32)?;
        let are_opposite = |mask: NodeId, other: NodeId| match (
            self.dag.as_constant(mask),
            self.dag.as_constant(other),
        ) {
            (Some(mask), Some(other)) => mask == !other,
            _ => self.dag.with_constant(other, Kind::Xor) == Some((mask, u32::MAX)),
        };
        let mut orders =
            [[a1, a0, b1, b0], [a1, a0, b0, b1], [a0, a1, b1, b0], [a0, a1, b0, b1]].into_iter();
        let [mask, set, _, clear] = orders.find(|order| are_opposite(order[0], order[2]))?;
        Some((Op::VBfiB32, [mask, set, clear]))
    }

    /// `((set ^ clear) & mask) ^ clear`.
    fn as_xor_blend(&self, masked: NodeId, clear: NodeId) -> Option<(Op, [NodeId; 3])> {
        let [a, b, _] = self.foldable(masked, Kind::And, Ty::I32)?;
        [(a, b), (b, a)].into_iter().find_map(|(difference, mask)| {
            let [x, y, _] = self.dag.matches(difference, Kind::Xor)?;
            let set = if x == clear { y } else { (y == clear).then_some(x)? };
            Some((Op::VBfiB32, [mask, set, clear]))
        })
    }

    /// A value kept between two constants.
    fn as_median(&self, kind: Kind, a: NodeId, b: NodeId) -> Option<(Op, [NodeId; 3])> {
        let (inner, op) = match kind {
            Kind::SMin => (Kind::SMax, Op::VMed3I32),
            Kind::SMax => (Kind::SMin, Op::VMed3I32),
            Kind::UMin => (Kind::UMax, Op::VMed3U32),
            _ => (Kind::UMin, Op::VMed3U32),
        };
        let [value, first, _] = self.foldable(a, inner, Ty::I32)?;
        let [low, high] =
            if matches!(kind, Kind::SMin | Kind::UMin) { [first, b] } else { [b, first] };
        let (low_bits, high_bits) = (self.dag.as_constant(low)?, self.dag.as_constant(high)?);
        let is_ordered = if op == Op::VMed3I32 {
            low_bits as i32 <= high_bits as i32
        } else {
            low_bits <= high_bits
        };
        is_ordered.then_some((op, [value, low, high]))
    }

    /// Adds or subtracts a boolean as a carry.
    fn select_with_carry(&mut self, id: NodeId) -> bool {
        let node = &self.dag[id];
        let [a, b, _] = node.args;
        let as_carry = |value: NodeId, flag: NodeId| {
            let [condition, set, clear] = self.foldable(flag, Kind::Select, Ty::I32)?;
            let [set, clear] = [self.dag.as_constant(set)?, self.dag.as_constant(clear)?]
                .map(|step| if node.kind == Kind::Add { step } else { step.wrapping_neg() });
            let (op, constant) = match set.wrapping_sub(clear) {
                1 => (Op::VAddCoCiU32, clear),
                u32::MAX => (Op::VSubrevCoCiU32, clear.wrapping_neg()),
                _ => return None,
            };
            Some((op, [constant.into(), value.into(), condition.into()]))
        };
        let found = as_carry(a, b).or_else(|| as_carry(b, a).filter(|_| node.kind == Kind::Add));
        let Some((op, sources)) = found else { return false };
        let result = self.result(id, 0);
        self.valu32(op, result, &sources);
        true
    }

    pub(super) fn vector_add_op(&self) -> Op {
        if self.target.has(Op::VAddNcU32) { Op::VAddNcU32 } else { Op::VAddCoU32 }
    }

    pub(super) fn vector_sub_op(&self) -> Op {
        if self.target.has(Op::VSubNcU32) { Op::VSubNcU32 } else { Op::VSubCoU32 }
    }

    fn vector_binary(&mut self, kind: Kind, result: Operand, a: NodeId, b: NodeId) {
        let constant = self.dag.as_constant(b);
        let op = match kind {
            Kind::Add => self.vector_add_op(),
            Kind::Sub => self.vector_sub_op(),
            Kind::Mul => match self.short_product(a, b) {
                Some(signed) => {
                    let factors = [a, b].map(|factor| self.factor24(factor, signed).into());
                    return self.valu32(
                        if signed { Op::VMulI32I24 } else { Op::VMulU32U24 },
                        result,
                        &factors,
                    );
                }
                None => Op::VMulLoU32,
            },
            Kind::MulHiU if self.short_product(a, b) == Some(false) => Op::VMulHiU32U24,
            Kind::MulHiU => Op::VMulHiU32,
            Kind::MulHiS => Op::VMulHiI32,
            Kind::And => Op::VAndB32,
            Kind::Or => Op::VOrB32,
            Kind::Xor if constant == Some(u32::MAX) => {
                return self.valu32(Op::VNotB32, result, &[a.into()]);
            }
            Kind::Xor => Op::VXorB32,
            Kind::UMin => Op::VMinU32,
            Kind::UMax => Op::VMaxU32,
            Kind::SMin => Op::VMinI32,
            Kind::SMax => Op::VMaxI32,
            Kind::Shl => return self.valu32(Op::VLshlrevB32, result, &[b.into(), a.into()]),
            Kind::LShr => return self.valu32(Op::VLshrrevB32, result, &[b.into(), a.into()]),
            Kind::AShr => return self.valu32(Op::VAshrrevI32, result, &[b.into(), a.into()]),
            _ => unreachable!("{kind:?} is not integer arithmetic"),
        };
        self.valu32(op, result, &[a.into(), b.into()]);
    }

    fn select_pack(&mut self, id: NodeId) {
        let [low, high, _] = self.dag[id].args;
        let result = self.result(id, 0);
        let is_float = |half: NodeId| self.dag.is_canonical(Ty::F16, half);
        if self.target.has(Op::VPackB32F16) && is_float(low) && is_float(high) {
            return self.valu32(Op::VPackB32F16, result, &[low.into(), high.into()]);
        }
        if self.target.has(Op::VLshlOrB32)
            && self.dag.fits(low, 16)
            && self.half(low).0 == low
            && !self.half(high).1
        {
            return self.valu32(Op::VLshlOrB32, result, &[high.into(), 16.into(), low.into()]);
        }
        if self.target.has(Op::VPermB32) {
            let ((low, low_is_high), (high, high_is_high)) = (self.half(low), self.half(high));
            let bytes = 0x0504_0100
                + 0x0202 * u32::from(low_is_high)
                + 0x0202_0000 * u32::from(high_is_high);
            return self.valu32(Op::VPermB32, result, &[high.into(), low.into(), bytes.into()]);
        }
        let high = self.valu_temporary(Op::VLshlrevB32, &[16.into(), high.into()]);
        match self.dag.fits(low, 16) {
            true => self.valu32(Op::VOrB32, result, &[low.into(), high.into()]),
            false => self.valu32(Op::VBfiB32, result, &[0xffff.into(), low.into(), high.into()]),
        }
    }

    fn select_vector64(&mut self, id: NodeId) {
        let node = &self.dag[id];
        let [a, b, _] = node.args;
        let results = [self.result(id, 0), self.result(id, 1)];
        let count = self.dag.as_constant(b);
        let (reversed, plain) = match node.kind {
            Kind::Add | Kind::Sub if self.state(id).wanted == 1 => {
                return self.vector_binary(node.kind, results[0], a, b);
            }
            Kind::Add if self.select_mad64(id, a, b) || self.select_mad64(id, b, a) => return,
            Kind::Add | Kind::Sub => {
                let (a, b) =
                    ([self.value(a, 0), self.value(a, 1)], [self.value(b, 0), self.value(b, 1)]);
                return self.vector_add64(node.kind, results, a, b);
            }
            Kind::Shl if count.is_some() && self.state(id).wanted == 1 => {
                return self.valu32(Op::VLshlrevB32, results[0], &[b.into(), Source::Dword(a, 0)]);
            }
            Kind::LShr | Kind::AShr if count.is_some() && self.state(id).wanted == 1 => {
                return self.valu32(
                    Op::VAlignbitB32,
                    results[0],
                    &[Source::Dword(a, 1), Source::Dword(a, 0), b.into()],
                );
            }
            Kind::Shl => (Op::VLshlrevB64, Op::VLshlB64),
            Kind::LShr => (Op::VLshrrevB64, Op::VLshrB64),
            _ => (Op::VAshrrevI64, Op::VAshrI64),
        };
        match self.target.has(reversed) {
            true => self.valu_for(id, reversed, &[b, a], Valu::NONE),
            false => self.valu_for(id, plain, &[a, b], Valu::NONE),
        }
    }

    /// Adds a product of dwords, or an extended dword that is shifted, in one instruction.
    fn select_mad64(&mut self, id: NodeId, term: NodeId, addend: NodeId) -> bool {
        let [a, b, _] = self.dag[term].args;
        let (op, factors): (Op, [Source; 2]) = match (self.dag[term].kind, self.dag.as_constant(b))
        {
            _ if self.is_scalar(term) => return false,
            (Kind::Valu(op @ (Op::VMadU64U32 | Op::VMadI64I32), _), _) if self.can_fold(term) => {
                (op, [a.into(), b.into()])
            }
            (Kind::Shl, Some(amount @ ..31))
                if self.facts[term].uses <= 2 && self.target.has_global() =>
            {
                match (self.dag.narrowed(a, false), self.dag.narrowed(a, true)) {
                    (Some(index), _) => (Op::VMadU64U32, [index.into(), (1 << amount).into()]),
                    (_, Some(index)) => (Op::VMadI64I32, [index.into(), (1 << amount).into()]),
                    _ => return false,
                }
            }
            _ => return false,
        };
        let results = self.results(id);
        self.valu(op, &results, None, &[factors[0], factors[1], addend.into()], Valu::NONE);
        true
    }

    pub(super) fn vector_add64(
        &mut self,
        kind: Kind,
        results: [Operand; 2],
        a: [Operand; 2],
        b: [Operand; 2],
    ) {
        let (low, high) = if kind == Kind::Add {
            (Op::VAddCoU32, Op::VAddCoCiU32)
        } else {
            (Op::VSubCoU32, Op::VSubCoCiU32)
        };
        let carry = self.function.new_mask();
        self.valu(low, &results[..1], Some(carry), &[a[0].into(), b[0].into()], Valu::NONE);
        self.valu32(high, results[1], &[a[1].into(), b[1].into(), Source::Mask(carry)]);
    }
}
