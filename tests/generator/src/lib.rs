//! Descriptions and tables that must fail to compile.
