//! Finds the instruction forms that take a step's arguments.
//!
//! iced-x86's encoder drops a mask or a broadcast that a form lacks, and encodes zeroing on a store. It does not know
//! which forms fault on unaligned memory. All of that is refused here.

use std::ops::RangeInclusive;

use iced_x86::OpCodeOperandKind as Kind;
use iced_x86::{Code, CpuidFeature, EncodingKind, Mnemonic};
use rustc_hash::FxHashMap;

use super::Problem;
use super::arguments::{Actual, Call, Use, View};

/// A form, and one to use in its place when the registers or the immediate allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Choice {
    pub code: Code,
    pub shorter: Option<Code>,
}

/// The best form with EVEX and the best without. There is at least one.
pub(super) struct Choices {
    pub with_evex: Option<Choice>,
    pub without_evex: Option<Choice>,
}

impl Choices {
    pub fn newest(&self) -> Option<Choice> {
        self.with_evex.or(self.without_evex)
    }
}

/// The forms of each mnemonic that a user program may run in 64-bit mode.
pub(super) struct Catalogue(FxHashMap<String, Vec<Code>>);

impl Default for Catalogue {
    fn default() -> Self {
        let mut by_mnemonic: FxHashMap<Mnemonic, Vec<Code>> = FxHashMap::default();
        for code in Code::values() {
            let form = code.op_code();
            let encoding = matches!(form.encoding(), EncodingKind::Legacy | EncodingKind::VEX | EncodingKind::EVEX);
            let extinct = code.cpuid_features().contains(&CpuidFeature::KNC);
            if encoding && form.is_instruction() && form.mode64() && form.cpl3() && !extinct {
                by_mnemonic.entry(code.mnemonic()).or_default().push(code);
            }
        }
        // Where no operand tells them apart, as for `ret`, the 16-bit form is never meant.
        by_mnemonic.values_mut().for_each(|codes| codes.sort_by_key(|code| code.op_code().operand_size() == 16));
        Catalogue(by_mnemonic.into_iter().map(|(name, codes)| (format!("{name:?}").to_lowercase(), codes)).collect())
    }
}

/// Why a form does not take some arguments. A later variant is a nearer miss, and makes the better message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Miss {
    Kinds,
    Size { form: usize, pattern: usize },
    Broadcast,
    Mask,
    Alignment(usize),
}

impl Catalogue {
    pub fn choose(&self, call: &Call) -> Result<Choices, Problem> {
        let codes = self.0.get(&call.mnemonic).ok_or_else(|| self.unknown(&call.mnemonic))?;
        let mut nearest = Miss::Kinds;
        let (evex, others): (Vec<Code>, Vec<Code>) = codes
            .iter()
            .filter(|&&code| fit(code, call).map_err(|miss| nearest = nearest.max(miss)).is_ok())
            .partition(|code| code.encoding() == EncodingKind::EVEX);
        let without_evex = best(&others, call);
        let broadcasts =
            call.actuals.iter().any(|actual| matches!(actual, Actual::Memory { usage: Use::Broadcast, .. }));
        if broadcasts && evex.len() > 1 {
            let message = format!("a broadcast leaves open how many lanes `{}` reads", call.mnemonic);
            return Err(Problem::absent("no-encoding", message));
        }
        let with_evex = best(&evex, call).map(|Choice { code, .. }| {
            let twin = without_evex.map(|choice| choice.code).filter(|&twin| comes_with(twin, code));
            Choice { code, shorter: twin }
        });
        if with_evex.is_none() && without_evex.is_none() {
            return Err(explain(nearest, call, codes));
        }
        Ok(Choices { with_evex, without_evex })
    }

    fn unknown(&self, mnemonic: &str) -> Problem {
        let problem = Problem::absent("no-encoding", format!("x86-64 has no instruction `{mnemonic}`"));
        // Families name absent instructions by the hundred, so only names that look alike are measured.
        let ends = |name: &str| (name.bytes().next(), name.len());
        let (first, length) = ends(mnemonic);
        let alike = self.0.keys().filter(|name| ends(name).0 == first && name.len().abs_diff(length) <= 1);
        match alike.filter(|name| one_edit_apart(name.as_bytes(), mnemonic.as_bytes())).min() {
            Some(name) => problem.help(format!("did you mean `{name}`?")),
            None => problem,
        }
    }
}

/// Whether one insertion, deletion, change or exchange of neighbours turns `a` into `b`.
fn one_edit_apart(a: &[u8], b: &[u8]) -> bool {
    let prefix = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    let (a, b) = (&a[prefix..], &b[prefix..]);
    let suffix = a.iter().rev().zip(b.iter().rev()).take_while(|(x, y)| x == y).count();
    match (&a[..a.len() - suffix], &b[..b.len() - suffix]) {
        ([] | [_], [] | [_]) => true,
        ([p, q], [r, s]) => (p, q) == (s, r),
        _ => false,
    }
}

/// Whether every CPU that has the EVEX form has the VEX one.
fn comes_with(vex: Code, evex: Code) -> bool {
    use CpuidFeature::{AVX, AVX2, F16C, FMA};
    let implied = |feature| matches!(feature, &(AVX | AVX2 | F16C | FMA)) || evex.cpuid_features().contains(feature);
    vex.cpuid_features().iter().all(implied)
}

/// The bytes of a form's last field, and the values that it holds.
fn field(kind: Kind) -> Option<(u8, RangeInclusive<i64>)> {
    Some(match kind {
        Kind::imm8sex16 | Kind::imm8sex32 | Kind::imm8sex64 | Kind::br64_1 => (1, -0x80..=0x7f),
        Kind::imm8 => (1, -0x80..=0xff),
        Kind::imm16 => (2, -0x8000..=0xffff),
        Kind::imm32sex64 | Kind::br64_4 => (4, -0x8000_0000..=0x7fff_ffff),
        Kind::imm32 => (4, -0x8000_0000..=0xffff_ffff),
        Kind::imm64 => (8, i64::MIN..=i64::MAX),
        _ => return None,
    })
}

/// Among forms that differ in their last field, the narrowest that is sure to hold the value.
fn best(codes: &[Code], call: &Call) -> Option<Choice> {
    let last = |code: Code| code.op_code().op_kinds().last().copied().unwrap_or(Kind::None);
    let width = |code: &Code| field(last(*code)).map_or(0, |(bytes, _)| bytes);
    let narrowest = codes.iter().copied().min_by_key(width)?;
    let widest = codes.iter().copied().min_by_key(|code| std::cmp::Reverse(width(code)))?;
    let (code, known) = match call.actuals.last() {
        Some(Actual::Integer { range: Some(range), .. }) => {
            let holds = |code: &Code| {
                let held = field(last(*code)).map_or(0..=0, |(_, held)| held);
                // A control byte, such as a shift count or a lane number, takes the low bits of a wider operand.
                let control = last(*code) == Kind::imm8 && range.start() <= held.end() && range.end() >= held.start();
                control || held.contains(range.start()) && held.contains(range.end())
            };
            (codes.iter().copied().filter(holds).min_by_key(width)?, range.start() == range.end())
        }
        _ => (widest, false),
    };
    Some(Choice { code, shorter: (!known && width(&narrowest) < width(&code)).then_some(narrowest) })
}

fn fit(code: Code, call: &Call) -> Result<(), Miss> {
    let form = code.op_code();
    let kinds = form.op_kinds();
    if kinds.len() != call.actuals.len() || !kinds.iter().zip(&call.actuals).all(|(&kind, actual)| takes(kind, actual))
    {
        return Err(Miss::Kinds);
    }
    for actual in &call.actuals {
        match *actual {
            Actual::Memory { usage: Use::Read | Use::Write, bytes, .. } if masked_to(code, call) == Some(bytes) => {}
            Actual::Memory { usage, bytes, .. } => fit_memory(code, usage, bytes)?,
            Actual::Sum { .. } => fit_memory(code, Use::Address, 0)?,
            _ => {}
        }
    }
    let stores = matches!(call.actuals.first(), Some(Actual::Memory { .. }));
    let masks_well = match call.mask {
        None => !form.require_op_mask_register(),
        Some(mask) if mask.zeroing => form.can_use_zeroing_masking() && !stores,
        Some(_) => form.can_use_op_mask_register(),
    };
    if masks_well { Ok(()) } else { Err(Miss::Mask) }
}

/// The most bytes that a masked unaligned move touches, if its mask has fewer lanes than it has.
fn masked_to(code: Code, call: &Call) -> Option<usize> {
    use Mnemonic::{Vmovdqu8, Vmovdqu16, Vmovdqu32, Vmovdqu64, Vmovupd, Vmovups};
    let moves = matches!(code.mnemonic(), Vmovdqu8 | Vmovdqu16 | Vmovdqu32 | Vmovdqu64 | Vmovupd | Vmovups);
    let memory = code.op_code().memory_size();
    (moves && call.mask.is_some() && call.mask_lanes < memory.element_count())
        .then(|| call.mask_lanes * memory.element_size())
}

fn fit_memory(code: Code, usage: Use, pattern: usize) -> Result<(), Miss> {
    let info = code.op_code();
    let form = info.memory_size().size();
    match usage {
        Use::Address | Use::Pool if form == 0 => Ok(()),
        // A constant is aligned to its size, so any first part of it is aligned too.
        Use::Pool if form <= pattern => Ok(()),
        Use::Broadcast if info.can_broadcast() && info.broadcast_memory_size().size() == pattern => Ok(()),
        Use::Broadcast => Err(Miss::Broadcast),
        _ if form != pattern => Err(Miss::Size { form, pattern }),
        _ if needs_alignment(code) => Err(Miss::Alignment(form)),
        _ => Ok(()),
    }
}

fn needs_alignment(code: Code) -> bool {
    use Mnemonic::*;
    match code.mnemonic() {
        Vmovaps | Vmovapd | Vmovdqa | Vmovdqa32 | Vmovdqa64 | Vmovntdq | Vmovntdqa | Vmovntps | Vmovntpd => true,
        Movups | Movupd | Movdqu | Lddqu | Pcmpestri | Pcmpestrm | Pcmpistri | Pcmpistrm => false,
        _ => code.encoding() == EncodingKind::Legacy && code.op_code().memory_size().size() == 16,
    }
}

fn takes(kind: Kind, actual: &Actual) -> bool {
    use Kind::*;
    match *actual {
        Actual::Register { view, fixed, .. } => match kind {
            r8_or_mem | r8_reg | r8_opcode => view == View::R8,
            r16_or_mem | r16_reg | r16_rm | r16_opcode => view == View::R16,
            r32_or_mem | r32_reg | r32_rm | r32_opcode | r32_vvvv => view == View::R32,
            r64_or_mem | r64_reg | r64_rm | r64_opcode | r64_vvvv => view == View::R64,
            xmm_or_mem | xmm_reg | xmm_rm | xmm_vvvv | xmm_is4 => view == View::Xmm,
            ymm_or_mem | ymm_reg | ymm_rm | ymm_vvvv | ymm_is4 => view == View::Ymm,
            zmm_or_mem | zmm_reg | zmm_rm | zmm_vvvv => view == View::Zmm,
            k_or_mem | k_reg | k_rm | k_vvvv => view == View::K,
            cl => view == View::R8 && fixed == Some(1),
            _ => false,
        },
        Actual::Memory { .. } | Actual::Sum { .. } => matches!(
            kind,
            mem | r8_or_mem | r16_or_mem | r32_or_mem | r64_or_mem | xmm_or_mem | ymm_or_mem | zmm_or_mem | k_or_mem
        ),
        Actual::Integer { .. } => field(kind).is_some() && !matches!(kind, br64_1 | br64_4),
        Actual::Label(_) => matches!(kind, br64_1 | br64_4),
    }
}

fn explain(miss: Miss, call: &Call, codes: &[Code]) -> Problem {
    const SHOWN: usize = 8;
    let name = &call.mnemonic;
    let actuals = call.actuals.iter().map(Actual::to_string).collect::<Vec<_>>().join(", ");
    match miss {
        Miss::Kinds => {
            let mut forms: Vec<_> = codes.iter().map(|code| code.op_code().instruction_string()).collect();
            forms.dedup();
            let more = if forms.len() > SHOWN { format!("\nand {} more", forms.len() - SHOWN) } else { String::new() };
            forms.truncate(SHOWN);
            Problem::absent("no-encoding", format!("`{name}` has no form that takes ({actuals})"))
                .help(format!("its forms are:\n{}{more}", forms.join("\n")))
        }
        Miss::Size { form, pattern: 0 } => Problem::absent(
            "memory-size",
            format!("`{name}` accesses {form} bytes, but the pattern only has an address"),
        )
        .help("match the load or the store in the pattern"),
        Miss::Size { form, pattern } => {
            Problem::absent("memory-size", format!("`{name}` accesses {form} bytes here, but the pattern {pattern}"))
                .help("take the operand in a register, or fold an access of the instruction's size")
        }
        Miss::Alignment(bytes) => Problem::absent(
            "memory-alignment",
            format!("`{name}` faults unless its {bytes} bytes of memory are aligned"),
        )
        .help("take the operand in a register, or use a form without that need, such as the VEX one"),
        Miss::Broadcast => {
            Problem::absent("no-encoding", format!("`{name}` has no broadcast form that takes ({actuals})"))
        }
        Miss::Mask => {
            let masking = match call.mask {
                None => "no mask",
                Some(mask) if mask.zeroing => "a zeroing mask",
                Some(_) => "a mask",
            };
            Problem::absent("no-encoding", format!("`{name}` has no form that takes ({actuals}) with {masking}"))
        }
    }
}
