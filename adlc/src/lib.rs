//! Compiles architecture description files into matcher and scheduler tables.
