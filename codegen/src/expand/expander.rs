//! Makes nodes that the target has rules for, and sends the others to their expansions.

use std::cell::{Cell, Ref, RefCell};

use adlc_arch::Target;
use adlc_ir::{Function, Node, Op, Type, Value};

use super::term::Term;
use super::{
    arithmetic, bits, compare, compress, convert, divide, float, fma, fold, lanes, mask, multiply, pack, permute,
    shift, shuffle,
};

/// The size of the smallest vector register, and of the blocks that many moves stay within.
pub(super) const BLOCK_BITS: u32 = 128;
/// The bytes of the widest vector.
pub(super) const MOST_LANES: usize = 64;

/// Builds legal nodes. It bypasses the IR's simplifier, whose canonical forms would undo expansions.
pub(super) struct Expander<'a> {
    function: RefCell<&'a mut Function>,
    pub target: &'a Target,
    /// The operands of the latest scalar division, whose remainder is cheaper to take from the quotient.
    pub last_division: Cell<[Value; 2]>,
    /// Each packed vector so far, and the same lanes before their blocks were put in order.
    pub packs: RefCell<Vec<(Value, Value)>>,
}

impl<'a> Expander<'a> {
    pub fn new(function: &'a mut Function, target: &'a Target) -> Self {
        Self {
            function: RefCell::new(function),
            target,
            last_division: Cell::new([Value::NONE; 2]),
            packs: RefCell::default(),
        }
    }

    #[inline]
    pub fn function(&self) -> Ref<'_, &'a mut Function> {
        self.function.borrow()
    }

    #[inline]
    pub fn term(&'a self, value: Value) -> Term<'a> {
        Term::new(self, value)
    }

    /// Gives the nodes made next the source position of `value`.
    pub fn move_to(&self, value: Value) {
        let mut function = self.function.borrow_mut();
        let pos = function.pos(value);
        function.set_pos(pos);
    }

    pub fn pinned(&self, node: Node) -> Value {
        self.function.borrow_mut().pinned(node.op, node.ty, node.args(), node.imm)
    }

    pub fn int(&'a self, ty: Type, value: i64) -> Term<'a> {
        self.make(|f| f.int(ty, value))
    }

    pub fn float(&'a self, ty: Type, value: f64) -> Term<'a> {
        self.make(|f| f.float(ty, value))
    }

    pub fn literal(&'a self, ty: Type, lane: impl Fn(usize) -> i64) -> Term<'a> {
        let lanes = &mut [0; MOST_LANES][..ty.lanes() as usize];
        lanes.iter_mut().enumerate().for_each(|(i, slot)| *slot = lane(i));
        self.make(|f| f.literal(ty, lanes))
    }

    pub fn data(&'a self, bytes: &[u8]) -> Term<'a> {
        self.make(|f| f.data(bytes))
    }

    #[inline]
    fn make(&'a self, make: impl FnOnce(&mut Function) -> Value) -> Term<'a> {
        let value = make(&mut self.function.borrow_mut());
        self.term(value)
    }

    /// Whether the target has a rule.
    #[inline]
    pub fn has(&self, op: Op, ty: Type, operands: &[Type]) -> bool {
        self.target.cost(op, ty, operands).is_some()
    }

    /// Whether the target has a rule for an operator whose operands all have the type of its result.
    pub fn has_plain(&self, op: Op, ty: Type) -> bool {
        self.has(op, ty, &[ty; 3][..op.arity()])
    }

    /// The type that comparisons of `ty` give.
    pub fn mask_type(&self, ty: Type) -> Type {
        if ty.is_scalar() || self.target.has_masks() { Type::mask(ty.lanes()) } else { ty.as_int() }
    }

    /// The value of an operator, as legal nodes.
    pub fn emit(&'a self, op: Op, ty: Type, args: &[Term<'a>]) -> Term<'a> {
        self.replacement(op, ty, args).unwrap_or_else(|| self.exactly(op, ty, args))
    }

    /// As [`Self::emit`], but only if the target has a rule for the operator itself.
    pub fn try_emit(&'a self, op: Op, ty: Type, args: &[Term<'a>]) -> Option<Term<'a>> {
        self.has_rule(op, ty, args).then(|| fold::fold(op, ty, args).unwrap_or_else(|| self.exactly(op, ty, args)))
    }

    /// This very node, which must be legal.
    pub fn exactly(&'a self, op: Op, ty: Type, args: &[Term<'a>]) -> Term<'a> {
        let args = std::array::from_fn(|slot| args.get(slot).map_or(Value::NONE, |arg| arg.value));
        self.make(|f| f.intern(Node { op, ty, args, imm: 0 }))
    }

    /// As [`Self::emit`], for a node that may be known to exist already.
    #[inline]
    pub fn emit_node(&'a self, node: Node, existing: Option<Value>) -> Value {
        let Node { op, ty, args: [a, b, c], .. } = node;
        let first = self.term(a);
        let term = |arg| if arg == Value::NONE { first } else { self.term(arg) };
        let args = &[first, term(b), term(c)][..op.arity()];
        let replacement = self.replacement(op, ty, args).map(|term| term.value);
        replacement.or(existing).unwrap_or_else(|| self.exactly(op, ty, args).value)
    }

    /// What stands for an operator, unless it is best left as it is.
    fn replacement(&'a self, op: Op, ty: Type, args: &[Term<'a>]) -> Option<Term<'a>> {
        fold::fold(op, ty, args)
            .or_else(|| improve(op, ty, args))
            .or_else(|| if self.has_rule(op, ty, args) { None } else { expand(op, ty, args) })
    }

    #[inline]
    fn has_rule(&self, op: Op, ty: Type, args: &[Term]) -> bool {
        let types: [Type; 3] = std::array::from_fn(|slot| args.get(slot).map_or(Type::VOID, |arg| arg.ty()));
        self.has(op, ty, &types[..args.len()])
    }
}

/// A form that the operands make cheaper than the operator's own rule, if it has one.
fn improve<'a>(op: Op, ty: Type, args: &[Term<'a>]) -> Option<Term<'a>> {
    match op {
        Op::Mul if ty.is_vector() && ty.is_int() => multiply::improve(args[0], args[1]),
        Op::Div if ty.is_float() => float::divide_by_power_of_two(args[0], args[1]),
        Op::Min | Op::Max if ty.is_float() => float::extreme_with_constant(op, args[0], args[1]),
        Op::Shl | Op::Shr | Op::Sar if ty.is_vector() => shift::improve(op, args[0], args[1]),
        Op::Select if args[0].ty().is_vector() => compare::improve_select(args[0], args[1], args[2]),
        Op::AnyTrue | Op::MaskBits => mask::of_complement(op, args[0]),
        _ => None,
    }
}

/// `None` leaves a node that only a rule can give, for instruction selection to report.
#[inline(never)]
fn expand<'a>(op: Op, ty: Type, args: &[Term<'a>]) -> Option<Term<'a>> {
    use Op::*;
    let a = args[0];
    if let Some(widened) = lanes::in_whole_register(op, ty, args) {
        return Some(widened);
    }
    let expansion = match op {
        Neg | Abs | Min | Max | Lesser | Greater | And | Or | Xor | Not if ty.is_float() => float::expand(op, args),
        Neg | Abs | Min | Max | MinU | MaxU | Not => arithmetic::expand(op, args),
        AddSat | AddSatU | SubSat | SubSatU | AverageU => arithmetic::expand(op, args),
        Mul | MulHigh | MulHighU | MulHighRound | DotQuads if ty.is_vector() && ty.is_int() => {
            multiply::expand(op, args)
        }
        Div | Rem | DivU | RemU if ty.is_int() => divide::expand(op, a, args[1]),
        Fma => fma::expand(a, args[1], args[2]),
        Shl | Shr | Sar if ty.is_vector() => Some(shift::by_lane(op, a, args[1])),
        Rotl => Some(shift::rotate(a, args[1])),
        Popcount | Clz | Ctz | ReverseBytes | ReverseBits => bits::expand(op, a),
        Eq | Ne | Lt | Le | LtU | LeU => compare::expand(op, ty, a, args[1]),
        Select => compare::select(a, args[1], args[2]),
        SExt | ZExt | Trunc | Bitcast => convert::integer(op, ty, a),
        IntToFloat | UIntToFloat => convert::to_float(op, ty, a),
        FloatToInt => Some(convert::to_signed(ty, a)),
        FloatToUInt => Some(convert::to_unsigned(ty, a)),
        Splat if a.ty() == Type::BOOL => Some(mask::fill(ty, a)),
        Splat | Extract | Insert | High | Concat => lanes::expand(op, ty, args),
        MaskBits | FirstLanes | BitsToMask | AnyTrue => mask::expand(op, ty, a),
        Shuffle => Some(shuffle::expand(a, args[1], args[2])),
        Permute => Some(permute::one(a, args[1])),
        Permute2 => Some(permute::two(a, args[1], args[2])),
        Compress => Some(compress::expand(a, args[1])),
        Pack | PackSat | PackSatU => Some(pack::expand(op, ty, a, args[1])),
        _ => None,
    };
    expansion.or_else(|| (op.is_lanewise() && ty.is_vector()).then(|| lanes::one_by_one(op, ty, args)))
}
