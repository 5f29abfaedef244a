//! Names and expressions, with a family's columns put in.

use std::borrow::Cow;

use super::family::{Row, Value, with_arguments};
use super::scope::{Resolved, Scope, all};
use crate::model::{self, BinaryOp, UnaryOp};
use crate::source::Span;
use crate::syntax::ast::{self, Expr, ExprKind, Name, Path};

/// The longest name, with its columns and arguments put in.
pub(super) const MAX_NAME: usize = 1024;

/// Finds the constant operand that a name stands for, if it stands for an operand at all.
pub(super) type Operands<'f> = &'f dyn Fn(&Name) -> Resolved<Option<usize>>;

impl Scope<'_> {
    /// A name with each `{column}` replaced.
    pub(super) fn interpolate<'n>(&self, name: &'n Name, row: &Row<'_>) -> Resolved<Cow<'n, str>> {
        let Some((start, rest)) = name.text.split_once('{') else { return Ok(Cow::Borrowed(&name.text)) };
        let mut text = start.to_owned();
        for piece in rest.split('{') {
            let (column, after) = piece.split_once('}').unwrap_or((piece, ""));
            match row.cell(column).map(|cell| &cell.value) {
                Some(Value::Word(word)) => text.push_str(word),
                Some(Value::Int(value)) => text.push_str(&value.to_string()),
                None => {
                    return Err(self.unknown("column", column, name.span, row.cells.iter().map(|cell| cell.column)));
                }
            }
            text.push_str(after);
            self.at_most(text.len(), MAX_NAME, "bytes in a name", name.span)?;
        }
        Ok(Cow::Owned(text))
    }

    /// What a name spells: the cell, if it is a column, and otherwise itself with each `{column}` replaced.
    pub fn name<'n>(&self, name: &'n Name, row: &'n Row<'_>) -> Resolved<Cow<'n, str>> {
        match row.cell(&name.text).map(|cell| &cell.value) {
            Some(Value::Word(word)) => Ok(Cow::Borrowed(word)),
            Some(Value::Int(value)) => Ok(Cow::Owned(value.to_string())),
            None => self.interpolate(name, row),
        }
    }

    /// What an expression spells, if it is a name without arguments.
    pub(crate) fn word<'n>(&self, expr: &'n Expr, row: &'n Row<'_>) -> Resolved<Cow<'n, str>> {
        match expr.as_name() {
            Some(name) => self.name(name, row),
            None => self.error("invalid-expression", expr.span, "expected a name"),
        }
    }

    /// The member that a path names, such as `vec<i32,256>`.
    pub(super) fn path<'n>(&self, path: &'n Path, row: &'n Row<'_>) -> Resolved<Cow<'n, str>> {
        let name = self.name(&path.name, row)?;
        if path.args.is_empty() {
            return Ok(name);
        }
        let text = with_arguments(&name, all(path.args.iter().map(|arg| self.value(arg, row)))?);
        self.at_most(text.len(), MAX_NAME, "bytes in a name", path.span)?;
        Ok(Cow::Owned(text))
    }

    /// A cell that `path` uses and whose word stands nowhere else. If the path names nothing, the cell is the likely
    /// mistake, and blaming it gives one error however many families use its table.
    pub(super) fn stray_cell(&self, path: &Path, row: &Row<'_>) -> Option<Span> {
        let own = row.cell(&path.name.text).filter(|cell| match &cell.value {
            Value::Word(word) => self.words.get(word.as_ref()) == Some(&1),
            Value::Int(_) => false,
        });
        own.map(|cell| cell.span).or_else(|| {
            path.args.iter().find_map(|arg| match &arg.kind {
                ExprKind::Path(inner) => self.stray_cell(inner, row),
                _ => None,
            })
        })
    }

    /// The integer that a name stands for, as a column or an `int_def`.
    pub(super) fn named_integer(&self, name: &str, row: &Row<'_>) -> Resolved<Option<i64>> {
        match (row.cell(name).map(|cell| &cell.value), self.integers.get(name)) {
            (Some(Value::Int(value)), _) => Ok(Some(*value)),
            (None, Some(&(value, declaration))) => {
                self.mark_used(declaration);
                value.map(Some)
            }
            _ => Ok(None),
        }
    }

    /// An integer or a word.
    pub(super) fn value(&self, expr: &Expr, row: &Row<'_>) -> Resolved<Value> {
        match &expr.kind {
            ExprKind::String(text) => Ok(Value::Word(text.as_str().into())),
            ExprKind::Path(path) if path.args.is_empty() => match row.cell(&path.name.text) {
                Some(cell) => Ok(cell.value.clone()),
                None => {
                    let word = self.interpolate(&path.name, row)?;
                    Ok(self.named_integer(&word, row)?.map_or_else(|| Value::Word(word.into()), Value::Int))
                }
            },
            ExprKind::Path(path) => Ok(Value::Word(self.path(path, row)?.into())),
            ExprKind::Conditional(condition, then, otherwise) => {
                self.value(if self.integer(condition, row)? != 0 { then } else { otherwise }, row)
            }
            _ => self.integer(expr, row).map(Value::Int),
        }
    }

    /// The value of an integer expression.
    pub fn integer(&self, expr: &Expr, row: &Row<'_>) -> Resolved<i64> {
        match self.expression(expr, row, &|_| Ok(None))? {
            model::Expr::Int(value) => Ok(value),
            _ => unreachable!("an expression without operands folds"),
        }
    }

    /// The value of an integer expression that must lie in `range`.
    pub(crate) fn bounded<T>(
        &self,
        expr: &Expr,
        row: &Row<'_>,
        what: &str,
        range: std::ops::RangeInclusive<T>,
    ) -> Resolved<T>
    where
        T: TryFrom<i64> + PartialOrd + std::fmt::Display,
    {
        let value = self.integer(expr, row)?;
        T::try_from(value).ok().filter(|value| range.contains(value)).ok_or(()).or_else(|()| {
            let message = format!("{what} must be from {} to {}, not {value}", range.start(), range.end());
            self.error("out-of-range", expr.span, message)
        })
    }

    /// An integer expression that may name constant operands, folded as far as it goes.
    pub(super) fn expression(&self, expr: &Expr, row: &Row<'_>, operands: Operands<'_>) -> Resolved<model::Expr> {
        use model::Expr::{Binary, Choice, Int, Operand, Unary};
        let inner = |expr| self.expression(expr, row, operands);
        let folded = |value: Option<i64>| match value {
            Some(value) => Ok(Int(value)),
            None => self.error("invalid-expression", expr.span, "this expression has no value"),
        };
        let unary = |op: UnaryOp, operand| match inner(operand)? {
            Int(value) => folded(op.apply(value)),
            operand => Ok(Unary(op, Box::new(operand))),
        };
        match &expr.kind {
            ExprKind::Integer(value) => Ok(Int(*value)),
            ExprKind::Path(path) if path.args.is_empty() => match operands(&path.name)? {
                Some(operand) => Ok(Operand(operand)),
                None => self.integer_named(&path.name, row).map(Int),
            },
            ExprKind::Call(function, args) => match (function.text.as_str(), args.as_slice()) {
                ("log2", [operand]) => unary(UnaryOp::Log2, operand),
                ("log2", _) => self.error("invalid-expression", expr.span, "`log2` takes 1 argument"),
                (name, _) => Err(self.unknown("function", name, function.span, ["log2"])),
            },
            ExprKind::Unary(ast::UnaryOp::Neg, operand) => unary(UnaryOp::Neg, operand),
            ExprKind::Unary(ast::UnaryOp::Not, operand) => unary(UnaryOp::Not, operand),
            ExprKind::Unary(ast::UnaryOp::Complement, operand) => unary(UnaryOp::BitNot, operand),
            ExprKind::Binary(op, left, right) => {
                let op = binary_op(*op);
                if matches!(op, BinaryOp::Eq | BinaryOp::Ne)
                    && let Some(equal) = self.same_word([left, right], row, operands)?
                {
                    return Ok(Int(i64::from(equal == (op == BinaryOp::Eq))));
                }
                let left = inner(left)?;
                match (op, &left) {
                    (BinaryOp::And, Int(0)) => return Ok(Int(0)),
                    (BinaryOp::Or, Int(value)) if *value != 0 => return Ok(Int(1)),
                    _ => {}
                }
                match (left, inner(right)?) {
                    (Int(left), Int(right)) => folded(op.apply(left, right)),
                    (left, right) => Ok(Binary(op, Box::new(left), Box::new(right))),
                }
            }
            ExprKind::Conditional(condition, then, otherwise) => match inner(condition)? {
                Int(0) => inner(otherwise),
                Int(_) => inner(then),
                condition => Ok(Choice(Box::new([condition, inner(then)?, inner(otherwise)?]))),
            },
            ExprKind::Number(text) => {
                self.error("invalid-expression", expr.span, format!("`{text}` is not an integer of 64 bits"))
            }
            _ => self.error("invalid-expression", expr.span, "expected an integer"),
        }
    }

    fn integer_named(&self, name: &Name, row: &Row<'_>) -> Resolved<i64> {
        let text = self.interpolate(name, row)?;
        match (self.named_integer(&text, row)?, row.cell(&text)) {
            (Some(value), _) => Ok(value),
            (None, Some(cell)) => {
                let message = format!("expected an integer, but the column `{name}` holds `{}`", cell.value);
                self.error("invalid-expression", name.span, message)
            }
            (None, None) => {
                let known = row.cells.iter().map(|cell| cell.column).chain(self.integers.keys().copied());
                Err(self.unknown("constant", &text, name.span, known))
            }
        }
    }

    /// Whether the sides of a comparison are equal, if they are names or strings and one is a word.
    fn same_word(&self, sides: [&Expr; 2], row: &Row<'_>, operands: Operands<'_>) -> Resolved<Option<bool>> {
        let mut values = Vec::with_capacity(2);
        for side in sides {
            match &side.kind {
                ExprKind::Path(path) if operands(&path.name)?.is_none() => {}
                ExprKind::String(_) => {}
                _ => return Ok(None),
            }
            let value = self.value(side, row)?;
            // A word that no cell holds would make the comparison the same in every row.
            if let (Value::Word(word), Some(name)) = (&value, side.as_name())
                && !self.words.contains_key(word.as_ref())
            {
                let known = row.cells.iter().map(|cell| cell.column).chain(self.words.keys().map(String::as_str));
                return Err(self.unknown("name", word, name.span, known));
            }
            values.push(value);
        }
        Ok(Some(values[0] == values[1]))
    }
}

fn binary_op(op: ast::BinaryOp) -> BinaryOp {
    macro_rules! same_names {
        ($($name:ident)*) => { match op { $(ast::BinaryOp::$name => BinaryOp::$name,)* } };
    }
    same_names!(Add Sub Mul Div Rem Shl Shr BitAnd BitOr BitXor And Or Eq Ne Lt Le Gt Ge)
}
