//! Calls: finding the methods of a name, and choosing among overloads.

use super::Checker;
use crate::arithmetic;
use crate::declarations::{Lookup, Owner, excerpt};
use crate::diagnostic::{Checked, error, unsupported};
use crate::library::{self, Intrinsic};
use crate::syntax::Node;
use crate::typed::{Callee, ExprId, ExprKind, Ty};
use adlc_ir::{Op, Pos, Prim};
use smallvec::SmallVec;
use std::ops::Range;

struct Candidate {
    target: Target,
    params: SmallVec<Ty, 8>,
    result: Ty,
}

enum Target {
    Inlined(Callee),
    Operator(Op),
    /// It returns an object.
    Foreign,
}

#[derive(Default)]
struct Candidates {
    known: SmallVec<Candidate, 4>,
    /// There may be overloads that are not among `known`.
    is_incomplete: bool,
}

impl Candidates {
    fn add_intrinsic(&mut self, Intrinsic { op, overloads, arity, result }: Intrinsic) {
        self.known.extend(overloads.iter().map(|&prim| Candidate {
            target: Target::Operator(op),
            params: if op == Op::Rotl {
                [Ty::Prim(prim), Ty::INT].into()
            } else {
                std::iter::repeat_n(Ty::Prim(prim), arity).collect()
            },
            result: Ty::Prim(result.unwrap_or(prim)),
        }));
    }

    fn add_library(&mut self, class: &str, name: &str) {
        if let Some(intrinsic) = library::intrinsic(class, name) {
            return self.add_intrinsic(intrinsic);
        }
        let before = self.known.len();
        if library::has_class(class) {
            self.known.extend(library::methods(class, name).map(|(id, method)| Candidate {
                target: Target::Inlined(Callee::Library(id)),
                params: SmallVec::from(method.params.as_slice()),
                result: method.result,
            }));
        }
        self.is_incomplete |= self.known.len() == before;
    }
}

fn accepts(params: &[Ty], args: &[Ty]) -> bool {
    params.len() == args.len() && args.iter().zip(params).all(|(arg, &param)| arg.widens_to(param))
}

impl<'t> Checker<'t, '_> {
    pub(super) fn call(&mut self, node: Node<'t>) -> Checked<ExprId> {
        let parts: SmallVec<Node, 4> = node.children().collect();
        let (object, name, arguments) = match parts[..] {
            [name, arguments] => (None, name, arguments),
            [object, .., name, arguments] => (Some(object), name, arguments),
            _ => return super::outside_subset(node),
        };
        let candidates = self.candidates(object, name)?;
        let full_name =
            || object.map_or_else(|| name.text().into(), |object| format!("{}.{}", excerpt(object), name.text()));
        let foreign = || unsupported(node.pos(), format!("it calls `{}`, which is outside the subset", full_name()));
        if candidates.known.is_empty() {
            return match candidates.is_incomplete {
                true => foreign(),
                false => error(name.pos(), format!("cannot find a method named `{}`", full_name())),
            };
        }

        let mut args = arguments.children().map(|arg| self.value(arg)).collect::<Checked<SmallVec<ExprId, 8>>>()?;
        let types: SmallVec<Ty, 8> = args.iter().map(|&arg| self.ty(arg)).collect();
        let applicable = candidates.known.iter().filter(|candidate| accepts(&candidate.params, &types));
        let narrowest =
            applicable.clone().reduce(|best, next| if accepts(&best.params, &next.params) { next } else { best });
        let Some(chosen) = narrowest else {
            let types = types.iter().map(Ty::to_string).collect::<Vec<_>>().join(", ");
            return match candidates.is_incomplete {
                true => foreign(),
                false => error(name.pos(), format!("no method `{}` takes ({types})", full_name())),
            };
        };
        if !applicable.clone().all(|other| accepts(&other.params, &chosen.params)) {
            return error(name.pos(), format!("the call of `{}` fits several overloads equally well", full_name()));
        }
        for (arg, &param) in args.iter_mut().zip(&chosen.params) {
            *arg = self.coerce(*arg, param, node.pos())?;
        }

        Ok(match chosen.target {
            Target::Foreign => return foreign(),
            Target::Operator(op) => self.intrinsic(op, &mut args, name.text(), chosen.result, node.pos()),
            Target::Inlined(callee) => {
                self.body.callees.push(callee);
                let args = self.argument_list(&args);
                self.expr(ExprKind::Call(callee, args), chosen.result, node.pos())
            }
        })
    }

    fn intrinsic(&mut self, op: Op, args: &mut [ExprId], name: &str, result: Ty, pos: Pos) -> ExprId {
        let prim = result.number().unwrap_or(Prim::I32);
        if name == "rotateRight" {
            let distance = self.argument_list(&args[1..]);
            args[1] = self.expr(ExprKind::Primitive(Op::Neg, distance), Ty::INT, pos);
        }
        if op == Op::Rotl {
            args[1] = self.convert(args[1], prim);
        }
        let folded = (!arithmetic::divides(op))
            .then(|| self.fold(args, prim, |f, args| arithmetic::primitive(f, op, args, prim)));
        let kind = match folded.flatten() {
            Some(ExprKind::Const(value) | ExprKind::Known(value)) => ExprKind::Known(value),
            _ => ExprKind::Primitive(op, self.argument_list(args)),
        };
        self.expr(kind, result, pos)
    }

    fn candidates(&mut self, object: Option<Node<'t>>, name: Node<'t>) -> Checked<Candidates> {
        let (declarations, mut candidates) = (self.context.declarations, Candidates::default());
        let methods_of = |class| declarations.methods_of(class, name.text());
        let mut owners = SmallVec::<Owner, 2>::new();
        match object.map(|object| (object, self.owner(object))) {
            Some((_, Some(owner))) => owners.push(owner),
            Some((object, None)) => {
                let receiver = self.value(object)?;
                if let ty @ Ty::Prim(_) = self.ty(receiver) {
                    return error(name.pos(), format!("`{ty}` has no methods"));
                }
                owners.push(Owner::Unknown);
            }
            None => match declarations.outwards(self.class, methods_of) {
                Lookup::Missing => owners.extend(declarations.importers(name.text())),
                found => self.add_own(found, &mut candidates),
            },
        }
        for owner in owners {
            match owner {
                Owner::Class(class) => self.add_own(methods_of(class), &mut candidates),
                Owner::Lang(class) => candidates.add_library(class, name.text()),
                Owner::Unknown => candidates.is_incomplete = true,
            }
        }
        Ok(candidates)
    }

    fn add_own(&self, found: Lookup<SmallVec<usize, 2>>, candidates: &mut Candidates) {
        candidates.is_incomplete |= matches!(found, Lookup::Elsewhere);
        let Lookup::Found(methods) = found else { return };
        for id in methods {
            let method = &self.context.declarations.methods[id];
            candidates.is_incomplete |= self.context.declarations.is_open(method.class);
            match &method.params {
                Ok(params) => candidates.known.push(Candidate {
                    target: if method.result.is_ok() {
                        Target::Inlined(Callee::Own(id as u32))
                    } else {
                        Target::Foreign
                    },
                    params: params.iter().map(|param| param.ty).collect(),
                    result: *method.result.as_ref().unwrap_or(&Ty::Void),
                }),
                Err(_) => candidates.is_incomplete = true,
            }
        }
    }

    pub(super) fn argument_list(&mut self, args: &[ExprId]) -> Range<u32> {
        let start = self.body.arguments.len() as u32;
        self.body.arguments.extend_from_slice(args);
        start..self.body.arguments.len() as u32
    }
}
