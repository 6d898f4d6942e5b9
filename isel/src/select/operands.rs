//! The registers of nodes, and the copies that bring a value into the bank where it is needed.

use cranelift_entity::EntityRef;
use rgcn_isa::{self as isa, Op, Type};
use rgcn_mir::{self as mir, Bank, Inst, LaneMask, Lanes, Opcode, Operand, OperandFlags, Reg};

use super::{Operands, Selector, SharedCopy};
use crate::analysis::Class;
use crate::dag::{Kind, NodeId, Ty};

/// A copy is made again rather than kept alive across more nodes than this.
const COPY_REACH: u32 = 64;

pub const OFF: Operand = Operand::fixed(isa::Operand::OFF);
pub const ZERO: Operand = Operand::fixed(isa::Operand::ZERO);

/// Makes the operands one tuple.
pub fn joined(mut operands: Operands) -> Operands {
    operands.iter_mut().skip(1).for_each(|operand| operand.flags |= OperandFlags::JOINED);
    operands
}

fn bank_for(lanes: Lanes) -> Bank {
    match lanes {
        Lanes::WholeWave | Lanes::StrictQuad => Bank::WholeWave,
        _ => Bank::Vector,
    }
}

/// Whether a node of this kind may only give another's registers a new name.
#[inline(always)]
pub fn may_rename(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, Undef | Concat | Extract(_) | Quads | FNeg | FAbs | Escape(_))
}

impl Selector<'_> {
    /// The bank of the vector registers that the node being selected writes.
    #[inline]
    pub(super) fn vector_bank(&self) -> Bank {
        bank_for(self.lanes)
    }

    #[inline]
    pub(super) fn temporary(&mut self, bank: Bank) -> Operand {
        Operand::reg(self.function.new_reg(bank))
    }

    #[inline(always)]
    fn first_reg(&mut self, id: NodeId) -> Reg {
        match self.state(id).reg.expand() {
            Some(reg) => reg,
            None => self.allocate(id),
        }
    }

    #[inline]
    fn allocate(&mut self, id: NodeId) -> Reg {
        let node = &self.dag[id];
        let (bank, dwords) = match node.ty {
            Ty::Bool => (Bank::Scalar, self.function.mask_dwords()),
            _ if self.is_scalar(id) => (Bank::Scalar, node.dwords.into()),
            _ => (bank_for(self.facts[id].lanes), node.dwords.into()),
        };
        let first = self.function.new_reg(bank);
        if dwords > 1 {
            self.function.add_regs(bank, dwords - 1);
        }
        self.state(id).reg = first.into();
        first
    }

    /// The register in which a node leaves one dword.
    #[inline(always)]
    pub(super) fn result(&mut self, id: NodeId, index: u8) -> Operand {
        Operand::reg(Reg::new(self.first_reg(id).index() + index as usize))
    }

    pub(super) fn results(&mut self, id: NodeId) -> Operands {
        let mut results = Operands::new();
        results.push(self.result(id, 0));
        for index in 1..self.dag[id].dwords {
            results.push(self.result(id, index).with(OperandFlags::JOINED));
        }
        results
    }

    pub(super) fn result_mask(&mut self, id: NodeId) -> LaneMask {
        let dwords = [self.result(id, 0), self.result(id, 1)];
        LaneMask::from_operands(&dwords[..self.function.mask_dwords()])
    }

    /// Asks for one dword of a value: a register, a literal or nothing.
    #[inline(always)]
    pub(super) fn value(&mut self, id: NodeId, index: u8) -> Operand {
        match self.dag[id].kind {
            Kind::Const(bits) => Operand::literal(bits),
            kind if may_rename(kind) => self.value_behind(id, index),
            _ => self.want(id, index),
        }
    }

    #[inline(always)]
    pub(super) fn want(&mut self, id: NodeId, index: u8) -> Operand {
        let state = self.state(id);
        state.wanted |= 1 << index.min(31);
        let first = state.reg.expand().unwrap_or_else(|| self.allocate(id));
        Operand::reg(Reg::new(first.index() + index as usize))
    }

    /// Looks through the nodes that only give another's registers a new name.
    #[inline(never)]
    fn value_behind(&mut self, mut id: NodeId, mut index: u8) -> Operand {
        loop {
            let node = &self.dag[id];
            match node.kind {
                Kind::Const(bits) => return Operand::literal(bits),
                Kind::Undef => return Operand::undef(Bank::Vector),
                Kind::Concat => (id, index) = self.dag.locate(id, index),
                Kind::Extract(dword) => (id, index) = (node.args[0], dword),
                Kind::Quads => id = node.args[0],
                Kind::FNeg | Kind::FAbs if node.ty == Ty::F64 && index == 0 => id = node.args[0],
                Kind::Escape(_) if let Some(inside) = self.escapes_freely(id) => return inside,
                _ => return self.want(id, index),
            }
        }
    }

    /// The value in the loop, if it serves outside too.
    #[cold]
    fn escapes_freely(&mut self, id: NodeId) -> Option<Operand> {
        let inside = self.dag[id].args[0];
        if self.dag[inside].ty == Ty::Bool {
            return None;
        }
        let operand = self.value(inside, 0);
        let is_per_lane = self.bank_of(operand).is_none_or(|bank| bank == Bank::Vector);
        (is_per_lane || self.facts[id].class != Class::Divergent).then_some(operand)
    }

    fn leaves_divergent_loop(&self, escape: NodeId) -> bool {
        let node = &self.dag[escape];
        matches!(node.kind, Kind::Escape(user) if self.facts.route.leaves_divergent_loop(node.block, user))
    }

    /// Asks for a boolean.
    pub(super) fn mask(&mut self, mut id: NodeId) -> LaneMask {
        loop {
            let node = &self.dag[id];
            match node.kind {
                Kind::Const(0) | Kind::Undef => return LaneMask::NONE,
                Kind::Const(_) => return LaneMask::ALL,
                Kind::IsLive if !self.facts.has_quads => return LaneMask::ALL,
                Kind::Quads => id = node.args[0],
                Kind::Escaped if !self.leaves_divergent_loop(node.args[0]) => {
                    id = self.dag[node.args[0]].args[0];
                }
                _ => {
                    self.state(id).wanted = 1;
                    return self.result_mask(id);
                }
            }
        }
    }

    /// A boolean for a vector instruction, which cannot take a constant one.
    pub(super) fn mask_register(&mut self, id: NodeId) -> LaneMask {
        let mask = self.mask(id);
        if mask.is_register() {
            return mask;
        }
        let result = self.function.new_mask();
        self.emit_mask(mir::MaskOp::Move, result, &[mask]);
        result
    }

    #[inline]
    pub(super) fn bank_of(&self, operand: Operand) -> Option<Bank> {
        operand.as_reg().map(|reg| self.function.banks[reg])
    }

    #[inline]
    pub(super) fn is_vector(&self, operand: Operand) -> bool {
        self.bank_of(operand).is_some_and(|bank| bank != Bank::Scalar)
    }

    /// A dword in a register of the given bank. Into an SGPR, it comes from the first active lane.
    #[inline(always)]
    pub(super) fn in_bank(&mut self, operand: Operand, bank: Bank) -> Operand {
        if self.bank_of(operand) == Some(bank) { operand } else { self.shared_copy(operand, bank) }
    }

    #[inline(never)]
    fn shared_copy(&mut self, operand: Operand, bank: Bank) -> Operand {
        if operand.is_undef() {
            return Operand::undef(bank);
        }
        if let Some(known) =
            self.uniform_stand_ins.iter().find(|known| known.0 == operand && bank == Bank::Scalar)
        {
            return known.1;
        }
        let run = self.buffers.run_ends.len() as u32;
        let key = (operand, bank, self.lanes);
        if let Some(&index) = self.buffers.copy_index.get(&key) {
            let copy = &mut self.buffers.copies[index as usize];
            if run - copy.before <= COPY_REACH {
                copy.before = run;
                return self.function.defs(&copy.inst)[0];
            }
        }

        let result = self.temporary(bank);
        let opcode = match bank == Bank::Scalar && self.is_vector(operand) {
            true => Opcode::Hardware(Op::VReadfirstlaneB32),
            false => Opcode::Copy,
        };
        let inst = self.function.new_inst(opcode, &[result], &[operand]);
        let lanes = if bank == Bank::WholeWave { self.lanes } else { Lanes::Any };
        self.buffers.copy_index.insert(key, self.buffers.copies.len() as u32);
        let inst = Inst { source: self.source, lanes, ..inst };
        self.buffers.copies.push(SharedCopy { inst, before: run });
        result
    }

    /// Some dwords of a value in consecutive registers.
    pub(super) fn tuple_of(
        &mut self,
        id: NodeId,
        dwords: std::ops::Range<u8>,
        bank: Bank,
    ) -> Operands {
        let mut tuple = Operands::new();
        self.push_tuple(id, dwords, bank, &mut tuple);
        tuple
    }

    pub(super) fn push_tuple(
        &mut self,
        id: NodeId,
        dwords: std::ops::Range<u8>,
        bank: Bank,
        out: &mut Operands,
    ) {
        let mut flags = OperandFlags::empty();
        for index in dwords {
            let operand = self.value(id, index);
            out.push(self.in_bank(operand, bank).with(flags));
            flags = OperandFlags::JOINED;
        }
    }

    pub(super) fn vgprs(&mut self, id: NodeId) -> Operands {
        self.tuple_of(id, 0..self.dag[id].dwords, self.vector_bank())
    }

    pub(super) fn sgprs(&mut self, id: NodeId) -> Operands {
        self.tuple_of(id, 0..self.dag[id].dwords, Bank::Scalar)
    }

    /// A constant as an operand of this type: inline if it can be, else a literal if it can be.
    #[inline]
    pub(super) fn immediate(&self, bits: u64, ty: Type) -> Option<Operand> {
        match isa::Operand::inline(bits, ty, &self.target) {
            Some(inline) => Some(Operand::fixed(inline)),
            None => ty.literal_for(bits, &self.target).map(Operand::literal),
        }
    }

    /// A dword as the source of a scalar instruction.
    pub(super) fn scalar_source(&mut self, operand: Operand) -> Operand {
        match operand.kind() {
            mir::Kind::Literal(bits) => self.immediate(bits.into(), Type::B32).unwrap_or(operand),
            mir::Kind::Undef(_) => ZERO,
            mir::Kind::Reg(_) => self.in_bank(operand, Bank::Scalar),
            _ => operand,
        }
    }

    /// As [`Self::scalar_source`], where there is no room for a literal.
    pub(super) fn scalar_register_or_inline(&mut self, operand: Operand) -> Operand {
        match self.scalar_source(operand) {
            source if is_literal(source) => self.in_bank(source, Bank::Scalar),
            source => source,
        }
    }
}

#[inline]
pub fn is_literal(operand: Operand) -> bool {
    matches!(operand.kind(), mir::Kind::Literal(_))
}
