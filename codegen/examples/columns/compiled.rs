//! A query as one compiled loop.

use adlc_codegen::dynamic::{Access, Arg, BinaryOp, Builder, Kernel, Pos, Prim, Scalar, Value};
use adlc_codegen::{BuildError, CallError};

use super::query::Expr;

/// A kernel that takes every column, and sums `term` over the rows where `filter` holds.
pub fn compile(term: &Expr, filter: &Expr, names: &[&str]) -> Result<Kernel, BuildError> {
    let mut b = Builder::new("query", Some(Prim::I64));
    let columns: Vec<_> = names.iter().map(|name| b.array(name, Prim::I32, Access::Read)).collect();
    let (zero, rows, nothing) = (b.constant(0), b.length(columns[0]), b.constant(0_i64));
    let sum = b.variable(nothing);

    let row = b.begin_for(zero, rows);
    let cells: Vec<_> = columns.iter().map(|&column| b.load(column, row)).collect();
    let (term, is_kept) = (lower(&mut b, term, &cells, 1), lower(&mut b, filter, &cells, 2));
    b.set_pos(Some(Pos { line: 2, column: 1 }));
    let term = b.cast(term, Prim::I32);
    let kept = b.select(is_kept, term, zero);
    let kept = b.cast(kept, Prim::I64);
    b.update(sum, BinaryOp::Add, kept);
    b.end();

    let sum = b.get(sum);
    b.ret(Some(sum));
    b.finish()?.compile()
}

/// Positions are those of the typed text, so a type error or a division by zero points into it.
fn lower(b: &mut Builder, expr: &Expr, cells: &[Value], line: u32) -> Value {
    match expr {
        Expr::Number(number) => b.constant(*number),
        Expr::Column(index) => cells[*index],
        Expr::Binary { op, operands, position } => {
            let [left, right] = operands.each_ref().map(|operand| lower(b, operand, cells, line));
            b.set_pos(Some(Pos { line, column: *position }));
            b.binary(*op, left, right)
        }
    }
}

pub fn sum(kernel: &Kernel, columns: &[Vec<i32>]) -> Result<i64, CallError> {
    let mut args: Vec<Arg> = columns.iter().map(|column| column.as_slice().into()).collect();
    match kernel.call(&mut args)? {
        Some(Scalar::I64(sum)) => Ok(sum),
        other => unreachable!("the kernel returns an i64, not {other:?}"),
    }
}
