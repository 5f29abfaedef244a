//! The `adlc` command, as a user runs it.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::hotspot::PORT;

const SMALL: &str = "
type i32 %{ bits(32); kinds(int); %}
operator Add<T: int>(T, T) -> T %{ commutative; %}
register %{ reg_def rax(SOC, 0); reg_def rcx(SOC, 1); reg_class gpr(rax, rcx); %}
cpu plain %{ features(CMOV); %}
operand gpr %{ type(i32); constraint(ALLOC_IN_RC(gpr)); %}
pipeline %{ resources(ALU); pipe_desc(EX); pipe_class alu() %{ fixed_latency(1); ALU : EX; %} %}
instruct plus(gpr dst, gpr a, gpr b) %{
  match(Set dst (Add a b)); ins_cost(100); ins_encode(add(dst = a, b)); ins_pipe(alu);
%}
";

struct Folder(TempDir);

/// The exit status, standard output and standard error.
type Run = (i32, String, String);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_adlc"));
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE").args(args);
        command
    }

    fn run(&self, args: &[&str]) -> Run {
        let output = self.command(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

fn silent() -> Run {
    (0, String::new(), String::new())
}

#[test]
fn the_built_in_description_is_silent() {
    assert_eq!(Folder::with(ad_files::ALL).run(&["check", "."]), silent());
}

#[test]
fn a_bad_latency_is_one_line_of_json() {
    for (latency, code) in [("32", "latency-overflow"), ("100", "latency-overflow"), ("-1", "latency-invalid")] {
        let text = SMALL.replace("latency(1)", &format!("latency({latency})"));
        let folder = Folder::with(&[("d/a \"b\".ad", &text), ("d/notes.txt", "?"), ("d/.hidden.ad", "?")]);
        let (status, output, errors) = folder.run(&["check", "--message-format", "json", "d"]);
        assert_eq!((status, errors.as_str()), (1, ""));
        let error: Value = serde_json::from_str(&output).unwrap();
        let fields = ["level", "code", "file", "line", "column"].map(|field| error[field].clone());
        assert_eq!(json!(fields), json!(["error", code, "d/a \"b\".ad", 7, 78]));
        assert!(error["message"].as_str().unwrap().contains(latency));
    }
}

#[test]
fn errors_go_to_standard_error_without_colour() {
    let (status, output, errors) = Folder::with(&[("a.ad", "oops")]).run(&["check", "a.ad"]);
    assert_eq!((status, output.as_str()), (1, ""));
    assert!(errors.starts_with("error[syntax]: expected a declaration, found `oops`\n --> a.ad:1:1"), "{errors}");
}

#[test]
fn misuse_is_status_two() {
    let huge = " ".repeat(adlc::source::MAX_FILE_BYTES + 1);
    let folder = Folder::with(&[("a.ad", SMALL), ("empty/readme", ""), ("huge.ad", &huge)]);
    for (args, message) in [
        (&["check", "missing.ad"][..], "cannot read missing.ad"),
        (&["check", "empty"], "cannot read empty: the folder holds no .ad file"),
        (&["check", "huge.ad"], "cannot read huge.ad: the file is larger than 16 MiB"),
        (&["check"], "<PATH>"),
        (&["check", "-DA", "a.ad"], "--hotspot"),
        (&["explain", "a.ad"], "give a tree to explain"),
        (&["generate", "a.ad", "-o", "./a.ad"], "./a.ad is one of the description's files"),
        (&["generate", "a.ad", "-o", "no/such.rs"], "cannot write no/such.rs"),
    ] {
        let (status, _, errors) = folder.run(args);
        assert!(status == 2 && errors.contains(message), "{args:?} gave {status}: {errors}");
    }
    assert_eq!(folder.read("a.ad"), SMALL);
    assert_eq!(folder.run(&["--version"]).1, format!("adlc {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_failed_generate_leaves_the_old_output() {
    let folder = Folder::with(&[("a.ad", SMALL), ("bad.ad", "oops")]);
    assert_eq!(folder.run(&["generate", "a.ad", "-o", "out.rs"]), silent());
    let tables = folder.run(&["generate", "a.ad"]).1;
    assert!(tables.contains("\"plus\""));
    assert_eq!(folder.run(&["generate", "a.ad", "bad.ad", "-o", "out.rs"]).0, 1);
    assert_eq!(folder.read("out.rs"), tables);
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 3);
}

#[test]
fn expand_explain_and_dump_show_the_rule() {
    let folder = Folder::with(&[("a.ad", SMALL)]);
    assert!(folder.run(&["expand", "a.ad"]).1.contains("plus"));
    let (status, output, errors) = folder.run(&["explain", "(Add<i32> a b)", "a.ad", "--cpu", "plain"]);
    assert!(status == 0 && output.contains("plus") && output.contains("100"), "{output}{errors}");
    let model: Value = serde_json::from_str(&folder.run(&["dump", "--json", "a.ad"]).1).unwrap();
    let rule = &model["rules"][0];
    assert_eq!(json!([rule["name"], rule["file"], rule["line"], rule["cost"]]), json!(["plus", "a.ad", 8, 100]));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = Folder::with(&[("a.ad", SMALL)]);
    let output = folder.command(&["generate", "a.ad"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
fn warnings_can_be_denied_and_allowed() {
    let slow = PORT.replace("fixed_latency(31);", "\n#ifdef SLOW\nfixed_latency(100);\n#endif\n");
    let folder = Folder::with(&[("port.ad", &slow), ("bad.ad", "oops")]);
    let check = |flags: &[&str]| folder.run(&[&["check", "--hotspot", "port.ad"], flags].concat());
    let (status, _, warnings) = check(&["-DSLOW"]);
    assert!(status == 0 && warnings.starts_with("warning[latency-overflow]"), "{warnings}");
    assert_eq!(check(&["-USLOW", "-DSLOW=0", "--deny-warnings"]).0, 1);
    assert_eq!(check(&["-DSLOW", "-USLOW", "--deny-warnings"]), silent());
    assert_eq!(check(&["-DSLOW", "--deny-warnings", "--allow", "latency-overflow"]), silent());
    assert_eq!(check(&["bad.ad", "--allow", "syntax"]).0, 1, "an error cannot be allowed");
    for (codes, help) in [("unused,latency-overflw", "did you mean `latency-overflow`?"), ("all", "`warning[unused]`")]
    {
        let (status, _, message) = check(&["--allow", codes]);
        assert!(status == 2 && message.contains("no diagnostic has this code") && message.contains(help), "{message}");
    }
}

#[test]
fn a_port_is_dumped_as_written() {
    let folder = Folder::with(&[("port.ad", PORT)]);
    let model: Value = serde_json::from_str(&folder.run(&["dump", "--json", "--hotspot", "port.ad"]).1).unwrap();
    let kinds = ["instructs", "operands", "opclasses", "pipe_classes", "enc_classes", "peepholes", "reg_defs"];
    assert_eq!(kinds.map(|kind| model[kind].as_array().unwrap().len()), [9, 8, 1, 3, 1, 1, 3]);
    let load = &model["instructs"][0];
    assert_eq!(json!([load["name"], load["file"], load["line"], load["column"]]), json!(["loadI", "port.ad", 51, 1]));
    assert_eq!(load["params"][1], json!({"ty": "memory", "name": "m"}));
    let cost =
        json!({"keyword": "ins_cost", "attribute": [{"path": "FETCH"}], "file": "port.ad", "line": 53, "column": 3});
    assert_eq!(load["clauses"][1], cost);
}

#[test]
fn a_port_is_explained() {
    let folder = Folder::with(&[("port.ad", PORT)]);
    let expected = "   150  addI_memory -> word, own cost UNIT + 50, at port.ad:69:10
        if Fused
   400  addI -> word, own cost UNIT, at port.ad:61:10
        after loadI
";
    assert_eq!(folder.run(&["explain", "--hotspot", "--tree", "AddI a (LoadI p)", "port.ad"]).1, expected);
    let (status, _, errors) = folder.run(&["explain", "--hotspot", "(AddJ a b)", "port.ad"]);
    assert!(status == 1 && errors.contains("did you mean `AddI`?"), "{errors}");
}
