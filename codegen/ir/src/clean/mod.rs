//! Removes what a front end leaves behind, so that loops can be analysed as they stand.

mod blocks;
mod facts;
mod rewrite;
mod thread;
mod usage;

use crate::Function;
use usage::Usage;

/// Each round can expose more, as when a constant condition hides the only assignment to a variable. Few
/// functions need more than two, and the bound keeps the time linear.
const MAX_ROUNDS: usize = 8;

impl Function {
    /// An equivalent function, with new ids, that has:
    ///
    /// - no unused load, and no label parameter that is unused or has just one value that is in scope without it;
    /// - no constant condition, and no check or condition that an earlier one decides;
    /// - no load of an address that was loaded or stored since the last store of its alias class;
    /// - only blocks that are left early, each starting at the statement that holds its first jump;
    /// - a `Select` in place of a condition that only chooses a jump's arguments;
    /// - jumps straight to their end, in place of a short-circuit condition's value tested afterwards.
    ///
    /// An `If` with an arm that does not fall through normally has it as `then`, and nothing in `otherwise`.
    pub fn cleaned(&self) -> Function {
        let mut f = rewrite::rewrite(self, &Usage::of(self));
        for _ in 1..MAX_ROUNDS {
            let mut usage = Usage::of(&f);
            if !usage.has_waste {
                if !thread::thread_jumps(&mut f, &usage) {
                    break;
                }
                usage = Usage::of(&f);
            }
            f = rewrite::rewrite(&f, &usage);
        }
        f
    }
}
