//! The 64-bit encodings: VOP3, VOP3P and VINTERP.

use super::extensions::{DPP8, DPP8_FETCH_INACTIVE, DPP16, decode_dpp};
use super::{narrow_mods, narrow_slot};
use crate::Generation::*;
use crate::codec::{ABSENT, Field, Reader, TAG, Writer, bit, bits};
use crate::{
    File, Form, Format, Inst, Interp, Mods, Omod, Op, Opcode, Operand, Props, Target, Valu,
};

pub const RESULT: Field = bits(0, 7);
pub const ABS: Field = bits(8, 10);
pub const CARRY: Field = bits(8, 14);
pub const SOURCES: [Field; 3] = [bits(32, 40), bits(41, 49), bits(50, 58)];
pub const OMOD: Field = bits(59, 60);
pub const NEG: Field = bits(61, 63);

pub const WIDE_TAG: Field = bits(23, 31);
pub const SUB_OP: Field = bits(16, 22);
pub const PACKED_OP_SEL: Field = bits(11, 13);
pub const OP_SEL_HI_2: Field = bit(14);
pub const VINTERP: u32 = 0x19a;
pub const LDSDIR: u32 = 0x19c;

pub struct Layout {
    pub tag: u32,
    pub packed_tag: u32,
    pub op: Field,
    pub op_sel: Field,
    pub clamp: Field,
    /// Where the opcodes of the short formats start.
    pub vop1: u32,
    pub vintrp: u32,
}

pub const VOP2: u32 = 0x100;
const GFX6: Layout = Layout {
    tag: 0x34,
    packed_tag: 0,
    op: bits(17, 25),
    op_sel: ABSENT,
    clamp: bit(11),
    vop1: 0x180,
    vintrp: 0x400,
};
const GFX8: Layout =
    Layout { op: bits(16, 25), clamp: bit(15), vop1: 0x140, vintrp: 0x270, ..GFX6 };
const GFX9: Layout = Layout { packed_tag: 0x1a7, op_sel: bits(11, 14), ..GFX8 };
const GFX10: Layout = Layout { tag: 0x35, packed_tag: 0x198, vop1: 0x180, vintrp: 0x200, ..GFX9 };

impl Layout {
    /// The VOP3 opcode of an operation of any format that has one.
    #[inline(always)]
    pub fn number(&self, opcode: Opcode) -> u32 {
        u32::from(opcode.number)
            + match opcode.format {
                Format::Vop1 => self.vop1,
                Format::Vop2 => VOP2,
                _ => 0,
            }
    }
}

#[inline(always)]
pub fn layout_for(target: &Target) -> &'static Layout {
    match target.generation() {
        Gfx6 | Gfx7 => &GFX6,
        Gfx8 => &GFX8,
        Gfx9 => &GFX9,
        _ => &GFX10,
    }
}

#[inline(always)]
pub fn encode<const PLAIN: bool>(w: &mut Writer, opcode: Opcode) {
    let mods = narrow_mods::<PLAIN>(w.inst.mods);
    let (inst, op, layout) = (w.inst, w.inst.op, layout_for(w.target));
    let valu = mods.valu();
    let number = u32::from(opcode.number);
    w.out.dwords = 2;
    w.check_valu(valu);
    let mut codes = [0; 3];
    for (index, (&slot, code)) in op.uses().iter().zip(&mut codes).enumerate() {
        *code = w.source(inst.src(index), narrow_slot::<PLAIN>(slot, File::Any));
    }
    if op.is(Props::ACCUMULATES) {
        codes[2] = 0;
    }
    if w.has_literal && !w.target.has_vop3_literal() {
        w.reject(Operand::LITERAL, "literal operands are not supported");
    }
    if mods.is_dpp() {
        w.require(w.target.has_vop3_dpp(), "DPP needs the 32-bit encoding on this GPU");
        w.require(
            op.uses().len() < 2 || codes[1] >= 256 || w.target.has_dpp_scalar_src1(),
            "DPP needs a VGPR as source 1",
        );
        let (code, word) = w.dpp(codes[0], Valu::NONE);
        codes[0] = code;
        w.append(word);
    }
    w.require(!matches!(mods, Mods::Sdwa(..)), "SDWA needs the 32-bit encoding");
    for (field, code) in SOURCES.into_iter().zip(codes) {
        w.put(field, code);
    }
    if let Some(&slot) = op.defs().first() {
        let slot = narrow_slot::<PLAIN>(slot, File::Vector);
        let code = w.result(
            if PLAIN || op.has_result(w.target) { inst.def(0) } else { w.target.exec() },
            slot,
        );
        w.put(RESULT, code);
    }
    match opcode.format {
        Format::Vop3p if !PLAIN => return encode_packed(w, number, valu),
        Format::Vinterp if !PLAIN => {
            w.put(WIDE_TAG, VINTERP);
            w.put(SUB_OP, number);
            w.put(ABS, mods.interp().wait);
            w.require(valu.abs() == 0, "this instruction takes no abs");
        }
        format => {
            w.require(
                format == Format::Vop3 || op.has_e64(),
                "this instruction has no 64-bit encoding",
            );
            w.put(TAG, layout.tag);
            w.put(layout.op, layout.number(opcode));
        }
    }
    if let Some(&slot) = op.defs().get(1).filter(|_| !PLAIN) {
        let code = w.result(inst.def(1), slot);
        w.put(CARRY, code);
        w.require(valu.abs() | valu.op_sel() == 0, "an instruction with a carry takes no abs");
        w.require(
            !valu.clamp() || w.target.since(Gfx8),
            "an instruction with a carry takes no clamp on this GPU",
        );
    }
    if valu != Valu::NONE {
        let signed = (0..3)
            .all(|index| (valu.neg() | valu.abs()) >> index & 1 == 0 || op.takes_signs(index));
        w.require(signed, "an integer operand takes no neg or abs");
        put_modifiers(w, valu);
    }
}

#[inline(always)]
pub fn put_modifiers(w: &mut Writer, valu: Valu) {
    let layout = layout_for(w.target);
    // The accumulator's half is the result's.
    let op_sel = if w.inst.op.is(Props::ACCUMULATES) { valu.op_sel() & !4 } else { valu.op_sel() };
    w.put(ABS, valu.abs());
    w.put(NEG, valu.neg());
    w.put(OMOD, valu.omod() as u8);
    w.put(layout.clamp, valu.clamp());
    w.put(layout.op_sel, op_sel);
}

fn encode_packed(w: &mut Writer, number: u32, valu: Valu) {
    let layout = layout_for(w.target);
    w.put(WIDE_TAG, layout.packed_tag);
    w.put(SUB_OP, number);
    w.put(ABS, valu.neg_hi());
    w.put(NEG, valu.neg());
    w.put(PACKED_OP_SEL, valu.op_sel());
    w.put(OMOD, valu.op_sel_hi() & 3);
    w.put(OP_SEL_HI_2, valu.op_sel_hi() >> 2);
    w.put(layout.clamp, valu.clamp());
}

fn long_op(r: &Reader, layout: &Layout) -> Option<Op> {
    let number = r.get(layout.op);
    let short = |format, start, count| {
        (start..start + count).contains(&number).then(|| r.op(format, number - start))?
    };
    match r.get(WIDE_TAG) {
        tag if tag == layout.packed_tag => r.op(Format::Vop3p, r.get(SUB_OP)),
        VINTERP => r.op(Format::Vinterp, r.get(SUB_OP)),
        _ if r.get(TAG) != layout.tag => None,
        _ => r
            .op(Format::Vop3, number)
            .or_else(|| short(Format::Vopc, 0, 256))
            .or_else(|| short(Format::Vop2, VOP2, 64))
            .or_else(|| short(Format::Vop1, layout.vop1, 128))
            .or_else(|| short(Format::Vintrp, layout.vintrp, 3)),
    }
}

fn long_modifiers(r: &Reader, op: Op, layout: &Layout) -> Valu {
    let valu = Valu::NONE.with_neg(r.get(NEG) as u8);
    let (abs, clamp) = (r.get(ABS) as u8, r.flag(layout.clamp));
    if op.format() == Format::Vop3p {
        let op_sel_hi = r.get(OMOD) | r.get(OP_SEL_HI_2) << 2;
        return valu
            .with_neg_hi(abs)
            .with_clamp(clamp)
            .with_op_sel(r.get(PACKED_OP_SEL) as u8)
            .with_op_sel_hi(op_sel_hi as u8);
    }
    let valu = valu.with_omod(Omod::from_bits(r.get(OMOD)));
    if op.defs().len() == 2 {
        return valu.with_clamp(clamp && r.target.since(Gfx8));
    }
    let op_sel = r.get(layout.op_sel) as u8;
    let op_sel = if op.is(Props::ACCUMULATES) { op_sel & !4 | op_sel >> 1 & 4 } else { op_sel };
    valu.with_abs(if op.format() == Format::Vinterp { 0 } else { abs })
        .with_clamp(clamp)
        .with_op_sel(op_sel)
}

pub fn decode(r: &mut Reader) -> Option<Inst> {
    if r.get(WIDE_TAG) & !1 == LDSDIR {
        return crate::codec::lds::decode_direct(r);
    }
    r.dwords = 2;
    let layout = layout_for(r.target);
    let op = long_op(r, layout)?;
    let valu = long_modifiers(r, op, layout);
    let mut codes = SOURCES.map(|field| r.get(field));
    let mut mods = Mods::from(valu);
    match op.format() {
        Format::Vintrp => return super::vintrp::decode_long(r, op, valu),
        Format::Vinterp => {
            mods = Interp { valu, wait: r.get(ABS) as u8, ..Interp::default() }.into()
        }
        _ if matches!(codes[0], DPP16 | DPP8 | DPP8_FETCH_INACTIVE) => {
            (mods, codes[0]) = decode_dpp(r, codes[0], valu)
        }
        _ => {}
    }
    let mut inst = Inst::bare(op, mods);
    if op.opcode(r.target.generation())?.format < Format::Vop3 {
        inst.form = Form::E64;
    }
    for (&slot, field) in op.defs().iter().zip([RESULT, CARRY]).filter(|_| op.has_result(r.target))
    {
        inst.push_def(r.result(r.get(field), slot)?);
    }
    for (index, (&slot, code)) in op.uses().iter().zip(codes).enumerate() {
        inst.push_use(if index == 2 && op.is(Props::ACCUMULATES) {
            inst.def(0)
        } else {
            r.source(code, slot)?
        });
    }
    if op.is(Props::MATRIX) {
        let sizes = op.matrix_dwords(r.target);
        for (operand, dwords) in
            inst.operands_mut().iter_mut().zip(sizes).filter(|(operand, _)| operand.is_vgpr())
        {
            *operand = operand.with_dwords(dwords);
        }
    }
    Some(inst)
}
