//! Runs tree-sitter, reports its first error, and copies its tree.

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
        for cast in tree.nodes().filter(|node| is_false_cast(*node)) {
            let (start, operand) = (cast.entry().start as usize, cast.parts::<2>()[1].entry().start as usize);
            text.to_mut()[start..operand].iter_mut().filter(|byte| b"()".contains(byte)).for_each(|byte| *byte = b' ');
        }
        if *text == *source.as_bytes() { Ok(tree) } else { Ok(Self { source, entries: read(source, &text)? }) }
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

fn read(source: &str, text: &[u8]) -> Result<Vec<Entry>, Diagnostic> {
    let mut parser = Parser::new();
    parser.set_language(&language()).expect("tree-sitter supports its Java grammar");
    let (mut first_error, mut recovery) = (None, 0);
    let mut progress = |state: &ParseState| {
        if state.has_error() {
            first_error.get_or_insert(state.current_byte_offset());
            recovery += 1;
        }
        if recovery > RECOVERY_BUDGET { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let parsed = parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options));
    let mut positions = Positions { text, offset: 0, pos: Pos { line: 1, column: 1 } };
    match parsed {
        None => Err(Diagnostic::new(positions.at(first_error.unwrap_or(0)), "syntax error at or before this point")),
        Some(tree) if tree.root_node().has_error() => Err(syntax_error(&tree, source, positions)),
        Some(tree) => flatten(&tree, positions),
    }
}

/// Lines and columns of offsets that never decrease.
struct Positions<'a> {
    text: &'a [u8],
    offset: usize,
    pos: Pos,
}

impl Positions<'_> {
    fn at(&mut self, offset: usize) -> Pos {
        for &byte in self.text.get(self.offset..offset).unwrap_or_default() {
            if byte == b'\n' {
                self.pos = Pos { line: self.pos.line + 1, column: 1 };
            } else if byte & 0xc0 != 0x80 {
                self.pos.column += 1;
            }
        }
        self.offset = offset;
        self.pos
    }
}

#[cold]
fn syntax_error(tree: &tree_sitter::Tree, source: &str, mut positions: Positions) -> Diagnostic {
    let mut cursor = tree.walk();
    // Down to the innermost node of the first error.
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
        return Diagnostic::new(positions.at(node.start_byte()), format!("syntax error: expected {expected}"));
    }
    let text = source.get(node.byte_range()).unwrap_or_default();
    let excerpt: String = text.lines().next().unwrap_or_default().chars().take(40).collect();
    let excerpt = excerpt.replace(char::is_control, " ");
    Diagnostic::new(positions.at(node.start_byte()), format!("syntax error at `{}`", excerpt.trim_end()))
}

fn flatten(tree: &tree_sitter::Tree, mut positions: Positions) -> Result<Vec<Entry>, Diagnostic> {
    let language = language();
    let mut kinds = vec![None; language.node_kind_count()];
    let mut entries: Vec<Entry> = Vec::with_capacity(positions.text.len() / 2);
    // For each level of the cursor, the entry that receives its nodes.
    let mut open: Vec<u32> = Vec::new();
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        let grammar_id = node.kind_id();
        let (kind, named) = *kinds[usize::from(grammar_id)].get_or_insert_with(|| match node.is_named() {
            true => (Kind::named(node.kind()), true),
            false => (Kind::token(node.kind()), false),
        });
        let parent = open.last().copied().unwrap_or(0);
        let mut owner = parent;
        if kind == Kind::Ignored {
            if named && hides_code(&positions.text[node.byte_range()]) {
                let message = "a Unicode escape ends this comment early; write the line break itself";
                return Err(Diagnostic::new(positions.at(node.start_byte()), message));
            }
        } else if kind != Kind::Wrapper && (named || kind.matters_in(entries[parent as usize].kind)) {
            let (start, end) = (node.start_byte(), node.end_byte() as u32);
            owner = entries.len() as u32;
            entries.push(Entry {
                kind,
                grammar_id,
                start: start as u32,
                end,
                next: owner + 1,
                pos: positions.at(start),
            });
        }
        if named && kind != Kind::Ignored && kind != Kind::Identifier && cursor.goto_first_child() {
            open.push(owner);
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(closed) = open.pop() else { return Ok(entries) };
            entries[closed as usize].next = entries.len() as u32;
            cursor.goto_parent();
        }
    }
}

/// Java reads Unicode escapes before it finds comments, and the grammar does not.
fn hides_code(comment: &[u8]) -> bool {
    let ends_line = |escape: &[u8]| escape.eq_ignore_ascii_case(br"\u000a") || escape.eq_ignore_ascii_case(br"\u000d");
    comment.starts_with(b"//")
        && comment.windows(8).any(|window| window[0] != b'\\' && ends_line(&window[1..7]) && window[7] != b'\r')
}
