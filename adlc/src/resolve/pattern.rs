//! Patterns: their names, their arity, and the type of every node.

use adlc_runtime::{MAX_ARITY, MAX_COMMUTATIVE, MAX_PATTERN};

use super::family::Row;
use super::ir::Ir;
use super::scope::{Reported, Resolved, Scope, all, counted};
use crate::backend::Access;
use crate::diagnostic::Diagnostic;
use crate::model::{Element, Property, TypeId, TypeRef};
use crate::source::Span;
use crate::syntax::ast::{self, PatternKind};

/// A name that a pattern may use as a leaf.
#[derive(Clone, Debug)]
pub(crate) struct Leaf<'a> {
    pub name: &'a str,
    /// Its type, where it has one: `Err` if its operand is at fault.
    pub ty: Resolved<Option<TypeId>>,
    /// Whether it is always an immediate.
    pub constant: bool,
}

/// A pattern whose every node has a type.
#[derive(Clone, Debug)]
pub(crate) struct Typed {
    pub elements: Vec<Element>,
    /// The type of each element.
    pub types: Vec<TypeId>,
    /// The leaves that are the address of a load or a store.
    pub accesses: Vec<(usize, Access)>,
}

#[derive(Clone, Copy)]
enum Head {
    Op(usize),
    Integer(i64),
    Leaf(usize),
}

struct Node {
    head: Head,
    children: Vec<usize>,
    ty: Option<TypeId>,
    span: Span,
}

/// Reads one tree. Nodes are kept in preorder.
pub(crate) struct PatternReader<'r, 'a> {
    pub scope: &'r Scope<'a>,
    pub ir: &'r Ir<'a>,
    pub row: &'r Row<'a>,
    pub leaves: &'r [Leaf<'r>],
}

impl PatternReader<'_, '_> {
    /// Types `tree`, in which `@` stands for `hole`. Its root has the type `root`, if that is known.
    pub fn read(
        &self,
        tree: &ast::Pattern,
        hole: Option<&ast::Pattern>,
        root: Resolved<Option<TypeId>>,
    ) -> Resolved<Typed> {
        let mut nodes = Vec::new();
        self.add(tree, hole, &mut nodes, tree.span)?;
        let is_commutative =
            |node: &&Node| matches!(node.head, Head::Op(op) if self.ir.operators[op].is(Property::Commutative));
        let commutative = nodes.iter().filter(is_commutative).count();
        self.scope.at_most(commutative, MAX_COMMUTATIVE, "commutative operators in one pattern", tree.span)?;
        if let Some(ty) = root? {
            self.assign(&mut nodes[0], ty)?;
        }
        while self.propagate(&mut nodes)? || self.assume(&mut nodes) {}
        self.finish(&nodes)
    }

    /// The leaf that a node names, if it names one.
    pub fn leaf(&self, tree: &ast::Pattern) -> Resolved<Option<usize>> {
        match &tree.kind {
            PatternKind::Node { head, children } if children.is_empty() => self.leaf_named(&head.name),
            _ => Ok(None),
        }
    }

    /// The leaf of this name, or the one that the column of this name holds.
    pub fn leaf_named(&self, name: &ast::Name) -> Resolved<Option<usize>> {
        let position = |text: &str| self.leaves.iter().position(|leaf| leaf.name == text);
        match position(&name.text) {
            Some(leaf) => Ok(Some(leaf)),
            None => Ok(position(&self.scope.name(name, self.row)?)),
        }
    }

    fn add(
        &self,
        tree: &ast::Pattern,
        hole: Option<&ast::Pattern>,
        nodes: &mut Vec<Node>,
        whole: Span,
    ) -> Resolved<usize> {
        let (scope, index) = (self.scope, nodes.len());
        scope.at_most(index + 1, MAX_PATTERN, "operators and operands in one pattern", whole)?;
        let (head, children) = match (&tree.kind, hole) {
            (PatternKind::Hole, Some(hole)) => return self.add(hole, None, nodes, whole),
            (PatternKind::Hole, None) => {
                return scope.error("invalid-pattern", tree.span, "only a variant can use `@`");
            }
            (PatternKind::Integer(value), _) => {
                let head = Head::Integer(scope.integer(value, self.row)?);
                nodes.push(Node { head, children: Vec::new(), ty: None, span: tree.span });
                return Ok(index);
            }
            (PatternKind::Node { head, children }, _) => (head, children),
        };
        nodes.push(Node { head: Head::Integer(0), children: Vec::new(), ty: None, span: tree.span });
        let own = self.head(tree, head, children.len());
        let stated = match head.args.as_slice() {
            [] => Ok(None),
            [ty] => self.ir.type_named(scope, ty, self.row).map(Some),
            _ => scope.error("invalid-pattern", head.span, "a node states one type, that of its result"),
        };
        nodes[index].children = all(children.iter().map(|child| self.add(child, hole, nodes, whole)))?;
        let node = &mut nodes[index];
        (node.head, node.ty) = (own?, stated?);
        if let Head::Leaf(leaf) = node.head
            && let Some(ty) = self.leaves[leaf].ty?
        {
            node.ty.replace(ty).map_or(Ok(()), |stated| self.assign(node, stated))?;
        }
        Ok(index)
    }

    fn head(&self, tree: &ast::Pattern, path: &ast::Path, arity: usize) -> Resolved<Head> {
        let scope = self.scope;
        if let Some(leaf) = self.leaf(tree)? {
            return Ok(Head::Leaf(leaf));
        }
        if arity == 0
            && let Some(value) = scope.named_integer(&path.name.text, self.row)?
        {
            return Ok(Head::Integer(value));
        }
        let name = scope.name(&path.name, self.row)?;
        let Some(op) = self.ir.find_operator(&name) else {
            if name == "Set" {
                return scope.error("invalid-pattern", tree.span, "`Set` is only the root of an instruct's pattern");
            }
            let span = self.row.cell(&path.name.text).map_or(path.name.span, |cell| cell.span);
            let leaves = self.leaves.iter().map(|leaf| leaf.name).filter(|_| arity == 0);
            let what = if arity == 0 { "operand" } else { "operator" };
            return Err(scope.unknown(what, &name, span, leaves.chain(self.ir.operator_names())));
        };
        let operator = &self.ir.operators[op?];
        if operator.inputs.len() != arity {
            let message = format!("`{name}` takes {}, not {arity}", counted(operator.inputs.len(), "operand"));
            let error = Diagnostic::error("wrong-arity", tree.span, message);
            return Err(scope.report(error.label(operator.span, "declared here")));
        }
        op.map(Head::Op)
    }

    fn assign(&self, node: &mut Node, expected: TypeId) -> Resolved<()> {
        let found = *node.ty.get_or_insert(expected);
        if found == expected {
            return Ok(());
        }
        let (expected, found) = (&self.ir.types[expected].name, &self.ir.types[found].name);
        self.scope.error("type-mismatch", node.span, format!("expected the type `{expected}`, found `{found}`"))
    }

    /// The nodes that an operator's signature speaks of, each with its type there. The result is last.
    fn slots(&self, nodes: &[Node], index: usize, op: usize) -> Vec<(usize, TypeRef)> {
        let operator = &self.ir.operators[op];
        let inputs = nodes[index].children.iter().copied().zip(operator.inputs.iter().map(|input| input.ty));
        inputs.chain([(index, operator.result)]).collect()
    }

    /// Applies every operator's signature once, and tells whether that typed another node.
    fn propagate(&self, nodes: &mut [Node]) -> Resolved<bool> {
        let mut progress = false;
        for index in (0..nodes.len()).rev() {
            let Head::Op(op) = nodes[index].head else { continue };
            let slots = self.slots(nodes, index, op);
            let mut variables = [None; MAX_ARITY + 1];
            for &(node, ty) in &slots {
                if let (TypeRef::Variable(variable), Some(ty)) = (ty, nodes[node].ty)
                    && variables[variable].is_none()
                {
                    self.ir.check_bound(self.scope, op, variable, ty, nodes[node].span)?;
                    variables[variable] = Some(ty);
                }
            }
            for (node, ty) in slots {
                let expected = match ty {
                    TypeRef::Exact(ty) => Some(ty),
                    TypeRef::Variable(variable) => variables[variable],
                };
                progress |= expected.is_some() && nodes[node].ty.is_none();
                expected.map_or(Ok(()), |ty| self.assign(&mut nodes[node], ty))?;
            }
        }
        Ok(progress)
    }

    /// Types one node that no signature settles: an integer has its user's lane type, and a comparison of scalars
    /// has the type of one bit.
    fn assume(&self, nodes: &mut [Node]) -> bool {
        let types = &self.ir.types;
        let guess = nodes.iter().enumerate().find_map(|(index, node)| {
            let Head::Op(op) = node.head else { return None };
            let operator = &self.ir.operators[op];
            if let Some(ty) = node.ty {
                let is_open = |&&child: &&usize| matches!(nodes[child], Node { head: Head::Integer(_), ty: None, .. });
                return node.children.iter().find(is_open).map(|&child| (child, types.lane(ty)));
            }
            let on_scalars = nodes[*node.children.first()?].ty.is_some_and(|ty| types[ty].lane.is_none());
            let is_free =
                matches!(operator.result, TypeRef::Variable(result) if operator.variables[result].bounds.is_empty());
            let compares = operator.is(Property::Lanewise) && node.children.len() == 2 && is_free && on_scalars;
            Some((index, types.ids().find(|&ty| compares && types[ty].bits == 1)?))
        });
        guess.map(|(index, ty)| nodes[index].ty = Some(ty)).is_some()
    }

    fn finish(&self, nodes: &[Node]) -> Resolved<Typed> {
        let types = nodes.iter().map(|node| node.ty.ok_or_else(|| self.untyped(node))).collect::<Resolved<Vec<_>>>()?;
        let mut typed = Typed { elements: Vec::with_capacity(nodes.len()), types, accesses: Vec::new() };
        for (index, node) in nodes.iter().enumerate() {
            let ty = typed.types[index];
            typed.elements.push(match node.head {
                Head::Leaf(leaf) => Element::Param(leaf),
                Head::Integer(value) => self.constant(value, ty, node.span)?,
                Head::Op(op) => {
                    self.check_operands(nodes, &typed.types, index, op)?;
                    let operator = &self.ir.operators[op];
                    match node.children.first().map(|&child| nodes[child].head) {
                        Some(Head::Leaf(leaf)) if operator.loads() => typed.accesses.push((leaf, Access::Read(ty))),
                        Some(Head::Leaf(leaf)) if operator.is(Property::Writes) => {
                            typed.accesses.push((leaf, Access::Write(typed.types[node.children[1]])));
                        }
                        _ => {}
                    }
                    Element::Op(op, ty)
                }
            });
        }
        Ok(typed)
    }

    fn untyped(&self, node: &Node) -> Reported {
        let error = Diagnostic::error("unknown-type", node.span, "the type of this node cannot be inferred");
        self.scope.report(match node.head {
            Head::Op(op) => error.help(format!("state its result's type, as in `{}<T>`", self.ir.operators[op].name)),
            _ => error,
        })
    }

    fn check_operands(&self, nodes: &[Node], types: &[TypeId], index: usize, op: usize) -> Resolved<()> {
        let (operator, all_types) = (&self.ir.operators[op], &self.ir.types);
        for (&child, input) in nodes[index].children.iter().zip(&operator.inputs) {
            let is_constant = match nodes[child].head {
                Head::Integer(_) => true,
                Head::Leaf(leaf) => self.leaves[leaf].constant,
                Head::Op(op) => self.ir.operators[op].is(Property::Constant),
            };
            let message = if input.constant && !is_constant {
                format!("this operand of `{}` must be a constant", operator.name)
            } else if operator.is(Property::Lanewise) && all_types.lanes(types[child]) != all_types.lanes(types[index])
            {
                let (operand, result) = (&all_types[types[child]].name, &all_types[types[index]].name);
                format!("`{}` keeps the number of lanes, so it cannot make `{result}` of `{operand}`", operator.name)
            } else {
                continue;
            };
            return self.scope.error("type-mismatch", nodes[child].span, message);
        }
        Ok(())
    }

    /// An integer leaf is the first constant operator that can have its type.
    fn constant(&self, value: i64, ty: TypeId, span: Span) -> Resolved<Element> {
        let types = &self.ir.types;
        let name = &types[ty].name;
        let op = self.ir.operators.iter().position(|operator| {
            operator.is(Property::Constant)
                && match operator.result {
                    TypeRef::Exact(result) => result == ty,
                    TypeRef::Variable(variable) => operator.variables[variable].admits(types, ty),
                }
        });
        let is_vector = types[ty].lane.is_some_and(|lane| types[lane].bits > 1);
        let Some(op) = op.filter(|_| !is_vector) else {
            return self.scope.error("type-mismatch", span, format!("an integer cannot have the type `{name}`"));
        };
        // Constants are held sign-extended, so 0xff as an i8 is -1.
        let (min, max) = types.range(ty);
        let wrapped = if value > max && min < 0 { value.wrapping_add(min).wrapping_add(min) } else { value };
        if !(min..=max).contains(&wrapped) || (wrapped != value && wrapped >= 0) {
            return self.scope.error("out-of-range", span, format!("{value} does not fit the type `{name}`"));
        }
        Ok(Element::Constant(op, ty, wrapped))
    }
}
