//! `adlc::Build`, and what rustc makes of its output.

use std::path::Path;
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs};

use adlc::{Build, BuildError};

use crate::{PRELUDE, binary};

fn build(folder: &Path) -> Build {
    Build::new().text("prelude.ad", PRELUDE).path(folder.join("rules")).out_dir(folder)
}

fn folder_with(rules: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("rules")).unwrap();
    fs::write(folder.path().join("rules/own.ad"), rules).unwrap();
    folder
}

/// Compiles a file, and gives rustc's complaints.
fn rustc(folder: &Path, args: &[&str]) -> String {
    let mut command = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    let output = command.current_dir(folder).args(["--edition=2024", "--color=never"]).args(args).output().unwrap();
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_output_is_reproducible_and_written_only_when_it_changes() {
    let rules = binary("match(Set dst (Sub a b));\nins_encode(sub(dst, a, b));");
    let (first, second) = (folder_with(&rules), folder_with(&format!("\u{feff}{}", rules.replace('\n', "\r\n"))));
    let output = first.path().join("out.rs");
    build(first.path()).try_write("out.rs").unwrap();
    build(second.path()).try_write("out.rs").unwrap();
    let written = fs::read_to_string(&output).unwrap();
    assert_eq!(written, fs::read_to_string(second.path().join("out.rs")).unwrap());

    fs::File::options().write(true).open(&output).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    build(first.path()).try_write("out.rs").unwrap();
    assert_eq!(fs::metadata(&output).unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);

    fs::write(first.path().join("rules/own.ad"), rules.replace("Sub", "Sbu")).unwrap();
    let error = build(first.path()).try_write("out.rs").unwrap_err().to_string();
    assert!(
        error.starts_with("error[unknown-name]: unknown operator `Sbu`") && error.contains("own.ad:1:69"),
        "{error}"
    );
    assert_eq!(fs::read_to_string(&output).unwrap(), written);
}

#[test]
fn paths_that_cannot_be_used() {
    let folder = folder_with("");
    let refusal = |build: Build, file| build.try_write(file).unwrap_err();
    let missing = refusal(build(folder.path()).path("absent.ad"), "out.rs");
    assert!(missing.to_string().starts_with("error: cannot read absent.ad: "), "{missing}");
    let directive = refusal(build(folder.path()).path("a\ncargo::rustc-cfg=x"), "out.rs");
    assert!(directive.to_string().ends_with("Cargo can only watch a path that is one line of text"), "{directive}");
    let unwritable = refusal(build(folder.path()), "absent/out.rs");
    std::assert_matches!(&unwritable, BuildError::Write(path, _) if path.ends_with("absent/out.rs"));
}

#[test]
fn the_operator_enum_compiles_and_knows_the_signatures() {
    let folder = folder_with("");
    build(folder.path()).try_write_ir("ir.rs").unwrap();
    let text = fs::read_to_string(folder.path().join("ir.rs")).unwrap();
    assert!(text.contains("/// Wraps.\n    /// see a\\[i\\] \\<here\\>\n    Add,"), "{text}");
    let program = r#"include!("ir.rs");
        fn main() {
            let [i32, i64, f32, v] = ["i32", "i64", "f32", "v<i32,256>"].map(|name| TYPES.iter().position(|ty| ty.name == name).unwrap() as u16);
            let add = [(i32, [i32, i32]), (v, [v, v]), (i32, [i32, i64]), (0, [0, 0])].map(|(ty, args)| Op::Add.accepts(ty, &args));
            let sqrt = [f32, i32].map(|ty| Op::Sqrt.accepts(ty, &[ty]));
            let facts = (Op::Add.is_commutative(), Op::Sub.is_commutative(), Op::Load.reads(), Op::Extract.is_const_operand(1));
            println!("{add:?} {sqrt:?} {facts:?} {} {} {}", Op::ALL[2].name(), Op::Select.arity(), TYPES[v as usize].lanes);
        }"#;
    fs::write(folder.path().join("main.rs"), program).unwrap();
    assert_eq!(rustc(folder.path(), &["main.rs"]), "");
    let printed = Command::new(folder.path().join("main")).output().unwrap().stdout;
    assert_eq!(printed, b"[true, true, false, false] [true, false] (true, false, true, true) Store 3 8\n");

    let reserved = Build::new().text("a.ad", "type t %{ bits(1); %} operator loop() -> t;").out_dir(folder.path());
    assert!(reserved.try_write_ir("ir.rs").unwrap_err().to_string().contains("`loop` cannot be a name in Rust"));
}

#[test]
fn rustc_shows_the_line_of_a_mistake_in_a_predicate() {
    let folder = folder_with(
        "source %{
           const GREETING: &str = \"two
           lines\";
           const _: () = assert!(GREETING.len() == 20);
         %}
         operand odd<Int> %{ type(T); match(Const); predicate(value < B
            && value.is_odd()); %}",
    );
    build(folder.path()).try_write("out.rs").unwrap();
    // The runtime is not at hand as a library, and the Rust of the description comes first and needs one type of it.
    let text = fs::read_to_string(folder.path().join("out.rs")).unwrap();
    let own = text.split("/// The description's operands").next().unwrap();
    let stand_in = "extern crate self as adlc_runtime; pub type Predicate = fn(i64, &[i64]) -> bool;";
    fs::write(folder.path().join("lib.rs"), format!("{own}{stand_in}")).unwrap();
    let complaints = rustc(folder.path(), &["--crate-type=lib", "--emit=metadata", "lib.rs"]);
    assert!(
        complaints.contains("no method named `is_odd`") && complaints.contains("value.is_odd() // own.ad:7"),
        "{complaints}"
    );
    assert!(!complaints.contains("GREETING"), "{complaints}");
}
