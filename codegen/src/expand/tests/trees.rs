//! Random trees of integer operators, in which expansions meet each other's bounds and combinations.

use adlc_ir::{Function, Op, Type, Value};
use fastrand::Rng;

use super::cases::random_datum;
use super::harness::Probe;

/// A function of three operands of the type `ty`.
pub fn random_tree(ty: Type, has_masks: bool, rng: &mut Rng) -> Function {
    let mut probe = Probe::new();
    let mask = if has_masks || ty.is_scalar() { Type::mask(ty.lanes()) } else { ty };
    let leaves = [0, 1, 2].map(|slot| probe.load(ty, slot));
    let mut tree = Tree { probe, ty, mask, leaves, rng };
    let root = if ty.is_vector() && tree.rng.u8(..6) == 0 { tree.any_beyond() } else { tree.value(4) };
    tree.probe.finish(root)
}

struct Tree<'r> {
    probe: Probe,
    ty: Type,
    mask: Type,
    leaves: [Value; 3],
    rng: &'r mut Rng,
}

impl Tree<'_> {
    fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn constant(&mut self) -> Value {
        self.probe.function.int(self.ty, random_datum(self.ty.lane(), self.rng).imm())
    }

    fn value(&mut self, depth: u32) -> Value {
        use Op::*;
        let ty = self.ty;
        if depth == 0 {
            return self.one_of(&self.leaves.clone());
        }
        let a = self.value(depth - 1);
        let (op, args) = match self.rng.u8(..15) {
            12 => {
                let b = self.value(depth - 1);
                let differences = [[b, a], [a, b]].map(|operands| self.probe.node(Sub, ty, &operands));
                (Select, vec![self.compare(&[Lt, Le, LtU, LeU], [a, b]), differences[0], differences[1]])
            }
            13 => {
                let half = self.probe.function.int(ty, i64::from(ty.lane_bits() / 2));
                (Sar, vec![self.probe.node(Shl, ty, &[a, half]), half])
            }
            0..3 => (self.one_of(&[Add, And, Or, Xor, Min, Max, MinU, Mul]), vec![a, self.constant()]),
            3..5 => (self.one_of(&[Add, Sub, And, Or, Xor, Min, Max, MinU, Mul]), vec![a, self.value(depth - 1)]),
            5..7 => (
                self.one_of(&[Shr, Sar]),
                vec![a, self.probe.function.int(ty, self.rng.i64(..).rem_euclid(ty.lane_bits().into()))],
            ),
            7 => (self.one_of(&[Div, Rem, DivU, RemU]), vec![a, self.probe.function.int(ty, self.rng.i64(1..100))]),
            8 => (self.one_of(&[Not, Popcount, Clz, Abs]), vec![a]),
            9 if ty.is_vector() && ty.lane_bits() < 64 => return self.widen_and_pack(a),
            _ => {
                let step = [a, self.constant()];
                let mut arms = [a, if self.rng.bool() { self.probe.node(Add, ty, &step) } else { step[1] }];
                arms.rotate_left(self.rng.usize(..2));
                (Select, vec![self.condition(depth - 1), arms[0], arms[1]])
            }
        };
        self.probe.node(op, ty, &args)
    }

    fn compare(&mut self, ops: &[Op], mut operands: [Value; 2]) -> Value {
        operands.rotate_left(self.rng.usize(..2));
        let op = self.one_of(ops);
        self.probe.node(op, self.mask, &operands)
    }

    fn condition(&mut self, depth: u32) -> Value {
        let x = self.value(depth);
        if self.rng.u8(..3) == 0 {
            return self.divisibility(x);
        }
        if self.ty.is_vector() && self.rng.u8(..6) == 0 {
            let mask = self.condition(depth);
            let bits = self.probe.node(Op::MaskBits, Type::I64, &[mask]);
            let count = self.probe.node(Op::Popcount, Type::I64, &[bits]);
            return self.probe.node(Op::FirstLanes, self.mask, &[count]);
        }
        if self.rng.bool() {
            let y = if self.rng.bool() { self.constant() } else { self.value(depth) };
            return self.compare(&[Op::Eq, Op::Ne, Op::Lt, Op::Le, Op::LtU, Op::LeU], [x, y]);
        }
        let order = self.one_of(&[[Op::Lt, Op::Le], [Op::LtU, Op::LeU]]);
        let bounds = [self.constant(), self.constant()].map(|limit| self.compare(&order, [x, limit]));
        let op = self.one_of(&[Op::And, Op::Or]);
        self.probe.node(op, self.mask, &bounds)
    }

    /// The divisor is odd, times a power of two, so never zero.
    fn divisibility(&mut self, x: Value) -> Value {
        let (ty, zeros) = (self.ty, [0, 0, 1, 2, self.ty.lane_bits() - 1][self.rng.usize(..5)]);
        let odd = if ty.is_vector() && self.rng.bool() {
            let lane = self.probe.load(Type::I8, 1);
            let operands = [self.probe.node(Op::SExt, Type::I64, &[lane]), self.probe.function.int(Type::I64, 1)];
            self.probe.node(Op::Or, Type::I64, &operands)
        } else {
            self.probe.function.int(Type::I64, self.rng.i64(-9..9) | 1)
        };
        let count = self.probe.function.int(Type::I64, zeros.into());
        let mut divisor = self.probe.function.pure(Op::Shl, Type::I64, &[odd, count]);
        if ty.lane() != Type::I64 {
            divisor = self.probe.function.pure(Op::Trunc, ty.lane(), &[divisor]);
        }
        if ty.is_vector() {
            divisor = self.probe.node(Op::Splat, ty, &[divisor]);
        }
        let (divide, compare) = (self.one_of(&[Op::Rem, Op::RemU]), self.one_of(&[Op::Eq, Op::Ne]));
        let operands = [self.probe.node(divide, ty, &[x, divisor]), self.probe.function.int(ty, 0)];
        self.probe.node(compare, self.mask, &operands)
    }

    /// Extends both halves, perhaps twice, scales them and packs them again.
    fn widen_and_pack(&mut self, a: Value) -> Value {
        let ty = self.probe.function.ty(a);
        let half = ty.with_lanes(ty.lanes() / 2);
        let wide = half.with_lane(Type::int(2 * ty.lane_bits()));
        let (extend, pack) = (self.one_of(&[Op::SExt, Op::ZExt]), self.one_of(&[Op::Pack, Op::PackSat, Op::PackSatU]));
        let (again, factor) = (ty.lane() == Type::I8 && self.rng.bool(), self.one_of(&[1, 1, 3, -5]));
        let halves = [Op::Resize, Op::High].map(|part| {
            let part = self.probe.node(part, half, &[a]);
            let operands = [self.probe.node(extend, wide, &[part]), self.probe.function.int(wide, factor)];
            let scaled = self.probe.node(Op::Mul, wide, &operands);
            if again { self.widen_and_pack(scaled) } else { scaled }
        });
        self.probe.node(pack, ty, &halves)
    }

    fn any_beyond(&mut self) -> Value {
        let (op, limit, slot) =
            (self.one_of(&[Op::Lt, Op::Le, Op::LtU, Op::LeU]), self.constant(), self.rng.usize(..2));
        let tests = self.leaves.map(|leaf| self.probe.node(op, self.mask, &[[leaf, limit], [limit, leaf]][slot]));
        let either = tests.into_iter().reduce(|a, b| self.probe.node(Op::Or, self.mask, &[a, b])).unwrap();
        self.probe.node(Op::AnyTrue, Type::BOOL, &[either])
    }
}
