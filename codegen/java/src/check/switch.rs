//! `switch`, as tests that jump to the ends of nested labelled blocks. Each case's code follows its block.

use super::statement::Statements;
use super::{Checker, Enclosing, Enclosure};
use crate::diagnostic::{Checked, error, unsupported};
use crate::syntax::{Kind, Node};
use crate::typed::{Exit, ExprId, ExprKind, Local, Operator, StmtId, StmtKind, Ty};
use adlc_ir::{Pos, Prim};
use rustc_hash::FxHashSet;

impl<'t> Checker<'t, '_> {
    pub(super) fn switch_statement(&mut self, node: Node<'t>) -> Checked<StmtId> {
        Ok(self.switch(node, Enclosure::Switch)?.0)
    }

    /// `target` is the type that the context assigns the result to, if it does.
    pub(super) fn switch_expression(&mut self, node: Node<'t>, target: Option<Ty>) -> Checked<ExprId> {
        let (pos, result) = (node.pos(), self.new_local(Ty::Void));
        let declaration = self.stmt(StmtKind::Declare(result, None), pos);
        let (switch, enclosure) = self.switch(node, Enclosure::SwitchExpression { result, yields: Vec::new() })?;
        let yields = if let Enclosure::SwitchExpression { yields, .. } = enclosure { yields } else { Vec::new() };
        let assignments: Vec<(ExprId, ExprId)> = (yields.iter())
            .filter_map(|&id| {
                if let ExprKind::Assign { place, value } = self.body[id].kind { Some((place, value)) } else { None }
            })
            .collect();
        let values: Vec<ExprId> = assignments.iter().map(|&(_, value)| value).collect();
        let ty = match target {
            _ if values.is_empty() => return error(pos, "this switch expression yields no value"),
            Some(ty) => ty,
            None => self.common_type(&values, pos)?,
        };
        // As an argument or an arm, it would convert each value straight to the type needed there.
        if target.is_none() && ty == Ty::Prim(Prim::F32) && values.iter().any(|&value| self.ty(value) != ty) {
            return unsupported(pos, "a switch expression mixes `float` with integers; cast them");
        }
        self.body.locals[result.0 as usize].ty = ty;
        for (id, (place, value)) in yields.into_iter().zip(assignments) {
            let value = self.coerce(value, ty, self.body[value].pos)?;
            self.body.exprs[place.0 as usize].ty = ty;
            self.body.exprs[id.0 as usize].kind = ExprKind::Assign { place, value };
        }
        let body = self.block_of(&[declaration, switch], pos);
        Ok(self.expr(ExprKind::Switch { body, result }, ty, pos))
    }

    pub(super) fn yield_value(&mut self, value: Node<'t>, pos: Pos) -> Checked<StmtId> {
        let value = self.value(value)?;
        let innermost = self.enclosing.iter().enumerate().rev().find_map(|(at, outer)| match outer.kind {
            Enclosure::SwitchExpression { result, .. } => Some((at, result, outer.exit)),
            _ => None,
        });
        let Some((at, result, exit)) = innermost else { return error(pos, "`yield` is outside any switch expression") };
        let place = self.written(result, pos);
        let assignment = self.expr(ExprKind::Assign { place, value }, Ty::Void, pos);
        if let Enclosure::SwitchExpression { yields, .. } = &mut self.enclosing[at].kind {
            yields.push(assignment);
        }
        let stmts = [self.stmt(StmtKind::Expr(assignment), pos), self.stmt(StmtKind::Break(exit), pos)];
        Ok(self.block_of(&stmts, pos))
    }

    fn switch(&mut self, node: Node<'t>, kind: Enclosure<'t>) -> Checked<(StmtId, Enclosure<'t>)> {
        let (pos, [selector, cases]) = (node.pos(), node.parts());
        let selector = self.value(selector)?;
        if !self.ty(selector).widens_to(Ty::INT) {
            return error(pos, format!("`switch` takes an `int` or narrower, not `{}`", self.ty(selector)));
        }
        let mut stmts = Statements::new();
        let selector = self.hold(selector, &mut stmts, pos);
        let yields = matches!(kind, Enclosure::SwitchExpression { .. });
        let (body, Enclosing { kind, exit }) = self.enclosed(kind, |checker, exit| {
            checker.scoped(|checker| checker.cases(cases, selector, exit, yields, &mut stmts))
        })?;
        stmts.push(self.stmt(StmtKind::Labeled(exit, body), pos));
        Ok((self.block_of(&stmts, pos), kind))
    }

    fn cases(
        &mut self,
        cases: Node<'t>,
        selector: ExprId,
        exit: Exit,
        yields: bool,
        before: &mut Statements,
    ) -> Checked<StmtId> {
        let (pos, mut tests, mut bodies) = (cases.pos(), Statements::new(), Vec::new());
        let (mut seen, mut default, mut entry) = (FxHashSet::default(), None, self.new_exit());
        let outer_names = self.in_scope.len();
        for case in cases.children() {
            for label in case.children().filter(|part| part.kind() == Kind::SwitchLabel) {
                if label.children().next().is_none() && default.replace(entry).is_some() {
                    return error(label.pos(), "this switch already has a `default`");
                }
                for value in label.children() {
                    tests.push(self.case_test(value, selector, entry, &mut seen)?);
                }
            }
            if !is_only_labels(case) {
                bodies.push((entry, self.case_body(case, exit, yields)?));
                entry = self.new_exit();
            }
        }
        bodies.push((entry, Statements::new()));
        if yields && default.is_none() {
            return error(pos, "a switch expression needs a `default`");
        }
        // A variable of one case is in scope in the later ones, which skip its declaration.
        let shared: Vec<Local> =
            self.in_scope[outer_names..].iter().filter_map(|name| Some(self.variables.get(name)?.local)).collect();
        for local in shared {
            self.body.locals[local.0 as usize].is_assigned = true;
            before.push(self.stmt(StmtKind::Declare(local, None), pos));
        }

        tests.push(self.stmt(StmtKind::Leave(default.unwrap_or(exit)), pos));
        let mut inner = self.block_of(&tests, pos);
        for (entry, mut stmts) in bodies {
            stmts.insert(0, self.stmt(StmtKind::Labeled(entry, inner), pos));
            inner = self.block_of(&stmts, pos);
        }
        Ok(inner)
    }

    fn case_test(
        &mut self,
        node: Node<'t>,
        selector: ExprId,
        entry: Exit,
        seen: &mut FxHashSet<i64>,
    ) -> Checked<StmtId> {
        let (pos, value) = (node.pos(), self.assigned(node, self.ty(selector))?);
        match self.body.constant(value) {
            None => return error(pos, "a case needs a constant"),
            Some(constant) if !seen.insert(constant.bits) => return error(pos, "this case appears twice"),
            Some(_) => {}
        }
        let (selector, value) = (self.convert(selector, Prim::I32), self.convert(value, Prim::I32));
        let test = self.operation(Operator::Eq, selector, value, Prim::I32, pos);
        let then = self.stmt(StmtKind::Leave(entry), pos);
        Ok(self.stmt(StmtKind::If { test, then, otherwise: None }, pos))
    }

    fn case_body(&mut self, case: Node<'t>, exit: Exit, yields: bool) -> Checked<Statements> {
        let mut code = case.children().filter(|part| part.kind() != Kind::SwitchLabel).peekable();
        let mut stmts = match code
            .next_if(|first| yields && case.kind() == Kind::SwitchRule && first.kind() == Kind::ExpressionStatement)
        {
            Some(value) => Statements::from([self.yield_value(value.first(), value.pos())?]),
            None => self.statements(code)?,
        };
        if case.kind() == Kind::SwitchRule {
            stmts.push(self.stmt(StmtKind::Leave(exit), case.pos()));
        }
        Ok(stmts)
    }
}

fn is_only_labels(case: Node) -> bool {
    case.children().all(|part| part.kind() == Kind::SwitchLabel)
}
