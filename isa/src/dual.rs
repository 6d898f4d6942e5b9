//! Dual issue (VOPD): which operations can share an instruction, and on what terms.

use crate::{File, Form, Generation, Illegal, Inst, Mods, Op, Operand, Props, Target, Type};

/// By opcode. Those from `Y_ONLY` can only be the second half.
#[rustfmt::skip]
const DUAL_OPS: [Option<Op>; 19] = [
    Some(Op::VFmacF32), Some(Op::VFmaakF32), Some(Op::VFmamkF32), Some(Op::VMulF32),
    Some(Op::VAddF32), Some(Op::VSubF32), Some(Op::VSubrevF32), Some(Op::VMulLegacyF32),
    Some(Op::VMovB32), Some(Op::VCndmaskB32), Some(Op::VMaxF32), Some(Op::VMinF32),
    Some(Op::VDot2cF32F16), Some(Op::VDot2accF32Bf16), None, None,
    Some(Op::VAddNcU32), Some(Op::VLshlrevB32), Some(Op::VAndB32),
];
const Y_ONLY: u8 = 16;

static NUMBERS: [Option<u8>; Op::COUNT] = {
    let mut numbers = [None; Op::COUNT];
    let mut number = 0;
    while number < DUAL_OPS.len() {
        if let Some(op) = DUAL_OPS[number] {
            numbers[op as usize] = Some(number as u8);
        }
        number += 1;
    }
    numbers
};

impl Op {
    /// Its opcode as half of a dual instruction.
    #[inline]
    pub fn dual_number(self) -> Option<u8> {
        NUMBERS[self as usize]
    }

    pub(crate) fn with_dual_number(number: u8) -> Option<Op> {
        *DUAL_OPS.get(number as usize)?
    }
}

/// Whether it can be the first half.
#[inline]
pub fn may_lead(op: Op) -> bool {
    op.dual_number().is_some_and(|number| number < Y_ONLY)
}

/// Each source of a half has a port of its own into the register file; `fmamk` adds through the third.
fn ports(half: &Inst) -> [Operand; 3] {
    [half.src(0), half.src(1), half.src(2)]
}

/// Whether `x` and `y` can be encoded together. It does not ask whether one depends on the other.
pub fn check(x: &Inst, y: &Inst, target: &Target) -> Result<(), Illegal> {
    let fault = |operand, reason| Err(Illegal { reason, operand });
    if !may_lead(x.op) || y.op.dual_number().is_none() {
        return fault(Operand::OFF, "these operations cannot issue together");
    }
    if (x.def(0).index() ^ y.def(0).index()) & 1 == 0 {
        return fault(y.def(0), "one dst register must be even and the other odd");
    }
    // gfx12 reads the second of two moves through the third port.
    let is_two_moves =
        x.op == Op::VMovB32 && y.op == Op::VMovB32 && target.since(Generation::Gfx12);
    for ((a, b), banks) in ports(x).into_iter().zip(ports(y)).zip([4, 4, 2]) {
        if a.is_vgpr() && b.is_vgpr() && a.index() % banks == b.index() % banks && !is_two_moves {
            return fault(b, "the two halves' sources must use different VGPR banks");
        }
    }
    let mut scalars = [Operand::OFF; 2];
    for half in [x, y] {
        if !half.mods.is_none() {
            return fault(Operand::OFF, "dual instructions take no modifiers");
        }
        for (index, (&source, slot)) in half.uses().iter().zip(half.op.uses()).enumerate() {
            match slot.ty {
                Type::Mask if source != Operand::VCC_LO => return fault(source, "expected vcc_lo"),
                Type::Mask => {}
                _ if index == 2 && half.op.is(Props::ACCUMULATES) && source != half.def(0) => {
                    return fault(source, "the accumulator must be the destination");
                }
                _ if index > 0 && slot.file != File::Literal && !source.is_vgpr() => {
                    return fault(source, "expected a VGPR");
                }
                _ => {}
            }
            if source.uses_constant_bus() && !scalars.contains(&source) {
                let Some(free) = scalars.iter_mut().find(|scalar| scalar.is_off()) else {
                    return fault(source, "invalid operand (violates constant bus restrictions)");
                };
                *free = source;
            }
        }
    }
    if x.literal != y.literal && x.has_literal() && y.has_literal() {
        return fault(Operand::LITERAL, "only one unique literal operand is allowed");
    }
    Ok(())
}

impl Inst {
    /// The instruction that issues `x` and `y` together. Both read their sources before either writes.
    pub fn dual(x: &Inst, y: &Inst) -> Inst {
        let mut inst = Inst::new(x.op, &[x.def(0), y.def(0)], &[], Mods::None);
        ports(x).into_iter().chain(ports(y)).for_each(|source| inst.push_use(source));
        inst.form = Form::Dual(y.op);
        inst.with_literal(if x.has_literal() { x.literal } else { y.literal })
    }

    /// The two halves of a dual instruction.
    pub fn halves(&self) -> Option<[Inst; 2]> {
        let Form::Dual(second) = self.form else { return None };
        Some([(0, self.op), (1, second)].map(|(side, op)| {
            let sources = [0, 1, 2].map(|index| self.src(3 * side + index));
            let mut half =
                Inst::new(op, &[self.def(side)], &sources, Mods::None).with_literal(self.literal);
            half.form = Form::Native;
            half
        }))
    }
}
