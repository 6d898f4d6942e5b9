//! Address modes: which instructions reach each kind of memory, and with what operands.

use std::ops::RangeInclusive;

use rgcn_isa::{Addressing, MemoryFamily, Op, Os, Target};
use rgcn_mir::{Bank, Inst, Opcode, Operand, OperandFlags, Reserved};
use smallvec::smallvec;

use super::operands::{OFF, joined};
use super::valu::Source;
use super::{Operands, Selector, SharedCopy};
use crate::dag::{Access, Kind, NodeId, Space, low_ones};

/// The last word of a descriptor for raw global memory on gfx6 and gfx7: a 32-bit format.
const RAW_BUFFER_FORMAT: u32 = 0xf000;

/// The data formats of one to four channels of 32 bits.
pub const DWORD_FORMATS: [u8; 4] = [4, 11, 13, 14];

/// The vector memory instructions that reach a space; none for LDS.
pub fn family(space: Space, target: &Target) -> Option<MemoryFamily> {
    Some(match space {
        Space::Lds => return None,
        Space::Global if target.has_global() => MemoryFamily::Global,
        Space::Global
            if target.has_addr64() && !(target.has_flat() && target.os() == Os::AmdHsa) =>
        {
            MemoryFamily::Buffer
        }
        Space::Global | Space::Flat => MemoryFamily::Flat,
        Space::Private if target.uses_flat_scratch() => MemoryFamily::Scratch,
        Space::Private | Space::Buffer | Space::ConstantBuffer => MemoryFamily::Buffer,
    })
}

pub fn offset_range(space: Space, target: &Target) -> RangeInclusive<i64> {
    match family(space, target) {
        None => 0..=0xffff,
        // The aperture is chosen from the address without the offset.
        Some(_) if space == Space::Flat => 0..=0,
        Some(MemoryFamily::Scratch) => 0..=*target.memory_offsets(MemoryFamily::Scratch).end(),
        Some(family) => target.memory_offsets(family),
    }
}

/// The part of an offset that an instruction holds. Nearby offsets leave the same rest.
pub fn immediate_part(offset: i64, range: &RangeInclusive<i64>) -> i64 {
    if range.contains(&offset) { offset } else { offset & range.end() }
}

/// The operands of a vector memory instruction that follow its data.
pub struct Address {
    pub operands: Operands,
    pub addressing: Addressing,
    pub immediate: i32,
}

/// The 4 GiB that a function's 32-bit pointers lie in.
#[derive(Clone, Copy)]
pub struct Window {
    high: u32,
    base: [Operand; 2],
    /// The earliest run of the first block that uses it.
    first_use: Option<u32>,
}

impl Selector<'_> {
    /// A base as a scalar address plus a 32-bit offset.
    fn scalar_base(&self, base: NodeId) -> Option<(NodeId, NodeId)> {
        let [a, b, _] = self.dag.matches(base, Kind::Add)?;
        let split = |(base, offset): (NodeId, NodeId)| {
            Some((base, self.dag.narrowed(offset, false)?)).filter(|_| self.is_scalar(base))
        };
        [(a, b), (b, a)].into_iter().find_map(split)
    }

    /// A 64-bit address plus a constant, in consecutive registers.
    fn address64(&mut self, base: NodeId, rest: i64, bank: Bank) -> Operands {
        if rest == 0 {
            return self.tuple_of(base, 0..2, bank);
        }
        let results = [self.temporary(bank), self.temporary(bank)];
        let base = [self.value(base, 0), self.value(base, 1)];
        let rest = [rest as u32, (rest >> 32) as u32].map(Operand::literal);
        match bank {
            Bank::Scalar => self.scalar_add64(Kind::Add, results, base, rest),
            _ => self.vector_add64(Kind::Add, results, base, rest),
        }
        joined(results[..].into())
    }

    /// A 32-bit address plus a constant, in a VGPR.
    pub(super) fn address32(&mut self, base: NodeId, rest: i64) -> Operand {
        match (self.dag.as_constant(base), rest) {
            (Some(address), _) => self
                .in_bank(Operand::literal(address.wrapping_add(rest as u32)), self.vector_bank()),
            (None, 0) => self.vgprs(base)[0],
            (None, _) => {
                self.valu_temporary(self.vector_add_op(), &[(rest as u32).into(), base.into()])
            }
        }
    }

    /// A scalar load's base and register offset, and its immediate.
    pub(super) fn scalar_address(
        &mut self,
        id: NodeId,
        access: &Access,
        offset: i32,
    ) -> (Operands, i32) {
        let [base, register, _] = self.dag[id].args;
        let is_buffer = access.space == Space::ConstantBuffer;
        let range = self.target.smem_offsets(is_buffer);
        let fits = offset >= 0 && offset % 4 == 0 && range.contains(&offset.into());
        let fits_beside_register =
            fits && (offset == 0 || self.target.has_smem_immediate_plus_sgpr());

        if fits_beside_register
            && !is_buffer
            && let Some(operands) = self.in_window(base)
        {
            return (operands, offset);
        }
        let (base, register) = match self.scalar_base(base) {
            _ if is_buffer => (base, register),
            Some((base, register))
                if fits_beside_register && self.dag.trailing_zeros(register) >= 2 =>
            {
                (base, register)
            }
            _ if offset < 0 || offset % 4 != 0 => {
                let mut operands = self.address64(base, offset.into(), Bank::Scalar);
                operands.push(OFF);
                return (operands, 0);
            }
            _ => (base, NodeId::ZERO),
        };
        let (register, immediate) = match self.value(register, 0) {
            _ if register == NodeId::ZERO && fits => (OFF, offset),
            _ if register == NodeId::ZERO => {
                (self.in_bank(Operand::literal(offset as u32), Bank::Scalar), 0)
            }
            value
                if offset == 0
                    || (fits_beside_register && (!is_buffer || access.offset_is_safe)) =>
            {
                (self.in_bank(value, Bank::Scalar), offset)
            }
            value => {
                (self.salu_temporary(Op::SAddI32, &[value, Operand::literal(offset as u32)]), 0)
            }
        };
        let mut operands = self.scalar_pointer(base);
        operands.push(register);
        (operands, immediate)
    }

    /// A 32-bit pointer as an offset from the start of its 4 GiB. All such pointers share that base,
    /// so none has to be copied next to its high half.
    fn in_window(&mut self, pointer: NodeId) -> Option<Operands> {
        let (low, high) = self.dag.with_constant(pointer, Kind::Concat)?;
        if !self.target.has_smem_immediate_plus_sgpr() || self.dag.as_constant(low).is_some() {
            return None;
        }
        let mut window = self.window.unwrap_or_else(|| {
            let base = [self.temporary(Bank::Scalar), self.temporary(Bank::Scalar)];
            Window { high, base: [base[0], base[1].with(OperandFlags::JOINED)], first_use: None }
        });
        if window.high != high {
            return None;
        }
        window.first_use = (self.block == 0).then_some(self.buffers.run_ends.len() as u32);
        self.window = Some(window);
        Some(smallvec![window.base[0], window.base[1], self.sgprs(low)[0]])
    }

    /// Sets the base of the window in the first block.
    pub(super) fn open_window(&mut self) {
        let Some(Window { high, base, first_use }) = self.window else { return };
        let (ones, zeros) = (high.count_ones(), high.trailing_zeros());
        let (op, sources) = match high.checked_shr(zeros) == Some(low_ones(ones)) {
            true => (Op::SBfmB64, [ones, 32 + zeros]),
            false => (Op::SLshlB64, [high, 32]),
        };
        // An inline float would be read as a double.
        let sources = sources.map(|bits| match bits as i32 {
            -16..=64 => self.scalar_source(Operand::literal(bits)),
            _ => Operand::literal(bits),
        });
        let inst = self.function.new_inst(Opcode::Hardware(op), &base, &sources);
        let before = first_use.unwrap_or(self.buffers.block_runs[0].start);
        self.buffers.copies.push(SharedCopy { inst: Inst { source: self.source, ..inst }, before });
    }

    /// A 32-bit pointer that several loads use gets its constant high half once, beside it.
    fn scalar_pointer(&mut self, base: NodeId) -> Operands {
        match self.dag.with_constant(base, Kind::Concat) {
            Some((low, _))
                if self.dag[base].dwords == 2
                    && self.facts[base].uses > 1
                    && self.is_scalar(base) =>
            {
                let mut operands = self.sgprs(low);
                self.state(base).wanted = 2;
                operands.push(self.result(base, 1).with(OperandFlags::JOINED));
                operands
            }
            _ => self.sgprs(base),
        }
    }

    pub(super) fn select_high_half(&mut self, pointer: NodeId) {
        let (result, constant) = (self.result(pointer, 1), self.value(pointer, 1));
        self.emit_pseudo(Opcode::Copy, &[result], &[constant]);
    }

    pub(super) fn vector_address(
        &mut self,
        id: NodeId,
        access: &Access,
        offset: i32,
        family: MemoryFamily,
    ) -> Address {
        let [base, register, _] = self.dag[id].args;
        let immediate = immediate_part(offset.into(), &offset_range(access.space, &self.target));
        let rest = i64::from(offset) - immediate;
        let (operands, addressing) = match (family, access.space) {
            (MemoryFamily::Global, _) => (self.global_operands(base, rest), Addressing::None),
            (MemoryFamily::Flat, _) => {
                (self.address64(base, rest, self.vector_bank()), Addressing::None)
            }
            (MemoryFamily::Scratch, _)
                if base == NodeId::ZERO
                    && rest == 0
                    && self.target.has_scratch_without_register() =>
            {
                (smallvec![OFF, OFF], Addressing::None)
            }
            (MemoryFamily::Scratch, _) if self.is_scalar(base) && rest == 0 => {
                (smallvec![OFF, self.sgprs(base)[0]], Addressing::None)
            }
            (MemoryFamily::Scratch, _) => {
                (smallvec![self.address32(base, rest), OFF], Addressing::None)
            }
            (_, Space::Global) => self.global_buffer_operands(base, rest),
            (_, space) if access.is_indexed => {
                let has_offset = self.value(register, 1) != Operand::literal(0) || rest != 0;
                let mut operands = self.tuple_of(
                    register,
                    0..1 + u8::from(has_offset && rest == 0),
                    self.vector_bank(),
                );
                if rest != 0 {
                    let sum = self.valu_temporary(
                        self.vector_add_op(),
                        &[(rest as u32).into(), Source::Dword(register, 1)],
                    );
                    operands.push(sum.with(OperandFlags::JOINED));
                }
                self.push_descriptor(base, space, &mut operands);
                (operands, Addressing::new(true, has_offset))
            }
            (_, space) => {
                let vector_offset = if space == Space::Private { base } else { register };
                let has_register = vector_offset != NodeId::ZERO || rest != 0;
                let mut operands =
                    smallvec![if has_register { self.address32(vector_offset, rest) } else { OFF }];
                self.push_descriptor(base, space, &mut operands);
                (operands, Addressing::new(false, has_register))
            }
        };
        Address { operands, addressing, immediate: immediate as i32 }
    }

    /// A buffer's descriptor and scalar offset.
    fn push_descriptor(&mut self, base: NodeId, space: Space, operands: &mut Operands) {
        match space {
            Space::Private => operands.push(self.function.reserve(Reserved::ScratchDescriptor)),
            _ => self.push_tuple(base, 0..4, Bank::Scalar, operands),
        }
        let scalar_offset =
            if space == Space::Buffer { self.value(base, 4) } else { Operand::literal(0) };
        operands.push(self.buffer_offset(scalar_offset));
    }

    fn global_operands(&mut self, base: NodeId, rest: i64) -> Operands {
        let (scalar, offset, rest) = match self.scalar_base(base) {
            _ if self.is_scalar(base) && rest >= 0 => {
                let mut operands: Operands = smallvec![self.address32(NodeId::ZERO, rest)];
                operands.extend(self.sgprs(base));
                return operands;
            }
            Some((scalar, offset)) => (scalar, offset, rest),
            None => return self.address64(base, rest, self.vector_bank()),
        };
        let mut operands = self.vgprs(offset);
        operands.extend(self.address64(scalar, rest, Bank::Scalar));
        operands
    }

    /// Before gfx8, global memory is a buffer that starts at a scalar address or at zero.
    fn global_buffer_operands(&mut self, base: NodeId, rest: i64) -> (Operands, Addressing) {
        let zero = Operand::literal(0);
        let (mut operands, start, size, addressing) = match self.is_scalar(base) {
            true => (
                smallvec![OFF],
                self.address64(base, rest, Bank::Scalar),
                u32::MAX,
                Addressing::None,
            ),
            false => (
                self.address64(base, rest, self.vector_bank()),
                smallvec![zero, zero],
                0,
                Addressing::Addr64,
            ),
        };
        let words = [
            start[0].plain(),
            start[1].plain(),
            Operand::literal(size),
            Operand::literal(RAW_BUFFER_FORMAT),
        ];
        operands.extend(joined(
            words.into_iter().map(|word| self.in_bank(word, Bank::Scalar)).collect(),
        ));
        operands.push(self.buffer_offset(zero));
        (operands, addressing)
    }
}
