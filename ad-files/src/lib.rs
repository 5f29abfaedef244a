//! The loop IR's operators and the x86-64 architecture description, as text.
//!
//! A build script passes [`ALL`] to `adlc::Build`, with any files of its own.
//!
//! ```
//! let (name, text) = ad_files::IR;
//! assert_eq!(name, "ir.ad");
//! assert!(text.contains("operator Add"));
//! ```

macro_rules! named_texts {
    ($($name:literal,)*) => { &[IR, $(($name, include_str!(concat!("../", $name))),)*] };
}

/// The name and text of the file that declares the IR's types and operators.
pub const IR: (&str, &str) = ("ir.ad", include_str!("../ir.ad"));

/// The name and text of each file of the x86-64 description, [`IR`] first.
pub const ALL: &[(&str, &str)] = named_texts![
    "x86/conditions.ad",
    "x86/control.ad",
    "x86/coverage.ad",
    "x86/float.ad",
    "x86/integer-bits.ad",
    "x86/integer-moves.ad",
    "x86/integer.ad",
    "x86/masks.ad",
    "x86/operands.ad",
    "x86/pipeline.ad",
    "x86/registers.ad",
    "x86/tuning-golden-cove.ad",
    "x86/tuning-zen3.ad",
    "x86/tuning-zen4.ad",
    "x86/tuning-zen5.ad",
    "x86/vector-bits.ad",
    "x86/vector-compare.ad",
    "x86/vector-convert.ad",
    "x86/vector-float.ad",
    "x86/vector-integer.ad",
    "x86/vector-moves.ad",
    "x86/vector-shuffle.ad",
];

#[test]
fn every_file_is_listed() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/x86")).unwrap();
    for name in folder.map(|entry| format!("x86/{}", entry.unwrap().file_name().display())) {
        assert!(!name.ends_with(".ad") || ALL.iter().any(|file| file.0 == name), "add `{name}` to `ALL`");
    }
}
