//! The Java files of `tests/files` and `tests/benchmark`. Each method must match the interpreter.
//!
//! A comment such as `// v3 v4: vpaddsw, !vpaddd; all: vectorised` states what its line compiles to at those levels: a
//! mnemonic, the absence of one, a vectorised loop, or a scalar loop with "part of the reason" in quotes.

use adlc_arch::{Cpu, Level, Target};
use adlc_codegen::loops::Outcome;
use adlc_codegen::{Compiler, Line, Options};
use adlc_java::Program;
use adlc_tests::Harness;
use adlc_tests::cases::{self, Case, Layout, Values};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

fn sources(folder: &str) -> Vec<(String, String)> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let sources: Vec<_> =
        entries.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect();
    assert!(!sources.is_empty(), "{folder} is empty");
    sources
}

fn assert_match_the_interpreter(folder: &str) {
    let mut harness = Harness::new();
    for (path, source) in sources(folder) {
        for (seed, method) in (0..).zip(Program::parse(&source).unwrap().methods()) {
            let cases = cases::assorted(&method.lower().unwrap().signature, seed, 8);
            harness.check(method, &cases).unwrap_or_else(|mismatch| panic!("{path}: {mismatch}"));
        }
    }
}

#[test]
fn files_match_the_interpreter() {
    assert_match_the_interpreter("files");
}

#[test]
fn benchmarks_match_the_interpreter() {
    assert_match_the_interpreter("benchmark");
}

#[test]
fn a_tuning_whose_masked_stores_are_slow_stores_whole_vectors() {
    let source = "class Slow {
        static void keep(int[] a, int[] out) { for (int i = 0; i < a.length; i++) if (a[i] > 0) out[i] = a[i]; }
        static int pack(int[] a, int[] out) {
            int k = 0;
            for (int value : a) if (value > 0) out[k++] = value;
            return k;
        }
    }";
    let tuned = |name| Target::new(Cpu::at(Level::V3)).with_tuning(name).unwrap();
    let mut harness = Harness::for_targets([tuned("zen3")]);
    for method in Program::parse(source).unwrap().methods() {
        let masks_stores = |name| {
            let options = Options { listing: true, ..Options::default() };
            let compiled = Compiler::new(tuned(name)).compile(method.lower().unwrap(), &options).unwrap();
            compiled.listing.unwrap().to_string().contains("vstoreBySigns")
        };
        assert_eq!(["zen5", "zen3"].map(masks_stores), [true, false], "{}", method.name());
        let cases = cases::assorted(&method.lower().unwrap().signature, 0, 48);
        let summary = harness.check(method, &cases).unwrap_or_else(|mismatch| panic!("{mismatch}"));
        assert_eq!(summary.vectorized_on.len(), 1);
    }
}

#[test]
fn long_functions_of_a_byte_become_tables_where_registers_hold_them() {
    let cpu = Cpu::at(Level::V4).with("AVX512_VBMI").unwrap();
    let (mut harness, program) =
        (Harness::for_cpus(&[cpu]), Program::parse(include_str!("../../files/Idioms.java")).unwrap());
    for (name, expected) in [("gamma", true), ("countVowels", true), ("darken", false)] {
        let method = program.methods().find(|method| method.name() == name).unwrap();
        let function = method.lower().unwrap();
        harness.check(method, &cases::assorted(&function.signature, 0, 16)).unwrap_or_else(|why| panic!("{why}"));
        let compiled = Compiler::new(Target::new(cpu)).compile(function, &Options::default()).unwrap();
        let Outcome::Vectorized(vectorized) = &compiled.remarks[0].outcome else { panic!("{name} is scalar") };
        assert_eq!(vectorized.features.contains(&"table in registers"), expected, "{name}");
    }
}

#[test]
fn residues_match_the_interpreter_at_the_edges_of_chunks() {
    let (mut harness, program) = (Harness::new(), Program::parse(include_str!("../../files/Residues.java")).unwrap());
    let case = |length| Case { length, values: Values::Random, layout: Layout::Apart, seed: 1 };
    for method in program.methods() {
        let cases = [255, 256, 257, 2047, 2048, 2049, 4096].map(case);
        harness.check(method, &cases).unwrap_or_else(|mismatch| panic!("{mismatch}"));
    }
}

/// For each line, its mnemonics and what is said of a loop that starts there.
fn facts(program: &Program, level: Level) -> BTreeMap<u32, BTreeSet<String>> {
    let (mut compiler, mut facts) = (Compiler::new(Target::new(Cpu::at(level))), BTreeMap::<_, BTreeSet<_>>::new());
    for method in program.methods() {
        let compiled =
            compiler.compile(method.lower().unwrap(), &Options { listing: true, ..Options::default() }).unwrap();
        for line in compiled.listing.unwrap().lines {
            if let Line::Instruction { text, pos: Some(pos), .. } = line {
                facts.entry(pos.line).or_default().extend(text.split(' ').next().map(String::from));
            }
        }
        for remark in compiled.remarks {
            facts.entry(remark.pos.line).or_default().insert(match remark.outcome {
                Outcome::Scalar(obstacle) => format!("scalar: {}", obstacle.reason),
                Outcome::Vectorized(_) | Outcome::InsideVectorized => "vectorised".into(),
            });
        }
    }
    facts
}

fn holds(claim: &str, facts: &BTreeSet<String>) -> bool {
    match (claim.strip_prefix('!'), claim.strip_prefix('"')) {
        (Some(absent), _) => !facts.is_empty() && !facts.contains(absent),
        (_, Some(reason)) => {
            facts.iter().any(|fact| fact.starts_with("scalar:") && fact.contains(reason.trim_end_matches('"')))
        }
        _ => facts.contains(claim),
    }
}

#[test]
fn each_line_compiles_to_what_its_comment_says() {
    let mut wrong = Vec::new();
    for (path, source) in sources("files") {
        let program = Program::parse(&source).unwrap();
        for level in Level::ALL {
            let mut facts = facts(&program, level);
            for (line, comment) in
                (1..).zip(source.lines()).filter_map(|(line, text)| Some((line, text.split_once("// ")?.1)))
            {
                let facts = facts.remove(&line).unwrap_or_default();
                for (levels, claims) in
                    comment.split("; ").map(|part| part.split_once(": ").expect("levels, a colon and claims"))
                {
                    assert!(
                        levels.split(' ').all(|name| ["all", "v2", "v3", "v4"].contains(&name)),
                        "{path}:{line}: {levels}"
                    );
                    if levels.split(' ').any(|name| name == "all" || level.name().ends_with(name)) {
                        let broken = claims.split(", ").filter(|claim| !holds(claim, &facts));
                        wrong.extend(
                            broken.map(|claim| format!("{path}:{line} at {}: not {claim} in {facts:?}", level.name())),
                        );
                    }
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
