//! Selection of the nodes whose result depends on which lanes are active.

use rgcn_isa::{Mods, Op};
use rgcn_mir::{LaneMask, Lanes, MaskOp, Opcode, Operand, Order, Reserved};

use super::valu::Source;
use super::{Operands, Selector};
use crate::dag::{Kind, NodeId, Ty};

impl Selector<'_> {
    /// Whether a boolean's mask is known to have no bit set for an inactive lane.
    pub(super) fn is_clean(&self, id: NodeId, depth: u32) -> bool {
        let node = &self.dag[id];
        let is_clean = |index: usize| depth > 0 && self.is_clean(node.args[index], depth - 1);
        let has_negation =
            || self.dag.negated(node.args[0]).or(self.dag.negated(node.args[1])).is_some();
        match node.kind {
            _ if self.facts.lanes_change_within_blocks || node.block != self.block => false,
            Kind::Compare(_) => !self.is_scalar(id) && self.lane_count(id).is_none(),
            Kind::And => is_clean(0) || is_clean(1),
            Kind::Or => !has_negation() && is_clean(0) && is_clean(1),
            _ => false,
        }
    }

    pub(super) fn active_lanes_of(&mut self, id: NodeId) -> LaneMask {
        let (mask, exec) = (self.mask(id), self.function.exec());
        if self.is_clean(id, 2) {
            return mask;
        }
        let result = match mask {
            LaneMask::ALL => self.mask_temporary(MaskOp::Move, &[exec]),
            _ => self.mask_temporary(MaskOp::And, &[mask, exec]),
        };
        self.last_inst().order = self.convergent_order();
        result
    }

    /// The order of an instruction whose result depends on which lanes are active.
    fn convergent_order(&self) -> Order {
        if self.facts.has_quads { Order::WALL } else { Order::FREE }
    }

    pub(super) fn select_ballot(&mut self, id: NodeId) {
        let lanes = self.active_lanes_of(self.dag[id].args[0]);
        let bits: Operands = lanes.operands().iter().map(|dword| dword.plain()).collect();
        let results = self.results(id);
        self.emit_pseudo(Opcode::Copy, &results, &bits);
    }

    pub(super) fn select_first_lane(&mut self, id: NodeId) {
        let (result, value) = (self.result(id, 0), self.value(self.dag[id].args[0], 0));
        if self.is_vector(value) {
            self.emit(Op::VReadfirstlaneB32, &[result], &[value], Mods::None).order =
                self.convergent_order();
        } else {
            self.emit_pseudo(
                Opcode::Copy,
                &[result],
                &[if value.is_undef() { Operand::literal(0) } else { value }],
            );
        }
    }

    /// The nodes that take a value from one set of lanes to another.
    pub(super) fn select_lane_copy(&mut self, id: NodeId) {
        let node = &self.dag[id];
        let [value, inactive, _] = node.args;
        let result = self.result(id, 0);
        if node.kind == Kind::SetInactive {
            let active = LaneMask::whole(self.function.reserve(Reserved::SavedExec));
            debug_assert_eq!(self.lanes, Lanes::WholeWave);
            self.valu32(
                Op::VCndmaskB32,
                result,
                &[inactive.into(), value.into(), Source::Mask(active)],
            );
        } else if self.dag[value].ty == Ty::Bool {
            self.valu32(Op::VCndmaskB32, result, &[0.into(), 1.into(), value.into()]);
        } else {
            let value = self.value(value, 0);
            let value = if value.is_undef() { Operand::literal(0) } else { value };
            self.emit_pseudo(Opcode::Copy, &[result], &[value]);
        }
    }
}
