//! Interpolation before gfx11, in its own encoding and in VOP3.

use super::long;
use crate::Generation::*;
use crate::codec::{Field, Reader, TAG, Writer, bit, bits};
use crate::{File, Form, Format, Inst, Interp, Op, Props, Slot, Valu};

const SOURCE: Field = bits(0, 7);
const CHANNEL: Field = bits(8, 9);
const ATTRIBUTE: Field = bits(10, 15);
const OP: Field = bits(16, 17);
const RESULT: Field = bits(18, 25);
/// In VOP3 these take the place of source 0.
const LONG_ATTRIBUTE: Field = bits(32, 37);
const LONG_CHANNEL: Field = bits(38, 39);
const LONG_HIGH: Field = bit(40);

pub fn is_long(inst: &Inst) -> bool {
    inst.form == Form::E64 || inst.mods.valu() != Valu::NONE
}

pub fn encode(w: &mut Writer, number: u32) {
    let (inst, interp) = (w.inst, w.inst.mods.interp());
    if is_long(inst) {
        return encode_long(w, long::layout_for(w.target).vintrp + number);
    }
    let source = if inst.op.uses().is_empty() {
        interp.parameter.into()
    } else {
        w.vgpr(inst.src(0), Some(1))
    };
    w.require(interp.parameter < 3, "expected p0, p10 or p20");
    let result = w.vgpr(inst.def(0), Some(1));
    w.put(TAG, if matches!(w.target.generation(), Gfx8 | Gfx9) { 0x35u8 } else { 0x32 });
    w.put(OP, number);
    w.put(RESULT, result);
    w.put(SOURCE, source);
    w.put(ATTRIBUTE, interp.attribute);
    w.put(CHANNEL, interp.channel);
}

pub fn encode_long(w: &mut Writer, number: u32) {
    let (inst, interp, layout) = (w.inst, w.inst.mods.interp(), long::layout_for(w.target));
    w.out.dwords = 2;
    w.put(TAG, layout.tag);
    w.put(layout.op, number);
    let result = w.vgpr(inst.def(0), Some(1));
    w.put(long::RESULT, result);
    w.put(LONG_ATTRIBUTE, interp.attribute);
    w.put(LONG_CHANNEL, interp.channel);
    let halves = if inst.op.is(Props::OP_SEL) { 15 } else { u8::from(number >= layout.vintrp + 3) };
    w.require(interp.valu.op_sel() & !halves == 0, "this operand has no high half to select");
    w.put(LONG_HIGH, interp.valu.op_sel() & 1);
    w.require(interp.parameter < 3, "expected p0, p10 or p20");
    w.put(long::SOURCES[1], interp.parameter);
    for (index, &slot) in inst.op.uses().iter().enumerate() {
        let code = w.source(inst.src(index), Slot { file: File::Any, ..slot });
        w.put(long::SOURCES[index + 1], code);
    }
    w.require(!w.has_literal, "literal operands are not supported");
    long::put_modifiers(w, interp.valu.with_op_sel(interp.valu.op_sel() & !1));
}

pub fn decode(r: &mut Reader) -> Option<Inst> {
    let op = r.op(Format::Vintrp, r.get(OP))?;
    let parameter = if op.uses().is_empty() { r.get(SOURCE) as u8 } else { 0 };
    let (attribute, channel) = (r.get(ATTRIBUTE) as u8, r.get(CHANNEL) as u8);
    let mods = Interp { attribute, channel, parameter, ..Interp::default() }.into();
    Some(Inst::new(op, &[r.vgpr(RESULT, 1)], &[r.vgpr(SOURCE, 1)], mods))
}

pub fn decode_long(r: &mut Reader, op: Op, valu: Valu) -> Option<Inst> {
    let interp = Interp {
        valu: valu.with_op_sel(valu.op_sel() & !1 | r.get(LONG_HIGH) as u8),
        attribute: r.get(LONG_ATTRIBUTE) as u8,
        channel: r.get(LONG_CHANNEL) as u8,
        parameter: if op.uses().is_empty() { r.get(long::SOURCES[1]) as u8 } else { 0 },
        wait: 0,
    };
    let mut inst = Inst::new(op, &[r.vgpr(long::RESULT, 1)], &[], interp.into());
    for (&slot, &field) in op.uses().iter().zip(&long::SOURCES[1..]) {
        inst.push_use(r.source(r.get(field), slot)?);
    }
    if op.opcode(r.target.generation())?.format == Format::Vintrp {
        inst.form = Form::E64;
    }
    Some(inst)
}
