//! Emits a vector ALU instruction from nodes, constants and registers.

use rgcn_isa::{File, Format, Mods, Op, Props, Sdwa, Slot, Type, Valu};
use rgcn_mir::{self as mir, Bank, LaneMask, Operand, OperandFlags};
use smallvec::SmallVec;

use super::Selector;
use super::modifiers::may_be_modifier;
use super::operands::{is_literal, may_rename};
use crate::dag::{Kind, NodeId};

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
pub struct Draft {
    pub op: Op,
    pub mods: Valu,
    pub sdwa: Option<Sdwa>,
    /// How many sources so far would use the constant bus, and how many of those are literals.
    pub on_bus: u8,
    pub literals: u8,
    /// Some source may be illegal whatever the others are.
    pub is_unusual: bool,
    /// A literal forces the short encoding, whose masks are in `vcc`.
    pub is_short: bool,
}

impl Draft {
    /// What a source accepts. A mixed operation reads a single wherever it does not read a half.
    #[inline]
    pub(super) fn slot(&self, index: usize) -> Slot {
        let slot = self.op.uses()[index];
        let is_single = self.op.is(Props::MIX) && self.mods.op_sel_hi() >> index & 1 == 0;
        if is_single { Slot { ty: Type::F32, ..slot } } else { slot }
    }
}

#[inline(always)]
fn takes_any_dword(slot: Slot) -> bool {
    slot.file == File::Any && matches!(slot.ty, Type::B32 | Type::F32)
}

/// Whether a source of this kind is read from the node's own register, with nothing to fold.
#[inline(always)]
fn is_own_register(kind: Kind) -> bool {
    !(matches!(kind, Kind::Const(_)) || may_rename(kind) || may_be_modifier(kind))
}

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
        let first_operand = self.function.operands.len();
        match result {
            &[only] if op.is_plain() && !op.is(Props::SEPARATE) => {
                self.function.operands.push(only)
            }
            _ => self.push_results(op, result, carry),
        }
        let first_use = self.function.operands.len();

        let is_unusual = op.is(Props::SHORT_ONLY);
        let mut draft =
            Draft { op, mods, sdwa: None, on_bus: 0, literals: 0, is_unusual, is_short: false };
        for (index, (&source, &slot)) in sources.iter().zip(op.uses()).enumerate() {
            match source.into() {
                Source::Node(id) if takes_any_dword(slot) && is_own_register(self.dag[id].kind) => {
                    let operand = self.want(id, 0);
                    draft.on_bus += u8::from(!self.is_vector(operand));
                    self.function.operands.push(operand);
                }
                _ => self.push_source(&mut draft, index, sources),
            }
        }

        let mut inst = mir::Inst {
            first_operand: first_operand as u32,
            def_count: (first_use - first_operand) as u16,
            use_count: (self.function.operands.len() - first_use) as u16,
            ..self.function.new_inst(mir::Opcode::Hardware(op), &[], &[])
        };
        let most_literals = || u8::from(self.target.has_vop3_literal() && !op.is(Props::MIX));
        if draft.is_unusual
            || (draft.literals > 0 && draft.literals > most_literals())
            || (draft.on_bus > 1 && u32::from(draft.on_bus) > self.target.constant_bus_limit())
        {
            inst = self.legalise(&mut draft, inst);
        }
        let inst = self.push(inst);
        if draft.mods != Valu::NONE || draft.sdwa.is_some() {
            inst.mods = draft.sdwa.map_or(draft.mods.into(), |sdwa| Mods::Sdwa(draft.mods, sdwa));
        }
    }

    #[inline(never)]
    fn push_source<S: Copy + Into<Source>>(
        &mut self,
        draft: &mut Draft,
        index: usize,
        sources: &[S],
    ) {
        let slot = draft.slot(index);
        match sources[index].into() {
            Source::Node(id) if slot.ty == Type::Mask => {
                let mask = self.mask(id);
                self.push_mask(draft, mask);
            }
            Source::Node(mut id) => {
                if may_be_modifier(self.dag[id].kind) {
                    let all: SmallVec<[Source; 3]> =
                        sources.iter().map(|&source| source.into()).collect();
                    id = self.fold_modifiers(draft, index, id, &all);
                }
                self.push_node(draft, index, id, slot);
            }
            Source::Dword(id, dword) => {
                let operand = self.value(id, dword);
                self.push_dword(draft, operand, slot);
            }
            Source::Low(id) => match self.value(id, 0) {
                low if low.as_reg().is_none() => self.push_dword(draft, low, slot),
                low => self.push_pair(draft, [low, Operand::undef(Bank::Vector)]),
            },
            Source::Operand(operand) => self.push_dword(draft, operand, slot),
            Source::Mask(mask) => self.push_mask(draft, mask),
        }
    }

    #[inline(never)]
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

    pub(super) fn has_short_form(&self, op: Op) -> bool {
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
        let bank = Some(self.vector_bank());
        let is_in_vgprs = self.bank_of(low) == bank && self.bank_of(high) == bank;
        draft.is_unusual |= !is_in_vgprs;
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
}
