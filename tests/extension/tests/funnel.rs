//! A loop selects the added instruction where the CPU has it, and computes the same without it.

use adlc_arch::{Cpu, Level, Target};
use adlc_codegen::typed::Definition;
use adlc_codegen::{Compiler, Options};
use adlc_extension::DESCRIPTION;

/// Moves a stream of bits five places towards its start.
fn shift_stream() -> Definition<(&'static [u32], &'static mut [u32])> {
    Definition::<(&[u32], &mut [u32])>::new("shift", ["words", "out"], |k, (words, out)| {
        k.for_range(0, out.len(), |i| out.set(i, words.get(i) << 5 | words.get(i + 1) >> 27));
    })
    .unwrap()
}

fn listing(target: Target) -> String {
    let options = Options { listing: true, ..Options::default() };
    let compiled = Compiler::new(target).compile(shift_stream().function().clone(), &options).unwrap();
    compiled.listing.unwrap().to_string()
}

const PLAIN_SHIFT: &str = "vshiftConstant<Shl";

fn with_vbmi2() -> Cpu {
    Cpu::at(Level::V4).with("AVX512_VBMI2").unwrap()
}

#[test]
fn the_rule_is_right() {
    adlc_codegen::ruletest::assert_rules(&DESCRIPTION, "funnel.ad");
}

#[test]
fn a_loop_selects_it() {
    let extended = listing(Target::with_description(&DESCRIPTION, with_vbmi2()));
    assert!(extended.lines().any(|line| line.contains(" zmm") && line.contains("funnelShift")), "{extended}");
    assert!(!extended.contains(PLAIN_SHIFT), "the main loop must use it too, not only the ends:\n{extended}");
    assert!(!listing(Target::new(with_vbmi2())).contains("funnelShift"));
}

#[test]
fn a_cpu_without_the_feature_falls_back() {
    for level in Level::ALL {
        let text = listing(Target::with_description(&DESCRIPTION, Cpu::at(level)));
        assert!(text.contains(PLAIN_SHIFT) && !text.contains("funnelShift"), "{text}");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_result_is_the_same_on_every_cpu() {
    let words: Vec<u32> = (1..300u32).map(|n| n.wrapping_mul(0x9e37_79b9)).collect();
    let expected: Vec<u32> = words.array_windows().map(|[high, low]| high << 5 | low >> 27).collect();
    for cpu in Cpu::all_on_host() {
        let mut compiler = Compiler::new(Target::with_description(&DESCRIPTION, cpu));
        let kernel = shift_stream().compile_with(&mut compiler, &Options::default()).unwrap();
        let mut out = vec![0; expected.len()];
        kernel.call(&words, &mut out).unwrap();
        assert_eq!(out, expected, "on {cpu}");
    }
}

#[test]
fn the_tutorial_shows_this_crate() {
    let tutorial = include_str!("../../../docs/add-an-instruction.md");
    let (_, build) = include_str!("../build.rs").split_once("fn main").unwrap();
    assert!(tutorial.contains(include_str!("../funnel.ad")) && tutorial.contains(build));
}
