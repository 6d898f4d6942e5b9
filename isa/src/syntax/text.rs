//! Appending words and numbers to a byte buffer, without the cost of `core::fmt`.

pub trait Text {
    fn str(&mut self, text: &str) -> &mut Self;
    fn decimal(&mut self, value: impl Into<i64>) -> &mut Self;
    fn hex(&mut self, value: impl Into<u32>) -> &mut Self;

    /// Appends the first `length` bytes of `block`. Copying all of it and cutting is faster than copying just those.
    fn part<const N: usize>(&mut self, block: &[u8; N], length: usize) -> &mut Self;

    /// Appends `word` if `present`.
    #[inline(always)]
    fn flag(&mut self, present: bool, word: &str) -> &mut Self {
        if present { self.str(word) } else { self }
    }

    /// Appends `name` and `value`, unless that is zero.
    #[inline(always)]
    fn nonzero(&mut self, name: &str, value: impl Into<i64>) -> &mut Self {
        match value.into() {
            0 => self,
            value => self.str(name).decimal(value),
        }
    }
}

#[inline(always)]
fn digits<const BASE: u64>(out: &mut Vec<u8>, value: u64) {
    let mut place = BASE.pow(value.checked_ilog(BASE).unwrap_or(0));
    while place > 0 {
        out.push(b"0123456789abcdef"[(value / place % BASE) as usize]);
        place /= BASE;
    }
}

impl Text for Vec<u8> {
    #[inline(always)]
    fn str(&mut self, text: &str) -> &mut Self {
        self.extend_from_slice(text.as_bytes());
        self
    }

    #[inline(always)]
    fn part<const N: usize>(&mut self, block: &[u8; N], length: usize) -> &mut Self {
        let end = self.len() + length;
        self.extend_from_slice(block);
        self.truncate(end);
        self
    }

    #[inline]
    fn decimal(&mut self, value: impl Into<i64>) -> &mut Self {
        match value.into() {
            value @ 0..10 => self.push(b'0' + value as u8),
            value @ 10..100 => {
                self.extend_from_slice(&[b'0' + value as u8 / 10, b'0' + value as u8 % 10])
            }
            value => digits::<10>(self.flag(value < 0, "-"), value.unsigned_abs()),
        }
        self
    }

    fn hex(&mut self, value: impl Into<u32>) -> &mut Self {
        let value = value.into();
        let digits = value.max(1).ilog2() as usize / 4 + 1;
        self.str("0x").part(&hex_digits(value << (32 - 4 * digits), b'a'), digits)
    }
}

/// All eight digits at once: each nibble is spread to a byte, and those above 9 get a letter, from `ten` on.
#[inline]
pub fn hex_digits(word: u32, ten: u8) -> [u8; 8] {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let halves = (u64::from(word) | u64::from(word) << 16) & 0x0000_ffff_0000_ffff;
    let bytes = (halves | halves << 8) & 0x00ff_00ff_00ff_00ff;
    let nibbles = (bytes | bytes << 4) & (ONES * 0xf);
    let letters = (nibbles + ONES * 6) >> 4 & ONES;
    (nibbles + ONES * u64::from(b'0') + letters * u64::from(ten - b'9' - 1)).to_be_bytes()
}
