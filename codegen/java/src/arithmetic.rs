//! Java's operators as IR nodes. The checker folds constants with these, and the lowering builds code.

use crate::typed::{Constant, Operator};
use adlc_ir::{Builder, Function, Op, Prim, Type, Value};

/// Where nodes are made.
pub(crate) trait Nodes {
    fn ty(&self, value: Value) -> Type;
    fn pure(&mut self, op: Op, ty: Type, args: &[Value]) -> Value;
}

impl Nodes for Function {
    fn ty(&self, value: Value) -> Type {
        Function::ty(self, value)
    }

    fn pure(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        Function::pure(self, op, ty, args)
    }
}

impl Nodes for Builder {
    fn ty(&self, value: Value) -> Type {
        Builder::ty(self, value)
    }

    fn pure(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        match (op, args) {
            (Op::Div | Op::Rem | Op::DivU | Op::RemU, &[dividend, divisor]) => self.divide(op, dividend, divisor),
            _ => Builder::pure(self, op, ty, args),
        }
    }
}

pub(crate) fn constant(f: &mut Function, constant: Constant) -> Value {
    f.int(constant.prim.value_type(), constant.bits)
}

pub(crate) fn as_constant(f: &Function, value: Value, prim: Prim) -> Option<Constant> {
    let bits = f.as_int(value)?;
    Some(Constant { prim, bits: if prim == Prim::F32 { bits & 0xffff_ffff } else { bits } })
}

/// A cast between numbers.
pub(crate) fn convert(f: &mut impl Nodes, value: Value, to: Prim) -> Value {
    let (from, wide) = (f.ty(value), to.value_type());
    let op = match (from.is_float(), wide.is_float()) {
        _ if from == wide => None,
        (true, true) => Some(Op::FloatCast),
        (true, false) => Some(Op::FloatToInt),
        (false, true) => Some(Op::IntToFloat),
        (false, false) => Some(if wide == Type::I64 { Op::SExt } else { Op::Trunc }),
    };
    let value = op.map_or(value, |op| f.pure(op, wide, &[value]));
    if to.memory_type() == wide || to == Prim::Bool {
        return value;
    }
    let narrow = f.pure(Op::Trunc, to.memory_type(), &[value]);
    f.pure(if to.is_unsigned() { Op::ZExt } else { Op::SExt }, wide, &[narrow])
}

pub(crate) fn binary(f: &mut impl Nodes, operator: Operator, left: Value, right: Value) -> Value {
    let ty = f.ty(left);
    let op = match operator {
        Operator::Eq if ty == Type::BOOL => {
            let differ = f.pure(Op::Xor, ty, &[left, right]);
            return f.pure(Op::Not, ty, &[differ]);
        }
        Operator::Ne if ty == Type::BOOL => Op::Xor,
        Operator::Gt => return binary(f, Operator::Lt, right, left),
        Operator::Ge => return binary(f, Operator::Le, right, left),
        Operator::Add => Op::Add,
        Operator::Sub => Op::Sub,
        Operator::Mul => Op::Mul,
        Operator::Div => Op::Div,
        Operator::Rem => Op::Rem,
        Operator::And => Op::And,
        Operator::Or => Op::Or,
        Operator::Xor => Op::Xor,
        Operator::Shl => Op::Shl,
        Operator::Sar => Op::Sar,
        Operator::Shr => Op::Shr,
        Operator::Eq => Op::Eq,
        Operator::Ne => Op::Ne,
        Operator::Lt => Op::Lt,
        Operator::Le => Op::Le,
    };
    f.pure(op, if operator.compares() { Type::BOOL } else { ty }, &[left, right])
}

/// A unary operator or a library method that is one IR operator.
pub(crate) fn primitive(f: &mut impl Nodes, op: Op, args: &[Value], result: Prim) -> Value {
    let ty = f.ty(args[0]);
    if op == Op::Bitcast {
        return f.pure(op, result.value_type(), args);
    }
    let value = f.pure(op, ty, args);
    // A `long` has its bits counted in an `int`.
    if ty == result.value_type() { value } else { convert(f, value, result) }
}

/// Whether a library method's operator faults when its second operand is zero.
pub(crate) fn divides(op: Op) -> bool {
    matches!(op, Op::DivU | Op::RemU)
}
