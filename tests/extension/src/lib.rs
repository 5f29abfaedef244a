//! Adds one instruction to the x86-64 description from outside.
