//! Near misses: loops that are known to vectorise, with a token or two changed.
//!
//! An analysis that accepts one loop too many is caught by a program that is almost its pattern, and programs made
//! from nothing rarely come that close. Most edits give no Java or an endless loop; those are tried again.

use crate::shrink::ends_quickly;
use adlc_java::Program;
use fastrand::Rng;
use std::path::Path;

/// Tokens that may stand for one another.
const FAMILIES: [&[&str]; 9] = [
    &["<", "<=", ">", ">=", "==", "!="],
    &["+", "-", "*", "&", "|", "^", "/", "%", "<<", ">>", ">>>"],
    &["=", "+=", "-=", "^=", "|=", "&=", "*="],
    &["++", "--"],
    &["&&", "||"],
    &["min", "max"],
    &["break", "continue"],
    &["true", "false"],
    TYPES,
];
const TYPES: &[&str] = &["byte", "short", "char", "int", "long", "float", "double"];

/// The methods of `tests/files` and `tests/benchmark`.
pub struct Corpus(Vec<String>);

impl Corpus {
    /// Reads them from the checkout.
    pub fn read() -> std::io::Result<Self> {
        let mut methods = Vec::new();
        for folder in ["files", "benchmark"] {
            for entry in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))? {
                let text = std::fs::read_to_string(entry?.path())?;
                let code: String =
                    text.lines().map(|line| format!("{}\n", line.split(" // ").next().unwrap_or(line))).collect();
                methods.extend(
                    code.split("\n    static ")
                        .skip(1)
                        .filter_map(|rest| Some(rest.split_once("\n    }")?.0.to_string())),
                );
            }
        }
        // One that calls a helper does not stand alone.
        methods.retain(|method| Program::parse(&class(method)).is_ok());
        methods.sort();
        Ok(Self(methods))
    }

    /// A class whose one method ends on the first `case_count` of [`crate::cases::assorted`] for this seed.
    pub fn mutant(&self, seed: u64, case_count: usize) -> String {
        let mut random = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let mut method = self.0[random.usize(..self.0.len())].clone();
        let mut edits_left = random.u8(1..5);
        for _ in 0..200 {
            let edited = edit(&method, &mut random);
            let is_sound = |program: Program| {
                program.methods().next().is_some_and(|method| method.lower().is_ok())
                    && ends_quickly(&program, seed, case_count)
            };
            if edited != method && Program::parse(&class(&edited)).is_ok_and(is_sound) {
                (method, edits_left) = (edited, edits_left - 1);
            }
            if edits_left == 0 {
                break;
            }
        }
        class(&method)
    }
}

fn class(method: &str) -> String {
    format!("public class Mutant {{\n    static {method}\n    }}\n}}\n")
}

/// Words, runs of operator characters, and single other characters.
fn tokens(text: &str) -> Vec<String> {
    let class = |byte: u8| u8::from(byte.is_ascii_alphanumeric()) + 2 * u8::from(b"<>=!+-*/%&|^".contains(&byte));
    let runs = text.as_bytes().chunk_by(|&one, &next| class(one) == class(next) && class(one) != 0);
    runs.map(|run| String::from_utf8_lossy(run).into()).collect()
}

fn edit(method: &str, random: &mut Rng) -> String {
    let mut tokens = tokens(method);
    let (at, other) = (random.usize(..tokens.len()), tokens[random.usize(..tokens.len())].clone());
    let token = tokens[at].clone();
    let pick = |random: &mut Rng, family: &[&str]| family[random.usize(..family.len())].to_string();
    match FAMILIES.iter().find(|family| family.contains(&&*token)) {
        _ if token == "\n" => return edit_lines(method, random),
        // Everywhere that it is no counter's type, so that the method more often stays Java.
        Some(&TYPES) if random.bool() => {
            let (new, only_arrays) = (pick(random, TYPES), random.bool());
            for at in 1..tokens.len() - 1 {
                let is_counter = at >= 3 && tokens[at - 3] == "for";
                if tokens[at] == token && !is_counter && (!only_arrays || matches!(&*tokens[at + 1], "[" | ")")) {
                    tokens[at] = new.clone();
                }
            }
        }
        Some(family) => tokens[at] = pick(random, family),
        None => {
            tokens[at] = match token.parse::<i32>().map(i64::from) {
                Ok(number) => {
                    format!("({})", [number + 1, number - 1, number * 2, number / 2, -number, 0, 3][random.usize(..7)])
                }
                Err(_) if token == "]" => pick(random, &[" + 1]", " - 1]", " + 2]", "]"]),
                Err(_) if random.u8(..3) == 0 => {
                    format!("({token} {})", pick(random, &["+ 1", "- 1", "* 2", "& 15", "> 0 ? 1 : 0"]))
                }
                Err(_) if random.u8(..8) == 0 => format!("(({}) {token})", pick(random, TYPES)),
                Err(_) => other,
            }
        }
    }
    tokens.concat()
}

/// Swaps, repeats or drops a line, or makes it conditional.
fn edit_lines(method: &str, random: &mut Rng) -> String {
    let mut lines: Vec<String> = method.lines().map(String::from).collect();
    let [at, other] = [(); 2].map(|()| random.usize(1..lines.len()));
    let elements: Vec<&str> =
        method.split([' ', '(', ')', ';', ',']).filter(|word| word.ends_with(']') && !word.ends_with("[]")).collect();
    let element = elements.get(random.usize(..=elements.len())).unwrap_or(&"3");
    match random.u8(..6) {
        0 | 1 => lines.swap(at, other),
        2 => lines.insert(at, lines[other].clone()),
        3 => drop(lines.remove(at)),
        4 => lines.insert(at, format!("if ({element} == 2) {};", if random.bool() { "break" } else { "continue" })),
        _ => lines[at] = format!("if ({element} > 1) {}", lines[at].trim_start()),
    }
    lines.join("\n")
}
