//! Plain numbers in expressions.

use crate::dtype::Family;
use crate::error::failure;
use crate::{Complex, DType, Element, Error, Result};

/// The bits of one element, as the interpreter holds them.
pub(crate) type Bits = [u32; 4];

/// A number that takes the type of the array that it meets, as Python's do in NumPy 2.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scalar {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Complex(Complex<f64>),
}

impl Scalar {
    /// Its type when it meets no array.
    pub(crate) fn default_dtype(self) -> DType {
        match self {
            Self::Bool(_) => DType::Bool,
            Self::Integer(_) => DType::I64,
            Self::Float(_) => DType::F64,
            Self::Complex(_) => DType::Complex128,
        }
    }

    /// The type in which it combines with an array of `dtype`.
    pub(crate) fn promote(self, dtype: DType) -> DType {
        match (self.default_dtype().family(), dtype.family()) {
            (own, other) if own <= other => dtype,
            (Family::Complex, Family::Float) => dtype.promote(DType::Complex64),
            _ => self.default_dtype(),
        }
    }

    /// Whether `dtype` is of its own family or a later one, and wide enough.
    pub(crate) fn fits(self, dtype: DType) -> bool {
        self.default_dtype().family() <= dtype.family() && self.bits_as(dtype).is_ok()
    }

    /// What it becomes in an array of `dtype`: a float loses its fraction to an integer type.
    pub(crate) fn stored_in(self, dtype: DType) -> Result<Self> {
        let range = i64::MIN as f64..i64::MAX as f64;
        Ok(match (self, dtype.family()) {
            (Self::Float(value), Family::Bool) => Self::Bool(value != 0.0),
            (Self::Complex(value), Family::Bool) => Self::Bool(value != Complex::ZERO),
            (Self::Float(value), Family::Integer) if range.contains(&value) => {
                Self::Integer(value as i64)
            }
            (Self::Float(value), Family::Integer) => return Err(too_wide(value, dtype)),
            (Self::Complex(value), Family::Integer | Family::Float) => {
                return Err(too_wide(value, dtype));
            }
            _ => self,
        })
    }

    /// Its value as an element of `dtype`, which is of its own family or a later one.
    pub(crate) fn bits_as(self, dtype: DType) -> Result<Bits> {
        let (whole, Complex { re, im }) = match self {
            Self::Bool(value) => (i64::from(value), f64::from(value).into()),
            Self::Integer(value) => (value, (value as f64).into()),
            Self::Float(value) => (0, value.into()),
            Self::Complex(value) => (0, value),
        };
        let too_wide = |_| too_wide(whole, dtype);
        Ok(match dtype {
            DType::Bool => bits(whole != 0),
            DType::U8 => bits(u8::try_from(whole).map_err(too_wide)?),
            DType::U16 => bits(u16::try_from(whole).map_err(too_wide)?),
            DType::I32 => bits(i32::try_from(whole).map_err(too_wide)?),
            DType::I64 => bits(whole),
            DType::F32 => bits(re as f32),
            DType::F64 => bits(re),
            DType::Complex64 => bits(Complex::new(re as f32, im as f32)),
            DType::Complex128 => bits(Complex::new(re, im)),
        })
    }
}

fn too_wide(number: impl std::fmt::Display, dtype: DType) -> Error {
    failure!(Type, "{number} does not fit in {dtype}; convert the array with astype")
}

/// An integer or a float of any of Rust's types up to 64 bits.
pub trait Real: sealed::Widen + Copy {}

pub(crate) mod sealed {
    pub trait Widen {
        /// The value if the type is an integer type.
        #[doc(hidden)]
        fn whole(self) -> Option<i128>;
        #[doc(hidden)]
        fn float(self) -> f64;
    }
}

macro_rules! reals {
    ($is_whole:literal: $($type:ty),*) => {$(
        impl Real for $type {}

        #[allow(clippy::cast_lossless)]
        impl sealed::Widen for $type {
            fn whole(self) -> Option<i128> {
                $is_whole.then_some(self as i128)
            }

            fn float(self) -> f64 {
                self as f64
            }
        }
    )*};
}
reals!(true: u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
reals!(false: f32, f64);

pub(crate) fn bits<T: Element>(value: T) -> Bits {
    let mut words = [0; 4];
    bytemuck::bytes_of_mut(&mut words)[..T::DTYPE.size()].copy_from_slice(T::bytes(&[value]));
    words
}
