//! Element types.

use std::fmt;

use gpusetup_driver::Precision;

use crate::{Complex, Result};

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// `bool`.
    Bool,
    /// `u8`.
    U8,
    /// `u16`.
    U16,
    /// `i32`.
    I32,
    /// `i64`.
    I64,
    /// `f32`.
    F32,
    /// `f64`, which is many times slower than `f32` on a Jetson.
    F64,
    /// `Complex<f32>`. The name is NumPy's, and counts the bits of both parts.
    Complex64,
    /// `Complex<f64>`.
    Complex128,
}

/// The families of types, in NumPy's order of promotion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Family {
    Bool,
    Integer,
    Float,
    Complex,
}

impl DType {
    pub(crate) const fn family(self) -> Family {
        match self {
            Self::Bool => Family::Bool,
            Self::U8 | Self::U16 | Self::I32 | Self::I64 => Family::Integer,
            Self::F32 | Self::F64 => Family::Float,
            Self::Complex64 | Self::Complex128 => Family::Complex,
        }
    }

    /// The type of the real part.
    pub(crate) const fn real(self) -> Self {
        match self {
            Self::Complex64 => Self::F32,
            Self::Complex128 => Self::F64,
            real => real,
        }
    }

    /// The size of its floats, for cuFFT and cuBLAS.
    pub(crate) fn precision(self) -> Precision {
        if self.real() == Self::F32 { Precision::Single } else { Precision::Double }
    }

    /// `number`, rounded to `f32` if that is what this type is made of.
    pub(crate) fn rounded(self, number: f64) -> f64 {
        if self.real() == Self::F32 { f64::from(number as f32) } else { number }
    }

    /// The type in which its sums and products are taken.
    pub(crate) fn of_totals(self) -> Self {
        if self.is_whole() { Self::I64 } else { self }
    }

    pub(crate) fn is_whole(self) -> bool {
        self.family() <= Family::Integer
    }

    pub(crate) fn is_complex(self) -> bool {
        self.family() == Family::Complex
    }

    /// The type in which two arrays combine: the narrowest that both convert to, as
    /// `numpy.promote_types` gives it.
    #[must_use]
    pub fn promote(self, other: Self) -> Self {
        if self == other || self == Self::Bool {
            return other;
        }
        let holds_both = |wide: &Self| wide.holds(self) && wide.holds(other);
        Self::ALL.into_iter().find(holds_both).unwrap_or(Self::Complex128)
    }

    /// NumPy's "safe" casts, which count f64 as wide enough for every integer.
    fn holds(self, narrow: Self) -> bool {
        let (room, needed) = (self.real().size(), narrow.real().size());
        let becomes_float = narrow.family() == Family::Integer && self.family() >= Family::Float;
        self.family() >= narrow.family()
            && if becomes_float { room > needed || room == 8 } else { room >= needed }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A Rust type that an array can hold.
pub trait Element: sealed::Bytes + Copy + Default + Send + Sync + 'static {
    /// The same type, as a value.
    const DTYPE: DType;
}

pub(crate) mod sealed {
    use crate::Result;

    pub trait Bytes: Sized {
        #[doc(hidden)]
        fn bytes(values: &[Self]) -> &[u8];
        #[doc(hidden)]
        fn fill(values: &mut [Self], read: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()>;
    }
}

/// Ties each Rust type to its `DType`.
macro_rules! elements {
    ($($type:ty => $dtype:ident),*) => {
        impl DType {
            /// From narrowest to widest.
            pub(crate) const ALL: [Self; 9] = [$(Self::$dtype),*];

            /// The size of one element in bytes.
            pub const fn size(self) -> usize {
                match self { $(Self::$dtype => size_of::<$type>()),* }
            }
        }

        $(impl Element for $type {
            const DTYPE: DType = DType::$dtype;
        })*
    };
}
elements!(
    bool => Bool, u8 => U8, u16 => U16, i32 => I32, i64 => I64, f32 => F32, f64 => F64,
    Complex<f32> => Complex64, Complex<f64> => Complex128
);

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl sealed::Bytes for $type {
            fn bytes(values: &[Self]) -> &[u8] {
                bytemuck::cast_slice(values)
            }

            fn fill(values: &mut [Self], read: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
                read(bytemuck::cast_slice_mut(values))
            }
        }
    )*};
}
numbers!(u8, u16, i32, i64, f32, f64, Complex<f32>, Complex<f64>);

impl sealed::Bytes for bool {
    fn bytes(values: &[Self]) -> &[u8] {
        bytemuck::cast_slice(values)
    }

    /// Not every byte is a `bool`, so the GPU's never land in one directly.
    fn fill(values: &mut [Self], read: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
        let mut bytes = vec![0; values.len()];
        read(&mut bytes)?;
        values.iter_mut().zip(bytes).for_each(|(value, byte)| *value = byte != 0);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn promotion_is_numpys() {
        let table = DType::ALL
            .map(|row| DType::ALL.map(|column| row.promote(column).to_string()).join(" "));
        let expected = [
            "bool u8 u16 i32 i64 f32 f64 complex64 complex128",
            "u8 u8 u16 i32 i64 f32 f64 complex64 complex128",
            "u16 u16 u16 i32 i64 f32 f64 complex64 complex128",
            "i32 i32 i32 i32 i64 f64 f64 complex128 complex128",
            "i64 i64 i64 i64 i64 f64 f64 complex128 complex128",
            "f32 f32 f32 f64 f64 f32 f64 complex64 complex128",
            "f64 f64 f64 f64 f64 f64 f64 complex128 complex128",
            "complex64 complex64 complex64 complex128 complex128 complex64 complex128 complex64 complex128",
            "complex128 complex128 complex128 complex128 complex128 complex128 complex128 complex128 complex128",
        ];
        assert_eq!(table, expected);
    }
}
