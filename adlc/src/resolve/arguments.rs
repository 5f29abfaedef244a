//! The arguments of an instruction in an `ins_encode`: operands, ties, integers, addresses and modifiers.

use super::Resolver;
use super::instruct::Fork;
use super::scope::Resolved;
use crate::backend::Arg;
use crate::diagnostic::Diagnostic;
use crate::model::{self, BinaryOp, Interface, Usage};
use crate::syntax::ast::{self, Expr, ExprKind, Name};

impl<'a> Resolver<'_, 'a> {
    fn param_named(&self, fork: &Fork<'_, '_, 'a>, name: &Name) -> Resolved<Option<usize>> {
        self.reader(fork.shape.row, &fork.shape.leaves).leaf_named(name)
    }

    pub(super) fn interface_of(&self, fork: &Fork<'_, '_, 'a>, param: usize) -> Interface {
        self.operands[fork.params[param].operand].interface
    }

    /// The register parameter that an expression names, if it names one.
    fn as_register(&self, fork: &Fork<'_, '_, 'a>, expr: &Expr) -> Resolved<Option<usize>> {
        let param = expr.as_name().map_or(Ok(None), |name| self.param_named(fork, name))?;
        Ok(param.filter(|&param| self.interface_of(fork, param).class().is_some()))
    }

    /// A parameter, perhaps with a view.
    fn viewed(&self, fork: &Fork<'_, '_, 'a>, expr: &Expr) -> Resolved<(usize, Option<String>)> {
        let (inner, view) = match &expr.kind {
            ExprKind::View(inner, view) => (&**inner, Some(self.scope.name(view, fork.shape.row)?.into_owned())),
            _ => (expr, None),
        };
        let Some(name) = inner.as_name() else {
            return self.scope.error("invalid-encoding", inner.span, "expected an operand");
        };
        let names = fork.shape.leaves.iter().map(|leaf| leaf.name);
        let param =
            self.param_named(fork, name)?.ok_or_else(|| self.scope.unknown("operand", &name.text, name.span, names))?;
        Ok((param, view))
    }

    pub(super) fn argument(&self, fork: &Fork<'_, '_, 'a>, expr: &Expr) -> Resolved<Arg> {
        match &expr.kind {
            ExprKind::Tie(written, input) => {
                let ((operand, view), (input, _)) = (self.viewed(fork, written)?, self.viewed(fork, input)?);
                let is_written = matches!(fork.params[operand].usage, Usage::Result | Usage::Temp);
                let class = |param| {
                    self.interface_of(fork, param).class().map(|class| &self.machine.registers.classes[class].members)
                };
                let overlap = class(operand)
                    .zip(class(input))
                    .is_some_and(|(a, b)| a.iter().any(|register| b.contains(register)));
                if !is_written || fork.params[input].usage != Usage::Input || !overlap {
                    let error =
                        Diagnostic::error("invalid-encoding", expr.span, "these operands cannot share a register");
                    return Err(self
                        .scope
                        .report(error.help("tie the result or a temporary to an input register of its kind")));
                }
                Ok(Arg::Operand { operand, view, tied: Some(input) })
            }
            ExprKind::Address(sum) => self.address(fork, sum),
            ExprKind::Call(name, args) if name.text != "log2" && args.len() == 1 => {
                let (operand, _) = self.viewed(fork, &args[0])?;
                Ok(Arg::Modifier { name: self.scope.name(name, fork.shape.row)?.into_owned(), operand })
            }
            ExprKind::View(..) | ExprKind::Path(_) if !self.is_named_integer(fork, expr)? => {
                let (operand, view) = self.viewed(fork, expr)?;
                Ok(match self.interface_of(fork, operand) {
                    Interface::Constant { .. } => Arg::Integer(model::Expr::Operand(operand)),
                    _ => Arg::Operand { operand, view, tied: None },
                })
            }
            _ => self.constant_expression(fork, expr).map(Arg::Integer),
        }
    }

    fn is_named_integer(&self, fork: &Fork<'_, '_, 'a>, expr: &Expr) -> Resolved<bool> {
        let Some(name) = expr.as_name() else { return Ok(false) };
        Ok(self.param_named(fork, name)?.is_none() && self.scope.named_integer(&name.text, fork.shape.row)?.is_some())
    }

    fn constant_expression(&self, fork: &Fork<'_, '_, 'a>, expr: &Expr) -> Resolved<model::Expr> {
        self.scope.expression(expr, fork.shape.row, &|name| match self.param_named(fork, name)? {
            Some(param) if !matches!(self.interface_of(fork, param), Interface::Constant { .. }) => {
                self.scope.error("invalid-encoding", name.span, format!("`{name}` is not a constant"))
            }
            param => Ok(param),
        })
    }

    fn address(&self, fork: &Fork<'_, '_, 'a>, sum: &Expr) -> Resolved<Arg> {
        let (mut base, mut index, mut displacement) = (None, None, model::Expr::Int(0));
        let mut terms = vec![(sum, BinaryOp::Add)];
        while let Some((term, sign)) = terms.pop() {
            let (register, factor) = match &term.kind {
                ExprKind::Binary(op @ (ast::BinaryOp::Add | ast::BinaryOp::Sub), left, right)
                    if sign == BinaryOp::Add =>
                {
                    let sign = if *op == ast::BinaryOp::Add { BinaryOp::Add } else { BinaryOp::Sub };
                    terms.extend([(&**right, sign), (&**left, BinaryOp::Add)]);
                    continue;
                }
                ExprKind::Binary(ast::BinaryOp::Mul, left, right) => (self.as_register(fork, left)?, Some(right)),
                _ => (self.as_register(fork, term)?, None),
            };
            match (register, factor) {
                (None, _) => {
                    displacement = match (displacement, self.constant_expression(fork, term)?) {
                        (model::Expr::Int(0), term) if sign == BinaryOp::Add => term,
                        (model::Expr::Int(sum), model::Expr::Int(term)) => {
                            model::Expr::Int(sign.apply(sum, term).unwrap_or(0))
                        }
                        (sum, term) => model::Expr::Binary(sign, Box::new(sum), Box::new(term)),
                    };
                }
                (Some(_), None) if sign == BinaryOp::Add && base.is_none() => base = register,
                (Some(register), _) if sign == BinaryOp::Add && index.is_none() => {
                    index = Some((
                        register,
                        factor.map_or(Ok(model::Expr::Int(1)), |factor| self.constant_expression(fork, factor))?,
                    ));
                }
                _ => {
                    return self.scope.error(
                        "invalid-encoding",
                        term.span,
                        "an address is `base + index * scale + constant`",
                    );
                }
            }
        }
        Ok(Arg::Address { base, index, displacement })
    }
}
