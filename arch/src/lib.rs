//! The x86-64 target generated from the architecture description.
