//! What the backend derives, and the message of each of its checks.

use adlc_runtime::{Action, FormId, RuleId, Tables};

use super::X86Backend;
use crate::Compilation;
use crate::diagnostic::Level;
use crate::source::Sources;

const INTS: &str = "gpr<i32> dst, gpr<i32> a, gpr<i32> b";
const VECTORS: &str = "vec<i32,128> dst, vec<i32,128> a, vec<i32,128> b";
const ADD: &str = "Set dst (Add a b)";

fn compile(params: &str, pattern: &str, encoding: &str, clauses: &str) -> Compilation {
    let mut sources = Sources::new();
    for &(name, text) in ad_files::ALL {
        if ["ir.ad", "x86/registers.ad", "x86/operands.ad", "x86/pipeline.ad"].contains(&name) {
            sources.add(name, text);
        }
    }
    let body = format!("match({pattern}); {clauses} ins_cost(100); ins_encode({encoding}); ins_pipe(alu);");
    sources.add("test.ad", format!("instruct tested({params}) %{{ {body} %}}"));
    Compilation::new(sources, Box::new(X86Backend::default()))
}

/// The rule must give one error, with this code, and with this text in its message or help.
#[track_caller]
fn refused_with(params: &str, pattern: &str, encoding: &str, clauses: &str, code: &str, text: &str) {
    let compilation = compile(params, pattern, encoding, clauses);
    let errors = compilation.diagnostics.iter().filter(|diagnostic| diagnostic.level == Level::Error);
    let errors: Vec<_> = errors.map(|error| error.render(&compilation.sources, false)).collect();
    let is_expected = |error: &String| error.starts_with(&format!("error[{code}]")) && error.contains(text);
    assert!(
        matches!(&errors[..], [error] if is_expected(error) && error.contains("test.ad:1:")),
        "{}",
        errors.join("\n")
    );
}

#[track_caller]
fn refused(params: &str, pattern: &str, encoding: &str, code: &str, text: &str) {
    refused_with(params, pattern, encoding, "", code, text);
}

/// What each form of the rule needs and does.
#[track_caller]
fn forms(params: &str, pattern: &str, encoding: &str) -> Vec<String> {
    let compilation = compile(params, pattern, encoding, "");
    let described = compilation.with_tables(|tables| {
        let rule = (0..).map(RuleId).find(|&rule| tables.rule_name(rule) == "tested").unwrap();
        let Action::Emit(forms) = tables.rule(rule).action else { panic!("the rule emits nothing") };
        forms.range().map(|form| describe(tables, FormId(form as u32))).collect()
    });
    described.unwrap_or_else(|| panic!("{}", compilation.diagnostics.render(&compilation.sources, false)))
}

fn describe(tables: &Tables<'_>, id: FormId) -> String {
    let form = tables.form(id);
    let required = tables.needs[usize::from(form.needs)].required;
    let features = tables.features.iter().filter(|name| required.contains(tables.feature(name).unwrap()));
    let mut facts: Vec<String> = features.map(|name| name.to_string()).collect();
    facts.sort();
    facts.extend(form.writes_flags.then(|| "kills flags".into()));
    facts.extend(
        form.clobbers.of(tables.register_lists).iter().map(|id| format!("kills {}", tables.registers[id.index()].name)),
    );
    for (at, constraint) in tables.constraints_of(id).iter().enumerate() {
        facts.extend(constraint.tie.map(|input| format!("{at}={input}")));
        facts.extend(constraint.limit.map(|limit| format!("{at}<{limit}")));
        facts.extend(constraint.early.then(|| format!("{at} early")));
    }
    facts.join(", ")
}

#[test]
fn features_and_register_limits_are_derived_for_each_encoding() {
    let expected = ["AVX512F, AVX512VL", "AVX, 0<16, 1<16, 2<16", "SSE2, 0=1, 0<16, 1<16, 2<16"];
    assert_eq!(forms(VECTORS, ADD, "vpaddd(dst, a, b) | paddd(dst = a, b)"), expected);
}

#[test]
fn only_the_operands_of_a_vex_step_are_limited() {
    let expected = ["AVX, AVX512F, AVX512VL, 0<16", "AVX, 0<16, 1<16, 2<16"];
    assert_eq!(forms(VECTORS, ADD, "vpaddd(dst, a, b), vpand(dst, dst, dst)"), expected);
}

#[test]
fn a_missing_kill_is_derived() {
    assert_eq!(forms(INTS, ADD, "add(dst = a, b)"), ["kills flags, 0=1"]);
    assert_eq!(forms(INTS, ADD, "lea(dst, [a + b])"), [""]);
    let params = "in_rdx<i32> dst, in_rax<i32> a, gpr<i32> b";
    assert_eq!(forms(params, "Set dst (MulHighU a b)", "mul(b)"), ["kills flags, kills rax"]);
}

#[test]
fn a_result_that_is_written_before_the_last_read_is_early() {
    assert_eq!(forms(INTS, ADD, "mov(dst, a), add(dst, b)"), ["kills flags, 0 early"]);
}

#[test]
fn an_absent_instruction_is_refused() {
    refused(VECTORS, ADD, "vpadddd(dst, a, b)", "no-encoding", "x86-64 has no instruction `vpadddd`");
    refused(VECTORS, ADD, "vpdadd(dst, a, b)", "no-encoding", "did you mean `vpaddd`?");
    refused(INTS, ADD, "vpaddd(dst, a, b)", "no-encoding", "`vpaddd` has no form that takes (r32, r32, r32)");
    refused(INTS, ADD, "andn(dst, a)", "no-encoding", "ANDN r32a, r32b, r/m32");
    refused(INTS, "Set dst (Shl a b)", "shl(dst = a, b.r8)", "no-encoding", "no form that takes (r32, r8)");
    refused(INTS, ADD, "lea(dst, [a + b * 3])", "no-encoding", "scaled by 1, 2, 4 or 8, not by 3");
}

#[test]
fn an_immediate_that_may_not_fit_is_refused() {
    let params = "gpr<i64> dst, gpr<i64> a, imm<i64> b";
    refused(params, ADD, "add(dst = a, b)", "no-encoding", "no form that takes (r64, -9223372036854775808 to");
    refused(params, ADD, "lea(dst, [a + b])", "no-encoding", "the displacement may not fit in 32 bits");
    refused(VECTORS, ADD, "vshufps(dst, a, b, 256)", "no-encoding", "no form that takes (xmm, xmm, xmm, 256)");
}

#[test]
fn what_the_encoder_would_drop_in_silence_is_refused() {
    let masked = format!("{VECTORS}, kreg<4> k");
    refused(
        &masked,
        "Set dst (Select k a b)",
        "vpand(dst, a, b, mask(k))",
        "no-encoding",
        "(xmm, xmm, xmm) with a mask",
    );
    let store = "address p, vec<i32,128> a, kreg<4> k";
    refused(store, "StoreMasked p a k", "vmovdqu32(p, a, zeroing(k))", "no-encoding", "with a zeroing mask");
    let broadcast = "vec<i32,128> dst, vec<i32,128> a, vbcst<i32,128> b";
    refused(broadcast, ADD, "vpand(dst, a, b)", "no-encoding", "`vpand` has no broadcast form");
    refused(broadcast, ADD, "vpaddq(dst, a, b)", "no-encoding", "no broadcast form that takes (xmm, xmm, m32bcst)");
}

#[test]
fn a_folded_access_of_the_wrong_size_is_refused() {
    let scalar = "fpr<f32> dst, fpr<f32> a, mem<f32> b";
    refused(scalar, ADD, "vaddps(dst, a, b)", "memory-size", "`vaddps` accesses 16 bytes here, but the pattern 4");
    refused(&scalar.replace("mem<", "fpool<"), ADD, "vaddps(dst, a, b)", "memory-size", "but the pattern 4");
    refused(
        "address p, gpr<i64> a",
        "Store p a",
        "mov(p, a.r32)",
        "memory-size",
        "accesses 4 bytes here, but the pattern 8",
    );
    refused(INTS, ADD, "mov(dst, [a + b])", "memory-size", "the pattern only has an address");
}

#[test]
fn a_masked_move_may_be_wider_than_its_mask_only_with_the_same_lanes() {
    let (params, pattern) = ("vec<i8,64> dst, address p, kreg<8> k", "Set dst (LoadMasked p k)");
    assert_eq!(forms(params, pattern, "vmovdqu8(dst, p, zeroing(k))"), ["AVX512BW, AVX512VL"]);
    refused(
        params,
        pattern,
        "vmovdqu16(dst, p, zeroing(k))",
        "memory-size",
        "accesses 16 bytes here, but the pattern 8",
    );
}

#[test]
fn a_folded_access_that_needs_alignment_is_refused() {
    let params = "vec<i32,128> dst, vec<i32,128> a, vmem<i32,128> b";
    refused(
        params,
        ADD,
        "paddd(dst = a, b)",
        "memory-alignment",
        "`paddd` faults unless its 16 bytes of memory are aligned",
    );
    refused("address p, vec<i32,256> a", "Store p a", "vmovdqa(p, a)", "memory-alignment", "its 32 bytes");
    assert_eq!(forms(&params.replace("vmem", "vpool"), ADD, "paddd(dst = a, b)"), ["SSE2, 0=1, 0<16, 1<16"]);
}

#[test]
fn a_sequence_that_contradicts_its_operands_is_refused() {
    let code = "effect-mismatch";
    refused(INTS, ADD, "add(a, b), mov(dst, a)", code, "`add` overwrites `a`, which is an input");
    refused(INTS, ADD, "add(dst, b)", code, "if they are one register, write `dst = a`");
    refused(INTS, ADD, "add(dst = a, b), sub(dst, a)", code, "`sub` reads `a` after its register was overwritten");
    refused(INTS, ADD, "cmp(a, b)", code, "no instruction writes the result `dst`");
    refused(INTS, ADD, "adc(dst = a, b)", code, "`adc` reads the flags, which no input or earlier step has set");
    refused(VECTORS, ADD, "pblendvb(dst = a, b)", code, "`pblendvb` also reads xmm0, which holds no input");
    let divide = "in_rax<i32> dst, in_rax<i32> a, gpr<i32> b";
    refused(divide, "Set dst (Quotient a b)", "cdq(), idiv(b)", code, "`b` may be in rdx, which is destroyed before");
    let set = "gpr<bool> dst, cc<l> cr";
    refused(set, "Set dst cr", "xor(dst, dst), setl(dst.r8)", code, "no instruction reads the condition `cr` before");
    let load = "gpr<i32> dst, gpr<i32> a, mem<i32> b";
    refused(load, ADD, "add(b, a), mov(dst, b)", code, "`add` writes to `b`, which the pattern only reads");
    refused(
        "address p, gpr<i32> a",
        "Store p a",
        "cmp(p, a)",
        code,
        "the pattern stores to `p`, but no instruction does",
    );
}

#[test]
fn a_declared_effect_that_contradicts_the_instruction_is_refused() {
    let (code, flags) = ("effect-mismatch", format!("{INTS}, cc<e> cr"));
    refused_with(
        &flags,
        ADD,
        "lea(dst, [a + b])",
        "effect(KILL cr);",
        code,
        "`cr` is declared KILL, but no instruction",
    );
    let scratch = format!("{INTS}, in_rdx<i32> t");
    refused_with(&scratch, ADD, "mov(t, a), lea(dst, [t + b])", "effect(KILL t);", code, "declare it TEMP");
    assert!(!compile(&flags, ADD, "add(dst = a, b)", "effect(KILL cr);").diagnostics.has_errors());
}

#[test]
fn a_malformed_argument_is_refused() {
    let code = "invalid-encoding";
    refused(INTS, ADD, "add(dst = a, b.xmm)", code, "`b` has no view `.xmm`");
    refused(VECTORS, ADD, "vpaddd(dst, a, b, mask(a))", code, "`a` is not a mask register");
    refused(VECTORS, ADD, "vpaddd(dst, a, b, round(a))", code, "x86 has no modifier `round`");
    refused("cc<e> cr, gpr<i32> a, gpr<i32> b", "Set cr (Eq a b)", "cmp(cr, a, b)", code, "`cr` is the flags");
}
