//! Printing an instruction as LLVM does.

use crate::syntax::immediates;
use crate::{File, Form, Format, Inst, Op, Operand, Props, Slot, Target, Type};

use crate::syntax::text::Text;

mod memory;
mod operand;
mod vector;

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
    #[inline(always)]
    fn instruction(&mut self) {
        let op = self.inst.op;
        if let Form::Dual(_) = self.inst.form {
            return self.dual();
        }
        let (name, length) = op.padded_name_in(self.target.generation());
        self.out.part::<48>(name.first_chunk().expect("the names are padded"), length);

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
        let is_later = std::mem::replace(&mut self.has_operands, true);
        self.out.part(if is_later { b", " } else { b"  " }, 1 + usize::from(is_later))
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

    #[inline(never)]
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
            None if slot.ty == Type::B16 && literal >= 0xffff_8000 && !looks_inline => {
                _ = self.out.decimal(literal as i32)
            }
            None if (looks_inline && slot.file != File::Literal)
                || (slot.ty.is_16_bit() && literal > 0xffff) =>
            {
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
}
