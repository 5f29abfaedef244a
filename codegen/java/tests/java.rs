//! The front end against a JVM's results, on bad input, and at its limits.

use adlc_ir::{Arg, FaultKind, Function, Interpreter, Outcome};
use adlc_java::Program;

const MEANING: &str = include_str!("Meaning.java");

/// What a method of `Meaning.java` does, in the words of that file's comments.
fn behaviour(function: &Function) -> String {
    let before = [10, 20, 30, 40, -1, 2];
    let mut memory: Vec<u8> = before.into_iter().flat_map(i32::to_le_bytes).collect();
    let args = [Arg::Array { offset: 0, length: 4 }, Arg::Array { offset: 16, length: 2 }, Arg::Scalar(7)];
    let mut text = match Interpreter::new(function).unwrap().run(&mut memory, &args, 1_000_000).unwrap() {
        Outcome::Returned(value) => format!("returns {}", value.unwrap()),
        Outcome::Faulted { fault, .. } if function[fault].kind == FaultKind::DivideByZero => "divides by zero".into(),
        Outcome::Faulted { .. } => "out of bounds".into(),
    };
    let after: Vec<i32> = memory.chunks(4).map(|bytes| i32::from_le_bytes(bytes.try_into().unwrap())).collect();
    for (name, range) in [("a", 0..4), ("b", 4..6)] {
        if after[range.clone()] != before[range.clone()] {
            text += &format!("; {name} = {:?}", &after[range]);
        }
    }
    text
}

fn assert_meaning(source: &str) {
    let (program, lines) = (Program::parse(source).unwrap(), MEANING.lines().collect::<Vec<_>>());
    let mut checked = 0;
    for method in program.methods() {
        if let Some(expected) = lines[method.pos().line as usize - 2].strip_prefix("    // ") {
            assert_eq!(behaviour(&method.lower().unwrap()), expected, "{}", method.name());
            checked += 1;
        }
    }
    assert_eq!(checked, MEANING.matches("(int[] a, int[] b, int x)").count());
}

#[test]
fn methods_do_what_a_jvm_does() {
    assert_meaning(MEANING);
}

#[test]
fn line_ends_tabs_and_a_byte_order_mark_change_nothing() {
    assert_meaning(&format!("\u{feff}{}", MEANING.replace('\n', "\r\n").replace("    ", "\t")));
    assert_meaning(&MEANING.replace('\n', "\r").replace("; ", "; /* déjà vu */ "));
}

#[test]
fn spaces_still_part_the_tokens_that_need_them() {
    for (body, expected) in [
        ("int non = 1, sealed = 2; /* * / */ return non - sealed - -x + ' ';", "ok"),
        ("return x >  > 1;", "error 2:13: syntax error at `>`"),
        ("return (int)  1 .5;", "error 2:17: syntax error at `.5`"),
        ("x  =  ( 1 )   return x;", "error 2:12: syntax error: expected `;`"),
        ("return   a [ 0 ]  +  y ;", "error 2:22: cannot find a variable named `y`"),
    ] {
        assert_eq!(complaint(&with_body(body)), expected, "{body}");
    }
}

fn with_body(body: &str) -> String {
    format!(
        "class A {{ static int field; static void v() {{}} static int f(int[] a, int x, long w, boolean p) {{\n{body}\n}} }}"
    )
}

/// The file's error, or else why its last method is skipped.
fn complaint(source: &str) -> String {
    match Program::parse(source) {
        Err(error) => format!("error {error}"),
        Ok(program) => {
            program.methods().last().unwrap().lower().map_or_else(|why| format!("skip {why}"), |_| "ok".into())
        }
    }
}

#[test]
fn each_mistake_in_a_body_has_its_message_and_position() {
    let cases = include_str!("complaints.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let cases: Vec<&str> = cases.collect();
    let got: Vec<String> =
        cases.chunks(2).map(|case| format!("{} {}", case[0], complaint(&with_body(case[0])))).collect();
    let expected: Vec<String> = cases.chunks(2).map(|case| format!("{} {}", case[0], case[1].trim())).collect();
    let wrong: Vec<_> = got.iter().zip(&expected).filter(|(got, expected)| got != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn declarations_are_checked() {
    for (source, expected) in [
        (
            "static int f() { return 1; }",
            "error 1:1: syntax error: expected a class; methods and statements go inside one",
        ),
        ("class A {\n/*\n} class B {\n}*/ static void f() {\n}\n}", "ok"),
        ("class A {\n} class B {\n}\nclass C { int x }", "error 4:16: syntax error: expected `;`"),
        ("class A {} class A {}", "error 1:18: class `A` is already defined"),
        ("class A { int x, x; }", "error 1:18: field `x` is already defined"),
        (
            "class A { void f(int x) {} void f(int y) {} }",
            "error 1:33: method `f` is already defined with these parameters",
        ),
        ("class A { static final int K = 1.5; }", "error 1:32: `double` needs a cast to become `int`"),
        ("class A { void f() {} }", "skip 1:16: it is not static"),
        ("class A { static native void f(); }", "skip 1:30: it has no body"),
        ("class A { static void f(String s) {} }", "skip 1:25: `String` is not a primitive type"),
        ("class A { static void f(int[] m[]) {} }", "skip 1:25: an array has more than one dimension"),
        ("class A { static void f(int... xs) {} }", "skip 1:25: it takes a variable number of arguments"),
        ("class A { static int[] f(int[] a) { return a; } }", "skip 1:24: it returns an array"),
        ("class A extends B { static int f() { return K; } }", "skip 1:45: `K` is not declared in this file"),
        ("class A extends A { static int f() { return 1; } }", "ok"),
        (
            "import x.Math; class A { static int f() { return Math.abs(1); } }",
            "skip 1:50: it calls `Math.abs`, which is outside the subset",
        ),
        ("class A { static void g() { f(); } static void f() { g(); } }", "skip 1:29: this call of `f` is recursive"),
        (
            "class A { static void g() { throw null; } static void f() { g(); } }",
            "skip 1:61: it calls `g`, which is skipped: at 1:29: throw statement is outside the subset",
        ),
        (
            "class A { static void g(int x, long y) {} static void g(long x, int y) {} static void f() { g(1, 1); } }",
            "error 1:93: the call of `g` fits several overloads equally well",
        ),
        (
            "class A { static final int[] T = {1}; static { (T[0])++; } static int f() { return T[0]; } }",
            "skip 1:84: field `T` is no constant: at 1:30: this file writes the array or passes it on",
        ),
        (
            "class A { static final int P = A.Q, Q = Math.abs(1); static int f() { return P; } }",
            "skip 1:78: field `P` is no constant: at 1:34: its value depends on the order of initialisation",
        ),
        (
            "class A { static final int P = A.P; static int f() { return P; } }",
            "skip 1:61: field `P` is no constant: at 1:28: it is defined by itself",
        ),
    ] {
        assert_eq!(complaint(source), expected, "{source}");
    }
}

#[test]
fn input_past_a_limit_is_refused_and_input_below_it_is_not() {
    let nested =
        |open: &str, core: &str, close: &str, depth| format!("{}{core}{}", open.repeat(depth), close.repeat(depth));
    let chain = |calls: usize, length| {
        let link = |at: usize| format!("static void f{}() {{ {} }}", at + 1, format!("f{at}();").repeat(calls));
        format!("class A {{ static void f0() {{}} {} }}", (0..length).map(link).collect::<String>())
    };
    for (source, expected) in [
        (with_body(&format!("return {};", nested("(x + ", "1", ")", 450))), "ok"),
        (
            with_body(&format!("return {};", nested("(", "1", ")", 50_000))),
            "nests deeper than the limit of 1000 levels",
        ),
        (with_body(&format!("return x{};", " + x".repeat(50_000))), "nests deeper than the limit of 1000 levels"),
        (with_body(&format!("{} return 0;", nested("if (a[x] > 0) {", "a[0]++;", "}", 200))), "ok"),
        (with_body(&format!("{} return 0;", nested("while (p) {", "", "}", 300))), "nest more than 256 deep"),
        (with_body(&format!("{} return 0;", "x++;".repeat(60_000))), "larger than the limit of 200000"),
        (chain(1, 90), "ok"),
        (chain(1, 150), "calls nest deeper than the limit of 100"),
        (chain(2, 60), "inlining makes it larger than the limit of 200000"),
        (nested("class A { class B {", "", "} }", 5000), "classes nest deeper than the limit of 100"),
        (" ".repeat(adlc_java::limits::SOURCE_BYTES + 1), "larger than the limit of 16 MiB"),
    ] {
        let got = complaint(&source);
        assert!(got.contains(expected), "{got}, expected {expected}");
    }
}

/// Swaps, drops and repeats the tokens of valid methods. Whatever then passes the checker must lower to valid IR.
#[test]
fn mutated_programs_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let (start, end) = (MEANING.find("\n    // ").unwrap(), MEANING.rfind("\n}\n\nclass Base").unwrap());
    let tokens =
        |text: &'static str| text.split_inclusive([' ', '(', ')', '[', ']', ';', ',', '.']).collect::<Vec<_>>();
    let methods: Vec<Vec<&str>> = MEANING[start..end].split("\n\n").map(tokens).collect();
    let vocabulary = tokens(&MEANING[..end]);
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(1200, |rounds| rounds.parse().unwrap());
    let mut lowered = 0;
    for _ in 0..rounds {
        let mut method = methods[random.usize(..methods.len())].clone();
        for _ in 0..random.u8(1..3) {
            let at = random.usize(..method.len());
            // A token that ends alike is more likely to leave the method well formed.
            let mut others = std::iter::repeat_with(|| vocabulary[random.usize(..vocabulary.len())]).take(50);
            let other = others.find(|other| other.chars().last() == method[at].chars().last()).unwrap_or("");
            match random.u8(..8) {
                0 => drop(method.remove(at)),
                1 => method.insert(at, other),
                _ => method[at] = other,
            }
        }
        let source = [&MEANING[..start], &method.concat(), &MEANING[end..]].concat();
        let Ok(program) = Program::parse(&source) else { continue };
        if let Some(method) = program.methods().filter(|method| method.class() == "Meaning").last() {
            match method.lower() {
                Ok(function) => lowered += function.verify().map_or_else(|why| panic!("{why} in {source}"), |()| 1),
                Err(why) => assert!(
                    !why.message.contains("expected") && !why.message.contains("used outside"),
                    "{why} in {source}"
                ),
            }
        }
    }
    assert!(lowered > rounds / 10, "only {lowered} mutants were valid");
}
