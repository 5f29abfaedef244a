//! Generates the x86-64 tables.

fn main() {
    adlc::Build::new().texts(ad_files::ALL).backend(adlc::x86::X86Backend::default()).write("x86.rs");
}
