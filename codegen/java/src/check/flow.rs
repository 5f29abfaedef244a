//! Reachability and definite assignment: sections 14.22 and 16 of the Java Language Specification.

use crate::diagnostic::{Checked, error};
use crate::limits::with_stack;
use crate::syntax::{Kind, Tree};
use crate::typed::{Body, Exit, ExprId, ExprKind, Local, Loop, StmtId, StmtKind, Ty};
use adlc_ir::{Op, Pos};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// One bit for each variable that may have no value yet. Where control cannot be, every variable has one.
#[derive(Clone)]
struct Unassigned(SmallVec<u64, 2>);

impl Unassigned {
    fn contains(&self, local: Local) -> bool {
        self.0.get(local.0 as usize / 64).is_some_and(|word| word >> (local.0 % 64) & 1 == 1)
    }

    fn set(&mut self, local: Local, unassigned: bool) {
        let (at, bit) = (local.0 as usize / 64, 1 << (local.0 % 64));
        if unassigned && self.0.len() <= at {
            self.0.resize(at + 1, 0);
        }
        if let Some(word) = self.0.get_mut(at) {
            *word = if unassigned { *word | bit } else { *word & !bit };
        }
        while self.0.last() == Some(&0) {
            self.0.pop();
        }
    }

    fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    fn none() -> Self {
        Self(SmallVec::new())
    }
}

struct Flow<'a> {
    body: &'a Body,
    blank_finals: &'a FxHashSet<u32>,
    tree: &'a Tree<'a>,
    unassigned: Unassigned,
    /// For each exit that a reachable jump takes, what is unassigned at any of them.
    at_exits: Vec<Option<Unassigned>>,
}

/// Checks a method's flow, and tells whether control can reach its end.
pub(super) fn completes(body: &Body, blank_finals: &FxHashSet<u32>, tree: &Tree) -> Checked<bool> {
    let at_exits = vec![None; body.exits as usize];
    Flow { body, blank_finals, tree, unassigned: Unassigned::none(), at_exits }.statement(body.root())
}

impl Flow<'_> {
    fn replace(&mut self, unassigned: Unassigned) -> Unassigned {
        std::mem::replace(&mut self.unassigned, unassigned)
    }

    fn name_at(&self, pos: Pos) -> &str {
        let mut names = self.tree.nodes().filter(|node| node.kind() == Kind::Identifier);
        names.find(|node| node.pos() == pos).map_or("", |node| node.text())
    }

    /// Returns whether the statement can complete normally.
    fn statement(&mut self, id: StmtId) -> Checked<bool> {
        with_stack(|| self.statement_here(id))
    }

    fn statement_here(&mut self, id: StmtId) -> Checked<bool> {
        match &self.body[id].kind {
            &StmtKind::Expr(expr) => self.expression(expr)?,
            &StmtKind::Declare(local, value) => {
                self.unassigned.set(local, true);
                value.map(|value| self.expression(value)).transpose()?;
                self.unassigned.set(local, value.is_none());
            }
            StmtKind::Block(list) => return self.block(self.body.block(list)),
            &StmtKind::If { test, then, otherwise } => {
                let when_false = self.condition(test)?;
                let then_completes = self.statement(then)?;
                let after_then = self.replace(when_false);
                let otherwise_completes = otherwise.map_or(Ok(true), |otherwise| self.statement(otherwise))?;
                self.unassigned.join(&after_then);
                return Ok(then_completes || otherwise_completes);
            }
            StmtKind::Loop(repeated) => return self.repeat(repeated),
            &StmtKind::Labeled(exit, body) => return Ok(self.statement(body)? | self.arrive(exit)),
            &StmtKind::Break(exit) | &StmtKind::Leave(exit) => {
                let leaving = self.replace(Unassigned::none());
                self.at_exits[exit.0 as usize].get_or_insert_with(Unassigned::none).join(&leaving);
                return Ok(false);
            }
            &StmtKind::Return(value) => {
                value.map(|value| self.expression(value)).transpose()?;
                self.unassigned = Unassigned::none();
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn block(&mut self, stmts: &[StmtId]) -> Checked<bool> {
        let mut reachable = true;
        for &id in stmts {
            match (reachable, &self.body[id].kind) {
                (true, _) => reachable = self.statement(id)?,
                (false, StmtKind::Leave(_)) => {}
                (false, _) => return error(self.body[id].pos, "this statement is unreachable"),
            }
        }
        Ok(reachable)
    }

    fn arrive(&mut self, exit: Exit) -> bool {
        self.at_exits[exit.0 as usize].take().inspect(|jumped| self.unassigned.join(jumped)).is_some()
    }

    fn repeat(&mut self, &Loop { exit, test, tests_first, body, update }: &Loop) -> Checked<bool> {
        let constant_test = test.map_or(Some(true), |test| self.body.constant(test).map(|value| value.bits != 0));
        if tests_first && constant_test == Some(false) {
            return error(self.body[body].pos, "this statement is unreachable");
        }
        let reaches_test = tests_first || self.statement(body)?;
        let when_false = test.map_or(Ok(Unassigned::none()), |test| self.condition(test))?;
        if tests_first {
            self.statement(body)?;
            update.map(|update| self.statement(update)).transpose()?;
        }
        self.unassigned = when_false;
        Ok(self.arrive(exit) || reaches_test && constant_test != Some(true))
    }

    /// Leaves the state for when the condition is true, and returns the one for when it is false.
    fn condition(&mut self, id: ExprId) -> Checked<Unassigned> {
        with_stack(|| match self.body[id].kind {
            ExprKind::Const(value) if value.bits == 0 => Ok(self.replace(Unassigned::none())),
            ExprKind::Const(_) => Ok(Unassigned::none()),
            ExprKind::Primitive(Op::Not, ref operand) => self.outcome(self.body.arguments(operand)[0], false),
            ExprKind::ShortCircuit { stops_on, left, right } => {
                let mut stopped = self.outcome(left, !stops_on)?;
                stopped.join(&self.outcome(right, !stops_on)?);
                Ok(if stops_on { self.replace(stopped) } else { stopped })
            }
            ExprKind::Conditional { test, then, otherwise } => {
                let test_false = self.condition(test)?;
                let mut when_false = self.condition(then)?;
                let then_true = self.replace(test_false);
                when_false.join(&self.condition(otherwise)?);
                self.unassigned.join(&then_true);
                Ok(when_false)
            }
            _ => self.operands(id).map(|()| self.unassigned.clone()),
        })
    }

    /// Leaves the state for when the condition is `wanted`, and returns the other.
    fn outcome(&mut self, id: ExprId, wanted: bool) -> Checked<Unassigned> {
        let when_false = self.condition(id)?;
        Ok(if wanted { when_false } else { self.replace(when_false) })
    }

    fn expression(&mut self, id: ExprId) -> Checked<()> {
        if self.body[id].ty == Ty::BOOLEAN {
            return self.condition(id).map(|when_false| self.unassigned.join(&when_false));
        }
        with_stack(|| self.operands(id))
    }

    fn operands(&mut self, id: ExprId) -> Checked<()> {
        let pos = self.body[id].pos;
        match self.body[id].kind {
            ExprKind::Local(local) if self.unassigned.contains(local) => {
                error(pos, format!("`{}` may be read before it is assigned", self.name_at(pos)))
            }
            ExprKind::Const(_) | ExprKind::Known(_) | ExprKind::Table(_) | ExprKind::Local(_) => Ok(()),
            ExprKind::Length(operand) | ExprKind::Convert(operand) => self.expression(operand),
            ExprKind::Element { array: left, index: right }
            | ExprKind::Binary(_, left, right)
            | ExprKind::ShortCircuit { left, right, .. } => self.expression(left).and_then(|()| self.expression(right)),
            ExprKind::Primitive(_, ref args) | ExprKind::Call(_, ref args) => {
                self.body.arguments(args).iter().try_for_each(|&arg| self.expression(arg))
            }
            ExprKind::Conditional { test, then, otherwise } => {
                let when_false = self.condition(test)?;
                self.expression(then)?;
                let after_then = self.replace(when_false);
                self.expression(otherwise).map(|()| self.unassigned.join(&after_then))
            }
            ExprKind::Assign { place, value } => self.write(place, value, false),
            ExprKind::Update { place, operand, .. } => self.write(place, operand, true),
            ExprKind::Switch { body, result } => {
                match self.statement(body).map(|_| self.unassigned.contains(result))? {
                    true => error(pos, "this switch expression can end without yielding a value"),
                    false => Ok(()),
                }
            }
        }
    }

    fn write(&mut self, place: ExprId, value: ExprId, reads_first: bool) -> Checked<()> {
        let local = if let ExprKind::Local(local) = self.body[place].kind { Some(local) } else { None };
        if reads_first || local.is_none() {
            self.operands(place)?;
        }
        self.expression(value)?;
        let Some(local) = local else { return Ok(()) };
        if reads_first && self.blank_finals.contains(&local.0) {
            let pos = self.body[place].pos;
            return error(pos, format!("`{}` is final", self.name_at(pos)));
        }
        self.unassigned.set(local, false);
        Ok(())
    }
}
