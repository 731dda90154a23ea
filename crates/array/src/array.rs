//! Arrays in GPU memory.

use std::fmt;
use std::sync::Arc;

use gpusetup_driver::Memory;

use crate::gpu::Buffer;
use crate::graph::{Node, Recipe};
use crate::indexing::View;
use crate::scalar::{Bits, Scalar, bits};
use crate::shape::Shape;
use crate::{DType, Element, Error, ErrorKind, Result, evaluate};

/// Values on the GPU, in row-major order, with up to 8 dimensions.
///
/// A clone is cheap and shares the memory. Operators and methods such as [`sqrt`](Self::sqrt) give
/// an [`Expr`](crate::Expr).
#[derive(Clone)]
pub struct Array {
    buffer: Arc<Buffer>,
    pub(crate) shape: Shape,
    dtype: DType,
}

impl Array {
    /// Copies `values` to the GPU.
    ///
    /// # Errors
    ///
    /// If `shape` has another number of elements, or the GPU is missing or full.
    pub fn from_slice<T: Element>(shape: impl AsRef<[usize]>, values: &[T]) -> Result<Self> {
        let shape = Shape::new(shape.as_ref())?;
        check_count(shape, values.len())?;
        let mut buffer = Buffer::new(size_of_val(values))?;
        if let Some(memory) = &mut buffer.0 {
            memory.upload(T::bytes(values)).map_err(Error::driver)?;
        }
        Ok(Self { buffer: Arc::new(buffer), shape, dtype: T::DTYPE })
    }

    /// An array of zeros.
    ///
    /// # Errors
    ///
    /// If the shape is too large, or the GPU is missing or full.
    pub fn zeros(shape: impl AsRef<[usize]>, dtype: DType) -> Result<Self> {
        Self::filled(shape.as_ref(), dtype, Bits::default())
    }

    /// An array of ones.
    ///
    /// # Errors
    ///
    /// As for [`zeros`](Self::zeros).
    pub fn ones(shape: impl AsRef<[usize]>, dtype: DType) -> Result<Self> {
        Self::filled(shape.as_ref(), dtype, Scalar::Bool(true).bits_as(dtype)?)
    }

    /// An array in which every element is `value`, and has its type.
    ///
    /// # Errors
    ///
    /// As for [`zeros`](Self::zeros).
    pub fn full<T: Element>(shape: impl AsRef<[usize]>, value: T) -> Result<Self> {
        Self::filled(shape.as_ref(), T::DTYPE, bits(value))
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The number of elements, over all axes.
    pub fn len(&self) -> usize {
        self.shape.count()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The same elements in another shape, without a copy.
    ///
    /// # Errors
    ///
    /// If `shape` has another number of elements.
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = Shape::new(shape.as_ref())?;
        check_count(shape, self.len())?;
        Ok(Self { shape, ..self.clone() })
    }

    /// Copies the elements to the CPU.
    ///
    /// # Errors
    ///
    /// If `T` is not the element type, memory is full, or earlier work on the GPU failed.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.check_type::<T>()?;
        let mut values = Vec::new();
        values.try_reserve_exact(self.len()).map_err(|_| {
            Error::new(
                ErrorKind::OutOfMemory,
                format!("no room for a copy of {self:?} in the CPU's memory"),
            )
        })?;
        values.resize(self.len(), T::default());
        self.copy_to_slice(&mut values)?;
        Ok(values)
    }

    /// Copies the elements into `values`.
    ///
    /// # Errors
    ///
    /// If `T` is not the element type, the lengths differ, or earlier work on the GPU failed.
    pub fn copy_to_slice<T: Element>(&self, values: &mut [T]) -> Result<()> {
        self.check_type::<T>()?;
        check_count(self.shape, values.len())?;
        let Some(memory) = &self.buffer.0 else { return Ok(()) };
        T::fill(values, |bytes| memory.download(bytes).map_err(Error::driver))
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

    /// An array that a kernel is about to fill.
    pub(crate) fn uninitialised(shape: Shape, dtype: DType) -> Result<Self> {
        Ok(Self { buffer: Arc::new(Buffer::new(shape.count() * dtype.size())?), shape, dtype })
    }

    /// An array with no memory behind it, for tests that need no GPU.
    #[cfg(test)]
    pub(crate) fn placeholder(shape: &[usize], dtype: DType) -> Self {
        Self { buffer: Arc::default(), shape: Shape::new(shape).unwrap(), dtype }
    }

    pub(crate) fn address(&self) -> u64 {
        self.buffer.0.as_ref().map_or(0, Memory::address)
    }

    /// The array broadcast to `whole`.
    pub(crate) fn view(&self, whole: &Shape) -> View {
        View {
            address: self.address(),
            element_size: self.dtype.size(),
            strides: self.shape.strides_in(whole),
        }
    }

    /// Whether both are the same elements in the same shape.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.buffer, &other.buffer) && self.shape == other.shape
    }

    fn filled(shape: &[usize], dtype: DType, value: Bits) -> Result<Self> {
        evaluate::evaluate(&Node::new(Shape::new(shape)?, dtype, Recipe::Constant(value)))
    }

    fn check_type<T: Element>(&self) -> Result<()> {
        let (held, wanted) = (self.dtype, T::DTYPE);
        if held == wanted {
            return Ok(());
        }
        let message = format!("the array holds {held}, not {wanted}; convert it with astype");
        Err(Error::new(ErrorKind::Type, message))
    }
}

fn check_count(shape: Shape, count: usize) -> Result<()> {
    if shape.count() == count {
        return Ok(());
    }
    let message = format!("the shape {shape:?} has {} elements, not {count}", shape.count());
    Err(Error::new(ErrorKind::Shape, message))
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array({}, {:?})", self.dtype, self.shape)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
