//! Errors and warnings, and their text and JSON forms.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Origin, Renderer, Snippet};
use serde::Serialize;

use crate::source::{Location, Sources, Span};

/// A longer line is not quoted: each of its many errors would take time in proportion to it.
const MAX_QUOTED_LINE: usize = 2000;

/// Every [`Diagnostic::code`], separated by spaces.
pub const CODES: &str = "syntax unterminated-block preprocessor ignored-text limit-exceeded unknown-name \
    duplicate-name definition-cycle unknown-clause repeated-clause missing-clause invalid-clause \
    unused table-shape empty-family invalid-expression out-of-range invalid-rust wrong-arity \
    type-mismatch unknown-type invalid-pattern unbound-operand invalid-operand invalid-encoding \
    no-encoding memory-size memory-alignment effect-mismatch invalid-expand duplicate-rule \
    ambiguous-rules unreachable-rule chain-cycle missing-rule missing-pipe-class \
    latency-overflow latency-invalid pipeline-incomplete";

/// Whether a diagnostic fails the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The description cannot be used.
    Error,
    /// The description works, but probably not as its author meant.
    Warning,
}

/// One mistake in a description.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// Whether it fails the build.
    pub level: Level,
    /// A stable name for the kind of mistake, such as `latency-overflow`.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// Where it is wrong.
    pub span: Span,
    /// Other places that explain it.
    pub labels: Vec<(Span, String)>,
    /// Facts that explain it.
    pub notes: Vec<String>,
    /// What to write instead.
    pub help: Option<String>,
}

impl Diagnostic {
    /// An error at `span`.
    pub fn error(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { level: Level::Error, code, message, span, labels: Vec::new(), notes: Vec::new(), help: None }
    }

    /// A warning at `span`.
    pub fn warning(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self { level: Level::Warning, ..Self::error(code, span, message) }
    }

    /// Points at another place, or puts words under the caret if `span` is the diagnostic's own.
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    /// Adds a fact.
    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    /// Says what to write instead.
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help = Some(text.into());
        self
    }

    /// Suggests the candidate that is spelt most like `written`, if one is close.
    pub fn suggest<S: AsRef<str>>(self, written: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        match closest(written, candidates) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// The diagnostic in rustc's layout, with ANSI colours if `colour` is set.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let level = match self.level {
            Level::Error => annotate_snippets::Level::ERROR,
            Level::Warning => annotate_snippets::Level::WARNING,
        };
        let own_label = self.labels.iter().find(|(span, _)| *span == self.span).map(|(_, text)| text.as_str());
        let others = self.labels.iter().filter(|(span, _)| *span != self.span);
        let marks = std::iter::once((AnnotationKind::Primary, self.span, own_label))
            .chain(others.map(|(span, text)| (AnnotationKind::Context, *span, Some(text.as_str()))));

        // One snippet a line, so that the cost does not grow with the file.
        let mut lines: Vec<(Span, Snippet<'_, _>)> = Vec::new();
        let mut places: Vec<Element<'_>> = Vec::new();
        for (kind, span, text) in marks {
            let file = sources.file(span.file);
            let (name, number, range) = file.line_at(span.start as usize);
            if range.len() > MAX_QUOTED_LINE {
                places.push(Origin::path(name).line(number).char_column(sources.location(span).column).into());
                continue;
            }
            let line = Span::new(span.file, range.clone());
            let mark = kind.span(within(span, &range)).label(text);
            match lines.iter_mut().find(|(known, _)| *known == line) {
                Some((_, snippet)) => *snippet = snippet.clone().annotation(mark),
                None => {
                    let snippet = Snippet::source(&file.text()[range]).line_start(number).path(name);
                    lines.push((line, snippet.annotation(mark)));
                }
            }
        }
        let group = Group::with_title(level.primary_title(&self.message).id(self.code))
            .elements(places)
            .elements(lines.into_iter().map(|(_, snippet)| snippet))
            .elements(self.notes.iter().map(|note| annotate_snippets::Level::NOTE.message(printable(note))))
            .elements(self.help.iter().map(|help| annotate_snippets::Level::HELP.message(printable(help))));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }

    /// The diagnostic as one line of JSON.
    pub fn to_json(&self, sources: &Sources) -> String {
        let place = |span, message| JsonLabel { location: sources.location(span), message };
        let json = Json {
            level: self.level,
            code: self.code,
            primary: place(self.span, &self.message),
            labels: self.labels.iter().map(|(span, text)| place(*span, text)).collect(),
            notes: &self.notes,
            help: self.help.as_deref(),
        };
        serde_json::to_string(&json).expect("strings and numbers always serialise")
    }
}

/// The part of `span` on its first line, counted from the line's start.
fn within(span: Span, line: &Range<usize>) -> Range<usize> {
    span.start as usize - line.start..(span.end as usize).min(line.end) - line.start
}

/// The renderer escapes control characters in titles and source lines, but not in notes.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

#[derive(Serialize)]
struct Json<'a> {
    level: Level,
    code: &'a str,
    #[serde(flatten)]
    primary: JsonLabel<'a>,
    labels: Vec<JsonLabel<'a>>,
    notes: &'a [String],
    help: Option<&'a str>,
}

#[derive(Serialize)]
struct JsonLabel<'a> {
    #[serde(flatten)]
    location: Location<'a>,
    message: &'a str,
}

/// The candidate that is spelt most like `written`, if it differs in at most a third of its letters.
pub fn closest<S: AsRef<str>>(written: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    // Comparing two names takes time in proportion to the product of their lengths.
    if written.len() > 200 {
        return None;
    }
    let limit = (written.len() / 3).clamp(1, 4);
    let lowered = written.to_lowercase();
    candidates
        .into_iter()
        .filter(|name| name.as_ref() != written && name.as_ref().len().abs_diff(written.len()) <= limit)
        .map(|name| (strsim::osa_distance(&lowered, &name.as_ref().to_lowercase()), name))
        .filter(|(distance, _)| *distance <= limit)
        .map(|(distance, name)| (distance, name.as_ref().to_owned()))
        .min()
        .map(|(_, name)| name)
}

/// The diagnostics of one run. A mistake in a family is met once for each member, so only the first diagnostic with
/// a given code and span is kept.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    seen: rustc_hash::FxHashSet<(&'static str, Span)>,
    errors: usize,
}

impl Diagnostics {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a diagnostic, unless one with its code and span is there.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if self.seen.insert((diagnostic.code, diagnostic.span)) {
            self.errors += usize::from(diagnostic.level == Level::Error);
            self.list.push(diagnostic);
        }
    }

    /// Whether any is an error.
    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// How many are errors.
    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The diagnostics in reading order.
    pub fn iter(&self) -> std::vec::IntoIter<&Diagnostic> {
        let mut sorted: Vec<_> = self.list.iter().collect();
        sorted.sort_by_key(|diagnostic| (diagnostic.span, diagnostic.code));
        sorted.into_iter()
    }

    /// All of them in rustc's layout, in reading order.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        self.iter().map(|diagnostic| diagnostic.render(sources, colour) + "\n\n").collect()
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        diagnostics.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(mut self) -> Self::IntoIter {
        self.list.sort_by_key(|diagnostic| (diagnostic.span, diagnostic.code));
        self.list.into_iter()
    }
}
