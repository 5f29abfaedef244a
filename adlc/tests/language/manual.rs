//! Holds the manual to the code.

use std::fs;
use std::path::Path;

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(name)).unwrap()
}

#[cfg(feature = "x86")]
#[test]
fn the_examples_of_the_reference_make_one_description_without_a_warning() {
    let page = page("language.md");
    let blocks = page.split("```ad\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let mut sources = adlc::source::Sources::new();
    sources.add("language.md", blocks.collect::<String>());
    let compilation = adlc::Compilation::new(sources, Box::new(adlc::x86::X86Backend::default()));
    assert_eq!(compilation.diagnostics.render(&compilation.sources, false), "");
    assert!(compilation.description().unwrap().rules.iter().any(|rule| rule.name == "vadd<i32,512>.merged"));
}

#[test]
fn the_list_of_error_codes_is_that_of_the_source() {
    let files = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).into_iter();
    let source: String = files.filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok()).collect();
    let source: String = source.split_whitespace().collect();
    let page = page("errors.md");
    let listed: Vec<_> = page.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split_once('`')?.0)).collect();
    assert_eq!(adlc::diagnostic::CODES.split(' ').collect::<Vec<_>>(), listed);
    for code in &listed {
        assert!(source.contains(&format!("\"{code}\"")), "nothing gives `{code}`");
    }
    for opening in ["error(\"", "warning(\"", "mistake(\"", "absent(\"", "code:\""] {
        let literals = source.split(opening).skip(1).filter_map(|rest| Some(rest.split_once("\",")?.0));
        for code in literals.filter(|code| code.bytes().all(|byte| byte == b'-' || byte.is_ascii_lowercase())) {
            assert!(listed.contains(&code), "`{code}` is not in errors.md");
        }
    }
}
