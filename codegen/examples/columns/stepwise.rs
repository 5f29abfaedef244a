//! The same query in plain Rust, as a column engine without a compiler runs it: one operator at a time, over
//! batches that stay in the first-level cache. Each operator's loop is one that rustc vectorises.

use std::ops::Range;

use adlc_codegen::dynamic::BinaryOp;

use super::query::Expr;

const BATCH_ROWS: usize = 1024;

enum Operand<'a> {
    Number(i32),
    Column(&'a [i32]),
    Computed(Vec<i32>),
}

impl Operand<'_> {
    fn rows(&self) -> Result<&[i32], i32> {
        match self {
            Operand::Number(number) => Err(*number),
            Operand::Column(rows) => Ok(rows),
            Operand::Computed(rows) => Ok(rows),
        }
    }
}

struct Batch<'a> {
    columns: &'a [Vec<i32>],
    rows: Range<usize>,
    spare_buffers: Vec<Vec<i32>>,
}

/// The query must be one that the compiled kernel has run without a fault.
pub fn sum(term: &Expr, filter: &Expr, columns: &[Vec<i32>]) -> i64 {
    let mut batch = Batch { columns, rows: 0..0, spare_buffers: Vec::new() };
    let mut sum = 0;
    for start in (0..columns[0].len()).step_by(BATCH_ROWS) {
        batch.rows = start..columns[0].len().min(start + BATCH_ROWS);
        let operands = [batch.evaluate(term), batch.evaluate(filter)];
        let kept = batch.apply(operands, |term, is_kept| term & -is_kept);
        sum += kept.iter().map(|&term| i64::from(term)).sum::<i64>();
        batch.spare_buffers.push(kept);
    }
    sum
}

impl<'a> Batch<'a> {
    fn evaluate(&mut self, expr: &Expr) -> Operand<'a> {
        let (op, operands) = match expr {
            Expr::Number(number) => return Operand::Number(*number),
            Expr::Column(index) => return Operand::Column(&self.columns[*index][self.rows.clone()]),
            Expr::Binary { op, operands, .. } => (op, operands.each_ref().map(|operand| self.evaluate(operand))),
        };
        Operand::Computed(match op {
            BinaryOp::Add => self.apply(operands, i32::wrapping_add),
            BinaryOp::Sub => self.apply(operands, i32::wrapping_sub),
            BinaryOp::Mul => self.apply(operands, i32::wrapping_mul),
            BinaryOp::Div => self.apply(operands, i32::wrapping_div),
            BinaryOp::Rem => self.apply(operands, i32::wrapping_rem),
            BinaryOp::And => self.apply(operands, |a, b| a & b),
            BinaryOp::Or => self.apply(operands, |a, b| a | b),
            BinaryOp::Eq => self.apply(operands, |a, b| (a == b).into()),
            BinaryOp::Ne => self.apply(operands, |a, b| (a != b).into()),
            BinaryOp::Lt => self.apply(operands, |a, b| (a < b).into()),
            BinaryOp::Le => self.apply(operands, |a, b| (a <= b).into()),
            BinaryOp::Gt => self.apply(operands, |a, b| (a > b).into()),
            BinaryOp::Ge => self.apply(operands, |a, b| (a >= b).into()),
            _ => unreachable!("queries have no {op:?}"),
        })
    }

    fn apply(&mut self, operands: [Operand; 2], op: impl Fn(i32, i32) -> i32) -> Vec<i32> {
        let mut result = self.spare_buffers.pop().unwrap_or_default();
        result.clear();
        match operands.each_ref().map(Operand::rows) {
            [Ok(left), Ok(right)] => result.extend(left.iter().zip(right).map(|(&a, &b)| op(a, b))),
            [Ok(left), Err(b)] => result.extend(left.iter().map(|&a| op(a, b))),
            [Err(a), Ok(right)] => result.extend(right.iter().map(|&b| op(a, b))),
            [Err(a), Err(b)] => result.resize(self.rows.len(), op(a, b)),
        }
        for operand in operands {
            if let Operand::Computed(buffer) = operand {
                self.spare_buffers.push(buffer);
            }
        }
        result
    }
}
