//! Selection of loads and stores: each group is cut into the widest accesses there are.

use rgcn_isa::{self as isa, BufferFormat, Memory, MemoryFamily, Op};
use rgcn_mir::{Bank, Lanes, Operand, Order};
use smallvec::{SmallVec, smallvec};

use super::address::{DWORD_FORMATS, family};
use super::operands::{OFF, joined};
use super::{Operands, Selector};
use crate::dag::{Access, Field, Kind, NodeId, Space};

/// The shape of one access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Width {
    Byte { signed: bool, high: bool },
    Short { signed: bool, high: bool },
    Dwords(usize),
}

/// A dword to load or store.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub offset: i32,
    pub align: u8,
    register: Operand,
}

type Pieces = SmallVec<[Piece; 16]>;

fn vector_access(width: Width, is_store: bool) -> isa::Access {
    use isa::Access::*;
    match (width, is_store) {
        (Width::Byte { signed, .. }, false) => {
            if signed {
                LoadSbyte
            } else {
                LoadUbyte
            }
        }
        (Width::Short { signed, .. }, false) => {
            if signed {
                LoadSshort
            } else {
                LoadUshort
            }
        }
        (Width::Dwords(count), false) => {
            [LoadDword, LoadDwordx2, LoadDwordx3, LoadDwordx4][count - 1]
        }
        (Width::Byte { high, .. }, true) => {
            if high {
                StoreByteD16Hi
            } else {
                StoreByte
            }
        }
        (Width::Short { high, .. }, true) => {
            if high {
                StoreShortD16Hi
            } else {
                StoreShort
            }
        }
        (Width::Dwords(count), true) => {
            [StoreDword, StoreDwordx2, StoreDwordx3, StoreDwordx4][count - 1]
        }
    }
}

fn scalar_load_op(dwords: usize, is_buffer: bool) -> Op {
    use Op::*;
    let (plain, buffer) = match dwords {
        1 => (SLoadDword, SBufferLoadDword),
        2 => (SLoadDwordx2, SBufferLoadDwordx2),
        3 => (SLoadDwordx3, SBufferLoadDwordx3),
        4 => (SLoadDwordx4, SBufferLoadDwordx4),
        8 => (SLoadDwordx8, SBufferLoadDwordx8),
        _ => (SLoadDwordx16, SBufferLoadDwordx16),
    };
    if is_buffer { buffer } else { plain }
}

/// The format of several dwords that are each of the given one.
fn widened(single: BufferFormat, dwords: usize) -> BufferFormat {
    BufferFormat { data: DWORD_FORMATS[dwords - 1], ..single }
}

/// How many pieces from the first follow one another in memory.
pub(super) fn adjacent(pieces: &[Piece]) -> usize {
    1 + pieces.windows(2).take_while(|pair| pair[1].offset - pair[0].offset == 4).count()
}

pub(super) fn registers(pieces: &[Piece]) -> Operands {
    joined(pieces.iter().map(|piece| piece.register).collect())
}

impl<'a> Selector<'a> {
    pub(super) fn access_of(&self, id: NodeId) -> &'a Access {
        match self.dag[id].kind {
            Kind::Load(index) | Kind::Store(index) | Kind::Atomic(index) => {
                &self.dag.accesses[index as usize]
            }
            kind => unreachable!("{kind:?} is no access"),
        }
    }

    /// The members of a node's group, if it is the one at which they are emitted.
    fn led_by(&mut self, id: NodeId) -> Option<SmallVec<[NodeId; 16]>> {
        let link = self.state(id).link as usize;
        let (members, leader) = self.buffers.groups.ranges[link].clone();
        (leader == id).then(|| {
            self.buffers.groups.members[members].iter().map(|member| member.node).collect()
        })
    }

    fn piece(access: &Access, dword: u8, register: Operand) -> Piece {
        let align = 1 << (access.align | (4 * dword)).trailing_zeros();
        Piece { offset: access.offset + 4 * i32::from(dword), align, register }
    }

    /// Lets a load do the sign extension of its only user.
    pub(super) fn fold_into_load(&mut self, id: NodeId, field: Field) -> bool {
        let load = self.dag[id].args[0];
        let folds = matches!(self.dag[load].kind, Kind::Load(_))
            && field
                == Field {
                    offset: 0,
                    width: self.access_of(load).bytes.saturating_mul(8),
                    signed: true,
                }
            && self.facts[load].uses == 1
            && self.state(load).wanted == 0;
        if folds {
            let result = self.result(id, 0).as_reg();
            let state = self.state(load);
            (state.reg, state.wanted, state.sign_extends) = (result.into(), 1, true);
        }
        folds
    }

    pub(super) fn select_load(&mut self, id: NodeId) {
        let Some(members) = self.led_by(id) else { return };
        let mut pieces = Pieces::new();
        let mut repeated: SmallVec<[(Operand, Operand); 2]> = SmallVec::new();
        for member in members {
            let access = self.access_of(member);
            let mut wanted = if access.volatile { u32::MAX } else { self.state(member).wanted };
            if !self.is_scalar(id) && wanted != 0 && access.bytes <= 16 {
                // One load with a hole is cheaper than two.
                wanted = u32::MAX >> wanted.leading_zeros() & u32::MAX << wanted.trailing_zeros();
            }
            for dword in (0..self.dag[member].dwords).filter(|dword| wanted >> dword & 1 == 1) {
                let piece = Self::piece(access, dword, self.result(member, dword));
                match pieces.binary_search_by_key(&piece.offset, |piece| piece.offset) {
                    Ok(same) => repeated.push((piece.register, pieces[same].register)),
                    Err(place) => pieces.insert(place, piece),
                }
            }
        }

        if self.is_scalar(id) {
            self.scalar_loads(id, &pieces);
        } else if !pieces.is_empty() {
            let signed = self.state(id).sign_extends;
            self.vector_accesses(id, &pieces, signed, false);
        }
        for (result, loaded) in repeated {
            self.emit_pseudo(rgcn_mir::Opcode::Copy, &[result], &[loaded]);
        }
    }

    pub(super) fn select_store(&mut self, id: NodeId) {
        let Some(members) = self.led_by(id) else { return };
        let mut pieces = Pieces::new();
        let mut high = false;
        for member in members {
            let (access, mut data) = (self.access_of(member), self.dag[member].args[2]);
            if access.bytes < 4 && self.target.has_packed_math() {
                (data, high) = self.half(data);
            }
            let data = self.vgprs(data);
            pieces.extend(
                (0..)
                    .zip(data)
                    .map(|(dword, register)| Self::piece(access, dword, register.plain())),
            );
        }
        self.vector_accesses(id, &pieces, false, high);
    }

    fn scalar_loads(&mut self, id: NodeId, mut pieces: &[Piece]) {
        let access = self.access_of(id);
        let is_buffer = access.space == Space::ConstantBuffer;
        while let Some(first) = pieces.first() {
            let place = |piece: &Piece| (piece.offset - first.offset) as usize / 4;
            let span =
                pieces.iter().map(place).take_while(|&place| place < 16).last().unwrap_or(0) + 1;
            let dwords = self.scalar_load_size(span, first.align, is_buffer);
            let (taken, rest) =
                pieces.split_at(pieces.partition_point(|piece| place(piece) < dwords));

            let mut defs = Operands::new();
            for dword in 0..dwords {
                let piece = taken.iter().find(|piece| place(piece) == dword);
                defs.push(
                    piece.map_or_else(|| self.temporary(Bank::Scalar), |piece| piece.register),
                );
            }
            let (uses, offset) = self.scalar_address(id, access, first.offset);
            let mods = Memory { cache: access.cache, ..Memory::at(offset) };
            self.emit(scalar_load_op(dwords, is_buffer), &joined(defs), &uses, mods.into());
            self.order_access(id);
            pieces = rest;
        }
    }

    /// The dwords to load for a span. Reading past it is safe in a buffer, whose bounds are
    /// checked, and within an aligned block.
    fn scalar_load_size(&self, span: usize, align: u8, is_buffer: bool) -> usize {
        let rounded = span.next_power_of_two();
        let may_overshoot = is_buffer || usize::from(align) >= 4 * rounded;
        match span {
            3 if self.target.has(Op::SLoadDwordx3) => 3,
            _ if rounded == span || (may_overshoot && rounded - span <= 5) => rounded,
            _ => rounded / 2,
        }
    }

    fn vector_accesses(&mut self, id: NodeId, mut pieces: &[Piece], signed: bool, high: bool) {
        let access = self.access_of(id);
        let family = family(access.space, &self.target);
        let descriptor = matches!(access.space, Space::Buffer | Space::ConstantBuffer)
            .then_some(self.dag[id].args[0]);
        let repeats = self.begin_waterfall(descriptor.into_iter());
        while !pieces.is_empty() {
            let count = match family {
                None => self.lds_dwords(pieces),
                // Private memory in a buffer is interleaved between lanes dword by dword.
                Some(MemoryFamily::Buffer) if access.space == Space::Private => 1,
                Some(_) => self.flat_dwords(access, pieces),
            };
            let width = match access.bytes {
                1 => Width::Byte { signed, high },
                2 => Width::Short { signed, high },
                _ => Width::Dwords(count),
            };
            let done = match family {
                Some(family) => self.vector_access(id, family, width, &pieces[..count]),
                None => self
                    .lds_pair(id, pieces, count)
                    .unwrap_or_else(|| self.lds_access(id, width, &pieces[..count])),
            };
            self.order_access(id);
            pieces = &pieces[done..];
        }
        self.end_waterfall(repeats);
    }

    fn flat_dwords(&self, access: &Access, pieces: &[Piece]) -> usize {
        match adjacent(pieces).min(4) {
            // A flat address may be in LDS, which has its own rules.
            _ if access.space == Space::Flat
                && self.target.generation() == isa::Generation::Gfx10 =>
            {
                self.lds_dwords(pieces)
            }
            3 if !self.target.has_dwordx3() => 2,
            count => count,
        }
    }

    pub(super) fn is_store(&self, id: NodeId) -> bool {
        matches!(self.dag[id].kind, Kind::Store(_))
    }

    /// Returns how many pieces it has dealt with, as `lds_access` and `lds_pair` do.
    fn vector_access(
        &mut self,
        id: NodeId,
        family: MemoryFamily,
        width: Width,
        pieces: &[Piece],
    ) -> usize {
        const TYPED: [Op; 4] = [
            Op::TbufferLoadFormatX,
            Op::TbufferLoadFormatXy,
            Op::TbufferLoadFormatXyz,
            Op::TbufferLoadFormatXyzw,
        ];
        let op = match self.access_of(id).format {
            Some(_) => TYPED[pieces.len() - 1],
            None => Op::memory(family, vector_access(width, self.is_store(id)))
                .expect("each family has the plain accesses"),
        };
        match self.is_store(id) {
            true => self.emit_vector_memory(id, op, &[], registers(pieces), pieces[0].offset),
            false => self.emit_vector_memory(
                id,
                op,
                &registers(pieces),
                smallvec![OFF],
                pieces[0].offset,
            ),
        }
        pieces.len()
    }

    pub(super) fn emit_vector_memory(
        &mut self,
        id: NodeId,
        op: Op,
        defs: &[Operand],
        mut uses: Operands,
        offset: i32,
    ) {
        let access = self.access_of(id);
        let address =
            self.vector_address(id, access, offset, op.family().expect("it is vector memory"));
        uses.extend_from_slice(&address.operands);
        let format = access
            .format
            .and_then(|single| widened(single, defs.len()).pack(&self.target))
            .unwrap_or(0);
        let mods = Memory {
            cache: access.cache,
            format,
            addressing: address.addressing,
            ..Memory::at(address.immediate)
        };
        self.emit(op, defs, &uses, mods.into());
    }

    /// Gives the access that was just emitted its place among others, and its lanes.
    pub(super) fn order_access(&mut self, id: NodeId) {
        let access = self.access_of(id);
        let writes = !matches!(self.dag[id].kind, Kind::Load(_));
        let inst = self.last_inst();
        inst.order = match () {
            _ if writes || access.volatile => Order::writing(access.space.spaces()),
            _ if access.invariant => Order::FREE,
            _ => Order::reading(access.space.spaces()),
        };
        if writes && access.space != Space::Private {
            inst.lanes = Lanes::Exact;
        }
    }
}
