//! What to report about a declaration that does not parse, and where to go on.

use super::ast::Name;
use super::grammar::{self, Failure, Parts, Rule, leading_word};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};

const KEYWORDS: &str = "instruct operand opclass operator type table variant require cpu register reg_def reg_class \
    reg_class_dynamic alloc_class definitions int_def pipeline pipe_class pipe_desc resources attributes define encode \
    enc_class ins_attrib op_attrib source source_hpp peephole frame";

/// How many of a broken declaration's clauses are searched for further mistakes.
const MAX_CLAUSES: usize = 20;

/// A declaration that does not parse.
pub(super) struct Wreck<'a> {
    pub file: FileId,
    pub text: &'a str,
    pub start: usize,
}

impl Wreck<'_> {
    /// Its errors, and where the next declaration starts.
    pub fn explain(&self, failure: &Failure) -> (Vec<Diagnostic>, usize) {
        if self.text[failure.at..].starts_with("/*") {
            return (vec![failure.diagnostic(self.file, self.text)], self.text.len());
        }
        let (clauses, next) = debris(self.text, self.start);
        if failure.at == self.start && !failure.too_deep {
            let word = leading_word(&self.text[self.start..]);
            return (vec![failure.diagnostic(self.file, self.text).suggest(word, KEYWORDS.split(' '))], next);
        }
        if failure.at >= next && !failure.too_deep && self.text[self.start..next].contains("%{") {
            return (vec![self.unterminated(next)], next);
        }
        let mut errors = vec![failure.diagnostic(self.file, self.text)];
        let mut reached = failure.at;
        for clause in clauses.into_iter().take(MAX_CLAUSES) {
            if clause > reached
                && let Err(later) = grammar::apply(Rule::clause, &self.text[..next], clause)
                && later.at < next
                && !self.text[later.at..].starts_with('#')
            {
                reached = later.at;
                errors.push(later.diagnostic(self.file, self.text));
            }
        }
        (errors, next)
    }

    /// The error for a declaration that is still open where the next one starts.
    pub fn unterminated(&self, next: usize) -> Diagnostic {
        let keyword = leading_word(&self.text[self.start..]);
        let keyword_span = Span::new(self.file, self.start..self.start + keyword.len());
        let (title, span) = match self.name() {
            Some(name) => (format!("{keyword} {name}"), keyword_span.to(name.span)),
            None => (keyword.to_owned(), keyword_span),
        };
        let error = Diagnostic::error("unterminated-block", span, format!("a block of `{title}` has no `%}}`"));
        match leading_word(&self.text[next..]) {
            "" => error.note("the file ends inside it"),
            word => error.label(Span::new(self.file, next..next + word.len()), "the next declaration starts here"),
        }
    }

    /// The word after its keyword.
    pub fn name(&self) -> Option<Name> {
        let after_keyword = self.start + leading_word(&self.text[self.start..]).len();
        let start = self.text.len() - self.text[after_keyword..].trim_ascii_start().len();
        let range = start..grammar::end_of(Rule::name, self.text, start)?;
        Some(Name { text: self.text[range.clone()].to_owned(), span: Span::new(self.file, range) })
    }

    /// The start of a later declaration that a code block of this one, which ends at `end`, has swallowed for want
    /// of its own `%}`.
    pub fn swallowed(&self, end: usize) -> Option<usize> {
        let text = &self.text[..end];
        memchr::memmem::find_iter(&text.as_bytes()[self.start..], "%{").nth(1)?;
        let (_, next) = debris(text, self.start);
        (text[next..].split('\n').next()?.contains("%{")).then_some(next)
    }
}

/// The clauses between `start` and the next declaration, and where that starts.
fn debris(text: &str, start: usize) -> (Vec<usize>, usize) {
    let Ok(Some(debris)) = grammar::apply(Rule::debris, text, start).map(|mut parts| parts.next()) else {
        return (Vec::new(), text.len());
    };
    let end = start + debris.as_span().end();
    let clauses = Parts::of(debris).filter(|pair| pair.as_rule() == Rule::clause_start);
    (clauses.map(|pair| start + pair.as_span().start()).collect(), end)
}
