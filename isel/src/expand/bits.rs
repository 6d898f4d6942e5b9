//! Counting, reversing and rotating the bits of integers of any width.

use rgcn_isa::{Condition, Op};

use super::Width;
use crate::dag::{Dag, Kind, NodeId, Nodes};

impl Dag {
    /// The low dword of a pair that is shifted right by an amount modulo 32.
    pub fn funnel_right(&mut self, high: NodeId, low: NodeId, amount: NodeId) -> NodeId {
        let amount = self.low_bits(amount, 5);
        match self.as_constant(amount).map(|count| count % 32) {
            Some(0) => low,
            Some(count) if self.as_constant(high).or(self.as_constant(low)).is_some() => {
                let (high, low) = (
                    self.int_imm(Kind::Shl, high, 32 - count),
                    self.int_imm(Kind::LShr, low, count),
                );
                self.int(Kind::Or, high, low)
            }
            _ => self.valu(Op::VAlignbitB32, &[high, low, amount]),
        }
    }

    /// The high dword of a pair that is shifted left by an amount modulo 32.
    pub fn funnel_left(&mut self, high: NodeId, low: NodeId, amount: NodeId) -> NodeId {
        match self.as_constant(amount).map(|count| count % 32) {
            Some(0) => high,
            Some(count) => {
                let amount = self.constant(32 - count);
                self.funnel_right(high, low, amount)
            }
            None => {
                // By one and then by 31 less the amount, so that 0 needs no case of its own.
                let one = self.constant(1);
                let (high, low) =
                    (self.int(Kind::LShr, high, one), self.funnel_right(high, low, one));
                let rest = self.int_imm(Kind::Xor, amount, u32::MAX);
                self.funnel_right(high, low, rest)
            }
        }
    }

    pub fn funnel(&mut self, left: bool, width: Width, [high, low, amount]: [NodeId; 3]) -> NodeId {
        match (width.0, self.constant_bits(amount)) {
            (1, _) => return if left { high } else { low },
            (32, _) if left => return self.funnel_left(high, low, amount),
            (32, _) => return self.funnel_right(high, low, amount),
            (64, Some(count)) if count % 64 != 0 => {
                let count = if left { 64 - count % 64 } else { count % 64 } as u32;
                let both = self.join(&[low, high]);
                let (dwords, amount) = (self.dwords(both), self.constant(count % 32));
                let from = &dwords[count as usize / 32..];
                let (low, high) = (
                    self.funnel_right(from[1], from[0], amount),
                    self.funnel_right(from[2], from[1], amount),
                );
                return self.pair(low, high);
            }
            _ => {}
        }

        let [bits, top, one] =
            [i64::from(width.0), i64::from(width.0) - 1, 1].map(|value| self.integer(width, value));
        let amount = match width.0.is_power_of_two() {
            true => self.arithmetic(Kind::And, width, amount, top),
            false => self.divide(false, width, amount, bits).1,
        };
        let rest = self.arithmetic(Kind::Sub, width, top, amount);
        let ((main, main_way), (other, other_way)) = match left {
            true => ((high, Kind::Shl), (low, Kind::LShr)),
            false => ((low, Kind::LShr), (high, Kind::Shl)),
        };
        let main = self.arithmetic(main_way, width, main, amount);
        let other = self.arithmetic(other_way, width, other, one);
        let other = self.arithmetic(other_way, width, other, rest);
        self.arithmetic(Kind::Or, width, main, other)
    }

    pub fn count_ones(&mut self, width: Width, value: NodeId) -> NodeId {
        let value = self.clean(value, width, false);
        let count = self
            .dwords(value)
            .into_iter()
            .fold(NodeId::ZERO, |sum, dword| self.valu(Op::VBcntU32B32, &[dword, sum]));
        self.resize(count, Width::DWORD, width, false)
    }

    /// The zeros above the highest set bit, or below the lowest.
    pub fn count_zeros(
        &mut self,
        leading: bool,
        width: Width,
        value: NodeId,
        zero_is_poison: bool,
    ) -> NodeId {
        let value = self.clean(value, width, false);
        let mut dwords = self.dwords(value);
        if leading {
            dwords.reverse();
        }

        // The instructions give all ones for zero, which the minimum discards.
        let padding = if leading { width.stored().0 - width.0 } else { 0 };
        let mut count = (!zero_is_poison).then(|| self.constant(width.0 + padding));
        for (index, dword) in (0..).zip(dwords) {
            let within = self.valu(if leading { Op::VFfbhU32 } else { Op::VFfblB32 }, &[dword]);
            let total = self.int_imm(Kind::Or, within, 32 * index);
            count = Some(count.map_or(total, |count| self.int(Kind::UMin, total, count)));
        }
        let count = self.int_imm(Kind::Sub, count.expect("there is a dword"), padding);
        self.resize(count, Width::DWORD, width, false)
    }

    /// Reverses the bits, or the bytes.
    pub fn reverse(&mut self, bytes: bool, width: Width, value: NodeId) -> NodeId {
        if width == Width::BOOL {
            return value;
        }
        let dwords = self.dwords(value).into_iter().rev();
        let dwords: Nodes =
            dwords
                .map(|dword| {
                    if bytes { self.swap_bytes(dword) } else { self.valu(Op::VBfrevB32, &[dword]) }
                })
                .collect();
        let (reversed, padding) = (self.join(&dwords), self.constant(width.stored().0 - width.0));
        self.shift(Kind::LShr, reversed, padding)
    }

    fn swap_bytes(&mut self, value: NodeId) -> NodeId {
        if self.target.has(Op::VPermB32) {
            let order = self.constant(0x0001_0203);
            return self.valu(Op::VPermB32, &[NodeId::ZERO, value, order]);
        }
        let [odd, even] = [8, 24].map(|amount| {
            let amount = self.constant(amount);
            self.funnel_right(value, value, amount)
        });
        self.blend(0x00ff_00ff, even, odd)
    }

    /// The hardware's bit-field extraction, whose offset and width are taken modulo 32.
    pub fn extract_bits(&mut self, signed: bool, [value, offset, width]: [NodeId; 3]) -> NodeId {
        match (self.as_constant(offset), self.as_constant(width)) {
            (Some(offset), Some(width)) => self.field(value, offset % 32, width % 32, signed),
            _ => {
                let (offset, width) = (self.low_bits(offset, 5), self.low_bits(width, 5));
                self.valu(if signed { Op::VBfeI32 } else { Op::VBfeU32 }, &[value, offset, width])
            }
        }
    }

    /// -1, 0 or 1 as the first is less than, equal to or greater than the second.
    pub fn three_way(&mut self, signed: bool, width: Width, a: NodeId, b: NodeId) -> NodeId {
        let is_less = self.compare_integers(Condition::Lt, signed, width, a, b);
        let is_greater = self.compare_integers(Condition::Gt, signed, width, a, b);
        let (minus_one, otherwise) = (self.constant(u32::MAX), self.flag_value(is_greater, 1));
        self.select(is_less, minus_one, otherwise)
    }
}
