//! Appending words and numbers to a byte buffer, without the cost of `core::fmt`.

pub trait Text {
    fn str(&mut self, text: &str) -> &mut Self;
    fn decimal(&mut self, value: impl Into<i64>) -> &mut Self;
    fn hex(&mut self, value: impl Into<u32>) -> &mut Self;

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
        self.str("0x");
        self.extend(
            (0..=value.max(1).ilog2() / 4)
                .rev()
                .map(|digit| b"0123456789abcdef"[(value >> (4 * digit)) as usize & 15]),
        );
        self
    }
}
