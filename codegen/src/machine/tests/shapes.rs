//! What the code looks like, and that its size follows the source's.

use adlc_arch::{Cpu, Level, Target};
use adlc_ir::{Array, Builder, Function, Op, Parameter, Prim, Signature, Stmt, Type, Value};
use object::{Object, ObjectSymbol};

use crate::{Compiled, Compiler, Entry, Executable, Line, ObjectFile, Options, Phase};

/// A function of `arrays` arrays and then one scalar, all of type `prim`.
fn build(prim: Prim, arrays: usize, body: impl FnOnce(&mut Builder, &[Array], Value)) -> Function {
    let params = (0..=arrays).map(|at| Parameter { name: format!("p{at}"), prim, is_array: at < arrays }).collect();
    let mut b = Builder::new("kernel", Signature { params, result: None });
    let (all, scalar): (Vec<_>, _) = ((0..arrays).map(|at| b.array(at)).collect(), b.argument(arrays));
    body(&mut b, &all, scalar);
    b.ret(None);
    b.finish().expect("it is valid")
}

fn for_each(b: &mut Builder, limit: Value, body: impl FnOnce(&mut Builder, Value)) {
    let [zero, one] = [0, 1].map(|value| b.int(Type::I32, value));
    let counter = b.declare(zero);
    let (exit, repeat) = (b.begin_block(), b.begin_loop());
    let i = b.get(counter);
    let (more, next) = (b.binary(Op::Lt, i, limit), b.binary(Op::Add, i, one));
    b.jump_unless(more, exit);
    body(b, i);
    b.set(counter, next);
    b.jump(repeat);
    b.end();
    b.end();
}

/// The last array gets the sum of the others.
fn sum_of_arrays(count: usize) -> Function {
    build(Prim::I32, count, |b, arrays, scalar| {
        let (&out, inputs) = arrays.split_last().expect("there are arrays");
        for_each(b, out.length, |b, i| {
            let sum = inputs.iter().fold(scalar, |sum, &array| {
                let element = b.load(array, i);
                b.binary(Op::Add, sum, element)
            });
            b.store(out, i, sum);
        });
    })
}

fn compile(function: Function, level: Level) -> Compiled {
    let options = Options { listing: true, verify: true, ..Options::default() };
    Compiler::new(Target::new(Cpu::at(level))).compile(function, &options).expect("it compiles")
}

/// An instruction's operands, and its rule's name without the family's arguments.
#[derive(Debug)]
struct Step {
    operands: String,
    rule: String,
}

/// The instructions from the label `start`, or from the entry, to the first one for which `is_last` holds.
fn run_of(compiled: &Compiled, start: Option<&str>, is_last: impl Fn(&Step) -> bool) -> Vec<Step> {
    let lines = &compiled.listing.as_ref().expect("it was asked for").lines;
    let is_start = |line: &Line| matches!(line, Line::Label { name, .. } if Some(name.as_str()) == start);
    let mut run = Vec::new();
    for line in &lines[lines.iter().position(is_start).unwrap_or(0)..] {
        if let Line::Instruction { text, rule, .. } = line {
            let operands = text.split_once(' ').unwrap_or_default().1.into();
            run.push(Step { operands, rule: rule.split('<').next().unwrap_or_default().into() });
            if run.last().is_some_and(&is_last) {
                return run;
            }
        }
    }
    panic!("the run does not end: {run:#?}")
}

fn main_loop(compiled: &Compiled) -> Vec<Step> {
    let label = &compiled.loops.iter().max_by_key(|estimate| estimate.bytes_moved).expect("it has a loop").label;
    run_of(compiled, Some(label), |step| step.operands == *label)
}

#[test]
fn a_vector_loop_is_its_work_one_step_and_one_branch() {
    for level in [Level::V2, Level::V3, Level::V4] {
        let body = main_loop(&compile(sum_of_arrays(3), level));
        let (work, closing) = body.split_at(body.len() - 3);
        let is_work = |step: &Step| ["vload", "varithmetic", "vstore"].contains(&&*step.rule);
        assert!(work.iter().all(is_work), "{body:#?}");
        assert!(closing[0].rule == "addConstant" && closing[1].rule == "compare", "{body:#?}");
    }
}

#[test]
fn a_hot_path_has_no_frame_for_the_sake_of_a_cold_one() {
    let mut function = build(Prim::I64, 1, |b, arrays, scalar| {
        let rare = b.begin_block();
        let zero = b.int(Type::I64, 0);
        let is_zero = b.binary(Op::Eq, scalar, zero);
        b.jump_if(is_zero, rare);
        b.ret(None);
        b.end();
        let indices: Vec<_> = (0..20).map(|at| b.int(Type::I32, at)).collect();
        let elements: Vec<_> = indices.iter().map(|&at| b.load(arrays[0], at)).collect();
        indices.iter().zip(elements.iter().rev()).for_each(|(&at, &element)| b.store(arrays[0], at, element));
    });
    let plain = compile(function.clone(), Level::V3).listing.expect("it was asked for").to_string();
    assert!(plain.contains("push") && !plain.contains("zeroUpper"), "{plain}");
    if let Stmt::Block { label, .. } = function[function.body][0] {
        function[label].cold = true;
    }
    let hot = run_of(&compile(function, Level::V3), None, |step| step.rule == "ret");
    assert!(hot.len() == 4 && hot[0].operands == "rdx, rdx" && hot[2].rule == "clear", "{hot:#?}");
}

#[test]
fn constants_beyond_the_registers_stay_in_the_pool() {
    let function = build(Prim::F32, 1, |b, arrays, _| {
        for_each(b, arrays[0].length, |b, i| {
            let x = b.load(arrays[0], i);
            let polynomial = (0..30).fold(x, |sum, degree| {
                let (product, coefficient) = (b.binary(Op::Mul, sum, x), b.float(Type::F32, 1.5 + f64::from(degree)));
                b.binary(Op::Add, product, coefficient)
            });
            b.store(arrays[0], i, polynomial);
        });
    });
    let body = main_loop(&compile(function, Level::V3));
    let sums_from_pool =
        body.iter().filter(|step| step.rule == "vfloatArithmetic" && step.operands.contains("[0x")).count();
    assert!(sums_from_pool >= 20 && !body.iter().any(|step| step.operands.contains("rsp")), "{body:#?}");
}

#[test]
fn a_load_does_not_fold_across_a_store_that_may_alias_it() {
    let function = build(Prim::I32, 2, |b, arrays, scalar| {
        let zero = b.int(Type::I32, 0);
        let old = b.load(arrays[0], zero);
        b.store(arrays[1], zero, scalar);
        let difference = b.binary(Op::Sub, scalar, old);
        b.store(arrays[0], zero, difference);
    });
    let code = run_of(&compile(function, Level::V3), None, |step| step.rule == "ret");
    let accesses: Vec<_> = code.iter().filter(|step| step.operands.contains('[')).collect();
    assert!(accesses.len() == 3 && accesses[0].rule == "load" && accesses[0].operands.ends_with("[rdi]"), "{code:#?}");
}

#[test]
fn a_chain_that_many_branches_read_is_computed_once() {
    let size = |links: i64| {
        let function = build(Prim::I32, 1, |b, arrays, scalar| {
            (0..links).fold(scalar, |value, link| {
                let (square, index) = (b.binary(Op::Mul, value, value), b.int(Type::I32, link));
                let (next, taken) = (b.binary(Op::Xor, square, index), b.binary(Op::Lt, scalar, index));
                b.begin_if(taken);
                b.store(arrays[0], index, next);
                b.end();
                next
            });
        });
        compile(function, Level::V3).code().len()
    };
    let (small, large) = (size(200), size(800));
    assert!(large < 5 * small, "{small} bytes grew to {large}");
}

#[test]
fn a_long_chain_needs_little_stack() {
    let function = build(Prim::I32, 1, |b, arrays, scalar| {
        let last = (0..5000).fold(scalar, |value, _| {
            let square = b.binary(Op::Mul, value, value);
            b.binary(Op::Sub, square, scalar)
        });
        b.store(arrays[0], scalar, last);
    });
    let options = Options { verify: false, ..Options::default() };
    let compile = move || Compiler::new(Target::new(Cpu::at(Level::V2))).compile(function, &options);
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(compile).expect("a thread starts");
    assert!(thread.join().expect("it does not panic").expect("it compiles").code().len() > 10_000);
}

#[test]
fn traces_name_the_rules_and_the_schedule() {
    let options = Options { trace: vec![Phase::Select, Phase::Schedule], ..Options::default() };
    let compiled = Compiler::new(Target::new(Cpu::at(Level::V3))).compile(sum_of_arrays(3), &options);
    let traces = compiled.expect("it compiles").traces;
    assert!(traces[0].phase == Phase::Select && traces[0].text.contains("conditions.ad:"), "{}", traces[0].text);
    assert!(traces[1].phase == Phase::Schedule && traces[1].text.contains("cycles on generic"), "{}", traces[1].text);
}

#[test]
fn an_object_has_each_function_once() {
    let (mut compiled, mut file) = (compile(sum_of_arrays(2), Level::V3), ObjectFile::new());
    file.add(&compiled).expect("it is new");
    let refusal =
        |file: &mut ObjectFile, compiled: &Compiled| file.add(compiled).expect_err("it is refused").to_string();
    assert_eq!(refusal(&mut file, &compiled), "two functions would share the symbol `kernel`");
    compiled.name = "a\0b".into();
    assert_eq!(refusal(&mut file, &compiled), r#""a\0b" cannot be a symbol"#);
    compiled.name = "größe".into();
    file.add(&compiled).expect("it is new");

    let bytes = file.finish().expect("it is laid out");
    let object = object::File::parse(&bytes[..]).expect("it is ELF");
    let symbols: Vec<_> =
        object.symbols().map(|symbol| (symbol.name(), symbol.address() % 64, symbol.size())).collect();
    let size = compiled.code().len() as u64;
    assert_eq!(symbols, [(Ok("kernel"), 0, size), (Ok("größe"), 0, size)]);
}

#[test]
fn each_use_needs_its_entry() {
    let mut compiled = compile(sum_of_arrays(2), Level::V2);
    let error = Executable::load(&compiled).expect_err("it is refused");
    assert_eq!(error.to_string(), "`kernel` must be compiled with `Entry::Packed` for this use");
    compiled.entry = Entry::Packed;
    let error = ObjectFile::new().add(&compiled).expect_err("it is refused");
    assert_eq!(error.to_string(), "`kernel` must be compiled with `Entry::SystemV` for this use");
}
