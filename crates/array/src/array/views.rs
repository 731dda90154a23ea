//! Other views of the same memory.

use super::Array;
use crate::layout::{Layout, Shape};
use crate::{Result, Slice};

impl Array {
    /// The same elements in another shape. As in NumPy, this is a view wherever strides can express
    /// it, which they always can for a contiguous array, and otherwise a copy.
    ///
    /// # Errors
    ///
    /// If `shape` has another number of elements, or there is no room for a copy that is needed.
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = Shape::new(shape.as_ref())?;
        shape.check_count(self.len())?;
        Ok(match self.layout.reshape(shape) {
            Some(layout) => self.viewed(layout),
            None => self.copy()?.viewed(Layout::dense(shape)),
        })
    }

    /// A view with the axes in reverse order: NumPy's `a.T`.
    #[must_use]
    pub fn transpose(&self) -> Self {
        self.viewed(self.layout.transpose())
    }

    /// A view with the axes in this order: NumPy's `a.transpose(2, 0, 1)`.
    ///
    /// # Errors
    ///
    /// If `order` does not name each axis once.
    pub fn permute(&self, order: impl AsRef<[isize]>) -> Result<Self> {
        Ok(self.viewed(self.layout.permute(order.as_ref())?))
    }

    /// A view of some of the elements. [`s!`](crate::s) writes the argument.
    ///
    /// ```no_run
    /// # use gpusetup_array::{Array, DType, s};
    /// let image = Array::zeros([480, 640, 3], DType::U8)?;
    /// let mirrored_green = image.slice(s![10..-10, ..;-1, 1])?;
    /// assert_eq!(mirrored_green.shape(), [460, 640]);
    /// # Ok::<(), gpusetup_array::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there are too many slices, a single index is out of range, or a step is zero.
    pub fn slice(&self, slices: impl AsRef<[Slice]>) -> Result<Self> {
        Ok(self.viewed(self.layout.slice(slices.as_ref())?))
    }

    /// A view that repeats the elements to fill `shape`. Neither it nor its views can be written.
    ///
    /// # Errors
    ///
    /// If the array does not broadcast to `shape`.
    pub fn broadcast_to(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let layout = self.layout.broadcast_to(Shape::new(shape.as_ref())?)?;
        Ok(Self { is_read_only: true, ..self.viewed(layout) })
    }

    /// A view of what `slice` takes from one axis.
    pub(crate) fn slice_axis(&self, axis: usize, slice: impl Into<Slice>) -> Result<Self> {
        let mut slices = vec![Slice::from(..); axis];
        slices.push(slice.into());
        self.slice(slices)
    }

    fn viewed(&self, layout: Layout) -> Self {
        Self { layout, ..self.clone() }
    }
}
