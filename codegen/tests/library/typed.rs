//! Kernels as a user writes them.

use std::cell::Cell;

use adlc_codegen::loops::Outcome;
use adlc_codegen::typed::{Body, Definition, Slice, SliceMut, Val, Var};
use adlc_codegen::{CallError, Compiler, Cpu, Kernel, Level, MAX_SLICE_LENGTH, Options, Target};

fn ramp<T>(length: usize, element: impl Fn(usize) -> T) -> Vec<T> {
    (0..length).map(element).collect()
}

#[test]
fn a_map_is_vectorised_at_every_level() {
    for cpu in Cpu::all_on_host() {
        let saxpy = Definition::<(f32, &[f32], &mut [f32])>::new("saxpy", ["alpha", "x", "y"], |k, (alpha, x, y)| {
            k.for_range(0, y.len(), |i| y.set(i, alpha * x.get(i) + y.get(i)));
        });
        let saxpy = saxpy.unwrap().compile_with(&mut Compiler::new(Target::new(cpu)), &Options::default()).unwrap();
        let [remark] = saxpy.remarks() else { panic!("one loop has one remark") };
        std::assert_matches!(remark.outcome, Outcome::Vectorized(_));
        assert_eq!(remark.guards.overlaps, 0, "a `&mut` slice overlaps nothing");
        for length in [0, 1, 7, 64, 301] {
            let mut y = ramp(length, |i| i as f32);
            saxpy.call(0.5, &ramp(length, |i| 4.0 * i as f32), &mut y).unwrap();
            assert_eq!(y, ramp(length, |i| 3.0 * i as f32));
        }
    }
}

#[test]
fn the_builders_loops_are_ones_that_the_vectoriser_knows() {
    type Shape = for<'k> fn(Body<'k, i32>, Slice<'k, u8>, SliceMut<'k, u8>, Var<'k, i32>);
    let shapes: [(&str, Shape); 6] = [
        ("reversed", |k, x, out, _| k.for_range_rev(0, x.len(), |i| out.set(i, x.get(i).saturating_add(9)))),
        ("sum", |k, x, _, mut n| k.for_range(0, x.len(), |i| n += x.get(i).cast::<i32>())),
        ("search", |k, x, _, _| k.for_range(0, x.len(), |i| k.when(x.get(i).eq(7), || k.ret(i)))),
        ("while", |k, x, out, n| {
            k.while_loop(|| n.get().lt(x.len()).and_then(|| x.get(n).eq(out.get(n))), || n.set(n.get() + 1));
        }),
        ("continue", |k, x, out, _| {
            k.for_range(0, x.len(), |i| {
                k.when(x.get(i).lt(100), || k.continue_loop());
                out.set(i, x.get(i) >> 1);
            });
        }),
        ("filter", |k, x, out, n| {
            k.for_range(0, x.len(), |i| {
                k.when(x.get(i).gt(200), || {
                    out.set(n, x.get(i));
                    n.set(n.get() + 1);
                });
            });
        }),
    ];
    let mut compiler = Compiler::new(Target::new(Cpu::at(Level::V4)));
    for (name, shape) in shapes {
        let kernel = Definition::<(&[u8], &mut [u8]), i32>::new(name, ["x", "out"], |k, (x, out)| {
            let n = k.var(0);
            shape(k, x, out, n);
            n.get()
        });
        let function = kernel.unwrap().function().clone();
        let remarks = compiler.compile(function, &Options::default()).unwrap().remarks;
        assert!(matches!(remarks[0].outcome, Outcome::Vectorized(_)), "{name}: {remarks:?}");
    }
}

#[test]
fn cells_may_overlap_at_any_distance() {
    let next = Kernel::<(&[Cell<u16>], &[Cell<u16>])>::build(["from", "to"], |k, (from, to)| {
        k.for_range(0, to.len(), |i| to.set(i, from.get(i) * 3 + 1));
    });
    let next = next.unwrap();
    for start in 0..80 {
        let mut actual = ramp(300, |i| i as u16);
        let mut expected = actual.clone();
        (0..200).for_each(|i| expected[start + i] = expected[40 + i].wrapping_mul(3).wrapping_add(1));
        let cells = Cell::from_mut(&mut actual[..]).as_slice_of_cells();
        next.call(&cells[40..], &cells[start..][..200]).unwrap();
        assert_eq!(actual, expected, "from 40 to {start}");
    }
}

#[test]
fn a_fault_names_the_array_the_index_and_the_line() {
    let line = line!() + 2;
    let gather = Kernel::<(&[i32], &[i64], &mut [i64])>::build(["rows", "values", "out"], |k, (rows, values, out)| {
        k.for_range(0, rows.len(), |i| out.set(i, 60 / values.get(rows.get(i))));
    });
    let (gather, mut out) = (gather.unwrap(), [0; 3]);
    let mut message = |rows: &[i32]| gather.call(rows, &[5, 0, 20], &mut out).unwrap_err().to_string();
    let at = |column| format!("{}:{line}:{column}", file!());
    assert_eq!(message(&[0, 0, 0, 0]), format!("{}: index 3 is out of bounds for `out`", at(44)));
    assert_eq!(message(&[2, -7, 2]), format!("{}: index -7 is out of bounds for `values`", at(63)));
    assert_eq!(message(&[1]), format!("{}: division by zero", at(51)));
    assert_eq!(out, [3, 12, 12], "stores before a fault are done, and none after");
}

#[test]
fn the_longest_slice_is_taken_and_a_longer_one_refused() {
    let last = Kernel::<(&[u8],), u8>::build(["bytes"], |_, (bytes,)| bytes.get(bytes.len() - 1)).unwrap();
    // Untouched zeroed pages take no memory.
    let mut bytes = vec![0; MAX_SLICE_LENGTH + 1];
    bytes[MAX_SLICE_LENGTH - 1] = 9;
    assert_eq!(last.call(&bytes[..MAX_SLICE_LENGTH]), Ok(9));
    let message = "`bytes` has 2147483648 elements, and a kernel takes at most 2147483647";
    assert_eq!(last.call(&bytes).unwrap_err().to_string(), message);
}

#[test]
fn a_kernel_is_shared_between_threads() {
    let sum = Kernel::<(&[u8],), u64>::build(["bytes"], |k, (bytes,)| {
        let mut sum = k.var(0_u64);
        k.for_range(0, bytes.len(), |i| sum += bytes.get(i).cast::<u64>());
        sum.get()
    });
    let sum = std::sync::Arc::new(sum.unwrap());
    let threads = [1, 255].map(|byte| {
        let sum = sum.clone();
        std::thread::spawn(move || sum.call(&[byte; 1000]))
    });
    assert_eq!(threads.map(|thread| thread.join().unwrap()), [Ok(1000), Ok(255_000)]);
}

#[test]
fn loops_nest_run_backwards_and_are_left_early() {
    // The last position of a pattern.
    let rfind = Kernel::<(&[u8], &[u8]), i32>::build(["text", "pattern"], |k, (text, pattern)| {
        let found = k.var(-1);
        k.for_range_rev(0, text.len() - pattern.len() + 1, |start| {
            k.for_range(0, pattern.len(), |i| k.when(text.get(start + i).ne(pattern.get(i)), || k.continue_outer(1)));
            found.set(start);
            k.break_loop();
        });
        found.get()
    });
    let rfind = rfind.unwrap();
    assert_eq!(
        [&b"ab"[..], b"abc", b"x", b"", b"abcabdab"].map(|pattern| rfind.call(b"abcabd", pattern).unwrap()),
        [3, 0, -1, 6, -1]
    );
}

#[test]
fn a_short_circuit_guards_its_access() {
    let digits = Kernel::<(&[u8],), i32>::build(["text"], |k, (text,)| {
        let mut end = k.var(0);
        let i = end;
        k.while_loop(|| i.get().lt(text.len()).and_then(|| (text.get(i) - b'0').lt(10)), || end += 1);
        end.get()
    });
    let digits = digits.unwrap();
    assert_eq!([&b"2027-01"[..], b"", &[b'7'; 300]].map(|text| digits.call(text).unwrap()), [4, 0, 300]);
}

#[test]
fn bools_and_tables() {
    fn is_odd(x: Val<'_, u32>) -> Val<'_, bool> {
        (x & 1).eq(1)
    }
    let mark = Kernel::<(&[u32], bool, &mut [bool]), bool>::build(["x", "flip", "out"], |k, (x, flip, out)| {
        let primes = k.table(&[false, false, true, true, false, true]);
        k.for_range(0, x.len(), |i| out.set(i, (is_odd(x.get(i)) & primes.get(x.get(i).cast::<i32>())) ^ flip));
        !out.get(0)
    });
    let (mark, mut out) = (mark.unwrap(), [false; 100]);
    assert_eq!(mark.call(&ramp(100, |i| i as u32 % 6), true, &mut out), Ok(false));
    assert_eq!(out.map(u8::from).to_vec(), ramp(100, |i| u8::from(![3, 5].contains(&(i % 6)))));
    assert!(
        matches!(mark.call(&[6], true, &mut out), Err(CallError::OutOfBounds { array, index: 6, .. }) if array == "table")
    );
}

#[test]
fn misuse_that_types_cannot_catch_is_an_error() {
    let line = line!() + 4;
    let escaped = Kernel::<(&[i8],), i8>::build(["x"], |k, (x,)| {
        let mut last = k.constant(0);
        k.for_range(0, x.len(), |i| last = x.get(i));
        last + 1
    });
    let message = format!("{}:{line}:9: a value is used outside the loop, block or branch that made it", file!());
    assert_eq!(escaped.unwrap_err().to_string(), message);
    let stray = Kernel::<(i8,)>::build(["x"], |k, _| k.break_loop());
    assert!(stray.unwrap_err().to_string().ends_with(": there is no such loop to break or continue"));
}
