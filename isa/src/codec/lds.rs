//! The DS format, and the loads of parameters from LDS.

use crate::Generation::*;
use crate::codec::{ABSENT, Field, Reader, TAG, Writer, bit, bits};
use crate::{Ds, File, Format, Inst, Interp, Operand, Props, Slot, Target};

const DS_OFFSET: Field = bits(0, 15);
const DS_SOURCES: [Field; 3] = [bits(32, 39), bits(40, 47), bits(48, 55)];
const DS_RESULT: Field = bits(56, 63);

/// The fields of the opcode and of `gds`.
fn ds_layout(target: &Target) -> (Field, Field) {
    match target.generation() {
        Gfx8 | Gfx9 => (bits(17, 24), bit(16)),
        Gfx12 => (bits(18, 25), ABSENT),
        _ => (bits(18, 25), bit(17)),
    }
}

pub fn encode_ds(w: &mut Writer, number: u32) {
    let (inst, ds, (op_field, gds)) = (w.inst, w.inst.mods.ds(), ds_layout(w.target));
    w.out.dwords = 2;
    w.put(TAG, 0x36u8);
    w.put(op_field, number);
    w.put(gds, ds.gds || inst.op.is(Props::GDS));
    w.put(DS_OFFSET, ds.offset);
    for (index, (&slot, field)) in inst.op.uses().iter().zip(DS_SOURCES).enumerate() {
        if slot.file != File::None {
            let code = w.result(inst.src(index), slot);
            w.put(field, code);
        }
    }
    if let Some(&slot) = inst.op.defs().first() {
        let code = w.result(inst.def(0), slot);
        w.put(DS_RESULT, code);
    }
}

pub fn decode_ds(r: &mut Reader) -> Option<Inst> {
    let (op_field, gds) = ds_layout(r.target);
    r.dwords = 2;
    let op = r.op(Format::Ds, r.get(op_field))?;
    let mut inst = Inst::bare(op, Ds { offset: r.get(DS_OFFSET) as u16, gds: r.flag(gds) }.into());
    if let Some(&slot) = op.defs().first() {
        inst.push_def(r.result(r.get(DS_RESULT), slot)?);
    }
    for (&slot, field) in op.uses().iter().zip(DS_SOURCES) {
        inst.push_use(if slot == Slot::NONE {
            Operand::OFF
        } else {
            r.result(r.get(field), slot)?
        });
    }
    Some(inst)
}

const RESULT: Field = bits(0, 7);
const CHANNEL: Field = bits(8, 9);
const ATTRIBUTE: Field = bits(10, 15);
const WAIT_VALU: Field = bits(16, 19);
const OP: Field = bits(20, 21);
const WAIT_VMEM: Field = bit(23);

pub fn encode_direct(w: &mut Writer, number: u32) {
    let interp = w.inst.mods.interp();
    let result = w.vgpr(w.inst.def(0), Some(1));
    w.put(bits(24, 31), 0xceu8);
    w.put(OP, number);
    w.put(RESULT, result);
    w.put(CHANNEL, interp.channel);
    w.put(ATTRIBUTE, interp.attribute);
    w.put(WAIT_VALU, interp.wait & 15);
    w.put(if w.target.since(Gfx12) { WAIT_VMEM } else { ABSENT }, interp.wait >> 4);
}

pub fn decode_direct(r: &mut Reader) -> Option<Inst> {
    let interp = Interp {
        attribute: r.get(ATTRIBUTE) as u8,
        channel: r.get(CHANNEL) as u8,
        wait: (r.get(WAIT_VALU) | r.get(WAIT_VMEM) << 4) as u8,
        ..Interp::default()
    };
    Some(Inst::new(r.op(Format::Ldsdir, r.get(OP))?, &[r.vgpr(RESULT, 1)], &[], interp.into()))
}
