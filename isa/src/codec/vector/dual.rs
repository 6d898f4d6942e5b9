//! VOPD.

use super::has_short_field;
use crate::Generation::*;
use crate::codec::{ABSENT, Field, Reader, TAG, Writer, bits};
use crate::{File, Inst, Mods, Op, Operand, Type};

const TAG_VALUE: u32 = 0x32;
const OP: [Field; 2] = [bits(22, 25), bits(17, 21)];
const SOURCES: [[Field; 2]; 2] = [[bits(0, 8), bits(9, 16)], [bits(32, 40), bits(41, 48)]];
const RESULT_X: Field = bits(56, 63);
/// Without its lowest bit, which is the opposite of X's.
const RESULT_Y: Field = bits(49, 55);

pub fn encode(w: &mut Writer) {
    let Some(halves) = w.inst.halves() else { return };
    w.require(
        w.target.since(Gfx11) && !w.target.is_wave64(),
        "dual issue needs gfx11 or later, in wave32",
    );
    if let Err(fault) = crate::dual::check(&halves[0], &halves[1], w.target) {
        w.reject(fault.operand, fault.reason);
    }
    w.out.dwords = 2;
    w.put(TAG, TAG_VALUE);
    for (side, half) in halves.iter().enumerate() {
        w.put(OP[side], half.op.dual_number().unwrap_or(0));
        let mut fields = SOURCES[side].into_iter();
        for (index, &slot) in half.op.uses().iter().enumerate() {
            let code = w.source(half.src(index), slot);
            if has_short_field(half.op, index, slot) {
                let field = fields.next().unwrap_or(ABSENT);
                w.put(field, code & field.mask());
            }
        }
    }
    let [x, y] = halves.map(|half| w.vgpr(half.def(0), Some(1)));
    w.put(RESULT_X, x);
    w.put(RESULT_Y, y / 2);
}

pub fn decode(r: &mut Reader) -> Option<Inst> {
    r.dwords = 2;
    let x = r.get(RESULT_X);
    let results = [x, 2 * r.get(RESULT_Y) + (!x & 1)].map(|number| Operand::vgpr(number, 1));
    let half = |side: usize| {
        let op = Op::with_dual_number(r.get(OP[side]) as u8)?;
        let mut half = Inst::new(op, &[results[side]], &[], Mods::None);
        let mut codes = [r.get(SOURCES[side][0]), 256 + r.get(SOURCES[side][1])].into_iter();
        for (index, &slot) in op.uses().iter().enumerate() {
            half.push_use(match (slot.ty, slot.file) {
                _ if has_short_field(op, index, slot) => r.source(codes.next()?, slot)?,
                (Type::Mask, _) => Operand::VCC_LO,
                (_, File::Literal) => Operand::LITERAL,
                _ => results[side],
            });
        }
        Some(half)
    };
    Some(Inst::dual(&half(0)?, &half(1)?))
}
