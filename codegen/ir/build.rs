//! Generates the operator enum and the type table from `ir.ad`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    adlc::Build::new().texts(&[ad_files::IR]).write_ir("ir.rs");
}
