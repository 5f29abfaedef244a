//! Expressions, in Java's order: operands from left to right, and each check just before the access that needs it.

use super::{Frame, Lowered, Operand};
use crate::arithmetic;
use crate::limits::with_stack;
use crate::typed::{Expr, ExprId, ExprKind, Operator, Ty};
use adlc_ir::{Array, Op, Pos, Prim, Value};
use smallvec::SmallVec;

/// The left side of an assignment, evaluated but not yet checked.
#[derive(Clone, Copy)]
enum Place {
    Variable(super::Slot),
    Element(Array, Value, Pos),
}

impl Operand {
    fn scalar(self) -> Value {
        let Operand::Scalar(value) = self else { unreachable!("the checker found a primitive here") };
        value
    }
}

impl Frame<'_, '_> {
    pub(super) fn scalar(&mut self, id: ExprId) -> Lowered<Value> {
        self.operand(id).map(Operand::scalar)
    }

    fn array(&mut self, id: ExprId) -> Lowered<Array> {
        let Operand::Array(array) = self.operand(id)? else { unreachable!("the checker found an array here") };
        Ok(array)
    }

    pub(super) fn operand(&mut self, id: ExprId) -> Lowered<Operand> {
        let expr = &self.body[id];
        match expr.kind {
            ExprKind::Const(value) | ExprKind::Known(value) => {
                Ok(Operand::Scalar(self.at(expr.pos).int(value.prim.value_type(), value.bits)))
            }
            ExprKind::Local(local) => Ok(self.get(self.slots[local.0 as usize])),
            _ => with_stack(|| self.compound(id)),
        }
    }

    fn compound(&mut self, id: ExprId) -> Lowered<Operand> {
        let body = self.body;
        let Expr { ref kind, ty, pos, .. } = body[id];
        let prim = ty.prim().unwrap_or(Prim::I32);
        Ok(Operand::Scalar(match *kind {
            ExprKind::Const(_) | ExprKind::Known(_) | ExprKind::Local(_) => return self.operand(id),
            ExprKind::Table(ref elements) => {
                let (tables, b) = (&mut self.shared.tables, &mut self.shared.b);
                let key = (elements.as_ptr(), prim);
                return Ok(Operand::Array(*tables.entry(key).or_insert_with(|| b.constant_array(prim, elements))));
            }
            ExprKind::Length(array) => self.array(array)?.length,
            ExprKind::Element { .. } => return self.place(id).map(|place| self.read(place)),
            ExprKind::Convert(operand) => {
                let operand = self.scalar(operand)?;
                arithmetic::convert(self.at(pos), operand, prim)
            }
            ExprKind::Binary(operator, left, right) => match (self.operand(left)?, self.operand(right)?) {
                (Operand::Array(left), Operand::Array(right)) => self.compare_arrays(operator, left, right, pos),
                (left, right) => arithmetic::binary(self.at(pos), operator, left.scalar(), right.scalar()),
            },
            ExprKind::Primitive(op, ref args) => {
                let args = body.arguments(args).iter().map(|&arg| self.scalar(arg));
                let args = args.collect::<Lowered<SmallVec<Value, 3>>>()?;
                arithmetic::primitive(self.at(pos), op, &args, prim)
            }
            ExprKind::ShortCircuit { stops_on, left, right } => self.short_circuit(stops_on, left, right, pos)?,
            ExprKind::Conditional { test, then, otherwise } => {
                return self.conditional(test, [then, otherwise], ty, pos);
            }
            ExprKind::Assign { place, value } => {
                let (place, value) = (self.place(place)?, self.operand(value)?);
                self.write(place, value);
                return Ok(value);
            }
            ExprKind::Update { place, operator, operand, yields_old } => {
                let place = self.place(place)?;
                let (old, right) = (self.read(place).scalar(), self.scalar(operand)?);
                let (working, b) = (body[operand].ty.prim().unwrap_or(prim), self.at(pos));
                let left = arithmetic::convert(b, old, working);
                let wide = arithmetic::binary(b, operator, left, right);
                let new = arithmetic::convert(b, wide, prim);
                self.write(place, Operand::Scalar(new));
                if yields_old { old } else { new }
            }
            ExprKind::Call(callee, ref args) => return self.call(callee, body.arguments(args), ty, pos),
            ExprKind::Switch { body, result } => {
                self.statement(body)?;
                return Ok(self.get(self.slots[result.0 as usize]));
            }
        }))
    }

    fn place(&mut self, id: ExprId) -> Lowered<Place> {
        match self.body[id].kind {
            ExprKind::Local(local) => Ok(Place::Variable(self.slots[local.0 as usize])),
            ExprKind::Element { array, index } => {
                Ok(Place::Element(self.array(array)?, self.scalar(index)?, self.body[id].pos))
            }
            _ => unreachable!("the checker lets nothing else be assigned"),
        }
    }

    fn read(&mut self, place: Place) -> Operand {
        match place {
            Place::Variable(slot) => self.get(slot),
            Place::Element(array, index, pos) => Operand::Scalar(self.at(pos).load(array, index)),
        }
    }

    fn write(&mut self, place: Place, value: Operand) {
        match place {
            Place::Variable(slot) => self.set(slot, value),
            Place::Element(array, index, pos) => self.at(pos).store(array, index, value.scalar()),
        }
    }

    /// Two arrays are one if they start and end together.
    fn compare_arrays(&mut self, operator: Operator, left: Array, right: Array, pos: Pos) -> Value {
        let b = self.at(pos);
        let bases = arithmetic::binary(b, operator, left.base, right.base);
        let lengths = arithmetic::binary(b, operator, left.length, right.length);
        b.binary(if operator == Operator::Eq { Op::And } else { Op::Or }, bases, lengths)
    }

    fn short_circuit(&mut self, stops_on: bool, left: ExprId, right: ExprId, pos: Pos) -> Lowered<Value> {
        let left = self.scalar(left)?;
        if self.body[right].is_pure {
            let right = self.scalar(right)?;
            return Ok(self.at(pos).binary(if stops_on { Op::Or } else { Op::And }, left, right));
        }
        let b = self.at(pos);
        let stopped = b.bool(stops_on);
        let result = b.declare(stopped);
        let goes_on = if stops_on { b.unary(Op::Not, left) } else { left };
        b.begin_if(goes_on);
        let right = self.scalar(right)?;
        let b = self.at(pos);
        b.set(result, right);
        b.end();
        Ok(b.get(result))
    }

    fn conditional(&mut self, test: ExprId, [then, otherwise]: [ExprId; 2], ty: Ty, pos: Pos) -> Lowered<Operand> {
        let test = self.scalar(test)?;
        if matches!(ty, Ty::Prim(_)) && self.body[then].is_pure && self.body[otherwise].is_pure {
            let (then, otherwise) = (self.scalar(then)?, self.scalar(otherwise)?);
            return Ok(Operand::Scalar(self.at(pos).select(test, then, otherwise)));
        }
        let result = self.new_slot(ty, None);
        self.at(pos).begin_if(test);
        self.operand(then).map(|value| self.set(result, value))?;
        self.at(pos).begin_else();
        self.operand(otherwise).map(|value| self.set(result, value))?;
        self.at(pos).end();
        Ok(self.get(result))
    }
}
