//! The command as its users meet it: files, messages and exit codes.

use serde_json::{Value, json};
use std::fs;
use std::process::{Command, Stdio};
use tempfile::TempDir;

const EXAMPLE: &str = include_str!("../examples/Signals.java");
const SMALL: &str = "class A {
    static long scale(int[] template, int by, boolean stop) {
        for (int i = 0; i < template.length; i++) template[i] = 100 / by * template[i];
        return stop ? template[9] : -1;
    }
    static void say() { System.out.println(); }
}";

/// A folder with `A.java` in it.
struct Project(TempDir);

struct Outcome {
    code: i32,
    out: String,
    err: String,
}

impl Project {
    fn new(source: impl AsRef<[u8]>) -> Self {
        let project = Self(TempDir::new().unwrap());
        project.write("A.java", source);
        project
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// `line` is split at spaces.
    fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).args(line.split(' ')).env_remove("CLICOLOR_FORCE");
        command
    }

    fn vloop(&self, line: &str) -> Outcome {
        let output = self.command(env!("CARGO_BIN_EXE_vloop"), line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!out.contains('\x1b') && !err.contains('\x1b'), "colour in a pipe: {out}{err}");
        Outcome { code: output.status.code().unwrap(), out, err }
    }

    fn succeeds(&self, line: &str) -> Outcome {
        let outcome = self.vloop(line);
        assert_eq!(outcome.code, 0, "{line}: {}", outcome.err);
        outcome
    }

    fn fails(&self, line: &str, code: i32, parts: &[&str]) {
        let outcome = self.vloop(line);
        assert_eq!(outcome.code, code, "{line}: {}", outcome.err);
        assert_has(&outcome.err, parts);
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn c_calls_the_object_through_the_header() {
    let project = Project::new(SMALL);
    let skipped = project.succeeds("compile A.java --cpu x86-64-v2 --header a.h").err;
    assert_eq!(skipped, "A.java:6:25: skipped A.say: it calls `System.out.println`, which is outside the subset\n");
    project.write(
        "main.c",
        r#"#include "a.h"
           #include "a.h"
           #include <stdio.h>
           int main(void) {
               int32_t a[] = {1, 2, 3};
               int64_t result = 0;
               printf("%d ", A_scale(a, 3, 50, false, &result));
               printf("%d %d ", a[2], (int)result);
               printf("%d ", A_scale(a, 3, 0, false, &result));
               printf("%d", A_scale(a, 3, 100, true, &result));
           }"#,
    );
    assert!(project.command("cc", "-Wall -Werror -pedantic main.c A.o -o main").status().unwrap().success());
    assert_eq!(Command::new(project.0.path().join("main")).output().unwrap().stdout, b"0 6 -1 2 1");
}

#[test]
fn a_file_from_a_windows_editor_gives_the_same_object() {
    let compile = |source: &[u8]| {
        let project = Project::new(source);
        project.succeeds("compile A.java --cpu x86-64-v3");
        project.read("A.o")
    };
    let windows = format!("\u{feff}// Größe\n{EXAMPLE}").replace('\n', "\r\n").replace("    ", "\t");
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for source in [windows.as_bytes(), &wide, &[b"// Gr\xf6\xdfe\n", EXAMPLE.as_bytes()].concat()] {
        assert!(compile(source) == compile(EXAMPLE.as_bytes()));
    }
}

#[test]
fn a_failure_leaves_the_old_output() {
    let project = Project::new("class A {\n  static int f() { return 1L; }\n}");
    project.write("A.o", "old");
    project.fails("compile A.java", 1, &["error: `long` needs a cast to become `int`", "A.java:2:27", "return 1L;"]);
    project.write("A.java", SMALL);
    project.fails("compile A.java --header nowhere/a.h", 1, &["cannot write nowhere/a.h"]);
    project.fails("compile A.java -o ./A.java", 1, &["./A.java is named twice"]);
    assert_eq!((project.read("A.o"), project.read("A.java")), (b"old".into(), SMALL.into()));
    assert_eq!(fs::read_dir(&project.0).unwrap().count(), 2);
}

#[test]
fn mistakes_are_named() {
    let project = Project::new(SMALL);
    project.fails("compile B.java", 1, &["cannot read B.java"]);
    project.fails("compile A.java --method nothing", 1, &["A.java has no method named `nothing`"]);
    project.fails(
        "asm A.java --method A.say",
        1,
        &["cannot compile A.say: it calls `System.out.println`", "A.java:6:25"],
    );
    project.fails("compile A.java --cpu pentium", 2, &["pentium", "x86-64-v3"]);
    project.fails("compile A.java --tune pentium", 1, &["pentium", "generic"]);
    project.fails("compile A.java --trace everything", 2, &["everything", "dependences"]);
    project.fails("compile", 2, &["<FILE.java>"]);
    project.write("A.java", "class A { void f() {} }");
    project.fails("compile A.java", 1, &["skipped A.f: it is not static", "nothing to compile"]);
    project.write("A.java", "");
    project.fails("explain A.java", 1, &["nothing to compile"]);
}

#[test]
fn two_methods_may_not_share_a_symbol() {
    let project = Project::new("class A {\n static void f(int[] a) {}\n static void f(long[] a) {}\n}");
    project.fails("compile A.java", 1, &["two methods would share the symbol `A_f`", "int[] a", "long[] a"]);
    project.write("A.java", "class A { static void b_c() {} }\nclass A_b { static void c() {} }");
    project.fails("compile A.java", 1, &["two methods would share the symbol `A_b_c`"]);
    let helpers = "static int g(int x) { return x; } static long g(long x) { return x; }";
    project.write("A.java", format!("class A {{ {helpers} static long f() {{ return g(1) + g(2L); }} }}"));
    assert_has(&project.succeeds("compile A.java").err, &["skipped A.g: an overloaded helper is inlined"]);
}

#[test]
fn explain_and_asm_point_at_the_source() {
    let project = Project::new(EXAMPLE);
    let vectorised = project.succeeds("explain A.java --cpu x86-64-v3 --method weightedSum").out;
    assert_has(
        &vectorised,
        &["vectorised: Signals.weightedSum, 8 lanes in 256 bits", "A.java:15:9", "overlap test", "bottleneck: "],
    );
    let scalar = project.succeeds("explain A.java --cpu x86-64-v3 --method total").out;
    assert_has(&scalar, &["not vectorised: Signals.total", "sum += value", "round differently", "--reassociate"]);
    let reordered = project.succeeds("explain A.java --cpu x86-64-v3 --method total --reassociate").out;
    assert!(reordered.starts_with("vectorised: Signals.total"), "{reordered}");

    let asm = project
        .succeeds("asm A.java --cpu x86-64-v3 --method average --trace loops,dependences,vectorize,select,schedule");
    assert!(
        asm.out.lines().any(|line| line.contains(" ymm") && line.contains("AverageU") && line.contains("; line 37")),
        "{}",
        asm.out
    );
    assert_has(
        &asm.err,
        &["loops", "dependences", "vectorize", "select", "schedule"]
            .map(|phase| format!(": {phase} =="))
            .each_ref()
            .map(String::as_str),
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let project = Project::new(EXAMPLE);
    for line in ["asm A.java --cpu x86-64-v2", "explain A.java --cpu x86-64-v2", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            project.command(env!("CARGO_BIN_EXE_vloop"), line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()), "{line}");
    }
    assert_eq!(project.succeeds("--version").out, format!("vloop {}\n", env!("CARGO_PKG_VERSION")));
}

#[cfg(target_arch = "x86_64")]
mod running {
    use super::*;

    #[test]
    fn the_example_matches_the_interpreter() {
        let report: Value =
            serde_json::from_str(&Project::new(EXAMPLE).succeeds("run A.java --json -n 300").out).unwrap();
        let methods = report["methods"].as_array().unwrap();
        let scalar: Vec<_> =
            methods.iter().filter(|method| method["vector_bits"].is_null()).map(|method| &method["method"]).collect();
        assert_eq!(scalar, ["Signals.clip", "Signals.total"]);
        assert!(
            methods.iter().all(|method| method["matches_interpreter"] == true && method["call_ns"].is_number()),
            "{report}"
        );
    }

    #[test]
    fn the_users_arguments_give_their_results() {
        let project = Project::new(SMALL);
        assert_has(
            &project.succeeds("run A.java --args [[1,2,3],50,false]").out,
            &["speed-up", "returns -1\ntemplate = [2,4,6]\n"],
        );
        project.write("args.json", "\u{feff}{\"stop\": true, \"by\": 25, \"template\": [7]}\r\n");
        let outcome = project.vloop("run A.java --args @args.json --json");
        let report = &serde_json::from_str::<Value>(&outcome.out).unwrap()["methods"][0];
        assert_eq!(report["fault"], json!({"kind": "out_of_bounds", "index": 9, "line": 4, "column": 23}));
        assert_eq!((outcome.code, &report["arrays"]), (1, &json!({"template": [28]})));
        assert_has(&outcome.err, &["index 9 is out of bounds", "A.java:4:23"]);

        project.write("A.java", "class A { static float f(float[] x, char[] s, long w) { x[0] *= s[1]; return w; } }");
        let printed = project.succeeds(r#"run A.java --args [[0.1,"NaN","-Infinity"],"a\u0002",9007199254740993]"#).out;
        assert_has(&printed, &["x = [0.2,\"NaN\",\"-Infinity\"]\ns = [97,2]\n"]);
    }

    #[test]
    fn wrong_arguments_are_named() {
        let project = Project::new(SMALL);
        for (args, message) in [
            ("[[1],", "--args is not JSON"),
            ("[[1],2]", "it takes 3 arguments (template, by, stop), not 2"),
            ("[[1,2147483648],2,true]", "`template[1]` must be of type `int`, and 2147483648 is not"),
            ("[[1],2.5,true]", "`by` must be of type `int`, and 2.5 is not"),
            ("[1,2,true]", "`template` must be a list of `int`"),
            (r#"{"template":[],"by":1}"#, "`stop` is missing"),
            (r#"{"buy":1}"#, "it has no parameter `buy`"),
        ] {
            project.fails(&format!("run A.java --args {args}"), 1, &[message]);
        }
        Project::new(EXAMPLE).fails("run A.java --args []", 1, &["choose it with --method"]);
    }

    #[test]
    fn an_endless_loop_ends_with_a_message() {
        let project = Project::new(
            "class A {\n static void spin(int[] a) { for (;;) a[0]++; }\n static int one() { return 1; } }",
        );
        let outcome = project.vloop("run A.java --max-steps 5000");
        assert_eq!(outcome.code, 1);
        assert_has(&outcome.err, &["A.spin seems endless", "after 5000 steps", "A.java:2:14"]);
        assert_has(&outcome.out, &["A.one"]);
    }

    #[test]
    fn calibrate_measures_a_named_instruction() {
        let project = Project::new("");
        assert_has(&project.succeeds("calibrate popcnt --cpu x86-64-v2").out, &["latency", "bitcount"]);
        project.fails("calibrate nosuchthing", 1, &["has `nosuchthing` in its name"]);
    }
}
