//! Uses of a declaration that only its name in some text gives away.

use memchr::memmem;
use rustc_hash::FxHashSet;

use super::ideal::opaque_text;
use crate::source::Sources;
use crate::syntax::ast::{Ast, ClauseKind, Declaration, ExpandStep};

pub(super) struct Mentions<'a> {
    /// Instructs that an `expand` or a peephole names, or that C++ creates as `nameNode`.
    pub instructs: FxHashSet<&'a str>,
    /// Operands that C++ creates as `nameOper`, and every word in the branches of `#ifdef` that were not taken.
    pub others: FxHashSet<&'a str>,
}

impl<'a> Mentions<'a> {
    pub fn find(sources: &'a Sources, ast: &'a Ast) -> Self {
        let mut mentions = Self { instructs: FxHashSet::default(), others: FxHashSet::default() };
        let mut code: Vec<&str> = ast.sources.iter().map(|block| block.text.as_str()).collect();
        code.extend(ast.enc_classes.iter().map(|class| class.code.text.as_str()));
        for clause in ast.instructs.iter().flat_map(|instruct| &instruct.clauses) {
            match &clause.kind {
                ClauseKind::Code(block) => code.push(&block.text),
                ClauseKind::Expand(steps) => mentions.instructs.extend(steps.iter().filter_map(expanded_instruct)),
                _ => {}
            }
        }
        let (node, operand) = (memmem::Finder::new("Node"), memmem::Finder::new("Oper"));
        for text in code {
            mentions.instructs.extend(created(text, &node));
            mentions.others.extend(created(text, &operand));
        }
        let replacements = ast.peepholes.iter().filter_map(|peephole| peephole_words(peephole, "peepreplace").next());
        mentions.instructs.extend(replacements);
        mentions.others.extend(ast.untaken.iter().flat_map(|&span| words(sources.text(span))));
        mentions
    }
}

fn expanded_instruct(step: &ExpandStep) -> Option<&str> {
    match step {
        ExpandStep::Instruct { path, .. } => Some(&path.name.text),
        ExpandStep::Local { .. } => None,
    }
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Each `name` of a word `nameSUFFIX` in the text.
fn created<'a>(text: &'a str, suffix: &memmem::Finder) -> impl Iterator<Item = &'a str> {
    let ends_word = move |at: &usize| !text[at + suffix.needle().len()..].starts_with(is_word_character);
    let stem = move |at: usize| &text[text[..at].trim_end_matches(is_word_character).len()..at];
    suffix.find_iter(text.as_bytes()).filter(ends_word).map(stem)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_character(character)).filter(|word| !word.is_empty())
}

fn peephole_words<'a>(peephole: &'a Declaration, keyword: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    peephole.attribute(keyword).into_iter().flatten().filter_map(opaque_text).flat_map(words)
}
