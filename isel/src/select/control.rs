//! Selection of phis and of what ends a block.

use rgcn_isa::{Mods, Op};
use rgcn_mir::{Bank, Callee, InstFlags, Lanes, Opcode, Operand, OperandFlags, Order, Stage};

use super::machine::pinned_to_vcc;
use super::{Operands, Selector};
use crate::analysis::Class;
use crate::dag::{Exit, Kind, NodeId, Ty};

impl Selector<'_> {
    /// Makes every phi, with its uses to be filled in by each predecessor.
    pub(super) fn make_phis(&mut self) {
        self.buffers.phis.clear();
        self.buffers.phi_nodes.clear();
        self.buffers.block_phis.clear();
        for (index, block) in (0..).zip(&self.dag.blocks) {
            let start = self.buffers.phi_nodes.len() as u32;
            let nodes = self.facts.order[self.facts.nodes_of(index)].iter();
            for &id in nodes.take_while(|&&id| self.dag[id].kind == Kind::Phi) {
                self.state(id).link = self.buffers.phis.len() as u32;
                self.buffers.phi_nodes.push(id);
                let results: Operands = match self.dag[id].ty {
                    Ty::Bool => self.result_mask(id).operands().into(),
                    _ => self.results(id),
                };
                let whole = if self.is_merged_mask(id) { results.len() } else { 1 };
                for defs in results.chunks(whole) {
                    let defs: Operands =
                        if whole == 1 { smallvec::smallvec![defs[0].plain()] } else { defs.into() };
                    let uses = Operands::from_elem(defs[0], whole * block.preds.len());
                    let mut phi = self.function.new_inst(Opcode::Phi, &defs, &uses);
                    phi.source = self.dag[id].source;
                    phi.lanes = self.facts[id].lanes;
                    self.buffers.phis.push(phi);
                }
            }
            self.buffers.block_phis.push(start..self.buffers.phi_nodes.len() as u32);
        }
    }

    /// Whether a phi is a lane mask that has to be put together from the bits of each edge.
    fn is_merged_mask(&self, phi: NodeId) -> bool {
        self.dag[phi].ty == Ty::Bool
            && self.facts.route.stops[self.dag[phi].block as usize].has_waiters
    }

    fn feed_phis(&mut self, succ: u32) {
        let phis = self.buffers.block_phis[succ as usize].clone();
        if phis.is_empty() {
            return;
        }
        let edge = self.dag.blocks[succ as usize]
            .preds
            .binary_search(&self.block)
            .expect("edges are paired");
        for place in phis {
            let id = self.buffers.phi_nodes[place as usize];
            let (value, first) = (self.dag.args(id)[edge], self.state(id).link as usize);
            if self.dag[id].ty != Ty::Bool {
                let bank = if self.is_scalar(id) { Bank::Scalar } else { Bank::Vector };
                let operand = match self.value(value, 0) {
                    literal if super::operands::is_literal(literal) => literal,
                    operand => self.in_bank(operand, bank),
                };
                self.function.operands[self.buffers.phis[first].use_range().start + edge] = operand;
                continue;
            }

            let (mask, dwords) = (self.mask(value), self.function.mask_dwords());
            for dword in 0..dwords {
                let place = match self.is_merged_mask(id) {
                    true => self.buffers.phis[first].use_range().start + edge * dwords + dword,
                    false => self.buffers.phis[first + dword].use_range().start + edge,
                };
                let is_undefined = value == NodeId::UNDEF;
                self.function.operands[place] =
                    if is_undefined { Operand::undef(Bank::Scalar) } else { mask.dword(dword) };
            }
        }
    }

    /// A branch's condition without negations, and its targets to suit.
    pub(super) fn branch_of(
        &self,
        condition: NodeId,
        [first, second]: [u32; 2],
    ) -> (NodeId, [u32; 2]) {
        match self.dag.negated(condition) {
            Some(opposite) => (opposite, [second, first]),
            None => (condition, [first, second]),
        }
    }

    pub(super) fn select_exit(&mut self) {
        match self.dag.blocks[self.block as usize].exit {
            Exit::End => self.emit(Op::SEndpgm, &[], &[], Mods::None).order = Order::WALL,
            Exit::Return(ref values) => {
                let mut uses = Operands::new();
                for &(id, location) in values {
                    let value = self.value(id, 0);
                    let bank = if location.is_vgpr() { Bank::Vector } else { Bank::Scalar };
                    if !value.is_undef() {
                        uses.push(self.in_bank(value, bank).pinned(location));
                    }
                }
                let mut opcode = Opcode::Return;
                if self.function.interface.stage == Stage::Callable {
                    uses.iter_mut().for_each(|result| result.flags |= OperandFlags::IMPLICIT);
                    uses.insert(0, Operand::fixed(Callee::RETURN_ADDRESS));
                    opcode = Opcode::Hardware(Op::SSetpcB64);
                }
                self.emit_pseudo(opcode, &[], &uses).order = Order::WALL;
            }
            Exit::Jump(succ) => self.feed_phis(succ),
            Exit::Branch(condition, targets) => {
                targets.into_iter().for_each(|succ| self.feed_phis(succ));
                self.select_branch(self.branch_of(condition, targets).0);
            }
        }
    }

    fn select_branch(&mut self, condition: NodeId) {
        let is_vector_compare = matches!(self.dag[condition].kind, Kind::Compare(_))
            && self.dag[condition].block == self.block
            && self.facts[condition].lanes == Lanes::Any;
        match self.facts[condition].class {
            Class::Divergent => {
                let mask = self.mask_register(condition);
                self.emit_fork(mask);
                if self.is_clean(condition, 2) {
                    self.last_inst().flags |= InstFlags::CLEAN_MASK;
                }
            }
            Class::Uniform if is_vector_compare => {
                let uses = pinned_to_vcc(self.mask(condition));
                self.emit(Op::SCbranchVccnz, &[], &uses, Mods::None).order = Order::WALL;
            }
            _ => {
                let op = if self.set_scc(condition) { Op::SCbranchScc1 } else { Op::SCbranchScc0 };
                self.emit(op, &[], &[], Mods::None).order = Order::WALL;
                self.glue();
            }
        }
    }

    pub(super) fn select_kill(&mut self, id: NodeId) {
        let opcode = if self.dag[id].kind == Kind::Kill { Opcode::Kill } else { Opcode::Demote };
        let survivors = self.mask(self.dag[id].args[0]);
        self.emit_pseudo(opcode, &[], survivors.operands()).order = Order::WALL;
    }
}
