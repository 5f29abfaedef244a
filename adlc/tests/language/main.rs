//! The description language, from text to tables: what it means, and each mistake that it refuses.

mod build_script;
mod declarations;
mod instructs;
mod limits;
mod manual;
mod meaning;
mod pipelines;
mod rivals;
#[cfg(feature = "x86")]
mod twelve_mistakes;

use adlc::Compilation;
use adlc::backend::{Backend, Generic};
use adlc::diagnostic::{Diagnostic, Level};
use adlc::source::Sources;

const PRELUDE: &str = include_str!("prelude.ad");

fn compile_with(text: &str, backend: impl Backend + 'static) -> Compilation {
    let mut sources = Sources::new();
    sources.add("prelude.ad", PRELUDE);
    sources.add("case.ad", text);
    Compilation::new(sources, Box::new(backend))
}

fn compile(text: &str) -> Compilation {
    compile_with(text, Generic::default())
}

fn errors(compilation: &Compilation) -> Vec<&Diagnostic> {
    compilation.diagnostics.iter().filter(|diagnostic| diagnostic.level == Level::Error).collect()
}

fn rendered_errors(compilation: &Compilation) -> String {
    errors(compilation).iter().map(|error| error.render(&compilation.sources, false) + "\n").collect()
}

#[track_caller]
fn sound(compilation: Compilation) -> Compilation {
    assert!(errors(&compilation).is_empty(), "{}", rendered_errors(&compilation));
    compilation
}

#[track_caller]
fn accepted(text: &str) -> Compilation {
    sound(compile(text))
}

/// Checks that a text has one error, with this code and these words, which starts at the `§` in the text.
#[track_caller]
fn refused_with(backend: impl Backend + 'static, marked: &str, code: &str, words: &str) {
    let compilation = compile_with(&marked.replace('§', ""), backend);
    let report = rendered_errors(&compilation);
    let [error] = errors(&compilation)[..] else { panic!("expected one error in {marked:.300}\n{report:.3000}") };
    assert_eq!(error.code, code, "{report}");
    let said = [&error.message].into_iter().chain(&error.help).chain(&error.notes).any(|text| text.contains(words));
    assert!(said, "expected \"{words}\" in\n{report}");
    assert_eq!(compilation.sources.location(error.span).file, "case.ad", "{report}");
    assert_eq!(Some(error.span.start as usize), marked.find('§'), "{report}");
    assert!(compilation.description().is_none() && compilation.rust().is_none());
}

#[track_caller]
fn refused(marked: &str, code: &str, words: &str) {
    refused_with(Generic::default(), marked, code, words);
}

/// An instruct of three `i32` registers with these clauses.
fn binary(clauses: &str) -> String {
    format!("instruct op(gpr<i32> dst, gpr<i32> a, gpr<i32> b) %{{ {clauses} %}}")
}
