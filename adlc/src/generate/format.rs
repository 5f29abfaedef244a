//! Lays generated items out as text.
//!
//! `prettyplease` formats the items, but not their long arrays: `syn` trees of those would take more time and memory
//! than all the rest of the generator. A placeholder stands in for each, and its rows are printed directly.

use std::fmt::{self, Write};

use proc_macro2::{Delimiter, Group, Literal, TokenStream, TokenTree};

/// No string literal is printed with this inside it, since a quote there is escaped.
const PLACEHOLDER: &str = "b'\"'";

/// An array of more tokens than this is printed directly.
const LONG: usize = 256;

/// Collects the arrays that placeholders stand for, in the order in which they are printed.
#[derive(Default)]
pub(super) struct Formatter {
    arrays: Vec<String>,
}

impl Formatter {
    /// A placeholder for an array literal, with as many rows on a line as fit.
    pub fn array<T>(
        &mut self,
        rows: impl IntoIterator<Item = T>,
        write: impl Fn(&mut String, T) -> fmt::Result,
    ) -> TokenTree {
        const LAST_START: usize = 66;
        let (mut text, mut line_start) = ("[".to_owned(), None);
        for row in rows {
            if line_start.is_none_or(|start| text.len() - start > LAST_START) {
                text.push_str("\n           ");
                line_start = Some(text.len());
            }
            text.push(' ');
            write(&mut text, row).expect("a string takes any text");
            text.push(',');
        }
        self.arrays.push(text + if line_start.is_some() { "\n        ]" } else { "]" });
        Literal::byte_character(b'"').into()
    }

    /// Puts a placeholder for each long array of plain rows.
    pub fn lift(&mut self, tokens: TokenStream) -> TokenStream {
        let lift = |token| match token {
            TokenTree::Group(group) => {
                let (delimiter, inner): (_, Vec<_>) = (group.delimiter(), group.stream().into_iter().collect());
                if delimiter == Delimiter::Bracket && inner.len() > LONG && inner.iter().all(is_plain) {
                    return self.array(inner.split(is_comma).filter(|row| !row.is_empty()), write_plain);
                }
                Group::new(delimiter, self.lift(inner.into_iter().collect())).into()
            }
            // A backend's own use of the placeholder's value stays a number.
            TokenTree::Literal(literal) if literal.to_string() == PLACEHOLDER => Literal::u8_suffixed(b'"').into(),
            other => other,
        };
        tokens.into_iter().map(lift).collect()
    }

    /// Appends the items.
    pub fn write(self, items: TokenStream, text: &mut String) {
        let frame =
            crate::with_deep_stack(|| prettyplease::unparse(&syn::parse2(items).expect("generators give items")));
        for (frame, array) in frame.split(PLACEHOLDER).zip(self.arrays.iter().map(String::as_str).chain([""])) {
            text.extend([frame, array]);
        }
    }
}

fn is_comma(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == ',')
}

/// Whether it is only paths, literals, calls and arrays, which need no spaces to stay apart.
fn is_plain(token: &TokenTree) -> bool {
    match token {
        TokenTree::Group(group) => {
            matches!(group.delimiter(), Delimiter::Parenthesis | Delimiter::Bracket)
                && group.stream().into_iter().all(|token| is_plain(&token))
        }
        TokenTree::Punct(punct) => matches!(punct.as_char(), ',' | ':'),
        TokenTree::Ident(_) | TokenTree::Literal(_) => true,
    }
}

fn write_plain(text: &mut String, tokens: &[TokenTree]) -> fmt::Result {
    let mut after_word = false;
    for token in tokens {
        let is_word = matches!(token, TokenTree::Ident(_) | TokenTree::Literal(_));
        match token {
            TokenTree::Group(group) => {
                let [open, close] = if group.delimiter() == Delimiter::Bracket { ['[', ']'] } else { ['(', ')'] };
                text.push(open);
                write_plain(text, &group.stream().into_iter().collect::<Vec<_>>())?;
                text.push(close);
            }
            _ if is_comma(token) => text.push_str(", "),
            _ => write!(text, "{}{token}", if is_word && after_word { " " } else { "" })?,
        }
        after_word = is_word;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use quote::quote;

    use super::*;

    #[test]
    fn lifting_changes_only_the_layout() {
        let rows: Vec<_> = (0..200).map(|n| quote!(Row(a::B, [#n as u8, 2], "b'\"', x"))).collect();
        let items = quote!(const A: &str = "b'\"'"; const B: &[Row] = &[#(#rows),*]; const C: &[i32] = &[#(-#rows),*];);
        let (mut formatter, mut text) = (Formatter::default(), String::new());
        let lifted = formatter.lift(items.clone());
        assert_eq!(formatter.arrays.len(), 1);
        formatter.write(lifted, &mut text);
        let canonical = |text: &str| prettyplease::unparse(&syn::parse_file(text).unwrap());
        assert_eq!(canonical(&text), canonical(&items.to_string()));
    }
}
