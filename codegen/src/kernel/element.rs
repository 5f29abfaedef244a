//! The Rust types that kernels compute with, and values of them passed at run time.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use adlc_ir::Prim;

mod sealed {
    /// Conversion to and from the low bytes of a word.
    pub trait Bits {
        fn to_word(self) -> u64;
        fn from_word(word: u64) -> Self;
    }
}
pub(crate) use sealed::Bits;

/// A type that a kernel can take, store and return: `bool`, an integer of 8 to 64 bits, `f32` or `f64`.
pub trait Element: Bits + Copy + Into<Scalar> + 'static {
    /// The type's name at run time.
    const PRIM: Prim;
}

macro_rules! elements {
    ($($prim:ident($ty:ty): $to_word:expr, $from_word:expr;)*) => {
        /// A value of any [`Element`] type.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Scalar {
            $(#[doc = concat!("A `", stringify!($ty), "`.")] $prim($ty),)*
        }

        impl Scalar {
            /// The value's type.
            pub fn prim(self) -> Prim {
                match self { $(Scalar::$prim(_) => Prim::$prim,)* }
            }

            /// The value of type `prim` in the low bytes of `bits`.
            pub fn from_bits(prim: Prim, bits: u64) -> Scalar {
                match prim { $(Prim::$prim => Scalar::$prim(Bits::from_word(bits)),)* }
            }

            /// The value's bits; those of a signed integer are sign-extended.
            pub fn to_bits(self) -> u64 {
                match self { $(Scalar::$prim(value) => value.to_word(),)* }
            }
        }

        impl fmt::Display for Scalar {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self { $(Scalar::$prim(value) => value.fmt(out),)* }
            }
        }

        $(
            impl Element for $ty {
                const PRIM: Prim = Prim::$prim;
            }

            impl Bits for $ty {
                #[inline]
                fn to_word(self) -> u64 {
                    $to_word(self)
                }

                #[inline]
                fn from_word(word: u64) -> Self {
                    $from_word(word)
                }
            }

            impl From<$ty> for Scalar {
                fn from(value: $ty) -> Scalar {
                    Scalar::$prim(value)
                }
            }
        )*
    };
}

elements! {
    Bool(bool): u64::from, |word| word as u8 != 0;
    I8(i8): |value| value as u64, |word| word as i8;
    I16(i16): |value| value as u64, |word| word as i16;
    I32(i32): |value| value as u64, |word| word as i32;
    I64(i64): i64::cast_unsigned, u64::cast_signed;
    U8(u8): u64::from, |word| word as u8;
    U16(u16): u64::from, |word| word as u16;
    U32(u32): u64::from, |word| word as u32;
    U64(u64): u64::from, u64::from;
    F32(f32): |value: f32| value.to_bits().into(), |word| f32::from_bits(word as u32);
    F64(f64): f64::to_bits, f64::from_bits;
}

/// What a kernel may do with a slice, named after the Rust reference that allows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// `&[T]`: only read.
    Read,
    /// `&mut [T]`: read and written, and overlapping no other slice.
    Write,
    /// `&[Cell<T>]`: read and written, and free to overlap others of its kind and type.
    Shared,
}

/// The type of a parameter or an argument. It displays as Rust writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArgType {
    /// The type of the scalar, or of the slice's elements.
    pub prim: Prim,
    /// `None` for a scalar.
    pub access: Option<Access>,
}

impl ArgType {
    /// A `&mut [T]` will do for any slice of `T`.
    #[inline]
    pub(super) fn accepts(self, given: ArgType) -> bool {
        self == given || (self.prim == given.prim && self.access.is_some() && given.access == Some(Access::Write))
    }
}

impl fmt::Display for ArgType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prim = self.prim;
        match self.access {
            None => write!(out, "{prim}"),
            Some(Access::Read) => write!(out, "&[{prim}]"),
            Some(Access::Write) => write!(out, "&mut [{prim}]"),
            Some(Access::Shared) => write!(out, "&[Cell<{prim}>]"),
        }
    }
}

/// An argument whose type is checked at the call. Make one with `into()` from a number, a [`Scalar`] or a slice.
///
/// It keeps its slice borrowed, and like a `&[Cell<T>]` it stays on its thread.
#[derive(Debug)]
pub struct Arg<'a> {
    pub(super) ty: ArgType,
    /// The scalar's bits, or the slice's address.
    pub(super) word: u64,
    pub(super) length: usize,
    borrow: PhantomData<&'a mut [*mut u8]>,
}

impl Arg<'_> {
    #[inline]
    fn new(prim: Prim, access: Option<Access>, word: u64, length: usize) -> Self {
        Arg { ty: ArgType { prim, access }, word, length, borrow: PhantomData }
    }
}

impl From<Scalar> for Arg<'_> {
    fn from(value: Scalar) -> Self {
        Arg::new(value.prim(), None, value.to_bits(), 0)
    }
}

impl<T: Element> From<T> for Arg<'_> {
    #[inline]
    fn from(value: T) -> Self {
        Arg::new(T::PRIM, None, value.to_word(), 0)
    }
}

impl<'a, T: Element> From<&'a [T]> for Arg<'a> {
    #[inline]
    fn from(slice: &'a [T]) -> Self {
        Arg::new(T::PRIM, Some(Access::Read), slice.as_ptr().expose_provenance() as u64, slice.len())
    }
}

impl<'a, T: Element> From<&'a mut [T]> for Arg<'a> {
    #[inline]
    fn from(slice: &'a mut [T]) -> Self {
        Arg::new(T::PRIM, Some(Access::Write), slice.as_mut_ptr().expose_provenance() as u64, slice.len())
    }
}

impl<'a, T: Element> From<&'a [Cell<T>]> for Arg<'a> {
    #[inline]
    fn from(slice: &'a [Cell<T>]) -> Self {
        Arg::new(T::PRIM, Some(Access::Shared), slice.as_ptr().expose_provenance() as u64, slice.len())
    }
}
