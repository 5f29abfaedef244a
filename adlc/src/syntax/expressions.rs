//! Reads expressions, paths and patterns.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::ast::{BinaryOp, Expr, ExprKind, Path, Pattern, PatternKind, UnaryOp};
use super::grammar::{self, Pair, Parts, Rule};
use super::reader::{Read, Reader, syntax_error};
use super::{Dialect, MAX_NESTING};
use crate::source::Span;

/// Each operator with its spelling, from the loosest level to the tightest.
const PRECEDENCE: [&[(&str, BinaryOp)]; 10] = {
    use BinaryOp::*;
    [
        &[("||", Or)],
        &[("&&", And)],
        &[("|", BitOr)],
        &[("^", BitXor)],
        &[("&", BitAnd)],
        &[("==", Eq), ("!=", Ne)],
        &[("<", Lt), ("<=", Le), (">", Gt), (">=", Ge)],
        &[("<<", Shl), (">>", Shr)],
        &[("+", Add), ("-", Sub)],
        &[("*", Mul), ("/", Div), ("%", Rem)],
    ]
};

/// An operator, its level of precedence, and the term on its right.
type Link = (BinaryOp, usize, Expr);

fn deeper(depth: usize, levels: usize, span: Span) -> Read<usize> {
    if depth + levels > MAX_NESTING { Err(grammar::too_deep(span).into()) } else { Ok(depth + levels) }
}

impl Reader<'_> {
    /// The text at `span`, as expressions with commas between them.
    pub fn expression_list(self, span: Span) -> Read<Vec<Expr>> {
        if let Some(simple) = self.single_token(span) {
            return Ok(vec![simple]);
        }
        let (reader, parts) = self.within(Rule::expression_list, span)?;
        parts.map(|argument| reader.expression(argument, 0)).collect()
    }

    /// The text at `span`, if it is one name or one number. Most arguments are, and need no second pass.
    fn single_token(self, span: Span) -> Option<Expr> {
        let span = self.trimmed(span);
        let text = self.slice(span);
        if text.is_empty() || grammar::leading_word(text).len() != text.len() {
            return None;
        }
        let kind = match text.as_bytes()[0] {
            b'0'..=b'9' => number(text),
            _ => ExprKind::Path(Path { name: self.name_at(span), args: Vec::new(), span }),
        };
        Some(Expr { kind, span })
    }

    /// The text at `span` as it stands, unless it is one name or one number.
    pub fn foreign(self, span: Span) -> Expr {
        self.single_token(span).unwrap_or_else(|| self.opaque(span))
    }

    pub fn opaque(self, span: Span) -> Expr {
        let span = self.trimmed(span);
        Expr { kind: ExprKind::Opaque(self.slice(span).to_owned()), span }
    }

    /// The pieces of an `arguments` pair: expressions in our dialect, C++ in HotSpot's.
    pub fn arguments(self, pair: Pair) -> Read<Vec<Expr>> {
        if self.dialect == Dialect::Native {
            return self.expression_list(self.inside(&pair, 1));
        }
        let pieces = pair.into_inner().map(|text| self.foreign(self.span(&text)));
        Ok(pieces.filter(|piece| piece.span.start < piece.span.end).collect())
    }

    /// An `argument`, `step`, `expression`, `type_arg`, `term` or `cell`.
    pub fn expression(self, pair: Pair, depth: usize) -> Read<Expr> {
        let (rule, span) = (pair.as_rule(), self.span(&pair));
        let mut parts = Parts::of(pair);
        match rule {
            Rule::term | Rule::cell => self.term(parts, span, depth),
            Rule::argument | Rule::step => {
                let left = self.expression(parts.expect(), depth)?;
                let Some(right) = parts.next() else { return Ok(left) };
                let right = self.expression(right, depth)?;
                Ok(Expr { span: left.span.to(right.span), kind: ExprKind::Tie(left.into(), right.into()) })
            }
            _ => self.chain(parts, span, depth),
        }
    }

    fn chain(self, mut parts: Parts, span: Span, depth: usize) -> Read<Expr> {
        let first = parts.expect();
        let mut rest = Vec::new();
        while let Some(operator) = parts.accept(Rule::infix).or_else(|| parts.accept(Rule::arithmetic)) {
            rest.push((operator, parts.expect()));
        }
        let depth = deeper(depth, rest.len(), span)?;
        let first = self.expression(first, depth)?;
        let links = rest.into_iter().map(|(operator, term)| {
            let (op, level) = binary_op(operator.as_str());
            Ok((op, level, self.expression(term, depth)?))
        });
        let test = climb(first, 0, &mut links.collect::<Read<Vec<Link>>>()?.into_iter().peekable());
        let Some(then) = parts.next() else { return Ok(test) };
        let depth = deeper(depth, 1, span)?;
        let (then, otherwise) = (self.expression(then, depth)?, self.expression(parts.expect(), depth)?);
        let span = test.span.to(otherwise.span);
        Ok(Expr { kind: ExprKind::Conditional(test.into(), then.into(), otherwise.into()), span })
    }

    fn term(self, mut parts: Parts, whole: Span, depth: usize) -> Read<Expr> {
        let prefixes: Vec<_> = std::iter::from_fn(|| parts.accept(Rule::prefix)).collect();
        let depth = deeper(depth, prefixes.len() + 1, whole)?;
        let mut term = self.primary(&mut parts, depth)?;
        if let Some(view) = parts.next() {
            let view = self.name(view);
            term = Expr { span: term.span.to(view.span), kind: ExprKind::View(term.into(), view) };
        }
        for prefix in prefixes.iter().rev() {
            let span = self.span(prefix).to(term.span);
            let kind = match (prefix.as_str(), &term.kind) {
                ("-", ExprKind::Integer(value)) if *value != i64::MIN => ExprKind::Integer(-value),
                ("-", ExprKind::Number(digits)) => number(&format!("-{digits}")),
                ("-", _) => ExprKind::Unary(UnaryOp::Neg, term.into()),
                ("!", _) => ExprKind::Unary(UnaryOp::Not, term.into()),
                _ => ExprKind::Unary(UnaryOp::Complement, term.into()),
            };
            term = Expr { kind, span };
        }
        Ok(term)
    }

    fn primary(self, parts: &mut Parts, depth: usize) -> Read<Expr> {
        let pair = parts.expect();
        let mut span = self.span(&pair);
        let kind = match pair.as_rule() {
            Rule::number => number(pair.as_str()),
            Rule::string => ExprKind::String(self.slice(self.inside(&pair, 1)).to_owned()),
            Rule::address => ExprKind::Address(self.expression(Parts::of(pair).expect(), depth)?.into()),
            Rule::reference => {
                let path = self.path_at_depth(&mut Parts::of(pair), depth)?;
                match parts.accept(Rule::call_args) {
                    None => ExprKind::Path(path),
                    Some(_) if !path.args.is_empty() => return syntax_error(span, "a call takes no type arguments"),
                    Some(args) => {
                        span = span.to(self.span(&args));
                        ExprKind::Call(path.name, self.expressions(args, depth)?)
                    }
                }
            }
            _ => return self.expression(pair, depth),
        };
        Ok(Expr { kind, span })
    }

    /// Every child of `list`.
    pub fn expressions(self, list: Pair, depth: usize) -> Read<Vec<Expr>> {
        list.into_inner().map(|pair| self.expression(pair, depth)).collect()
    }

    /// A name, and its type arguments if they follow.
    pub fn path(self, parts: &mut Parts) -> Read<Path> {
        self.path_at_depth(parts, 0)
    }

    fn path_at_depth(self, parts: &mut Parts, depth: usize) -> Read<Path> {
        let name = self.name(parts.expect());
        Ok(match parts.accept(Rule::type_args) {
            Some(args) => Path { span: name.span.to(self.span(&args)), args: self.expressions(args, depth)?, name },
            None => Path { span: name.span, args: Vec::new(), name },
        })
    }

    pub fn tree(self, pair: Pair, depth: usize) -> Read<Pattern> {
        let depth = deeper(depth, 1, self.span(&pair))?;
        let mut parts = Parts::of(pair);
        let mut root = self.subtree(&mut parts, depth)?;
        if parts.peek().is_none() {
            return Ok(root);
        }
        let children = match &mut root.kind {
            PatternKind::Node { children, .. } if children.is_empty() => children,
            _ => return syntax_error(root.span, "a pattern with operands must start with an operator"),
        };
        children.reserve_exact(2);
        while parts.peek().is_some() {
            let child = self.subtree(&mut parts, depth)?;
            root.span = root.span.to(child.span);
            children.push(child);
        }
        Ok(root)
    }

    fn subtree(self, parts: &mut Parts, depth: usize) -> Read<Pattern> {
        if parts.peek() == Some(Rule::name) {
            let head = self.path_at_depth(parts, depth)?;
            return Ok(Pattern { span: head.span, kind: PatternKind::Node { head, children: Vec::new() } });
        }
        let pair = parts.expect();
        let span = self.span(&pair);
        let kind = match pair.as_rule() {
            Rule::tree => return self.tree(pair, depth),
            Rule::hole => PatternKind::Hole,
            Rule::expression => PatternKind::Integer(self.expression(pair, depth)?),
            _ => PatternKind::Integer(Expr { kind: number(pair.as_str()), span }),
        };
        Ok(Pattern { kind, span })
    }
}

fn binary_op(spelling: &str) -> (BinaryOp, usize) {
    let in_level = |(level, operators): (usize, &&[(&str, BinaryOp)])| {
        operators.iter().find(|(known, _)| *known == spelling).map(|&(_, op)| (op, level))
    };
    PRECEDENCE.iter().enumerate().find_map(in_level).expect("the grammar has no other operator")
}

/// Joins `left` with the links whose operators bind at least as tightly as `loosest`.
fn climb(mut left: Expr, loosest: usize, links: &mut Peekable<IntoIter<Link>>) -> Expr {
    while let Some((op, level, right)) = links.next_if(|&(_, level, _)| level >= loosest) {
        let right = climb(right, level + 1, links);
        left = Expr { span: left.span.to(right.span), kind: ExprKind::Binary(op, left.into(), right.into()) };
    }
    left
}

fn number(written: &str) -> ExprKind {
    let text = written.replace('_', "");
    let digits = text.strip_prefix('-').unwrap_or(&text);
    let bits = |radix| u64::from_str_radix(&digits[2..], radix).ok().map(|bits| bits as i64);
    let signed = |value: i64| if digits.len() < text.len() { value.wrapping_neg() } else { value };
    let value = match digits.get(..2) {
        Some("0x" | "0X") => bits(16).map(signed),
        Some("0b") => bits(2).map(signed),
        _ => text.parse().ok(),
    };
    value.map_or_else(|| ExprKind::Number(written.to_owned()), ExprKind::Integer)
}
