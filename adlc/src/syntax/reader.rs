//! What every step from pest's pairs to the syntax tree needs: positions, names and code.

use super::Dialect;
use super::ast::{Code, Name};
use super::grammar::{self, Pair, Parts, Rule};
use super::preprocess::{Defines, renamed};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};

pub(super) type Read<T> = Result<T, Box<Diagnostic>>;

/// Reads the pairs of one application of the grammar.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    file: FileId,
    text: &'a str,
    /// The offset in `text` from which the pairs count.
    base: usize,
    pub dialect: Dialect,
    defines: &'a Defines,
}

impl<'a> Reader<'a> {
    pub fn new(file: FileId, text: &'a str, dialect: Dialect, defines: &'a Defines) -> Self {
        Self { file, text, base: 0, dialect, defines }
    }

    pub fn at(self, base: usize) -> Self {
        Self { base, ..self }
    }

    /// Applies another rule to a piece of text that was first only delimited.
    pub fn within(self, rule: Rule, span: Span) -> Read<(Self, Parts<'a>)> {
        match grammar::apply(rule, &self.text[..span.end as usize], span.start as usize) {
            Ok(parts) => Ok((self.at(span.start as usize), parts)),
            Err(failure) => Err(failure.diagnostic(self.file, self.text).into()),
        }
    }

    pub fn slice(self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    pub fn span(self, pair: &Pair) -> Span {
        let span = pair.as_span();
        Span::new(self.file, self.base + span.start()..self.base + span.end())
    }

    /// The span without the spaces at its ends.
    pub fn trimmed(self, span: Span) -> Span {
        let text = self.slice(span).trim_ascii_start();
        let start = span.end as usize - text.len();
        Span::new(self.file, start..start + text.trim_ascii_end().len())
    }

    /// The span without `width` bytes of delimiter at each end.
    pub fn inside(self, pair: &Pair, width: u32) -> Span {
        let span = self.span(pair);
        Span { start: span.start + width, end: span.end - width, ..span }
    }

    pub fn name_at(self, span: Span) -> Name {
        Name { text: renamed(self.defines, self.slice(span)).to_owned(), span }
    }

    pub fn name(self, pair: Pair) -> Name {
        self.name_at(self.span(&pair))
    }

    /// The children of an optional list of names.
    pub fn names(self, list: Option<Pair>) -> Vec<Name> {
        list.map_or_default(|list| list.into_inner().map(|name| self.name(name)).collect())
    }

    /// The word that a declaration or clause starts with.
    pub fn keyword(self, span: Span) -> Name {
        let text = grammar::leading_word(self.slice(span));
        Name { text: text.to_owned(), span: Span { end: span.start + text.len() as u32, ..span } }
    }

    pub fn code_at(self, span: Span) -> Code {
        Code { text: self.slice(span).to_owned(), span }
    }

    /// The text of a `raw_block` or a `code_block`.
    pub fn block(self, pair: Pair) -> Code {
        self.code_at(self.inside(&pair, 2))
    }
}

pub(super) fn syntax_error<T>(span: Span, message: impl Into<String>) -> Read<T> {
    Err(Diagnostic::error("syntax", span, message).into())
}
