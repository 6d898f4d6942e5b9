//! Selection of atomics. An addition to the same place in every lane becomes one.
//!
//! The first lane adds the total. Each lane then gets what it would have if they had taken turns
//! in order.

use rgcn_isa::{Access, MemoryFamily, Mods, Op, Valu};
use rgcn_mir::{Bank, LaneMask, MaskOp, Opcode, Operand, OperandFlags};
use smallvec::smallvec;

use super::valu::Source;
use super::{Item, Operands, Selector};
use crate::analysis::Class;
use crate::dag::{NodeId, Space};

/// An atomic that one lane is making for all.
pub struct Combined {
    /// What that lane adds, in a VGPR.
    pub total: Operand,
    /// Where it should put the old value.
    pub old: Operand,
    /// How many active lanes come before each.
    rank: Operand,
    /// What each lane adds, unless the DAG has dealt with the amounts already.
    amount: Option<NodeId>,
    subtracts: bool,
}

/// The form of an LDS atomic that returns nothing, if it has one.
fn without_result(op: Op) -> Option<Op> {
    let (head, tail) = op.name().split_once("_rtn")?;
    let mut lds_ops = Op::ALL.iter().copied().filter(|other| other.is_ds());
    lds_ops.find(|other| other.name().strip_prefix(head) == Some(tail))
}

impl Selector<'_> {
    pub(super) fn select_atomic(&mut self, id: NodeId) {
        let access = self.access_of(id);
        let op = access.atomic.expect("an atomic has its instruction");
        let (data, dwords) = (self.dag[id].args[2], self.dag[id].dwords);
        let unread = match op.is_ds() {
            _ if self.facts.is_read(id) => None,
            true => without_result(op),
            false => Some(op),
        };
        let combined =
            if access.space == Space::Flat { None } else { self.begin_combining(id, op, data) };
        let (op, defs) = match (unread, &combined) {
            (Some(op), _) => (op, Operands::new()),
            (None, Some(combined)) => (op, smallvec![combined.old]),
            (None, None) => (op, self.results(id)),
        };
        let mut uses = combined
            .as_ref()
            .map_or_else(|| self.vgprs(data), |combined| smallvec![combined.total]);
        let descriptor = (access.space == Space::Buffer).then_some(self.dag[id].args[0]);
        let repeats = self.begin_waterfall(descriptor.into_iter());

        if op.is_ds() {
            // A compare-and-store has two operands, and the older one takes the expected value first.
            if let Some(expected) = uses.get_mut(usize::from(dwords)) {
                *expected = expected.plain();
                uses.rotate_left(if self.target.has(Op::DsCmpstoreB32) {
                    0
                } else {
                    dwords.into()
                });
            }
            self.emit_lds_at(id, op, &defs, &uses, access.offset);
        } else {
            if op.family() == Some(MemoryFamily::Buffer) {
                uses[..defs.len()].iter_mut().for_each(|dword| dword.flags |= OperandFlags::TIED);
            }
            self.emit_vector_memory(id, op, &defs, uses, access.offset);
        }
        self.order_access(id);
        self.end_waterfall(repeats);
        self.end_combining(id, combined);
    }

    /// Opens a stretch that only the first lane runs, if an atomic can be combined.
    fn begin_combining(&mut self, id: NodeId, op: Op, amount: NodeId) -> Option<Combined> {
        let subtracts = match (op, op.access()) {
            (Op::DsAddRtnU32, _) | (_, Some(Access::AtomicAdd)) => false,
            (Op::DsSubRtnU32, _) | (_, Some(Access::AtomicSub)) => true,
            _ => return None,
        };
        let is_uniform =
            self.dag.args(id).iter().all(|&arg| self.facts[arg].class != Class::Divergent);
        // Helper lanes would be counted.
        let is_possible = is_uniform && self.dag[amount].dwords == 1 && !self.facts.has_quads;
        let is_total = self.access_of(id).is_total;
        if !is_possible && !is_total {
            return None;
        }

        let (active, exec) = (self.function.new_mask(), self.function.exec());
        self.emit_mask(MaskOp::Move, active, &[exec]);
        let mut rank = Operand::literal(0);
        for (half, op) in active.operands().iter().zip([Op::VMbcntLoU32B32, Op::VMbcntHiU32B32]) {
            rank = self.valu_temporary(op, &[half.plain().into(), rank.into()]);
        }
        let is_first = self.function.new_mask();
        self.valu(Op::VCmpEqU32, is_first.operands(), None, &[0.into(), rank.into()], Valu::NONE);
        self.buffers.items.push(Item::IfStart);
        self.emit_fork(is_first);

        let total = if is_total { self.value(amount, 0) } else { self.times_lanes(amount, active) };
        let total = self.valu_temporary(Op::VMovB32, &[total.into()]);
        let amount = (!is_total).then_some(amount);
        Some(Combined { total, old: self.temporary(Bank::Vector), rank, amount, subtracts })
    }

    fn times_lanes(&mut self, amount: NodeId, active: LaneMask) -> Operand {
        let mut count = self.temporary(Bank::Scalar);
        let counting = if self.target.is_wave64() { Op::SBcnt1I32B64 } else { Op::SBcnt1I32B32 };
        self.emit(counting, &[count], active.operands(), Mods::None);
        if self.dag.as_constant(amount) != Some(1) {
            let each = self.value(amount, 0);
            count = self.salu_temporary(Op::SMulI32, &[count, each]);
        }
        count
    }

    fn end_combining(&mut self, id: NodeId, combined: Option<Combined>) {
        let Some(Combined { old, rank, amount, subtracts, .. }) = combined else { return };
        self.buffers.items.push(Item::IfEnd);
        if !self.facts.is_read(id) {
            return;
        }

        let (joined, first) = (self.temporary(Bank::Vector), self.temporary(Bank::Scalar));
        self.emit_pseudo(Opcode::Phi, &[joined], &[Operand::undef(Bank::Vector), old]);
        self.emit(Op::VReadfirstlaneB32, &[first], &[joined], Mods::None);
        let Some(amount) = amount else {
            let result = self.result(id, 0);
            self.emit_pseudo(Opcode::Copy, &[result], &[first]);
            return;
        };
        let earlier: Source = match self.dag.as_constant(amount) {
            Some(1) => rank.into(),
            _ => self.valu_temporary(Op::VMulLoU32, &[amount.into(), rank.into()]).into(),
        };
        let (op, result) = (
            if subtracts { self.vector_sub_op() } else { self.vector_add_op() },
            self.result(id, 0),
        );
        self.valu32(op, result, &[first.into(), earlier]);
    }
}
