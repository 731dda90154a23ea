//! The distinct values of an array.

use super::counting::count_bytes;
use crate::expr::array_and_expr_methods;
use crate::layout::Shape;
use crate::{Array, DType, Expr, Order, Result, Side, s};

/// The distinct values of an array, in rising order. Each method computes one thing about them.
#[derive(Clone, Debug)]
pub struct Unique {
    /// That of the inverse.
    shape: Shape,
    /// Where the first axis of `sorted` belongs.
    axis: isize,
    sorted: Array,
    /// The index in the flat array, or along the axis, of each sorted element.
    origins: Array,
    /// Whether each sorted element is the first of its value, and the places of those that are.
    is_first: Array,
    firsts: Array,
}

array_and_expr_methods! {
    /// Finds the distinct values among all elements. It waits for the GPU, to learn how many there are.
    /// With `merges_nan`, every NaN counts as one value, and otherwise each as a value of its own.
    ///
    /// # Errors
    ///
    /// If there are 2^31 elements or more, or the GPU is full.
    pub fn unique(&self, merges_nan: bool) -> Result<Unique> {
        Unique::of(&self.into(), merges_nan)
    }

    /// The [`values`](Unique::values) alone. For bytes, such as the labels of a mask, that takes no sort.
    ///
    /// # Errors
    ///
    /// As for [`unique`](Self::unique).
    pub fn unique_values(&self, merges_nan: bool) -> Result<Array> {
        let values = Expr::from(self);
        if values.dtype()? != DType::U8 {
            return values.unique(merges_nan)?.values();
        }
        count_bytes(&values.viewable()?)?.flat_nonzero()?.astype(DType::U8).defer()
    }

    /// [`unique`](Self::unique) for whole slices along an axis, such as the rows of a matrix. It takes a sort for each element
    /// of one slice.
    ///
    /// # Errors
    ///
    /// If there is no such axis, and as for [`unique`](Self::unique).
    pub fn unique_along(&self, axis: isize) -> Result<Unique> {
        Unique::along(&self.into(), axis)
    }

    /// Whether each element is one of `others`.
    ///
    /// # Errors
    ///
    /// As for [`search_sorted`](Self::search_sorted).
    #[doc(alias = "isin")]
    pub fn is_in(&self, others: impl Into<Expr>) -> Result<Array> {
        let (values, sorted) = (Expr::from(self).viewable()?, others.into().sort(None, Order::Ascending)?);
        if sorted.is_empty() {
            return Array::zeros(values.shape(), DType::Bool);
        }
        let places = sorted.search_sorted(&values, Side::Left)?.reshape([-1])?.at_most(sorted.len() - 1);
        values.equal(sorted.take_sound(places, 0)?.reshape(values.shape())?).eval()
    }
}

impl Unique {
    fn of(values: &Expr, merges_nan: bool) -> Result<Self> {
        let (shape, flat) = (values.node()?.shape, values.viewable()?.reshape([-1])?);
        let origins = flat.argsort(0, Order::Ascending)?;
        let sorted = flat.take_sound(&origins, 0)?;
        let (earlier, later) = (sorted.slice(s![..-1])?, sorted.slice(s![1..])?);
        let differs = later.not_equal(&earlier);
        let differs = if merges_nan { differs & !earlier.is_nan() } else { differs };
        Self::new(shape, 0, sorted, origins, differs)
    }

    fn along(values: &Expr, axis: isize) -> Result<Self> {
        let slices = values.viewable()?.move_axes(axis, 0)?;
        let [_, count, width] = slices.layout.shape.around(0);
        let columns = slices.reshape([count, width])?.flip(1)?.unstack(1)?;
        let origins = if width == 0 {
            Array::arange(0, count, 1, DType::I64)
        } else {
            Array::lexsort(&columns, 0)
        }?;
        let sorted = take_slices(&slices, &origins)?;
        let rows = sorted.reshape([count, width])?;
        let differs = rows.slice(s![1..])?.not_equal(rows.slice(s![..-1])?).along(1).any();
        Self::new(Shape::new(&[count])?, axis, sorted, origins, differs)
    }

    /// `differs` says of each sorted element but the first whether it is another than the one before.
    fn new(
        shape: Shape,
        axis: isize,
        sorted: Array,
        origins: Array,
        differs: Expr,
    ) -> Result<Self> {
        let is_first = Array::ones(origins.shape(), DType::Bool)?;
        is_first.slice(s![1..])?.assign(differs)?;
        Ok(Self { shape, axis, sorted, origins, firsts: is_first.flat_nonzero()?, is_first })
    }

    /// The values.
    ///
    /// # Errors
    ///
    /// If the GPU is full, as for each method here.
    pub fn values(&self) -> Result<Array> {
        take_slices(&self.sorted, &self.firsts)?.move_axes(0, self.axis)
    }

    /// The index of the first element with each value, in row-major order.
    pub fn indices(&self) -> Result<Array> {
        self.origins.take_sound(&self.firsts, 0)
    }

    /// The index among the values of each element, in the shape of the array.
    pub fn inverse(&self) -> Result<Array> {
        let inverse = Array::empty(self.origins.shape(), DType::I64)?;
        inverse.put_sound(&self.origins, self.is_first.cumsum(0)? - 1)?;
        inverse.reshape(&*self.shape)
    }

    /// How many elements have each value.
    pub fn counts(&self) -> Result<Array> {
        let end = Array::full_of([1], self.origins.len(), DType::I64)?;
        Array::concatenate([&self.firsts, &end], 0)?.diff(1, 0)
    }
}

/// Along the first axis.
fn take_slices(values: &Array, places: &Array) -> Result<Array> {
    let mut shape = vec![1; values.shape().len()];
    shape[0] = places.len();
    values.take_sound(places.reshape(shape)?, 0)
}
