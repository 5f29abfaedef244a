//! The bytes of a function's literals and read-only data.

use std::ops::Range;

use crate::interning::IndexTable;

/// Room for a typical kernel's literals.
const TYPICAL_ENTRIES: usize = 16;
const TYPICAL_BYTES: usize = 64 * TYPICAL_ENTRIES;

/// Strings of bytes, each held once and known by its index.
#[derive(Clone, Debug)]
pub(crate) struct Pool {
    bytes: Vec<u8>,
    entries: Vec<Range<usize>>,
    indices: IndexTable,
}

impl Pool {
    pub fn new() -> Self {
        Self {
            bytes: Vec::with_capacity(TYPICAL_BYTES),
            entries: Vec::with_capacity(TYPICAL_ENTRIES),
            indices: IndexTable::with_capacity(TYPICAL_ENTRIES),
        }
    }

    /// The index of `bytes`, which are added if they are new.
    pub fn intern(&mut self, bytes: &[u8]) -> usize {
        self.indices.find(bytes, |index| self.get(index)).unwrap_or_else(|vacancy| {
            let (index, start) = (self.entries.len(), self.bytes.len());
            self.bytes.extend_from_slice(bytes);
            self.entries.push(start..self.bytes.len());
            self.indices.insert(vacancy, index, |index| &self.bytes[self.entries[index].clone()]);
            index
        })
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.entries[index].clone()]
    }
}
