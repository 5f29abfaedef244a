//! Reads the clauses of a block.

use super::Dialect;
use super::ast::{BinaryOp, Clause, ClauseKind, Code, Effect, ExpandStep, Expr, ExprKind, Param, UnaryOp};
use super::grammar::{Pair, Parts, Rule};
use super::reader::{Read, Reader};
use crate::source::Span;

/// Clauses whose arguments are not C++ even in HotSpot's dialect.
const NEVER_FOREIGN: [&str; 7] =
    ["constraint", "ins_pipe", "fixed_latency", "instruction_count", "flag", "peepprocedure", "nops"];

impl Reader<'_> {
    pub fn clause(self, pair: Pair) -> Read<Clause> {
        let (rule, span) = (pair.as_rule(), self.span(&pair));
        let mut parts = Parts::of(pair);
        let keyword = match parts.accept(Rule::word) {
            Some(word) => self.name(word),
            None => self.keyword(span),
        };
        let kind = match rule {
            Rule::match_clause => ClauseKind::Match(self.tree(parts.expect(), 0)?),
            Rule::effect_clause => ClauseKind::Effect(parts.map(|effect| self.effect(effect)).collect()),
            Rule::code_clause => ClauseKind::Code(self.block(parts.expect())),
            Rule::format_clause => ClauseKind::Format(self.format(parts, span)),
            Rule::expand_clause => ClauseKind::Expand(parts.map(|step| self.expand_step(step)).collect::<Read<_>>()?),
            Rule::interface_clause => ClauseKind::Interface {
                kind: self.name(parts.expect()),
                fields: parts.map(|field| self.field(field)).collect::<Read<_>>()?,
            },
            Rule::usage => self.usage(parts)?,
            _ => self.attribute(&keyword.text, parts)?,
        };
        Ok(Clause { keyword, kind, span })
    }

    fn attribute(self, keyword: &str, mut parts: Parts) -> Read<ClauseKind> {
        if let Some(value) = parts.accept(Rule::expression) {
            return Ok(ClauseKind::Attribute(vec![self.expression(value, 0)?]));
        }
        let arguments = parts.accept(Rule::arguments);
        if let Some(block) = parts.next() {
            return Ok(ClauseKind::Code(self.block(block)));
        }
        let Some(arguments) = arguments else { return Ok(ClauseKind::Attribute(Vec::new())) };
        let inside = self.inside(&arguments, 1);
        Ok(match keyword {
            "predicate" | "peeppredicate" => ClauseKind::Predicate(self.predicate(inside)),
            "ins_encode" | "postalloc_expand" => ClauseKind::Encode(self.encoding(inside)?),
            _ if NEVER_FOREIGN.contains(&keyword) => ClauseKind::Attribute(self.expression_list(inside)?),
            _ if keyword.starts_with("peep") => ClauseKind::Attribute(vec![self.opaque(inside)]),
            _ => ClauseKind::Attribute(self.arguments(arguments)?),
        })
    }

    /// An interface's fields hold names, numbers and strings in both dialects.
    fn field(mut self, pair: Pair) -> Read<Clause> {
        self.dialect = Dialect::Native;
        self.clause(pair)
    }

    fn predicate(self, span: Span) -> Expr {
        if self.dialect == Dialect::Native
            && let Ok(Ok([test])) = self.expression_list(span).map(<[Expr; 1]>::try_from)
            && is_feature_test(&test)
        {
            return test;
        }
        self.opaque(span)
    }

    fn encoding(self, span: Span) -> Read<Vec<Vec<Expr>>> {
        if self.dialect == Dialect::HotSpot {
            return Ok(vec![self.enc_class_calls(span)?]);
        }
        let (reader, parts) = self.within(Rule::encoding, span)?;
        let alternatives = parts.map(|sequence| reader.expressions(sequence, 0)).collect::<Read<Vec<_>>>()?;
        Ok(if alternatives.is_empty() { vec![Vec::new()] } else { alternatives })
    }

    fn enc_class_calls(self, span: Span) -> Read<Vec<Expr>> {
        let (reader, mut parts) = self.within(Rule::enc_class_calls, span)?;
        let mut calls = Vec::new();
        while let Some(name) = parts.next() {
            let name = reader.name(name);
            let (span, args) = match parts.accept(Rule::arguments) {
                Some(args) => (name.span.to(reader.span(&args)), reader.arguments(args)?),
                None => (name.span, Vec::new()),
            };
            calls.push(Expr { kind: ExprKind::Call(name, args), span });
        }
        Ok(calls)
    }

    fn effect(self, pair: Pair) -> Effect {
        let mut parts = Parts::of(pair);
        Effect { kind: self.name(parts.expect()), operand: parts.next().map(|name| self.name(name)) }
    }

    fn format(self, mut parts: Parts, clause: Span) -> Code {
        if let Some(template) = parts.accept(Rule::template) {
            return self.code_at(self.span(&template));
        }
        let mut text = String::new();
        let strings = parts.map(|string| self.inside(&string, 1)).inspect(|&string| text += self.slice(string));
        let span = strings.reduce(Span::to).unwrap_or(clause);
        Code { text, span }
    }

    fn expand_step(self, pair: Pair) -> Read<ExpandStep> {
        let mut parts = Parts::of(pair);
        let path = self.path(&mut parts)?;
        if let Some(args) = parts.accept(Rule::arguments) {
            return Ok(ExpandStep::Instruct { path, args: self.expression_list(self.inside(&args, 1))? });
        }
        let param = Param { ty: path, name: self.name(parts.expect()) };
        let value = parts.next().map(|block| self.one_value(self.inside(&block, 2))).transpose()?;
        Ok(ExpandStep::Local { param, value })
    }

    fn usage(self, mut parts: Parts) -> Read<ClauseKind> {
        let stage = self.name(parts.expect());
        let count = |pair: Option<Pair>| pair.map(|pair| self.expression(pair, 0)).transpose();
        Ok(match parts.accept(Rule::access).map(Parts::of) {
            Some(mut access) => {
                let writes = access.expect().as_str() == "write";
                ClauseKind::OperandStage { stage, writes, extra: count(access.next())? }
            }
            None => ClauseKind::ResourceUse { stage, cycles: count(parts.next())? },
        })
    }
}

fn is_feature_test(test: &Expr) -> bool {
    match &test.kind {
        ExprKind::Call(name, _) => name.text == "has",
        ExprKind::Unary(UnaryOp::Not, inner) => is_feature_test(inner),
        ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => is_feature_test(left) && is_feature_test(right),
        _ => false,
    }
}
