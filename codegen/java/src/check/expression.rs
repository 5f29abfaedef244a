//! Expressions, other than operators and calls, and the conversions between types.

use super::{Checker, outside_subset};
use crate::arithmetic;
use crate::declarations::type_of;
use crate::diagnostic::{Checked, error, unsupported};
use crate::syntax::{Kind, Node, literal};
use crate::typed::{Constant, ExprId, ExprKind, Ty};
use adlc_ir::{Function, Pos, Prim, Value};
use smallvec::SmallVec;

impl<'t> Checker<'t, '_> {
    /// An expression that has a value.
    pub(super) fn value(&mut self, node: Node<'t>) -> Checked<ExprId> {
        let expr = self.expression(node)?;
        if self.ty(expr) == Ty::Void { error(node.pos(), "this call returns no value") } else { Ok(expr) }
    }

    pub(super) fn expression(&mut self, node: Node<'t>) -> Checked<ExprId> {
        let pos = node.pos();
        let literal = match node.kind() {
            Kind::Identifier => return self.name(node),
            Kind::Integer => literal::integer(node, false)?,
            Kind::Real => literal::real(node)?,
            Kind::Character => literal::character(node)?,
            Kind::True => Constant::boolean(true),
            Kind::False => Constant::boolean(false),
            _ => return self.nested(pos, |checker| checker.compound(node)),
        };
        Ok(self.constant(literal, pos))
    }

    fn compound(&mut self, node: Node<'t>) -> Checked<ExprId> {
        match node.kind() {
            Kind::Parenthesized => self.value(node.first()),
            Kind::Assignment => self.assignment(node),
            Kind::Binary => self.binary(node),
            Kind::Unary => self.unary(node, None),
            Kind::Update => self.step(node),
            Kind::Conditional => self.conditional(node),
            Kind::Cast => self.cast(node),
            Kind::FieldAccess => self.field_access(node),
            Kind::ArrayAccess => self.element(node),
            Kind::Call => self.call(node),
            Kind::Switch => self.switch_expression(node, None),
            Kind::ArrayCreation | Kind::ArrayInitializer => unsupported(node.pos(), "it allocates an array"),
            _ => outside_subset(node),
        }
    }

    fn element(&mut self, node: Node<'t>) -> Checked<ExprId> {
        let [array, index] = node.parts();
        let array = self.value(array)?;
        let Ty::Array(prim) = self.ty(array) else {
            return error(node.pos(), format!("`{}` is not an array", self.ty(array)));
        };
        let index = self.assigned(index, Ty::INT)?;
        Ok(self.expr(ExprKind::Element { array, index }, Ty::Prim(prim), node.pos()))
    }

    fn cast(&mut self, node: Node<'t>) -> Checked<ExprId> {
        let [target, operand] = node.parts();
        let (to, operand) = (type_of(target, None)?, self.value(operand)?);
        match (self.ty(operand), to.number()) {
            (from, _) if from == to => Ok(operand),
            (from, Some(to)) if from.number().is_some() => Ok(self.convert(operand, to)),
            (from, _) => error(node.pos(), format!("`{from}` cannot be cast to `{to}`")),
        }
    }

    /// An expression in a place that needs type `to`.
    pub(super) fn assigned(&mut self, node: Node<'t>, to: Ty) -> Checked<ExprId> {
        let inner = node.without_parentheses();
        let expr = match inner.kind() {
            Kind::Switch => self.nested(inner.pos(), |checker| checker.switch_expression(inner, Some(to)))?,
            _ => self.value(node)?,
        };
        self.coerce(expr, to, node.pos())
    }

    pub(super) fn coerce(&mut self, expr: ExprId, to: Ty, pos: Pos) -> Checked<ExprId> {
        let from = self.ty(expr);
        match to.number() {
            _ if from == to => Ok(expr),
            Some(prim) if from.widens_to(to) || self.body.constant(expr).is_some_and(|value| value.fits(prim)) => {
                Ok(self.convert(expr, prim))
            }
            Some(_) if from.number().is_some() => error(pos, format!("`{from}` needs a cast to become `{to}`")),
            _ => error(pos, format!("expected `{to}`, found `{from}`")),
        }
    }

    /// A number as another type of number.
    pub(super) fn convert(&mut self, expr: ExprId, to: Prim) -> ExprId {
        if self.ty(expr) == Ty::Prim(to) {
            return expr;
        }
        let pos = self.body[expr].pos;
        let folded = self.fold(&[expr], to, |f, args| arithmetic::convert(f, args[0], to));
        self.expr(folded.unwrap_or(ExprKind::Convert(expr)), Ty::Prim(to), pos)
    }

    /// The value of an operation, if its operands are known. It is a constant expression if they all are.
    pub(super) fn fold(
        &mut self,
        operands: &[ExprId],
        result: Prim,
        operation: impl FnOnce(&mut Function, &[Value]) -> Value,
    ) -> Option<ExprKind> {
        if operands.iter().any(|&operand| self.body.known(operand).is_none()) {
            return None;
        }
        let scratch = &mut self.context.scratch;
        let known = operands.iter().filter_map(|&operand| self.body.known(operand));
        let values: SmallVec<Value, 3> = known.map(|value| arithmetic::constant(scratch, value)).collect();
        let value = operation(scratch, &values);
        let value = arithmetic::as_constant(scratch, value, result)?;
        let is_constant = operands.iter().all(|&operand| self.body.constant(operand).is_some());
        Some(if is_constant { ExprKind::Const(value) } else { ExprKind::Known(value) })
    }

    fn conditional(&mut self, node: Node<'t>) -> Checked<ExprId> {
        let [test, then, otherwise] = node.parts();
        let test = self.assigned(test, Ty::BOOLEAN)?;
        let arms = [self.value(then)?, self.value(otherwise)?];
        let ty = self.common_type(&arms, node.pos())?;
        let [then, otherwise] = arms.map(|arm| ty.number().map_or(arm, |prim| self.convert(arm, prim)));
        let folded = ty.prim().and_then(|prim| {
            self.fold(&[test, then, otherwise], prim, |f, args| args[if f.as_int(args[0]) == Some(0) { 2 } else { 1 }])
        });
        Ok(self.expr(folded.unwrap_or(ExprKind::Conditional { test, then, otherwise }), ty, node.pos()))
    }

    /// The type of a choice among `arms`, of which there is at least one.
    pub(super) fn common_type(&self, arms: &[ExprId], pos: Pos) -> Checked<Ty> {
        let first = self.ty(arms[0]);
        let Some(other) = arms.iter().map(|&arm| self.ty(arm)).find(|&ty| ty != first) else { return Ok(first) };
        if arms.iter().any(|&arm| self.ty(arm).number().is_none()) {
            return unsupported(pos, format!("a choice between `{first}` and `{other}` makes an object"));
        }
        let holds = |narrow: Prim, arm: ExprId| match self.ty(arm) {
            Ty::INT => self.body.constant(arm).is_some_and(|value| value.fits(narrow)),
            ty => ty.widens_to(Ty::Prim(narrow)),
        };
        let numbers = arms.iter().filter_map(|&arm| self.ty(arm).number());
        let narrow = [Prim::I8, Prim::I16, Prim::U16]
            .into_iter()
            .find(|&narrow| numbers.clone().any(|prim| prim == narrow) && arms.iter().all(|&arm| holds(narrow, arm)));
        Ok(Ty::Prim(narrow.unwrap_or_else(|| numbers.fold(Prim::I32, crate::typed::promoted))))
    }
}
