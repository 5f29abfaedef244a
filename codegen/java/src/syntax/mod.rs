//! Java's syntax as one flat array, copied from tree-sitter's tree in a single walk.
//!
//! Every later phase reads this array: a step through tree-sitter's own tree costs many times as much.

mod compact;
mod copy;
mod kind;
pub(crate) mod literal;
mod parse;

use adlc_ir::Pos;
pub(crate) use kind::Kind;

/// Nodes in source order, each followed by its descendants.
pub(crate) struct Tree<'s> {
    source: &'s str,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    kind: Kind,
    grammar_id: u16,
    start: u32,
    end: u32,
    /// The index after the last descendant.
    next: u32,
    pos: Pos,
}

impl Entry {
    /// The `grammar_id` of a keyword or an operator.
    const TOKEN: u16 = u16::MAX;
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

#[derive(Clone)]
pub(crate) struct Children<'t> {
    tree: &'t Tree<'t>,
    index: u32,
    end: u32,
}

impl Tree<'_> {
    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        (0..self.entries.len() as u32).map(|index| Node { tree: self, index })
    }
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry {
        &self.tree.entries[self.index as usize]
    }

    pub fn index(self) -> usize {
        self.index as usize
    }

    /// The number of nodes from this one down.
    pub fn size(self) -> usize {
        (self.entry().next - self.index) as usize
    }

    pub fn kind(self) -> Kind {
        self.entry().kind
    }

    pub fn pos(self) -> Pos {
        self.entry().pos
    }

    pub fn text(self) -> &'t str {
        let entry = self.entry();
        self.tree.source.get(entry.start as usize..entry.end as usize).unwrap_or_default()
    }

    pub fn children(self) -> Children<'t> {
        Children { tree: self.tree, index: self.index + 1, end: self.entry().next }
    }

    /// The first child, of a node that the grammar always gives one.
    pub fn first(self) -> Node<'t> {
        let [first] = self.parts();
        first
    }

    /// The first `N` children, of a node that the grammar always gives as many.
    pub fn parts<const N: usize>(self) -> [Node<'t>; N] {
        let mut children = self.children();
        std::array::from_fn(|_| children.next().expect("the grammar gives this node more children"))
    }

    pub fn child(self, kind: Kind) -> Option<Node<'t>> {
        self.children().find(|child| child.kind() == kind)
    }

    pub fn has_modifier(self, modifier: Kind) -> bool {
        self.children().next().is_some_and(|first| first.kind() == Kind::Modifiers && first.child(modifier).is_some())
    }

    pub fn after_modifiers(self) -> Children<'t> {
        let mut children = self.children();
        children.next_if(Kind::Modifiers);
        children
    }

    pub fn without_parentheses(mut self) -> Node<'t> {
        while self.kind() == Kind::Parenthesized {
            self = self.first();
        }
        self
    }

    /// What this construct is called, in words.
    pub fn description(self) -> String {
        match self.entry().grammar_id {
            Entry::TOKEN => self.text().into(),
            id => parse::language().node_kind_for_id(id).unwrap_or_default().replace('_', " "),
        }
    }
}

impl<'t> Children<'t> {
    pub fn next_if(&mut self, kind: Kind) -> Option<Node<'t>> {
        self.clone().next().filter(|node| node.kind() == kind).and_then(|_| self.next())
    }

    /// The next child, where the grammar always gives one.
    pub fn required(&mut self) -> Node<'t> {
        self.next().expect("the grammar gives this node more children")
    }
}

impl<'t> Iterator for Children<'t> {
    type Item = Node<'t>;

    fn next(&mut self) -> Option<Node<'t>> {
        let node = (self.index < self.end).then_some(Node { tree: self.tree, index: self.index })?;
        self.index = node.entry().next;
        Some(node)
    }
}
