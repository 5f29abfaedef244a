//! Evaluates the integer Rust that most predicates are, so that `adlc explain` need not guess.

use syn::{BinOp, Expr, Lit, UnOp};

use crate::model::{BinaryOp, Predicate, Test};
use crate::source::Sources;

/// Whether a predicate holds of `value`, unless it is more than operators and bit counts on `i64`.
pub(super) fn holds(predicate: &Predicate, sources: &Sources, value: i64) -> Option<bool> {
    let within = match &predicate.within {
        Test::Range(least, greatest) => (*least..=*greatest).contains(&value),
        Test::OneOf(values) => values.contains(&value),
        Test::None | Test::Rust(_) => true,
    };
    let lookup = |name: &syn::Ident| {
        let constant = predicate.constants.iter().find(|(known, _)| name == known).map(|(_, value)| *value);
        constant.or((name == "value").then_some(value))
    };
    crate::with_deep_stack(|| {
        predicate.conditions.iter().try_fold(within, |so_far, &span| {
            Some(so_far && evaluate(&syn::parse_str(sources.text(span)).ok()?, &lookup)? != 0)
        })
    })
}

/// Truth is 1.
fn evaluate(expr: &Expr, lookup: &impl Fn(&syn::Ident) -> Option<i64>) -> Option<i64> {
    let inner = |expr: &Expr| evaluate(expr, lookup);
    match expr {
        Expr::Paren(paren) => inner(&paren.expr),
        Expr::Path(path) => lookup(path.path.get_ident()?),
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(value) if matches!(value.suffix(), "" | "i64") => value.base10_parse().ok(),
            Lit::Bool(truth) => Some(truth.value.into()),
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => inner(&unary.expr)?.checked_neg(),
        Expr::Binary(binary) => match (binary_op(&binary.op)?, inner(&binary.left)?) {
            (BinaryOp::And, 0) => Some(0),
            (BinaryOp::Or, 1) => Some(1),
            (op, left) => op.apply(left, inner(&binary.right)?),
        },
        Expr::MethodCall(call) => {
            let receiver = inner(&call.receiver)?;
            match (call.method.to_string().as_str(), call.args.first().map(inner)) {
                ("count_ones", None) => Some(receiver.count_ones().into()),
                ("leading_zeros", None) => Some(receiver.leading_zeros().into()),
                ("trailing_zeros", None) => Some(receiver.trailing_zeros().into()),
                ("wrapping_add", Some(other)) => Some(receiver.wrapping_add(other?)),
                ("wrapping_sub", Some(other)) => Some(receiver.wrapping_sub(other?)),
                _ => None,
            }
        }
        _ => None,
    }
}

fn binary_op(op: &BinOp) -> Option<BinaryOp> {
    macro_rules! same_names {
        ($($name:ident)*) => { match op { $(BinOp::$name(_) => Some(BinaryOp::$name),)* _ => None } };
    }
    same_names!(Add Sub Mul Div Rem Shl Shr BitAnd BitOr BitXor And Or Eq Ne Lt Le Gt Ge)
}
