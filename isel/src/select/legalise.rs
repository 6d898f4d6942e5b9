//! Keeps the sources of a vector ALU instruction within what the constant bus and its encoding carry.

use rgcn_isa::{File, Op, Props, Slot, Type, Valu};
use rgcn_mir::{self as mir, Bank, Location, Operand, OperandFlags};

use super::Selector;
use super::operands::{OFF, is_literal};
use super::valu::Draft;

/// The one or two operands of a source.
#[derive(Clone, Copy, PartialEq)]
struct Dwords {
    low: Operand,
    high: Option<Operand>,
}

impl Dwords {
    fn iter(self) -> impl Iterator<Item = Operand> {
        std::iter::once(self.low).chain(self.high)
    }
}

impl Selector<'_> {
    /// Copies sources until the constant bus and the encoding can carry the rest.
    #[inline(never)]
    pub(super) fn legalise(&mut self, draft: &mut Draft, mut inst: mir::Inst) -> mir::Inst {
        let mut sources = [Dwords { low: OFF, high: None }; 3];
        for (source, group) in sources.iter_mut().zip(Operand::groups(self.function.uses(&inst))) {
            *source = Dwords { low: group[0], high: group.get(1).copied() };
        }
        let count = draft.op.uses().len();
        let slots: [Slot; 3] =
            std::array::from_fn(|index| if index < count { draft.slot(index) } else { Slot::NONE });
        self.fit_sources(draft, &slots[..count], &mut sources);

        if draft.is_short {
            if count == 2 && is_literal(sources[1].low) {
                draft.op = draft.op.swapped().expect("checked with the literal");
                sources.swap(0, 1);
            }
            let defs = self.function.operands[inst.def_range()].iter_mut();
            for (dword, index) in defs.filter(|def| def.has(OperandFlags::PREFERS_VCC)).zip(0..) {
                *dword = dword.pinned(Location::VCC.offset(index));
            }
        }

        // Copies have put their own operands after these.
        let pool = &mut self.function.operands;
        if pool.len() == inst.use_range().end {
            pool.truncate(inst.use_range().start);
        } else {
            let defs = inst.def_range();
            inst.first_operand = pool.len() as u32;
            pool.extend_from_within(defs);
        }
        sources[..count].iter().for_each(|source| source.iter().for_each(|dword| pool.push(dword)));
        let use_count = (pool.len() - inst.use_range().start) as u16;
        mir::Inst { opcode: mir::Opcode::Hardware(draft.op), use_count, ..inst }
    }

    fn fit_sources(&mut self, draft: &mut Draft, slots: &[Slot], sources: &mut [Dwords; 3]) {
        let is_forced = |slot: &Slot| slot.ty == Type::Mask || slot.file == File::Literal;
        let mut room = if is_wide_shift(draft.op) { 1 } else { self.target.constant_bus_limit() };
        room -= slots.iter().filter(|slot| is_forced(slot)).count() as u32;
        let mut has_literal = slots.iter().any(|slot| slot.file == File::Literal);
        for (index, slot) in slots.iter().enumerate() {
            let source @ Dwords { low: first, high } = sources[index];
            let is_constant = first.as_reg().is_none() && high.is_none();
            let has_vector = source.iter().any(|dword| self.is_vector(dword));
            let needs_vector =
                slot.file == File::Vector || (index == 1 && draft.op.is(Props::SHORT_ONLY));
            let is_carried = || {
                (0..index).any(|earlier| slots[earlier].ty == slot.ty && sources[earlier] == source)
            };
            let bank = match () {
                _ if slot.ty == Type::Mask && matches!(first.kind(), mir::Kind::Fixed(_)) => {
                    Bank::Scalar
                }
                _ if is_forced(slot) || (has_vector && high.is_none()) => continue,
                _ if has_vector || needs_vector => self.vector_bank(),
                _ if is_carried() || (is_constant && !is_literal(first)) => continue,
                _ if room == 0 => self.vector_bank(),
                _ => {
                    room -= 1;
                    if is_constant && !has_literal && self.takes_literal(draft, index, sources) {
                        has_literal = true;
                        continue;
                    }
                    Bank::Scalar
                }
            };
            let Dwords { low, high } =
                if is_constant { self.spelt_out(first, slot.ty) } else { source };
            sources[index] = Dwords {
                low: self.in_bank(low.plain(), bank),
                high: high.map(|high| self.in_bank(high.plain(), bank).with(OperandFlags::JOINED)),
            };
        }
    }

    fn takes_literal(&self, draft: &mut Draft, index: usize, sources: &[Dwords; 3]) -> bool {
        // LLVM's syntax cannot spell a single-precision literal in a mixed operation.
        if draft.op.is(Props::MIX) {
            return false;
        }
        if self.target.has_vop3_literal() || draft.op.is(Props::SHORT_ONLY) {
            return true;
        }
        let can_lead = index == 0 || draft.op.swapped().is_some_and(|op| self.target.has(op));
        let other_is_vector = match draft.op.uses().len() {
            1 => true,
            2 => sources[1 - index].high.is_none() && self.is_vector(sources[1 - index].low),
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
        let [low, high] = [bits as u32, (bits >> 32) as u32].map(Operand::literal);
        Dwords { low, high: (ty.dwords(&self.target) == Some(2)).then_some(high) }
    }
}

fn is_wide_shift(op: Op) -> bool {
    matches!(op, Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64)
}
