//! The operators, types and operands to try.

use adlc_arch::Target;
use adlc_ir::eval::{Datum, constrain};
use adlc_ir::{Op, Type};
use fastrand::Rng;

/// What the compiler knows of an operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Varying,
    /// Shifted right by half its width, which bounds it.
    Narrow,
    /// A splat of a value that varies.
    Uniform,
    Constant,
    /// A constant with equal lanes.
    Repeated,
    Zero,
}

impl Form {
    pub fn is_constant(self) -> bool {
        matches!(self, Form::Constant | Form::Repeated | Form::Zero)
    }
}

/// One node, with the form of each operand and a value for it.
#[derive(Debug)]
pub struct Case {
    pub op: Op,
    pub ty: Type,
    pub operands: Vec<(Form, Datum)>,
}

impl Case {
    /// Operands in the operator's domain, with the same constants each time.
    pub fn inputs(&self, rng: &mut Rng) -> Vec<Datum> {
        let input = |&(form, given): &(Form, Datum)| {
            let ty = given.ty();
            let datum = if form.is_constant() { given } else { random_datum(ty, rng) };
            Datum::from_lanes(ty, |i| match form {
                Form::Zero => 0,
                Form::Uniform | Form::Repeated => datum.lane(0),
                _ => datum.lane(i),
            })
        };
        let mut inputs: Vec<Datum> = self.operands.iter().map(input).collect();
        constrain(self.op, self.ty, &mut inputs);
        inputs
    }
}

/// An operator with its result and operand types.
#[derive(PartialEq)]
pub struct Typed(Op, Type, Vec<Type>);

impl Typed {
    fn types(&self) -> impl Iterator<Item = Type> {
        self.2.iter().copied().chain([self.1])
    }

    /// Whether `target` has registers for the types.
    pub fn fits(&self, target: &Target) -> bool {
        self.types().all(|ty| target.holds(ty))
    }

    /// Random forms, unless `plain`.
    pub fn case(&self, rng: &mut Rng, plain: bool) -> Case {
        use Form::*;
        let &Typed(op, ty, _) = self;
        let operand = |(slot, &operand): (usize, &Type)| {
            let may_be_narrow = operand.is_int() && operand.lane_bits() >= 32 - 24 * u32::from(operand.is_vector());
            let is_restricted = matches!(
                (op, slot),
                (Op::Select | Op::MaskBits | Op::AnyTrue | Op::FirstLanes | Op::BitsToMask, 0)
                    | (Op::Shl | Op::Shr | Op::Sar | Op::Permute | Op::Compress, 1)
                    | (Op::Permute2, 2)
            );
            let form = match (op, slot) {
                (Op::Extract, 1) | (Op::Insert | Op::Shuffle, 2) => Constant,
                _ if plain => Varying,
                _ if may_be_narrow && !is_restricted && rng.u8(..3) == 0 => Narrow,
                _ if slot == 0 => [Varying, Varying, Varying, Uniform, Repeated][rng.usize(..5)],
                _ => [Varying, Uniform, Constant, Repeated, Repeated, Zero][rng.usize(..6)],
            };
            (form, random_datum(operand, rng))
        };
        Case { op, ty, operands: self.2.iter().enumerate().map(operand).collect() }
    }

    /// The relations among types that `ir.ad` states in words.
    fn is_meaningful(&self) -> bool {
        use Op::*;
        let (op, ty, a, last) = (self.0, self.1, self.2[0], self.2[self.2.len() - 1]);
        let is_narrow = |ty: Type| ty.is_scalar() && ty.is_int() && ty.bits() < 32;
        let is_whole = self.types().all(|ty| !ty.is_vector() || ty.bits() >= 128);
        let is_mask = |ty: Type| ty.is_mask() || ty.is_vector() && ty.is_int();
        let folds = |from, to| is_whole && last.lane() == from && ty.lane() == to && last.bits() == ty.bits();
        match op {
            SExt | ZExt | Trunc | Splat | Extract | Insert | Resize | High | Concat => {
                op.is_lanewise() || matches!(op, Splat | Extract | Insert) || !ty.is_scalar() && !a.is_scalar()
            }
            Bitcast => a != ty && !(a.is_mask() && a.bits() < 8),
            IntToFloat | UIntToFloat => a.lane_bits() >= 32,
            FloatToInt | FloatToUInt | FloatToIntOrMin => ty.lane_bits() >= 32,
            FloatCast => a != ty,
            _ if !is_whole || self.types().any(is_narrow) => false,
            Lt | Le => a.lane() != Type::BOOL,
            Shuffle | Permute | Permute2 => last == ty.as_int(),
            ShuffleBytes => ty.lane() == Type::I8,
            MaskBits | AnyTrue => is_mask(a),
            FirstLanes | BitsToMask => is_mask(ty),
            AddSat | AddSatU | SubSat | SubSatU | AverageU => ty.is_int(),
            MulHighRound => ty.lane() == Type::I16,
            MulLow | MulLowU => ty.lane() == Type::I64,
            DotPairs => folds(Type::I16, Type::I32),
            DotBytePairs => folds(Type::I8, Type::I16),
            DotQuads => folds(Type::I8, Type::I32),
            SumAbsDiff => folds(Type::I8, Type::I64),
            Pack | PackSat | PackSatU => {
                a.is_int() && a.lane_bits() > 8 && folds(a.lane(), Type::int(a.lane_bits() / 2))
            }
            _ => true,
        }
    }
}

/// Every typing of every pure operator but the primitives, which exist only where a rule does.
pub fn signatures() -> Vec<Typed> {
    let operators = Op::ALL.iter().copied().filter(|&op| (Op::Add..Op::Quotient).contains(&op) || op == Op::BitsToMask);
    let mut all = Vec::new();
    for op in operators {
        let before = all.len();
        for &ty in &Type::ALL[1..] {
            let first = all.len();
            for &other in &Type::ALL[1..] {
                let int = Type::I32;
                let shapes = [
                    [other; 3],
                    [other, ty, ty],
                    [ty, other, other],
                    [ty, ty, other],
                    [ty, other, int],
                    [other, int, int],
                ];
                for shape in shapes.iter().map(|shape| &shape[..op.arity()]) {
                    if !op
                        .accepts(ty.id(), &[0, 1, 2].map(|slot| shape.get(slot).map_or(0, |ty| ty.id()))[..op.arity()])
                    {
                        continue;
                    }
                    let typed = Typed(op, ty, shape.to_vec());
                    if typed.is_meaningful()
                        && !all[first..].contains(&typed)
                        && super::harness::is_well_typed(op, ty, shape)
                    {
                        all.push(typed);
                    }
                }
            }
        }
        assert!(all.len() > before, "no typing of {op} was found");
    }
    all
}

/// Lanes that are mostly small, extreme or near a power of two.
pub fn random_datum(ty: Type, rng: &mut Rng) -> Datum {
    Datum::from_lanes(ty, |_| {
        let bits = ty.lane_bits();
        if ty.is_float() && rng.u8(..4) != 0 {
            let specials = [0.0, 0.5, 1.0, 2.5, f64::INFINITY, f64::NAN, 1e-310, 1e-40];
            let power = 2f64.powi([23, 31, 32, 52, 63, 64, rng.i32(-4..70)][rng.usize(..7)]);
            let magnitude =
                [specials[rng.usize(..specials.len())], power, power - 1.0, power * rng.f64()][rng.usize(..4)];
            let value = if rng.bool() { magnitude } else { -magnitude };
            return if bits == 32 { (value as f32).to_bits().into() } else { value.to_bits() as i64 };
        }
        match rng.u8(..6) {
            0 => rng.i64(-12..=12),
            1 => ty.min_signed().wrapping_add(rng.i64(-1..=1)),
            2 => (1i64 << rng.u32(..bits)).wrapping_add(rng.i64(-1..=1)),
            3 => rng.i64(..) >> (64 - bits) >> rng.u32(..bits),
            _ => rng.i64(..),
        }
    })
}

pub const SHUFFLE_SHAPES: usize = 14;

/// Indices of one of the shapes that loops need or that a primitive has, in random units and with random gaps.
pub fn shuffle_indices(ty: Type, shape: usize, rng: &mut Rng) -> Datum {
    let lanes = ty.lanes() as usize;
    let unit = if rng.bool() { 1 } else { 1 << rng.u32(..lanes.ilog2()) };
    let (n, block) = (lanes / unit, (128 / ty.lane_bits() as usize / unit).max(1));
    let (by, bit, period) = (rng.usize(..n), rng.usize(..2), [2, 4, 8, block][rng.usize(..4)].min(n));
    let noise: Vec<usize> = (0..n).map(|_| rng.usize(..2 * n)).collect();
    let pick = |i: usize| match shape {
        0 => noise[i],
        1 => noise[i] % n,
        2 => by * bit,
        3 => i + by,
        4 => i ^ ([n, period][bit] - 1),
        5 => 2 * i + bit,
        6 => i % 2 * n + (bit * n + i) / 2,
        7 => i + noise[[i, i % period][bit]] / n * n,
        8 => i / period * period + noise[i % period] % period + bit * noise[i % period] / n * n,
        9 => i / period * period + (i + by) % period + (i % period + by % period) / period * n,
        10 => i / block * block + noise[i] % block + bit * noise[i] / n * n,
        11 => i % 2 * n + i / block * block + (bit * block + i % block) / 2,
        12 => (3 * i + by % 3).min(2 * n - 1),
        _ => (i * period + by % period) % n,
    };
    let (gaps, kept) = (rng.u8(..4) == 0, if rng.u8(..4) == 0 { lanes / 2 } else { lanes });
    let index = |i: usize| (pick(i / unit) * unit + i % unit) as i64;
    Datum::from_lanes(ty.as_int(), |i| if i >= kept || gaps && rng.bool() { -1 } else { index(i) })
}
