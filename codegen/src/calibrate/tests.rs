//! Nothing here depends on how long anything takes.

use adlc_arch::{Bank, Cpu, Target};

use super::chain::{Bench, Shape};
use super::probe::{self, COUNTER, MEMORY, RESULTS};
use super::*;

#[test]
fn every_chain_runs_to_its_end_and_every_class_but_branches_has_one() {
    for cpu in Cpu::all_on_host() {
        let target = Target::new(cpu);
        let (mut bench, probes) = (Bench::new(&target).unwrap(), probe::all(&target));
        for probe in &probes {
            let chains = [Shape::Dependent, Shape::Independent].map(|shape| bench.chain(probe, shape).unwrap());
            assert!(chains.iter().any(Option::is_some), "{} has no chain", probe.name);
            for chain in chains.iter().flatten() {
                let registers = bench.run(chain, 2);
                assert_eq!(
                    (registers.general[usize::from(COUNTER)], registers.general[usize::from(MEMORY)] % 64),
                    (0, 0)
                );
            }
        }
        for (id, class) in target.pipeline().classes.iter().enumerate().filter(|_| target.has_masks()) {
            assert_eq!(probes.iter().any(|probe| probe.pipe.index() == id), class.name != "branch", "{}", class.name);
        }
    }
}

#[test]
fn a_dependent_chain_feeds_one_register_and_an_independent_one_shares_the_work() {
    let target = Target::native().unwrap();
    let mut bench = Bench::new(&target).unwrap();
    let subtraction = probe::all(&target).into_iter().find(|probe| probe.mnemonic == "sub").unwrap();
    let mut subtracted = |shape| {
        let chain = bench.chain(&subtraction, shape).unwrap().unwrap();
        let [once, twice] = [1, 2].map(|iterations| bench.run(&chain, iterations).general);
        let results = RESULTS[Bank::General as usize].iter().map(|&number| usize::from(number));
        results.map(|number| once[number] - twice[number]).collect::<Vec<_>>()
    };
    let (dependent, independent) = (subtracted(Shape::Dependent), subtracted(Shape::Independent));
    assert!(dependent[0] >= 130 && dependent[1..].iter().all(|&amount| amount == 0), "{dependent:?}");
    assert!(independent.iter().all(|&amount| amount * 10 == dependent[0]), "{independent:?}");
}

#[test]
fn a_filter_picks_classes_and_the_model_is_the_tunings() {
    let target = Target::native().unwrap().with_tuning("golden_cove").unwrap();
    let calibration = calibrate(&target, "fp_sqrt64").unwrap();
    assert!(calibration.classes.iter().all(|class| class.name == "fp_sqrt64"));
    assert_eq!(calibration.classes[0].latency().map(|figure| figure.model), Some(18.0));
    assert_eq!(calibration.classes[0].throughput().map(|figure| figure.model), Some(12.0));
}

#[test]
fn a_disagreement_is_marked_with_what_to_write() {
    let one = |mnemonic: &str, measured, cycles| Measurement {
        mnemonic: mnemonic.into(),
        rule: "mine<i32>",
        file: "mine.ad",
        line: 7,
        latency: Some(Figure { measured, model: 3.0 }),
        throughput: Some(Figure { measured: cycles, model: 0.5 }),
    };
    let instructions = vec![one("near", 4.1, 0.5), one("same", 3.0, 0.5), one("slow", 9.9, 2.0)];
    let text =
        Calibration { tuning: "t", classes: vec![ClassReport { name: "mul", wide: true, instructions }] }.to_string();
    assert!(text.contains("mul, wide                4.1    3.0      0.50   0.50             3\n"), "{text}");
    assert!(
        text.contains("9.9    3.0 !    2.00   0.50 ! slow (mine<i32>, mine.ad:7): fixed_latency(10); one unit : EX(2)")
    );
    assert!(text.ends_with("1 of 1 classes and 2 of 3 instructions agree."), "{text}");
}
