//! Everything that starts from text: the parser, HotSpot's dialect, the command, and a fuzzer.

#[cfg(all(feature = "cli", feature = "x86"))]
mod command;
#[cfg(feature = "x86")]
mod fuzz;
mod hotspot;
mod syntax;

use adlc::diagnostic::Diagnostics;
use adlc::source::Sources;

fn sources(text: &str) -> Sources {
    let mut sources = Sources::new();
    sources.add("test.ad", text);
    sources
}

/// Each diagnostic as `line: level[code] message`.
fn summarise(sources: &Sources, diagnostics: &Diagnostics) -> Vec<String> {
    // Every diagnostic must also be printable.
    assert_eq!(diagnostics.render(sources, false).is_empty(), diagnostics.is_empty());
    let line = |it: &adlc::diagnostic::Diagnostic| {
        let level = format!("{:?}", it.level).to_lowercase();
        format!("{}: {level}[{}] {}", sources.location(it.span).line, it.code, it.message)
    };
    diagnostics.iter().map(line).collect()
}
