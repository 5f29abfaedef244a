//! The basic loop shapes, for each pair of element types: vectorised at every level, and right at every overlap.

use adlc_arch::{Cpu, Level, Target, disassemble};
use adlc_codegen::{Compiled, Compiler, Error, Options};
use adlc_ir::{Function, Stmt, Type};
use adlc_java::Program;
use adlc_tests::cases::{self, Case, Layout, Values};
use adlc_tests::{Harness, is_vectorized};

const NUMBERS: [&str; 7] = ["byte", "short", "char", "int", "long", "float", "double"];

/// Each loop's header, the index that it stores to, and the one that it loads from. `N` is the arrays' length.
const SHAPES: [(&str, &str, &str, &str); 9] = [
    ("up", "int i = 0; i < N; i++", "i", "i"),
    ("down", "int i = N - 1; i >= 0; i--", "i", "i"),
    ("storesDown", "int i = 0; i < N; i++", "N - 1 - i", "i"),
    ("loadsDown", "int i = 0; i < N; i++", "i", "N - 1 - i"),
    ("storesAhead", "int i = 0; i < N - 8; i++", "i + 8", "i"),
    ("loadsAhead", "int i = 0; i < N - 5; i++", "i", "i + 5"),
    ("storesAheadDown", "int i = N - 4; i >= 0; i--", "i + 3", "i"),
    ("storesAtOffset", "int i = 4; i < N - 20; i++", "i + off", "i"),
    ("loadsAtOffset", "int i = 4; i < N - 20; i++", "i", "off + i"),
];

/// A class with a method for each shape. In `body`, `TO` and `FROM` are the indices.
fn in_each_shape(params: &str, body: &str) -> Program {
    let methods = SHAPES.map(|(name, header, to, from)| {
        let code = format!("for ({header}) {{ {} }}", body.replace("TO", to).replace("FROM", from));
        format!("static void {name}({params}, int off) {{ {} }}\n", code.replace('N', "out.length"))
    });
    Program::parse(&format!("class Shapes {{\n{}}}", methods.concat())).unwrap()
}

/// This needs no particular host, since nothing is run.
fn assert_vectorized_within_each_level(program: &Program, what: &str) {
    for cpu in Level::ALL.map(Cpu::at) {
        let mut compiler = Compiler::new(Target::new(cpu));
        for method in program.methods() {
            let compiled = compiler.compile(method.lower().unwrap(), &Options::default()).unwrap();
            assert!(is_vectorized(&compiled), "{what}, {} on {cpu}: {:?}", method.name(), compiled.remarks);
            let beyond: Vec<_> = disassemble(compiled.code()).filter(|decoded| !decoded.runs_on(cpu)).collect();
            assert!(beyond.is_empty(), "{what}, {} on {cpu}: {beyond:?}", method.name());
        }
    }
}

fn assert_vectorized_and_right(program: &Program, what: &str) {
    assert_vectorized_within_each_level(program, what);
    let mut harness = Harness::new();
    for (seed, method) in (0..).zip(program.methods()) {
        let cases = cases::assorted(&method.lower().unwrap().signature, seed, 8);
        harness.check(method, &cases).unwrap_or_else(|mismatch| panic!("{what}: {mismatch}"));
    }
}

#[test]
fn two_widths_in_one_loop_in_each_shape() {
    let params = "short[] in, short[] out, int[] wideIn, int[] wideOut, short small, int large";
    for body in [
        "out[TO] = -9; wideOut[FROM] = 77;",
        "out[TO] = small; wideOut[FROM] = large;",
        "out[TO] = in[FROM]; wideOut[FROM] = wideIn[TO];",
        "out[TO] = (short) (wideIn[FROM] * 5 + in[FROM] * 10 + i);",
    ] {
        assert_vectorized_and_right(&in_each_shape(params, body), body);
    }
}

#[test]
fn each_type_converts_to_each_other() {
    for from in NUMBERS {
        let method = |to| {
            format!(
                "static void to_{to}({from}[] in, {to}[] out) {{ for (int i = 0; i < in.length; i++) out[i] += ({to}) in[i]; }}"
            )
        };
        let program = Program::parse(&format!("class Casts {{ {} }}", NUMBERS.map(method).concat())).unwrap();
        // Below AVX-512 no instruction converts between `long` and floats, so the scalar loop may be the faster.
        if ["long", "float", "double"].contains(&from) {
            let mut harness = Harness::new();
            for method in program.methods() {
                harness.check(method, &cases::assorted(&method.lower().unwrap().signature, 1, 8)).unwrap();
            }
        } else {
            assert_vectorized_and_right(&program, from);
        }
    }
}

fn assert_right_at_every_distance(ty: &str, body: &str) {
    let mut harness = Harness::new();
    let program = in_each_shape(&format!("{ty}[] in, {ty}[] out"), body);
    assert_vectorized_within_each_level(&program, ty);
    for method in program.methods() {
        let case = |distance: isize| {
            let (length, seed) = (100 + distance.rem_euclid(7) as usize * 13, distance as u64);
            Case { length, values: Values::Random, layout: Layout::Overlapping(distance), seed }
        };
        harness
            .check(method, &(-70..=70).map(case).collect::<Vec<_>>())
            .unwrap_or_else(|mismatch| panic!("{ty}: {mismatch}"));
    }
}

#[test]
fn narrow_arrays_overlap_at_every_distance() {
    assert_right_at_every_distance("byte", "out[TO] = (byte) (in[FROM] + 1);");
    assert_right_at_every_distance("short", "out[TO] = in[FROM];");
}

#[test]
fn wide_arrays_overlap_at_every_distance() {
    assert_right_at_every_distance("int", "out[TO] += in[FROM];");
    assert_right_at_every_distance("double", "out[TO] = in[FROM] * 0.5;");
}

/// Without this, the tests above would pass if decoding accepted anything.
#[test]
fn decoding_notices_an_instruction_beyond_the_level() {
    let program = in_each_shape("int[] in, int[] out", "out[TO] = in[FROM] + 1;");
    for [lower, higher] in [[Level::V2, Level::V3], [Level::V3, Level::V4]] {
        let function = program.methods().next().unwrap().lower().unwrap();
        let compiled = Compiler::new(Target::new(Cpu::at(higher))).compile(function, &Options::default()).unwrap();
        assert!(disassemble(compiled.code()).any(|decoded| !decoded.runs_on(Cpu::at(lower))));
    }
}

#[test]
fn only_the_checks_that_the_loop_test_proves_are_dropped() {
    for (header, index, checks) in [
        ("int i = 0; i < a.length; i++", "i", 0),
        ("int i = 2; i < a.length - 3; i += 4", "i + 3", 0),
        ("int i = 2; i < a.length - 3; i += 4", "i - 2", 0),
        ("int i = 2; i < a.length - 3; i += 4", "i + 4", 1),
        ("int i = 2; i < a.length - 3; i += 4", "i - 3", 1),
        ("int i = 2; i < a.length - 3; i += 5", "i", 1),
        ("int i = 2; i < a.length; i--", "i", 1),
        ("int i = 0; i <= a.length; i++", "i", 1),
        ("int i = n; i < a.length; i++", "i", 1),
        ("int i = 0; i < n; i++", "i", 1),
    ] {
        let source = format!("class A {{ static void f(int[] a, int n) {{ for ({header}) a[{index}] = n; }} }}");
        let mut function = Program::parse(&source).unwrap().methods().next().unwrap().lower().unwrap();
        adlc_codegen::loops::optimize(&mut function, &Target::new(Cpu::at(Level::V3)), &Options::default());
        let mut found = 0;
        function.walk(function.body, &mut |stmt| found += u32::from(matches!(stmt, adlc_ir::Stmt::Check { .. })));
        assert_eq!(found, checks, "{source}");
    }
}

#[test]
fn many_values_stay_live_across_many_conditions() {
    let each = |line: fn(usize) -> String| (0..70).map(line).collect::<String>();
    let source = format!(
        "class Wide {{ static double f(int[] a, int[] b, int k) {{ {} {} {} double s = 0; {} return s; }} }}",
        each(|at| format!("int x{at} = a[{at}]; double y{at} = x{at} * 0.5; if (x{at} < k) x{at} = b[{at}];")),
        each(|at| format!("if (b[{at}] > k) a[{at}] = k;")),
        "for (int i = 0; i < a.length; i++) a[i] += x3 * b[i] + (int) y4;",
        each(|at| format!("s = s * 0.25 + x{at} - y{at};")),
    );
    let program = Program::parse(&source).unwrap();
    let cases = [69, 70, 150].map(|length| Case { length, values: Values::Random, layout: Layout::Apart, seed: 1 });
    Harness::new().check(program.methods().next().unwrap(), &cases).unwrap_or_else(|mismatch| panic!("{mismatch}"));
}

#[test]
fn a_batch_gives_each_function_its_own_code_or_error() {
    let programs = NUMBERS.map(|ty| in_each_shape(&format!("{ty}[] in, {ty}[] out"), "out[TO] += in[FROM];"));
    let mut functions: Vec<_> = programs.iter().flat_map(Program::methods).map(|it| it.lower().unwrap()).collect();
    let invalid = &mut functions[20];
    let (body, cond) = (invalid.body, invalid.int(Type::I32, 2));
    let [then, otherwise] = [(); 2].map(|()| invalid.new_region(Vec::new()));
    invalid[body].insert(0, Stmt::If { cond, then, otherwise });

    let (target, options) = (Target::new(Cpu::at(Level::V3)), Options { verify: true, ..Options::default() });
    let outcome = |result: Result<Compiled, Error>| result.map(|it| it.bytes().to_vec()).map_err(|it| it.to_string());
    let alone = |function: &Function| outcome(Compiler::new(target.clone()).compile(function.clone(), &options));
    let expected: Vec<_> = functions.iter().map(alone).collect();
    let together: Vec<_> = Compiler::new(target).compile_all(functions, &options).map(outcome).collect();
    assert_eq!(together, expected);
    let errors: Vec<_> = together.iter().filter_map(|result| result.as_ref().err()).collect();
    std::assert_matches!(errors[..], [only] if only.contains("Shapes_storesDown"));
}

#[test]
fn a_long_body_is_not_repeated_for_each_part_of_a_wide_value() {
    let size = |element: &str| {
        let steps: String = (0..300).map(|k| format!("v = (v + {k} ^ v * {}) >>> 25 ^ i;", 2 * k + 3)).collect();
        let code = format!("for (int i = 0; i < a.length; i++) {{ int v = a[i]; {steps} a[i] = ({element}) v; }}");
        let program = Program::parse(&format!("class Long {{ static void f({element}[] a) {{ {code} }} }}")).unwrap();
        let method = program.methods().next().unwrap();
        let function = method.lower().unwrap();
        Harness::new().check(method, &cases::assorted(&function.signature, 0, 3)).unwrap_or_else(|why| panic!("{why}"));
        let compiled = Compiler::new(Target::new(Cpu::at(Level::V3))).compile(function, &Options::default()).unwrap();
        assert!(is_vectorized(&compiled), "{element}");
        compiled.code().len()
    };
    let [bytes, ints] = ["byte", "int"].map(size);
    assert!(bytes < 2 * ints, "{bytes} bytes of code against {ints}");
}
