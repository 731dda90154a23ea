//! Shapes and broadcasting.

use std::fmt;
use std::ops::Deref;

use crate::{Error, ErrorKind, Result};

pub(crate) const MAX_DIMENSIONS: usize = 8;
/// Far beyond any GPU, and small enough that no size in bytes overflows.
const MAX_ELEMENTS: usize = isize::MAX as usize >> 8;

/// The lengths of an array's axes, within the limits above.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Shape {
    lengths: [usize; MAX_DIMENSIONS],
    rank: usize,
}

impl Shape {
    pub(crate) fn new(lengths: &[usize]) -> Result<Self> {
        let refuse = |why: &str| Err(Error::new(ErrorKind::Shape, why));
        let rank = lengths.len();
        if rank > MAX_DIMENSIONS {
            return refuse(&format!(
                "an array has at most {MAX_DIMENSIONS} dimensions, not {rank}"
            ));
        }
        let count =
            lengths.iter().try_fold(1_usize, |count, &length| count.checked_mul(length.max(1)));
        if count.is_none_or(|count| count > MAX_ELEMENTS) {
            return refuse(&format!("the shape {lengths:?} is too large for any memory"));
        }
        let mut shape = Self { rank, ..Self::default() };
        shape.lengths[..rank].copy_from_slice(lengths);
        Ok(shape)
    }

    /// The number of elements.
    pub(crate) fn count(&self) -> usize {
        self.iter().product()
    }

    /// The same shape with a shorter axis.
    pub(crate) fn shortened(mut self, axis: usize, length: usize) -> Self {
        self.lengths[axis] = self.lengths[axis].min(length);
        self
    }

    /// The shape that both broadcast to.
    pub(crate) fn broadcast(&self, other: &Self) -> Result<Self> {
        let (mut result, shorter) =
            if self.rank >= other.rank { (*self, other) } else { (*other, self) };
        for (length, &with) in
            result.lengths[..result.rank].iter_mut().rev().zip(shorter.iter().rev())
        {
            if *length == 1 {
                *length = with;
            } else if with != 1 && with != *length {
                let message = format!(
                    "the shapes {self:?} and {other:?} do not broadcast: from the last axis on, \
                     lengths must be equal or 1"
                );
                return Err(Error::new(ErrorKind::Shape, message));
            }
        }
        Self::new(&result)
    }

    /// The strides, in elements, with which a dense array of this shape is read as `whole`.
    pub(crate) fn strides_in(&self, whole: &Self) -> [isize; MAX_DIMENSIONS] {
        let mut strides = [0; MAX_DIMENSIONS];
        let mut dense = 1;
        for (stride, &length) in strides[..whole.rank].iter_mut().rev().zip(self.iter().rev()) {
            *stride = if length == 1 { 0 } else { dense };
            dense *= length.cast_signed();
        }
        strides
    }
}

impl Deref for Shape {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.lengths[..self.rank]
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", &**self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn broadcast(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
        Ok(Shape::new(a)?.broadcast(&Shape::new(b)?)?.to_vec())
    }

    #[test]
    fn shapes_broadcast_from_the_last_axis() {
        assert_eq!(broadcast(&[8, 1, 6, 1], &[7, 1, 5]).unwrap(), [8, 7, 6, 5]);
        assert_eq!(broadcast(&[], &[3]).unwrap(), [3]);
        assert_eq!(broadcast(&[1, 2], &[0, 1]).unwrap(), [0, 2]);
        let error = broadcast(&[2, 3], &[2]).unwrap_err().to_string();
        assert!(error.starts_with("the shapes [2, 3] and [2] do not broadcast"), "{error}");
    }

    #[test]
    fn shapes_past_the_limits_are_refused() {
        assert!(Shape::new(&[1; 9]).is_err());
        assert!(Shape::new(&[usize::MAX, 2]).is_err());
        assert!(Shape::new(&[0, usize::MAX]).is_err());
        assert!(broadcast(&[1 << 40, 1], &[1 << 40]).is_err());
    }
}
