//! Lays narrow values end to end in dwords, and takes them out again.

use super::Width;
use crate::dag::{Dag, Kind, NodeId, Nodes};

/// Some bits of a dword.
#[derive(Clone, Copy)]
struct Run {
    source: NodeId,
    offset: u32,
    bits: u32,
}

impl Dag {
    /// The dwords that hold these elements, with garbage after the last.
    pub fn pack_elements(&mut self, elements: &[NodeId], width: Width) -> Nodes {
        let mut dwords = Nodes::new();
        if width == width.stored() {
            for &element in elements {
                (0..self[element].dwords).for_each(|index| dwords.push(self.dword(element, index)));
            }
            return dwords;
        }

        let mut runs: Vec<Run> = Vec::new();
        let mut filled = 0;
        for &element in elements {
            let element = if width == Width::BOOL { self.flag_value(element, 1) } else { element };
            let mut done = 0;
            while done < width.0 {
                let bits = (width.0 - done).min(32 - done % 32).min(32 - filled);
                let dword = self.dword(element, (done / 32) as u8);
                let run = self.run_of(dword, done % 32, bits);
                match runs.last_mut() {
                    Some(last)
                        if last.source == run.source && last.offset + last.bits == run.offset =>
                    {
                        last.bits += bits
                    }
                    _ => runs.push(run),
                }
                (done, filled) = (done + bits, (filled + bits) % 32);
                if filled == 0 {
                    dwords.push(self.fill_dword(&std::mem::take(&mut runs)));
                }
            }
        }
        if !runs.is_empty() {
            dwords.push(self.fill_dword(&runs));
        }
        dwords
    }

    /// Looks through a shift, so that neighbours from one dword are seen to be so.
    fn run_of(&mut self, dword: NodeId, offset: u32, bits: u32) -> Run {
        let dword = self.low_bits(dword, offset + bits);
        match self.with_constant(dword, Kind::LShr) {
            Some((source, amount)) if amount + offset + bits <= 32 => {
                Run { source, offset: amount + offset, bits }
            }
            _ => Run { source: dword, offset, bits },
        }
    }

    fn fill_dword(&mut self, runs: &[Run]) -> NodeId {
        let mut total = 0;
        let half = runs.iter().position(|run| {
            total += run.bits;
            total == 16
        });
        if let Some(half) = half.filter(|&half| half + 1 < runs.len()) {
            let (low, high) = (self.fill_dword(&runs[..=half]), self.fill_dword(&runs[half + 1..]));
            return self.pack(low, high);
        }
        if let [only] = runs {
            return self.bits_from(only.source, only.offset);
        }

        let (mut dword, mut place) = (NodeId::ZERO, 0);
        for (index, run) in runs.iter().enumerate() {
            let bits = match index + 1 == runs.len() {
                true => self.bits_from(run.source, run.offset),
                false => self.field(run.source, run.offset, run.bits, false),
            };
            let placed = self.int_imm(Kind::Shl, bits, place);
            (dword, place) = (self.int(Kind::Or, dword, placed), place + run.bits);
        }
        dword
    }

    /// The element at a place in a run of dwords.
    pub fn unpack_element(&mut self, dwords: &[NodeId], width: Width, index: u32) -> NodeId {
        let start = index * width.0;
        let (dwords, offset) = (&dwords[start as usize / 32..], start % 32);
        if offset == 0 && width != Width::BOOL {
            return self.join(&dwords[..width.dwords()]);
        }
        if width == Width::BOOL {
            let bit = self.int_imm(Kind::And, dwords[0], 1 << offset);
            return self.compare_imm(rgcn_isa::Condition::Lg, bit, 0);
        }

        let amount = self.constant(offset);
        let parts: Nodes = (0..width.dwords())
            .map(|part| match offset + width.0 - 32 * part as u32 {
                ..=32 => self.bits_from(dwords[part], offset),
                _ => self.funnel_right(dwords[part + 1], dwords[part], amount),
            })
            .collect();
        self.join(&parts)
    }
}
