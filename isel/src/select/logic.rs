//! Selection of booleans. One in a register is a lane mask, whose bits for inactive lanes are
//! garbage. A scalar comparison is made afresh wherever SCC is wanted, so SCC is never allocated.

use rgcn_isa::{Mods, Op, Valu};
use rgcn_mir::{Bank, LaneMask, MaskOp, Opcode, Operand, OperandFlags, Reserved};

use super::operands::ZERO;
use super::valu::Source;
use super::{Operands, Selector};
use crate::analysis::scalar_compare;
use crate::dag::{Kind, NodeId};

impl Selector<'_> {
    pub(super) fn emit_mask(&mut self, op: MaskOp, result: LaneMask, sources: &[LaneMask]) {
        let inst = self.function.new_mask_inst(op, result, sources);
        self.push(inst);
    }

    pub(super) fn mask_temporary(&mut self, op: MaskOp, sources: &[LaneMask]) -> LaneMask {
        let result = self.function.new_mask();
        self.emit_mask(op, result, sources);
        result
    }

    pub(super) fn select_boolean(&mut self, id: NodeId) {
        let node = &self.dag[id];
        let value = node.args[0];
        let result = self.result_mask(id);
        match node.kind {
            Kind::Compare(_) => {
                match self.lane_count(id).filter(|&count| self.is_mask_cheaper(id, count)) {
                    Some(count) => self.first_lanes_into(count, result),
                    None => self.compare_into(id, false, result),
                }
            }
            Kind::And | Kind::Or if self.select_gated(id, result) => {}
            Kind::And | Kind::Or | Kind::Xor => self.logic_into(id, result),
            Kind::Carry => {
                self.value(value, 0);
                self.wanted_carry.push((value, result));
            }
            Kind::Escaped => {
                let sources = [NodeId::ZERO.into(), value.into()];
                self.valu(Op::VCmpNeU32, result.operands(), None, &sources, Valu::NONE);
            }
            Kind::InverseBallot => {
                let bits = self.tuple_of(value, 0..result.operands().len() as u8, Bank::Scalar);
                let bits: Operands = bits.iter().map(|dword| dword.plain()).collect();
                self.emit_pseudo(Opcode::Copy, result.operands(), &bits);
            }
            Kind::QuadVote => {
                let votes = self.active_lanes_of(value);
                self.emit_mask(MaskOp::WholeQuads, result, &[votes]);
            }
            Kind::IsLive => {
                let live = LaneMask::whole(self.function.reserve(Reserved::LiveMask));
                self.emit_mask(MaskOp::Move, result, &[live]);
            }
            kind => unreachable!("{kind:?} gives no boolean"),
        }
    }

    fn compare_into(&mut self, id: NodeId, inverted: bool, result: LaneMask) {
        let node = &self.dag[id];
        if self.is_scalar(id) {
            let choices = if self.set_scc(id) == inverted {
                [LaneMask::NONE, LaneMask::ALL]
            } else {
                [LaneMask::ALL, LaneMask::NONE]
            };
            self.emit_mask(MaskOp::Select, result, &choices);
            return self.glue();
        }
        let Kind::Compare(op) = node.kind else { unreachable!("it is a comparison") };
        let op = if inverted { op.inverse().expect("the caller checked") } else { op };
        self.valu(
            op,
            result.operands(),
            None,
            &[node.args[0].into(), node.args[1].into()],
            Valu::NONE,
        );
    }

    /// The scalar that a comparison tests the lane's own number to be below.
    #[inline]
    pub(super) fn lane_count(&self, id: NodeId) -> Option<NodeId> {
        let (lane, count) = match (self.dag[id].kind, self.dag[id].args) {
            (Kind::Compare(Op::VCmpLtU32), [lane, count, _]) => (lane, count),
            (Kind::Compare(Op::VCmpGtU32), [count, lane, _]) => (lane, count),
            _ => return None,
        };
        (self.dag.is_lane_number(lane) && self.is_scalar(count)).then_some(count)
    }

    /// A count that may be too large costs more instructions, which pays only if the lane's number
    /// is then not needed.
    fn is_mask_cheaper(&mut self, compare: NodeId, count: NodeId) -> bool {
        let [a, b, _] = self.dag[compare].args;
        self.dag.fits(count, 6) || self.state(if a == count { b } else { a }).wanted == 0
    }

    /// Makes the mask of so many lanes without waiting for the vector unit.
    fn first_lanes_into(&mut self, count: NodeId, result: LaneMask) {
        let (limit, wave) = (self.dag.limit(count), self.target.wave_size());
        let count = self.value(count, 0);
        let mut count = self.scalar_source(count);
        // The instruction takes its count modulo 64.
        if wave == 32 {
            if limit >= 64 {
                count = self.salu_temporary(Op::SMinU32, &[count, Operand::literal(32)]);
            }
            let unused = self.temporary(Bank::Scalar).with(OperandFlags::JOINED);
            self.emit(Op::SBfmB64, &[result.operands()[0], unused], &[count, ZERO], Mods::None);
        } else if limit < 64 {
            self.emit(Op::SBfmB64, result.operands(), &[count, ZERO], Mods::None);
        } else {
            let (ones, wave) = (self.function.new_mask(), self.scalar_source(Operand::literal(64)));
            self.emit(Op::SBfmB64, ones.operands(), &[count, ZERO], Mods::None);
            self.emit(Op::SCmpLtU32, &[], &[count, wave], Mods::None);
            self.emit_mask(MaskOp::Select, result, &[ones, LaneMask::ALL]);
            self.glue();
        }
    }

    fn can_invert(&self, id: NodeId) -> bool {
        matches!(self.dag[id].kind, Kind::Compare(op) if op.inverse().is_some())
            && self.can_fold(id)
    }

    /// Logic with a scalar comparison only chooses between the other mask and a constant one.
    fn select_gated(&mut self, id: NodeId, result: LaneMask) -> bool {
        let [a, b, _] = self.dag[id].args;
        let is_gate = |gate: NodeId| {
            matches!(self.dag[gate].kind, Kind::Compare(_))
                && self.is_scalar(gate)
                && self.can_fold(gate)
        };
        let is_plain = |other: NodeId| self.dag.negated(other).is_none();
        let mut orders = [(b, a), (a, b)].into_iter();
        let Some((gate, other)) = orders.find(|&(gate, other)| is_gate(gate) && is_plain(other))
        else {
            return false;
        };
        let other = self.mask(other);
        let mut choices = if self.dag[id].kind == Kind::And {
            [other, LaneMask::NONE]
        } else {
            [LaneMask::ALL, other]
        };
        if !self.set_scc(gate) {
            choices.reverse();
        }
        self.emit_mask(MaskOp::Select, result, &choices);
        self.glue();
        true
    }

    fn logic_into(&mut self, id: NodeId, result: LaneMask) {
        let node = &self.dag[id];
        let [a, b, _] = node.args;
        let (op, a, b) = match (self.dag.negated(id), node.kind) {
            (Some(_), _) if self.can_invert(a) => return self.compare_into(a, true, result),
            (Some(_), _) => match (self.dag[a].kind, self.dag[a].args) {
                (Kind::And, [x, y, _]) if self.can_fold(a) => (MaskOp::Nand, x, y),
                (Kind::Or, [x, y, _]) if self.can_fold(a) => (MaskOp::Nor, x, y),
                _ => (MaskOp::Xor, a, b),
            },
            (None, Kind::Xor) => (MaskOp::Xor, a, b),
            (None, kind) => {
                let (plain, with_not, both_not) = match kind {
                    Kind::And => (MaskOp::And, MaskOp::AndNot, MaskOp::Nor),
                    _ => (MaskOp::Or, MaskOp::OrNot, MaskOp::Nand),
                };
                match (self.dag.negated(a), self.dag.negated(b)) {
                    (Some(a), Some(b)) => (both_not, a, b),
                    (None, Some(b)) => (with_not, a, b),
                    (Some(a), None) => (with_not, b, a),
                    (None, None) => (plain, a, b),
                }
            }
        };
        let sources = [self.mask(a), self.mask(b)];
        self.emit_mask(op, result, &sources);
    }

    /// Emits what leaves a uniform boolean in SCC. Returns false if SCC has its opposite.
    pub(super) fn set_scc(&mut self, id: NodeId) -> bool {
        let node = &self.dag[id];
        let [a, b, _] = node.args;
        match node.kind {
            // Bitwise operations set SCC if their result is not zero.
            Kind::Compare(op @ (Op::VCmpEqU32 | Op::VCmpNeU32))
                if self.is_scalar(id)
                    && b == NodeId::ZERO
                    && self.dag[a].kind == Kind::And
                    && self.facts[a].uses == 1 =>
            {
                let sources =
                    [self.value(self.dag[a].args[0], 0), self.value(self.dag[a].args[1], 0)];
                self.salu_temporary(Op::SAndB32, &sources);
                return op == Op::VCmpNeU32;
            }
            Kind::Compare(op) if self.is_scalar(id) => {
                let op = scalar_compare(op, &self.target).expect("its class says so");
                let (op, uses) = if op.uses()[0].ty.is_64_bit() {
                    let mut uses = self.scalar_source64(a);
                    uses.extend(self.scalar_source64(b));
                    (op, uses)
                } else {
                    let sources = [self.value(a, 0), self.value(b, 0)];
                    (op, self.scalar_sources(&sources))
                };
                self.emit(op, &[], &uses, Mods::None);
            }
            // A scalar mask is all ones or all zeros, and logic sets SCC from its result.
            Kind::And | Kind::Or if self.is_scalar(id) && self.can_fold(id) => {
                let unused = self.function.new_mask();
                self.logic_into(id, unused);
            }
            // Unlike logic, a comparison can serve several selects.
            _ if self.is_clean(id, 2) && self.target.has(Op::SCmpLgU64) => {
                let op = if self.target.is_wave64() { Op::SCmpLgU64 } else { Op::SCmpLgU32 };
                let uses: Operands =
                    self.mask(id).operands().iter().copied().chain([ZERO]).collect();
                self.emit(op, &[], &uses, Mods::None);
            }
            _ => {
                let sources = [self.mask(id), self.function.exec()];
                self.mask_temporary(MaskOp::And, &sources);
            }
        }
        true
    }

    pub(super) fn select_choice(&mut self, id: NodeId) {
        let [condition, a, b] = self.dag[id].args;
        let result = self.result(id, 0);
        if self.is_scalar(id) {
            let mut choices = [self.value(a, 0), self.value(b, 0)];
            if !self.set_scc(condition) {
                choices.reverse();
            }
            self.salu(Op::SCselectB32, result, &choices);
            return self.glue();
        }

        // Only the first source of the short encoding may be other than a VGPR.
        if self.is_scalar(a) && !self.is_scalar(b) && self.can_invert(condition) {
            let mask = self.function.new_mask();
            self.compare_into(condition, true, mask);
            return self.valu32(Op::VCndmaskB32, result, &[a.into(), b.into(), Source::Mask(mask)]);
        }
        self.valu32(Op::VCndmaskB32, result, &[b.into(), a.into(), condition.into()]);
    }
}
