//! Vector ALU instructions, which may fit several encodings.

use super::arguments::{Argument, Kind};
use super::modifiers::Key;
use super::{Parser, Statement, Suffix, op_named};
use crate::syntax::cursor::{Parsed, SyntaxError};
use crate::{
    Dpp, Dpp8, DppFlags, Form, Format, Inst, Interp, Mods, Omod, Op, Operand, Props, Sdwa, Select,
    Type, Unused, Valu,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Short,
    Sdwa,
    Long,
}

impl Parser<'_> {
    /// Takes the shortest encoding that the suffix allows and the operands fit.
    pub(super) fn vector_alu(&mut self, op: Op, suffix: Suffix) -> Parsed<Statement> {
        let has_short = op.is_short_in(self.target);
        let has_dpp = self.modifiers.has(Key::DppControl) || self.modifiers.has(Key::Dpp8);
        let has_selects = [Key::DstSelect, Key::DstUnused, Key::Src0Select, Key::Src1Select]
            .iter()
            .any(|&key| self.modifiers.has(key));
        let encodings: &[Encoding] = match suffix {
            Suffix::Dpp | Suffix::E64Dpp if !has_dpp => {
                return Err(self.fault("expected a DPP control"));
            }
            Suffix::E32 | Suffix::Sdwa if !has_short => {
                return Err(self.fault("this instruction has no such encoding"));
            }
            Suffix::E32 => &[Encoding::Short],
            Suffix::Sdwa => &[Encoding::Sdwa],
            Suffix::E64 | Suffix::E64Dpp => &[Encoding::Long],
            _ if !has_short => &[Encoding::Long],
            _ if has_selects || self.arguments.iter().any(|argument| argument.sext) => {
                &[Encoding::Sdwa]
            }
            _ if op.is(Props::SHORT_ONLY) || (has_dpp && !self.target.has_vop3_dpp()) => {
                &[Encoding::Short]
            }
            _ => &[Encoding::Short, Encoding::Long],
        };
        let mut attempt = |&encoding: &Encoding| {
            (self.next, self.literal, self.unresolved) = (0, None, None);
            self.modifiers.put_back();
            self.valu_in(op, encoding).and_then(|inst| self.finish(inst))
        };
        // The last is the most general, so its complaint is the one that counts.
        let (last, others) = encodings.split_last().expect("there is always an encoding to try");
        others.iter().find_map(|encoding| attempt(encoding).ok()).map_or_else(|| attempt(last), Ok)
    }

    fn valu_in(&mut self, op: Op, encoding: Encoding) -> Parsed<Inst> {
        let mut inst = Inst::bare(op, Mods::None);
        if encoding != Encoding::Long {
            inst.form = Form::Native;
        } else if op.is_short_in(self.target) {
            inst.form = Form::E64;
        }
        let defs = if op.has_result(self.target) { op.defs() } else { &[] };
        let written = defs.len() + op.uses().len() - usize::from(op.is(Props::ACCUMULATES));
        let masks = defs.iter().chain(op.uses()).filter(|slot| slot.ty == Type::Mask).count();
        let omits_vcc = encoding != Encoding::Long && self.remaining() + masks == written;
        let mut valu = Valu::NONE;
        for slot in defs {
            if slot.ty == Type::Mask && omits_vcc {
                inst.push_def(self.target.vcc());
                continue;
            }
            let argument = self.take()?;
            match argument.kind {
                Kind::Register(register) if !argument.is_modified() => inst.push_def(register),
                _ => return Err(argument.error("expected a register")),
            }
            valu = self.with_half(valu, &argument, slot.ty, Valu::DST_HIGH)?;
        }
        for (index, slot) in op.uses().iter().enumerate() {
            if index == 2 && op.is(Props::ACCUMULATES) {
                inst.push_use(inst.def(0));
                valu = valu.with_op_sel(valu.op_sel() | valu.op_sel() >> 1 & 4);
            } else if slot.ty == Type::Mask && omits_vcc {
                inst.push_use(self.target.vcc());
            } else {
                let source = self.modified_source(op, index, encoding, &mut valu, 1 << index)?;
                inst.push_use(source);
            }
        }
        if encoding == Encoding::Long {
            valu = self.selectors(op, valu);
        }
        if encoding != Encoding::Short {
            valu = self.output_modifiers(valu);
        }
        if valu.clamp()
            && op.is(Props::OMOD)
            && op.defs().len() == 2
            && !self.target.has_integer_clamp()
        {
            self.warning = Some(self.modifier_error(
                Key::Clamp,
                "this GPU has no room for clamp beside the carry; it is left out",
            ));
            valu = valu.with_clamp(false);
        }
        inst.mods = self.valu_mods(op, encoding, valu);
        Ok(inst)
    }

    fn with_half(&self, valu: Valu, argument: &Argument, ty: Type, select: u8) -> Parsed<Valu> {
        match argument.half {
            Some(_)
                if !self.target.has_true16_encoding() || !(ty.is_16_bit() || ty == Type::B32) =>
            {
                Err(argument.error("this operand cannot be half of a register"))
            }
            Some(true) => Ok(valu.with_op_sel(valu.op_sel() | select)),
            _ => Ok(valu),
        }
    }

    /// Takes source `index` and notes its modifiers at `bit` of each mask.
    fn modified_source(
        &mut self,
        op: Op,
        index: usize,
        encoding: Encoding,
        valu: &mut Valu,
        bit: u8,
    ) -> Parsed<Operand> {
        let (argument, slot) = (self.take()?, op.uses()[index]);
        let is_signed = (slot.ty.is_float() || op.is(Props::SIGNS))
            && (op.format() != Format::Vop3p || op.is(Props::MIX));
        if (argument.sext && (is_signed || encoding != Encoding::Sdwa))
            || ((argument.neg || argument.abs) && !is_signed)
        {
            return Err(argument.error("this operand does not take that modifier"));
        }
        let folds_signs = encoding == Encoding::Short
            && match argument.kind {
                Kind::Integer(_) => slot.ty != Type::F64,
                Kind::Float(_) => true,
                _ => false,
            };
        if !folds_signs {
            let bit_if = |holds: bool| if holds { bit } else { 0 };
            *valu = valu
                .with_neg(valu.neg() | bit_if(argument.neg || argument.sext))
                .with_abs(valu.abs() | bit_if(argument.abs));
        }
        *valu = self.with_half(*valu, &argument, slot.ty, bit)?;
        self.source(&argument, slot, folds_signs)
    }

    fn output_modifiers(&mut self, valu: Valu) -> Valu {
        valu.with_clamp(self.modifiers.flag(Key::Clamp))
            .with_omod(Omod::from_bits(self.modifiers.byte(Key::Omod).into()))
    }

    /// `op_sel` and the other modifiers that pick parts of registers.
    fn selectors(&mut self, op: Op, mut valu: Valu) -> Valu {
        let count = op.uses().iter().filter(|slot| slot.ty != Type::Mask).count();
        let sources = (1 << count) - 1;
        let op_sel = match op {
            Op::VCvtF32Fp8 | Op::VCvtF32Bf8 => {
                self.modifiers.byte(Key::ByteSelect).reverse_bits() >> 6
            }
            Op::VCvtSrFp8F32 | Op::VCvtSrBf8F32 => self.modifiers.byte(Key::ByteSelect) << 2,
            _ if op.is(Props::MATRIX) && op.is(Props::MERGES) => {
                self.modifiers.byte(Key::SparseIndex)
            }
            _ if op.format() == Format::Vop3p || op.is_row_permute() => {
                self.modifiers.byte(Key::OpSel) & sources
            }
            _ if op.takes_op_sel(self.target) => {
                let list = self.modifiers.byte(Key::OpSel);
                list & sources | (list >> count & 1) << 3
            }
            _ => 0,
        };
        valu = valu.with_op_sel(valu.op_sel() | op_sel);
        if op.format() != Format::Vop3p {
            return valu;
        }
        let op_sel_hi = self.modifiers.take(Key::OpSelHi).map(|list| list as u8 | !sources);
        if op.is(Props::MIX) {
            return valu.with_op_sel_hi(op_sel_hi.unwrap_or(0));
        }
        valu = valu
            .with_neg(self.modifiers.byte(Key::NegLo) & sources)
            .with_neg_hi(self.modifiers.byte(Key::NegHi) & sources);
        valu.with_op_sel_hi(op_sel_hi.unwrap_or(7))
    }

    fn valu_mods(&mut self, op: Op, encoding: Encoding, valu: Valu) -> Mods {
        let modifiers = &mut self.modifiers;
        if encoding == Encoding::Sdwa {
            let select = |value: Option<i64>| {
                value.map_or(Select::Dword, |index| Select::ALL[index as usize])
            };
            let mut sdwa = Sdwa::default();
            for (source, key) in
                sdwa.src.iter_mut().zip([Key::Src0Select, Key::Src1Select]).take(op.uses().len())
            {
                *source = select(modifiers.take(key));
            }
            if op.defs().is_empty() {
                sdwa.dst = Select::Byte0;
            } else if op.format() != Format::Vopc {
                sdwa.dst = select(modifiers.take(Key::DstSelect));
                sdwa.unused = modifiers
                    .take(Key::DstUnused)
                    .map_or(Unused::Preserve, |index| Unused::ALL[index as usize]);
            }
            return Mods::Sdwa(valu, sdwa);
        }
        if op.format() == Format::Vinterp {
            return Interp { valu, wait: modifiers.byte(Key::WaitExp), ..Interp::default() }.into();
        }
        if let Some(lanes) = modifiers.take(Key::Dpp8) {
            return Mods::Dpp8(valu, Dpp8::new(lanes as u32, modifiers.flag(Key::FetchInactive)));
        }
        let Some(control) = modifiers.take(Key::DppControl) else { return valu.into() };
        let [rows, banks] =
            [Key::RowMask, Key::BankMask].map(|key| modifiers.take(key).unwrap_or(15) as u8);
        // `bound_ctrl:0` is an old spelling of `bound_ctrl:1`, which gfx11 gave up.
        let bound_ctrl = modifiers
            .take(Key::BoundCtrl)
            .is_some_and(|value| value == 1 || !self.target.has_vop3_dpp());
        let mut dpp = Dpp::new(control as u16, rows, banks, bound_ctrl);
        dpp.flags.set(DppFlags::FETCH_INACTIVE, modifiers.flag(Key::FetchInactive));
        Mods::Dpp(valu, dpp)
    }

    pub(super) fn dual(&mut self) -> Parsed<Inst> {
        let x = self.dual_half()?;
        self.cursor.expect("::")?;
        let y = self.dual_half()?;
        Ok(Inst::dual(&x, &y))
    }

    fn dual_half(&mut self) -> Parsed<Inst> {
        let start = self.cursor.position();
        let name = self.cursor.word().strip_prefix("v_dual").map(|rest| format!("v{rest}"));
        self.mnemonic = self.cursor.span_from(start);
        let op =
            name.and_then(|name| op_named(&name, |op| op.dual_number().is_some(), self.target));
        let op = op.ok_or_else(|| {
            SyntaxError::new(self.mnemonic.clone(), "expected half of a dual instruction")
        })?;
        self.read_arguments()?;
        let half = self.valu_in(op, Encoding::Short)?;
        self.expect_no_more_operands()?;
        if half.mods.is_none() {
            Ok(half)
        } else {
            Err(self.fault("dual instructions take no modifiers"))
        }
    }

    fn attribute(&mut self) -> Parsed<Interp> {
        let argument = self.take()?;
        match argument.kind {
            Kind::Attribute { number, channel } => {
                Ok(Interp { attribute: number, channel, ..Interp::default() })
            }
            _ => Err(argument.error("expected an attribute such as attr0.x")),
        }
    }

    pub(super) fn interpolation(&mut self, op: Op, suffix: Suffix) -> Parsed<Inst> {
        let mut inst = Inst::new(op, &[self.register()?], &[], Mods::None);
        let (mut valu, mut parameter) = (Valu::NONE, 0);
        if op.uses().is_empty() {
            let argument = self.take()?;
            let Kind::Parameter(which) = argument.kind else {
                return Err(argument.error("expected p0, p10 or p20"));
            };
            parameter = which;
        } else {
            inst.push_use(self.modified_source(op, 0, Encoding::Long, &mut valu, 2)?);
        }
        let attribute = self.attribute()?;
        if op.uses().len() > 1 {
            inst.push_use(self.modified_source(op, 1, Encoding::Long, &mut valu, 4)?);
        }
        let is_native = op
            .opcode(self.target.generation())
            .is_some_and(|opcode| opcode.format == Format::Vintrp);
        if !is_native {
            valu = valu
                .with_op_sel(self.modifiers.byte(Key::High) | self.modifiers.byte(Key::OpSel) & !1);
        } else if suffix == Suffix::E64 {
            inst.form = Form::E64;
        }
        inst.mods = Interp { valu: self.output_modifiers(valu), parameter, ..attribute }.into();
        Ok(inst)
    }

    pub(super) fn lds_direct(&mut self, op: Op) -> Parsed<Inst> {
        let result = self.register()?;
        let attribute = if op == Op::LdsParamLoad { self.attribute()? } else { Interp::default() };
        let wait = self.modifiers.byte(Key::WaitValu) | self.modifiers.byte(Key::WaitVmem) << 4;
        Ok(Inst::new(op, &[result], &[], Interp { wait, ..attribute }.into()))
    }
}
