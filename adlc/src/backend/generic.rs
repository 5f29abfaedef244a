//! The backend for a target that the generator knows nothing about.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use rustc_hash::FxHashMap;

use super::{Arg, Backend, Binding, Refusal, Request, Step};
use crate::model::Expr;

/// Accepts every instruction, and keeps its mnemonic and arguments as data.
///
/// It generates `ENCODINGS: &[&[Instruction]]`, which a form's `encoding` indexes, with the types `Instruction` and
/// `Argument`.
#[derive(Debug, Default)]
pub struct Generic {
    numbers: FxHashMap<Vec<Step>, u32>,
}

impl Backend for Generic {
    fn feature_names(&self) -> Option<Vec<String>> {
        None
    }

    fn bind(&mut self, request: &Request<'_>) -> Result<Vec<Binding>, Refusal> {
        let next = self.numbers.len() as u32;
        let ties = request.steps.iter().flat_map(|step| &step.args).filter_map(|arg| match *arg {
            Arg::Operand { operand, tied, .. } => Some((operand, tied?)),
            _ => None,
        });
        Ok(vec![Binding {
            encoding: *self.numbers.entry(request.steps.to_vec()).or_insert(next),
            ties: ties.collect(),
            // Nothing tells which arguments an instruction writes.
            early_result: request.steps.len() > 1,
            ..Binding::default()
        }])
    }

    fn tables(&self, _: &[String]) -> TokenStream {
        let mut sequences: Vec<_> = self.numbers.iter().collect();
        sequences.sort_by_key(|(_, number)| **number);
        let sequences = sequences.into_iter().map(|(steps, _)| {
            let steps = steps.iter().map(|Step { mnemonic, args }| {
                let args = args.iter().map(argument);
                quote!(Instruction { mnemonic: #mnemonic, args: &[#(#args),*] })
            });
            quote!(&[#(#steps),*])
        });
        quote! {
            /// One instruction of an `ins_encode`.
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            #[allow(dead_code)]
            pub struct Instruction {
                /// Its mnemonic.
                pub mnemonic: &'static str,
                /// Its arguments.
                pub args: &'static [Argument],
            }

            /// An argument of an [`Instruction`].
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            #[allow(dead_code)]
            pub enum Argument {
                /// The rule's parameter of this number.
                Param(u8),
                /// An integer.
                Int(i64),
                /// A view, a modifier, `Address`, or an operation such as `Add`, with what it applies to.
                Apply(&'static str, &'static [Argument]),
            }

            /// The instructions of each form, by its `encoding`.
            #[allow(dead_code)]
            pub static ENCODINGS: &[&[Instruction]] = &[#(#sequences),*];
        }
    }
}

fn param(number: usize) -> TokenStream {
    let number = Literal::usize_unsuffixed(number);
    quote!(Argument::Param(#number))
}

fn apply(name: &str, args: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let args = args.into_iter();
    quote!(Argument::Apply(#name, &[#(#args),*]))
}

fn argument(arg: &Arg) -> TokenStream {
    match arg {
        Arg::Operand { operand, view: None, .. } => param(*operand),
        Arg::Operand { operand, view: Some(name), .. } | Arg::Modifier { name, operand } => {
            apply(name, [param(*operand)])
        }
        Arg::Integer(value) => integer(value),
        Arg::Address { base, index, displacement } => {
            let index = index.as_ref().map(|(register, factor)| apply("Mul", [param(*register), integer(factor)]));
            apply("Address", base.map(param).into_iter().chain(index).chain([integer(displacement)]))
        }
    }
}

fn integer(value: &Expr) -> TokenStream {
    match value {
        Expr::Int(value) => quote!(Argument::Int(#value)),
        Expr::Operand(operand) => param(*operand),
        Expr::Unary(op, x) => apply(&format!("{op:?}"), [integer(x)]),
        Expr::Binary(op, a, b) => apply(&format!("{op:?}"), [integer(a), integer(b)]),
        Expr::Choice(parts) => apply("Choice", parts.iter().map(integer)),
    }
}
