//! The matcher, the reducer and the scheduler, on a target that has nothing to do with x86.

mod brute_force;
mod random_grammars;
