//! Copies tree-sitter's trees into the flat array.
//!
//! Only named nodes are asked for. The keywords and operators between them are cheaper to read from the text.

use super::compact::Compact;
use super::{Entry, Kind};
use crate::Diagnostic;
use adlc_ir::Pos;

/// Finding a child by its index takes a step for each one before it, so a longer list gets a cursor.
const MOST_INDEXED_CHILDREN: usize = 8;

pub(super) struct Copier<'s> {
    source: &'s str,
    pub positions: Positions<'s>,
    /// By the grammar's id. Filled as ids turn up.
    kinds: Vec<Option<Kind>>,
    pub entries: Vec<Entry>,
    /// The entry that receives the next nodes.
    parent: usize,
    /// How much of the source has been copied.
    offset: usize,
}

enum Step<'t> {
    Enter(tree_sitter::Node<'t>),
    Leave { end: usize, outer_parent: usize },
}

impl<'s> Copier<'s> {
    /// `text` is `source` with a line feed at the end of every line.
    pub fn new(source: &'s str, text: &'s [u8]) -> Self {
        let pos = Pos { line: 1, column: 1 };
        let mut entries = Vec::with_capacity(text.len() / 2);
        entries.push(Entry { kind: Kind::Program, grammar_id: 0, start: 0, end: 0, next: 1, pos });
        let kinds = vec![None; super::parse::language().node_kind_count()];
        Self { source, positions: Positions { text, offset: 0, pos }, kinds, entries, parent: 0, offset: 0 }
    }

    /// Appends the nodes of the next part of the file.
    pub fn copy(&mut self, tree: &tree_sitter::Tree, part: &Compact) -> Result<(), Diagnostic> {
        let (mut steps, mut cursor) = (vec![Step::Enter(tree.root_node())], tree.walk());
        while let Some(step) = steps.pop() {
            let node = match step {
                Step::Enter(node) => node,
                Step::Leave { end, outer_parent } => {
                    self.copy_tokens_before(end);
                    self.entries[self.parent].next = self.entries.len() as u32;
                    self.parent = outer_parent;
                    continue;
                }
            };
            let (grammar_id, start, end) = (node.kind_id(), part.start(node.start_byte()), part.end(node.end_byte()));
            let kind = *self.kinds[usize::from(grammar_id)].get_or_insert_with(|| Kind::named(node.kind()));
            self.copy_tokens_before(start);
            let parent_of_children = self.add(kind, grammar_id, start, end);
            if kind == Kind::Ignored && hides_code(&self.positions.text[start..end]) {
                let message = "a Unicode escape ends this comment early; write the line break itself";
                return Err(Diagnostic::new(self.positions.at(start), message));
            }
            if matches!(kind, Kind::Identifier | Kind::Ignored) || node.child_count() == 0 {
                self.offset = end;
                continue;
            }
            steps.push(Step::Leave { end, outer_parent: std::mem::replace(&mut self.parent, parent_of_children) });
            let (first, count) = (steps.len(), node.named_child_count());
            if count <= MOST_INDEXED_CHILDREN {
                steps.extend((0..count as u32).rev().filter_map(|index| node.named_child(index)).map(Step::Enter));
            } else {
                steps.extend(node.named_children(&mut cursor).map(Step::Enter));
                steps[first..].reverse();
            }
        }
        Ok(())
    }

    /// Returns the new entry, or its parent if the node is left out.
    fn add(&mut self, kind: Kind, grammar_id: u16, start: usize, end: usize) -> usize {
        if !kind.matters_in(self.entries[self.parent].kind) {
            return self.parent;
        }
        let (index, pos) = (self.entries.len(), self.positions.at(start));
        self.entries.push(Entry {
            kind,
            grammar_id,
            start: start as u32,
            end: end as u32,
            next: index as u32 + 1,
            pos,
        });
        index
    }

    /// Between named nodes there is no comment or literal, and no operator touches another.
    fn copy_tokens_before(&mut self, end: usize) {
        let bytes = &self.source.as_bytes()[..end];
        let mut at = self.offset;
        while let Some(&first) = bytes.get(at) {
            let (start, token) = (at, TOKENS[usize::from(first)]);
            at += 1;
            if token != Token::Meaningless {
                while token != Token::Single && bytes.get(at).is_some_and(|&next| TOKENS[usize::from(next)] == token) {
                    at += 1;
                }
                self.add(Kind::token(&self.source[start..at]), Entry::TOKEN, start, at);
            }
        }
        self.offset = at;
    }
}

/// What a byte between named nodes is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    Meaningless,
    Keyword,
    Operator,
    Single,
}

const TOKENS: [Token; 256] = {
    let (mut tokens, mut byte) = ([Token::Meaningless; 256], 0u8);
    while byte.is_ascii() {
        tokens[byte as usize] = match byte {
            b'a'..=b'z' => Token::Keyword,
            b'=' | b'<' | b'>' | b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'!' | b'~' => Token::Operator,
            b';' | b'[' => Token::Single,
            _ => Token::Meaningless,
        };
        byte += 1;
    }
    tokens
};

/// Lines and columns of offsets that never decrease.
pub(super) struct Positions<'a> {
    text: &'a [u8],
    offset: usize,
    pos: Pos,
}

impl Positions<'_> {
    pub fn at(&mut self, offset: usize) -> Pos {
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

/// Java reads Unicode escapes before it finds comments, and the grammar does not.
fn hides_code(comment: &[u8]) -> bool {
    let ends_line = |escape: &[u8]| escape.eq_ignore_ascii_case(br"\u000a") || escape.eq_ignore_ascii_case(br"\u000d");
    comment.starts_with(b"//")
        && comment.windows(8).any(|window| window[0] != b'\\' && ends_line(&window[1..7]) && window[7] != b'\r')
}
