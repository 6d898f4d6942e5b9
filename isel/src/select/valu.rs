//! Emits a vector ALU instruction: folds what it can into its sources, and makes them legal.

use rgcn_isa::{File, Format, Mods, Op, Props, Sdwa, Select, Slot, Type, Valu};
use rgcn_mir::{self as mir, Bank, LaneMask, Location, Operand, OperandFlags};

use super::Selector;
use super::operands::{ZERO, is_literal};
use crate::dag::{Kind, NodeId, Ty};

#[derive(Clone, Copy)]
pub enum Source {
    Node(NodeId),
    /// One dword of a node.
    Dword(NodeId, u8),
    /// A dword as a 64-bit source whose high half does not matter.
    Low(NodeId),
    Operand(Operand),
    Mask(LaneMask),
}

impl From<NodeId> for Source {
    fn from(id: NodeId) -> Self {
        Self::Node(id)
    }
}

impl From<Operand> for Source {
    fn from(operand: Operand) -> Self {
        Self::Operand(operand)
    }
}

impl From<u32> for Source {
    fn from(bits: u32) -> Self {
        Self::Operand(Operand::literal(bits))
    }
}

/// A source on its way to becoming one or two operands.
#[derive(Clone, Copy)]
struct Resolved {
    dwords: [Operand; 2],
    len: u8,
    /// The constant, if the source is a literal.
    bits: u64,
}

impl Resolved {
    fn single(operand: Operand) -> Self {
        Self { dwords: [operand; 2], len: 1, bits: 0 }
    }
}

/// An instruction being put together.
struct Draft {
    op: Op,
    mods: Valu,
    sdwa: Option<Sdwa>,
    sources: [Resolved; 3],
    /// A literal forces the short encoding, whose masks are in `vcc`.
    is_short: bool,
}

impl Selector<'_> {
    /// An operation on nodes that gives the whole result of a node.
    #[inline]
    pub(super) fn valu_for(&mut self, id: NodeId, op: Op, args: &[NodeId], mods: Valu) {
        let arg = |index: usize| Source::Node(args[index.min(args.len() - 1)]);
        let sources = [arg(0), arg(1), arg(2)];
        let result = [self.result(id, 0), self.result(id, 1).with(OperandFlags::JOINED)];
        let result = &result[..self.dag[id].dwords as usize];
        if op.defs().len() == 1 {
            return self.valu(op, result, None, &sources[..args.len()], mods);
        }
        let wanted = self.wanted_carry.iter().position(|wanted| wanted.0 == id);
        let carry = wanted.map(|index| self.wanted_carry.remove(index).1);
        self.valu(op, result, carry, &sources[..args.len()], mods);
    }

    pub(super) fn valu32(&mut self, op: Op, result: Operand, sources: &[Source]) {
        self.valu(op, &[result], None, sources, Valu::NONE);
    }

    pub(super) fn valu_temporary(&mut self, op: Op, sources: &[Source]) -> Operand {
        let result = self.temporary(self.vector_bank());
        self.valu32(op, result, sources);
        result
    }

    /// `mods` apply on top of what is folded from the sources.
    pub(super) fn valu(
        &mut self,
        op: Op,
        result: &[Operand],
        carry: Option<LaneMask>,
        sources: &[Source],
        mods: Valu,
    ) {
        let blank = Resolved::single(ZERO);
        let mut draft = Draft { op, mods, sdwa: None, sources: [blank; 3], is_short: false };
        let mut all_vector = true;
        for (index, (&source, &slot)) in sources.iter().zip(op.uses()).enumerate() {
            let resolved = match source {
                Source::Node(id) if slot.ty == Type::Mask => mask_source(self.mask_register(id)),
                Source::Node(id) => {
                    let id = self.fold_modifiers(&mut draft, index, id, sources);
                    self.resolve(&mut draft, index, id, slot)
                }
                Source::Dword(id, dword) => {
                    let operand = self.value(id, dword);
                    self.resolve_dword(operand, slot)
                }
                Source::Low(id) => match self.value(id, 0) {
                    low if low.as_reg().is_none() => self.resolve_dword(low, slot),
                    low => {
                        Resolved { dwords: [low, Operand::undef(Bank::Vector)], len: 2, bits: 0 }
                    }
                },
                Source::Operand(operand) => self.resolve_dword(operand, slot),
                Source::Mask(mask) => mask_source(mask),
            };
            all_vector &= resolved.len == 1 && self.is_vector(resolved.dwords[0]);
            draft.sources[index] = resolved;
        }
        if !all_vector {
            self.legalise(&mut draft, sources.len());
        }
        self.finish(&draft, sources.len(), result, carry);
    }

    /// Looks through signs and through the extraction of a part. Returns what is behind them.
    #[inline]
    fn fold_modifiers(
        &self,
        draft: &mut Draft,
        index: usize,
        mut id: NodeId,
        all: &[Source],
    ) -> NodeId {
        let bit = 1 << index;
        let slot = draft.op.uses()[index];
        while matches!(self.dag[id].kind, Kind::FNeg | Kind::FAbs) {
            let node = &self.dag[id];
            let ty = match draft.op.is(Props::MIX) {
                true if draft.mods.op_sel_hi() & bit != 0 => Ty::F16,
                _ if draft.op.is(Props::SIGNS) => Ty::F32,
                _ => Ty::of(slot.ty),
            };
            if node.ty != ty || !draft.op.takes_signs(index) {
                return id;
            }
            let mods = draft.mods;
            draft.mods = match (node.kind, ty) {
                (Kind::FAbs, Ty::F16x2) => return id,
                // The bits for `abs` hold the second result.
                (Kind::FAbs, _) if draft.op.defs().len() == 2 => return id,
                (_, Ty::F16x2) => mods.with_neg(mods.neg() ^ bit).with_neg_hi(mods.neg_hi() ^ bit),
                _ if mods.abs() & bit != 0 => mods,
                (Kind::FAbs, _) => mods.with_abs(mods.abs() | bit),
                _ => mods.with_neg(mods.neg() ^ bit),
            };
            id = node.args[0];
        }
        match self.dag[id].kind {
            Kind::LShr | Kind::AShr | Kind::And | Kind::Field(_) | Kind::Pack => {
                self.fold_part(draft, index, id, all).unwrap_or(id)
            }
            _ => id,
        }
    }

    fn fold_part(
        &self,
        draft: &mut Draft,
        index: usize,
        id: NodeId,
        all: &[Source],
    ) -> Option<NodeId> {
        let (bit, mods, ty) = (1 << index, draft.mods, draft.op.uses()[index].ty);
        if ty.is_packed() {
            let [low, high, _] = self.dag.matches(id, Kind::Pack)?;
            let ((whole, low_is_high), (other, high_is_high)) = (self.half(low), self.half(high));
            if whole != other || !draft.op.is(Props::COMMUTES) {
                return None;
            }
            let op_sel_hi = mods.op_sel_hi() & !bit | if high_is_high { bit } else { 0 };
            draft.mods = mods.with_op_sel_hi(op_sel_hi);
            draft.mods = draft.mods.with_op_sel(mods.op_sel() | if low_is_high { bit } else { 0 });
            return Some(whole);
        }

        let is_half = ty.is_16_bit() || (draft.op.is(Props::MIX) && mods.op_sel_hi() & bit != 0);
        if let (true, (whole, true)) =
            (is_half && draft.op.takes_op_sel(&self.target), self.half(id))
            && !self.is_scalar(id)
        {
            draft.mods = mods.with_op_sel(mods.op_sel() | bit);
            return Some(whole);
        }

        let (whole, select, signed) = self.as_select(id)?;
        let pays = (is_half && self.half(id).1) || self.facts[id].uses <= 2;
        if !pays || self.is_scalar(id) || (signed && ty.is_float()) || !self.takes_sdwa(draft, all)
        {
            return None;
        }
        draft.sdwa.get_or_insert_default().src[index] = select;
        draft.mods = mods.with_neg(mods.neg() | if signed { bit } else { 0 });
        Some(whole)
    }

    /// The dword that holds a 16-bit value, and whether it is in the high half.
    pub(super) fn half(&self, id: NodeId) -> (NodeId, bool) {
        match self.dag.with_constant(id, Kind::LShr) {
            Some((whole, 16)) if self.dag[id].ty == Ty::I32 => (whole, true),
            _ => (id, false),
        }
    }

    /// A node as an aligned byte or word of another, and whether it is sign-extended.
    pub(super) fn as_select(&self, id: NodeId) -> Option<(NodeId, Select, bool)> {
        let node = &self.dag[id];
        let (offset, width, signed) = match (node.kind, self.dag.as_constant(node.args[1])) {
            _ if node.ty != Ty::I32 => return None,
            (Kind::Field(field), _) => (field.offset.into(), field.width.into(), field.signed),
            (Kind::And, Some(0xff)) => (0, 8, false),
            (Kind::And, Some(0xffff)) => (0, 16, false),
            (Kind::LShr | Kind::AShr, Some(amount)) => {
                (amount, 32 - amount, node.kind == Kind::AShr)
            }
            _ => return None,
        };
        let select = Select::ALL.into_iter().find(|select| select.bits() == (offset, width))?;
        Some((node.args[0], select, signed))
    }

    fn takes_sdwa(&self, draft: &Draft, sources: &[Source]) -> bool {
        let (op, target) = (draft.op, &self.target);
        if !target.has_sdwa() || !op.is(Props::SDWA) || !self.has_short_form(op) {
            return false;
        }
        let has_mask = op.uses().iter().chain(op.defs()).any(|slot| slot.ty == Type::Mask);
        let may_have_mask = op.format() == Format::Vopc && target.has_sdwa_scalar();
        let is_free = |(source, slot): (&Source, &Slot)| match *source {
            Source::Node(id) if !self.is_scalar(id) => true,
            Source::Node(id) => {
                let constant =
                    self.dag.constant_bits(id).and_then(|bits| self.immediate(bits, slot.ty));
                target.has_sdwa_scalar() && !constant.is_some_and(is_literal)
            }
            _ => false,
        };
        (!has_mask || may_have_mask)
            && draft.mods.op_sel() == 0
            && sources.iter().zip(op.uses()).all(is_free)
    }

    fn has_short_form(&self, op: Op) -> bool {
        let format = op.opcode(self.target.generation()).map(|opcode| opcode.format);
        matches!(format, Some(Format::Vop1 | Format::Vop2 | Format::Vopc))
    }

    #[inline]
    fn resolve(&mut self, draft: &mut Draft, index: usize, id: NodeId, slot: Slot) -> Resolved {
        if slot.ty.is_64_bit() {
            return match self.dag.constant_bits(id) {
                Some(bits) => self.resolve_constant(bits, slot),
                None => {
                    Resolved { dwords: [self.value(id, 0), self.value(id, 1)], len: 2, bits: 0 }
                }
            };
        }
        let mut operand = self.value(id, 0);
        if let mir::Kind::Literal(bits) = operand.kind() {
            let (bit, mods) = (1 << index, draft.mods);
            if slot.ty.is_packed() && draft.op.is(Props::COMMUTES) && bits >> 16 == bits & 0xffff {
                // Both halves read the low one, where an inline constant is.
                draft.mods = mods.with_op_sel_hi(mods.op_sel_hi() & !bit);
                operand = Operand::literal(bits & 0xffff);
            }
        }
        self.resolve_dword(operand, slot)
    }

    #[inline]
    fn resolve_dword(&self, operand: Operand, slot: Slot) -> Resolved {
        match operand.kind() {
            mir::Kind::Literal(bits) => self.resolve_constant(bits.into(), slot),
            mir::Kind::Undef(_) => self.resolve_constant(0, slot),
            _ => Resolved::single(operand),
        }
    }

    fn resolve_constant(&self, bits: u64, slot: Slot) -> Resolved {
        match self.immediate(bits, slot.ty) {
            _ if slot.file == File::Literal => Resolved::single(Operand::literal(bits as u32)),
            Some(operand) => Resolved { bits, ..Resolved::single(operand) },
            None => spelt_out(bits, slot.ty),
        }
    }

    /// Copies sources until the constant bus and the encoding can carry the rest.
    fn legalise(&mut self, draft: &mut Draft, count: usize) {
        let slots = &draft.op.uses()[..count];
        let is_wide_shift = slots.iter().any(|slot| slot.ty.is_64_bit()) && is_shift(draft.op);
        let mut room = if is_wide_shift { 1 } else { self.target.constant_bus_limit() };
        let is_forced = |slot: &&Slot| slot.ty == Type::Mask || slot.file == File::Literal;
        room -= slots.iter().filter(is_forced).count() as u32;
        let mut literal = slots
            .iter()
            .position(|slot| slot.file == File::Literal)
            .map(|at| draft.sources[at].dwords[0]);
        let mut carried = [literal.map(|literal| [literal; 2]), None, None];

        for (index, slot) in slots.iter().enumerate().filter(|(_, slot)| !is_forced(slot)) {
            let mut source = draft.sources[index];
            let dwords = &source.dwords[..source.len as usize];
            let is_inline = matches!(dwords[0].kind(), mir::Kind::Fixed(_));
            let has_vector = dwords.iter().any(|&dword| self.is_vector(dword));
            let is_carried = carried.contains(&Some(source.dwords));
            let needs_vector = slot.file == File::Vector
                || (draft.sdwa.is_some() && !self.target.has_sdwa_scalar())
                || (index == 1 && draft.op.is(Props::SHORT_ONLY));
            if source.len == 1 && (has_vector || (is_inline && !needs_vector)) {
                continue;
            }

            let bank = if has_vector || needs_vector || (room == 0 && !is_carried) {
                self.vector_bank()
            } else {
                if !is_carried {
                    room -= 1;
                    *carried.iter_mut().find(|place| place.is_none()).expect("three at most") =
                        Some(source.dwords);
                }
                let is_one_literal = source.len == 1 && is_literal(dwords[0]);
                if is_one_literal
                    && literal.is_none_or(|first| first == dwords[0])
                    && self.takes_literal(draft, index, count)
                {
                    literal = Some(dwords[0]);
                    continue;
                }
                Bank::Scalar
            };
            if source.len == 1 && source.dwords[0].as_reg().is_none() {
                source = spelt_out(source.bits, slot.ty);
            }
            for dword in &mut source.dwords[..source.len as usize] {
                *dword = self.in_bank(*dword, bank);
            }
            draft.sources[index] = source;
        }

        if draft.is_short
            && !draft.op.is(Props::SHORT_ONLY)
            && count == 2
            && is_literal(draft.sources[1].dwords[0])
        {
            draft.op = draft.op.swapped().expect("checked with the literal");
            draft.sources.swap(0, 1);
        }
    }

    fn takes_literal(&self, draft: &mut Draft, index: usize, count: usize) -> bool {
        if draft.sdwa.is_some() {
            return false;
        }
        if self.target.has_vop3_literal() || draft.op.is(Props::SHORT_ONLY) {
            return true;
        }
        let can_lead = index == 0 || draft.op.swapped().is_some_and(|op| self.target.has(op));
        let other_is_vector = match count {
            1 => true,
            2 => {
                draft.sources[1 - index].len == 1
                    && self.is_vector(draft.sources[1 - index].dwords[0])
            }
            _ => false,
        };
        draft.is_short = self.has_short_form(draft.op)
            && draft.mods == Valu::NONE
            && can_lead
            && other_is_vector;
        draft.is_short
    }

    #[inline]
    fn finish(&mut self, draft: &Draft, count: usize, result: &[Operand], carry: Option<LaneMask>) {
        let op = draft.op;
        let mods = match draft.sdwa {
            Some(sdwa) => Mods::Sdwa(draft.mods, sdwa),
            None => draft.mods.into(),
        };
        let mut inst = self.function.new_inst(mir::Opcode::Hardware(op), &[], &[]);
        let start = self.function.operands.len();
        if op.defs()[0].ty == Type::Mask {
            self.push_mask_result(LaneMask::from_operands(result), draft.is_short);
        } else {
            let flags =
                if self.must_not_overlap(op) { OperandFlags::EARLY } else { OperandFlags::empty() };
            self.function.operands.extend(result.iter().map(|operand| operand.with(flags)));
        }
        if op.defs().len() == 2 {
            self.push_carry(op, carry, draft.is_short);
        }
        inst.def_count = (self.function.operands.len() - start) as u16;

        for source in &draft.sources[..count] {
            self.function.operands.push(source.dwords[0]);
            if source.len == 2 {
                self.function.operands.push(source.dwords[1].with(OperandFlags::JOINED));
            }
        }
        inst.use_count = (self.function.operands.len() - start) as u16 - inst.def_count;
        self.push(mir::Inst { mods, ..inst });
    }

    fn must_not_overlap(&self, op: Op) -> bool {
        let is_gfx11 = self.target.generation() == rgcn_isa::Generation::Gfx11;
        op.is(Props::SEPARATE) || (is_gfx11 && matches!(op, Op::VMadU64U32 | Op::VMadI64I32))
    }

    fn push_carry(&mut self, op: Op, carry: Option<LaneMask>, is_short: bool) {
        if carry.is_none() && self.target.has_null_register() && !self.has_short_form(op) {
            return self.function.operands.push(Operand::fixed(rgcn_isa::Operand::NULL));
        }
        let carry = carry.unwrap_or_else(|| self.function.new_mask());
        self.push_mask_result(carry, is_short);
    }

    fn push_mask_result(&mut self, mask: LaneMask, is_short: bool) {
        for (index, &dword) in (0..).zip(mask.operands()) {
            self.function.operands.push(match is_short {
                true => dword.pinned(Location::VCC.offset(index)),
                false => dword.with(OperandFlags::PREFERS_VCC),
            });
        }
    }
}

fn mask_source(mask: LaneMask) -> Resolved {
    let mask = mask.with(OperandFlags::PREFERS_VCC);
    let operands = mask.operands();
    Resolved {
        dwords: [operands[0], operands[operands.len() - 1]],
        len: operands.len() as u8,
        bits: 0,
    }
}

/// A constant as the dwords to put in registers.
fn spelt_out(bits: u64, ty: Type) -> Resolved {
    let dwords = [Operand::literal(bits as u32), Operand::literal((bits >> 32) as u32)];
    Resolved { dwords, len: 1 + u8::from(ty.is_64_bit()), bits }
}

fn is_shift(op: Op) -> bool {
    matches!(op, Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64)
}
