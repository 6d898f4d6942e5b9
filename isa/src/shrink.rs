//! Choosing the shortest encoding of an instruction.

use crate::{
    Compare, CompareType, CompareUnit, Condition, Form, Format, Generation, Inst, Mods, Op,
    Operand, Props, Target, Type, Valu,
};

/// A multiply-add, and its short forms: adding to the result, adding the literal, and multiplying by it.
const MULTIPLY_ADDS: [(Op, [Op; 3]); 3] = [
    (Op::VFmaF32, [Op::VFmacF32, Op::VFmaakF32, Op::VFmamkF32]),
    (Op::VMadF32, [Op::VMacF32, Op::VMadakF32, Op::VMadmkF32]),
    (Op::VFmaF16, [Op::VFmacF16, Op::VFmaakF16, Op::VFmamkF16]),
];

impl Inst {
    /// Picks the shortest encoding that keeps the operands, exchanging two sources if that helps.
    #[inline]
    pub fn shrink(&mut self, target: &Target) {
        if self.form == Form::E64 {
            match self.as_plain() {
                Some((_, [_, second, _]))
                    if self.op.format() != Format::Vop3
                        && (second.is_vgpr() || second.is_off()) =>
                {
                    if self.mods.is_none() && self.op.is_short_in(target) {
                        self.form = Form::Native;
                    }
                }
                _ => self.shrink_valu(target),
            }
        } else if self.op.format() == Format::Image {
            self.join_addresses(target);
        }
    }

    /// Exchanges sources 0 and 1, if the target has an operation that makes up for it.
    pub fn commute(&mut self, target: &Target) -> bool {
        let swapped = self.op.swapped().filter(|&op| target.has(op) && !self.mods.is_dpp());
        let Some(op) = swapped else { return false };
        self.op = op;
        self.uses_mut().swap(0, 1);
        match &mut self.mods {
            Mods::Valu(valu) => *valu = valu.commuted(),
            Mods::Sdwa(valu, sdwa) => {
                (*valu, sdwa.src) = (valu.commuted(), [sdwa.src[1], sdwa.src[0]])
            }
            _ => {}
        }
        true
    }

    #[inline(never)]
    fn shrink_valu(&mut self, target: &Target) {
        let valu = self.mods.valu();
        let signs = if matches!(self.mods, Mods::Dpp(..)) {
            valu.with_neg(valu.neg() & 4).with_abs(valu.abs() & 4)
        } else {
            valu
        };
        // These choose a byte with it, which no short encoding can.
        let selects_byte = valu.op_sel() != 0 && matches!(self.op, Op::VCvtF32Fp8 | Op::VCvtF32Bf8);
        if signs.with_op_sel(0) != Valu::NONE || selects_byte {
            return;
        }
        let is_multiply_add = self.op.is(Props::COMMUTES) && self.op.is(Props::OMOD);
        if self.op.format() == Format::Vop3 && !is_multiply_add && !self.op.is_short_in(target) {
            return;
        }
        let mut short = *self;
        short.form = Form::Native;
        if self.op.format() == Format::Vop3
            && self.uses().len() == 3
            && !short.shorten_multiply_add(target)
        {
            return;
        }
        let needs_commuting =
            short.uses().len() > 1 && !short.src(1).is_vgpr() && !short.op.is(Props::SHORT_ONLY);
        if needs_commuting && !(short.src(0).is_vgpr() && short.commute(target)) {
            return;
        }
        let is_plain = self.op.is_plain() && self.mods.is_none();
        if short.op.is_short_in(target) && (is_plain || short.fits_short_encoding(target)) {
            *self = short;
        }
    }

    fn shorten_multiply_add(&mut self, target: &Target) -> bool {
        let [a, b, c] = [self.src(0), self.src(1), self.src(2)];
        let forms = match self.op {
            Op::VFmaLegacyF32 => [Op::VFmacLegacyF32; 3],
            Op::VMadLegacyF32 => [Op::VMacLegacyF32; 3],
            op => match MULTIPLY_ADDS.iter().find(|(long, _)| *long == op) {
                Some(&(_, forms)) => forms,
                None => return false,
            },
        };
        let op_sel = self.mods.valu().op_sel();
        let is_plain = self.mods.is_none() && forms[1] != forms[0];
        let (op, sources) = match () {
            () if c == self.def(0) && op_sel >> 2 & 1 == op_sel >> 3 => (forms[0], [a, b, c]),
            () if is_plain && c.is_literal() && b.is_vgpr() => (forms[1], [a, b, c]),
            () if is_plain && c.is_literal() && a.is_vgpr() => (forms[1], [b, a, c]),
            () if is_plain && c.is_vgpr() && b.is_literal() => (forms[2], [a, b, c]),
            () if is_plain && c.is_vgpr() && a.is_literal() => (forms[2], [b, a, c]),
            () => return false,
        };
        self.op = op;
        self.uses_mut().copy_from_slice(&sources);
        target.has(op)
    }

    /// Whether lane masks are `vcc`, and 16-bit operands within reach.
    #[inline]
    fn fits_short_encoding(&self, target: &Target) -> bool {
        let op_sel = self.mods.valu().op_sel();
        let fits = |operand: Operand, ty: Type, select: u8| match ty {
            Type::Mask => operand == target.vcc(),
            _ if ty.is_16_bit() && operand.is_vgpr() && target.has_true16_encoding() => {
                operand.number() < 128
            }
            _ => op_sel & select == 0,
        };
        let mut uses = self.uses().iter().zip(self.op.uses()).enumerate();
        self.defs()
            .iter()
            .zip(self.op.defs())
            .all(|(&def, slot)| fits(def, slot.ty, Valu::DST_HIGH))
            && uses.all(|(index, (&source, slot))| fits(source, slot.ty, 1 << index))
    }

    /// Separate addresses that happen to be adjacent need no extra dwords.
    #[inline(never)]
    fn join_addresses(&mut self, target: &Target) {
        let addresses = self.image_addresses();
        let is_adjacent = |pair: &[Operand]| pair[0].indices().end == pair[1].indices().start;
        if addresses.len() > 1
            && !target.since(Generation::Gfx12)
            && addresses.windows(2).all(is_adjacent)
        {
            let range =
                addresses[0].with_dwords(addresses.iter().map(|address| address.dwords()).sum());
            *self = Inst::new(
                self.op,
                self.defs(),
                &[self.src(0), self.src(1), self.src(2), range],
                self.mods,
            );
        }
    }

    /// Does without the literal where another operation can make the same value. Not for one that is relocated.
    #[inline]
    pub fn narrow_literal(&mut self, target: &Target) {
        let may_narrow = self.op.is_salu() || self.op == Op::VMovB32;
        if may_narrow
            && self.mods.is_none()
            && self.has_literal()
            && let Some(narrow) =
                self.without_literal(target).filter(|narrow| target.has(narrow.op))
        {
            *self = narrow;
        }
    }

    #[inline(never)]
    fn without_literal(&self, target: &Target) -> Option<Inst> {
        let (value, def) = (self.literal, self.def(0));
        let is_signed_16 = i16::try_from(value as i32).is_ok();
        let with_immediate = |op, defs: &[Operand], uses: &[Operand]| {
            Inst::new(op, defs, uses, Mods::Imm(value as u16))
        };
        let from_inline = |op, bits: u32| {
            let mut inst = Inst::new(
                op,
                &[def],
                &[Operand::inline(bits.into(), Type::B32, target)?],
                Mods::None,
            );
            inst.form = Form::Native;
            Some(inst)
        };
        let other = if self.src(0).is_literal() { self.src(1) } else { self.src(0) };
        match self.op {
            Op::SMovB32 if is_signed_16 => Some(with_immediate(Op::SMovkI32, &[def], &[])),
            Op::SMovB32 => from_inline(Op::SBrevB32, value.reverse_bits()),
            Op::VMovB32 => from_inline(Op::VBfrevB32, value.reverse_bits())
                .or_else(|| from_inline(Op::VNotB32, !value)),
            Op::SAddI32 if is_signed_16 && other == def => {
                Some(with_immediate(Op::SAddkI32, &[def], &[]))
            }
            Op::SMulI32 if is_signed_16 && other == def => {
                Some(with_immediate(Op::SMulkI32, &[def], &[]))
            }
            op if op.format() == Format::Sopc && other.is_scalar_register() => {
                let compare = op
                    .as_compare()
                    .filter(|compare| matches!(compare.ty, CompareType::I32 | CompareType::U32))?;
                let compare = if self.src(0).is_literal() { compare.swapped() } else { compare };
                let ignores_sign = matches!(compare.condition, Condition::Eq | Condition::Lg);
                let ty = match compare.ty {
                    ty if is_signed_16 && (ignores_sign || ty == CompareType::I32) => {
                        CompareType::I32
                    }
                    ty if value <= 0xffff && (ignores_sign || ty == CompareType::U32) => {
                        CompareType::U32
                    }
                    _ => return None,
                };
                Some(with_immediate(
                    Compare::new(CompareUnit::ScalarImm, ty, compare.condition).op()?,
                    &[],
                    &[other],
                ))
            }
            _ => None,
        }
    }
}
