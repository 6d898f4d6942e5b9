//! Emits a vector ALU instruction: folds what it can into its sources, and makes them legal.

use rgcn_isa::{File, Format, Mods, Op, Props, Sdwa, Select, Slot, Type, Valu};
use rgcn_mir::{self as mir, Bank, LaneMask, Location, Operand, OperandFlags};
use smallvec::SmallVec;

use super::operands::is_literal;
use super::{Operands, Selector};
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

/// An instruction being put together. Its operands are at the end of the pool.
#[derive(Clone, Copy)]
struct Draft {
    op: Op,
    mods: Valu,
    sdwa: Option<Sdwa>,
    /// How many sources so far would use the constant bus, and how many of those are literals.
    on_bus: u8,
    literals: u8,
    /// Some source may be illegal whatever the others are.
    is_unusual: bool,
    /// A literal forces the short encoding, whose masks are in `vcc`.
    is_short: bool,
}

impl Draft {
    /// What a source accepts. A mixed operation reads a single wherever it does not read a half.
    #[inline]
    fn slot(&self, index: usize) -> Slot {
        let slot = self.op.uses()[index];
        let is_single = self.op.is(Props::MIX) && self.mods.op_sel_hi() >> index & 1 == 0;
        if is_single { Slot { ty: Type::F32, ..slot } } else { slot }
    }
}

/// The one or two operands of a source.
type Dwords = SmallVec<[Operand; 2]>;

impl Selector<'_> {
    /// An operation on nodes that gives the whole result of a node.
    #[inline]
    pub(super) fn valu_for(&mut self, id: NodeId, op: Op, args: &[NodeId], mods: Valu) {
        let first = self.result(id, 0);
        if self.dag[id].dwords == 1 && op.defs().len() == 1 {
            return self.emit_valu(op, &[first], None, args, mods);
        }
        let wanted = self.wanted_carry.iter().position(|wanted| wanted.0 == id);
        let carry = wanted.map(|index| self.wanted_carry.remove(index).1);
        let results = self.results(id);
        self.emit_valu(op, &results, carry.as_ref(), args, mods);
    }

    pub(super) fn valu32(&mut self, op: Op, result: Operand, sources: &[Source]) {
        self.emit_valu(op, &[result], None, sources, Valu::NONE);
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
        self.emit_valu(op, result, carry.as_ref(), sources, mods);
    }

    #[inline(never)]
    fn emit_valu<S: Copy + Into<Source>>(
        &mut self,
        op: Op,
        result: &[Operand],
        carry: Option<&LaneMask>,
        sources: &[S],
        mods: Valu,
    ) {
        let mut inst = self.function.new_inst(mir::Opcode::Hardware(op), &[], &[]);
        self.push_results(op, result, carry);
        let first_use = self.function.operands.len();
        inst.def_count = (first_use - inst.first_operand as usize) as u16;

        let is_unusual = op.is(Props::SHORT_ONLY);
        let mut draft =
            Draft { op, mods, sdwa: None, on_bus: 0, literals: 0, is_unusual, is_short: false };
        for (index, &source) in sources.iter().enumerate() {
            let slot = draft.slot(index);
            match source.into() {
                Source::Node(id) if slot.ty == Type::Mask => {
                    let mask = self.mask(id);
                    self.push_mask(&mut draft, mask);
                }
                Source::Node(mut id) => {
                    if may_be_modifier(self.dag[id].kind) {
                        let all: SmallVec<[Source; 3]> =
                            sources.iter().map(|&source| source.into()).collect();
                        id = self.fold_modifiers(&mut draft, index, id, &all);
                    }
                    self.push_node(&mut draft, index, id, slot);
                }
                Source::Dword(id, dword) => {
                    let operand = self.value(id, dword);
                    self.push_dword(&mut draft, operand, slot);
                }
                Source::Low(id) => match self.value(id, 0) {
                    low if low.as_reg().is_none() => self.push_dword(&mut draft, low, slot),
                    low => self.push_pair(&mut draft, [low, Operand::undef(Bank::Vector)]),
                },
                Source::Operand(operand) => self.push_dword(&mut draft, operand, slot),
                Source::Mask(mask) => self.push_mask(&mut draft, mask),
            }
        }
        inst.use_count = (self.function.operands.len() - first_use) as u16;

        let most_literals = u8::from(self.target.has_vop3_literal());
        if draft.is_unusual
            || draft.literals > most_literals
            || u32::from(draft.on_bus) > self.target.constant_bus_limit()
        {
            inst = self.legalise(&mut draft, inst);
        }
        inst.mods = draft.sdwa.map_or(draft.mods.into(), |sdwa| Mods::Sdwa(draft.mods, sdwa));
        self.push(inst);
    }

    #[inline(always)]
    fn push_results(&mut self, op: Op, result: &[Operand], carry: Option<&LaneMask>) {
        let is_gfx11 = self.target.generation() == rgcn_isa::Generation::Gfx11;
        let flags = match op.defs()[0].ty {
            Type::Mask => OperandFlags::PREFERS_VCC,
            _ if op.is(Props::SEPARATE)
                || (is_gfx11 && matches!(op, Op::VMadU64U32 | Op::VMadI64I32)) =>
            {
                OperandFlags::EARLY
            }
            _ => OperandFlags::empty(),
        };
        for dword in result {
            self.function.operands.push(dword.with(flags));
        }
        if op.defs().len() == 2 {
            self.push_carry(op, carry);
        }
    }

    #[inline(never)]
    fn push_carry(&mut self, op: Op, carry: Option<&LaneMask>) {
        if carry.is_none() && self.target.has_null_register() && !self.has_short_form(op) {
            return self.function.operands.push(Operand::fixed(rgcn_isa::Operand::NULL));
        }
        let carry = carry.copied().unwrap_or_else(|| self.function.new_mask());
        self.function.operands.extend_from_slice(carry.with(OperandFlags::PREFERS_VCC).operands());
    }

    /// Looks through signs and through the extraction of a part. Returns what is behind them.
    #[inline(never)]
    fn fold_modifiers(
        &self,
        draft: &mut Draft,
        index: usize,
        mut id: NodeId,
        all: &[Source],
    ) -> NodeId {
        let bit = 1 << index;
        let slot = draft.slot(index);
        while matches!(self.dag[id].kind, Kind::FNeg | Kind::FAbs) {
            let node = &self.dag[id];
            let ty = if draft.op.is(Props::SIGNS) { Ty::F32 } else { Ty::of(slot.ty) };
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
        if may_be_modifier(self.dag[id].kind) {
            self.fold_part(draft, index, id, all).unwrap_or(id)
        } else {
            id
        }
    }

    fn fold_part(
        &self,
        draft: &mut Draft,
        index: usize,
        id: NodeId,
        all: &[Source],
    ) -> Option<NodeId> {
        let (bit, mods, ty) = (1 << index, draft.mods, draft.slot(index).ty);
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

        let is_half = ty.is_16_bit();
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
            Source::Node(id) if self.is_in_vgpr(id) => true,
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

    /// Whether a source is sure to be a VGPR once its modifiers are folded.
    fn is_in_vgpr(&self, id: NodeId) -> bool {
        !self.is_scalar(id)
            && !matches!(self.dag[id].kind, Kind::Extract(_) if self.dag[self.dag[id].args[0]].ty == Ty::F64)
    }

    fn has_short_form(&self, op: Op) -> bool {
        let format = op.opcode(self.target.generation()).map(|opcode| opcode.format);
        matches!(format, Some(Format::Vop1 | Format::Vop2 | Format::Vopc))
    }

    #[inline(always)]
    fn push_node(&mut self, draft: &mut Draft, index: usize, id: NodeId, slot: Slot) {
        if slot.ty.is_64_bit() {
            return self.push_wide_node(draft, id, slot);
        }
        let mut operand = self.value(id, 0);
        if slot.ty.is_packed()
            && let mir::Kind::Literal(bits) = operand.kind()
            && draft.op.is(Props::COMMUTES)
            && bits >> 16 == bits & 0xffff
        {
            // Both halves read the low one, where an inline constant is.
            draft.mods = draft.mods.with_op_sel_hi(draft.mods.op_sel_hi() & !(1 << index));
            operand = Operand::literal(bits & 0xffff);
        }
        self.push_dword(draft, operand, slot);
    }

    #[inline(never)]
    fn push_wide_node(&mut self, draft: &mut Draft, id: NodeId, slot: Slot) {
        match self.dag.constant_bits(id) {
            Some(bits) => self.push_constant(draft, bits, slot),
            None => {
                let pair = [self.value(id, 0), self.value(id, 1)];
                self.push_pair(draft, pair);
            }
        }
    }

    fn push_pair(&mut self, draft: &mut Draft, [low, high]: [Operand; 2]) {
        draft.is_unusual = true;
        self.function.operands.extend([low, high.with(OperandFlags::JOINED)]);
    }

    #[inline(always)]
    fn push_dword(&mut self, draft: &mut Draft, operand: Operand, slot: Slot) {
        match (self.bank_of(operand), operand.kind()) {
            (None, mir::Kind::Literal(bits)) => {
                return self.push_constant(draft, bits.into(), slot);
            }
            (None, _) => return self.push_constant(draft, 0, slot),
            (Some(Bank::Scalar), _) => {
                draft.on_bus += 1;
                draft.is_unusual |= slot.file == File::Vector;
            }
            _ => {}
        }
        self.function.operands.push(operand);
    }

    #[inline(never)]
    fn push_constant(&mut self, draft: &mut Draft, bits: u64, slot: Slot) {
        draft.is_unusual |= slot.file != File::Any;
        let operand = match self.immediate(bits, slot.ty) {
            _ if slot.file == File::Literal => Operand::literal(bits as u32),
            Some(operand) => operand,
            None => {
                return self
                    .push_pair(draft, [bits as u32, (bits >> 32) as u32].map(Operand::literal));
            }
        };
        if is_literal(operand) {
            (draft.on_bus, draft.literals) = (draft.on_bus + 1, draft.literals + 1);
            draft.is_unusual |= slot.ty.is_64_bit();
        }
        self.function.operands.push(operand);
    }

    fn push_mask(&mut self, draft: &mut Draft, mask: LaneMask) {
        draft.on_bus += 1;
        draft.is_unusual |= matches!(mask, LaneMask::NONE | LaneMask::ALL);
        self.function.operands.extend_from_slice(mask.with(OperandFlags::PREFERS_VCC).operands());
    }

    /// Copies sources until the constant bus and the encoding can carry the rest.
    #[inline(never)]
    fn legalise(&mut self, draft: &mut Draft, inst: mir::Inst) -> mir::Inst {
        let mut defs = Operands::from_slice(self.function.defs(&inst));
        let mut sources: [Dwords; 3] = Default::default();
        for (source, group) in sources.iter_mut().zip(Operand::groups(self.function.uses(&inst))) {
            source.extend_from_slice(group);
        }
        self.function.operands.truncate(inst.first_operand as usize);

        let slots: SmallVec<[Slot; 3]> =
            (0..draft.op.uses().len()).map(|index| draft.slot(index)).collect();
        let is_forced = |slot: &Slot| slot.ty == Type::Mask || slot.file == File::Literal;
        let mut room = if is_wide_shift(draft.op) { 1 } else { self.target.constant_bus_limit() };
        room -= slots.iter().filter(|slot| is_forced(slot)).count() as u32;
        let mut has_literal = slots.iter().any(|slot| slot.file == File::Literal);
        for (index, slot) in slots.iter().enumerate() {
            let first = sources[index][0];
            let is_constant = first.as_reg().is_none() && sources[index].len() == 1;
            let has_vector = sources[index].iter().any(|&dword| self.is_vector(dword));
            let needs_vector =
                slot.file == File::Vector || (index == 1 && draft.op.is(Props::SHORT_ONLY));
            let is_carried = slots[..index]
                .iter()
                .zip(&sources)
                .any(|(earlier, source)| earlier.ty == slot.ty && *source == sources[index]);
            let bank = match () {
                _ if slot.ty == Type::Mask && matches!(first.kind(), mir::Kind::Fixed(_)) => {
                    Bank::Scalar
                }
                _ if is_forced(slot) || (has_vector && sources[index].len() == 1) => continue,
                _ if has_vector || needs_vector => self.vector_bank(),
                _ if is_carried || (is_constant && !is_literal(first)) => continue,
                _ if room == 0 => self.vector_bank(),
                _ => {
                    room -= 1;
                    if is_constant && !has_literal && self.takes_literal(draft, index, &sources) {
                        has_literal = true;
                        continue;
                    }
                    Bank::Scalar
                }
            };
            if is_constant {
                sources[index] = self.spelt_out(first, slot.ty);
            }
            for (place, dword) in sources[index].iter_mut().enumerate() {
                *dword = self.in_bank(dword.plain(), bank).with(if place > 0 {
                    OperandFlags::JOINED
                } else {
                    OperandFlags::empty()
                });
            }
        }

        if draft.is_short {
            if slots.len() == 2 && is_literal(sources[1][0]) {
                draft.op = draft.op.swapped().expect("checked with the literal");
                sources.swap(0, 1);
            }
            let masks = defs.iter_mut().filter(|def| def.has(OperandFlags::PREFERS_VCC));
            (0..)
                .zip(masks)
                .for_each(|(index, dword)| *dword = dword.pinned(Location::VCC.offset(index)));
        }
        let uses: Operands = sources.into_iter().flatten().collect();
        self.function.new_inst(mir::Opcode::Hardware(draft.op), &defs, &uses)
    }

    fn takes_literal(&self, draft: &mut Draft, index: usize, sources: &[Dwords; 3]) -> bool {
        if self.target.has_vop3_literal() || draft.op.is(Props::SHORT_ONLY) {
            return true;
        }
        let can_lead = index == 0 || draft.op.swapped().is_some_and(|op| self.target.has(op));
        let other_is_vector = match draft.op.uses().len() {
            1 => true,
            2 => sources[1 - index].len() == 1 && self.is_vector(sources[1 - index][0]),
            _ => false,
        };
        draft.is_short = self.has_short_form(draft.op)
            && draft.mods == Valu::NONE
            && can_lead
            && other_is_vector;
        draft.is_short
    }

    /// An inline constant or a literal as the dwords to put in registers.
    fn spelt_out(&self, constant: Operand, ty: Type) -> Dwords {
        let bits = match constant.kind() {
            mir::Kind::Fixed(inline) if ty == Type::Mask => {
                inline.as_int().map(|value| value as u64)
            }
            mir::Kind::Fixed(inline) => inline.inline_bits(ty),
            mir::Kind::Literal(bits) => {
                Some(u64::from(bits) << if ty == Type::F64 { 32 } else { 0 })
            }
            _ => None,
        };
        let bits = bits.expect("it is a constant");
        let dwords = [bits as u32, (bits >> 32) as u32].map(Operand::literal);
        Dwords::from_slice(&dwords[..ty.dwords(&self.target).unwrap_or(1) as usize])
    }
}

/// Whether a node of this kind may become a modifier of its user.
#[inline(always)]
fn may_be_modifier(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::FNeg | Kind::FAbs | Kind::LShr | Kind::AShr | Kind::And | Kind::Field(_) | Kind::Pack
    )
}

fn is_wide_shift(op: Op) -> bool {
    matches!(op, Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64)
}
