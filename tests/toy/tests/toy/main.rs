//! The matcher, the reducer and the scheduler, on a target that has nothing to do with x86.

mod brute_force;
mod properties;
mod random_grammars;
mod selection;
