//! HotSpot's dialect: its traps, the linter's checks, and `explain`.

use adlc::hotspot::Port;
use adlc::source::Sources;
use adlc::syntax::ast::{Ast, ClauseKind};
use adlc::syntax::parse_pattern;

use crate::{sources, summarise};

/// A small port with nothing to report.
pub const PORT: &str = include_str!("port.ad");

/// The declarations of a text whose syntax is right.
fn read(text: &str, defines: &[&str]) -> Ast {
    let sources = sources(text);
    let port = Port::read(&sources, defines.iter().map(|&name| (name.into(), "1".into())).collect());
    let problems = summarise(&sources, &port.diagnostics);
    assert!(problems.iter().all(|it| it.contains("[unknown-name]") || it.contains("[unused]")), "{problems:#?}");
    port.ast
}

/// What is reported of a text that follows [`PORT`].
fn lint(text: &str) -> Vec<String> {
    let mut sources = sources(PORT);
    sources.add("more.ad", text);
    summarise(&sources, &Port::read(&sources, Vec::new()).diagnostics)
}

/// What is reported, without lines, of [`PORT`] with one change.
fn lint_changed(from: &str, to: &str) -> Vec<String> {
    assert!(PORT.contains(from), "no {from} in the port");
    let sources = sources(&PORT.replacen(from, to, 1));
    let reports = summarise(&sources, &Port::read(&sources, Vec::new()).diagnostics);
    reports.iter().map(|report| report.split_once(": ").unwrap().1.to_owned()).collect()
}

fn code(ast: &Ast) -> Vec<&str> {
    let clauses = ast.instructs.iter().flat_map(|instruct| &instruct.clauses);
    let blocks = clauses.filter_map(|clause| match &clause.kind {
        ClauseKind::Code(code) | ClauseKind::Format(code) => Some(code),
        _ => None,
    });
    ast.sources.iter().chain(blocks).map(|code| code.text.trim()).collect()
}

#[test]
fn the_port_is_clean() {
    assert_eq!(lint(""), [""; 0]);
}

#[test]
fn conditionals_split_declarations() {
    let text = "
#ifdef WIDE // a comment
instruct wide(label a,
#else
instruct narrow(
#endif
    label b) %{
  ins_encode( one(a,
  # ifndef WIDE
      (1 + 2),
  # endif
      b) );
#ifdef NEVER
  don't \"#endif\" /*
#endif
  */
#if anything
#else
#endif
#endif
%}";
    for (defines, name, params, args) in [(&["WIDE"][..], "wide", 2, 2), (&[], "narrow", 1, 3)] {
        let instruct = &read(text, defines).instructs[0];
        let ClauseKind::Encode(steps) = &instruct.clauses[0].kind else { panic!("not an encoding") };
        let adlc::syntax::ast::ExprKind::Call(_, found) = &steps[0][0].kind else { panic!("not a call") };
        assert_eq!((instruct.name.text.as_str(), instruct.params.len(), found.len()), (name, params, args));
    }
}

#[test]
fn directives_in_code_pass_through() {
    let ast = read("source %{\n#ifdef A\n%}\ninstruct i() %{ ins_encode %{\n#if B\n#define i j\n%} %}", &[]);
    assert_eq!(code(&ast), ["#ifdef A", "#if B\n#define i j"]);
}

#[test]
fn a_define_renames_in_later_files() {
    let mut sources = sources("#define A B\n#define B c\nregister %{\n#define D e\n%}");
    sources.add("second.ad", "operand A() %{ %}\noperand D() %{ %}\n#undef A\noperand A() %{ %}");
    let names: Vec<_> = Port::read(&sources, Vec::new()).ast.operands.into_iter().map(|it| it.name.text).collect();
    assert_eq!(names, ["c", "e", "A"]);
}

#[test]
fn line_directives_name_the_original_file() {
    let sources = sources("\n#line 40 \"a//b.ad\"\n\noperand x() %{ %}\n#line 7\n operand y() %{ %}");
    let operands = Port::read(&sources, Vec::new()).ast.operands;
    let places: Vec<_> = operands.iter().map(|operand| sources.location(operand.span).to_string()).collect();
    assert_eq!(places, ["a//b.ad:41:1", "a//b.ad:7:2"]);
}

#[test]
fn each_kind_of_block_has_its_own_end() {
    let ast = read(
        r#"// it's %{ not $open, naïve
           source %{ // gone %}
           source_hpp %{ "text %}
           source %{ /*
           instruct quoted() %{ */ %}
           instruct a() %{ ins_encode %{ x(); // it's %}
             /* %} */ 5 % 3; %} %}
           instruct b() %{ ins_encode %{ "%} format %{ "mov // $x\t" /* and */ "\"y" %} %}
           instruct c() %{ format %{ %} %}
           instruct d() %{ format %{ $$template if (x) { $$emit$$"a // b" } %} %}"#,
        &[],
    );
    let template = r#"$$template if (x) { $$emit$$"a // b" }"#;
    let encode = "x(); // it's %}\n             /* %} */ 5 % 3;";
    let quoted = "/*\n           instruct quoted() %{ */";
    assert_eq!(code(&ast), ["// gone", "\"text", quoted, encode, "\"", r#"mov // $x\t\"y"#, "", template]);
}

#[test]
fn punctuation_is_loose() {
    let ast = read(
        "register %{ reg_def R#1(NS, NS, 0, f(1, 2), r->next()); reg_class c(R#1 R#1,); reg_class d %{ return m; %}
                     reg_class_dynamic e(c, d, %{ Flag %}); %};
         frame %{ return_addr(STACK - 2 + f(1, ')')); calling_convention %{ f(); %} %}
         operand a:b() %{ interface(REG_INTER) format; match(RegI) %{ build(); %} %}
         instruct i(a:b x,) %{ opcode(Asm::add, (1 << 2)); size(Big ? 8 : 4); effect(CALL, USE x,); ins_cost(1) %}",
        &[],
    );
    assert_eq!(Vec::from_iter(ast.reg_classes.iter().map(|class| class.members.len())), [2, 0, 2]);
    assert_eq!(ast.reg_defs[0].concrete.as_ref().unwrap().text, "r->next()");
    assert_eq!((ast.operands[0].name.text.as_str(), ast.operands[0].clauses.len()), ("a:b", 3));
    assert_eq!(ast.instructs[0].attribute("opcode").unwrap().len(), 2);
    assert_eq!(ast.frames[0].clauses.len(), 2);
}

#[test]
fn text_after_a_declaration_is_a_warning() {
    let expected = "1: warning[ignored-text] HotSpot ignores the rest of the line after a declaration";
    assert_eq!(lint("source %{ %} end of source"), [expected]);
}

#[test]
fn what_hotspot_refuses_is_one_error() {
    for (from, to, expected) in [
        ("addI(word dst", "addI(wrod dst", "error[unknown-name] unknown operand `wrod`"),
        ("ins_pipe(slow)", "ins_pipe(slwo)", "error[unknown-name] unknown pipe class `slwo`"),
        ("(AddI a b)", "(AddI a q)", "error[unknown-name] unknown parameter `q`"),
        ("KILL cr", "KILL rc", "error[unknown-name] unknown parameter `rc`"),
        ("KILL cr", "KIL cr", "error[unknown-name] unknown effect `KIL`"),
        ("KILL cr", "KILL", "error[invalid-clause] `KILL` takes one operand"),
        ("ins_encode(two", "ins_encode(tow", "error[unknown-name] unknown enc_class `tow`"),
        ("RC(words)", "RC(wards)", "error[unknown-name] unknown register class `wards`"),
        ("words(R0", "words(R9", "error[unknown-name] unknown register `R9`"),
        ("memory(indirect", "memory(indirekt", "error[unknown-name] unknown operand `indirekt`"),
        ("subI(dst, zero", "subi(dst, zero", "error[unknown-name] unknown instruct `subi`"),
        ("peepmatch(addI", "peepmatch(addL", "error[unknown-name] unknown instruct `addL`"),
        ("ALU : EX", "FPU : EX", "error[unknown-name] unknown resource `FPU`"),
        ("instruct storeI", "instruct word", "error[duplicate-name] the name `word` is declared twice"),
        ("ins_cost(UNIT +", "ins_cots(UNIT +", "error[unknown-clause] an instruct has no clause `ins_cots`"),
        ("(AddI a b)", "(AddI a b b)", "error[wrong-arity] `AddI` has 3 operands, but a pattern takes 2"),
        ("(AddI a b)", "(AddI a 1)", "error[syntax] HotSpot's patterns hold only names"),
        (
            "latency(31)",
            "latency(-1)",
            "error[latency-invalid] a latency is a whole number of cycles from 0 to 31, not -1",
        ),
        ("emit(5); %}", "emit(5);", "error[unterminated-block] a block of `instruct loadI` has no `%}`"),
        ("$b$$reg); %}", "$b$$reg);", "error[unterminated-block] a block of `encode` has no `%}`"),
    ] {
        assert_eq!(lint_changed(from, to), [expected]);
    }
}

#[test]
fn what_hotspot_accepts_is_one_warning() {
    let overflow =
        "warning[latency-overflow] the latency is 32 cycles, but the scheduler's 32-bit masks hold at most 31";
    for (from, to, expected) in [
        ("latency(31)", "latency(32)", overflow),
        ("match(word)", "match(wrod)", "warning[unknown-name] unknown operand `wrod`, so this clause matches nothing"),
        (
            "reg_def CC",
            "reg_def R0(NS, NS, 0, 0, x); reg_def CC",
            "warning[duplicate-name] the register `R0` is declared twice",
        ),
        ("dst : WB", "dst : BW", "warning[unknown-name] unknown stage `BW`"),
        ("predicate(Fused);", "predicate(A); predicate(B);", "warning[repeated-clause] `predicate` is given twice"),
        ("(AddI a b)", "(AddI a)", "warning[wrong-arity] `AddI` has 1 operand here, but 2 in 2 other uses"),
        ("two(a, b)", "two(a)", "warning[invalid-clause] `two` takes 2 operands, not 1"),
        ("ins_pipe(quick);", "", "warning[missing-pipe-class] `loadI` has no `ins_pipe`"),
        ("ins_pipe(slow)", "ins_pipe(quick)", "warning[unused] the pipe class `slow` is never used"),
        ("ins_encode(two(a, b))", "ins_encode()", "warning[unused] the enc_class `two` is never used"),
        ("indirect, offset", "indirect", "warning[unused] the operand `offset` is never used"),
    ] {
        assert_eq!(lint_changed(from, to), [expected]);
    }
    assert_eq!(lint_changed("ALU : EX", "ALU : EX(40)"), [""; 0], "HotSpot's masks grow with the resources' cycles");
}

#[test]
fn an_operand_may_be_used_out_of_sight() {
    let operand = "operand spare() %{ match(RegL); %}\n";
    assert_eq!(lint(operand), ["1: warning[unused] the operand `spare` is never used"]);
    let with_unknown_class = operand.replace("match", "constraint(ALLOC_IN_RC(nowhere)); match");
    assert_eq!(lint(&with_unknown_class), lint(operand), "HotSpot never looks for that class");
    for usage in [
        "source %{ return new spareOper(); %}",
        "encode %{ enc_class e(spare s) %{ %} %}\ninstruct i(word w) %{ ins_encode(e(w)); ins_pipe(quick); %}",
        "frame %{ cisc_spilling_operand_name(spare); %}",
        "#ifdef OTHER\ninstruct i(spare s) %{ %}\n#endif",
    ] {
        assert_eq!(lint(&format!("{operand}{usage}")), [""; 0]);
    }
}

#[test]
fn endless_lists_are_refused() {
    let instruct = format!("instruct i({}) %{{ %}}", "word w,".repeat(257));
    assert_eq!(lint(&instruct), ["1: error[limit-exceeded] more than 256 parameters"]);
    assert_eq!(lint(&"op_attrib a(0);".repeat(257)), ["1: error[limit-exceeded] more than 256 attributes"]);
}

#[test]
fn a_mask_is_no_odd_operand() {
    let text = "operand mask() %{ match(RegVectMask); %}
        instruct plain(word d) %{ match(Set d (AbsV d)); ins_pipe(quick); %}
        instruct masked(word d, mask m) %{ match(Set d (AbsV d m)); ins_pipe(quick); %}";
    assert_eq!(lint(text), [""; 0]);
}

#[test]
fn a_duplicate_rule_names_its_rival() {
    let rule = |params: &str, clauses: &str| format!("instruct again({params}) %{{ {clauses} ins_pipe(quick); %}}\n");
    let dropped = |rival| {
        [format!("1: warning[duplicate-rule] `again` is dropped: `{rival}` has the same result, pattern and predicate")]
    };
    let same = rule("word x, word y, word z", "match(Set x (AddI y z)); ins_cost(1);");
    assert_eq!(lint(&same), dropped("addI"));
    let swapped = "match(Set x (AddI (LoadI m) y)); predicate(  Fused\n);";
    assert_eq!(lint(&rule("word x, word y, memory m", swapped)), dropped("addI_memory"));

    for alive in [
        rule("word x, word y, word z", "match(Set x (AddI y z)); predicate(Fast);"),
        rule("first x, word y, word z", "match(Set x (AddI y z));"),
        rule("word x, word y", "match(Set x (AddI y y));"),
        rule("word x, word y, word z", "match(Set x (AddI y z)); match(Set x (OrI y z));"),
        rule("word x, word y, word z", "match(Set x (AddI y z)); ins_short_branch(1);"),
        format!("{same}instruct twice(word x) %{{ expand %{{ again(x, x, x); %}} %}}"),
        format!("{same}source %{{ new againNode(); %}}"),
    ] {
        assert_eq!(lint(&alive), [""; 0], "in {alive}");
    }
}

fn explain(tree: &str) -> String {
    let (sources, mut query) = (sources(PORT), Sources::new());
    let (port, file) = (Port::read(&sources, Vec::new()), query.add("tree", tree));
    match port.explain(&parse_pattern(&query, file).unwrap()) {
        Ok(explanation) => {
            let summary = |it: &adlc::hotspot::Candidate| {
                let conditions = Vec::from_iter(it.conditions.iter().map(|condition| condition.predicate));
                format!("{} {:?} {:?} {conditions:?}", it.name, it.total_cost, it.below)
            };
            explanation.0.iter().map(summary).collect::<Vec<_>>().join("; ")
        }
        Err(error) => error.message,
    }
}

#[test]
fn explain_ranks_the_rules_that_match() {
    let folded = r#"addI_memory Some(150) [] ["Fused"]; addI Some(400) ["loadI"] []"#;
    assert_eq!(explain("(AddI a (LoadI p))"), folded);
    assert_eq!(explain("(Set d (AddI (LoadI memory) word))"), folded);
    assert_eq!(explain("(AddI first word)"), "addI Some(100) [] []");
    assert_eq!(explain("(AddI a 5)"), r#"addI Some(150) ["loadConI"] []"#);
    assert_eq!(explain("(SubI a b)"), "subI None [] []");
    assert_eq!(
        explain("(LoadI (AddP p ConL))"),
        r#"loadI Some(300) [] ["-128 <= n->get_long() && n->get_long() < 128L"]"#
    );
    assert_eq!(explain("(LoadI (AddP p -128))"), "loadI Some(300) [] []");
    assert_eq!(explain("(LoadI (AddP p 128))"), "");
    assert!(explain("(StoreI p (AddI (LoadI p) a))").starts_with("addI_to_memory Some(120) [] []; storeI Some(250)"));
    assert!(explain("(StoreI p (AddI (LoadI q) a))").starts_with("storeI Some(250)"));
    assert_eq!(explain("(AddI a pointer)"), "");
    assert_eq!(explain("(AddJ a b)"), "no rule has the operator `AddJ`");
    assert_eq!(explain("(AddI a)"), "the rules give `AddI` 2 operands, not 1");
}
