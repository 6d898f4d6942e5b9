//! Keeps the sources of a vector ALU instruction within what the constant bus and its encoding carry.

use rgcn_isa::{File, Op, Props, Slot, Type, Valu};
use rgcn_mir::{self as mir, Bank, Location, Operand, OperandFlags};
use smallvec::SmallVec;

use super::operands::is_literal;
use super::valu::Draft;
use super::{Operands, Selector};

/// The one or two operands of a source.
type Dwords = SmallVec<[Operand; 2]>;

impl Selector<'_> {
    /// Copies sources until the constant bus and the encoding can carry the rest.
    #[inline(never)]
    pub(super) fn legalise(&mut self, draft: &mut Draft, inst: mir::Inst) -> mir::Inst {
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

fn is_wide_shift(op: Op) -> bool {
    matches!(op, Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64)
}
