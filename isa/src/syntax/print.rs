//! Printing an instruction as LLVM does.

use super::text::Text;
use super::{immediates, names};
use crate::Generation::*;
use crate::shape::Addresses;
use crate::{
    Addressing, Cache, Delivery, DppFlags, Features, File, Form, Format, ImageFlags, Inst, Mods,
    Omod, Op, Operand, Props, Slot, Target, Type, Valu,
};

impl Operand {
    /// Appends its name. A literal's value is not part of it.
    #[inline]
    pub fn print(self, out: &mut Vec<u8>) {
        let (prefix, first) = match self {
            _ if self.is_vgpr() => (b'v', self.number()),
            _ if self.is_sgpr() => (b's', self.number()),
            _ => return self.print_special(out),
        };
        out.push(prefix);
        print_range(out, first, self.dwords());
    }

    fn print_special(self, out: &mut Vec<u8>) {
        if let Some(value) = self.as_int() {
            out.decimal(value);
        } else if self.is_inline_constant() {
            out.str(names::INLINE_FLOATS[(self.index() + 8 - Operand::INV_2PI.index()) as usize]);
        } else if self.is_ttmp() {
            print_range(out.str("ttmp"), self.index() - Operand::ttmp(0, 1).index(), self.dwords());
        } else if let Some((name, pair)) =
            names::REGISTER_PAIRS.iter().find(|(_, pair)| pair.overlaps(self.dword(0)))
        {
            out.str(name)
                .flag(self.dwords() == 1, if self.index() == pair.index() { "_lo" } else { "_hi" });
        } else {
            out.str(
                names::SINGLE_OPERANDS
                    .iter()
                    .find(|(_, single)| *single == self.dword(0))
                    .map_or("lit", |found| found.0),
            );
        }
    }
}

#[inline(always)]
fn print_range(out: &mut Vec<u8>, first: u32, dwords: u32) {
    if dwords == 1 {
        out.decimal(first);
    } else {
        out.str("[").decimal(first).str(":").decimal(first + dwords - 1).str("]");
    }
}

impl Inst {
    /// Appends the instruction, with no indent and no line end.
    #[inline]
    pub fn print(&self, target: &Target, out: &mut Vec<u8>) {
        Printer { inst: self, target, out, symbol: None, has_operands: false }.instruction();
    }

    /// Like [`print`](Self::print), with `symbol` in place of the literal or the branch offset.
    pub fn print_with_symbol(&self, target: &Target, symbol: &[u8], out: &mut Vec<u8>) {
        Printer { inst: self, target, out, symbol: Some(symbol), has_operands: false }
            .instruction();
    }

    pub fn to_text(&self, target: &Target) -> String {
        let mut out = Vec::new();
        self.print(target, &mut out);
        String::from_utf8_lossy(&out).into_owned()
    }
}

struct Printer<'a> {
    inst: &'a Inst,
    target: &'a Target,
    out: &'a mut Vec<u8>,
    symbol: Option<&'a [u8]>,
    has_operands: bool,
}

impl Printer<'_> {
    fn instruction(&mut self) {
        let op = self.inst.op;
        if let Form::Dual(_) = self.inst.form {
            return self.dual();
        }
        self.out.str(op.name_in(self.target.generation()));
        match op.format() {
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => {
                self.scalar_alu()
            }
            Format::Smem => self.scalar_memory(),
            Format::Vop1
            | Format::Vop2
            | Format::Vopc
            | Format::Vop3
            | Format::Vop3p
            | Format::Vinterp => self.vector_alu(),
            Format::Vintrp => self.interpolation(),
            Format::Ldsdir => self.lds_direct(),
            Format::Ds => self.ds(),
            Format::Buffer | Format::Tbuffer => self.buffer(),
            Format::Flat | Format::Global | Format::Scratch => self.flat(),
            Format::Image => self.image(),
            Format::Export => self.export(),
        }
    }

    /// Starts the next operand.
    #[inline(always)]
    fn next(&mut self) -> &mut Vec<u8> {
        if std::mem::replace(&mut self.has_operands, true) {
            self.out.str(", ")
        } else {
            self.out.str(" ")
        }
    }

    #[inline(always)]
    fn operand(&mut self, operand: Operand) {
        operand.print(self.next());
    }

    fn present_operands(&mut self, operands: &[Operand]) {
        operands
            .iter()
            .filter(|operand| !operand.is_off())
            .for_each(|&operand| self.operand(operand));
    }

    /// A source that may be a constant.
    #[inline(always)]
    fn value(&mut self, operand: Operand, slot: Slot) {
        match operand {
            Operand::LITERAL => self.literal(slot),
            Operand::INV_2PI if slot.ty.is_64_bit() => _ = self.out.str("0.15915494309189532"),
            _ => operand.print(self.out),
        }
    }

    fn literal(&mut self, slot: Slot) {
        let literal = self.inst.literal;
        let bits = if slot.ty == Type::F64 { u64::from(literal) << 32 } else { literal.into() };
        let ty = if slot.ty == Type::B16 { Type::B32 } else { slot.ty };
        let looks_inline =
            Operand::inline(bits, ty, self.target).is_some() || (ty == Type::F64 && literal <= 64);
        match self.symbol {
            Some(symbol) => self.out.extend_from_slice(symbol),
            None if self.inst.op == Op::SSetregImm32B32 && literal <= 64 => {
                _ = self.out.decimal(literal)
            }
            // An integer's low half is all that is read, and a wider one has to be written as a float.
            None if slot.ty == Type::B16
                && literal > 0xffff
                && literal < 0xffff_8000
                && f32::from_bits(literal).is_finite() =>
            {
                self.out.str(&format!("{:e}", f32::from_bits(literal)));
            }
            None if slot.ty.is_16_bit() && literal >= 0xffff_8000 && !looks_inline => {
                _ = self.out.decimal(literal as i32)
            }
            None if looks_inline && slot.file != File::Literal => {
                _ = self.out.str("lit(").hex(literal).str(")")
            }
            None => _ = self.out.hex(literal),
        }
    }

    fn scalar_alu(&mut self) {
        let (inst, op, imm) = (self.inst, self.inst.op, self.inst.mods.imm());
        let is_immediate_first = matches!(op, Op::SSetregB32 | Op::SSetregImm32B32);
        let target = self.target;
        if is_immediate_first {
            immediates::scalar(self.next(), op, imm, target);
        }
        inst.defs().iter().for_each(|&def| self.operand(def));
        for (&source, &slot) in inst.uses().iter().zip(op.uses()) {
            self.next();
            self.value(source, slot);
        }
        match self.symbol {
            Some(symbol) if op.is(Props::BRANCH) => self.next().extend_from_slice(symbol),
            _ if !is_immediate_first && (op.is(Props::IMM | Props::BRANCH) || imm != 0) => {
                immediates::scalar(self.next(), op, imm, target);
            }
            _ => {}
        }
    }

    fn scalar_memory(&mut self) {
        let (inst, op, memory) = (self.inst, self.inst.op, self.inst.mods.memory());
        let soffset = inst.src(1);
        let offset = if self.target.since(Gfx8) { memory.offset } else { memory.offset / 4 };
        let is_probe = matches!(op, Op::SAtcProbe | Op::SAtcProbeBuffer);
        if is_probe {
            self.next().decimal(memory.format);
        }
        self.present_operands(&[
            if op.uses().len() > 2 { inst.src(2) } else { inst.def(0) },
            inst.src(0),
        ]);
        if op.is(Props::IMM) && !is_probe {
            self.next().flag(offset < 0, "-").hex(offset.unsigned_abs());
            self.operand(if soffset.is_off() { Operand::NULL } else { soffset });
            self.next().decimal(memory.format);
        } else if soffset.is_literal() {
            self.next().hex(inst.literal);
        } else if !soffset.is_off() {
            self.operand(soffset);
            if offset != 0 || memory.addressing == Addressing::Offen || self.target.since(Gfx10) {
                self.out.str(" offset:").flag(offset < 0, "-").hex(offset.unsigned_abs());
            }
        } else if !op.uses().is_empty() {
            self.next().flag(offset < 0, "-").hex(offset.unsigned_abs());
        }
        self.cache();
    }

    fn cache(&mut self) {
        let (cache, op) = (self.inst.cache(), self.inst.op);
        if cache.is_empty() {
            return;
        }
        if !self.target.since(Gfx12) {
            self.out
                .flag(cache.contains(Cache::GLC), " glc")
                .flag(cache.contains(Cache::SLC), " slc");
            self.out.flag(cache.contains(Cache::DLC), " dlc");
            return;
        }
        let hint = usize::from(cache.temporal_hint());
        let (kind, name) = match op {
            _ if op.is(Props::ATOMIC) => ("ATOMIC_", names::ATOMIC_HINTS[hint]),
            _ if op.is(Props::STORES) => ("STORE_", names::STORE_HINTS[hint]),
            _ => ("LOAD_", names::LOAD_HINTS[hint]),
        };
        let is_bypass = hint == 3 && cache.contains(Cache::SCOPE_SYS) && !op.is(Props::ATOMIC);
        if name.is_empty() {
            self.out.str(" th:").hex(cache.temporal_hint());
        } else if hint != 0 {
            self.out.str(" th:TH_").str(kind).str(if is_bypass { "BYPASS" } else { name });
        }
        if cache.scope() != 0 {
            self.out.str(" scope:").str(names::SCOPES[usize::from(cache.scope())]);
        }
    }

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
                || (self.inst.mods.valu().op_sel() != 0 && self.has_no_op_sel_syntax()))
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

    fn vector_alu(&mut self) {
        let (inst, op) = (self.inst, self.inst.op);
        let (suffix, is_short) = self.encoding_suffix();
        let shows_halves = self.shows_halves();
        self.out.str(suffix);
        for (&def, &slot) in inst.defs().iter().zip(op.defs()) {
            self.operand(def);
            if shows_halves {
                self.half(def, slot, Valu::DST_HIGH);
            }
        }
        let count = op.uses().len() - usize::from(op.is(Props::ACCUMULATES));
        if inst.mods == Mods::None && !shows_halves && !op.is(Props::MIX) {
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

    fn dual(&mut self) {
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

    fn interpolation(&mut self) {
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

    fn lds_direct(&mut self) {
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

    fn ds(&mut self) {
        let (op, ds) = (self.inst.op, self.inst.mods.ds());
        self.present_operands(self.inst.operands());
        if op.is(Props::PAIR) {
            self.out.nonzero(" offset0:", ds.offsets()[0]).nonzero(" offset1:", ds.offsets()[1]);
        } else if op == Op::DsSwizzleB32 && ds.offset != 0 {
            immediates::swizzle(self.out.str(" offset:"), ds.offset, self.target);
        } else {
            self.out.nonzero(" offset:", ds.offset);
        }
        self.out.flag(ds.gds || op.is(Props::GDS), " gds");
    }

    /// The operand of a buffer or image instruction that is both loaded and stored.
    fn shared_data(&self) -> Operand {
        if self.inst.op.uses().is_empty() { self.inst.def(0) } else { self.inst.src(0) }
    }

    fn buffer(&mut self) {
        let (inst, op, memory) = (self.inst, self.inst.op, self.inst.mods.memory());
        if !op.accesses_memory() {
            return;
        }
        self.present_operands(&[self.shared_data()]);
        if op != Op::BufferStoreLdsDword {
            self.operand(inst.src(1));
        }
        self.present_operands(&[inst.src(2), inst.src(3)]);
        if op.format() == Format::Tbuffer {
            immediates::buffer_format(self.out, memory.format, self.target);
        }
        self.out
            .flag(memory.addressing.idxen(), " idxen")
            .flag(memory.addressing.offen(), " offen");
        self.out
            .flag(memory.addressing == Addressing::Addr64, " addr64")
            .nonzero(" offset:", memory.offset);
        self.out.flag(op == Op::BufferStoreLdsDword, " lds");
        self.cache();
        self.out.flag(memory.delivery == Delivery::Lds && op != Op::BufferStoreLdsDword, " lds");
        self.out.flag(memory.delivery == Delivery::Tfe, " tfe");
    }

    fn flat(&mut self) {
        let (inst, op, memory) = (self.inst, self.inst.op, self.inst.mods.memory());
        self.present_operands(inst.defs());
        if op.has_vector_address() {
            self.operand(inst.src(1));
        }
        if !op.uses().is_empty() {
            self.operand(inst.src(0));
        }
        if op.format() != Format::Flat && op.accesses_memory() {
            self.operand(inst.src(2));
        }
        self.out.nonzero(" offset:", memory.offset);
        self.cache();
        self.out.flag(memory.delivery == Delivery::Lds, " lds");
    }

    fn image(&mut self) {
        let (inst, image) = (self.inst, self.inst.mods.image());
        let has = |flag| image.flags.contains(flag);
        self.operand(self.shared_data());
        match *Addresses::of(inst, self.target) {
            [range] => self.operand(range),
            ref separate => {
                self.next().str("[");
                separate
                    .iter()
                    .enumerate()
                    .for_each(|(index, address)| address.print(self.out.flag(index > 0, ", ")));
                self.out.str("]");
            }
        }
        self.present_operands(&[inst.src(1), inst.src(2)]);
        if inst.op.is_bvh() {
            self.out.flag(has(ImageFlags::A16), " a16");
            return;
        }
        if image.dmask != 0 {
            self.out.str(" dmask:").hex(image.dmask);
        }
        if self.target.since(Gfx10) {
            self.out.str(" dim:SQ_RSRC_IMG_").str(names::DIMS[image.dim as usize]);
        }
        self.out.flag(has(ImageFlags::UNORM), " unorm");
        self.cache();
        self.out.flag(has(ImageFlags::R128), " r128").flag(has(ImageFlags::A16), " a16");
        self.out.flag(has(ImageFlags::TFE), " tfe").flag(has(ImageFlags::LWE), " lwe");
        self.out
            .flag(image.dim.is_layered() && !self.target.since(Gfx10), " da")
            .flag(has(ImageFlags::D16), " d16");
    }

    fn export(&mut self) {
        let export = self.inst.mods.export();
        let holds = |&&(_, first, count): &&(&str, u8, u8)| {
            (first..first + count.max(1)).contains(&export.target)
        };
        match names::EXPORT_TARGETS.iter().find(holds) {
            Some(&(name, _, 0)) => self.out.str(" ").str(name),
            Some(&(name, first, _)) => self.out.str(" ").str(name).decimal(export.target - first),
            None => self.out.str(" invalid_target_").decimal(export.target),
        };
        for channel in 0..4 {
            let source = self.inst.src(if export.compressed { channel / 2 } else { channel });
            // An enabled channel whose value does not matter is sent from v0.
            let source = if source.is_off() { Operand::vgpr(0, 1) } else { source };
            self.operand(if export.enable >> channel & 1 != 0 { source } else { Operand::OFF });
        }
        self.out.flag(export.done, " done").flag(export.compressed, " compr");
        self.out.flag(export.valid_mask, " vm").flag(export.row, " row_en");
    }
}

impl Op {
    /// Whether it is a `v_permlane16` or its like, whose `op_sel` holds two flags.
    pub(super) fn is_row_permute(self) -> bool {
        matches!(
            self,
            Op::VPermlane16B32
                | Op::VPermlanex16B32
                | Op::VPermlane16VarB32
                | Op::VPermlanex16VarB32
        )
    }
}
