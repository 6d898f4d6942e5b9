//! Folds signs, halves and bytes into the sources of a vector ALU instruction.

use rgcn_isa::{Format, Omod, Props, Select, Slot, Type};

use super::Selector;
use super::operands::is_literal;
use super::valu::{Draft, Source};
use crate::dag::{Field, Kind, NodeId, Ty};

/// Whether a node of this kind may become a modifier of its user.
#[inline(always)]
pub fn may_be_modifier(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::FNeg | Kind::FAbs | Kind::LShr | Kind::AShr | Kind::And | Kind::Field(_) | Kind::Pack
    )
}

impl Selector<'_> {
    /// Looks through signs and through the extraction of a part. Returns what is behind them.
    #[inline(never)]
    pub(super) fn fold_modifiers(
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

        if let (true, (whole, false)) = (is_half, self.half(id))
            && whole != id
        {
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
        let node = &self.dag[id];
        match (node.kind, self.dag.as_constant(node.args[1])) {
            (Kind::LShr, Some(16)) if node.ty == Ty::I32 => (node.args[0], true),
            (Kind::Field(Field { offset: offset @ (0 | 16), width: 16, .. }), _) => {
                (node.args[0], offset == 16)
            }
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
            && (draft.mods.omod() == Omod::None || target.has_sdwa_scalar())
            && sources.iter().zip(op.uses()).all(is_free)
    }

    /// Whether a source is sure to be a VGPR once its modifiers are folded.
    fn is_in_vgpr(&self, id: NodeId) -> bool {
        !self.is_scalar(id)
            && !matches!(self.dag[id].kind, Kind::Extract(_) if self.dag[self.dag[id].args[0]].ty == Ty::F64)
    }
}
