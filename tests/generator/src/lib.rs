//! Descriptions and tables that must, or must not, compile. The cases are under `tests/`.
