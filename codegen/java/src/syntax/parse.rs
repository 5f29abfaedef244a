//! Runs tree-sitter, and reports its first error.

use super::compact::Compact;
use super::copy::Copier;
use super::{Entry, Kind, Tree};
use crate::typed::Operator;
use crate::{Diagnostic, limits};
use adlc_ir::Pos;
use std::borrow::Cow;
use std::ops::ControlFlow;
use tree_sitter::{Language, ParseOptions, ParseState, Parser};

/// Progress reports that error recovery may take. It is slow on text that is not Java at all.
const RECOVERY_BUDGET: u32 = 200;

pub(super) fn language() -> Language {
    tree_sitter_java::LANGUAGE.into()
}

impl<'s> Tree<'s> {
    pub fn parse(source: &'s str) -> Result<Self, Diagnostic> {
        if source.len() > limits::SOURCE_BYTES {
            let message = format!("the file is larger than the limit of {} MiB", limits::SOURCE_BYTES >> 20);
            return Err(Diagnostic::new(Pos { line: 1, column: 1 }, message));
        }
        let source = source.strip_prefix('\u{feff}').unwrap_or(source);
        let mut text = with_line_feeds(source.as_bytes());
        let tree = Self { source, entries: read(source, &text)? };

        // The grammar may take `(a) - b` for a cast, which Java never does. Without its parentheses it parses right.
        let mut is_right = true;
        for cast in tree.nodes().filter(|node| is_false_cast(*node)) {
            is_right = false;
            let (start, operand) = (cast.entry().start as usize, cast.parts::<2>()[1].entry().start as usize);
            text.to_mut()[start..operand].iter_mut().filter(|byte| b"()".contains(byte)).for_each(|byte| *byte = b' ');
        }
        if is_right { Ok(tree) } else { Ok(Self { source, entries: read(source, &text)? }) }
    }
}

fn is_false_cast(node: super::Node) -> bool {
    node.kind() == Kind::Cast && {
        let [target, operand] = node.parts();
        let signed = |sign: super::Node| matches!(sign.kind(), Kind::Operator(Operator::Add | Operator::Sub));
        target.kind() == Kind::NamedType && operand.kind() == Kind::Unary && signed(operand.first())
    }
}

/// A carriage return alone ends a line in Java, but not in the grammar.
fn with_line_feeds(source: &[u8]) -> Cow<'_, [u8]> {
    let mut text = Cow::Borrowed(source);
    if source.contains(&b'\r') {
        for at in (0..source.len()).filter(|&at| source[at] == b'\r' && source.get(at + 1) != Some(&b'\n')) {
            text.to_mut()[at] = b'\n';
        }
    }
    text
}

/// Parses class by class where it can: tree-sitter's tree is fifty times the size of its text, and this way each reuses
/// the memory of the last.
fn read(source: &str, text: &[u8]) -> Result<Vec<Entry>, Diagnostic> {
    let (mut parser, mut part, mut copier) = (Parser::new(), Compact::default(), Copier::new(source, text));
    parser.set_language(&language()).expect("tree-sitter supports its Java grammar");
    let mut start = 0;
    // A brace that starts a line ends a class. If it does not, the part before it fails to parse.
    for end in source.match_indices("\n}").map(|(at, _)| at + 2) {
        part.fill(text, start..end);
        let Some(tree) = parse_valid(&mut parser, &part) else { break };
        copier.copy(&tree, &part)?;
        start = end;
    }
    part.fill(text, start..text.len());
    if let Some(tree) = parse_valid(&mut parser, &part) {
        return copier.copy(&tree, &part).map(|()| copier.entries);
    }
    // Recovery weighs the bytes that it skips, and places errors better when it has the spaces too.
    let (offset, message) = match parse(&mut parser, &text[start..]) {
        Ok(tree) => syntax_error(&tree, &source[start..]),
        Err(offset) => (offset, "syntax error at or before this point".into()),
    };
    Err(Diagnostic::new(copier.positions.at(start + offset), message))
}

fn parse_valid(parser: &mut Parser, part: &Compact) -> Option<tree_sitter::Tree> {
    parse(parser, &part.text).ok().filter(|tree| !tree.root_node().has_error())
}

/// Fails with the offset near which errors began, if they take too long to recover from.
fn parse(parser: &mut Parser, text: &[u8]) -> Result<tree_sitter::Tree, usize> {
    let (mut first_error, mut recovery) = (None, 0);
    let mut progress = |state: &ParseState| {
        if state.has_error() {
            first_error.get_or_insert(state.current_byte_offset());
            recovery += 1;
        }
        if recovery > RECOVERY_BUDGET { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.reset();
    let tree = parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options));
    tree.ok_or(first_error.unwrap_or(0))
}

/// The offset of the first error, and its message.
#[cold]
fn syntax_error(tree: &tree_sitter::Tree, source: &str) -> (usize, String) {
    let mut cursor = tree.walk();
    while cursor.goto_first_child() {
        while !cursor.node().has_error() && cursor.goto_next_sibling() {}
        if !cursor.node().has_error() {
            cursor.goto_parent();
            break;
        }
    }
    let node = cursor.node();
    if node.is_missing() {
        let expected = if node.is_named() { node.kind().replace('_', " ") } else { format!("`{}`", node.kind()) };
        return (node.start_byte(), format!("syntax error: expected {expected}"));
    }
    let text = source.get(node.byte_range()).unwrap_or_default();
    let excerpt: String = text.chars().take_while(|character| !character.is_control()).take(40).collect();
    (node.start_byte(), format!("syntax error at `{}`", excerpt.trim_end()))
}
