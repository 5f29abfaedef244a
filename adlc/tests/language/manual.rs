//! Holds the manual to the code.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use adlc::Compilation;
use adlc::source::Sources;

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(name)).unwrap()
}

#[cfg(feature = "x86")]
#[test]
fn the_examples_of_the_reference_make_one_description_without_a_warning() {
    let page = page("language.md");
    let blocks = page.split("```ad\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let mut sources = Sources::new();
    sources.add("language.md", blocks.collect::<String>());
    let compilation = Compilation::new(sources, Box::new(adlc::x86::X86Backend::default()));
    assert_eq!(compilation.diagnostics.render(&compilation.sources, false), "");
    assert!(compilation.description().unwrap().rules.iter().any(|rule| rule.name == "vadd<i32,512>.merged"));
}

#[test]
fn the_list_of_error_codes_is_that_of_the_source() {
    let mut raised = BTreeSet::new();
    for entry in walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        let Ok(text) = fs::read_to_string(entry.unwrap().path()) else { continue };
        let text: String = text.split_whitespace().collect();
        for opening in ["error(\"", "warning(\"", "mistake(\"", "absent(\"", "code:\""] {
            let literals =
                text.split(opening).skip(1).filter_map(|rest| rest.split_once("\",")).map(|(literal, _)| literal);
            raised.extend(
                literals
                    .filter(|code| code.bytes().all(|byte| byte == b'-' || byte.is_ascii_lowercase()))
                    .map(str::to_owned),
            );
        }
    }
    let page = page("errors.md");
    let listed = page.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split_once('`')?.0.to_owned()));
    assert_eq!(raised, listed.collect());
}
