//! The text of a Java file, and messages that point into it.

use crate::failure::{Failure, Result};
use adlc_ir::Pos;
use annotate_snippets::{Annotation, AnnotationKind, Level, Renderer, Snippet};
use std::cell::OnceCell;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

pub struct Source {
    pub name: String,
    pub text: String,
    line_starts: OnceCell<Vec<usize>>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let (name, mut bytes) = (path.display().to_string(), Vec::new());
        // Enough to be refused as too large in any encoding, and no more: the file may be endless.
        let most = 2 * adlc_java::limits::SOURCE_BYTES as u64 + 4;
        let read = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
        read.map_err(|error| Failure::new(format!("cannot read {name}: {error}")))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        Ok(Self { name, text, line_starts: OnceCell::new() })
    }

    fn line_start(&self, line: u32) -> usize {
        let starts = self.line_starts.get_or_init(|| {
            let ends = self.text.match_indices(['\r', '\n']).filter(|(at, _)| !self.text[*at..].starts_with("\r\n"));
            [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect()
        });
        starts.get(line.saturating_sub(1) as usize).copied().unwrap_or(self.text.len())
    }

    /// The word or symbol at a position.
    fn token(&self, pos: Pos) -> Range<usize> {
        let line = self.line_start(pos.line);
        let column = self.text[line..].char_indices().nth(pos.column.saturating_sub(1) as usize);
        let Some((column, first)) = column else { return self.text.len()..self.text.len() };
        let rest = &self.text[line + column..];
        let word = rest.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(rest.len());
        line + column..line + column + word.max(first.len_utf8())
    }

    /// The lines that hold the labelled positions, of which the first is the main one.
    pub fn snippet<'s>(&'s self, labels: &[(Pos, String)]) -> Snippet<'s, Annotation<'s>> {
        let lines = labels.iter().map(|(pos, _)| pos.line.max(1));
        let (first, last) = (lines.clone().min().unwrap_or(1), lines.max().unwrap_or(1));
        let start = self.line_start(first);
        let end = labels.iter().map(|(pos, _)| self.token(*pos).end).fold(self.line_start(last + 1), usize::max);
        let annotations = labels.iter().enumerate().map(|(index, (pos, label))| {
            let (kind, token) =
                (if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context }, self.token(*pos));
            kind.span(token.start - start..token.end - start).label((!label.is_empty()).then(|| label.clone()))
        });
        Snippet::source(&self.text[start..end]).line_start(first as usize).path(&self.name).annotations(annotations)
    }

    pub fn error(&self, pos: Pos, message: impl Display) -> Failure {
        self.labelled_error(&[(pos, String::new())], message)
    }

    pub fn labelled_error(&self, labels: &[(Pos, String)], message: impl Display) -> Failure {
        let report = Level::ERROR.primary_title(message.to_string()).element(self.snippet(labels));
        Failure::Rendered(Renderer::styled().render(&[report]))
    }
}
