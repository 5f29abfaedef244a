//! `#ifdef`, `#define` and `#line`.
//!
//! A directive inside a code block is C++ and passes through, and only the grammar knows where code blocks are. So
//! there is no pass ahead of the parser: the grammar stops at each directive that counts, this module overwrites it
//! and any untaken branch with spaces, and the parser tries again. Every offset stays what it was.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::grammar::{self, Rule, leading_word};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{FileId, LineMark, Span};

/// Defined names and their values. They carry over from file to file.
pub(super) type Defines = FxHashMap<String, String>;

const DIRECTIVES: [&str; 7] = ["ifdef", "ifndef", "else", "endif", "define", "undef", "line"];

/// What `#define` makes of a name. As in HotSpot, a value is itself replaced once and no more.
pub(super) fn renamed<'a>(defines: &'a Defines, name: &'a str) -> &'a str {
    match defines.get(name) {
        Some(value) => defines.get(value).unwrap_or(value),
        None => name,
    }
}

struct Conditional {
    opening: Span,
    has_else: bool,
}

/// One file's text, with the directives met so far blanked out.
pub(super) struct Preprocessor<'a> {
    file: FileId,
    pub text: Cow<'a, str>,
    pub defines: Defines,
    open: Vec<Conditional>,
    pub line_marks: Vec<LineMark>,
    pub untaken: Vec<Span>,
}

/// `#keyword rest`
struct Directive<'a> {
    keyword: &'a str,
    rest: &'a str,
    /// From the `#` to the end of the line, or to a comment.
    range: Range<usize>,
}

fn directive_at(text: &str, start: usize) -> Directive<'_> {
    let line = text[start + 1..].split('\n').next().unwrap_or_default();
    let body = line.trim_ascii_start();
    let keyword = leading_word(body);
    let rest = &body[keyword.len()..];
    // A file name may hold what looks like a comment.
    let quoted = if keyword == "line" { rest.match_indices('"').nth(1).map_or(0, |(at, _)| at) } else { 0 };
    let comment = ["//", "/*"].iter().filter_map(|mark| rest[quoted..].find(mark)).min();
    let length = comment.map_or(rest.len(), |at| quoted + at);
    let end = start + 1 + line.len() - (rest.len() - length);
    Directive { keyword, rest: rest[..length].trim_ascii(), range: start..end }
}

/// Whether a `#` is at `at`, with only spaces before it on its line.
pub(super) fn is_directive(text: &str, at: usize) -> bool {
    text[at..].starts_with('#') && text[..at].bytes().rfind(|byte| !b" \t".contains(byte)).is_none_or(|b| b == b'\n')
}

impl<'a> Preprocessor<'a> {
    pub fn new(file: FileId, text: &'a str, defines: Defines) -> Self {
        Self { file, text: text.into(), defines, open: Vec::new(), line_marks: Vec::new(), untaken: Vec::new() }
    }

    /// Carries out the directive at `start`, and blanks it.
    pub fn run(&mut self, start: usize, diagnostics: &mut Diagnostics) {
        let Directive { keyword, rest, range } = directive_at(&self.text, start);
        let span = Span::new(self.file, range.clone());
        let error = |message: String| Diagnostic::error("preprocessor", span, message);
        let mut skips = false;
        match (keyword, rest.split_ascii_whitespace().collect::<Vec<_>>().as_slice()) {
            ("ifdef" | "ifndef" | "if", words) => {
                match words {
                    _ if keyword == "if" => {
                        diagnostics.push(error("`#if` is not supported".into()).help("use `#ifdef` or `#ifndef`"));
                    }
                    [name] => skips = self.defines.contains_key(*name) != (keyword == "ifdef"),
                    _ => diagnostics.push(error(format!("`#{keyword}` takes one name"))),
                }
                self.open.push(Conditional { opening: span, has_else: false });
            }
            ("else" | "endif", _) if self.open.is_empty() => {
                diagnostics.push(error(format!("`#{keyword}` has no `#ifdef` before it")));
            }
            ("else", _) => {
                skips = true;
                self.enter_else(span, diagnostics);
            }
            ("endif", _) => drop(self.open.pop()),
            ("define", [name, value]) => drop(self.defines.insert((*name).into(), (*value).into())),
            ("define", [name]) => drop(self.defines.insert((*name).into(), "1".into())),
            ("define", _) => diagnostics.push(error("`#define` takes a name and one word to put in its place".into())),
            ("undef", [name]) => drop(self.defines.remove(*name)),
            ("undef", _) => diagnostics.push(error("`#undef` takes one name".into())),
            ("line", _) => match line_mark(&self.text, rest, range.end, self.line_marks.last()) {
                Some(mark) => self.line_marks.push(mark),
                None => diagnostics.push(error("`#line` takes a number and, optionally, a quoted file name".into())),
            },
            _ => diagnostics.push(error(format!("unknown directive `#{keyword}`")).suggest(keyword, DIRECTIVES)),
        }
        let end = if skips { self.skip_branch(range.end, diagnostics) } else { range.end };
        self.untaken.extend(skips.then(|| Span::new(self.file, range.end..end)));
        let blank: String = self.text[start..end].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
        self.text.to_mut().replace_range(start..end, &blank);
    }

    fn enter_else(&mut self, span: Span, diagnostics: &mut Diagnostics) {
        if let Some(open) = self.open.last_mut()
            && std::mem::replace(&mut open.has_else, true)
        {
            let error = Diagnostic::error("preprocessor", span, "this conditional already has an `#else`");
            diagnostics.push(error.label(open.opening, "it starts here"));
        }
    }

    /// The end of the `#else` or `#endif` that ends the untaken branch at `at`.
    fn skip_branch(&mut self, mut at: usize, diagnostics: &mut Diagnostics) -> usize {
        let mut nested = 0usize;
        loop {
            at = grammar::end_of(Rule::untaken, &self.text, at).unwrap_or(self.text.len());
            if at == self.text.len() {
                return at;
            }
            if !is_directive(&self.text, at) {
                at += 1;
                continue;
            }
            let Directive { keyword, range, .. } = directive_at(&self.text, at);
            at = range.end;
            match keyword {
                "if" | "ifdef" | "ifndef" => nested += 1,
                "endif" if nested > 0 => nested -= 1,
                "endif" => {
                    self.open.pop();
                    return at;
                }
                "else" if nested == 0 => {
                    self.enter_else(Span::new(self.file, range), diagnostics);
                    return at;
                }
                _ => {}
            }
        }
    }

    /// Reports a conditional that the file leaves open.
    pub fn finish(&self, diagnostics: &mut Diagnostics) {
        if let Some(open) = self.open.last() {
            diagnostics.push(Diagnostic::error("preprocessor", open.opening, "this conditional has no `#endif`"));
        }
    }
}

fn line_mark(text: &str, arguments: &str, end: usize, previous: Option<&LineMark>) -> Option<LineMark> {
    let digits = leading_word(arguments);
    let file = match arguments[digits.len()..].trim_ascii_start() {
        "" => previous.and_then(|mark| mark.file.clone()),
        quoted => Some(quoted.strip_circumfix('"', '"')?.into()),
    };
    let offset = text[end..].find('\n').map_or(text.len(), |newline| end + newline + 1);
    Some(LineMark { offset, line: digits.parse::<u32>().ok()? as usize, file })
}
