//! The encoding tables, as the types of `adlc_arch::encoding`. Equal rows are shared.

use std::hash::Hash;

use iced_x86::{Code, OpCodeOperandKind as Kind};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use rustc_hash::FxHashMap;

use super::Problem;
use super::arguments::{Actual, Call, Mask, Use, View};
use super::forms::Choice;
use crate::model::{BinaryOp, Expr, UnaryOp};

const MAX_ARGUMENTS: usize = 5;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Arg {
    Register(usize, View),
    Memory(usize),
    Broadcast(usize),
    Sum(Option<usize>, Option<usize>, usize, usize),
    Integer(usize, &'static str, &'static str),
    Label(usize),
}

/// Distinct values, numbered in the order in which they came.
struct Rows<T> {
    rows: Vec<T>,
    numbers: FxHashMap<T, usize>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Rows { rows: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Rows<T> {
    fn number(&mut self, row: T) -> usize {
        *self.numbers.entry(row).or_insert_with_key(|row| {
            self.rows.push(row.clone());
            self.rows.len() - 1
        })
    }
}

#[derive(Default)]
pub(super) struct Tables {
    /// A choice, its shape, and whether it ends its sequence.
    steps: Vec<(Choice, usize, bool)>,
    first_steps: FxHashMap<Vec<(Choice, usize)>, u32>,
    shapes: Rows<(Vec<Arg>, Option<Mask>)>,
    integers: Rows<Expr>,
}

impl Tables {
    /// The row of the sequence's first step.
    pub fn add(&mut self, calls: &[Call], choices: &[Choice]) -> Result<u32, Problem> {
        let sequence: Vec<_> =
            calls.iter().zip(choices).map(|(call, &choice)| (choice, self.shape(call, choice))).collect();
        if self.shapes.rows.len().max(self.integers.rows.len()) > usize::from(u16::MAX) {
            return Err(Problem::mistake(
                "limit-exceeded",
                format!("more than {} different lists of arguments", u16::MAX),
            ));
        }
        Ok(*self.first_steps.entry(sequence).or_insert_with_key(|sequence| {
            let first = self.steps.len() as u32;
            self.steps.extend((1..).zip(sequence).map(|(n, &(choice, shape))| (choice, shape, n == sequence.len())));
            first
        }))
    }

    fn shape(&mut self, call: &Call, choice: Choice) -> usize {
        let args = call.actuals.iter().enumerate().map(|(at, actual)| match *actual {
            Actual::Register { operand, view, .. } => Arg::Register(operand, view),
            Actual::Memory { operand, usage: Use::Broadcast, .. } => Arg::Broadcast(operand),
            Actual::Memory { operand, .. } => Arg::Memory(operand),
            Actual::Sum { base, index, ref factor, ref displacement } => {
                Arg::Sum(base, index, self.integers.number(factor.clone()), self.integers.number(displacement.clone()))
            }
            Actual::Integer { ref value, .. } => {
                let shorter = choice.shorter.unwrap_or(choice.code);
                Arg::Integer(self.integers.number(value.clone()), field(choice.code, at), field(shorter, at))
            }
            Actual::Label(operand) => Arg::Label(operand),
        });
        self.shapes.number((args.collect(), call.mask))
    }

    pub fn tokens(&self) -> TokenStream {
        let steps = self.steps.iter().map(|&(choice, shape, last)| {
            let [code, shorter] = [choice.code, choice.shorter.unwrap_or(Code::INVALID)].map(name);
            let shape = number(shape);
            quote!(Step(#code, #shorter, #shape, #last))
        });
        let shapes = self.shapes.rows.iter().map(|(args, mask)| {
            let args = (0..MAX_ARGUMENTS).map(|at| args.get(at).map_or(quote!(Arg::None), arg_tokens));
            let masking = match mask.map(|mask| (number(mask.operand), mask.zeroing)) {
                None => quote!(Masking::None),
                Some((operand, false)) => quote!(Masking::Merge(#operand)),
                Some((operand, true)) => quote!(Masking::Zero(#operand)),
            };
            quote!(Shape([#(#args),*], #masking))
        });
        let integers = self.integers.rows.iter().map(integer_tokens);
        quote! {
            #[allow(unused, clippy::all)]
            pub static ENCODINGS: ::adlc_arch::encoding::Encodings = {
                use ::adlc_arch::encoding::{Arg, Code::*, Encodings, Field, Masking, Shape, Step, View, constant};
                Encodings { steps: &[#(#steps),*], shapes: &[#(#shapes),*], integers: &[#(|operands| #integers),*] }
            };
        }
    }
}

fn name(variant: impl std::fmt::Debug) -> proc_macro2::Ident {
    format_ident!("{}", format!("{variant:?}"))
}

fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

fn field(code: Code, at: usize) -> &'static str {
    let kinds = code.op_code().op_kinds();
    match kinds[at] {
        Kind::imm8 if kinds[..at].iter().any(|kind| matches!(kind, Kind::imm8 | Kind::imm16)) => "I8Second",
        Kind::imm8sex16 => "I8To16",
        Kind::imm8sex32 => "I8To32",
        Kind::imm8sex64 => "I8To64",
        Kind::imm16 => "I16",
        Kind::imm32 => "I32",
        Kind::imm32sex64 => "I32To64",
        Kind::imm64 => "I64",
        _ => "I8",
    }
}

fn arg_tokens(arg: &Arg) -> TokenStream {
    let optional = |operand: Option<usize>| operand.map(number).map_or(quote!(None), |operand| quote!(Some(#operand)));
    let one = |variant: TokenStream, operand: usize| {
        let operand = number(operand);
        quote!(Arg::#variant(#operand))
    };
    match *arg {
        Arg::Register(operand, view) => {
            let (operand, view) = (number(operand), name(view));
            quote!(Arg::Register(#operand, View::#view))
        }
        Arg::Memory(operand) => one(quote!(Memory), operand),
        Arg::Broadcast(operand) => one(quote!(Broadcast), operand),
        Arg::Label(operand) => one(quote!(Label), operand),
        Arg::Sum(base, index, factor, displacement) => {
            let ([base, index], [factor, displacement]) =
                ([base, index].map(optional), [factor, displacement].map(number));
            quote!(Arg::Sum(#base, #index, #factor, #displacement))
        }
        Arg::Integer(row, field, shorter) => {
            let (row, field, shorter) = (number(row), format_ident!("{field}"), format_ident!("{shorter}"));
            quote!(Arg::Integer(#row, Field::#field, Field::#shorter))
        }
    }
}

/// An `i64` expression over `operands` that cannot panic. What has no value, such as a division by zero, is 0.
fn integer_tokens(value: &Expr) -> TokenStream {
    match value {
        Expr::Int(value) if *value < 0 => quote!((#value)),
        Expr::Int(value) => quote!(#value),
        Expr::Operand(operand) => {
            let operand = number(*operand);
            quote!(constant(operands, #operand))
        }
        Expr::Unary(op, x) => {
            let x = integer_tokens(x);
            match op {
                UnaryOp::Neg => quote!(#x.wrapping_neg()),
                UnaryOp::BitNot => quote!((!#x)),
                UnaryOp::Not => quote!(i64::from(#x == 0)),
                UnaryOp::Log2 => quote!(i64::from(#x.cast_unsigned().checked_ilog2().unwrap_or(0))),
            }
        }
        Expr::Binary(op, a, b) => binary_tokens(*op, &integer_tokens(a), &integer_tokens(b)),
        Expr::Choice(parts) => {
            let [condition, then, otherwise] = parts.each_ref().map(integer_tokens);
            quote!((if #condition != 0 { #then } else { #otherwise }))
        }
    }
}

fn binary_tokens(op: BinaryOp, a: &TokenStream, b: &TokenStream) -> TokenStream {
    match op {
        BinaryOp::Add => quote!(#a.wrapping_add(#b)),
        BinaryOp::Sub => quote!(#a.wrapping_sub(#b)),
        BinaryOp::Mul => quote!(#a.wrapping_mul(#b)),
        BinaryOp::Div => quote!(#a.checked_div(#b).unwrap_or(0)),
        BinaryOp::Rem => quote!(#a.checked_rem(#b).unwrap_or(0)),
        BinaryOp::Shl => quote!(#a.unbounded_shl(u32::try_from(#b).unwrap_or(64))),
        BinaryOp::Shr => quote!(#a.unbounded_shr(u32::try_from(#b).unwrap_or(64))),
        BinaryOp::BitAnd => quote!((#a & #b)),
        BinaryOp::BitOr => quote!((#a | #b)),
        BinaryOp::BitXor => quote!((#a ^ #b)),
        BinaryOp::And => quote!(i64::from(#a != 0 && #b != 0)),
        BinaryOp::Or => quote!(i64::from(#a != 0 || #b != 0)),
        BinaryOp::Eq => quote!(i64::from(#a == #b)),
        BinaryOp::Ne => quote!(i64::from(#a != #b)),
        BinaryOp::Lt => quote!(i64::from(#a < #b)),
        BinaryOp::Le => quote!(i64::from(#a <= #b)),
        BinaryOp::Gt => quote!(i64::from(#a > #b)),
        BinaryOp::Ge => quote!(i64::from(#a >= #b)),
    }
}
