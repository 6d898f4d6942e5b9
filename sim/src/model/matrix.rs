//! The wave-wide 16 by 16 matrix multiply-accumulate (WMMA) of gfx11 and gfx12.

use super::bits::{field, saturate, signed};
use super::float::Format;
use super::lanes::PerLane;

/// What the elements of A and B are.
#[derive(Clone, Copy, Debug)]
pub enum Factors {
    Float(Format),
    Integer { bits: u32, is_signed: [bool; 2], clamp: bool },
}

#[derive(Clone, Copy, Debug)]
pub struct Multiply {
    pub factors: Factors,
    /// The format of C and D, or `None` for 32-bit integers.
    pub accumulator: Option<Format>,
    /// The length of the products' sum.
    pub depth: u32,
    /// gfx11 gives each lane a whole row of A and column of B; gfx12 spreads them over the wave.
    pub replicated: bool,
    /// On gfx11, which half of a register holds a 16-bit accumulator.
    pub high_half: bool,
    pub wave_size: usize,
}

impl Multiply {
    /// Element `k` of row `line` of A, or of that column of B.
    fn factor(&self, registers: &[PerLane<u32>], line: usize, k: u32, bits: u32) -> u64 {
        let per_register = 32 / bits;
        let groups = if self.replicated { 1 } else { self.wave_size as u32 / 16 };
        let per_lane = (self.depth / groups).max(per_register);
        let (lane, index) = (line + 16 * (k / per_lane) as usize, k % per_lane);
        field(registers[(index / per_register) as usize][lane].into(), index % per_register, bits)
    }

    /// The row of D that a lane holds as its element `index`, and that element's first bit.
    fn position(&self, lane: usize, index: usize) -> (usize, usize) {
        let (group, groups) = (lane / 16, self.wave_size / 16);
        let bits = self.accumulator.map_or(32, Format::bits) as usize;
        if self.replicated {
            (index * groups + group, 32 * index + if self.high_half && bits == 16 { 16 } else { 0 })
        } else {
            (group % 2 * 8 + group / 2 * 4 + index, index * bits)
        }
    }

    fn element(
        &self,
        a: &[PerLane<u32>],
        b: &[PerLane<u32>],
        row: usize,
        column: usize,
        c: u64,
    ) -> u64 {
        let pairs = |bits| {
            (0..self.depth)
                .map(move |k| [self.factor(a, row, k, bits), self.factor(b, column, k, bits)])
        };
        match self.factors {
            Factors::Float(format) => {
                let result = self.accumulator.unwrap_or(Format::Single);
                let sum: f64 = pairs(16).map(|[x, y]| format.decode(x) * format.decode(y)).sum();
                result.encode(sum + result.decode(c))
            }
            Factors::Integer { bits, is_signed, clamp } => {
                let number = |x: u64, which: usize| {
                    if is_signed[which] { signed(x, bits) } else { x as i64 }
                };
                let sum = pairs(bits).map(|[x, y]| number(x, 0) * number(y, 1)).sum::<i64>()
                    + signed(c, 32);
                if clamp { saturate(sum.into(), 32, true) } else { sum as u32 as u64 }
            }
        }
    }

    /// `A * B + C`. Each operand is a list of registers.
    pub fn apply(
        &self,
        a: &[PerLane<u32>],
        b: &[PerLane<u32>],
        c: &[PerLane<u32>],
    ) -> Vec<PerLane<u32>> {
        let bits = self.accumulator.map_or(32, Format::bits);
        let mut d = c.to_vec();
        let elements = (0..self.wave_size)
            .flat_map(|lane| (0..256 / self.wave_size).map(move |index| (lane, index)));
        for (lane, index) in elements {
            let (row, bit) = self.position(lane, index);
            let (word, shift) = (&mut d[bit / 32][lane], bit % 32);
            let old = field(u64::from(*word) >> shift, 0, bits);
            let new = self.element(a, b, row, lane % 16, old);
            *word ^= ((old ^ new) << shift) as u32;
        }
        d
    }
}
