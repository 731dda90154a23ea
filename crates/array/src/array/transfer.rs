//! Copies between the CPU and the GPU.

use super::Array;
use crate::device::{Block, Place};
use crate::engine::Snapshot;
use crate::error::refuse;
use crate::layout::Shape;
use crate::{Element, Result};

impl Array {
    /// Copies `values`, which are in row-major order, to the GPU.
    ///
    /// # Errors
    ///
    /// If `shape` has another number of elements, or the GPU is missing or full.
    pub fn from_slice<T: Element>(shape: impl AsRef<[usize]>, values: &[T]) -> Result<Self> {
        let shape = Shape::new(shape.as_ref())?;
        shape.check_count(values.len())?;
        let mut block = Block::new(size_of_val(values), Place::Gpu)?;
        block.upload(0, T::bytes(values))?;
        Ok(Self::of(Snapshot::of(block, shape, T::DTYPE)))
    }

    /// Copies the elements to the CPU, in row-major order.
    ///
    /// # Errors
    ///
    /// If `T` is not the element type, memory is full, or earlier work on the GPU failed.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.check_type::<T>()?;
        let mut values = Vec::new();
        if values.try_reserve_exact(self.len()).is_err() {
            refuse!(OutOfMemory, "no room for a copy of {self:?} in the CPU's memory");
        }
        values.resize(self.len(), T::default());
        self.copy_to_slice(&mut values)?;
        Ok(values)
    }

    /// Copies the elements into `values`, in row-major order.
    ///
    /// # Errors
    ///
    /// If `T` is not the element type, the lengths differ, or earlier work on the GPU failed.
    pub fn copy_to_slice<T: Element>(&self, values: &mut [T]) -> Result<()> {
        self.check_type::<T>()?;
        self.layout.shape.check_count(values.len())?;
        let elements = self.dense()?;
        T::fill(values, |bytes| elements.download(0, bytes))
    }

    /// The one element of an array that has just one.
    ///
    /// # Errors
    ///
    /// As for [`copy_to_slice`](Self::copy_to_slice).
    pub fn item<T: Element>(&self) -> Result<T> {
        let mut value = [T::default()];
        self.copy_to_slice(&mut value).map(|()| value[0])
    }

    fn check_type<T: Element>(&self) -> Result<()> {
        let (held, wanted) = (self.dtype, T::DTYPE);
        if held != wanted {
            refuse!(Type, "the array holds {held}, not {wanted}; convert it with astype");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DType, Error};

    #[test]
    fn mismatches_are_errors_that_name_both_sides() {
        let array = Array::placeholder(&[2, 3], DType::F32);
        let message = |error: Error| error.to_string();
        assert_eq!(
            message(Array::from_slice([2, 3], &[0_u8; 5]).unwrap_err()),
            "the shape [2, 3] has 6 elements, not 5"
        );
        assert_eq!(message(array.reshape([4]).unwrap_err()), "the shape [4] has 4 elements, not 6");
        assert_eq!(
            message(array.item::<f32>().unwrap_err()),
            "the shape [2, 3] has 6 elements, not 1"
        );
        assert_eq!(
            message(array.to_vec::<f64>().unwrap_err()),
            "the array holds f32, not f64; convert it with astype"
        );
    }
}
