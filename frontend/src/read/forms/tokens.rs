//! A cache of the values that short operands such as `%12` and `-1` stand for.

use crate::{Type, Value};

/// The type of an operand, and whether it has to be a constant.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Expected(u8);

impl Expected {
    const IMMEDIATE: u8 = 1 << 7;

    /// There is none for a type that belongs to one module.
    #[inline]
    pub fn new(ty: Type, is_immediate: bool) -> Option<Self> {
        ty.is_fixed()
            .then(|| Self(ty.as_u32() as u8 | if is_immediate { Self::IMMEDIATE } else { 0 }))
    }

    pub fn ty(self) -> Type {
        Type::from_u32((self.0 & !Self::IMMEDIATE).into())
    }

    pub fn is_immediate(self) -> bool {
        self.0 & Self::IMMEDIATE != 0
    }
}

/// The first bytes of a token, up to a space or punctuation.
#[derive(Clone, Copy)]
pub(super) struct Token {
    bytes: u64,
    /// 8 if it does not end within eight.
    pub length: usize,
}

impl Token {
    #[inline(always)]
    pub fn at_start_of(word: u64) -> Self {
        const ONES_AFTER_SIGIL: u64 = u64::MAX / 0xff - 1;
        let below = word.wrapping_sub(ONES_AFTER_SIGIL * u64::from(b'-')) & !word;
        let ends = below & (ONES_AFTER_SIGIL * 0x80);
        let inside = (ends ^ ends.wrapping_sub(1)) >> 8;
        Self { bytes: word & inside, length: ends.trailing_zeros() as usize / 8 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    bytes: u64,
    expected: Expected,
    length: u8,
    pub is_local: bool,
    pub value: Value,
}

const SLOTS: usize = 256;

/// Holds for one function. A later entry takes the slot of an earlier one.
pub(in crate::read) struct Tokens([Entry; SLOTS]);

impl Default for Tokens {
    fn default() -> Self {
        let value = Value::from_u32(0);
        Self([Entry { bytes: 0, expected: Expected(0), length: 0, is_local: false, value }; SLOTS])
    }
}

#[inline(always)]
fn slot(token: Token, expected: Expected) -> usize {
    let key = token.bytes ^ u64::from(expected.0) << 56;
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
}

impl Tokens {
    #[inline(always)]
    pub(super) fn get(&self, token: Token, expected: Expected) -> Option<&Entry> {
        let entry = &self.0[slot(token, expected)];
        let is_same = entry.bytes == token.bytes && usize::from(entry.length) == token.length;
        (is_same && entry.expected == expected).then_some(entry)
    }

    /// Does nothing unless all of the operand, which is `length` long, is in `token`.
    #[inline(always)]
    pub(super) fn set(&mut self, token: Token, length: usize, expected: Expected, value: Value) {
        if length == token.length && length < size_of::<u64>() {
            let (bytes, is_local) = (token.bytes, token.bytes as u8 == b'%');
            self.0[slot(token, expected)] =
                Entry { bytes, expected, length: length as u8, is_local, value };
        }
    }
}
