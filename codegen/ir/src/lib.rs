//! A structured loop IR with a builder, printer, verifier and interpreter.
