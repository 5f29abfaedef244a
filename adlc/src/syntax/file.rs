//! Reads one file, a declaration at a time.

use super::Dialect;
use super::ast::{Ast, Pipeline};
use super::declarations::Errors;
use super::grammar::{self, Failure, Pair, Parts, Rule, leading_word};
use super::preprocess::{Defines, Preprocessor, is_directive};
use super::reader::Reader;
use super::recover::Wreck;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{FileId, LineMark, Span};

/// A file with more syntax errors than this is probably not a description.
const MAX_ERRORS: usize = 50;
/// Each directive inside a declaration has it read again.
const MAX_DIRECTIVES_IN_DECLARATION: usize = 200;
/// pest takes time in proportion to the rest of the file to describe where it stopped.
const MAX_INTERRUPTIONS: usize = 2000;

/// What one file holds.
pub(super) struct Parsed {
    pub ast: Ast,
    pub diagnostics: Diagnostics,
    /// The defined names at its end.
    pub defines: Defines,
    pub line_marks: Vec<LineMark>,
}

pub(super) fn parse(file: FileId, text: &str, dialect: Dialect, defines: Defines) -> Parsed {
    let (mut ast, mut diagnostics) = Default::default();
    let mut input = Preprocessor::new(file, text, defines);
    let parser = FileParser { file, dialect, ast: &mut ast, diagnostics: &mut diagnostics, group: None, lost: false };
    read_items(parser, &mut input);
    Parsed {
        ast: Ast { untaken: input.untaken, ..ast },
        diagnostics,
        defines: input.defines,
        line_marks: input.line_marks,
    }
}

fn read_items(mut parser: FileParser, input: &mut Preprocessor) {
    let (file, dialect) = (parser.file, parser.dialect);
    let (mut at, mut directives, mut interruptions) = (0, 0, 0);
    loop {
        let start = grammar::end_of(Rule::gap, &input.text, at).unwrap_or(at);
        if start == input.text.len() {
            parser.close_group(&input.text, start);
            return input.finish(parser.diagnostics);
        }
        if parser.diagnostics.error_count() >= MAX_ERRORS {
            parser.give_up(start, format!("more than {MAX_ERRORS} syntax errors; the rest of the file is not read"));
            return;
        }
        if directives > MAX_DIRECTIVES_IN_DECLARATION {
            parser.give_up(start, format!("this declaration has over {MAX_DIRECTIVES_IN_DECLARATION} directives"));
            return;
        }
        if interruptions > MAX_INTERRUPTIONS {
            let message =
                format!("over {MAX_INTERRUPTIONS} directives or stray words interrupt this file's declarations");
            parser.give_up(start, message);
            return;
        }
        if is_directive(&input.text, start) {
            input.run(start, parser.diagnostics);
            at = start;
            continue;
        }
        let text = &*input.text;
        let rule = if parser.group_name() == Some("pipeline") { Rule::pipeline_item } else { Rule::item };
        let item = grammar::apply(rule, text, start).map(|mut parts| parts.expect());
        interruptions += usize::from(item.is_err());
        at = match item {
            Ok(pair) => parser.item(Reader::new(file, text, dialect, &input.defines).at(start), text, pair),
            Err(failure) => match blocking_directive(text, &failure) {
                Some(directive) => {
                    input.run(directive, parser.diagnostics);
                    directives += 1;
                    continue;
                }
                None => parser.recover(text, at, start, &failure),
            },
        };
        directives = 0;
    }
}

/// The directive that stopped the grammar, if one did.
fn blocking_directive(text: &str, failure: &Failure) -> Option<usize> {
    if !failure.is_unclosed_paren(text) {
        return is_directive(text, failure.at).then_some(failure.at);
    }
    let rest = &text[failure.at..];
    let end = ["%{", "%}"].iter().filter_map(|mark| rest.find(mark)).min().unwrap_or(rest.len());
    rest[..end].match_indices('#').map(|(at, _)| failure.at + at).find(|&at| is_directive(text, at))
}

/// An open `register`, `encode`, `definitions` or `pipeline` block.
struct Group {
    keyword: &'static str,
    /// Absent if only a misplaced item implies the block.
    start: Option<usize>,
}

struct FileParser<'a> {
    file: FileId,
    dialect: Dialect,
    ast: &'a mut Ast,
    diagnostics: &'a mut Diagnostics,
    group: Option<Group>,
    /// Text was skipped since the last item, and may have opened or closed a group.
    lost: bool,
}

impl FileParser<'_> {
    fn group_name(&self) -> Option<&'static str> {
        self.group.as_ref().map(|group| group.keyword)
    }

    fn give_up(&mut self, at: usize, message: String) {
        self.diagnostics.push(Diagnostic::error("limit-exceeded", Span::new(self.file, at..at), message));
    }

    /// Takes in one item, and returns where to go on.
    fn item(&mut self, reader: Reader, text: &str, pair: Pair) -> usize {
        let (rule, span) = (pair.as_rule(), reader.span(&pair));
        let wreck = Wreck { file: self.file, text, start: span.start as usize };
        if rule == Rule::group_end {
            if self.group.take().is_none() && !self.lost {
                self.diagnostics.push(Diagnostic::error("syntax", span, "this `%}` closes nothing"));
            }
            return span.end as usize;
        }
        self.enter(self.home(rule), text, span);
        self.lost = false;
        if matches!(rule, Rule::source | Rule::enc_class | Rule::reg_class)
            && let Some(next) = wreck.swallowed(span.end as usize)
        {
            self.reject(&wreck, vec![wreck.unterminated(next)]);
            self.lost = true;
            return next;
        }
        let outcome = if rule == Rule::group {
            let word = leading_word(pair.as_str());
            let keyword = ["register", "encode", "definitions"].into_iter().find(|&known| known == word);
            self.open_group(keyword.unwrap_or("pipeline"), reader.keyword(span).span);
            if let (Some(name), Some(pipeline)) = (Parts::of(pair).next(), self.ast.pipelines.last_mut()) {
                pipeline.name = Some(reader.name(name));
            }
            Ok(())
        } else if let (Some("pipeline"), Some(pipeline)) = (self.group_name(), self.ast.pipelines.last_mut()) {
            reader.declare_in_pipeline(pair, pipeline)
        } else {
            reader.declare(pair, self.ast)
        };
        if let Err(Errors(errors)) = outcome {
            self.reject(&wreck, errors);
        }
        span.end as usize
    }

    /// The group that an item belongs in.
    fn home(&self, rule: Rule) -> Option<&'static str> {
        let may_stand_alone = self.dialect == Dialect::Native && self.group.is_none();
        match rule {
            Rule::int_def | Rule::pipe_class if may_stand_alone => None,
            Rule::reg_def | Rule::reg_class | Rule::reg_class_dynamic | Rule::alloc_class => Some("register"),
            Rule::enc_class => Some("encode"),
            Rule::int_def => Some("definitions"),
            Rule::pipe_class | Rule::pipe_alias | Rule::pipe_desc | Rule::resources => Some("pipeline"),
            Rule::attributes | Rule::define | Rule::setting => Some("pipeline"),
            _ => None,
        }
    }

    /// Makes `home` the open group, with one error if it was not.
    fn enter(&mut self, home: Option<&'static str>, text: &str, item: Span) {
        if home == self.group_name() {
            return;
        }
        let Some(home) = home else { return self.close_group(text, item.start as usize) };
        if !self.lost {
            let keyword = leading_word(&text[item.range()]);
            let span = Span { end: item.start + keyword.len() as u32, ..item };
            self.diagnostics.push(Diagnostic::error(
                "syntax",
                span,
                format!("`{keyword}` belongs in a `{home}` block"),
            ));
        }
        self.open_group(home, item);
        self.group = Some(Group { keyword: home, start: None });
    }

    fn open_group(&mut self, keyword: &'static str, span: Span) {
        self.group = Some(Group { keyword, start: Some(span.start as usize) });
        if keyword == "pipeline" {
            self.ast.pipelines.push(Pipeline { span, ..Pipeline::default() });
        }
    }

    /// Ends a group that has no `%}` before `next`.
    fn close_group(&mut self, text: &str, next: usize) {
        if let Some(Group { start: Some(start), .. }) = self.group.take()
            && !self.lost
        {
            self.diagnostics.push(Wreck { file: self.file, text, start }.unterminated(next));
        }
    }

    /// Reports the item at `start`, and returns where to go on. The item before it ended at `previous`.
    fn recover(&mut self, text: &str, previous: usize, start: usize, failure: &Failure) -> usize {
        let trails_a_declaration = previous > 0 && self.group.is_none() && !text[previous..start].contains('\n');
        if self.dialect == Dialect::HotSpot && trails_a_declaration && failure.at == start && !self.lost {
            let end = text[start..].find('\n').map_or(text.len(), |newline| start + newline);
            let message = "HotSpot ignores the rest of the line after a declaration";
            self.diagnostics.push(Diagnostic::warning("ignored-text", Span::new(self.file, start..end), message));
            return end;
        }
        let wreck = Wreck { file: self.file, text, start };
        let (errors, next) = wreck.explain(failure);
        self.reject(&wreck, errors);
        self.lost = true;
        next
    }

    fn reject(&mut self, wreck: &Wreck, errors: Vec<Diagnostic>) {
        self.diagnostics.extend(errors);
        self.ast.damaged.extend(wreck.name());
    }
}
