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

const SLOTS: usize = 128;

#[inline(always)]
const fn first_slot(key: u64) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
}

/// Maps words to meanings. Common words go first, so that they win their slots.
pub(super) struct Keywords<T: 'static> {
    slots: [Option<Entry<T>>; SLOTS],
    words: &'static [(&'static str, T)],
}

#[derive(Clone, Copy)]
struct Entry<T> {
    key: u64,
    row: u8,
    length: u8,
    meaning: T,
}

impl<T: Copy> Keywords<T> {
    pub(super) const fn new(words: &'static [(&'static str, T)]) -> Self {
        assert!(words.len() < SLOTS);
        let mut slots = [None; SLOTS];
        let mut row = 0;
        while row < words.len() {
            let (word, meaning) = words[row];
            let key = key(word.as_bytes());
            let mut slot = first_slot(key);
            while slots[slot].is_some() {
                slot = (slot + 1) % SLOTS;
            }
            slots[slot] = Some(Entry { key, row: row as u8, length: word.len() as u8, meaning });
            row += 1;
        }
        Self { slots, words }
    }

    /// The meaning and the length of the keyword that `text` starts with.
    #[inline(always)]
    pub(super) fn find(&self, text: &[u8]) -> Option<(T, usize)> {
        self.find_before(text, |next| !next.is_some_and(super::cursor::continues_word))
    }

    /// The same, if `ends_word` accepts the byte after the keyword.
    #[inline(always)]
    pub(super) fn find_before(
        &self,
        text: &[u8],
        ends_word: impl Fn(Option<u8>) -> bool,
    ) -> Option<(T, usize)> {
        let key = key(text);
        let mut slot = first_slot(key);
        loop {
            let entry = self.slots[slot].as_ref()?;
            let length = usize::from(entry.length);
            if entry.key == key
                && ends_word(text.get(length).copied())
                && (length <= 8
                    || text.starts_with(self.words[usize::from(entry.row)].0.as_bytes()))
            {
                return Some((entry.meaning, length));
            }
            slot = (slot + 1) % SLOTS;
        }
    }
}
