//! CPU levels, branch layout, the constant pool and stack frames.

use adlc_arch::{
    Address, Assembler, Bank, Cpu, DESCRIPTION, Frame, Image, Label, Level, Operand, Storage, Target, disassemble,
};
use adlc_runtime::RuleId;

fn assembler(level: Level) -> Assembler {
    Assembler::new(&Target::new(Cpu::at(level)))
}

fn text(assembler: &mut Assembler) -> String {
    let image = assembler.finish().unwrap();
    disassemble(image.code()).map(|instruction| instruction.text).collect::<Vec<_>>().join("; ")
}

fn emit(assembler: &mut Assembler, name: &str, operands: &[Operand]) {
    let tables = DESCRIPTION.tables;
    let rule = (0..tables.rules.len() as u32).map(RuleId).find(|&rule| tables.rule_name(rule) == name).unwrap();
    assembler.emit(rule, tables.form_on(rule, Target::new(Cpu::at(Level::V3)).features()).unwrap(), operands);
}

#[test]
fn levels_parse_and_nest() {
    let [v2, v3, v4] = Level::ALL.map(|level| level.name().parse::<Cpu>().unwrap());
    assert!(v2.features().all(|name| v3.has(name)) && v3.features().all(|name| v4.has(name)));
    assert!(!v2.has("AVX") && !v3.has("AVX512F") && !v4.has("AVX512_VBMI2"));
    assert_eq!(v4.with("AVX512_VBMI2").unwrap().to_string(), "x86-64-v4+AVX512_VBMI2");
}

#[test]
fn levels_are_those_whose_coverage_the_description_proves() {
    let (_, text) = ad_files::ALL.iter().find(|(name, _)| name.ends_with("registers.ad")).unwrap();
    let mut declared = Vec::new();
    for (level, list) in Level::ALL.into_iter().zip(text.split(" features(").skip(1)) {
        declared.extend(list.split(')').next().unwrap().split(", "));
        assert_eq!(Cpu::at(level).features().collect::<Vec<_>>(), declared);
    }
    assert!(declared.contains(&"AVX512VL"));
}

#[test]
fn unknown_names_are_refused_with_the_choices() {
    let message = "avx2".parse::<Cpu>().unwrap_err().to_string();
    assert_eq!(message, "unknown CPU level `avx2`; the levels are native, x86-64-v2, x86-64-v3, x86-64-v4");
    let message = Cpu::at(Level::V3).with("AVX512_VBMI").unwrap_err().to_string();
    assert_eq!(message, "`AVX512_VBMI` is not a feature that can be added to x86-64-v3");
    let message = Target::new(Cpu::at(Level::V2)).with_tuning("k6").unwrap_err().to_string();
    assert!(message.starts_with("unknown tuning `k6`; the tunings are generic, "), "{message}");
}

#[test]
fn only_avx512_has_masks_and_32_vector_registers() {
    let counts = |level| Bank::ALL.map(|bank| Target::new(Cpu::at(level)).allocatable(bank).count());
    assert_eq!(Level::ALL.map(counts), [[15, 16, 0], [15, 16, 0], [15, 32, 7]]);
}

#[test]
fn moves_are_as_wide_as_their_value_and_vex_where_it_reaches() {
    let mut code = assembler(Level::V4);
    code.copy(Storage::Vector256, 1, 2);
    code.copy(Storage::Vector256, 17, 2);
    code.spill(Storage::Vector512, Address::at(4, 128), 3);
    code.reload(Storage::Mask, 1, Address::at(13, 0));
    let expected = "vmovaps ymm1, ymm2; vmovaps ymm17, ymm2; vmovups [rsp+0x80], zmm3; kmovq k1, [r13]";
    assert_eq!(text(&mut code), expected);
    let lengths: Vec<_> = disassemble(code.finish().unwrap().code()).map(|it| it.length()).collect();
    assert_eq!(lengths, [4, 6, 8, 6]);

    let mut code = assembler(Level::V2);
    code.copy(Storage::Vector128, 9, 2);
    assert_eq!(text(&mut code), "movaps xmm9, xmm2");
}

#[test]
fn misuse_is_an_error_and_reset_clears_it() {
    let mut code = assembler(Level::V3);
    code.copy(Storage::Vector256, 17, 2);
    let message = code.finish().unwrap_err().to_string();
    assert!(message.starts_with("cannot encode `copyVector<256>` with [Register(17), Register(2)]"), "{message}");

    code.reset(false);
    let nowhere = code.new_label();
    code.jump(nowhere);
    assert_eq!(code.finish().unwrap_err().to_string(), "label 0 is used but not bound");

    code.reset(false);
    code.copy(Storage::Mask, 1, 2);
    assert_eq!(
        code.finish().unwrap_err().to_string(),
        "control.ad has no rule for [Register(1), Register(2)] on x86-64-v3"
    );
}

#[test]
fn a_branch_is_short_exactly_while_it_reaches() {
    let length_over = |pushes: usize| {
        let mut code = assembler(Level::V2);
        let end = code.new_label();
        code.jump(end);
        (0..pushes).for_each(|_| emit(&mut code, "push", &[Operand::Register(0)]));
        code.bind(end);
        code.finish().unwrap().code_size - pushes
    };
    assert_eq!([127, 128].map(length_over), [2, 5]);
}

#[test]
fn branches_and_constants_reach_their_targets_in_random_layouts() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut code = assembler(Level::V3);
    for _ in 0..200 {
        code.reset(false);
        let labels: Vec<Label> = (0..rng.usize(1..12)).map(|_| code.new_label()).collect();
        let (mut targets, mut constants, mut aligned) = (Vec::new(), Vec::new(), Vec::new());
        for &label in &labels {
            if rng.bool() {
                code.align(32, 31);
                aligned.push(label);
            }
            code.bind(label);
            for _ in 0..rng.usize(..30) {
                match rng.u8(..4) {
                    0 => {
                        targets.push(labels[rng.usize(..labels.len())]);
                        emit(&mut code, "branch<l>", &[Operand::None, Operand::Label(targets[targets.len() - 1])]);
                    }
                    1 => {
                        constants.push(vec![rng.u8(..4); 4 << rng.u8(..5)]);
                        let place = code.constant(&constants[constants.len() - 1]);
                        emit(&mut code, "dataAddress", &[Operand::Register(0), Operand::Pool(place)]);
                    }
                    _ => code.copy(Storage::General, 1, 2),
                }
            }
        }
        let image = code.finish().unwrap();
        let decoded: Vec<_> = disassemble(image.code()).collect();
        assert!(decoded.iter().all(|it| ["jl", "lea", "mov", "nop", "xchg"].contains(&it.mnemonic())));
        let wanted: Vec<_> = targets.iter().map(|&label| code.label_offset(label).unwrap()).collect();
        assert_eq!(decoded.iter().filter_map(|it| it.branch_target()).collect::<Vec<_>>(), wanted);
        assert!(aligned.iter().all(|&label| code.label_offset(label).unwrap().is_multiple_of(32)));
        let places: Vec<_> = decoded.iter().filter_map(|it| it.pool_target()).collect();
        assert_eq!(places.len(), constants.len());
        for (place, bytes) in places.into_iter().zip(constants) {
            assert!(image.bytes[place as usize..].starts_with(&bytes));
            assert_eq!(place as usize % bytes.len().min(Image::ALIGNMENT), 0);
        }
    }
}

#[test]
fn equal_constants_are_stored_once() {
    let mut code = assembler(Level::V2);
    let places = [[1; 16], [2; 16], [1; 16]].map(|bytes| code.constant(&bytes).0);
    assert_eq!(places, [0, 16, 0]);
}

fn frame_text(frame: Frame) -> String {
    let mut code = assembler(Level::V4);
    code.prologue(&frame);
    code.spill(Storage::General, frame.spill_slot(0), 1);
    code.reload(Storage::General, 1, frame.stack_argument(0));
    code.epilogue(&frame);
    text(&mut code)
}

#[test]
fn a_small_frame_lies_in_the_red_zone() {
    let frame = Frame { written: 0b1011, spill_bytes: 16, spill_alignment: 16, ..Frame::default() };
    assert_eq!(frame_text(frame), "push rbx; mov [rsp-0x10], rcx; mov rcx, [rsp+0x10]; pop rbx; ret");
}

#[test]
fn a_large_frame_touches_each_page() {
    let frame = Frame { spill_bytes: 4200, spill_alignment: 8, ..Frame::default() };
    let step = "add rsp, -0x800; mov [rsp], r11";
    let rest = "add rsp, -0x68; mov [rsp], rcx; mov rcx, [rsp+0x1070]; add rsp, 0x1068; ret";
    assert_eq!(frame_text(frame), format!("{step}; {step}; {rest}"));
}

#[test]
fn a_frame_for_wide_vectors_is_realigned_and_copies_its_arguments() {
    let frame = Frame { spill_bytes: 64, spill_alignment: 64, stack_arguments: 1, wide_vectors: true, written: 0 };
    let expected = "mov rax, rsp; add rsp, -0x58; and rsp, -0x40; mov [rsp+0x48], rax; mov r11, [rax+8]; \
        mov [rsp+0x50], r11; mov [rsp], rcx; mov rcx, [rsp+0x50]; vzeroupper; mov rsp, [rsp+0x48]; ret";
    assert_eq!(frame_text(frame), expected);
}
