//! SDWA and DPP, which add a dword to a VALU instruction.

use crate::codec::{ABSENT, Field, Reader, Writer, bit, bits};
use crate::{Dpp, Dpp8, DppFlags, Format, Mods, Omod, Op, Props, Sdwa, Select, Unused, Valu};

/// Codes of source 0 that announce another dword.
pub const DPP8: u32 = 0xe9;
pub const DPP8_FETCH_INACTIVE: u32 = 0xea;
pub const SDWA: u32 = 0xf9;
pub const DPP16: u32 = 0xfa;

impl Writer<'_> {
    /// The dword that follows a DPP instruction, and the code that announces it.
    pub fn dpp(&mut self, source: u32, signs: Valu) -> (u32, u32) {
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

pub mod sdwa {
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

pub fn encode_sdwa(w: &mut Writer, codes: [u32; 2], valu: Valu, control: Sdwa) {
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

/// Reads the dword after a DPP instruction: its modifiers, and the code of source 0.
pub fn decode_dpp(r: &mut Reader, code: u32, mut valu: Valu) -> (Mods, u32) {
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

pub fn decode_sdwa(r: &mut Reader, op: Op, codes: &mut [u32; 2]) -> Option<Mods> {
    r.dwords = 2;
    codes[0] = 256 + r.get(sdwa::SRC0);
    let select = |field| Select::ALL.get(r.get(field) as usize).copied();
    let (mut control, mut valu) = (Sdwa::default(), Valu::NONE);
    for (index, code) in codes.iter_mut().enumerate().take(op.uses().len()) {
        *code = code.checked_sub(256 * r.get(sdwa::IS_SCALAR[index]))?;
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
