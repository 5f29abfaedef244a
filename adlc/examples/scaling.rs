//! Times checking and generating the x86 description, and one that is ten copies of it under other names.
//!
//! Run it with `cargo run --release -p adlc --example scaling`.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use adlc::diagnostic::Diagnostics;
use adlc::source::Sources;
use adlc::x86::X86Backend;
use adlc::{Compilation, syntax};

fn main() {
    let mut original = Sources::new();
    for (name, text) in ad_files::ALL {
        original.add(*name, *text);
    }
    let mut larger = original.clone();
    for copy in 1..10 {
        larger.add(format!("copy{copy}.ad"), renamed(&original, copy));
    }
    let (small, large) = (measure(&original), measure(&larger));
    println!("ten times the description takes {:.1} times as long", large.div_duration_f64(small));
}

/// The least time of five runs.
fn measure(sources: &Sources) -> Duration {
    let run = |_| {
        let start = Instant::now();
        let compilation = Compilation::new(sources.clone(), Box::new(X86Backend::default()));
        let rust = compilation.rust().unwrap_or_else(|| panic!("{}", compilation.diagnostics.render(sources, false)));
        (start.elapsed(), compilation.description().map_or(0, |description| description.rules.len()), rust.len())
    };
    let (time, rules, bytes) = (0..5).map(run).min().expect("there are five runs");
    println!("{rules} rules, {bytes} bytes of Rust: {time:.0?}");
    time
}

/// Every declaration but those of the machine, with a suffix on each name that they declare.
fn renamed(sources: &Sources, copy: usize) -> String {
    let ast = syntax::parse(sources, &syntax::Options::default(), &mut Diagnostics::new());
    let plain = [&ast.types, &ast.operands, &ast.variants].into_iter().flatten().map(|item| (&item.name, item.span));
    let declarations: Vec<_> = plain
        .chain(ast.operators.iter().map(|item| (&item.name, item.span)))
        .chain(ast.tables.iter().map(|item| (&item.name, item.span)))
        .chain(ast.opclasses.iter().map(|item| (&item.name, item.span)))
        .collect();
    let names: HashSet<_> = declarations.iter().map(|(name, _)| name.text.as_str()).collect();
    let spans = declarations.iter().map(|(_, span)| *span);
    let spans =
        spans.chain(ast.instructs.iter().map(|item| item.span)).chain(ast.requires.iter().map(|item| item.span));
    let mut text = String::new();
    for span in spans {
        let mut before = "";
        for piece in sources.text(span).split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            // Clauses, mnemonics and register classes may be spelt like operands.
            let is_use = names.contains(word) && !piece.ends_with(['(', '{']) && before != "ALLOC_IN_RC(";
            let declares = ["instruct ", "operand ", "opclass ", "variant ", "operator ", "table "].contains(&before);
            let suffix = if is_use || declares { format!("_{copy}") } else { String::new() };
            text.extend([word, &suffix, &piece[word.len()..]]);
            before = piece;
        }
        text.push('\n');
    }
    text
}
