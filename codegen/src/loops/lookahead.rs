//! Finds a test that would make vector code load through an index before checking it.
//!
//! A window tests its bails in order. Through a carried value, an early test may need the elements that a later step
//! loads in the lanes before, and that step's check comes later too.

use adlc_ir::{Function, Pos};
use rustc_hash::FxHashSet;

use super::memory::{Indexed, Place};
use super::plan::Plan;

impl Plan {
    /// The position of a load that a bail needs ahead of its check.
    pub fn load_ahead_of_check(&self, f: &Function) -> Option<Pos> {
        self.memory.indexed.iter().any(Indexed::awaits_check).then_some(())?;
        let (mut seen, mut needed) = (FxHashSet::default(), Vec::new());
        for bail in &self.bails {
            needed.push(bail.when);
            while let Some(value) = needed.pop() {
                if !seen.insert(value) {
                    continue;
                }
                if let Some(&Place::Indexed(at)) = self.memory.places.get(&value) {
                    let load = &self.memory.indexed[at];
                    if load.awaits_check() && load.step > bail.step {
                        return Some(load.access.pos);
                    }
                    needed.push(load.when);
                }
                needed.extend(f[value].args());
                needed
                    .extend(self.carried.iter().filter(|carried| carried.current == value).map(|carried| carried.next));
                for inner in self.body.inner_loops.iter().filter(|inner| inner.results.contains(&value)) {
                    needed.extend(inner.inputs());
                }
            }
        }
        None
    }
}
