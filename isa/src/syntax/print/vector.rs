//! Printing vector ALU instructions and interpolation.

use super::Printer;
use crate::Generation::*;
use crate::syntax::names;
use crate::{DppFlags, Features, Form, Format, Mods, Omod, Op, Operand, Props, Slot, Type, Valu};

use crate::syntax::text::Text;

impl Printer<'_> {
    /// The part of the mnemonic that tells the encoding, and whether that is a 32-bit one.
    fn encoding_suffix(&self) -> (&'static str, bool) {
        let (inst, op) = (self.inst, self.inst.op);
        let has_short =
            op.opcode(self.target.generation()).map_or(op.format(), |opcode| opcode.format)
                < Format::Vop3;
        let is_short = has_short && inst.form == Form::Native;
        let suffix = match inst.mods {
            Mods::Sdwa(..) if op.format() == Format::Vopc && !self.target.since(Gfx9) => "",
            Mods::Sdwa(..) => "_sdwa",
            Mods::Dpp(..) | Mods::Dpp8(..) if !is_short => "_e64_dpp",
            // LLVM gives these no suffix.
            Mods::Dpp(..) | Mods::Dpp8(..) if op == Op::VNop || op.format() == Format::Vopc => "",
            Mods::Dpp(..) | Mods::Dpp8(..) => "_dpp",
            _ if !has_short || op.is(Props::SHORT_ONLY) || (is_short && op.defs().is_empty()) => "",
            _ if is_short => "_e32",
            _ => "_e64",
        };
        (suffix, is_short)
    }

    /// Whether 16-bit registers are written as `v0.l` and `v0.h`.
    #[inline]
    fn shows_halves(&self) -> bool {
        let op = self.inst.op;
        self.target.has_true16_encoding()
            && op.format() != Format::Vop3p
            && (self.target.has_feature(Features::REAL_TRUE16)
                || matches!(op, Op::VMovB16 | Op::VSwapB16)
                || (self.has_no_op_sel_syntax() && self.inst.mods.valu().op_sel() != 0))
    }

    /// Whether LLVM takes a high half only as `v0.h`.
    fn has_no_op_sel_syntax(&self) -> bool {
        use Op::*;
        match self.inst.op {
            VCvtF32Fp8 | VCvtF32Bf8 | VCvtPkF32Fp8 | VCvtPkF32Bf8 => false,
            VAndB16 | VOrB16 | VXorB16 | VCndmaskB16 | VMulLoU16 | VLshlrevB16 | VLshrrevB16
            | VAshrrevI16 => true,
            VMinU16 | VMinI16 | VMaxU16 | VMaxI16 => true,
            op => op.format() < Format::Vop3 || op.format() == Format::Vinterp,
        }
    }

    fn half(&mut self, operand: Operand, slot: Slot, select: u8) {
        if slot.ty.is_16_bit() && operand.is_vgpr() {
            self.out.str(if self.inst.mods.valu().op_sel() & select == 0 { ".l" } else { ".h" });
        }
    }

    /// Source `index`, whose modifiers are in bit `position` of each mask.
    fn modified_source(&mut self, index: usize, position: usize, shows_halves: bool) {
        let (op, source, valu) = (self.inst.op, self.inst.src(index), self.inst.mods.valu());
        let slot = op.uses()[index];
        let has_signs = op.format() != Format::Vop3p || op.is(Props::MIX);
        let (neg, abs) = (
            has_signs && valu.neg() >> position & 1 != 0,
            has_signs && valu.abs() >> position & 1 != 0,
        );
        let (open, close) = match (neg, abs) {
            (false, false) => ("", ""),
            (false, true) => ("|", "|"),
            (true, true) => ("-|", "|"),
            _ if matches!(self.inst.mods, Mods::Sdwa(..)) && !op.takes_signs(index) => {
                ("sext(", ")")
            }
            _ if source.is_inline_constant() || source.is_literal() => ("neg(", ")"),
            _ => ("-", ""),
        };
        self.next().str(open);
        self.value(source, slot);
        if shows_halves {
            self.half(source, slot, 1 << position);
        }
        self.out.str(close);
    }

    pub(super) fn vector_alu(&mut self) {
        let (inst, op) = (self.inst, self.inst.op);
        let (suffix, is_short) = self.encoding_suffix();
        let shows_halves = !op.is_plain() && self.shows_halves();
        match <&[u8; 4]>::try_from(suffix.as_bytes()) {
            Ok(block) => self.out.part(block, 4),
            Err(_) => self.out.str(suffix),
        };
        for (&def, &slot) in inst.defs().iter().zip(op.defs()) {
            self.operand(def);
            if shows_halves {
                self.half(def, slot, Valu::DST_HIGH);
            }
        }
        let count = op.uses().len() - usize::from(op.is(Props::ACCUMULATES));
        if inst.mods.is_none() && !shows_halves && !op.is(Props::MIX) {
            for (index, &slot) in op.uses()[..count].iter().enumerate() {
                self.next();
                self.value(inst.src(index), slot);
            }
        } else {
            (0..count).for_each(|index| self.modified_source(index, index, shows_halves));
            if !is_short && (!shows_halves || op.format() != Format::Vinterp) {
                self.selectors();
            }
            self.output_modifiers();
            self.extension();
        }
        if op.format() == Format::Vinterp {
            self.out.str(" wait_exp:").decimal(inst.mods.interp().wait);
        }
    }

    /// Writes the first `count` bits of `mask`, unless they all equal `default`'s.
    fn bit_list(&mut self, name: &str, mask: u8, default: u8, count: usize) {
        if (mask ^ default) & ((1 << count) - 1) != 0 {
            self.out.str(name).str(":[");
            (0..count)
                .for_each(|index| _ = self.out.flag(index > 0, ",").decimal(mask >> index & 1));
            self.out.str("]");
        }
    }

    /// `op_sel` and the other modifiers that pick parts of registers.
    fn selectors(&mut self) {
        let (op, valu) = (self.inst.op, self.inst.mods.valu());
        let (op_sel, count) =
            (valu.op_sel(), op.uses().iter().filter(|slot| slot.ty != Type::Mask).count());
        match op {
            Op::VCvtF32Fp8 | Op::VCvtF32Bf8 => {
                _ = self.out.nonzero(" byte_sel:", op_sel >> 1 & 1 | (op_sel & 1) << 1)
            }
            Op::VCvtSrFp8F32 | Op::VCvtSrBf8F32 => _ = self.out.nonzero(" byte_sel:", op_sel >> 2),
            Op::VCndmaskB16 => {}
            _ if op.is_row_permute() => self.bit_list(" op_sel", op_sel, 0, 2),
            _ if op.format() != Format::Vop3p => {
                let with_result = op_sel & ((1 << count) - 1) | op_sel >> 3 << count;
                self.bit_list(" op_sel", with_result, 0, count + 1);
            }
            _ if op.is(Props::MIX) => {
                self.bit_list(" op_sel", op_sel, 0, count);
                self.bit_list(" op_sel_hi", valu.op_sel_hi(), 0, count);
            }
            _ => {
                if op.is(Props::MATRIX) && op.is(Props::MERGES) {
                    self.out.nonzero(" index_key:", op_sel);
                } else {
                    self.bit_list(" op_sel", op_sel, 0, count);
                }
                self.bit_list(" op_sel_hi", valu.op_sel_hi(), 7, count);
                self.bit_list(" neg_lo", valu.neg(), 0, count);
                self.bit_list(" neg_hi", valu.neg_hi(), 0, count);
            }
        }
    }

    fn output_modifiers(&mut self) {
        let valu = self.inst.mods.valu();
        self.out.flag(valu.clamp(), " clamp").str(match valu.omod() {
            Omod::None => "",
            Omod::Mul2 => " mul:2",
            Omod::Mul4 => " mul:4",
            Omod::Div2 => " div:2",
        });
    }

    fn lane_list(&mut self, name: &str, lanes: u32, count: u32) {
        self.out.str(name).str(":[");
        (0..count).for_each(|lane| {
            _ = self.out.flag(lane > 0, ",").decimal(lanes >> (lane * count.ilog2()) & (count - 1))
        });
        self.out.str("]");
    }

    /// The controls of SDWA and DPP.
    fn extension(&mut self) {
        match self.inst.mods {
            Mods::Sdwa(_, sdwa) => {
                if self.inst.def(0).is_vgpr() {
                    self.out.str(" dst_sel:").str(names::SELECTS[sdwa.dst as usize]);
                    self.out.str(" dst_unused:").str(names::UNUSED[sdwa.unused as usize]);
                }
                for (name, select) in [" src0_sel:", " src1_sel:"]
                    .into_iter()
                    .zip(sdwa.src)
                    .take(self.inst.op.uses().len())
                {
                    self.out.str(name).str(names::SELECTS[select as usize]);
                }
            }
            Mods::Dpp(_, dpp) => {
                match names::DPP_CONTROLS.iter().rfind(|(_, first, _)| *first <= dpp.control) {
                    Some(&(name, first, Some(amount))) => {
                        _ = self
                            .out
                            .str(" ")
                            .str(name)
                            .str(":")
                            .decimal(dpp.control - first + amount)
                    }
                    Some(&(name, ..)) => _ = self.out.str(" ").str(name),
                    None => self.lane_list(" quad_perm", dpp.control.into(), 4),
                }
                self.out
                    .str(" row_mask:")
                    .hex(dpp.row_mask())
                    .str(" bank_mask:")
                    .hex(dpp.bank_mask());
                self.out.flag(dpp.flags.contains(DppFlags::BOUND_CTRL), " bound_ctrl:1");
                self.out.flag(dpp.flags.contains(DppFlags::FETCH_INACTIVE), " fi:1");
            }
            Mods::Dpp8(_, dpp) => {
                self.lane_list(" dpp8", dpp.lanes(), 8);
                self.out.flag(dpp.fetch_inactive, " fi:1");
            }
            _ => {}
        }
    }

    pub(super) fn dual(&mut self) {
        for (side, half) in self.inst.halves().iter().flatten().enumerate() {
            let name = half.op.name_in(self.target.generation());
            self.out.flag(side == 1, " :: ").str("v_dual").str(&name[1..]);
            self.has_operands = false;
            self.operand(half.def(0));
            let count = half.uses().len()
                - usize::from(half.op.is(Props::ACCUMULATES) || half.op == Op::VCndmaskB32);
            for (&source, &slot) in half.uses()[..count].iter().zip(half.op.uses()) {
                self.next();
                self.value(source, slot);
            }
        }
    }

    fn attribute(&mut self) {
        let interp = self.inst.mods.interp();
        self.next()
            .str("attr")
            .decimal(interp.attribute)
            .str(".")
            .str(names::CHANNELS[usize::from(interp.channel & 3)]);
    }

    pub(super) fn interpolation(&mut self) {
        let (inst, op, interp) = (self.inst, self.inst.op, self.inst.mods.interp());
        if matches!(op, Op::VInterpP1F32 | Op::VInterpP2F32 | Op::VInterpMovF32)
            && self.target.since(Gfx8)
        {
            self.out.str(if inst.size(self.target) > 4 { "_e64" } else { "_e32" });
        }
        self.operand(inst.def(0));
        match names::PARAMETERS.get(usize::from(interp.parameter)) {
            _ if !op.uses().is_empty() => self.modified_source(0, 1, false),
            Some(name) => _ = self.next().str(name),
            None => _ = self.next().str("invalid_param_").decimal(interp.parameter),
        }
        self.attribute();
        if op.uses().len() > 1 {
            self.modified_source(1, 2, false);
        }
        self.out.flag(interp.valu.op_sel() & 1 != 0, " high");
        self.output_modifiers();
        self.bit_list(" op_sel", interp.valu.op_sel() & !1, 0, 4);
    }

    pub(super) fn lds_direct(&mut self) {
        let wait = self.inst.mods.interp().wait;
        self.operand(self.inst.def(0));
        if self.inst.op == Op::LdsParamLoad {
            self.attribute();
        }
        if self.target.since(Gfx12) {
            self.out
                .str(" wait_va_vdst:")
                .decimal(wait & 15)
                .str(" wait_vm_vsrc:")
                .decimal(wait >> 4);
        } else {
            self.out.str(" wait_vdst:").decimal(wait);
        }
    }
}
