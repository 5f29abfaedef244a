//! Checks the syntax of the Rust in a description. Its names and types are left to rustc.

use proc_macro2::{TokenStream, TokenTree};

use super::scope::{Resolved, Scope};
use crate::syntax::ast::Code;

/// The most tokens that one place in a piece of Rust can be nested under. `syn` recurses at most once for each.
pub const MAX_RUST_DEPTH: usize = 2048;

/// Checks that `code` is a `T`.
pub(super) fn parse<T: syn::parse::Parse>(scope: &Scope<'_>, code: &Code) -> Resolved<()> {
    let invalid =
        |why: &dyn std::fmt::Display| scope.error("invalid-rust", code.span, format!("this is not valid Rust: {why}"));
    let Ok(tokens) = code.text.parse::<TokenStream>() else { return invalid(&"a bracket or a quote is not closed") };
    scope.at_most(depth(tokens.clone()), MAX_RUST_DEPTH, "tokens in one statement of Rust", code.span)?;
    syn::parse2::<T>(tokens).map(drop).or_else(|error| invalid(&error))
}

/// The most tokens before any one, counting in each enclosing group from the start of its statement or item.
fn depth(tokens: TokenStream) -> usize {
    let (mut deepest, mut pending) = (0, vec![(tokens, 0)]);
    while let Some((tokens, outer)) = pending.pop() {
        let mut depth = outer;
        for token in tokens {
            depth += 1;
            deepest = deepest.max(depth);
            match token {
                TokenTree::Group(group) => pending.push((group.stream(), depth)),
                TokenTree::Punct(punct) if punct.as_char() == ';' => depth = outer,
                _ => {}
            }
        }
    }
    deepest
}
