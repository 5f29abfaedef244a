//! Reads declarations into the syntax tree.

use super::Dialect;
use super::ast::{
    Ast, AttributeDef, Clause, Declaration, EncClass, Expr, ExprKind, Generic, IntDef, Name, OpClass, Operator,
    OperatorInput, Param, Path, Pipeline, RegClass, RegDef, Require, Resource, Row, Table,
};
use super::grammar::{Pair, Parts, Rule};
use super::reader::{Read, Reader, syntax_error};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// Each clause is read whatever became of the others, so one declaration can have several errors.
pub(super) type Declared<T = ()> = Result<T, Errors>;

pub(super) struct Errors(pub Vec<Diagnostic>);

impl From<Box<Diagnostic>> for Errors {
    fn from(error: Box<Diagnostic>) -> Self {
        Self(vec![*error])
    }
}

impl Reader<'_> {
    /// Adds a declaration that is not part of a pipeline.
    pub fn declare(self, pair: Pair, ast: &mut Ast) -> Declared {
        let (rule, span) = (pair.as_rule(), self.span(&pair));
        let mut parts = Parts::of(pair);
        match rule {
            Rule::instruct => ast.instructs.push(self.declaration(parts, span)?),
            Rule::operand => ast.operands.push(self.declaration(parts, span)?),
            Rule::variant => ast.variants.push(self.declaration(parts, span)?),
            Rule::type_def => ast.types.push(self.declaration(parts, span)?),
            Rule::cpu => ast.cpus.push(self.declaration(parts, span)?),
            Rule::peephole => ast.peepholes.push(self.declaration(parts, span)?),
            Rule::frame => ast.frames.push(self.declaration(parts, span)?),
            Rule::pipe_class => ast.pipe_classes.push(self.declaration(parts, span)?),
            Rule::operator => ast.operators.push(self.operator(parts, span)?),
            Rule::table => ast.tables.push(self.table(parts, span)?),
            Rule::opclass => ast.opclasses.push(self.opclass(parts, span)?),
            Rule::require => ast.requires.push(self.require(parts, span)?),
            Rule::reg_def => ast.reg_defs.push(self.reg_def(parts, span)?),
            Rule::reg_class | Rule::reg_class_dynamic => ast.reg_classes.push(self.reg_class(parts, span)),
            Rule::alloc_class => ast.alloc_classes.push(self.reg_class(parts, span)),
            Rule::int_def => ast.int_defs.push(self.int_def(parts, span)?),
            Rule::ins_attrib => ast.ins_attribs.push(self.attribute_def(parts, span)?),
            Rule::op_attrib => ast.op_attribs.push(self.attribute_def(parts, span)?),
            Rule::enc_class => ast.enc_classes.push(self.enc_class(parts, span)?),
            Rule::source => ast.sources.push(self.block(parts.expect())),
            _ => unreachable!("{rule:?} belongs to a pipeline"),
        }
        Ok(())
    }

    pub fn declare_in_pipeline(self, pair: Pair, pipeline: &mut Pipeline) -> Declared {
        let (rule, span) = (pair.as_rule(), self.span(&pair));
        if rule == Rule::setting {
            pipeline.attributes.push(self.clause(pair)?);
            return Ok(());
        }
        let mut parts = Parts::of(pair);
        match rule {
            Rule::pipe_class => pipeline.classes.push(self.declaration(parts, span)?),
            Rule::attributes => pipeline.attributes.extend(self.clauses(parts)?),
            Rule::pipe_desc => pipeline.stages.extend(self.names(parts.next())),
            Rule::resources => pipeline.resources.extend(parts.map(|resource| {
                let (name, any_of) = self.first_and_rest(resource);
                Resource { name, any_of }
            })),
            _ => {
                while let Some(name) = parts.next() {
                    pipeline.defines.push((self.name(name), self.name(parts.expect())));
                }
            }
        }
        Ok(())
    }

    fn first_and_rest(self, pair: Pair) -> (Name, Vec<Name>) {
        let mut parts = Parts::of(pair);
        (self.name(parts.expect()), parts.map(|name| self.name(name)).collect())
    }

    fn declaration(self, mut parts: Parts, span: Span) -> Declared<Declaration> {
        Ok(Declaration {
            name: parts.accept(Rule::name).map_or_else(|| self.keyword(span), |name| self.name(name)),
            family: self.names(parts.accept(Rule::family)),
            params: self.params(&mut parts)?,
            clauses: self.clauses(parts)?,
            span,
        })
    }

    fn clauses(self, parts: Parts) -> Declared<Vec<Clause>> {
        let (mut clauses, mut errors) = (Vec::with_capacity(parts.remaining()), Vec::new());
        for pair in parts {
            match self.clause(pair) {
                Ok(clause) => clauses.push(clause),
                Err(error) => errors.push(*error),
            }
        }
        if errors.is_empty() { Ok(clauses) } else { Err(Errors(errors)) }
    }

    fn params(self, parts: &mut Parts) -> Read<Vec<Param>> {
        let Some(mut parts) = parts.accept(Rule::params).map(Parts::of) else { return Ok(Vec::new()) };
        let mut params = Vec::with_capacity(parts.remaining() / 2);
        while parts.peek().is_some() {
            params.push(Param { ty: self.path(&mut parts)?, name: self.name(parts.expect()) });
        }
        Ok(params)
    }

    fn paths(self, pair: Pair) -> Read<Vec<Path>> {
        let mut parts = Parts::of(pair);
        std::iter::from_fn(|| parts.peek().map(|_| self.path(&mut parts))).collect()
    }

    fn filter(self, parts: &mut Parts) -> Read<Option<Expr>> {
        parts.accept(Rule::filter).map(|filter| self.expression(Parts::of(filter).expect(), 0)).transpose()
    }

    fn operator(self, mut parts: Parts, span: Span) -> Declared<Operator> {
        let generic = |pair| {
            let (name, bounds) = self.first_and_rest(pair);
            Generic { name, bounds }
        };
        let input = |pair| {
            let mut parts = Parts::of(pair);
            Ok(OperatorInput { constant: parts.accept(Rule::constant).is_some(), ty: self.path(&mut parts)? })
        };
        Ok(Operator {
            name: self.name(parts.expect()),
            generics: parts.accept(Rule::generics).into_iter().flat_map(Parts::of).map(generic).collect(),
            inputs: Parts::of(parts.expect()).map(input).collect::<Read<_>>()?,
            result: self.path(&mut parts)?,
            clauses: self.clauses(parts)?,
            span,
        })
    }

    fn table(self, mut parts: Parts, span: Span) -> Read<Table> {
        let row = |pair| Ok(Row { span: self.span(&pair), cells: self.expressions(pair, 0)? });
        let (name, columns) = (self.name(parts.expect()), self.names(parts.next()));
        Ok(Table { name, columns, rows: parts.map(row).collect::<Read<_>>()?, span })
    }

    fn opclass(self, mut parts: Parts, span: Span) -> Read<OpClass> {
        Ok(OpClass {
            name: self.name(parts.expect()),
            family: self.names(parts.accept(Rule::family)),
            members: self.paths(parts.expect())?,
            filter: self.filter(&mut parts)?,
            span,
        })
    }

    fn require(self, mut parts: Parts, span: Span) -> Read<Require> {
        Ok(Require {
            operators: self.paths(parts.expect())?,
            family: self.names(parts.accept(Rule::over)),
            filter: self.filter(&mut parts)?,
            cpus: self.names(parts.next()),
            span,
        })
    }

    /// The spans of the pieces of an `arguments` pair.
    fn pieces(self, arguments: Pair) -> Vec<Span> {
        arguments.into_inner().map(|text| self.span(&text)).collect()
    }

    /// One expression in our dialect, any C++ in HotSpot's.
    pub fn one_value(self, span: Span) -> Read<Expr> {
        if self.dialect == Dialect::HotSpot { Ok(self.foreign(span)) } else { self.one_expression(span) }
    }

    fn one_expression(self, span: Span) -> Read<Expr> {
        match <[Expr; 1]>::try_from(self.expression_list(span)?) {
            Ok([value]) => Ok(value),
            Err(_) => syntax_error(span, "expected one expression"),
        }
    }

    fn one_name(self, span: Span) -> Read<Name> {
        let value = self.one_expression(span)?;
        match value.kind {
            ExprKind::Path(Path { name, args, .. }) if args.is_empty() => Ok(name),
            // HotSpot's names may start with a digit, and its flags register has the type `0`.
            ExprKind::Integer(_) => Ok(self.name_at(value.span)),
            _ => syntax_error(value.span, "expected a name"),
        }
    }

    fn reg_def(self, mut parts: Parts, span: Span) -> Read<RegDef> {
        let name = self.name(parts.expect());
        let (save, c_save, ideal_type, encoding, concrete) = match self.pieces(parts.expect())[..] {
            [save, encoding] => (save, None, None, encoding, None),
            [save, c_save, ideal_type, encoding, concrete, ref more @ ..] => {
                let concrete = more.last().map_or(concrete, |&last| concrete.to(last));
                (save, Some(c_save), Some(ideal_type), encoding, Some(concrete))
            }
            _ => {
                let message = "a `reg_def` takes (save, encoding) or (save, C save, type, encoding, name in C++)";
                return syntax_error(name.span, message);
            }
        };
        Ok(RegDef {
            name,
            save: self.one_name(save)?,
            c_save: c_save.map(|span| self.one_name(span)).transpose()?,
            ideal_type: ideal_type.map(|span| self.one_name(span)).transpose()?,
            encoding: self.one_value(encoding)?,
            concrete: concrete.map(|span| self.code_at(self.trimmed(span))),
            span,
        })
    }

    fn reg_class(self, mut parts: Parts, span: Span) -> RegClass {
        let name = self.name(parts.expect());
        let mut members = self.names(parts.accept(Rule::names));
        members.extend(std::iter::from_fn(|| parts.accept(Rule::name)).map(|name| self.name(name)));
        RegClass { name, members, code: parts.next().map(|block| self.block(block)), span }
    }

    fn int_def(self, mut parts: Parts, span: Span) -> Read<IntDef> {
        let name = self.name(parts.expect());
        let pieces = self.pieces(parts.expect());
        let check = pieces[1..].iter().copied().reduce(Span::to).map(|span| self.one_value(span));
        Ok(IntDef { name, value: self.one_expression(pieces[0])?, check: check.transpose()?, span })
    }

    fn attribute_def(self, mut parts: Parts, span: Span) -> Read<AttributeDef> {
        Ok(AttributeDef {
            name: self.name(parts.expect()),
            default: self.one_value(self.inside(&parts.expect(), 1))?,
            span,
        })
    }

    fn enc_class(self, mut parts: Parts, span: Span) -> Read<EncClass> {
        let (name, params) = (self.name(parts.expect()), self.params(&mut parts)?);
        Ok(EncClass { name, params, code: self.block(parts.expect()), span })
    }
}
