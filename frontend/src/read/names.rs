//! Tables from names in the text to what they stand for.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::cursor::{Cursor, Span};

/// Gives each distinct name an index, in order of first mention, with an entry for it.
pub(super) struct Names<T> {
    indices: HashTable<Key>,
    pub entries: Vec<T>,
}

#[derive(Clone, Copy)]
struct Key {
    hash: u64,
    name: Span,
    index: u32,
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
        self.find_hashed(text, name, hash(name))
    }

    #[inline]
    fn find_hashed(&self, text: &Cursor, name: &[u8], hash: u64) -> Option<usize> {
        self.indices.find(hash, |key| text.bytes(key.name) == name).map(|key| key.index as usize)
    }

    #[inline]
    pub fn find_or_add(&mut self, text: &Cursor, name: Span, entry: impl FnOnce() -> T) -> usize {
        let hash = hash(text.bytes(name));
        self.find_hashed(text, text.bytes(name), hash).unwrap_or_else(|| {
            let index = self.entries.len();
            self.indices
                .insert_unique(hash, Key { hash, name, index: index as u32 }, |key| key.hash);
            self.entries.push(entry());
            index
        })
    }
}
