//! Mutates this project's own descriptions at random. Whatever comes of it, nothing may panic, and a description is
//! either accepted or has an error that can be printed.

use std::panic::catch_unwind;
use std::time::{Duration, Instant};

use adlc::Compilation;
use adlc::diagnostic::Diagnostics;
use adlc::hotspot::Port;
use adlc::source::Sources;
use adlc::syntax::{self, Options};
use adlc::x86::X86Backend;
use fastrand::Rng;

use crate::hotspot::PORT;
use crate::sources;

const MARKS: &[&str] = &[
    "%{",
    "%}",
    "(",
    ")",
    "<",
    ">",
    "[",
    "]",
    "{",
    "}",
    ";",
    ",",
    "|",
    "=",
    ":",
    ".",
    "@",
    "$",
    "\"",
    "'",
    "\\",
    "/*",
    "//",
    "\n",
    "\r",
    "\0",
    "é",
    "-",
    "?",
    "#",
    "{T}",
    "\n#ifdef A\n",
    "\n#ifndef A\n",
    "\n#else\n",
    "\n#endif\n",
    "\n#define dst a\n",
    "\n#line 9 \"x\"\n",
    "$$template",
    " where(0); ",
    " effect(TEMP dst); ",
    " predicate(x); ",
];
const NUMBERS: &[&str] = &[
    "0",
    "1",
    "-1",
    "3",
    "31",
    "32",
    "64",
    "255",
    "256",
    "65536",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "99999999999999999999",
    "1.5",
    "1/0",
    "1<<63",
    "log2(0)",
];

/// Words, and single characters between them.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        let (token, after) = rest.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        rest = after;
    }
    tokens
}

/// Most changes keep the syntax right, so that they reach the checks behind the parser.
fn mutate(text: &str, rng: &mut Rng) -> String {
    let mut tokens = tokens(text);
    let is_word = |token: &str| token.starts_with(|c: char| c.is_ascii_alphanumeric());
    for _ in 0..rng.usize(1..4) {
        let words: Vec<usize> = (0..tokens.len()).filter(|&at| is_word(tokens[at])).collect();
        let ends: Vec<usize> = (0..tokens.len()).filter(|&at| tokens[at] == ";").collect();
        if words.len() < 2 || ends.len() < 2 {
            break;
        }
        let (at, word) = (rng.usize(..tokens.len()), rng.usize(..words.len()));
        let clause = rng.usize(1..ends.len());
        let clause = ends[clause - 1] + 1..=ends[clause];
        match rng.usize(..14) {
            0 => tokens.insert(at, MARKS[rng.usize(..MARKS.len())]),
            1 => drop(tokens.drain(at..tokens.len().min(at + rng.usize(1..9)))),
            2 if rng.usize(..4) == 0 => tokens.truncate(at),
            2..=4 => {
                let number = words[word..].iter().find(|&&at| tokens[at].starts_with(|c: char| c.is_ascii_digit()));
                tokens[*number.unwrap_or(&words[word])] = NUMBERS[rng.usize(..NUMBERS.len())];
            }
            5 | 6 => tokens[words[word]] = tokens[words[rng.usize(..words.len())]],
            7..=9 => {
                tokens[words[word]] = tokens[words[rng.usize(word.saturating_sub(12)..words.len().min(word + 12))]]
            }
            10 => tokens.swap(words[word], words[word.saturating_sub(1)]),
            11 | 12 => drop(tokens.drain(clause)),
            _ => {
                let (copy, to) = (tokens[clause].to_vec(), ends[rng.usize(..ends.len())] + 1);
                tokens.splice(to..to, copy);
            }
        }
    }
    tokens.concat()
}

/// The x86 description, cut so that each case needs only a few of its rules.
struct Corpus {
    /// Everything but the instructs and what requires them.
    base: String,
    instructs: Vec<String>,
}

impl Corpus {
    fn new() -> Self {
        let lines = ad_files::ALL.iter().flat_map(|(_, text)| text.lines());
        let text: String = lines.map(|line| line.split("//").next().unwrap_or(line).to_owned() + "\n").collect();
        let ast = syntax::parse(&sources(&text), &Options::default(), &mut Diagnostics::new());
        let mut cuts = Vec::from_iter(ast.instructs.iter().map(|instruct| instruct.span.range()));
        let instructs = cuts.iter().map(|range| text[range.clone()].to_owned() + "\n").collect();
        cuts.extend(ast.requires.iter().map(|require| require.span.range()));
        cuts.sort_by_key(|range| std::cmp::Reverse(range.start));
        let mut base = text;
        cuts.into_iter().for_each(|range| base.replace_range(range, ""));
        Self { base, instructs }
    }

    fn case(&self, rng: &mut Rng) -> String {
        let first = rng.usize(..self.instructs.len());
        let rules = self.instructs[first..self.instructs.len().min(first + rng.usize(1..4))].concat()
            + "require Add<T>, Neg<T> for Word where(B < 0) on x86_64_v2;\n";
        if rng.usize(..3) == 0 { mutate(&self.base, rng) + &rules } else { self.base.clone() + &mutate(&rules, rng) }
    }
}

fn print(sources: &Sources, diagnostics: &Diagnostics) {
    for diagnostic in diagnostics.iter().filter(|it| it.code != "unused") {
        assert!(diagnostic.render(sources, true).contains(diagnostic.code));
        assert!(serde_json::from_str::<serde_json::Value>(&diagnostic.to_json(sources)).unwrap()["line"].is_u64());
    }
}

/// Whether the text is accepted.
fn compile(text: &str) -> bool {
    let compilation = Compilation::new(sources(text), Box::new(X86Backend::default()));
    print(&compilation.sources, &compilation.diagnostics);
    assert_eq!(compilation.rust().is_none(), compilation.diagnostics.has_errors());
    !compilation.diagnostics.has_errors()
}

fn lint(text: &str) -> bool {
    let (sources, mut query) = (sources(text), Sources::new());
    let port = Port::read(&sources, Vec::new());
    print(&sources, &port.diagnostics);
    let file = query.add("tree", "StoreI p (AddI (LoadI (AddP p 8)) (NegI 1))");
    if let Ok(explanation) = port.explain(&syntax::parse_pattern(&query, file).unwrap()) {
        assert!(!explanation.to_string().is_empty());
    }
    !port.diagnostics.has_errors()
}

/// Whether the case is accepted. One that panics is left in a file.
fn run(check: fn(&str) -> bool, text: &str, seed: u64) -> Result<bool, String> {
    catch_unwind(|| check(text)).map_err(|_| {
        let path = format!("{}/fuzz-{seed}.ad", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, text).expect("the case can be saved");
        path
    })
}

#[test]
fn mutated_descriptions_are_accepted_or_refused() {
    let corpus = Corpus::new();
    let accepted = (0..24).filter(|&seed| run(compile, &corpus.case(&mut Rng::with_seed(seed)), seed).unwrap()).count();
    assert!(accepted < 24, "the mutations changed nothing");
}

#[test]
fn mutated_ports_are_accepted_or_refused() {
    let accepted = (0..300).filter(|&seed| run(lint, &mutate(PORT, &mut Rng::with_seed(seed)), seed).unwrap()).count();
    assert!((1..300).contains(&accepted), "{accepted} accepted");
}

#[test]
#[ignore = "runs for FUZZ_SECONDS, 1200 by default, from FUZZ_SEED"]
fn long_run() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().expect("a number"));
    let (corpus, start) = (Corpus::new(), Instant::now());
    let (mut cases, mut accepted, mut slowest, mut panics) = (0, 0, (Duration::ZERO, 0), Vec::new());
    while start.elapsed().as_secs() < setting("FUZZ_SECONDS", 1200) && panics.len() < 20 {
        let seed = setting("FUZZ_SEED", 1000) + cases;
        let (rng, began) = (&mut Rng::with_seed(seed), Instant::now());
        match if seed % 2 == 0 { run(compile, &corpus.case(rng), seed) } else { run(lint, &mutate(PORT, rng), seed) } {
            Ok(is_accepted) => accepted += u64::from(is_accepted),
            Err(path) => panics.push(path),
        }
        slowest = slowest.max((began.elapsed(), seed));
        cases += 1;
    }
    println!("{cases} cases, {accepted} accepted; the slowest took {:?}, with seed {}", slowest.0, slowest.1);
    assert_eq!(panics, [""; 0]);
}
