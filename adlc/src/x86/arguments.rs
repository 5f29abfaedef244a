//! A step's arguments in x86's terms: register views, memory sizes, ranges of immediates and masks.

use std::fmt;
use std::ops::RangeInclusive;

use super::Problem;
use crate::backend::{Access, Arg, OperandKind, Request, Step};
use crate::model::{Expr, TypeId};

/// The kind of a register, told by its name in `reg_def`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bank {
    General,
    Vector,
    Mask,
    Flags,
}

impl Bank {
    pub fn of(register: &str) -> Bank {
        match register.as_bytes() {
            [b'x', ..] => Bank::Vector,
            [b'k', ..] => Bank::Mask,
            b"rflags" => Bank::Flags,
            _ => Bank::General,
        }
    }

    /// The bank of a register operand, and the register's number if its class has no other.
    pub fn of_operand(request: &Request<'_>, operand: usize) -> Option<(Bank, Option<u16>)> {
        let members = &request.class_of(operand)?.members;
        let first = &request.registers.defs[*members.first()?];
        Some((Bank::of(&first.name), (members.len() == 1).then_some(first.encoding)))
    }
}

/// The part of a register that an instruction names. The names are those of `adlc-arch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum View {
    R8,
    R16,
    R32,
    R64,
    Xmm,
    Ymm,
    Zmm,
    K,
}

impl View {
    const GENERAL: &[(&str, View)] = &[("r8", View::R8), ("r16", View::R16), ("r32", View::R32), ("r64", View::R64)];
    const VECTOR: &[(&str, View)] = &[("xmm", View::Xmm), ("ymm", View::Ymm), ("zmm", View::Zmm)];
}

/// What an instruction may do with a memory operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Use {
    Address,
    Read,
    Write,
    Broadcast,
    Pool,
}

/// One operand of an instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Actual {
    Register {
        operand: usize,
        view: View,
        fixed: Option<u16>,
        tied: Option<usize>,
    },
    Memory {
        operand: usize,
        usage: Use,
        bytes: usize,
    },
    Sum {
        base: Option<usize>,
        index: Option<usize>,
        factor: Expr,
        displacement: Expr,
    },
    /// The range is known for a number or a lone operand.
    Integer {
        value: Expr,
        range: Option<RangeInclusive<i64>>,
    },
    Label(usize),
}

/// `mask(k)` or `zeroing(k)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Mask {
    pub operand: usize,
    pub zeroing: bool,
}

/// One step with its arguments resolved.
#[derive(Clone, Debug)]
pub(super) struct Call {
    pub mnemonic: String,
    pub actuals: Vec<Actual>,
    pub mask: Option<Mask>,
    /// The mask has zeros above this many lanes.
    pub mask_lanes: usize,
}

impl Call {
    pub fn resolve(request: &Request<'_>, step: &Step) -> Result<Call, Problem> {
        let mut call = Call { mnemonic: step.mnemonic.clone(), actuals: Vec::new(), mask: None, mask_lanes: 0 };
        for arg in &step.args {
            let actual = match arg {
                Arg::Operand { operand, view, tied } => operand_actual(request, *operand, view.as_deref(), *tied)?,
                Arg::Integer(value) => Actual::Integer { value: value.clone(), range: range_of(request, value) },
                Arg::Address { base, index, displacement } => sum(request, *base, index.as_ref(), displacement)?,
                Arg::Modifier { name, operand } => {
                    if call.mask.replace(mask(request, name, *operand)?).is_some() {
                        return Err(Problem::absent("no-encoding", format!("`{}` has two masks", step.mnemonic)));
                    }
                    if let OperandKind::Register { ty, .. } = request.operands[*operand].kind {
                        call.mask_lanes = request.types[ty].bits as usize;
                    }
                    continue;
                }
            };
            call.actuals.push(actual);
        }
        Ok(call)
    }
}

fn bad_argument(message: String) -> Problem {
    Problem::mistake("invalid-encoding", message)
}

fn operand_actual(
    request: &Request,
    operand: usize,
    view: Option<&str>,
    tied: Option<usize>,
) -> Result<Actual, Problem> {
    let name = &request.operands[operand].name;
    let bank = |operand| Bank::of_operand(request, operand).map(|(bank, _)| bank);
    if let Some(input) = tied
        && (bank(operand).is_none() || bank(input) != bank(operand))
    {
        let message = format!("`{name}` and `{}` are not registers of one kind", request.operands[input].name);
        return Err(Problem::absent("no-encoding", message));
    }
    // A view is passed over on the other members of an `opclass`, which have a size of their own.
    Ok(match request.operands[operand].kind {
        OperandKind::Register { ty, .. } => {
            let (bank, fixed) = Bank::of_operand(request, operand)
                .ok_or_else(|| bad_argument(format!("the class of `{name}` has no register")))?;
            Actual::Register { operand, view: view_of(name, bank, request.types[ty].bits, view)?, fixed, tied }
        }
        OperandKind::Constant { .. } => {
            let value = Expr::Operand(operand);
            Actual::Integer { range: range_of(request, &value), value }
        }
        OperandKind::Memory(access) => {
            let bytes = |ty: TypeId| request.types[ty].bits.div_ceil(8) as usize;
            let (usage, bytes) = match access {
                Access::Address => (Use::Address, 0),
                Access::Read(ty) => (Use::Read, bytes(ty)),
                Access::Write(ty) => (Use::Write, bytes(ty)),
                Access::Broadcast(ty) => (Use::Broadcast, bytes(ty)),
                Access::Pool(ty) => (Use::Pool, bytes(ty)),
            };
            Actual::Memory { operand, usage, bytes }
        }
        OperandKind::Label => Actual::Label(operand),
    })
}

fn view_of(name: &str, bank: Bank, bits: u32, written: Option<&str>) -> Result<View, Problem> {
    let (default, views) = match (bank, bits) {
        (Bank::General, 8) => (View::R8, View::GENERAL),
        (Bank::General, 16) => (View::R16, View::GENERAL),
        (Bank::General, ..=32) => (View::R32, View::GENERAL),
        (Bank::General, _) => (View::R64, View::GENERAL),
        (Bank::Vector, ..=128) => (View::Xmm, View::VECTOR),
        (Bank::Vector, ..=256) => (View::Ymm, View::VECTOR),
        (Bank::Vector, _) => (View::Zmm, View::VECTOR),
        (Bank::Mask, _) => (View::K, &[][..]),
        (Bank::Flags, _) => {
            let problem = bad_argument(format!("`{name}` is the flags, which no instruction names"));
            return Err(problem.help("leave it out of the arguments"));
        }
    };
    let Some(written) = written else { return Ok(default) };
    views.iter().find(|(view, _)| *view == written).map(|&(_, view)| view).ok_or_else(|| {
        let names: Vec<_> = views.iter().map(|(view, _)| format!("`.{view}`")).collect();
        let help = if names.is_empty() { "a mask has no views".into() } else { format!("it has {}", names.join(", ")) };
        bad_argument(format!("`{name}` has no view `.{written}`")).help(help)
    })
}

fn range_of(request: &Request<'_>, value: &Expr) -> Option<RangeInclusive<i64>> {
    match *value {
        Expr::Int(value) => Some(value..=value),
        Expr::Operand(operand) => {
            let OperandKind::Constant { ty, min, max } = request.operands[operand].kind else { return None };
            // An integer is sign-extended. Any other constant is its bits.
            let (least, most) = match request.types[ty].bits {
                0 | 64.. => (i64::MIN, i64::MAX),
                bits if request.types.has_kind(ty, "int") => (-1 << (bits - 1), !(-1 << (bits - 1))),
                bits => (0, !(-1 << bits)),
            };
            Some(min.max(least)..=max.min(most))
        }
        _ => None,
    }
}

fn sum(
    request: &Request,
    base: Option<usize>,
    index: Option<&(usize, Expr)>,
    offset: &Expr,
) -> Result<Actual, Problem> {
    let (index, factor) = index.map_or((None, Expr::Int(1)), |(index, factor)| (Some(*index), factor.clone()));
    for operand in base.into_iter().chain(index) {
        if !matches!(Bank::of_operand(request, operand), Some((Bank::General, _))) {
            let message = format!("`{}` is in an address, but not a general register", request.operands[operand].name);
            return Err(Problem::absent("no-encoding", message));
        }
    }
    if let Expr::Int(factor) = factor
        && ![1, 2, 4, 8].contains(&factor)
    {
        return Err(Problem::absent("no-encoding", format!("an index is scaled by 1, 2, 4 or 8, not by {factor}")));
    }
    let fits = |value: &i64| i32::try_from(*value).is_ok();
    if range_of(request, offset).is_some_and(|range| !fits(range.start()) || !fits(range.end())) {
        let problem = Problem::absent("no-encoding", "the displacement may not fit in 32 bits".into());
        return Err(problem.help("give the constant's operand a `range(..)`"));
    }
    Ok(Actual::Sum { base, index, factor, displacement: offset.clone() })
}

fn mask(request: &Request<'_>, modifier: &str, operand: usize) -> Result<Mask, Problem> {
    if !["mask", "zeroing"].contains(&modifier) {
        return Err(bad_argument(format!("x86 has no modifier `{modifier}`")).help("it has `mask` and `zeroing`"));
    }
    let name = &request.operands[operand].name;
    let (Some((Bank::Mask, _)), Some(class)) = (Bank::of_operand(request, operand), request.class_of(operand)) else {
        return Err(bad_argument(format!("`{name}` is not a mask register")));
    };
    if class.members.iter().any(|&member| request.registers.defs[member].encoding == 0) {
        let problem = bad_argument(format!("`{name}` may be k0, which as a mask means every lane"));
        return Err(problem.help(format!("take k0 out of the class `{}`", class.name)));
    }
    Ok(Mask { operand, zeroing: modifier == "zeroing" })
}

impl fmt::Display for Actual {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Actual::Register { view, .. } => out.write_str(&format!("{view:?}").to_lowercase()),
            Actual::Memory { usage: Use::Address, .. } | Actual::Sum { .. } => out.write_str("an address"),
            Actual::Memory { usage: Use::Broadcast, bytes, .. } => write!(out, "m{}bcst", bytes * 8),
            Actual::Memory { bytes, .. } => write!(out, "m{}", bytes * 8),
            Actual::Integer { range: None, .. } => out.write_str("an integer"),
            Actual::Integer { range: Some(range), .. } if range.start() == range.end() => range.start().fmt(out),
            Actual::Integer { range: Some(range), .. } => write!(out, "{} to {}", range.start(), range.end()),
            Actual::Label(_) => out.write_str("a label"),
        }
    }
}
