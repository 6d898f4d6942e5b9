//! A short cut for [plain](Inst::as_plain) VALU instructions, which are most of any shader.
//! It gives up on anything that is unusual or illegal, and the general encoders then have the last word.

use super::{long, short};
use crate::codec::{Field, TAG, numbering};
use crate::{Form, Format, Inst, Mods, Omod, Operand, Props, Target, Valu};

#[inline(always)]
fn put(field: Field, value: impl Into<u64>) -> u64 {
    value.into() << field.first
}

/// The instruction's bits, without the literal, and how many dwords they fill.
#[inline(always)]
pub fn encode(inst: &Inst, target: &Target) -> Option<(u64, usize)> {
    let (op, (result, sources)) = (inst.op, inst.as_plain()?);
    let valu = if let Mods::Valu(valu) = inst.mods { valu } else { Valu::NONE };
    let opcode = op.opcode(target.generation()).filter(|_| target.has(op))?;
    let count = op.uses().len();
    let [(a, bus_a), (b, bus_b), (mut c, bus_c)] = [
        numbering::single(sources[0], target.generation())?,
        if count > 1 { numbering::single(sources[1], target.generation())? } else { (0, 0) },
        if count > 2 { numbering::single(sources[2], target.generation())? } else { (0, 0) },
    ];
    if !result.is_vgpr()
        || result.dwords() != 1
        || bus_a + bus_b + bus_c > target.constant_bus_limit()
    {
        return None;
    }
    if op.is(Props::ACCUMULATES) {
        c = (sources[2] == result).then_some(0)?;
    }

    if inst.form == Form::Native && opcode.format != Format::Vop3 {
        let (op_field, second) = match opcode.format {
            Format::Vop1 => (short::VOP1, opcode.number.into()),
            _ => (opcode.number.into(), b.checked_sub(256)?),
        };
        let bits = put(short::OP, op_field)
            | put(short::RESULT, result.number())
            | put(short::SRC1, second)
            | put(short::SRC0, a);
        return (valu == Valu::NONE).then_some((bits, 1));
    }

    let layout = long::layout_for(target);
    let mut bits = put(TAG, layout.tag)
        | put(layout.op, layout.number(opcode))
        | put(long::RESULT, result.number());
    bits |= put(long::SOURCES[0], a) | put(long::SOURCES[1], b) | put(long::SOURCES[2], c);
    if valu != Valu::NONE {
        let signs = valu.neg() | valu.abs();
        let is_allowed = (0..3).all(|index| signs >> index & 1 == 0 || op.takes_signs(index))
            && (!valu.clamp() || op.is(Props::CLAMP))
            && (valu.omod() == Omod::None || op.is(Props::OMOD));
        bits |= put(long::NEG, valu.neg())
            | put(long::ABS, valu.abs())
            | put(layout.clamp, valu.clamp())
            | put(long::OMOD, valu.omod() as u8);
        is_allowed.then_some(())?;
    }
    (target.has_vop3_literal() || !sources.contains(&Operand::LITERAL)).then_some((bits, 2))
}
