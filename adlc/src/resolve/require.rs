//! `require`: the operators and types for which a CPU must have a rule.

use super::Resolver;
use super::family::{Row, with_arguments};
use super::scope::{Resolved, all, counted};
use crate::model::{Requirement, TypeRef};
use crate::syntax::ast::{Path, Require};

/// The most requirements, counting each operator, row and CPU.
pub const MAX_REQUIREMENTS: usize = 1 << 18;

impl Resolver<'_, '_> {
    pub(super) fn require(&self, require: &Require, list: &mut Vec<Requirement>) -> Resolved<()> {
        if require.cpus.is_empty() {
            return self.scope.error("missing-clause", require.span, "a `require` ends with `on` and some CPUs");
        }
        for row in self.scope.rows(require.span, &require.family, require.filter.as_ref().as_slice())? {
            let cpus = all(require.cpus.iter().map(|cpu| self.machine.cpu(self.scope, cpu, &row)));
            let (demands, cpus) = (all(require.operators.iter().map(|path| self.demand(path, &row)))?, cpus?);
            let count = list.len() + demands.len() * cpus.len();
            self.scope.at_most(count, MAX_REQUIREMENTS, "requirements", self.scope.ast.requires[0].span)?;
            list.extend(
                demands.iter().flat_map(|demand| cpus.iter().map(|&cpu| Requirement { cpu, ..demand.clone() })),
            );
        }
        Ok(())
    }

    fn demand(&self, path: &Path, row: &Row<'_>) -> Resolved<Requirement> {
        let (scope, ir) = (self.scope, self.ir);
        let name = scope.name(&path.name, row)?;
        let unknown = || Err(scope.unknown("operator", &name, path.name.span, ir.operator_names()));
        let op = ir.find_operator(&name).unwrap_or_else(unknown)?;
        let operator = &ir.operators[op];
        if path.args.len() != operator.variables.len() {
            let message =
                format!("`{name}` takes {}, not {}", counted(operator.variables.len(), "type"), path.args.len());
            return scope.error("wrong-arity", path.span, message);
        }
        let types = all(path.args.iter().enumerate().map(|(variable, arg)| {
            let ty = ir.type_named(scope, arg, row)?;
            ir.check_bound(scope, op, variable, ty, arg.span).map(|()| ty)
        }))?;
        let concrete = |ty| match ty {
            TypeRef::Exact(ty) => ty,
            TypeRef::Variable(variable) => types[variable],
        };
        Ok(Requirement {
            name: with_arguments(&name, types.iter().map(|&ty| &ir.types[ty].name)),
            operator: op,
            result: concrete(operator.result),
            inputs: operator.inputs.iter().map(|input| concrete(input.ty)).collect(),
            cpu: 0,
            span: path.span,
        })
    }
}
