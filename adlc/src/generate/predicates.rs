//! The description's own Rust. Each line ends with its place in the `.ad` file, so that rustc's errors show it.

use std::fmt::Write;

use crate::model::{Description, Predicate, Test};
use crate::source::{Sources, Span};

/// Writes the `source` blocks, and the constant `PREDICATES`.
pub(super) fn write(text: &mut String, description: &Description, sources: &Sources, predicates: &[&Predicate]) {
    for code in &description.sources {
        write_code(text, sources, code.span, "");
    }
    text.push_str(
        "#[allow(unused, non_snake_case, clippy::all)]\nconst PREDICATES: &[::adlc_runtime::Predicate] = &[\n",
    );
    for predicate in predicates {
        write_predicate(text, sources, predicate).expect("a string takes any text");
    }
    text.push_str("];\n");
}

fn write_predicate(text: &mut String, sources: &Sources, predicate: &Predicate) -> std::fmt::Result {
    writeln!(text, "    |value: i64, operand_values: &[i64]| -> bool {{")?;
    let params = predicate.params.iter().map(|(name, number)| (name, format!("operand_values[{number}]")));
    let constants = predicate.constants.iter().map(|(name, value)| (name, value.to_string()));
    // A name that Rust reserves, such as `as`, can only be a keyword in the predicate.
    for (name, value) in params.chain(constants).filter(|(name, _)| syn::parse_str::<syn::Ident>(name).is_ok()) {
        writeln!(text, "        let {name}: i64 = {value};")?;
    }
    match &predicate.within {
        Test::Range(least, greatest) => writeln!(text, "        ({least}..={greatest}).contains(&value) &&")?,
        Test::OneOf(values) => writeln!(text, "        {values:?}.contains(&value) &&")?,
        Test::None | Test::Rust(_) => {}
    }
    for (index, &condition) in predicate.conditions.iter().enumerate() {
        writeln!(text, "        {}(", if index == 0 { "" } else { "&& " })?;
        write_code(text, sources, condition, "            ");
        writeln!(text, "        )")?;
    }
    writeln!(text, "    }},")
}

fn write_code(text: &mut String, sources: &Sources, span: Span, indent: &str) {
    let file = super::portable_name(sources.file(span.file)).escape_debug().to_string();
    let (first_line, mut pending) = (sources.location(span).line, String::new());
    text.push_str(indent);
    for (offset, line) in sources.text(span).lines().enumerate() {
        text.push_str(line);
        pending.extend([line, "\n"]);
        // A comment must not land inside a string that goes on to the next line.
        if ends_between_tokens(&pending) {
            pending.clear();
            if !line.trim().is_empty() {
                write!(text, " // {file}:{}", first_line + offset).expect("a string takes any text");
            }
        }
        text.push('\n');
    }
}

/// Whether no string or comment is open at the end of some lines. Brackets may be, so they are blanked out.
fn ends_between_tokens(lines: &str) -> bool {
    const MAX_RELEXED_BYTES: usize = 4096;
    let can_open = lines.contains('"') || lines.contains("/*");
    let lexes = || lines.replace(['(', ')', '[', ']', '{', '}'], " ").parse::<proc_macro2::TokenStream>().is_ok();
    !can_open || (lines.len() <= MAX_RELEXED_BYTES && lexes())
}
