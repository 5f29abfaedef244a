//! Generates the x86-64 tables with one more rule.

fn main() {
    let backend = adlc::x86::X86Backend::default();
    adlc::Build::new().texts(ad_files::ALL).path("funnel.ad").backend(backend).write("x86.rs");
}
