//! The loop IR's operators and the x86-64 architecture description, as text.
