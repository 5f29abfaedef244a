//! Runs tree-sitter, reports its first error, and copies its tree.

use super::{Entry, Kind, Tree};
use crate::typed::Operator;
use crate::{Diagnostic, limits};
use adlc_ir::Pos;
use std::borrow::Cow;
use std::ops::{ControlFlow, Range};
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

/// Parses class by class where it can: tree-sitter's tree is fifty times the size of its text, and this way each reuses
/// the memory of the last.
fn read(source: &str, text: &[u8]) -> Result<Vec<Entry>, Diagnostic> {
    let mut reader = Reader::new(text);
    let mut start = 0;
    // A brace that starts a line ends a class. If it does not, the part before it fails to parse.
    for end in source.match_indices("\n}").map(|(at, _)| at + 2) {
        match reader.parse(start..end) {
            Ok(tree) if !tree.root_node().has_error() => reader.copy(&tree, std::mem::replace(&mut start, end))?,
            _ => break,
        }
    }
    let tree = reader.parse(start..text.len());
    let (offset, message) = match tree {
        Err(offset) => (offset, "syntax error at or before this point".into()),
        Ok(tree) if tree.root_node().has_error() => syntax_error(&tree, &source[start..]),
        Ok(tree) => return reader.copy(&tree, start).map(|()| reader.entries),
    };
    Err(Diagnostic::new(reader.positions.at(start + offset), message))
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

struct Reader<'a> {
    parser: Parser,
    positions: Positions<'a>,
    /// By the grammar's id: the kind, and whether it is a named node. Filled as ids turn up.
    kinds: Vec<Option<(Kind, bool)>>,
    entries: Vec<Entry>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a [u8]) -> Self {
        let (mut parser, pos) = (Parser::new(), Pos { line: 1, column: 1 });
        parser.set_language(&language()).expect("tree-sitter supports its Java grammar");
        let mut entries = Vec::with_capacity(text.len() / 2);
        entries.push(Entry { kind: Kind::Program, grammar_id: 0, start: 0, end: 0, next: 1, pos });
        Self {
            parser,
            positions: Positions { text, offset: 0, pos },
            kinds: vec![None; language().node_kind_count()],
            entries,
        }
    }

    /// Fails with the offset near which errors began, if they take too long to recover from.
    fn parse(&mut self, part: Range<usize>) -> Result<tree_sitter::Tree, usize> {
        let (text, mut first_error, mut recovery) = (&self.positions.text[part], None, 0);
        let mut progress = |state: &ParseState| {
            if state.has_error() {
                first_error.get_or_insert(state.current_byte_offset());
                recovery += 1;
            }
            if recovery > RECOVERY_BUDGET { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let options = ParseOptions::new().progress_callback(&mut progress);
        self.parser.reset();
        let tree = self.parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options));
        tree.ok_or(first_error.unwrap_or(0))
    }

    /// Appends the nodes of a part that starts at `base`.
    fn copy(&mut self, tree: &tree_sitter::Tree, base: usize) -> Result<(), Diagnostic> {
        let (text, mut cursor) = (self.positions.text, tree.walk());
        if !cursor.goto_first_child() {
            return Ok(());
        }
        // The nodes around the cursor: the entry that receives their children, and where they end.
        let mut open = vec![(0, usize::MAX)];
        while let Some(&(parent, _)) = open.last() {
            let node = cursor.node();
            let (grammar_id, start, mut end) = (node.kind_id(), base + node.start_byte(), base + node.end_byte());
            let (kind, named) = *self.kinds[usize::from(grammar_id)].get_or_insert_with(|| match node.is_named() {
                true => (Kind::named(node.kind()), true),
                false => (Kind::token(node.kind()), false),
            });
            let mut owner = parent;
            if kind == Kind::Ignored && hides_code(&text[start..end]) {
                let message = "a Unicode escape ends this comment early; write the line break itself";
                return Err(Diagnostic::new(self.positions.at(start), message));
            } else if kind.matters_in(self.entries[parent].kind) {
                owner = self.entries.len();
                let (pos, next) = (self.positions.at(start), owner as u32 + 1);
                self.entries.push(Entry { kind, grammar_id, start: start as u32, end: end as u32, next, pos });
            }
            if named && kind != Kind::Ignored && node.child_count() > 0 && cursor.goto_first_child() {
                open.push((owner, end));
                continue;
            }
            // Asking for a sibling is slow, and the text mostly shows that none is left that matters.
            while let Some(&(parent, parent_end)) = open.last()
                && (matches!(text.get(end..parent_end), Some(b"" | b")" | b"]")) || !cursor.goto_next_sibling())
            {
                (self.entries[parent].next, end) = (self.entries.len() as u32, parent_end);
                open.pop();
                cursor.goto_parent();
            }
        }
        Ok(())
    }
}

/// Java reads Unicode escapes before it finds comments, and the grammar does not.
fn hides_code(comment: &[u8]) -> bool {
    let ends_line = |escape: &[u8]| escape.eq_ignore_ascii_case(br"\u000a") || escape.eq_ignore_ascii_case(br"\u000d");
    comment.starts_with(b"//")
        && comment.windows(8).any(|window| window[0] != b'\\' && ends_line(&window[1..7]) && window[7] != b'\r')
}
