//! A macro that compiles an architecture description in place, for those who want no build script.
//!
//! ```
//! adlc_macros::description! {r"
//!     type word %{ bits(32); %}
//!     operator Add(word, word) -> word %{ commutative; %}
//!     register %{ reg_def r0(SOC, 0); reg_def r1(SOC, 1); reg_class any(r0, r1); %}
//!     operand reg %{ type(word); constraint(ALLOC_IN_RC(any)); %}
//!     instruct add(reg dst, reg a, reg b) %{
//!         match(Set dst (Add a b));
//!         ins_cost(7);
//!         ins_encode(add(dst, a, b));
//!     %}
//! "}
//!
//! use adlc_runtime::{Features, Matcher, OpId, TypeId};
//! let word = TypeId(0);
//! assert_eq!(Matcher::new(&TABLES, Features::NONE).cost(OpId(0), word, &[word, word]), Some(7));
//! ```

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{self, Path, PathBuf};

use adlc::Compilation;
use adlc::backend::Generic;
use adlc::diagnostic::Level;
use adlc::source::Sources;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Ident, LitStr, Token};

/// Expands to the items that `adlc::Build` would write: `TABLES`, `PIPELINES`, `CPUS` and `ENCODINGS`.
///
/// It takes, separated by commas, texts and `file = "path"`. A path may name a folder, and is relative to the Rust
/// file, as in `include_str!`. The crate must depend on `adlc-runtime`.
///
/// Each error in the description is a compile error, and each warning a deprecation warning.
#[proc_macro]
pub fn description(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let inputs = Punctuated::<Input, Token![,]>::parse_terminated.parse(input);
    inputs.and_then(|inputs| expand(inputs.iter())).unwrap_or_else(Error::into_compile_error).into()
}

enum Input {
    Text(LitStr),
    File(LitStr),
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        if input.peek(LitStr) {
            return input.parse().map(Self::Text);
        }
        let expected = input.error("expected a description in quotes, or `file = \"path\"`");
        if !input.parse::<Ident>().is_ok_and(|keyword| keyword == "file") {
            return Err(expected);
        }
        input.parse::<Token![=]>()?;
        input.parse().map(Self::File)
    }
}

fn expand<'a>(inputs: impl Iterator<Item = &'a Input>) -> syn::Result<TokenStream> {
    let (mut sources, mut items) = (Sources::new(), TokenStream::new());
    for input in inputs {
        match input {
            Input::Text(text) => {
                // Padded, so that positions in the text are those in the Rust file.
                let place = text.span().unwrap();
                let opening = text.token().to_string().find('"').unwrap_or(0);
                let padding = "\n".repeat(place.line().saturating_sub(1)) + &" ".repeat(place.column() + opening);
                sources.add(place.file(), padding + &text.value());
            }
            Input::File(name) => {
                let caller = name.span().unwrap().local_file().unwrap_or_default();
                let path = caller.parent().unwrap_or(Path::new("")).join(name.value());
                sources.add_path(path).map_err(|error| Error::new(name.span(), error))?;
            }
        }
    }
    if sources.files().len() == 0 {
        return Err(Error::new(Span::call_site(), "expected a description in quotes, or `file = \"path\"`"));
    }
    // This is what makes rustc compile the crate again when a file changes.
    let paths =
        sources.files().filter_map(|(_, file)| path::absolute(file.path()?).ok()?.into_os_string().into_string().ok());
    items.extend(paths.map(|path| {
        quote!(
            const _: &[u8] = ::core::include_bytes!(#path);
        )
    }));

    let compilation = Compilation::new(sources, Box::new(Generic::default()));
    let first_token = Span::call_site().unwrap().start().into();
    for diagnostic in compilation.diagnostics.iter() {
        let rendered = diagnostic.render(&compilation.sources, false);
        items.extend(match diagnostic.level {
            Level::Error => {
                let message = rendered.strip_prefix("error").unwrap_or(&rendered);
                quote_spanned!(first_token=> ::core::compile_error!(#message);)
            }
            Level::Warning => quote_spanned! {first_token=>
                const _: () = {
                    #[deprecated(note = #rendered)]
                    struct Description;
                    let _ = Description;
                };
            },
        });
    }
    if let Some(rust) = compilation.rust() {
        items.extend(match save(&rust) {
            Some(path) => quote!(::core::include!(#path);),
            None => rust.parse()?,
        });
    }
    Ok(items)
}

/// Writes generated code among the compiler's outputs, if it has a folder for them. In a file, each line of a Rust
/// block keeps the comment that leads an error back to the description.
fn save(rust: &str) -> Option<String> {
    let folder = std::env::args_os().skip_while(|argument| argument != "--out-dir").nth(1).map(PathBuf::from)?;
    let mut hasher = DefaultHasher::new();
    rust.hash(&mut hasher);
    let path = path::absolute(folder).ok()?.join(format!("adlc-{:016x}.rs", hasher.finish()));
    adlc::output::write_atomically(&path, rust.as_bytes()).ok()?;
    path.into_os_string().into_string().ok()
}
