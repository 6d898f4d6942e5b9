//! The export format.

use super::memory::optional_vgpr;
use crate::Generation::*;
use crate::codec::{ABSENT, Field, Reader, TAG, Writer, bit, bits};
use crate::{Export, Inst, Op, Operand};

const ENABLE: Field = bits(0, 3);
const TARGET: Field = bits(4, 9);
const COMPRESSED: Field = bit(10);
const DONE: Field = bit(11);
const VALID_MASK: Field = bit(12);
const ROW: Field = bit(13);
const SOURCES: [Field; 4] = [bits(32, 39), bits(40, 47), bits(48, 55), bits(56, 63)];

pub fn encode(w: &mut Writer) {
    let (inst, mods) = (w.inst, w.inst.mods.export());
    let is_old = w.target.has_compressed_export();
    w.out.dwords = 2;
    w.require(
        Export::is_target(mods.target, w.target),
        "this export target is not supported on this GPU",
    );
    w.put(TAG, if matches!(w.target.generation(), Gfx8 | Gfx9) { 0x31u8 } else { 0x3e });
    w.put(ENABLE, mods.enable);
    w.put(TARGET, mods.target);
    w.put(DONE, mods.done);
    w.put(if is_old { COMPRESSED } else { ABSENT }, mods.compressed);
    w.put(if is_old { VALID_MASK } else { ABSENT }, mods.valid_mask);
    w.put(if is_old { ABSENT } else { ROW }, mods.row);
    for (&source, field) in inst.uses().iter().zip(SOURCES).filter(|(source, _)| !source.is_off()) {
        let number = w.vgpr(source, Some(1));
        w.put(field, number);
    }
}

pub fn decode(r: &mut Reader) -> Option<Inst> {
    r.dwords = 2;
    let mods = Export {
        target: r.get(TARGET) as u8,
        enable: r.get(ENABLE) as u8,
        done: r.flag(DONE),
        compressed: r.flag(COMPRESSED),
        valid_mask: r.flag(VALID_MASK),
        row: r.flag(ROW),
    };
    let sources: [Operand; 4] = std::array::from_fn(|index| {
        let channels = if mods.compressed { 3 << (2 * index) } else { 1 << index };
        optional_vgpr(r, SOURCES[index], (u32::from(mods.enable) & channels != 0).into())
    });
    Some(Inst::new(Op::Exp, &[], &sources, mods.into()))
}
