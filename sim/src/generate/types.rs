//! The types of generated values, and constants of them.

use std::fmt;

use crate::model::bits::{mask, signed};
use crate::model::float::Format;
use crate::model::random::Random;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub bits: u32,
    pub is_float: bool,
    pub length: u32,
}

pub const fn int(bits: u32) -> Type {
    Type { bits, is_float: false, length: 1 }
}

pub const fn float(bits: u32) -> Type {
    Type { bits, is_float: true, length: 1 }
}

impl Type {
    pub const fn times(self, length: u32) -> Type {
        Type { length, ..self }
    }

    pub const fn element(self) -> Type {
        self.times(1)
    }

    pub const fn total_bits(self) -> u32 {
        self.bits * self.length
    }

    /// As it ends the name of an intrinsic.
    pub fn suffix(self) -> String {
        let prefix = if self.length > 1 { format!("v{}", self.length) } else { String::new() };
        format!("{prefix}{}{}", if self.is_float { 'f' } else { 'i' }, self.bits)
    }

    fn scalar(self, value: f64, integer: i128) -> String {
        match (self.is_float, self.bits) {
            (true, 16) => format!("0xH{:04X}", Format::Half.encode(value)),
            (true, 32) => format!("0x{:016X}", f64::from(value as f32).to_bits()),
            (true, _) => format!("0x{:016X}", value.to_bits()),
            (false, 1) => (integer & 1 != 0).to_string(),
            (false, bits) => (integer << (128 - bits) >> (128 - bits)).to_string(),
        }
    }

    fn vector(self, mut element: impl FnMut() -> String) -> String {
        if self.length == 1 {
            return element();
        }
        let elements: Vec<String> =
            (0..self.length).map(|_| format!("{} {}", self.element(), element())).collect();
        format!("<{}>", elements.join(", "))
    }

    /// The same number in every element.
    pub fn splat(self, number: i128) -> String {
        self.vector(|| self.scalar(number as f64, number))
    }

    /// Mostly one of the values that compilers treat specially.
    pub fn constant(self, random: &mut Random) -> String {
        const FLOATS: [f64; 14] = [
            0.0,
            -0.0,
            0.5,
            -0.5,
            1.0,
            1.0,
            -1.0,
            2.0,
            -2.0,
            4.0,
            0.159_154_94,
            255.0,
            f64::INFINITY,
            f64::NAN,
        ];
        let bits = self.bits.min(64);
        self.vector(|| {
            let value = if random.chance(60) {
                random.pick(&FLOATS[..random.clone().pick(&[12, 12, 12, 14])])
            } else {
                16.0 * random.fraction() - 8.0
            };
            let (word, power) = (random.bits(), 1u64 << random.below(bits as usize));
            let choices = [
                0,
                1,
                word % 8,
                word % 70,
                (word % 20).wrapping_neg(),
                power,
                power - 1,
                power.wrapping_neg(),
                0xff,
                0xffff,
                word & 0xff_ffff,
                word,
            ];
            self.scalar(value, signed(random.pick(&choices) & mask(bits), bits).into())
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.length, self.is_float, self.bits) {
            (2.., ..) => write!(f, "<{} x {}>", self.length, self.element()),
            (_, true, 16) => f.write_str("half"),
            (_, true, 32) => f.write_str("float"),
            (_, true, _) => f.write_str("double"),
            (_, false, bits) => write!(f, "i{bits}"),
        }
    }
}
