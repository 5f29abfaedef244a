//! End-to-end tests and benchmarks of the loop back end.
