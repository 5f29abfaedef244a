//! The IR's side of a description as Rust: the `Op` enum and the table of types. It needs no other crate.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use crate::model::{Description, Operator, Property, TypeRef, Types};
use crate::resolve::Scope;
use crate::source::Sources;

/// Reports each operator or kind whose name cannot be one in Rust.
pub(crate) fn check_names(scope: &Scope<'_>) {
    let kinds = scope.ast.types.iter().flat_map(|ty| ty.attribute("kinds")).flatten().filter_map(|kind| kind.as_name());
    let operators = scope.ast.operators.iter().map(|operator| (&operator.name, operator.name.text.clone()));
    for (name, rust) in operators.chain(kinds.map(|kind| (kind, kind.text.to_uppercase()))) {
        if syn::parse_str::<syn::Ident>(&rust).is_err() {
            let _ = scope.error::<()>("invalid-rust", name.span, format!("`{name}` cannot be a name in Rust"));
        }
    }
}

/// The items `Op`, `TypeInfo`, `TYPES` and `kind`.
pub(crate) fn ir(description: &Description, sources: &Sources) -> String {
    let mut kinds: Vec<&str> = Vec::new();
    for kind in description.types.0.iter().flat_map(|ty| &ty.kinds) {
        kinds.extend((!kinds.contains(&kind.as_str())).then_some(kind.as_str()));
    }
    let (types, operators) = (types(&description.types, &kinds), operators(&description.operators, sources, &kinds));
    let mut text = super::HEADER.to_owned();
    super::Formatter::default().write(quote!(#types #operators), &mut text);
    text
}

fn number(value: impl TryInto<u64>) -> Literal {
    Literal::u64_unsuffixed(value.try_into().unwrap_or(u64::MAX))
}

fn kind_bits(names: &[String], kinds: &[&str]) -> Literal {
    let bits = kinds.iter().enumerate().filter(|(_, kind)| names.iter().any(|name| name == *kind));
    number(bits.map(|(bit, _)| 1u32 << bit).sum::<u32>())
}

fn types(types: &Types, kinds: &[&str]) -> TokenStream {
    let count = number(types.0.len());
    let rows = types.ids().map(|ty| {
        let (name, kinds) = (&types[ty].name, kind_bits(&types[ty].kinds, kinds));
        let [bits, lane, lanes] = [types[ty].bits, types.lane(ty).0.into(), types.lanes(ty)].map(number);
        quote!(TypeInfo { name: #name, bits: #bits, lane: #lane, lanes: #lanes, kinds: #kinds })
    });
    let constants = kinds.iter().enumerate().filter_map(|(bit, kind)| {
        let name = syn::parse_str::<syn::Ident>(&kind.to_uppercase()).ok()?;
        let (doc, bit) = (format!(" The kind `{kind}`."), number(1u32 << bit));
        Some(quote!(#[doc = #doc] pub const #name: u32 = #bit;))
    });
    quote! {
        /// A type of the IR.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(dead_code)]
        pub struct TypeInfo {
            /// As written in a description.
            pub name: &'static str,
            /// Its size.
            pub bits: u32,
            /// The id of its lanes' type; its own if it is a scalar.
            pub lane: u16,
            /// The number of lanes.
            pub lanes: u32,
            /// Its own kinds, as bits from [`kind`].
            pub kinds: u32,
        }

        /// Every type, by id.
        #[allow(dead_code)]
        pub const TYPES: [TypeInfo; #count] = [#(#rows),*];

        /// The bits of [`TypeInfo::kinds`].
        #[allow(dead_code)]
        pub mod kind { #(#constants)* }
    }
}

fn operators(operators: &[Operator], sources: &Sources, kinds: &[&str]) -> TokenStream {
    let count = number(operators.len());
    let names: Vec<_> = operators.iter().map(|operator| format_ident!("{}", operator.name)).collect();
    let docs = operators.iter().map(|operator| documentation(operator, sources));
    let repr = (!operators.is_empty()).then(|| quote!(#[repr(u16)]));
    let rows = operators.iter().map(|operator| {
        let (name, arity) = (&operator.name, number(operator.inputs.len()));
        let has = Property::ALL.iter().rev().map(|(property, _)| operator.is(*property));
        let constants = operator.inputs.iter().rev().map(|input| input.constant);
        let (properties, constants) = (bit_set(has), bit_set(constants));
        let slots = operator.inputs.iter().map(|input| input.ty).chain([operator.result]).map(|ty| match ty {
            TypeRef::Exact(ty) => {
                let ty = number(ty.0);
                quote!(Slot::Exact(#ty))
            }
            TypeRef::Variable(variable) => {
                let (bounds, variable) = (kind_bits(&operator.variables[variable].bounds, kinds), number(variable));
                quote!(Slot::Variable(#variable, #bounds))
            }
        });
        quote!(Signature(#name, #arity, #properties, #constants, &[#(#slots),*]))
    });
    let tests = Property::ALL.iter().enumerate().map(|(bit, (_, keyword))| {
        let name = if keyword.starts_with("reads") || *keyword == "writes" {
            format_ident!("{keyword}")
        } else {
            format_ident!("is_{keyword}")
        };
        let (doc, bit) = (format!(" Whether it is declared `{keyword}`."), number(1u8 << bit));
        quote!(#[doc = #doc] #[inline] pub const fn #name(self) -> bool { SIGNATURES[self as usize].2 & #bit != 0 })
    });
    let variables = number(adlc_runtime::MAX_ARITY + 1);
    quote! {
        /// An operator of the IR. Its discriminant is its id in the matcher's tables.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(dead_code, clippy::doc_lazy_continuation)]
        #repr
        pub enum Op { #(#docs #names),* }

        #[allow(dead_code)]
        const _: () = {
            /// A type, or the number of a variable and the kinds that it may have.
            enum Slot { Exact(u16), Variable(usize, u32) }
            /// The name, arity, properties, constant operands, and types with the result's last.
            struct Signature(&'static str, u8, u8, u8, &'static [Slot]);
            static SIGNATURES: [Signature; #count] = [#(#rows),*];

            impl Op {
                /// Every operator, by id.
                pub const ALL: [Op; #count] = [#(Op::#names),*];

                /// Its id in the matcher's tables.
                #[inline]
                pub const fn id(self) -> u16 { self as u16 }

                /// Its name in a description.
                pub const fn name(self) -> &'static str { SIGNATURES[self as usize].0 }

                /// The number of operands.
                #[inline]
                pub const fn arity(self) -> usize { SIGNATURES[self as usize].1 as usize }

                #(#tests)*

                /// Whether the operand at this position is always a constant.
                #[inline]
                pub const fn is_const_operand(self, position: usize) -> bool {
                    position < self.arity() && SIGNATURES[self as usize].3 >> position & 1 != 0
                }

                /// Whether its signature allows a result and operands with these type ids.
                pub fn accepts(self, result: u16, operands: &[u16]) -> bool {
                    let mut variables = [None; #variables];
                    let mut slots = SIGNATURES[self as usize].4.iter().zip(operands.iter().chain([&result]));
                    operands.len() == self.arity() && slots.all(|(slot, &ty)| match *slot {
                        Slot::Exact(exact) => ty == exact,
                        Slot::Variable(variable, bounds) => {
                            let kinds = TYPES.get(usize::from(ty)).map(|ty| ty.kinds | TYPES[usize::from(ty.lane)].kinds);
                            *variables[variable].get_or_insert(ty) == ty && kinds.is_some_and(|kinds| bounds == 0 || kinds & bounds != 0)
                        }
                    })
                }
            }
        };
    }
}

/// The bits as a number, highest first.
fn bit_set(bits: impl Iterator<Item = bool>) -> Literal {
    number(bits.fold(0, |set: u8, bit| set << 1 | u8::from(bit)))
}

/// An operator's declaration, with the comments on the lines above it and at the end of its own.
fn documentation(operator: &Operator, sources: &Sources) -> TokenStream {
    let text = sources.file(operator.span.file).text();
    let (before, after) = (&text[..operator.span.start as usize], &text[operator.span.end as usize..]);
    let comment = |line: &str| line.trim().strip_prefix("//").map(|text| text.trim().to_owned());
    let mut lines: Vec<_> = before.trim_end_matches([' ', '\t']).lines().rev().map_while(comment).collect();
    // A comment that is no sentence is the heading of a group.
    if !lines.first().is_some_and(|last| last.ends_with('.')) {
        lines.clear();
    }
    lines.reverse();
    lines.extend(after.lines().next().and_then(comment));
    // Rustdoc would take brackets for links and tags, and fences for tests.
    let escaped = |line: &String| {
        line.chars().flat_map(|c| "[]<>*`~\\".contains(c).then_some('\\').into_iter().chain([c])).collect::<String>()
    };
    let signature =
        sources.text(operator.span).split_whitespace().skip(1).collect::<Vec<_>>().join(" ").replace('`', "'");
    let lines = [format!("`{}`", signature.trim_end_matches(';'))]
        .into_iter()
        .chain((!lines.is_empty()).then(String::new))
        .chain(lines.iter().map(escaped));
    lines.map(|line| format!(" {line}")).map(|line| quote!(#[doc = #line])).collect()
}
