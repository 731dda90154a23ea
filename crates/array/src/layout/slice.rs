//! What to take from each axis.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

/// What [`Array::slice`](crate::Array::slice) takes from one axis. [`s!`](crate::s) writes these.
///
/// As in NumPy, a negative place counts from the end, and a range is cut to fit the axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Slice {
    /// One place. The axis is dropped.
    At(isize),
    /// Python's `start:end:step`.
    Range {
        /// The first place; with none, as far back as the step allows.
        start: Option<isize>,
        /// The first place that is left out; with none, as far on as the step allows.
        end: Option<isize>,
        /// Negative to go backward.
        step: isize,
    },
    /// Takes no axis, and adds one of length 1.
    NewAxis,
}

impl Slice {
    /// The same range with another step. Anything else stays as it is.
    #[must_use]
    pub fn step(self, step: isize) -> Self {
        match self {
            Self::Range { start, end, .. } => Self::Range { start, end, step },
            other => other,
        }
    }

    fn range(start: Option<isize>, end: Option<isize>) -> Self {
        Self::Range { start, end, step: 1 }
    }
}

/// The first place and the number of places of a range with a `step` that is not zero.
pub(super) fn cut(
    start: Option<isize>,
    end: Option<isize>,
    step: isize,
    length: usize,
) -> (isize, usize) {
    let length = length.cast_signed();
    let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let fit = |place: isize| if place < 0 { place + length } else { place }.clamp(low, high);
    let (first, stop) = if step > 0 { (low, high) } else { (high, low) };
    let (first, stop) = (start.map_or(first, fit), end.map_or(stop, fit));
    let distance = ((stop - first) * step.signum()).max(0);
    (first, distance.unsigned_abs().div_ceil(step.unsigned_abs()))
}

impl From<RangeFull> for Slice {
    fn from(_: RangeFull) -> Self {
        Self::range(None, None)
    }
}

macro_rules! from_places {
    ($($type:ty),*) => {$(
        impl From<$type> for Slice {
            fn from(place: $type) -> Self {
                Self::At(signed(place))
            }
        }

        impl From<Range<$type>> for Slice {
            fn from(range: Range<$type>) -> Self {
                Self::range(Some(signed(range.start)), Some(signed(range.end)))
            }
        }

        impl From<RangeFrom<$type>> for Slice {
            fn from(range: RangeFrom<$type>) -> Self {
                Self::range(Some(signed(range.start)), None)
            }
        }

        impl From<RangeTo<$type>> for Slice {
            fn from(range: RangeTo<$type>) -> Self {
                Self::range(None, Some(signed(range.end)))
            }
        }
    )*};
}
from_places!(i32, i64, isize, usize);

/// Any place that does not fit is past the end of every axis, and stays so.
fn signed(place: impl TryInto<isize>) -> isize {
    place.try_into().unwrap_or(isize::MAX)
}

/// The [`Slice`]s for [`Array::slice`](crate::Array::slice), one for each leading axis.
///
/// | NumPy | Here |
/// |---|---|
/// | `a[2, 1:-1]` | `a.slice(s![2, 1..-1])` |
/// | `a[::2, 5:1:-1]` | `a.slice(s![..;2, 5..1;-1])` |
/// | `a[:, None]` | `a.slice(s![.., Slice::NewAxis])` |
#[macro_export]
macro_rules! s {
    ($($part:expr $(; $step:expr)?),* $(,)?) => {{
        #[allow(clippy::reversed_empty_ranges)]
        let slices = [$($crate::Slice::from($part)$(.step($step))?),*];
        slices
    }};
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places([slice]: [Slice; 1]) -> Vec<isize> {
        let Slice::Range { start, end, step } = slice else { panic!("{slice:?}") };
        let (first, count) = cut(start, end, step, 6);
        (0..count.cast_signed()).map(|n| first + n * step).collect()
    }

    #[test]
    fn ranges_mean_what_they_do_in_python() {
        assert_eq!(places(s![1..-1]), [1, 2, 3, 4]);
        assert_eq!(places(s![..;4]), [0, 4]);
        assert_eq!(places(s![..;-2]), [5, 3, 1]);
        assert_eq!(places(s![5..1;-3]), [5, 2]);
        assert_eq!(places(s![-100..2]), [0, 1]);
        assert_eq!(places(s![100..-100;-5]), [5, 0]);
        assert_eq!(places(s![4..usize::MAX]), [4, 5]);
        assert_eq!(places(s![isize::MIN..;isize::MAX]), [0]);
        assert_eq!(places(s![..;isize::MIN]), [5]);
        assert_eq!(places(s![4..2]), []);
        assert_eq!(places(s![1..5;-1]), []);
    }
}
