//! A quick run of random programs. The `fuzz` command does long ones.

use adlc_java::Program;
use adlc_tests::mutants::Corpus;
use adlc_tests::{Harness, Stage, cases, generator, shrink};
use std::ops::Range;

const CASES: usize = 8;

fn check(seeds: Range<u64>, mut harness: Harness) {
    let (count, mut vectorized, mut faults) = (seeds.clone().count(), 0, 0);
    for seed in seeds {
        let source = generator::class("Random", seed..seed + 1);
        let program = Program::parse(&source).unwrap_or_else(|error| panic!("{error}\n{source}"));
        let method = program.methods().last().unwrap();
        let cases = cases::assorted(&method.lower().unwrap().signature, seed, CASES);
        let summary = harness.check(method, &cases).unwrap_or_else(|mismatch| panic!("{mismatch}\n{source}"));
        vectorized += usize::from(!summary.vectorized_on.is_empty());
        faults += summary.faults;
    }
    // Otherwise the run would say little about vector code, or about faults.
    assert!(vectorized * 2 > count, "only {vectorized} of {count} programs were vectorised");
    assert!((1..count * CASES / 3).contains(&faults), "{faults} calls faulted");
}

#[test]
fn random_programs_match_the_interpreter() {
    check(0..120, Harness::new());
}

#[test]
fn vectorized_ir_stays_inside_its_arrays() {
    let mut harness = Harness::new();
    harness.interprets_vectors = true;
    check(120..150, harness);
}

#[test]
fn scheduling_and_unrolling_change_no_result() {
    let mut harness = Harness::new();
    (harness.options.schedule, harness.options.unroll) = (false, Some(3));
    check(150..180, harness);
}

#[test]
fn near_misses_match_the_interpreter() {
    let (corpus, mut harness) = (Corpus::read().unwrap(), Harness::new());
    for seed in 0..40 {
        let source = corpus.mutant(seed, CASES);
        let program = Program::parse(&source).unwrap();
        let method = program.methods().next().unwrap();
        let cases = cases::assorted(&method.lower().unwrap().signature, seed, CASES);
        harness.check(method, &cases).unwrap_or_else(|mismatch| panic!("{mismatch}\n{source}"));
    }
}

/// Reassociation stands in for a wrong vectoriser.
#[test]
#[cfg(target_arch = "x86_64")]
fn the_harness_notices_a_different_result() {
    let source = "class A { static float sum(float[] a) { float s = 0; for (float x : a) s += x; return s; } }";
    let (program, mut harness) = (Program::parse(source).unwrap(), Harness::new());
    let method = program.methods().next().unwrap();
    harness.options.reassociate = true;
    let mismatch = harness.check(method, &cases::assorted(&method.lower().unwrap().signature, 1, CASES)).unwrap_err();
    assert_eq!(mismatch.stage, Stage::Vectorizer);
    assert!(mismatch.detail.contains("got `returns"), "{mismatch}");
}

#[test]
fn shrinking_keeps_only_what_fails() {
    let source = "class A {\n    static void f(int[] a, int[] b, int k) {\n        for (int i = 0; i < k; i++) {\n            b[i] = 3;\n            \
                  a[i] = (b[i] + ((a[i] ^ k) * 5));\n        }\n    }\n}\n";
    let fails = |source: &str| {
        Program::parse(source).is_ok_and(|program| program.methods().all(|method| method.lower().is_ok()))
            && source.contains("^ k")
    };
    let smallest = shrink::shrink(source, fails);
    assert!(
        smallest.contains("f(int k)") && smallest.contains(" = (1 ^ k);") && !smallest.contains("= 3"),
        "{smallest}"
    );
}
