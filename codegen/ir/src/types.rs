//! The operators and types that `ir.ad` declares.

use std::fmt;

#[allow(dead_code, reason = "a `Type` computes most of what the table holds")]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/ir.rs"));
}

pub use generated::Op;
use generated::TYPES;

/// A scalar, a vector of scalars, or a mask of one bit a lane.
///
/// The low three bits name the lane, and the rest are the logarithm of the lane count.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type(u8);

const LANE_FIELD: u8 = 7;
const UNDECLARED: u8 = u8::MAX;

/// `ir.ad` declares the scalars first, in the order of [`Type`]'s constants. The build fails if their widths differ.
const DECLARED_TYPES: [Type; TYPES.len()] = {
    let mut types = [Type::VOID; TYPES.len()];
    let mut id = 0;
    while id < TYPES.len() {
        types[id] = Type::vector(Type(TYPES[id].lane as u8), TYPES[id].lanes);
        assert!(TYPES[id].lane <= LANE_FIELD as u16 && types[id].bits() == TYPES[id].bits);
        id += 1;
    }
    types
};

/// The inverse of `DECLARED_TYPES`.
const TYPE_IDS: [u8; 256] = {
    let mut ids = [UNDECLARED; 256];
    let mut id = 0;
    while id < DECLARED_TYPES.len() {
        ids[DECLARED_TYPES[id].0 as usize] = id as u8;
        id += 1;
    }
    ids
};

/// For each type, the bits of an `i64` that a `Const` has no use for.
const UNUSED_BITS: [u8; 256] = {
    let mut unused = [0; 256];
    let mut id = 0;
    while id < unused.len() {
        let ty = Type(id as u8);
        unused[id] = (64u32.saturating_sub(if ty.is_mask() { ty.lanes() } else { ty.lane_bits() }) % 64) as u8;
        id += 1;
    }
    unused
};

impl Type {
    /// The type of a store.
    pub const VOID: Type = Type(0);
    /// The result of a scalar comparison, and the lane of a mask.
    pub const BOOL: Type = Type(1);
    /// An 8-bit integer. Operators, not types, say whether an integer is signed.
    pub const I8: Type = Type(2);
    /// A 16-bit integer.
    pub const I16: Type = Type(3);
    /// A 32-bit integer.
    pub const I32: Type = Type(4);
    /// A 64-bit integer, or an address.
    pub const I64: Type = Type(5);
    /// An IEEE 754 single.
    pub const F32: Type = Type(6);
    /// An IEEE 754 double.
    pub const F64: Type = Type(7);
    /// Every type of `ir.ad`, indexed by [`Type::id`].
    pub const ALL: &[Type] = &DECLARED_TYPES;

    /// The integer of 8, 16, 32 or 64 bits.
    #[inline]
    pub const fn int(bits: u32) -> Type {
        assert!(matches!(bits, 8 | 16 | 32 | 64), "no integer type has this width");
        Type(bits.trailing_zeros() as u8 - 1)
    }

    /// A power of two of lanes. One lane is the scalar itself, and lanes of `BOOL` are a mask.
    #[inline]
    pub const fn vector(lane: Type, lanes: u32) -> Type {
        debug_assert!(lanes.is_power_of_two());
        Type(lane.lane().0 | (lanes.trailing_zeros() as u8) << 3)
    }

    /// One bit for each of `lanes` lanes.
    #[inline]
    pub const fn mask(lanes: u32) -> Type {
        Type::vector(Type::BOOL, lanes)
    }

    /// The type of one lane; a scalar is its own lane.
    #[inline]
    pub const fn lane(self) -> Type {
        Type(self.0 & LANE_FIELD)
    }

    /// The number of lanes, which is 1 for a scalar.
    #[inline]
    pub const fn lanes(self) -> u32 {
        1 << (self.0 >> 3)
    }

    /// The width of one lane.
    #[inline]
    pub const fn lane_bits(self) -> u32 {
        [0, 1, 8, 16, 32, 64, 32, 64][self.lane().0 as usize]
    }

    /// The width of the whole value.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.lane_bits() << (self.0 >> 3)
    }

    /// The size in memory.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// Whether there is just one lane.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.0 <= LANE_FIELD
    }

    /// Whether this is several numbers. A mask is not a vector.
    #[inline]
    pub const fn is_vector(self) -> bool {
        !self.is_scalar() && !self.is_mask()
    }

    /// Whether this is several lanes of one bit.
    #[inline]
    pub const fn is_mask(self) -> bool {
        !self.is_scalar() && self.lane().0 == Type::BOOL.0
    }

    /// Whether the lanes are integers.
    #[inline]
    pub const fn is_int(self) -> bool {
        matches!(self.lane(), Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    /// Whether the lanes are floats.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.lane(), Type::F32 | Type::F64)
    }

    /// The same shape with float lanes replaced by integers as wide.
    #[inline]
    pub const fn as_int(self) -> Type {
        if self.is_float() { self.with_lane(Type::int(self.lane_bits())) } else { self }
    }

    /// As many lanes of another type.
    #[inline]
    pub const fn with_lane(self, lane: Type) -> Type {
        Type(self.0 & !LANE_FIELD | lane.lane().0)
    }

    /// Another number of the same lanes.
    #[inline]
    pub const fn with_lanes(self, lanes: u32) -> Type {
        Type::vector(self, lanes)
    }

    /// Whether `ir.ad` has this type. It has no vector over 512 bits.
    #[inline]
    pub const fn is_declared(self) -> bool {
        TYPE_IDS[self.0 as usize] != UNDECLARED
    }

    /// The position among `ir.ad`'s types, by which generated tables know it. Undeclared types give 255.
    #[inline]
    pub const fn id(self) -> u16 {
        TYPE_IDS[self.0 as usize] as u16
    }

    /// A number that differs for each type, declared or not.
    #[inline]
    pub(crate) const fn code(self) -> u8 {
        self.0
    }

    /// Brings `bits` to the form in which a `Const` holds it: an integer lane sign-extended, a float lane or a
    /// whole mask zero-extended.
    #[inline]
    pub const fn wrap(self, bits: i64) -> i64 {
        let unused = UNUSED_BITS[self.0 as usize];
        if self.is_int() { bits << unused >> unused } else { ((bits as u64) << unused >> unused) as i64 }
    }

    /// The bits of the float lane nearest to `value`.
    #[inline]
    pub const fn float_bits(self, value: f64) -> i64 {
        if matches!(self.lane(), Type::F32) { (value as f32).to_bits() as i64 } else { value.to_bits() as i64 }
    }

    /// The least signed value of an integer lane.
    #[inline]
    pub const fn min_signed(self) -> i64 {
        -1 << (self.lane_bits() - 1)
    }

    /// The greatest signed value of an integer lane.
    #[inline]
    pub const fn max_signed(self) -> i64 {
        !self.min_signed()
    }

    /// The greatest unsigned value of an integer lane.
    #[inline]
    pub const fn max_unsigned(self) -> u64 {
        u64::MAX >> (64 - self.lane_bits())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lane = ["void", "bool", "i8", "i16", "i32", "i64", "f32", "f64"][self.lane().0 as usize];
        match self.lanes() {
            1 => out.write_str(lane),
            lanes if self.is_mask() => write!(out, "k<{lanes}>"),
            _ => write!(out, "v<{lane},{}>", self.bits()),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl Op {
    /// Whether a [`Stmt::Eval`](crate::Stmt::Eval) fixes the place of nodes with this operator.
    #[inline]
    pub const fn is_pinned(self) -> bool {
        self.reads() || self.writes()
    }

    /// Whether this is one of the six comparisons.
    #[inline]
    pub const fn is_compare(self) -> bool {
        matches!(self, Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::LtU | Op::LeU)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}
