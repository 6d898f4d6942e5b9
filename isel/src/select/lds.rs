//! Selection of accesses to LDS, where one instruction can reach two places.

use rgcn_isa::{Ds, Mods, Op};
use rgcn_mir::Operand;
use smallvec::smallvec;

use super::address::{immediate_part, offset_range};
use super::memory::{Piece, Width, adjacent, registers};
use super::{Operands, Selector};
use crate::dag::{NodeId, Space};

fn lds_op(width: Width, is_store: bool) -> Op {
    use Op::*;
    match (width, is_store) {
        (Width::Byte { signed, .. }, false) => {
            if signed {
                DsReadI8
            } else {
                DsReadU8
            }
        }
        (Width::Short { signed, .. }, false) => {
            if signed {
                DsReadI16
            } else {
                DsReadU16
            }
        }
        (Width::Dwords(count), false) => [DsReadB32, DsReadB64, DsReadB96, DsReadB128][count - 1],
        (Width::Byte { high, .. }, true) => {
            if high {
                DsWriteB8D16Hi
            } else {
                DsWriteB8
            }
        }
        (Width::Short { high, .. }, true) => {
            if high {
                DsWriteB16D16Hi
            } else {
                DsWriteB16
            }
        }
        (Width::Dwords(count), true) => {
            [DsWriteB32, DsWriteB64, DsWriteB96, DsWriteB128][count - 1]
        }
    }
}

impl Selector<'_> {
    pub(super) fn lds_dwords(&self, pieces: &[Piece]) -> usize {
        match (adjacent(pieces), pieces[0].align) {
            (count @ 3.., 16..) if self.target.has_dwordx3() => count.min(4),
            (2.., 8..) => 2,
            _ => 1,
        }
    }

    fn emit_lds(
        &mut self,
        id: NodeId,
        op: Op,
        defs: &[Operand],
        data: &[Operand],
        rest: i64,
        mods: Ds,
    ) {
        if self.target.lds_needs_m0() {
            self.set_m0(Operand::literal(u32::MAX));
        }
        let mut uses: Operands = smallvec![self.address32(self.dag[id].args[0], rest)];
        uses.extend_from_slice(data);
        self.emit(op, defs, &uses, Mods::Ds(mods));
    }

    pub(super) fn emit_lds_at(
        &mut self,
        id: NodeId,
        op: Op,
        defs: &[Operand],
        data: &[Operand],
        offset: i32,
    ) {
        let immediate = immediate_part(offset.into(), &offset_range(Space::Lds, &self.target));
        self.emit_lds(id, op, defs, data, i64::from(offset) - immediate, Ds::at(immediate as u16));
    }

    pub(super) fn lds_access(&mut self, id: NodeId, width: Width, pieces: &[Piece]) -> usize {
        let op = lds_op(width, self.is_store(id));
        match self.is_store(id) {
            true => self.emit_lds_at(id, op, &[], &registers(pieces), pieces[0].offset),
            false => self.emit_lds_at(id, op, &registers(pieces), &[], pieces[0].offset),
        }
        pieces.len()
    }

    /// Reaches two places of `count` dwords each with one instruction, if there is one.
    pub(super) fn lds_pair(&mut self, id: NodeId, pieces: &[Piece], count: usize) -> Option<usize> {
        let (first, second) = (&pieces[..count], pieces.get(count..2 * count)?);
        if count > 2 || self.lds_dwords(second) < count {
            return None;
        }
        let (near, far) = match (self.is_store(id), count) {
            (false, 1) => (Op::DsRead2B32, Op::DsRead2st64B32),
            (false, _) => (Op::DsRead2B64, Op::DsRead2st64B64),
            (true, 1) => (Op::DsWrite2B32, Op::DsWrite2st64B32),
            (true, _) => (Op::DsWrite2B64, Op::DsWrite2st64B64),
        };
        let size = 4 * count as i32;
        let in_units = |offset: i32, unit: i32| {
            u8::try_from(offset / unit).ok().filter(|_| offset % unit == 0)
        };
        // Moving the base costs an instruction, unless it is a constant, or other pairs share it.
        let moved = first[0].offset & !(256 * size - 1);
        let (op, rest, mods) = [(near, size, 0), (far, 64 * size, 0), (near, size, moved)]
            .into_iter()
            .find_map(|(op, unit, rest)| {
                let offsets = (
                    in_units(first[0].offset - rest, unit)?,
                    in_units(second[0].offset - rest, unit)?,
                );
                Some((op, rest, Ds::pair(offsets.0, offsets.1)))
            })?;

        if self.is_store(id) {
            let mut data = registers(first);
            data.extend(registers(second));
            self.emit_lds(id, op, &[], &data, rest.into(), mods);
        } else {
            self.emit_lds(id, op, &registers(&pieces[..2 * count]), &[], rest.into(), mods);
        }
        Some(2 * count)
    }
}
