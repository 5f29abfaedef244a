//! A value of any type.

use super::lane::is_nan;
use crate::Type;
use std::fmt;

/// A scalar, vector or mask, some of whose lanes may be unspecified. A scalar has one lane.
///
/// Lanes are read and written as a `Const` holds them: integers sign-extended, truth as 0 or 1, floats as their bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Datum {
    ty: Type,
    /// Zero past the type's size, with room to read or write any lane as a whole word.
    bytes: [u8; 72],
    /// One bit a byte; for truth, one bit a lane.
    unspecified: u64,
}

impl Datum {
    /// A scalar, or a mask from its bits.
    pub fn scalar(ty: Type, imm: i64) -> Self {
        Self::from_bytes(ty, &imm.to_le_bytes())
    }

    /// A value from its image in memory. Missing bytes are zero, and bits beyond the type are dropped.
    pub fn from_bytes(ty: Type, bytes: &[u8]) -> Self {
        let mut datum = Self { ty, bytes: [0; 72], unspecified: 0 };
        let size = datum.size().min(bytes.len());
        datum.bytes[..size].copy_from_slice(&bytes[..size]);
        if ty.bits() < 8 {
            datum.bytes[0] &= (1 << ty.bits()) - 1;
        }
        datum
    }

    /// A value whose lane `i` is `lane(i)`, wrapped to fit.
    pub fn from_lanes(ty: Type, mut lane: impl FnMut(usize) -> i64) -> Self {
        Self::from_partial_lanes(ty, |i| Some(lane(i)))
    }

    /// As [`Self::from_lanes`], where `None` leaves a lane unspecified.
    pub(super) fn from_partial_lanes(ty: Type, mut lane: impl FnMut(usize) -> Option<i64>) -> Self {
        let mut datum = Self::from_bytes(ty, &[]);
        let size = datum.lane_size();
        let kept = u64::MAX >> (64 - 8 * size.max(1));
        for i in 0..datum.lane_count() {
            match lane(i) {
                None => datum.unspecified |= datum.lane_flags(i),
                Some(value) if datum.is_truth() => datum.bytes[i / 8] |= (value as u8 & 1) << (i % 8),
                Some(value) => datum.bytes[i * size..][..8].copy_from_slice(&(value as u64 & kept).to_le_bytes()),
            }
        }
        datum
    }

    /// The type.
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The image in memory.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.size()]
    }

    /// A scalar, or the bits of a mask.
    pub fn imm(&self) -> i64 {
        if self.is_truth() { self.word(0) } else { self.lane(0) }
    }

    /// The number of lanes.
    #[inline]
    pub fn lane_count(&self) -> usize {
        self.ty.lanes() as usize
    }

    /// Lane `i`. An unspecified lane reads as zero.
    #[inline]
    pub fn lane(&self, i: usize) -> i64 {
        if self.is_truth() {
            return i64::from(self.bytes[i / 8] >> (i % 8) & 1);
        }
        self.ty.wrap(self.word(i * self.lane_size()))
    }

    /// Whether lane `i` of either kind of mask is on.
    pub fn is_on(&self, i: usize) -> bool {
        self.lane(i) != 0
    }

    /// Lane `i`, unless it may hold any value.
    #[inline]
    pub fn specified(&self, i: usize) -> Option<i64> {
        (self.unspecified & self.lane_flags(i) == 0).then(|| self.lane(i))
    }

    /// Whether `actual` is a correct result where `self` is expected: the specified lanes agree, and any NaN stands
    /// for any other.
    pub fn admits(&self, actual: &Datum) -> bool {
        let lane = self.ty.lane();
        let agree = |a, b| a == b || is_nan(lane, a) && is_nan(lane, b);
        self.ty == actual.ty
            && (0..self.lane_count()).all(|i| self.specified(i).is_none_or(|ours| agree(ours, actual.lane(i))))
    }

    /// The same bits as another type of the same size.
    pub(super) fn bitcast(&self, ty: Type) -> Self {
        let mut result = Self::from_bytes(ty, self.bytes());
        result.unspecified = match self.is_truth() == result.is_truth() || self.unspecified == 0 {
            true => self.unspecified,
            false => u64::MAX,
        };
        result
    }

    #[inline]
    fn is_truth(&self) -> bool {
        self.ty.lane() == Type::BOOL
    }

    fn size(&self) -> usize {
        self.ty.bytes() as usize
    }

    #[inline]
    fn lane_size(&self) -> usize {
        if self.is_truth() { 1 } else { self.ty.lane_bits() as usize / 8 }
    }

    #[inline]
    fn lane_flags(&self, i: usize) -> u64 {
        ((1 << self.lane_size()) - 1) << (i * self.lane_size())
    }

    #[inline]
    fn word(&self, start: usize) -> i64 {
        i64::from_le_bytes(*self.bytes[start..].first_chunk().expect("there is room for a word"))
    }
}

impl fmt::Debug for Datum {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}[", self.ty)?;
        for i in 0..self.lane_count() {
            let separator = if i == 0 { "" } else { " " };
            match self.specified(i) {
                None => write!(out, "{separator}_")?,
                Some(bits) if self.ty.is_float() => write!(out, "{separator}{bits:#x}")?,
                Some(value) => write!(out, "{separator}{value}")?,
            }
        }
        write!(out, "]")
    }
}
