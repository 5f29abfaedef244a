//! Lowers a subset of Java to the adlc loop IR.
