//! Keyword tables that are hashed at compile time, and looked up with one load from the text.

/// The first eight bytes of `text`, with zeros past its end.
#[inline(always)]
pub(super) const fn head(text: &[u8]) -> u64 {
    match text.first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => short_head(text),
    }
}

#[cold]
const fn short_head(text: &[u8]) -> u64 {
    let mut bytes = [0; 8];
    bytes.split_at_mut(text.len()).0.copy_from_slice(text);
    u64::from_le_bytes(bytes)
}

/// The letters that `text` starts with, up to eight. Bit 6 tells them from digits and spaces.
#[inline(always)]
const fn key(text: &[u8]) -> u64 {
    let head = head(text);
    let others = !head & 0x4040_4040_4040_4040;
    let first_other = (others & others.wrapping_neg()) >> 6;
    head & first_other.wrapping_sub(1)
}

const SLOTS: usize = 256;
const EMPTY: u8 = u8::MAX;

#[inline(always)]
const fn first_slot(key: u64) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize
}

/// Maps words to meanings. Common words go first, so that they win their slots.
pub(super) struct Keywords<T: 'static> {
    words: &'static [(&'static str, T)],
    keys: [u64; SLOTS],
    rows: [u8; SLOTS],
}

impl<T: Copy> Keywords<T> {
    pub(super) const fn new(words: &'static [(&'static str, T)]) -> Self {
        let mut table = Self { words, keys: [0; SLOTS], rows: [EMPTY; SLOTS] };
        let mut row = 0;
        while row < words.len() {
            let key = key(words[row].0.as_bytes());
            let mut slot = first_slot(key);
            while table.rows[slot] != EMPTY {
                slot = (slot + 1) % SLOTS;
            }
            table.keys[slot] = key;
            table.rows[slot] = row as u8;
            row += 1;
        }
        table
    }

    /// The meaning and the length of the keyword that `text` starts with.
    #[inline(always)]
    pub(super) fn find(&self, text: &[u8]) -> Option<(T, usize)> {
        let key = key(text);
        let mut slot = first_slot(key);
        loop {
            let &(word, meaning) = self.words.get(self.rows[slot] as usize)?;
            if self.keys[slot] == key
                && (word.len() <= 8 || text.starts_with(word.as_bytes()))
                && !text.get(word.len()).is_some_and(|&next| super::cursor::continues_word(next))
            {
                return Some((meaning, word.len()));
            }
            slot = (slot + 1) % SLOTS;
        }
    }
}
