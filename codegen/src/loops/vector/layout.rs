//! How the lanes of one value lie in registers, and the operations that move lanes between them.
//!
//! A value has one lane for each iteration of a window. Wide lanes take several registers, called parts. Lanes that
//! do not fill 128 bits are padded with lanes that hold anything.

use adlc_ir::{Function, Op, Type, Value, Values};
use smallvec::SmallVec;

use crate::loops::nodes::Nodes;

pub type Parts = Values;
pub type Indices = SmallVec<i64, 64>;

/// The narrowest vector that has arithmetic, which is also the block within which some shuffles work.
pub const BLOCK_BITS: u32 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    pub lanes: u32,
    pub register_bits: u32,
    /// Whether conditions are bit masks, rather than vectors of 0 and -1.
    pub masks: bool,
}

impl Layout {
    /// The iterations in each part of a value whose lanes have `bits` bits.
    pub fn per_part(self, bits: u32) -> u32 {
        self.lanes.min(self.register_bits / bits)
    }

    pub fn parts(self, bits: u32) -> u32 {
        self.lanes / self.per_part(bits)
    }

    pub fn is_padded(self, bits: u32) -> bool {
        self.lanes * bits < BLOCK_BITS
    }

    pub fn ty(self, lane: Type) -> Type {
        Type::vector(lane, self.per_part(lane.lane_bits()).max(BLOCK_BITS / lane.lane_bits()))
    }

    /// The type of a condition on vectors of type `data`.
    pub fn mask_for(self, data: Type) -> Type {
        if self.masks { Type::mask(data.lanes()) } else { data.as_int() }
    }

    pub fn mask_ty(self, bits: u32) -> Type {
        self.mask_for(self.ty(Type::int(bits)))
    }

    pub fn compare(self, f: &mut Function, op: Op, a: Value, b: Value) -> Value {
        f.pure(op, self.mask_for(f.ty(a)), &[a, b])
    }

    pub fn repeat(self, part: Value, bits: u32) -> Parts {
        std::iter::repeat_n(part, self.parts(bits) as usize).collect()
    }

    /// The low bits of a scalar in every lane of one part.
    pub fn splat(self, f: &mut Function, scalar: Value, lane: Type) -> Value {
        let scalar = if lane.is_int() { f.resized(scalar, lane, false) } else { scalar };
        f.spread(scalar, self.ty(lane))
    }

    /// A constant whose lane `l` is `lane(l)`.
    pub fn constant(self, f: &mut Function, ty: Type, lane: impl Fn(i64) -> i64) -> Parts {
        let (ty, per_part) = (self.ty(ty), i64::from(self.per_part(ty.bits())));
        (0..self.parts(ty.lane_bits()).into())
            .map(|part: i64| literal(f, ty, |at| lane(part * per_part + at)))
            .collect()
    }

    /// Lanes `start..start + lanes` of `parts`, as one vector or mask.
    pub fn slice(self, f: &mut Function, parts: &[Value], start: u32, lanes: u32) -> Value {
        let ty = f.ty(parts[0]);
        if lanes > ty.lanes() {
            let low = self.slice(f, parts, start, lanes / 2);
            if start + lanes / 2 >= self.lanes.min(ty.lanes() * parts.len() as u32) {
                return resize(f, low, lanes);
            }
            let high = self.slice(f, parts, start + lanes / 2, lanes / 2);
            return f.pure(Op::Concat, ty.with_lanes(lanes), &[low, high]);
        }
        let (mut vector, mut start) = (parts[(start / ty.lanes()) as usize], start % ty.lanes());
        while start > 0 {
            let half = f.ty(vector).lanes() / 2;
            vector = f.pure(if start >= half { Op::High } else { Op::Resize }, ty.with_lanes(half), &[vector]);
            start %= half;
        }
        resize(f, vector, lanes)
    }

    /// Cuts or joins `pieces` into as many as lanes of `bits` bits take, each with as many lanes.
    pub fn regroup(self, f: &mut Function, pieces: &[Value], bits: u32) -> Parts {
        let (per_part, lanes) = (self.per_part(bits), self.ty(Type::int(bits)).lanes());
        (0..self.parts(bits)).map(|part| self.slice(f, pieces, part * per_part, lanes)).collect()
    }

    /// Narrows integer lanes to `bits`. `pack` joins two parts, and is `Pack` unless it cannot change any value.
    pub fn narrow(self, f: &mut Function, mut parts: Parts, bits: u32, pack: Op) -> Parts {
        let mut ty = f.ty(parts[0]);
        while ty.lane_bits() > bits && (parts.len() > 1 || pack != Op::Pack) {
            let half = Type::int(ty.lane_bits() / 2);
            ty = Type::vector(half, ty.lanes() * 2);
            // Only the last step may saturate as unsigned: the next would read its result as signed.
            let op = if pack == Op::PackSatU && half.bits() > bits { Op::PackSat } else { pack };
            let packed =
                parts.chunks(2).map(|pair| f.pure(op, ty, &[pair[0], pair[pair.len() - 1]])).collect::<Parts>();
            parts = packed.iter().map(|&part| resize(f, part, self.ty(half).lanes())).collect();
            ty = self.ty(half);
        }
        if ty.lane_bits() > bits {
            let truncated = f.pure(Op::Trunc, ty.with_lane(Type::int(bits)), &parts);
            parts[0] = resize(f, truncated, self.ty(Type::int(bits)).lanes());
        }
        parts
    }

    /// A condition for lanes of `to` bits, from one for lanes of `from` bits.
    pub fn convert_mask(self, f: &mut Function, parts: Parts, from: u32, to: u32) -> Parts {
        match from.cmp(&to) {
            std::cmp::Ordering::Equal => parts,
            _ if self.masks => self.regroup(f, &parts, to),
            std::cmp::Ordering::Less => {
                let (pieces, ty) = (self.regroup(f, &parts, to), self.mask_ty(to));
                pieces.iter().map(|&piece| f.pure(Op::SExt, ty, &[piece])).collect()
            }
            std::cmp::Ordering::Greater if from == 64 => {
                let halved = self.narrow(f, parts, 32, Op::Pack);
                self.narrow(f, halved, to, Op::PackSat)
            }
            std::cmp::Ordering::Greater => self.narrow(f, parts, to, Op::PackSat),
        }
    }

    /// Combines the first `lanes` lanes of each part into one scalar.
    pub fn reduce(
        f: &mut Function,
        parts: &[Value],
        lanes: u32,
        combine: impl Fn(&mut Function, Value, Value) -> Value,
    ) -> Value {
        let vector = Layout::reduce_to(f, parts, lanes, 1, combine);
        extract(f, vector, 0)
    }

    /// Combines those of the first `lanes` lanes of each part that are equal modulo `left`.
    pub fn reduce_to(
        f: &mut Function,
        parts: &[Value],
        lanes: u32,
        left: u32,
        combine: impl Fn(&mut Function, Value, Value) -> Value,
    ) -> Value {
        let mut vector = tree(f, parts, &combine);
        let mut lanes = lanes.min(f.ty(vector).lanes());
        while lanes > left {
            let ty = f.ty(vector);
            lanes /= 2;
            vector = if ty.bits() > BLOCK_BITS && ty.lanes() == lanes * 2 {
                let [low, high] = [Op::Resize, Op::High].map(|half| f.pure(half, ty.with_lanes(lanes), &[vector]));
                combine(f, low, high)
            } else {
                let upper = shuffle(f, vector, vector, |at| if at < lanes.into() { at + i64::from(lanes) } else { -1 });
                combine(f, vector, upper)
            };
        }
        vector
    }

    /// Lane `lane`, an `i64`, of a value, in every lane of one part.
    pub fn pick(self, f: &mut Function, parts: &[Value], lane: Value) -> Value {
        let ty = f.ty(parts[0]);
        let mut chosen = parts[0];
        for (at, &part) in parts.iter().enumerate().skip(1) {
            let first = f.long(at as i64 * i64::from(ty.lanes()));
            let reaches = f.test(Op::Le, first, lane);
            let reaches = f.spread(reaches, self.mask_for(ty));
            chosen = f.choose(reaches, part, chosen);
        }
        let within = f.with_int(Op::And, lane, i64::from(ty.lanes()) - 1);
        let index = self.splat(f, within, ty.lane().as_int());
        f.pure(Op::Permute, ty, &[chosen, index])
    }

    /// The lanes in the opposite order.
    pub fn reverse(self, f: &mut Function, parts: &[Value]) -> Parts {
        let last = i64::from(self.per_part(f.ty(parts[0]).lane_bits())) - 1;
        parts.iter().rev().map(|&part| shuffle(f, part, part, |at| (last - at).max(-1))).collect()
    }

    /// The part that lies `distance` lanes before part `at` of `line`.
    pub fn delayed(self, f: &mut Function, line: &[Value], at: usize, distance: u32) -> Value {
        let ty = f.ty(line[0]);
        let per_part = self.per_part(ty.lane_bits());
        let (later, shift) = (at - (distance / per_part) as usize, i64::from(distance % per_part));
        if shift == 0 {
            return line[later];
        }
        shuffle(f, line[later - 1], line[later], |at| match at - shift {
            _ if at >= per_part.into() => -1,
            from @ ..0 => from + i64::from(per_part),
            from => from + i64::from(ty.lanes()),
        })
    }
}

pub fn literal(f: &mut Function, ty: Type, lane: impl Fn(i64) -> i64) -> Value {
    let lanes: Indices = (0..ty.lanes().into()).map(lane).collect();
    f.literal(ty, &lanes)
}

pub fn resize(f: &mut Function, vector: Value, lanes: u32) -> Value {
    let ty = f.ty(vector);
    if ty.lanes() == lanes { vector } else { f.pure(Op::Resize, ty.with_lanes(lanes), &[vector]) }
}

/// The same bits as lanes of another type.
pub fn recast(f: &mut Function, vector: Value, lane: Type) -> Value {
    let ty = f.ty(vector);
    if ty.lane() == lane { vector } else { f.pure(Op::Bitcast, Type::vector(lane, ty.bits() / lane.bits()), &[vector]) }
}

/// Lane `l` of the result is lane `index(l)` of `a` and `b` end to end, or anything for -1.
pub fn shuffle(f: &mut Function, a: Value, b: Value, index: impl Fn(i64) -> i64) -> Value {
    let ty = f.ty(a);
    let indices = literal(f, ty.as_int(), index);
    f.pure(Op::Shuffle, ty, &[a, b, indices])
}

/// A vector whose lane `l` is the lane of one of `vectors` that `source(l)` gives as (vector, lane), if any.
pub fn collect_lanes(f: &mut Function, vectors: &[Value], source: impl Fn(i64) -> Option<(usize, i64)>) -> Value {
    let lanes = i64::from(f.ty(vectors[0]).lanes());
    let sources: SmallVec<_, 64> = (0..lanes).map(source).collect();
    let mut used = (0..vectors.len()).filter(|&vector| sources.iter().flatten().any(|&(from, _)| from == vector));
    let first = used.next().unwrap_or(0);
    let second = used.next().unwrap_or(first);
    let start = shuffle(f, vectors[first], vectors[second], |at| match sources[at as usize] {
        Some((from, lane)) if from == first => lane,
        Some((from, lane)) if from == second => lanes + lane,
        _ => -1,
    });
    used.fold(start, |so_far, vector| {
        shuffle(f, so_far, vectors[vector], |at| match sources[at as usize] {
            Some((from, lane)) if from == vector => lanes + lane,
            Some((from, _)) if from < vector => at,
            _ => -1,
        })
    })
}

pub fn extract(f: &mut Function, vector: Value, lane: u32) -> Value {
    let lane = f.int(Type::I32, lane.into());
    f.pure(Op::Extract, f.ty(vector).lane(), &[vector, lane])
}

pub fn insert(f: &mut Function, vector: Value, scalar: Value, lane: u32) -> Value {
    let lane = f.int(Type::I32, lane.into());
    f.pure(Op::Insert, f.ty(vector), &[vector, scalar, lane])
}

/// Combines values in pairs, so that the longest chain is short.
pub fn tree(f: &mut Function, values: &[Value], combine: &impl Fn(&mut Function, Value, Value) -> Value) -> Value {
    match values {
        &[only] => only,
        _ => {
            let (low, high) = values.split_at(values.len() / 2);
            let (low, high) = (tree(f, low, combine), tree(f, high, combine));
            combine(f, low, high)
        }
    }
}

pub fn zip(f: &mut Function, op: Op, a: &[Value], b: &[Value]) -> Parts {
    a.iter().zip(b).map(|(&a, &b)| f.binary(op, a, b)).collect()
}

pub fn zip_int(f: &mut Function, op: Op, parts: &[Value], constant: i64) -> Parts {
    parts.iter().map(|&part| f.with_int(op, part, constant)).collect()
}

pub fn blend(f: &mut Function, mask: &[Value], then: &[Value], otherwise: &[Value]) -> Parts {
    mask.iter().zip(then).zip(otherwise).map(|((&mask, &then), &otherwise)| f.choose(mask, then, otherwise)).collect()
}
