//! Unary, binary and assignment operators.

use super::Checker;
use crate::arithmetic;
use crate::declarations::excerpt;
use crate::diagnostic::{Checked, Stop, error, unsupported};
use crate::syntax::{Kind, Node, literal};
use crate::typed::{Constant, ExprId, ExprKind, Operator, Ty, promoted};
use adlc_ir::{Op, Pos, Prim};

impl<'t> Checker<'t, '_> {
    /// `postfix` is a `++` or `--` after the operand: the grammar reads `-x++` as `(-x)++`.
    pub(super) fn unary(&mut self, node: Node<'t>, postfix: Option<Node<'t>>) -> Checked<ExprId> {
        let [token, operand] = node.parts();
        let operand = match (postfix, token.kind(), operand.kind()) {
            (Some(step), ..) => self.nested(node.pos(), |checker| checker.stepped(operand, step, true))?,
            (_, Kind::Operator(Operator::Sub), Kind::Integer) => {
                self.constant(literal::integer(operand, true)?, node.pos())
            }
            _ => self.value(operand)?,
        };
        let ty = self.ty(operand);
        let (op, prim) = match (token.kind(), ty.number().map(|prim| promoted(prim, prim))) {
            (Kind::Not, _) if ty == Ty::BOOLEAN => (Op::Not, Prim::Bool),
            (Kind::Complement, Some(prim)) if prim.is_int() => (Op::Not, prim),
            (Kind::Operator(Operator::Sub), Some(prim)) => (Op::Neg, prim),
            (Kind::Operator(_), Some(prim)) => return Ok(self.convert(operand, prim)),
            _ => return error(node.pos(), format!("`{}` does not apply to `{ty}`", token.text())),
        };
        let operand = self.convert(operand, prim);
        let folded = self.fold(&[operand], prim, |f, args| arithmetic::primitive(f, op, args, prim));
        let kind = folded.unwrap_or_else(|| ExprKind::Primitive(op, self.argument_list(&[operand])));
        Ok(self.expr(kind, Ty::Prim(prim), node.pos()))
    }

    pub(super) fn binary(&mut self, node: Node<'t>) -> Checked<ExprId> {
        let [left, token, right] = node.parts();
        let Kind::Operator(operator) = token.kind() else {
            return self.short_circuit(token.kind() == Kind::OrElse, left, right, token.pos());
        };
        let (left, right) = (self.value(left)?, self.value(right)?);
        let is_array = matches!(self.ty(left), Ty::Array(_));
        if is_array && self.ty(left) == self.ty(right) && matches!(operator, Operator::Eq | Operator::Ne) {
            return Ok(self.expr(ExprKind::Binary(operator, left, right), Ty::BOOLEAN, token.pos()));
        }
        let prim = self.working_type(operator, left, right, token)?;
        let (left, right) = (self.convert(left, prim), self.convert(right, prim));
        Ok(self.operation(operator, left, right, prim, token.pos()))
    }

    /// An operator on two operands of type `prim`.
    pub(super) fn operation(
        &mut self,
        operator: Operator,
        left: ExprId,
        right: ExprId,
        prim: Prim,
        pos: Pos,
    ) -> ExprId {
        let result = if operator.compares() { Prim::Bool } else { prim };
        let faults = operator.divides() && prim.is_int() && self.body.known(right).is_none_or(|value| value.bits == 0);
        let folded = (!faults).then(|| {
            self.fold(&[left, right], result, |f, args| match (f.as_float(args[0]), f.as_float(args[1])) {
                (Some(left), Some(right)) if operator == Operator::Rem => f.float(prim.value_type(), left % right),
                _ => arithmetic::binary(f, operator, args[0], args[1]),
            })
        });
        self.expr(folded.flatten().unwrap_or(ExprKind::Binary(operator, left, right)), Ty::Prim(result), pos)
    }

    /// The type to which both operands are converted. A shift's distance loses no bit that counts by it.
    fn working_type(&self, operator: Operator, left: ExprId, right: ExprId, token: Node) -> Checked<Prim> {
        use Operator::{And, Eq, Ne, Or, Sar, Shl, Shr, Xor};
        let (left, right) = (self.ty(left), self.ty(right));
        let prim = match (operator, left.number().zip(right.number())) {
            (And | Or | Xor | Eq | Ne, None) => (left == Ty::BOOLEAN && right == Ty::BOOLEAN).then_some(Prim::Bool),
            (And | Or | Xor | Shl | Sar | Shr, Some((left, right))) if left.is_float() || right.is_float() => None,
            (Shl | Sar | Shr, Some((left, _))) => Some(promoted(left, left)),
            (_, numbers) => numbers.map(|(left, right)| promoted(left, right)),
        };
        prim.map_or_else(
            || error(token.pos(), format!("`{}` does not apply to `{left}` and `{right}`", token.text())),
            Ok,
        )
    }

    fn short_circuit(&mut self, stops_on: bool, left: Node<'t>, right: Node<'t>, pos: Pos) -> Checked<ExprId> {
        let left = self.assigned(left, Ty::BOOLEAN)?;
        let right = self.assigned(right, Ty::BOOLEAN)?;
        let operator = if stops_on { Operator::Or } else { Operator::And };
        let folded = self.fold(&[left, right], Prim::Bool, |f, args| arithmetic::binary(f, operator, args[0], args[1]));
        Ok(self.expr(folded.unwrap_or(ExprKind::ShortCircuit { stops_on, left, right }), Ty::BOOLEAN, pos))
    }

    pub(super) fn assignment(&mut self, node: Node<'t>) -> Checked<ExprId> {
        let [place, token, value] = node.parts();
        let place = self.place(place)?;
        let Kind::Compound(operator) = token.kind() else {
            let value = self.assigned(value, self.ty(place))?;
            return Ok(self.expr(ExprKind::Assign { place, value }, self.ty(place), node.pos()));
        };
        let operand = self.value(value)?;
        self.update(place, operator, operand, token, false)
    }

    pub(super) fn step(&mut self, node: Node<'t>) -> Checked<ExprId> {
        match node.parts() {
            [token, place] if matches!(token.kind(), Kind::Step(_)) => self.stepped(place, token, false),
            [place, token] => self.stepped(place, token, true),
        }
    }

    fn stepped(&mut self, place: Node<'t>, token: Node<'t>, is_postfix: bool) -> Checked<ExprId> {
        if is_postfix && place.kind() == Kind::Unary {
            return self.unary(place, Some(token));
        }
        let place = self.place(place)?;
        if self.ty(place).number().is_none() {
            return error(token.pos(), format!("`{}` does not apply to `{}`", token.text(), self.ty(place)));
        }
        let operator = if token.kind() == Kind::Step(Operator::Add) { Operator::Add } else { Operator::Sub };
        let one = self.constant(Constant::int(1), token.pos());
        self.update(place, operator, one, token, is_postfix)
    }

    fn update(
        &mut self,
        place: ExprId,
        operator: Operator,
        operand: ExprId,
        token: Node,
        yields_old: bool,
    ) -> Checked<ExprId> {
        let prim = self.working_type(operator, place, operand, token)?;
        let operand = self.convert(operand, prim);
        Ok(self.expr(ExprKind::Update { place, operator, operand, yields_old }, self.ty(place), token.pos()))
    }

    /// A variable or an array's element, about to be written.
    fn place(&mut self, node: Node<'t>) -> Checked<ExprId> {
        let node = node.without_parentheses();
        let variable = (node.kind() == Kind::Identifier).then(|| self.variables.get(node.text()).copied()).flatten();
        match (node.kind(), variable) {
            (_, Some(variable)) if !variable.is_read_only => Ok(self.written(variable.local, node.pos())),
            (Kind::ArrayAccess, _) => self.expression(node),
            (Kind::Identifier | Kind::FieldAccess, _) => match self.expression(node) {
                Err(Stop::Unsupported(_)) => unsupported(node.pos(), "it writes to a field"),
                checked => checked.and_then(|_| error(node.pos(), format!("`{}` is final", excerpt(node)))),
            },
            _ => error(node.pos(), "only a variable or an array's element can be assigned"),
        }
    }
}
