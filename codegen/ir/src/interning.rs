//! Finds an item of an arena by its contents.
//!
//! A general hash table takes twice the instructions, and every node that a pass makes is looked up here.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

const EMPTY: u32 = i32::MAX as u32;
/// 2^64 over the golden ratio, which spreads any run of hashes evenly.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// Indices into an arena that the caller keeps, probed linearly. It is never more than half full.
#[derive(Clone, Debug)]
pub(crate) struct IndexTable {
    /// A power of two of them.
    slots: Vec<u32>,
    /// How many more indices it takes before it grows.
    room: usize,
}

/// The slot for an item that the table lacks.
pub(crate) struct Vacancy(usize);

impl IndexTable {
    pub fn with_capacity(capacity: usize) -> Self {
        let room = capacity.next_power_of_two();
        Self { slots: vec![EMPTY; 2 * room], room }
    }

    /// The index of the item that equals `item`, where `arena` gives the item at an index.
    #[inline(always)]
    pub fn find<'a, T: Hash + Eq + ?Sized + 'a>(
        &self,
        item: &T,
        arena: impl Fn(usize) -> &'a T,
    ) -> Result<usize, Vacancy> {
        let mut slot = (FxBuildHasher.hash_one(item).wrapping_mul(SPREAD) >> 32) as usize;
        loop {
            slot &= self.slots.len() - 1;
            match self.slots[slot] {
                EMPTY => return Err(Vacancy(slot)),
                index if arena(index as usize) == item => return Ok(index as usize),
                _ => slot += 1,
            }
        }
    }

    /// Adds the item that [`Self::find`] has just missed, and that the arena now has at `index`.
    #[inline]
    pub fn insert<'a, T: Hash + Eq + ?Sized + 'a>(
        &mut self,
        at: Vacancy,
        index: usize,
        arena: impl Fn(usize) -> &'a T,
    ) {
        self.slots[at.0] = index as u32;
        self.room -= 1;
        if self.room == 0 {
            self.grow(arena);
        }
    }

    #[cold]
    fn grow<'a, T: Hash + Eq + ?Sized + 'a>(&mut self, arena: impl Fn(usize) -> &'a T) {
        let full = std::mem::replace(self, Self::with_capacity(self.slots.len()));
        for index in full.slots.into_iter().filter(|&index| index != EMPTY) {
            if let Err(Vacancy(slot)) = self.find(arena(index as usize), &arena) {
                self.slots[slot] = index;
                self.room -= 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::IndexTable;

    #[test]
    fn each_item_keeps_its_first_index_as_the_table_grows() {
        let (mut table, mut arena, mut random) =
            (IndexTable::with_capacity(1), Vec::new(), fastrand::Rng::with_seed(1));
        for _ in 0..3000 {
            let item = random.u64(..1000) << 50;
            let found = table.find(&item, |index| &arena[index]);
            assert_eq!(found.as_ref().ok().copied(), arena.iter().position(|&known| known == item));
            if let Err(vacancy) = found {
                arena.push(item);
                table.insert(vacancy, arena.len() - 1, |index| &arena[index]);
            }
        }
    }
}
