//! The vector ALU formats, with their SDWA and DPP extensions.

use super::{ABSENT, Field, Reader, TAG, Writer, bit, bits};
use crate::Generation::*;
use crate::{
    Dpp, Dpp8, DppFlags, File, Form, Format, Inst, Interp, Mods, Omod, Op, Opcode, Operand, Props,
    Sdwa, Select, Slot, Target, Type, Unused, Valu, dual,
};

/// VOP1, VOP2 and VOPC.
mod short {
    use super::*;
    pub const SRC0: Field = bits(0, 8);
    pub const SRC1: Field = bits(9, 16);
    pub const RESULT: Field = bits(17, 24);
    /// VOP2's opcode, two values of which stand for the other formats.
    pub const OP: Field = bits(25, 30);
    pub const VOP1: u32 = 0x3f;
    pub const VOPC: u32 = 0x3e;
}

/// VOP3, VOP3P and VINTERP.
mod long {
    use super::*;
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
    const GFX10: Layout =
        Layout { tag: 0x35, packed_tag: 0x198, vop1: 0x180, vintrp: 0x200, ..GFX9 };

    pub fn layout(target: &Target) -> &'static Layout {
        match target.generation() {
            Gfx6 | Gfx7 => &GFX6,
            Gfx8 => &GFX8,
            Gfx9 => &GFX9,
            _ => &GFX10,
        }
    }
}

/// Codes of source 0 that announce another dword.
const DPP8: u32 = 0xe9;
const DPP8_FETCH_INACTIVE: u32 = 0xea;
const SDWA: u32 = 0xf9;
const DPP16: u32 = 0xfa;

/// From gfx11, this bit of a short encoding's VGPR number picks the high half.
const HIGH_HALF: u32 = 128;

/// Whether the operand has a field in the short encodings. The others are `vcc`, the literal or the result again.
#[inline(always)]
fn has_short_field(op: Op, index: usize, slot: Slot) -> bool {
    slot.file != File::Literal
        && slot.ty != Type::Mask
        && !(index == 2 && op.is(Props::ACCUMULATES))
}

impl Writer<'_> {
    #[inline(always)]
    fn check_constant_bus(&mut self) {
        let inst = self.inst;
        let scalars = inst.uses().iter().filter(|source| source.uses_constant_bus()).count();
        if scalars + usize::from(inst.op.is(Props::READS_VCC | Props::READS_M0)) > 1
            && let Some(excess) = inst.constant_bus_excess(self.target)
        {
            self.reject(excess, "invalid operand (violates constant bus restrictions)");
        }
    }

    /// Checks what the modifiers and the operands of any VALU encoding must keep to.
    #[inline(always)]
    fn check_valu(&mut self, valu: Valu) {
        let (inst, op) = (self.inst, self.inst.op);
        self.check_constant_bus();
        if op.is(Props::ACCUMULATES) && inst.src(2) != inst.def(0) {
            self.reject(inst.src(2), "the accumulator must be the destination");
        }
        if valu != Valu::NONE {
            let is_sdwa = matches!(inst.mods, Mods::Sdwa(..));
            self.require(
                !valu.clamp() || op.is(Props::CLAMP) || is_sdwa,
                "this instruction takes no clamp",
            );
            self.require(
                valu.omod() == Omod::None || op.is(Props::OMOD),
                "this instruction takes no output modifier",
            );
        }
    }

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

    #[inline(always)]
    fn require_vcc(&mut self, operand: Operand) {
        if operand != self.target.vcc() {
            self.reject(operand, "this encoding has only vcc for a lane mask");
        }
    }

    /// The dword that follows a DPP instruction, and the code that announces it.
    fn dpp(&mut self, source: u32, signs: Valu) -> (u32, u32) {
        self.require(
            self.inst.op.is(Props::DPP) && self.target.has_dpp(),
            "this instruction has no DPP form here",
        );
        self.require(!self.has_literal, "DPP takes no literal");
        if source < 256 && !self.inst.uses().is_empty() {
            self.reject(self.inst.src(0), "expected a VGPR");
        }
        match self.inst.mods {
            Mods::Dpp(_, dpp) => {
                self.require(
                    dpp.is_valid(self.target),
                    "this DPP control is not supported on this GPU",
                );
                let (neg, abs) = (u32::from(signs.neg()), u32::from(signs.abs()));
                let signs = neg & 1 | (abs & 1) << 1 | (neg & 2) << 1 | (abs & 2) << 2;
                let flags = u32::from(dpp.flags.contains(DppFlags::FETCH_INACTIVE))
                    | u32::from(dpp.flags.contains(DppFlags::BOUND_CTRL)) << 1;
                (
                    DPP16,
                    source & 255
                        | u32::from(dpp.control) << 8
                        | flags << 18
                        | signs << 20
                        | u32::from(dpp.masks) << 24,
                )
            }
            Mods::Dpp8(_, dpp) => {
                self.require(self.target.has_dpp8(), "DPP8 is not supported on this GPU");
                self.require(
                    signs.neg() | signs.abs() == 0,
                    "neg and abs need the 64-bit encoding",
                );
                (
                    if dpp.fetch_inactive { DPP8_FETCH_INACTIVE } else { DPP8 },
                    source & 255 | dpp.lanes() << 8,
                )
            }
            _ => unreachable!("not a DPP instruction"),
        }
    }
}

mod sdwa {
    use super::*;
    pub const SRC0: Field = bits(32, 39);
    pub const DST: Field = bits(40, 42);
    pub const UNUSED: Field = bits(43, 44);
    pub const CLAMP: Field = bit(45);
    pub const OMOD: Field = bits(46, 47);
    /// From gfx9 a compare has these in place of the four above.
    pub const MASK: Field = bits(40, 46);
    pub const HAS_MASK: Field = bit(47);
    pub const SELECT: [Field; 2] = [bits(48, 50), bits(56, 58)];
    pub const SEXT: [Field; 2] = [bit(51), bit(59)];
    pub const NEG: [Field; 2] = [bit(52), bit(60)];
    pub const ABS: [Field; 2] = [bit(53), bit(61)];
    pub const IS_SCALAR: [Field; 2] = [bit(55), bit(63)];
}

fn encode_sdwa(w: &mut Writer, codes: [u32; 2], valu: Valu, control: Sdwa) {
    let (inst, op) = (w.inst, w.inst.op);
    w.require(op.is(Props::SDWA) && w.target.has_sdwa(), "this instruction has no SDWA form here");
    w.require(
        !op.is(Props::ACCUMULATES) || !w.target.has_sdwa_scalar(),
        "this instruction has no SDWA form here",
    );
    w.require(!w.has_literal, "SDWA takes no literal");
    w.out.dwords = 2;
    w.put(sdwa::SRC0, codes[0] & 255);
    for (index, code) in codes.into_iter().enumerate().take(op.uses().len()) {
        if code < 256 && !w.target.has_sdwa_scalar() {
            w.reject(inst.src(index), "expected a VGPR");
        }
        w.put(sdwa::IS_SCALAR[index], code < 256);
        w.put(sdwa::SELECT[index], control.src[index] as u8);
        w.put(
            if op.takes_signs(index) { sdwa::NEG[index] } else { sdwa::SEXT[index] },
            valu.neg() >> index & 1,
        );
        w.put(sdwa::ABS[index], valu.abs() >> index & 1);
    }
    if op.format() != Format::Vopc {
        w.put(sdwa::DST, control.dst as u8);
        w.put(sdwa::UNUSED, control.unused as u8);
        w.put(sdwa::CLAMP, valu.clamp());
        w.put(if w.target.has_sdwa_scalar() { sdwa::OMOD } else { ABSENT }, valu.omod() as u8);
    } else if !w.target.has_sdwa_scalar() {
        w.put(sdwa::CLAMP, valu.clamp());
        w.require_vcc(inst.def(0));
    } else if op.has_result(w.target) && inst.def(0) != w.target.vcc() {
        let mask = w.result(inst.def(0), op.defs()[0]);
        w.put(sdwa::MASK, mask);
        w.put(sdwa::HAS_MASK, true);
    }
}

pub fn encode_short(w: &mut Writer, opcode: Opcode) {
    let (inst, op, valu) = (w.inst, w.inst.op, w.inst.mods.valu());
    let is_sdwa = matches!(inst.mods, Mods::Sdwa(..));
    w.check_valu(valu);
    let (mut codes, mut used) = ([0; 2], 0);
    for (index, &slot) in op.uses().iter().enumerate() {
        let source = inst.src(index);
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
    if opcode.format == Format::Vopc {
        w.put(short::OP, short::VOPC);
        w.put(short::RESULT, opcode.number);
        if op.has_result(w.target) && !is_sdwa {
            w.require_vcc(inst.def(0));
        }
    } else if let Some(&slot) = op.defs().first() {
        let code = w.result(inst.def(0), slot);
        let code = w.with_half(code, inst.def(0), slot, valu.op_sel() & Valu::DST_HIGH != 0);
        w.put(short::RESULT, code);
        if op.defs().len() == 2 {
            w.require_vcc(inst.def(1));
        }
    }
    match opcode.format {
        Format::Vop1 => {
            w.put(short::OP, short::VOP1);
            w.put(short::SRC1, opcode.number);
        }
        Format::Vop2 => w.put(short::OP, opcode.number),
        _ => {}
    }
    w.put(short::SRC1, codes[1] & 255);
    let source = match inst.mods {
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
    w.put(short::SRC0, source);
}

pub fn encode_long(w: &mut Writer, opcode: Opcode) {
    let (inst, op, layout) = (w.inst, w.inst.op, long::layout(w.target));
    let valu = inst.mods.valu();
    let number = u32::from(opcode.number);
    w.out.dwords = 2;
    w.check_valu(valu);
    let mut codes = [0; 3];
    for (index, (&slot, code)) in op.uses().iter().zip(&mut codes).enumerate() {
        *code = w.source(inst.src(index), slot);
    }
    if op.is(Props::ACCUMULATES) {
        codes[2] = 0;
    }
    if w.has_literal && !w.target.has_vop3_literal() {
        w.reject(Operand::LITERAL, "literal operands are not supported");
    }
    if inst.mods.is_dpp() {
        w.require(w.target.has_vop3_dpp(), "DPP needs the 32-bit encoding on this GPU");
        w.require(
            op.uses().len() < 2 || codes[1] >= 256 || w.target.has_dpp_scalar_src1(),
            "DPP needs a VGPR as source 1",
        );
        let (code, word) = w.dpp(codes[0], Valu::NONE);
        codes[0] = code;
        w.append(word);
    }
    w.require(!matches!(inst.mods, Mods::Sdwa(..)), "SDWA needs the 32-bit encoding");
    for (field, code) in long::SOURCES.into_iter().zip(codes) {
        w.put(field, code);
    }
    if let Some(&slot) = op.defs().first() {
        let code =
            w.result(if op.has_result(w.target) { inst.def(0) } else { w.target.exec() }, slot);
        w.put(long::RESULT, code);
    }
    match opcode.format {
        Format::Vop3p => return encode_packed(w, number, valu),
        Format::Vinterp => {
            w.put(long::WIDE_TAG, long::VINTERP);
            w.put(long::SUB_OP, number);
            w.put(long::ABS, inst.mods.interp().wait);
            w.require(valu.abs() == 0, "this instruction takes no abs");
        }
        format => {
            w.require(
                format == Format::Vop3 || op.has_e64(),
                "this instruction has no 64-bit encoding",
            );
            let start = match format {
                Format::Vop1 => layout.vop1,
                Format::Vop2 => long::VOP2,
                _ => 0,
            };
            w.put(TAG, layout.tag);
            w.put(layout.op, start + number);
        }
    }
    if let Some(&slot) = op.defs().get(1) {
        let code = w.result(inst.def(1), slot);
        w.put(long::CARRY, code);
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

fn put_modifiers(w: &mut Writer, valu: Valu) {
    let layout = long::layout(w.target);
    // The accumulator's half is the result's.
    let op_sel = if w.inst.op.is(Props::ACCUMULATES) { valu.op_sel() & !4 } else { valu.op_sel() };
    w.put(long::ABS, valu.abs());
    w.put(long::NEG, valu.neg());
    w.put(long::OMOD, valu.omod() as u8);
    w.put(layout.clamp, valu.clamp());
    w.put(layout.op_sel, op_sel);
}

fn encode_packed(w: &mut Writer, number: u32, valu: Valu) {
    let layout = long::layout(w.target);
    w.put(long::WIDE_TAG, layout.packed_tag);
    w.put(long::SUB_OP, number);
    w.put(long::ABS, valu.neg_hi());
    w.put(long::NEG, valu.neg());
    w.put(long::PACKED_OP_SEL, valu.op_sel());
    w.put(long::OMOD, valu.op_sel_hi() & 3);
    w.put(long::OP_SEL_HI_2, valu.op_sel_hi() >> 2);
    w.put(layout.clamp, valu.clamp());
}

/// Reads the dword after a DPP instruction: its modifiers, and the code of source 0.
fn decode_dpp(r: &mut Reader, code: u32, mut valu: Valu) -> (Mods, u32) {
    let word = r.next_word();
    let mods = if code == DPP16 {
        let flag = |index: u32| (word >> index & 1) as u8;
        valu = valu
            .with_neg(valu.neg() | flag(20) | flag(22) << 1)
            .with_abs(valu.abs() | flag(21) | flag(23) << 1);
        let flags = DppFlags::from_bits_retain(flag(19) | flag(18) << 1);
        Mods::Dpp(
            valu,
            Dpp { control: (word >> 8 & 0x1ff) as u16, masks: (word >> 24) as u8, flags },
        )
    } else {
        Mods::Dpp8(valu, Dpp8::new(word >> 8, code == DPP8_FETCH_INACTIVE))
    };
    (mods, 256 + (word & 255))
}

fn decode_sdwa(r: &mut Reader, op: Op, codes: &mut [u32; 2]) -> Option<Mods> {
    r.dwords = 2;
    codes[0] = 256 + r.get(sdwa::SRC0);
    let select = |field| Select::ALL.get(r.get(field) as usize).copied();
    let (mut control, mut valu) = (Sdwa::default(), Valu::NONE);
    for (index, code) in codes.iter_mut().enumerate().take(op.uses().len()) {
        *code -= 256 * r.get(sdwa::IS_SCALAR[index]);
        control.src[index] = select(sdwa::SELECT[index])?;
        let neg =
            r.get(if op.takes_signs(index) { sdwa::NEG[index] } else { sdwa::SEXT[index] }) as u8;
        valu = valu
            .with_neg(valu.neg() | neg << index)
            .with_abs(valu.abs() | (r.get(sdwa::ABS[index]) as u8) << index);
    }
    if op.format() != Format::Vopc {
        control.dst = select(sdwa::DST)?;
        control.unused = *Unused::ALL.get(r.get(sdwa::UNUSED) as usize)?;
        valu = valu.with_omod(Omod::from_bits(r.get(sdwa::OMOD)));
    }
    let has_clamp = op.format() != Format::Vopc || !r.target.has_sdwa_scalar();
    Some(Mods::Sdwa(valu.with_clamp(has_clamp && r.flag(sdwa::CLAMP)), control))
}

pub fn decode_short(r: &mut Reader) -> Option<Inst> {
    let op = match r.get(short::OP) {
        short::VOP1 => r.op(Format::Vop1, r.get(short::SRC1)),
        short::VOPC => r.op(Format::Vopc, r.get(short::RESULT)),
        number => r.op(Format::Vop2, number),
    }?;
    let is_scalar_src1 = op.uses().get(1).is_some_and(|slot| slot.file == File::Scalar);
    let mut codes = [r.get(short::SRC0), r.get(short::SRC1) + if is_scalar_src1 { 0 } else { 256 }];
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
            (_, File::Scalar) => r.result(r.get(short::RESULT), slot)?,
            _ => r.source(without_half(256 + r.get(short::RESULT), slot, select), slot)?,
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

fn long_op(r: &Reader, layout: &long::Layout) -> Option<Op> {
    let number = r.get(layout.op);
    let short = |format, start, count| {
        (start..start + count).contains(&number).then(|| r.op(format, number - start))?
    };
    match r.get(long::WIDE_TAG) {
        tag if tag == layout.packed_tag => r.op(Format::Vop3p, r.get(long::SUB_OP)),
        long::VINTERP => r.op(Format::Vinterp, r.get(long::SUB_OP)),
        _ if r.get(TAG) != layout.tag => None,
        _ => r
            .op(Format::Vop3, number)
            .or_else(|| short(Format::Vopc, 0, 256))
            .or_else(|| short(Format::Vop2, long::VOP2, 64))
            .or_else(|| short(Format::Vop1, layout.vop1, 128))
            .or_else(|| short(Format::Vintrp, layout.vintrp, 3)),
    }
}

fn long_modifiers(r: &Reader, op: Op, layout: &long::Layout) -> Valu {
    let valu = Valu::NONE.with_neg(r.get(long::NEG) as u8);
    let (abs, clamp) = (r.get(long::ABS) as u8, r.flag(layout.clamp));
    if op.format() == Format::Vop3p {
        let op_sel_hi = r.get(long::OMOD) | r.get(long::OP_SEL_HI_2) << 2;
        return valu
            .with_neg_hi(abs)
            .with_clamp(clamp)
            .with_op_sel(r.get(long::PACKED_OP_SEL) as u8)
            .with_op_sel_hi(op_sel_hi as u8);
    }
    let valu = valu.with_omod(Omod::from_bits(r.get(long::OMOD)));
    if op.defs().len() == 2 {
        return valu.with_clamp(clamp && r.target.since(Gfx8));
    }
    let op_sel = r.get(layout.op_sel) as u8;
    let op_sel = if op.is(Props::ACCUMULATES) { op_sel & !4 | op_sel >> 1 & 4 } else { op_sel };
    valu.with_abs(if op.format() == Format::Vinterp { 0 } else { abs })
        .with_clamp(clamp)
        .with_op_sel(op_sel)
}

pub fn decode_long(r: &mut Reader) -> Option<Inst> {
    if r.get(long::WIDE_TAG) & !1 == long::LDSDIR {
        return super::memory::decode_lds_direct(r);
    }
    r.dwords = 2;
    let layout = long::layout(r.target);
    let op = long_op(r, layout)?;
    let valu = long_modifiers(r, op, layout);
    let mut codes = long::SOURCES.map(|field| r.get(field));
    let mut mods = Mods::from(valu);
    match op.format() {
        Format::Vintrp => return decode_long_vintrp(r, op, valu),
        Format::Vinterp => {
            mods = Interp { valu, wait: r.get(long::ABS) as u8, ..Interp::default() }.into()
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
    for (&slot, field) in
        op.defs().iter().zip([long::RESULT, long::CARRY]).filter(|_| op.has_result(r.target))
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

mod vintrp {
    use super::*;
    pub const SOURCE: Field = bits(0, 7);
    pub const CHANNEL: Field = bits(8, 9);
    pub const ATTRIBUTE: Field = bits(10, 15);
    pub const OP: Field = bits(16, 17);
    pub const RESULT: Field = bits(18, 25);
    /// In VOP3 these take the place of source 0.
    pub const LONG_ATTRIBUTE: Field = bits(32, 37);
    pub const LONG_CHANNEL: Field = bits(38, 39);
    pub const LONG_HIGH: Field = bit(40);
}

pub fn is_long_vintrp(inst: &Inst) -> bool {
    inst.form == Form::E64 || inst.mods.valu() != Valu::NONE
}

pub fn encode_vintrp(w: &mut Writer, number: u32) {
    let (inst, interp) = (w.inst, w.inst.mods.interp());
    if is_long_vintrp(inst) {
        return encode_long_vintrp(w, long::layout(w.target).vintrp + number);
    }
    let source = if inst.op.uses().is_empty() {
        interp.parameter.into()
    } else {
        w.vgpr(inst.src(0), Some(1))
    };
    let result = w.vgpr(inst.def(0), Some(1));
    w.put(TAG, if matches!(w.target.generation(), Gfx8 | Gfx9) { 0x35u8 } else { 0x32 });
    w.put(vintrp::OP, number);
    w.put(vintrp::RESULT, result);
    w.put(vintrp::SOURCE, source);
    w.put(vintrp::ATTRIBUTE, interp.attribute);
    w.put(vintrp::CHANNEL, interp.channel);
}

pub fn encode_long_vintrp(w: &mut Writer, number: u32) {
    let (inst, interp, layout) = (w.inst, w.inst.mods.interp(), long::layout(w.target));
    w.out.dwords = 2;
    w.put(TAG, layout.tag);
    w.put(layout.op, number);
    let result = w.vgpr(inst.def(0), Some(1));
    w.put(long::RESULT, result);
    w.put(vintrp::LONG_ATTRIBUTE, interp.attribute);
    w.put(vintrp::LONG_CHANNEL, interp.channel);
    w.put(vintrp::LONG_HIGH, interp.valu.op_sel() & 1);
    w.put(long::SOURCES[1], interp.parameter);
    for (index, &slot) in inst.op.uses().iter().enumerate() {
        let code = w.source(inst.src(index), Slot { file: File::Any, ..slot });
        w.put(long::SOURCES[index + 1], code);
    }
    w.require(!w.has_literal, "literal operands are not supported");
    put_modifiers(w, interp.valu.with_op_sel(interp.valu.op_sel() & !1));
}

pub fn decode_vintrp(r: &mut Reader) -> Option<Inst> {
    let op = r.op(Format::Vintrp, r.get(vintrp::OP))?;
    let parameter = if op.uses().is_empty() { r.get(vintrp::SOURCE) as u8 } else { 0 };
    let (attribute, channel) = (r.get(vintrp::ATTRIBUTE) as u8, r.get(vintrp::CHANNEL) as u8);
    let mods = Interp { attribute, channel, parameter, ..Interp::default() }.into();
    Some(Inst::new(op, &[r.vgpr(vintrp::RESULT, 1)], &[r.vgpr(vintrp::SOURCE, 1)], mods))
}

fn decode_long_vintrp(r: &mut Reader, op: Op, valu: Valu) -> Option<Inst> {
    let interp = Interp {
        valu: valu.with_op_sel(valu.op_sel() & !1 | r.get(vintrp::LONG_HIGH) as u8),
        attribute: r.get(vintrp::LONG_ATTRIBUTE) as u8,
        channel: r.get(vintrp::LONG_CHANNEL) as u8,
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

mod vopd {
    use super::*;
    pub const TAG_VALUE: u32 = 0x32;
    pub const OP: [Field; 2] = [bits(22, 25), bits(17, 21)];
    pub const SOURCES: [[Field; 2]; 2] = [[bits(0, 8), bits(9, 16)], [bits(32, 40), bits(41, 48)]];
    pub const RESULT_X: Field = bits(56, 63);
    /// Without its lowest bit, which is the opposite of X's.
    pub const RESULT_Y: Field = bits(49, 55);
}

pub fn encode_dual(w: &mut Writer) {
    let Some(halves) = w.inst.halves() else { return };
    w.require(
        w.target.since(Gfx11) && !w.target.is_wave64(),
        "dual issue needs gfx11 or later, in wave32",
    );
    if let Err(fault) = dual::check(&halves[0], &halves[1], w.target) {
        w.reject(fault.operand, fault.reason);
    }
    w.out.dwords = 2;
    w.put(TAG, vopd::TAG_VALUE);
    for (side, half) in halves.iter().enumerate() {
        w.put(vopd::OP[side], half.op.dual_number().unwrap_or(0));
        let mut fields = vopd::SOURCES[side].into_iter();
        for (index, &slot) in half.op.uses().iter().enumerate() {
            let code = w.source(half.src(index), slot);
            if has_short_field(half.op, index, slot) {
                let field = fields.next().unwrap_or(ABSENT);
                w.put(field, code & field.mask());
            }
        }
    }
    let [x, y] = halves.map(|half| w.vgpr(half.def(0), Some(1)));
    w.put(vopd::RESULT_X, x);
    w.put(vopd::RESULT_Y, y / 2);
}

pub fn decode_dual(r: &mut Reader) -> Option<Inst> {
    r.dwords = 2;
    let x = r.get(vopd::RESULT_X);
    let results = [x, 2 * r.get(vopd::RESULT_Y) + (!x & 1)].map(|number| Operand::vgpr(number, 1));
    let half = |side: usize| {
        let op = Op::with_dual_number(r.get(vopd::OP[side]) as u8)?;
        let mut half = Inst::new(op, &[results[side]], &[], Mods::None);
        let mut codes =
            [r.get(vopd::SOURCES[side][0]), 256 + r.get(vopd::SOURCES[side][1])].into_iter();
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
