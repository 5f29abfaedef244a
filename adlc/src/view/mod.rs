//! What `adlc expand` and `adlc explain` print.

mod expand;
mod explain;
mod predicate;
