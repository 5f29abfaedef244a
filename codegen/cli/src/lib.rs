//! Compiles loops written in Java to vector code for x86-64.
