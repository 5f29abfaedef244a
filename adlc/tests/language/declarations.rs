//! Mistakes outside instructs.

use crate::{accepted, compile, errors, refused};

#[test]
fn tables_and_families() {
    refused("table X(a, b) %{ 1 2; §3; %}", "table-shape", "this row has 1 cell, but its table has 2 columns");
    refused("table §Int(a) %{ 1; %}", "duplicate-name", "the table `Int` is declared twice");
    refused("type t<§Widht> %{ bits(W); %}", "unknown-name", "did you mean `Width`?");
    refused("type t<Width, §Width> %{ bits(W); %}", "duplicate-name", "two columns `W`");
    refused("type t<Width> %{ where(§W > 256); bits(W); %}", "empty-family", "no row of this family is left");
    refused("type t<Int> %{ where(T != §i33); bits(B); %}", "unknown-name", "did you mean `i32`?");
    refused("table X(a, b) %{ 1 2; 1 3; %} type §t<X> %{ bits(b); %}", "duplicate-name", "rows must differ there");
    refused("type §t{w}<Width> %{ bits(W); %}", "unknown-name", "unknown column `w`");
}

#[test]
fn a_misspelt_cell_is_one_error_however_many_families_use_it() {
    let table = "table X(T) %{ i32; §i46; %}
        operand one<X> %{ type(T); match(Const); %}
        instruct neg<X>(gpr<T> dst, gpr<T> a) %{ match(Set dst (Neg a)); ins_encode(neg(dst, a)); %}
        require Neg<T> for X on old;";
    refused(table, "unknown-name", "did you mean `i64`?");
}

#[test]
fn expressions() {
    refused("int_def A(§1 / 0);", "invalid-expression", "this expression has no value");
    refused("int_def A(§1 << 64);", "invalid-expression", "this expression has no value");
    refused("int_def A(§1.5);", "invalid-expression", "`1.5` is not an integer");
    refused("int_def A(§log3(8));", "unknown-name", "did you mean `log2`?");
    refused("int_def SIZE(4); int_def B(§SIZF + 1); type t %{ bits(B); %}", "unknown-name", "did you mean `SIZE`?");
    refused("type t<Int> %{ bits(§s); %}", "invalid-expression", "the column `s` holds `b`");
    refused("type t %{ bits(§-1); %}", "out-of-range", "a type's size must be from 0 to 1048576, not -1");
}

#[test]
fn types_and_operators() {
    refused("type §t %{ kinds(int); %} operator A(t) -> t;", "missing-clause", "the type `t` has no `bits`");
    refused("type t %{ §bit(8); %}", "unknown-clause", "did you mean `bits`?");
    refused("type t %{ §bits(8, 16); %}", "invalid-clause", "`bits` takes 1 argument, not 2");
    refused("type t %{ bits(8); lane(§t); %}", "invalid-clause", "declared before its vector");
    refused("operator §Add(i32) -> i32;", "duplicate-name", "the operator `Add` is declared twice");
    refused("operator A<T: §flaot>(T) -> T;", "unknown-name", "did you mean `float`?");
    refused("operator A(§v<i8,64>) -> i32;", "unknown-name", "the type `v` has no member `v<i8,64>`");
    refused("operator A(i32, i64) -> i32 %{ §commutative; %}", "invalid-clause", "two operands of one type");
    refused("operator A(i64) -> void %{ §writes; %}", "invalid-clause", "an address and a value");
}

#[test]
fn registers_and_cpus() {
    refused("register %{ reg_class c(rax, §rbxx); %}", "unknown-name", "did you mean `rbx`?");
    refused("register %{ reg_def §rax(SOC, 9); %}", "duplicate-name", "the register `rax` is declared twice");
    refused("register %{ reg_def r(§SOX, 9); reg_class c(r); %}", "unknown-name", "unknown save policy `SOX`");
    refused(
        "cpu a %{ includes(b); %} cpu b %{ includes(§a); %}",
        "definition-cycle",
        "the cpu `a` is defined in terms of itself",
    );
    refused("require Neg<i32> on §neww;", "unknown-name", "did you mean `new`?");
    refused("require §Neg<i32, i32> on old;", "wrong-arity", "`Neg` takes 1 type, not 2");
    refused("require Sqrt<§i32> on old;", "type-mismatch", "`Sqrt` needs a type that is float here, not `i32`");
}

#[test]
fn operands() {
    refused("operand r %{ type(i32); constraint(ALLOC_IN_RC(§gp)); %}", "unknown-name", "did you mean `gpr`?");
    refused("operand §r %{ constraint(ALLOC_IN_RC(gpr)); %}", "invalid-operand", "needs a `type`");
    refused("operand §r %{ type(i32); %}", "invalid-operand", "needs a `match`");
    refused("operand §r(gpr<i32> a) %{ match(Neg a); %}", "invalid-operand", "no register, constant, address");
    refused("operand §c %{ type(i8); match(Const); values(200); %}", "out-of-range", "held sign-extended");
    refused("operand c %{ type(i8); match(Const); range(§3, 2); %}", "out-of-range", "this range is empty");
    refused("operand c %{ type(i8); match(Const); interface(§POOL_INTRE); %}", "unknown-name", "`POOL_INTER`?");
    refused(
        "operand m(address a, gpr<i32> §b) %{ type(i32); match(Load a); %}",
        "unbound-operand",
        "`b` gets no value",
    );
    let lost = "operand §m(gpr<i64> b, imm<i64> d) %{ match(Add b d); interface(MEMORY_INTER) %{ base($b); %} %}";
    refused(lost, "invalid-operand", "`d` is matched, but is no part of the address");
    refused("opclass c(gpr<i32>, §gpr<i64>);", "type-mismatch", "have different types");
    refused("opclass c(gpr<i32>, §rm<i32>);", "duplicate-name", "`gpr<i32>` is in this class twice");
    refused("opclass c(d); opclass d(§c);", "definition-cycle", "the operand `c` is defined in terms of itself");
}

#[test]
fn a_constant_operand_stands_for_one_value() {
    refused("operand §c %{ type(i32); match(Add Const Const); %}", "invalid-operand", "exactly one constant operator");
    refused("operand §c %{ type(v<i8,128>); match(Splat 5); %}", "invalid-operand", "exactly one constant operator");
    let outer = "operand §c(imm<i8> a) %{ type(v<i8,128>); match(Splat a); range(0, 7); %}";
    refused(outer, "invalid-operand", "belong on the operand that matches the constant");
}

#[test]
fn rust_is_parsed() {
    refused("operand c %{ type(i8); match(Const); predicate(§value > ); %}", "invalid-rust", "this is not valid Rust");
    refused("source %{§ fn f( %}", "invalid-rust", "a bracket or a quote is not closed");
    refused(
        "operand c %{ type(i8); match(Const); predicate(§has(AVX) && value > 1); %}",
        "invalid-rust",
        "mixed with Rust",
    );
}

#[test]
fn unused_declarations_are_warnings() {
    let compilation = accepted(
        "table Idle(x) %{ 1; %} int_def IDLE(1); register %{ reg_class idle(rax); %} pipe_class idle;
         operand idle %{ type(i8); match(Const); %} opclass idlers(gpr<i8>); variant idle() %{ %}
         instruct idle(gpr<i8> dst) %{ effect(DEF dst); ins_encode(idle(dst)); ins_pipe(busy); %} pipe_class busy;",
    );
    let own =
        compilation.diagnostics.iter().filter(|warning| compilation.sources.location(warning.span).file == "case.ad");
    let warnings: Vec<_> = own.map(|warning| format!("{}: {}", warning.code, warning.message)).collect();
    let expected = [
        "table `Idle`",
        "constant `IDLE`",
        "register class `idle`",
        "pipe class `idle`",
        "operand `idle`",
        "opclass `idlers`",
        "variant `idle`",
        "instruct `idle`",
    ];
    assert_eq!(warnings, expected.map(|what| format!("unused: the {what} is never used")));
}

#[test]
fn independent_mistakes_are_all_reported_and_their_echoes_are_not() {
    let compilation = compile(
        "operand broken %{ type(i33); match(Const); %}
         operand cut %{ type(i32) match(Const); %}
         instruct a(gpr<i32> dst, broken x, cut y) %{ match(Set dst (Add x y)); ins_encode(add(dst, x, y)); %}
         instruct b<Int>(gpr<T> dst, gpr<T> x) %{ match(Set dst (Nge x)); ins_cost(-1); ins_encode(neg(dst, x)); %}
         require Add<i32> on old;",
    );
    let found: Vec<_> =
        errors(&compilation).iter().map(|error| (compilation.sources.location(error.span).line, error.code)).collect();
    assert_eq!(found, [(1, "unknown-name"), (2, "syntax"), (4, "unknown-name"), (4, "out-of-range")]);
}
