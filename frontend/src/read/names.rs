//! Tables from names in the text to what they stand for.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::cursor::{Cursor, Span};

/// Gives each distinct name an index, in order of first mention, with an entry for it.
pub(super) struct Names<T> {
    indices: HashTable<(Span, u32)>,
    pub entries: Vec<T>,
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        Self { indices: HashTable::new(), entries: Vec::new() }
    }
}

#[inline]
fn hash(name: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(name);
    hasher.finish()
}

impl<T> Names<T> {
    pub fn clear(&mut self) {
        // Clearing takes as long as the table is large, so one long function must not slow the rest.
        if self.indices.capacity() > 1024.max(16 * self.indices.len()) {
            self.indices = HashTable::new();
        }
        self.indices.clear();
        self.entries.clear();
    }

    #[inline]
    pub fn find(&self, text: &Cursor, name: &[u8]) -> Option<usize> {
        let found = self.indices.find(hash(name), |entry| text.bytes(entry.0) == name);
        found.map(|entry| entry.1 as usize)
    }

    #[inline]
    pub fn find_or_add(&mut self, text: &Cursor, span: Span, entry: impl FnOnce() -> T) -> usize {
        let name = text.bytes(span);
        let hash = hash(name);
        if let Some(found) = self.indices.find(hash, |entry| text.bytes(entry.0) == name) {
            return found.1 as usize;
        }
        let rehash = |entry: &(Span, u32)| self::hash(text.bytes(entry.0));
        self.indices.insert_unique(hash, (span, self.entries.len() as u32), rehash);
        self.entries.push(entry());
        self.entries.len() - 1
    }
}
