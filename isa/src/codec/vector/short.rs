//! The 32-bit encodings: VOP1, VOP2 and VOPC.

use super::extensions::{
    DPP8, DPP8_FETCH_INACTIVE, DPP16, SDWA, decode_dpp, decode_sdwa, encode_sdwa, sdwa,
};
use super::{has_short_field, narrow_mods, narrow_slot};
use crate::Generation::*;
use crate::codec::{Field, Reader, Writer, bits};
use crate::{File, Form, Format, Inst, Mods, Omod, Opcode, Operand, Props, Slot, Type, Valu};

const SRC0: Field = bits(0, 8);
const SRC1: Field = bits(9, 16);
const RESULT: Field = bits(17, 24);
/// VOP2's opcode, two values of which stand for the other formats.
const OP: Field = bits(25, 30);
const VOP1: u32 = 0x3f;
const VOPC: u32 = 0x3e;

/// From gfx11, this bit of a short encoding's VGPR number picks the high half.
const HIGH_HALF: u32 = 128;

impl Writer<'_> {
    /// Adds the half that `op_sel` picks to the number of a VGPR in a short encoding.
    #[inline(always)]
    fn with_half(&mut self, code: u32, operand: Operand, slot: Slot, is_high: bool) -> u32 {
        if self.target.has_true16_encoding() && slot.ty.is_16_bit() && operand.is_vgpr() {
            if code & HIGH_HALF != 0 {
                self.reject(operand, "a 16-bit operand of a 32-bit encoding must be below v128");
            }
            return code | if is_high { HIGH_HALF } else { 0 };
        }
        self.require(!is_high, "op_sel needs the 64-bit encoding");
        code
    }
}

#[inline(always)]
pub fn encode<const PLAIN: bool>(w: &mut Writer, opcode: Opcode) {
    let mods = narrow_mods::<PLAIN>(w.inst.mods);
    let (inst, op, valu) = (w.inst, w.inst.op, mods.valu());
    let is_sdwa = matches!(mods, Mods::Sdwa(..));
    w.check_valu(valu);
    let (mut codes, mut used) = ([0; 2], 0);
    for (index, &slot) in op.uses().iter().enumerate() {
        let (source, slot) = (inst.src(index), narrow_slot::<PLAIN>(slot, File::Any));
        let code = w.source(source, slot);
        if has_short_field(op, index, slot) {
            if used == 1 && code < 256 && slot.file != File::Scalar && !is_sdwa {
                w.reject(source, "expected a VGPR");
            }
            codes[used % 2] = w.with_half(code, source, slot, valu.op_sel() >> index & 1 != 0);
            used += 1;
        } else if slot.ty == Type::Mask {
            w.require_vcc(source);
        }
    }
    if !PLAIN && opcode.format == Format::Vopc {
        w.put(OP, VOPC);
        w.put(RESULT, opcode.number);
        if op.has_result(w.target) && !is_sdwa {
            w.require_vcc(inst.def(0));
        }
    } else if let Some(&slot) = op.defs().first() {
        let slot = narrow_slot::<PLAIN>(slot, File::Vector);
        let code = w.result(inst.def(0), slot);
        let code = w.with_half(code, inst.def(0), slot, valu.op_sel() & Valu::DST_HIGH != 0);
        w.put(RESULT, code);
        if !PLAIN && op.defs().len() == 2 {
            w.require_vcc(inst.def(1));
        }
    }
    match opcode.format {
        Format::Vop1 => {
            w.put(OP, VOP1);
            w.put(SRC1, opcode.number);
        }
        Format::Vop2 => w.put(OP, opcode.number),
        _ => {}
    }
    w.put(SRC1, codes[1] & 255);
    let source = match mods {
        Mods::None => codes[0],
        Mods::Sdwa(_, control) => {
            encode_sdwa(w, codes, valu, control);
            SDWA
        }
        Mods::Dpp(..) | Mods::Dpp8(..) => {
            w.require(
                !valu.clamp() && valu.omod() == Omod::None,
                "output modifiers need the 64-bit encoding",
            );
            w.require(
                opcode.format != Format::Vopc || !w.target.since(Gfx10) || w.target.since(Gfx11),
                "no DPP compares",
            );
            let (code, word) = w.dpp(codes[0], valu);
            w.append(word);
            code
        }
        _ => {
            w.require(valu.with_op_sel(0) == Valu::NONE, "modifiers need the 64-bit encoding");
            codes[0]
        }
    };
    w.put(SRC0, source);
}

pub fn decode(r: &mut Reader) -> Option<Inst> {
    let op = match r.get(OP) {
        VOP1 => r.op(Format::Vop1, r.get(SRC1)),
        VOPC => r.op(Format::Vopc, r.get(RESULT)),
        number => r.op(Format::Vop2, number),
    }?;
    let is_scalar_src1 = op.uses().get(1).is_some_and(|slot| slot.file == File::Scalar);
    let mut codes = [r.get(SRC0), r.get(SRC1) + if is_scalar_src1 { 0 } else { 256 }];
    let mut mods = Mods::None;
    match codes[0] {
        SDWA => mods = decode_sdwa(r, op, &mut codes)?,
        DPP16 | DPP8 | DPP8_FETCH_INACTIVE => {
            (mods, codes[0]) = decode_dpp(r, codes[0], Valu::NONE)
        }
        _ => {}
    }
    let mut op_sel = 0;
    let mut without_half = |code: u32, slot: Slot, select: u8| {
        let is_high =
            r.target.has_true16_encoding() && slot.ty.is_16_bit() && code >= 256 + HIGH_HALF;
        op_sel |= if is_high { select } else { 0 };
        if is_high { code - HIGH_HALF } else { code }
    };
    let mut inst = Inst::bare(op, mods);
    inst.form = Form::Native;
    for &slot in op.defs().iter().filter(|_| op.has_result(r.target)) {
        let has_own_mask =
            matches!(mods, Mods::Sdwa(..)) && op.format() == Format::Vopc && r.flag(sdwa::HAS_MASK);
        let select = if op.is(Props::ACCUMULATES) { Valu::DST_HIGH | 4 } else { Valu::DST_HIGH };
        inst.push_def(match (slot.ty, slot.file) {
            (Type::Mask, _) if has_own_mask => r.result(r.get(sdwa::MASK), slot)?,
            (Type::Mask, _) => r.target.vcc(),
            (_, File::Scalar) => r.result(r.get(RESULT), slot)?,
            _ => r.source(without_half(256 + r.get(RESULT), slot, select), slot)?,
        });
    }
    let mut codes = codes.into_iter();
    for (index, &slot) in op.uses().iter().enumerate() {
        inst.push_use(match (slot.ty, slot.file) {
            _ if has_short_field(op, index, slot) => {
                r.source(without_half(codes.next()?, slot, 1 << index), slot)?
            }
            (Type::Mask, _) => r.target.vcc(),
            (_, File::Literal) => Operand::LITERAL,
            _ => inst.def(0),
        });
    }
    inst.mods = mods.with_valu(mods.valu().with_op_sel(op_sel));
    Some(inst)
}
