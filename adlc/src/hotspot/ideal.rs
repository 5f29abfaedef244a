//! What HotSpot's adlc knows of C2's ideal graph without being told, and how a rule's pattern reads.

use rustc_hash::FxHashMap;

use crate::syntax::ast::{Ast, ClauseKind, Declaration, Expr, ExprKind, Name, OpClass, Pattern, PatternKind};

/// Operands that no description declares.
pub(super) const BUILT_IN_OPERANDS: [&str; 8] =
    ["Universe", "label", "method", "sRegI", "sRegP", "sRegF", "sRegD", "sRegL"];

/// The result of a rule that defines no register.
pub(super) const NO_RESULT: &str = "Universe";

/// Whether the ideal leaf stands for a value in a register.
pub(super) fn is_register(leaf: &str) -> bool {
    let scalar = leaf.strip_prefix("Reg").is_some_and(|ty| "I L P N F D Flags VectMask".split(' ').any(|it| it == ty));
    scalar || leaf.strip_prefix("Vec").is_some_and(|size| size.len() == 1 && "ASDXYZ".contains(size))
}

pub(super) fn is_constant(leaf: &str) -> bool {
    leaf.strip_prefix("Con").is_some_and(|ty| matches!(ty, "" | "I" | "L" | "P" | "N" | "NKlass" | "H" | "F" | "D"))
}

/// Whether HotSpot also tries the node with its operands swapped.
pub(super) fn commutes(node: Node) -> bool {
    let Some((stem, ty)) = node.name.text.split_at_checked(if node.name.text.starts_with("Or") { 2 } else { 3 }) else {
        return false;
    };
    let lane = ty.strip_prefix('V').filter(|lane| matches!(*lane, "" | "B" | "S" | "I" | "L" | "HF" | "F" | "D"));
    node.children.len() == 2
        && matches!(stem, "Add" | "Mul" | "And" | "Or" | "Xor" | "Min" | "Max")
        && (lane.is_some() || matches!(ty, "I" | "L" | "HF" | "F" | "D"))
        && node.children().all(|child| child.name.text != "Binary")
}

/// A node of a pattern. HotSpot's patterns hold nothing but names.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub name: &'a Name,
    pub children: &'a [Pattern],
}

impl<'a> Node<'a> {
    pub fn of(pattern: &'a Pattern) -> Option<Self> {
        match &pattern.kind {
            PatternKind::Node { head, children } => Some(Self { name: &head.name, children }),
            _ => None,
        }
    }

    pub fn children(self) -> impl Iterator<Item = Node<'a>> {
        self.children.iter().filter_map(Node::of)
    }

    /// Visits this node and all below it.
    pub fn walk(self, visit: &mut impl FnMut(Node<'a>)) {
        visit(self);
        self.children().for_each(|child| child.walk(visit));
    }

    /// What a `Set` defines, and the tree that is matched.
    pub fn split(self) -> (Option<&'a Name>, Self) {
        let mut children = self.children();
        match (self.name.text.as_str(), children.next(), children.next()) {
            ("Set", Some(target), Some(value)) => (Some(target.name), value),
            _ => (None, self),
        }
    }
}

/// One `match` of an instruct or an operand.
#[derive(Clone, Copy)]
pub(super) struct Rule<'a> {
    pub declaration: &'a Declaration,
    /// The operand that it produces.
    pub result: &'a str,
    /// The pattern, without its `Set`.
    pub root: Node<'a>,
}

impl<'a> Rule<'a> {
    pub fn of_instruct(declaration: &'a Declaration) -> impl Iterator<Item = Self> {
        declaration.patterns().filter_map(Node::of).map(move |pattern| {
            let (target, root) = pattern.split();
            let result = target.and_then(|target| parameter_type(declaration, &target.text));
            let stores = root.name.text.starts_with("Store") && !root.name.text.ends_with("Conditional");
            Self { declaration, result: result.filter(|_| !stores).unwrap_or(NO_RESULT), root }
        })
    }

    pub fn of_operand(declaration: &'a Declaration) -> impl Iterator<Item = Self> {
        declaration.patterns().filter_map(Node::of).map(move |root| Self {
            declaration,
            result: &declaration.name.text,
            root,
        })
    }

    /// The operand or class that a leaf stands for, if it names a parameter.
    pub fn leaf_type(self, node: Node) -> Option<&'a str> {
        parameter_type(self.declaration, &node.name.text).filter(|_| node.children.is_empty())
    }

    /// The last predicate, which is the one that counts.
    pub fn predicate(self) -> Option<&'a Expr> {
        self.declaration.clauses.iter().rev().find_map(|clause| match &clause.kind {
            ClauseKind::Predicate(test) => Some(test),
            _ => None,
        })
    }

    /// Whether it only stands in for another rule, once the distance of a branch is known.
    pub fn is_short_branch(self) -> bool {
        let flag = self.declaration.attribute("ins_short_branch");
        flag.is_some_and(|args| !matches!(args, [Expr { kind: ExprKind::Integer(0), .. }]))
    }

    /// Whether it says `predicate(false)`, the way to give a node a type without ever selecting it.
    pub fn is_disabled(self) -> bool {
        self.predicate().and_then(opaque_text) == Some("false")
    }
}

pub(super) fn opaque_text(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Opaque(text) => Some(text),
        _ => None,
    }
}

pub(super) fn parameter_type<'a>(declaration: &'a Declaration, name: &str) -> Option<&'a str> {
    declaration.params.iter().find(|param| param.name.text == name).map(|param| param.ty.name.text.as_str())
}

/// The operands and operand classes, by name.
pub(super) struct Operands<'a> {
    pub operands: FxHashMap<&'a str, &'a Declaration>,
    pub classes: FxHashMap<&'a str, &'a OpClass>,
}

impl<'a> Operands<'a> {
    pub fn new(ast: &'a Ast) -> Self {
        Self {
            operands: ast.operands.iter().map(|operand| (operand.name.text.as_str(), operand)).collect(),
            classes: ast.opclasses.iter().map(|class| (class.name.text.as_str(), class)).collect(),
        }
    }

    /// The ideal leaf that an operand matches, such as `RegI`, perhaps through other operands.
    pub fn ideal_leaf(&self, mut name: &'a str) -> Option<&'a str> {
        // The chain may be a cycle.
        for _ in 0..8 {
            let Some(operand) = self.operands.get(name) else { return Some(name) };
            let rule = Rule::of_operand(operand).next().filter(|rule| rule.root.children.is_empty())?;
            name = rule.leaf_type(rule.root).unwrap_or(&rule.root.name.text);
        }
        None
    }
}
