//! The parser: its trees, its errors and its limits.

use adlc::diagnostic::Diagnostics;
use adlc::syntax::ast::{Ast, ClauseKind, Expr, ExprKind};
use adlc::syntax::{self, MAX_NESTING, Options};

use crate::{sources, summarise};

fn parse(text: &str) -> (Ast, Vec<String>) {
    let (sources, mut diagnostics) = (sources(text), Diagnostics::new());
    let ast = syntax::parse(&sources, &Options::default(), &mut diagnostics);
    (ast, summarise(&sources, &diagnostics))
}

fn accepted(text: &str) -> Ast {
    let (ast, errors) = parse(text);
    assert_eq!(errors, [""; 0]);
    ast
}

fn instructs(ast: &Ast) -> Vec<&str> {
    ast.instructs.iter().map(|instruct| instruct.name.text.as_str()).collect()
}

/// An expression with all its parentheses.
fn spell(expr: &Expr) -> String {
    let list = |items: &[Expr]| items.iter().map(spell).collect::<Vec<_>>().join(", ");
    match &expr.kind {
        ExprKind::Integer(value) => value.to_string(),
        ExprKind::Number(text) => format!("number {text}"),
        ExprKind::String(text) => format!("{text:?}"),
        ExprKind::Path(path) if path.args.is_empty() => path.name.text.clone(),
        ExprKind::Path(path) => format!("{}<{}>", path.name, list(&path.args)),
        ExprKind::Call(name, args) => format!("{name}({})", list(args)),
        ExprKind::View(inner, view) => format!("{}.{view}", spell(inner)),
        ExprKind::Tie(left, right) => format!("{} = {}", spell(left), spell(right)),
        ExprKind::Address(inner) => format!("[{}]", spell(inner)),
        ExprKind::Unary(op, inner) => format!("({op:?} {})", spell(inner)),
        ExprKind::Binary(op, left, right) => format!("({} {op:?} {})", spell(left), spell(right)),
        ExprKind::Conditional(test, then, other) => format!("({} ? {} : {})", spell(test), spell(then), spell(other)),
        ExprKind::Opaque(text) => format!("opaque {text}"),
    }
}

#[test]
fn expressions_follow_c() {
    for (text, expected) in [
        ("1 + 2 * 3 - 4", "((1 Add (2 Mul 3)) Sub 4)"),
        ("a || b && c == d | e", "(a Or (b And ((c Eq d) BitOr e)))"),
        ("1<<B-1", "(1 Shl (B Sub 1))"),
        ("a ? b : c ? d : e", "(a ? b : (c ? d : e))"),
        ("!~-x % 2", "((Not (Complement (Neg x))) Rem 2)"),
        ("W<256 && B>8", "((W Lt 256) And (B Gt 8))"),
        ("T == v<i8,W/2>", "(T Eq v<i8, (W Div 2)>)"),
        ("W<(B*2)", "(W Lt (B Mul 2))"),
        ("k<log2((W))>", "k<log2(W)>"),
        ("a<b<c,2>>", "a<b<c, 2>>"),
        ("-9223372036854775808", "-9223372036854775808"),
        ("0xffffffffffffffff", "-1"),
        ("-0b1_01", "-5"),
        ("9223372036854775808", "number 9223372036854775808"),
        ("-1.5", "number -1.5"),
        ("/* ) */ 7 // )\n", "7"),
    ] {
        let ast = accepted(&format!("type t %{{ bits({text}); %}}"));
        assert_eq!(spell(&ast.types[0].attribute("bits").unwrap()[0]), expected);
    }
}

#[test]
fn a_bar_separates_whole_sequences() {
    let ast = accepted("instruct i() %{ ins_encode(v{s}(d.r32, [a + 1], 1 | 2) | mov(d, a), op(d = a) | d = a); %}");
    let ClauseKind::Encode(alternatives) = &ast.instructs[0].clauses[0].kind else { panic!("not an encoding") };
    let steps: Vec<Vec<_>> = alternatives.iter().map(|steps| steps.iter().map(spell).collect()).collect();
    assert_eq!(steps, [vec!["v{s}(d.r32, [(a Add 1)], (1 BitOr 2))"], vec!["mov(d, a)", "op(d = a)"], vec!["d = a"]]);
}

#[test]
fn a_predicate_is_a_feature_test_or_rust() {
    for (text, expected) in [
        ("has(A) && !has(B)", "(has(A) And (Not has(B)))"),
        ("value > 0", "opaque value > 0"),
        ("f::<'a>(')', \")\")", "opaque f::<'a>(')', \")\")"),
    ] {
        let ast = accepted(&format!("operand o %{{ predicate({text}); %}}"));
        let ClauseKind::Predicate(test) = &ast.operands[0].clauses[0].kind else { panic!("not a predicate") };
        assert_eq!(spell(test), expected);
    }
}

#[test]
fn cells_need_no_commas() {
    let ast = accepted("table T(a, b, c, d, e) %{ x (1 + 2) -3 \"\" v<i8,128> %}");
    let cells: Vec<_> = ast.tables[0].rows[0].cells.iter().map(spell).collect();
    assert_eq!(cells, ["x", "(1 Add 2)", "-3", "\"\"", "v<i8, 128>"]);
}

#[test]
fn one_mistake_gives_one_error_and_spares_the_neighbours() {
    for (broken, expected) in [
        ("instruct b() %{\n ins_cost(1) // why\n ins_pipe(p); %}", "2: error[syntax] expected `;`"),
        ("instruct b() %{ ins_cost(1; ins_pipe(p); %}", "1: error[syntax] this `(` is never closed"),
        ("instruct b() %{ ins_cost(1 +); %}", "1: error[syntax] expected an expression, found `)`"),
        ("instruct b() %{ match(Set d (Add a b); %}", "1: error[syntax] expected a pattern or `)`, found `;`"),
        ("instruct b(r x r y) %{ %}", "1: error[syntax] expected `)` or `,`, found `r`"),
        ("instruct b()\n match(X);\n%}", "2: error[syntax] expected `%{`, found `match`"),
        ("instruct b() %{ format %{ \"mov %} %}", "1: error[syntax] this string is not closed on its line"),
        ("instruct b() %{ match(1 a); %}", "1: error[syntax] a pattern with operands must start with an operator"),
        ("instrcut b() %{ match(X); %}", "1: error[syntax] expected a declaration, found `instrcut`"),
        ("instruct b() %{ é %}", "1: error[syntax] expected a clause or `%}`, found `é`"),
        ("operator Neg(i8) i8;", "1: error[syntax] expected `->`, found `i8`"),
        ("%}", "1: error[syntax] this `%}` closes nothing"),
        ("reg_def a(SOC, 0);\nreg_def b(SOC, 1);\n%}", "1: error[syntax] `reg_def` belongs in a `register` block"),
        ("regster %{\n reg_def a(SOC, 0);\n%}", "1: error[syntax] expected a declaration, found `regster`"),
        ("register %{\n reg_def a(SOC, 0);\n reg_def (SOC, 1);\n%}", "3: error[syntax] expected a name, found `(`"),
        ("instruct b() %{\n match(X);\n", "1: error[unterminated-block] a block of `instruct b` has no `%}`"),
        (
            "instruct b() %{\n ins_encode %{ x();\n%}",
            "1: error[unterminated-block] a block of `instruct b` has no `%}`",
        ),
        ("instruct b() %{\n expand %{ c();\n%}", "1: error[unterminated-block] a block of `instruct b` has no `%}`"),
        ("table T(a) %{ 1; 2;", "1: error[unterminated-block] a block of `table T` has no `%}`"),
        ("source %{\n fn f() {}", "1: error[unterminated-block] a block of `source` has no `%}`"),
        ("register %{\n reg_def a(SOC, 0);", "1: error[unterminated-block] a block of `register` has no `%}`"),
        ("pipeline p %{\n pipe_class c() %{ %}", "1: error[unterminated-block] a block of `pipeline p` has no `%}`"),
        ("pipeline %{\n pipe_class c() %{\n%}", "1: error[unterminated-block] a block of `pipeline` has no `%}`"),
    ] {
        let (ast, errors) = parse(&format!("instruct a() %{{ %}} {broken}\ninstruct z() %{{ match(X); %}}"));
        assert_eq!(errors, [expected], "in {broken}");
        assert_eq!(instructs(&ast), ["a", "z"], "in {broken}");
    }
}

#[test]
fn a_file_may_end_too_soon() {
    assert_eq!(parse("cpu c %{ a;").1, ["1: error[unterminated-block] a block of `cpu c` has no `%}`"]);
    assert_eq!(parse("\n/* cpu\ncpu c %{").1, ["2: error[syntax] this comment is never closed"]);
    assert_eq!(parse("opclass").1, ["1: error[syntax] expected a name, found the end of the file"]);
}

#[test]
fn independent_mistakes_are_all_reported() {
    let (ast, errors) = parse(
        "instruct a() %{
           match(Set d (Add a b);
           ins_cost(1;
         %}
         instruct b() %{ ins_cost(*); ins_encode(,); %}
         instrcut c() %{ %}
         opernad d() %{ %}",
    );
    let lines: Vec<_> = errors.iter().map(|error| &error[..1]).collect();
    assert_eq!(lines, ["2", "3", "5", "5", "6", "7"], "{errors:#?}");
    assert_eq!(Vec::from_iter(ast.damaged.iter().map(|name| &name.text)), ["a", "b", "c", "d"]);
}

#[test]
fn a_repeated_clause_is_an_error() {
    let (_, errors) = parse("instruct a() %{ match(X); match(Y); ins_cost(1);\n ins_cost(2); %}");
    assert_eq!(errors, ["2: error[repeated-clause] `ins_cost` is given twice"]);
}

#[test]
fn an_error_shows_its_line_and_a_suggestion() {
    let (sources, mut diagnostics) = (sources("\u{feff}// é\r/* é */ opernad x %{ %}\r\n"), Diagnostics::new());
    syntax::parse(&sources, &Options::default(), &mut diagnostics);
    let expected = "\
error[syntax]: expected a declaration, found `opernad`
 --> test.ad:2:9
  |
2 | /* é */ opernad x %{ %}
  |         ^^^^^^^
  |
  = help: did you mean `operand`?";
    assert_eq!(diagnostics.render(&sources, false).trim_end(), expected);
}

#[test]
fn deep_nesting_is_refused() {
    let shapes: [fn(usize) -> String; 6] = [
        |depth| format!("match({}x{});", "Neg (".repeat(depth), ")".repeat(depth)),
        |depth| format!("ins_cost({}1{});", "(".repeat(depth), ")".repeat(depth)),
        |depth| format!("ins_cost({}1);", "1+".repeat(depth)),
        |depth| format!("ins_cost({}x);", "!".repeat(depth)),
        |depth| format!("ins_cost({}1);", "1?1:".repeat(depth)),
        |depth| format!("ins_cost({}x{});", "v<".repeat(depth), ">".repeat(depth)),
    ];
    for shape in shapes {
        accepted(&format!("instruct i() %{{ {} %}}", shape(MAX_NESTING - 1)));
        for depth in [MAX_NESTING + 1, 20_000] {
            let (_, errors) = parse(&format!("instruct i() %{{ {} %}}", shape(depth)));
            assert_eq!(errors, ["1: error[limit-exceeded] this is nested more than 100 levels deep"], "{}", shape(2));
        }
    }
}

#[test]
fn what_is_no_description_is_given_up() {
    let (_, errors) = parse(&"instruct a(;\n".repeat(1000));
    assert_eq!(errors.len(), 51);
    assert_eq!(errors[50], "51: error[limit-exceeded] more than 50 syntax errors; the rest of the file is not read");

    let (_, errors) = parse(&format!("cpu c %{{\n{}%}}", "#ifdef X\n#endif\n".repeat(300)));
    assert_eq!(errors, ["1: error[limit-exceeded] this declaration has over 200 directives"]);

    let (_, errors) = parse(&"cpu c %{\n#undef X\n%}\n".repeat(2002));
    let interrupted = "over 2000 directives or stray words interrupt this file's declarations";
    assert_eq!(errors, [format!("6001: error[limit-exceeded] {interrupted}")]);

    let (_, errors) = parse(&" ".repeat(syntax::MAX_DESCRIPTION_BYTES + 1));
    assert_eq!(errors, ["1: error[limit-exceeded] the description is larger than 32 MiB"]);
}

#[test]
fn a_wrong_directive_is_named() {
    for (text, expected) in [
        ("\n#ifdef A\n", "2: error[preprocessor] this conditional has no `#endif`"),
        ("#endif", "1: error[preprocessor] `#endif` has no `#ifdef` before it"),
        ("#ifdef A\n#else\n#else\n#endif", "3: error[preprocessor] this conditional already has an `#else`"),
        ("#if A\n#else\n#endif", "1: error[preprocessor] `#if` is not supported"),
        ("#ifdef\n#endif", "1: error[preprocessor] `#ifdef` takes one name"),
        ("#include <a>", "1: error[preprocessor] unknown directive `#include`"),
        ("#define A 1 + 2", "1: error[preprocessor] `#define` takes a name and one word to put in its place"),
        ("#line x", "1: error[preprocessor] `#line` takes a number and, optionally, a quoted file name"),
    ] {
        assert_eq!(parse(text).1, [expected]);
    }
}
