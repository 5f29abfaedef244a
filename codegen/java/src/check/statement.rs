//! Statements, other than `switch`.

use super::{Checker, Enclosing, Enclosure, outside_subset};
use crate::declarations::{Declarator, variable_type};
use crate::diagnostic::{Checked, error};
use crate::syntax::{Kind, Node};
use crate::typed::{Constant, Exit, ExprId, ExprKind, Loop, Operator, StmtId, StmtKind, Ty};
use adlc_ir::{Pos, Prim};
use smallvec::SmallVec;

pub(super) type Statements = SmallVec<StmtId, 8>;

impl<'t> Checker<'t, '_> {
    /// A statement that stands alone, where Java allows no declaration.
    pub(super) fn statement(&mut self, node: Node<'t>) -> Checked<StmtId> {
        let pos = node.pos();
        self.nested(pos, |checker| match node.kind() {
            Kind::Block => checker.scoped(|checker| {
                let stmts = checker.statements(node.children())?;
                Ok(checker.block_of(&stmts, pos))
            }),
            Kind::Declaration => error(pos, "a declaration needs a block around it here"),
            // Assertions are off, as in a JVM by default.
            Kind::Semicolon | Kind::Assert => Ok(checker.block_of(&[], pos)),
            Kind::ExpressionStatement => checker.effect(node.first()),
            Kind::If => checker.if_statement(node),
            Kind::While | Kind::Do => checker.while_loop(node),
            Kind::For => checker.scoped(|checker| checker.for_loop(node)),
            Kind::ForEach => checker.scoped(|checker| checker.for_each(node)),
            Kind::Labeled => checker.labeled(node),
            Kind::Break | Kind::Continue => checker.jump(node),
            Kind::Return => checker.return_statement(node),
            Kind::Yield => checker.yield_value(node.first(), pos),
            Kind::Switch => checker.switch_statement(node),
            _ => outside_subset(node),
        })
    }

    pub(super) fn statements(&mut self, nodes: impl Iterator<Item = Node<'t>>) -> Checked<Statements> {
        let mut stmts = Statements::new();
        for node in nodes {
            match node.kind() {
                Kind::Declaration => self.declaration(node, &mut stmts)?,
                _ => stmts.push(self.statement(node)?),
            }
        }
        Ok(stmts)
    }

    fn effect(&mut self, node: Node<'t>) -> Checked<StmtId> {
        if node.kind() == Kind::Switch {
            return self.switch_statement(node);
        }
        let expr = self.expression(node)?;
        if !matches!(node.kind(), Kind::Assignment | Kind::Update | Kind::Call) {
            return error(node.pos(), "this expression is not a statement");
        }
        Ok(self.stmt(StmtKind::Expr(expr), node.pos()))
    }

    fn declaration(&mut self, node: Node<'t>, stmts: &mut Statements) -> Checked<()> {
        let is_final = node.has_modifier(Kind::Final);
        let mut parts = node.after_modifiers();
        let ty = parts.required();
        for Declarator { name, dimensions, value } in parts.map(Declarator::of) {
            let (local, value) = match (ty.text(), value) {
                ("var", None) => return error(name.pos(), "`var` needs an initialiser"),
                ("var", Some(value)) => {
                    let value = self.value(value)?;
                    (self.declare(name, self.ty(value), is_final)?, Some(value))
                }
                _ => {
                    let ty = variable_type(ty, dimensions)?;
                    let local = self.declare(name, ty, is_final && value.is_some())?;
                    (local, value.map(|value| self.assigned(value, ty)).transpose()?)
                }
            };
            match (value, self.variables.get_mut(name.text())) {
                (Some(value), Some(variable)) if is_final => variable.constant = self.body.constant(value),
                (None, _) if is_final => drop(self.blank_finals.insert(local.0)),
                _ => {}
            }
            stmts.push(self.stmt(StmtKind::Declare(local, value), node.pos()));
        }
        Ok(())
    }

    fn condition(&mut self, node: Node<'t>) -> Checked<ExprId> {
        self.assigned(node.without_parentheses(), Ty::BOOLEAN)
    }

    fn if_statement(&mut self, node: Node<'t>) -> Checked<StmtId> {
        let mut parts = node.children();
        let (test, then) = (self.condition(parts.required())?, self.statement(parts.required())?);
        let otherwise = parts.next().map(|otherwise| self.statement(otherwise)).transpose()?;
        Ok(self.stmt(StmtKind::If { test, then, otherwise }, node.pos()))
    }

    /// Checks `body` where jumps may leave it. Returns what they made of the enclosure, too.
    pub(super) fn enclosed<T>(
        &mut self,
        kind: Enclosure<'t>,
        body: impl FnOnce(&mut Self, Exit) -> Checked<T>,
    ) -> Checked<(T, Enclosing<'t>)> {
        let exit = self.new_exit();
        self.enclosing.push(Enclosing { kind, exit });
        let checked = body(self, exit)?;
        Ok((checked, self.enclosing.pop().expect("it was pushed above")))
    }

    fn loop_body(&mut self, body: Node<'t>) -> Checked<(StmtId, Exit)> {
        let kind = Enclosure::Loop { next_iteration: None };
        let (body, Enclosing { kind, exit }) = self.enclosed(kind, |checker, _| checker.statement(body))?;
        match kind {
            Enclosure::Loop { next_iteration: Some(next) } => {
                Ok((self.stmt(StmtKind::Labeled(next, body), self.body[body].pos), exit))
            }
            _ => Ok((body, exit)),
        }
    }

    fn while_loop(&mut self, node: Node<'t>) -> Checked<StmtId> {
        let [first, second] = node.parts();
        let tests_first = node.kind() == Kind::While;
        let (test, body) = if tests_first { (first, second) } else { (second, first) };
        let (test, (body, exit)) = (Some(self.condition(test)?), self.loop_body(body)?);
        Ok(self.stmt(StmtKind::Loop(Loop { exit, test, tests_first, body, update: None }), node.pos()))
    }

    fn for_loop(&mut self, node: Node<'t>) -> Checked<StmtId> {
        let (mut parts, mut stmts) = (node.children(), Statements::new());
        match parts.next_if(Kind::Declaration) {
            Some(declaration) => self.declaration(declaration, &mut stmts)?,
            None => stmts = self.effects(parts.by_ref().take_while(|part| part.kind() != Kind::Semicolon))?,
        }
        let test = parts.by_ref().take_while(|part| part.kind() != Kind::Semicolon).last();
        let test = test.map(|test| self.condition(test)).transpose()?;
        let update_count = parts.clone().count() - 1;
        let updates = self.effects(parts.by_ref().take(update_count))?;
        let update = Some(self.block_of(&updates, node.pos()));
        let (body, exit) = self.loop_body(parts.required())?;
        stmts.push(self.stmt(StmtKind::Loop(Loop { exit, test, tests_first: true, body, update }), node.pos()));
        Ok(self.block_of(&stmts, node.pos()))
    }

    fn effects(&mut self, nodes: impl Iterator<Item = Node<'t>>) -> Checked<Statements> {
        nodes.map(|node| self.effect(node)).collect()
    }

    /// `for (T name : values) body` is a counted loop over a copy of the array variable.
    fn for_each(&mut self, node: Node<'t>) -> Checked<StmtId> {
        let (pos, mut parts, mut stmts) = (node.pos(), node.after_modifiers(), Statements::new());
        let (ty, name, dimensions) = (parts.required(), parts.required(), parts.next_if(Kind::Dimensions));
        let values = parts.required();
        let mut array = self.value(values)?;
        let Ty::Array(prim) = self.ty(array) else {
            return error(values.pos(), format!("`{}` is not an array", self.ty(array)));
        };
        if !matches!(self.body[array].kind, ExprKind::Table(_)) {
            array = self.hold(array, &mut stmts, pos);
        }
        let zero = self.constant(Constant::int(0), pos);
        let index = self.new_local(Ty::INT);
        stmts.push(self.stmt(StmtKind::Declare(index, Some(zero)), pos));
        let index = self.written(index, pos);
        let length = self.expr(ExprKind::Length(array), Ty::INT, pos);
        let test = Some(self.operation(Operator::Lt, index, length, Prim::I32, pos));
        let operand = self.constant(Constant::int(1), pos);
        let step = ExprKind::Update { place: index, operator: Operator::Add, operand, yields_old: false };
        let step = self.expr(step, Ty::INT, pos);
        let update = Some(self.stmt(StmtKind::Expr(step), pos));

        let ty = if ty.text() == "var" { Ty::Prim(prim) } else { variable_type(ty, dimensions)? };
        let element = self.expr(ExprKind::Element { array, index }, Ty::Prim(prim), values.pos());
        let element = self.coerce(element, ty, values.pos())?;
        let local = self.declare(name, ty, node.has_modifier(Kind::Final))?;
        let fetch = self.stmt(StmtKind::Declare(local, Some(element)), pos);
        let (body, exit) = self.loop_body(parts.required())?;
        let body = self.block_of(&[fetch, body], pos);
        stmts.push(self.stmt(StmtKind::Loop(Loop { exit, test, tests_first: true, body, update }), pos));
        Ok(self.block_of(&stmts, pos))
    }

    /// Puts a value in a new variable without a name, and reads that.
    pub(super) fn hold(&mut self, value: ExprId, stmts: &mut Statements, pos: Pos) -> ExprId {
        let local = self.new_local(self.ty(value));
        stmts.push(self.stmt(StmtKind::Declare(local, Some(value)), pos));
        self.read(local, pos)
    }

    fn labeled(&mut self, node: Node<'t>) -> Checked<StmtId> {
        let [name, body] = node.parts();
        if self.enclosing.iter().any(|outer| matches!(outer.kind, Enclosure::Label(label, _) if label == name.text())) {
            return error(name.pos(), format!("label `{}` is already in use", name.text()));
        }
        let (body, Enclosing { exit, .. }) =
            self.enclosed(Enclosure::Label(name.text(), body.kind()), |checker, _| checker.statement(body))?;
        Ok(self.stmt(StmtKind::Labeled(exit, body), node.pos()))
    }

    fn jump(&mut self, node: Node<'t>) -> Checked<StmtId> {
        let (is_break, label) = (node.kind() == Kind::Break, node.children().next().map(Node::text));
        let keyword = if is_break { "break" } else { "continue" };
        let found = self.enclosing.iter().rposition(|outer| match outer.kind {
            Enclosure::Label(name, _) => label == Some(name),
            Enclosure::Loop { .. } => label.is_none(),
            Enclosure::Switch => label.is_none() && is_break,
            Enclosure::SwitchExpression { .. } => true,
        });
        let Some(mut at) = found else {
            return match label {
                Some(label) => error(node.pos(), format!("no enclosing statement is labelled `{label}`")),
                None => error(node.pos(), format!("`{keyword}` is outside any loop")),
            };
        };
        if let (Enclosure::Label(name, labelled), false) = (&self.enclosing[at].kind, is_break) {
            if !matches!(labelled, Kind::While | Kind::Do | Kind::For | Kind::ForEach) {
                return error(node.pos(), format!("`{name}` does not label a loop"));
            }
            at += 1;
        }
        let fresh = self.new_exit();
        let exit = match &mut self.enclosing[at] {
            Enclosing { kind: Enclosure::SwitchExpression { .. }, .. } => {
                return error(node.pos(), format!("`{keyword}` cannot leave a switch expression"));
            }
            Enclosing { kind: Enclosure::Loop { next_iteration }, .. } if !is_break => {
                *next_iteration.get_or_insert(fresh)
            }
            enclosing => enclosing.exit,
        };
        Ok(self.stmt(StmtKind::Break(exit), node.pos()))
    }

    fn return_statement(&mut self, node: Node<'t>) -> Checked<StmtId> {
        if self.enclosing.iter().any(|outer| matches!(outer.kind, Enclosure::SwitchExpression { .. })) {
            return error(node.pos(), "`return` cannot leave a switch expression");
        }
        let value = match (node.children().next(), self.result) {
            (None, Ty::Void) => None,
            (None, ty) => return error(node.pos(), format!("`return` needs a value of type `{ty}`")),
            (Some(value), Ty::Void) => return error(value.pos(), "a `void` method returns no value"),
            (Some(value), ty) => Some(self.assigned(value, ty)?),
        };
        Ok(self.stmt(StmtKind::Return(value), node.pos()))
    }
}
