//! The bytes of a function's literals and read-only data.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// Room for a typical kernel's literals, taken when the first is made.
const TYPICAL_ENTRIES: usize = 14;
const TYPICAL_BYTES: usize = 64 * TYPICAL_ENTRIES;

/// Strings of bytes, each held once and known by its index.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pool {
    bytes: Vec<u8>,
    entries: Vec<Range<usize>>,
    indices: HashTable<usize>,
}

impl Pool {
    /// The index of `bytes`, which are added if they are new.
    pub fn intern(&mut self, bytes: &[u8]) -> usize {
        if self.entries.is_empty() {
            self.bytes = Vec::with_capacity(TYPICAL_BYTES);
            self.entries = Vec::with_capacity(TYPICAL_ENTRIES);
            self.indices = HashTable::with_capacity(TYPICAL_ENTRIES);
        }
        let hash = FxBuildHasher.hash_one(bytes);
        if let Some(&index) = self.indices.find(hash, |&index| self.get(index) == bytes) {
            return index;
        }
        let (index, start) = (self.entries.len(), self.bytes.len());
        self.bytes.extend_from_slice(bytes);
        self.entries.push(start..self.bytes.len());
        let rehash = |&index: &usize| FxBuildHasher.hash_one(&self.bytes[self.entries[index].clone()]);
        self.indices.insert_unique(hash, index, rehash);
        index
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.entries[index].clone()]
    }
}
