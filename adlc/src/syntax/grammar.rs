//! The pest parser, and the wording of its failures.

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::Pairs;

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};

#[derive(pest_derive::Parser)]
#[grammar = "syntax/grammar.pest"]
struct Grammar;

pub(super) type Pair<'a> = pest::iterators::Pair<'a, Rule>;

/// The children of a rule, taken from left to right.
pub(super) struct Parts<'a> {
    next: Option<Pair<'a>>,
    rest: Pairs<'a, Rule>,
}

impl<'a> Parts<'a> {
    fn new(mut rest: Pairs<'a, Rule>) -> Self {
        Self { next: rest.next(), rest }
    }

    pub fn of(pair: Pair<'a>) -> Self {
        Self::new(pair.into_inner())
    }

    /// The next child, if it is a `rule`.
    pub fn accept(&mut self, rule: Rule) -> Option<Pair<'a>> {
        if self.peek() == Some(rule) { self.next() } else { None }
    }

    /// A child that the grammar does not let be missing.
    pub fn expect(&mut self) -> Pair<'a> {
        self.next().expect("the grammar requires this part")
    }

    pub fn remaining(&self) -> usize {
        self.rest.len() + usize::from(self.next.is_some())
    }

    pub fn peek(&self) -> Option<Rule> {
        self.next.as_ref().map(Pair::as_rule).filter(|&rule| rule != Rule::EOI)
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = Pair<'a>;

    fn next(&mut self) -> Option<Pair<'a>> {
        self.peek()?;
        std::mem::replace(&mut self.next, self.rest.next())
    }
}

/// The furthest place that a rule reached.
pub(super) struct Failure {
    pub at: usize,
    /// Empty if pest ran short of stack.
    expected: Vec<Rule>,
    pub too_deep: bool,
}

/// Applies `rule` to `text` from `start` on. The pairs' offsets count from `start`, a failure's from 0.
pub(super) fn apply(rule: Rule, text: &str, start: usize) -> Result<Parts<'_>, Failure> {
    Grammar::parse(rule, &text[start..]).map(Parts::new).map_err(|error| {
        let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
        match error.variant {
            ErrorVariant::ParsingError { positives, .. } => {
                Failure { at: start + at, expected: positives, too_deep: false }
            }
            ErrorVariant::CustomError { .. } => Failure { at: start + at, expected: Vec::new(), too_deep: true },
        }
    })
}

/// Where `rule` ends, if it matches at `start`.
pub(super) fn end_of(rule: Rule, text: &str, start: usize) -> Option<usize> {
    Some(start + apply(rule, text, start).ok()?.next()?.as_span().end())
}

/// The letters, digits and underscores that `text` starts with.
pub(super) fn leading_word(text: &str) -> &str {
    let length = text.bytes().position(|byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    &text[..length.unwrap_or(text.len())]
}

pub(super) fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error("limit-exceeded", span, format!("this is nested more than {} levels deep", super::MAX_NESTING))
}

impl Failure {
    /// Whether the failure is at a `(` whose text has no end.
    pub fn is_unclosed_paren(&self, text: &str) -> bool {
        self.expected.contains(&Rule::arguments) && text[self.at..].starts_with('(')
    }

    pub fn diagnostic(&self, file: FileId, text: &str) -> Diagnostic {
        let rest = &text[self.at..];
        let found = first_token(rest);
        let span = Span::new(file, self.at..self.at + found.len());
        let error = |message: &str| Diagnostic::error("syntax", span, message);
        if self.too_deep {
            return too_deep(span);
        }
        if self.is_unclosed_paren(text) {
            return error("this `(` is never closed");
        }
        if found == "/*" {
            return error("this comment is never closed");
        }
        if found == "\"" && end_of(Rule::string, text, self.at).is_none() {
            return error("this string is not closed on its line");
        }
        let previous = end_of_previous_token(&text[..self.at]);
        if self.expected.contains(&Rule::want_semicolon) && text[previous..self.at].contains('\n') {
            return Diagnostic::error("syntax", Span::new(file, previous..previous), "expected `;`");
        }
        let found = match found {
            "" => "the end of the file".to_owned(),
            _ if found.len() > 40 => format!("`{}...`", &found[..40]),
            _ if found.is_ascii() && !found.contains(char::is_control) => format!("`{found}`"),
            _ => format!("`{}`", found.escape_debug()),
        };
        error(&match self.wanted().as_slice() {
            [] => format!("unexpected {found}"),
            [only] => format!("expected {only}, found {found}"),
            [others @ .., last] => format!("expected {} or {last}, found {found}", others.join(", ")),
        })
    }

    fn wanted(&self) -> Vec<&'static str> {
        let mut wanted: Vec<_> = self.expected.iter().filter_map(|&rule| describe(rule)).collect();
        wanted.sort_by_key(|text| (text.starts_with('`'), *text));
        wanted.dedup();
        if wanted.contains(&"a clause") || wanted.contains(&"a pattern") || wanted.contains(&"an expression") {
            wanted.retain(|&text| text != "a name");
        }
        wanted
    }
}

fn first_token(text: &str) -> &str {
    match leading_word(text) {
        "" if ["%{", "%}", "/*"].iter().any(|mark| text.starts_with(mark)) => &text[..2],
        "" => &text[..text.chars().next().map_or(0, char::len_utf8)],
        word => word,
    }
}

/// The length of `text` without the spaces and line comments at its end.
fn end_of_previous_token(mut text: &str) -> usize {
    loop {
        text = text.trim_end();
        let line = text.rfind('\n').map_or(0, |newline| newline + 1);
        match text[line..].find("//") {
            Some(comment) => text = &text[..line + comment],
            None => return text.len(),
        }
    }
}

/// What to call a rule that was expected. Optional parts that would only lengthen the message have no name.
fn describe(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::want_open_block | Rule::raw_block | Rule::code_block => "`%{`",
        Rule::want_close_block => "`%}`",
        Rule::want_open_paren | Rule::arguments | Rule::names | Rule::params | Rule::inputs => "`(`",
        Rule::want_close_paren | Rule::EOI => "`)`",
        Rule::want_close_angle => "`>`",
        Rule::want_close_bracket => "`]`",
        Rule::want_comma => "`,`",
        Rule::want_colon => "`:`",
        Rule::want_arrow => "`->`",
        Rule::want_semicolon => "`;`",
        Rule::cpus => "`on`",
        Rule::direction => "`read` or `write`",
        Rule::keyword => "a declaration",
        Rule::name | Rule::word | Rule::paths | Rule::generic | Rule::input | Rule::effect | Rule::resource => "a name",
        Rule::attribute | Rule::usage | Rule::setting | Rule::match_clause => "a clause",
        Rule::expand_step | Rule::sequence | Rule::step => "an instruction",
        Rule::tree | Rule::hole => "a pattern",
        Rule::argument | Rule::expression | Rule::term | Rule::type_arg | Rule::reference => "an expression",
        Rule::row | Rule::cell => "a cell",
        Rule::template => "a string",
        _ => return None,
    })
}
