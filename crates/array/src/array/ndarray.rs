//! Conversions from and to the ndarray crate.

use ndarray::{ArrayBase, Data, Dimension};

use super::Array;
use crate::error::refuse;
use crate::{Element, Result};

impl Array {
    /// Copies an ndarray of any layout to the GPU. Needs the feature `ndarray`.
    ///
    /// # Errors
    ///
    /// If it has more than 8 dimensions, or the GPU is missing or full.
    pub fn from_ndarray<S, D>(array: &ArrayBase<S, D>) -> Result<Self>
    where
        S: Data<Elem: Element>,
        D: Dimension,
    {
        match array.as_slice() {
            Some(values) => Self::from_slice(array.shape(), values),
            None => Self::from_slice(array.shape(), &array.iter().copied().collect::<Vec<_>>()),
        }
    }

    /// Copies the elements to an ndarray. Needs the feature `ndarray`.
    ///
    /// # Errors
    ///
    /// If `D` has another number of dimensions, and those of [`to_vec`](Self::to_vec).
    pub fn to_ndarray<T: Element, D: Dimension>(&self) -> Result<ndarray::Array<T, D>> {
        let array = ndarray::ArrayD::from_shape_vec(self.shape(), self.to_vec()?);
        let Ok(array) = array.and_then(ndarray::ArrayD::into_dimensionality) else {
            let wanted = D::NDIM.unwrap_or_default();
            refuse!(Shape, "{self:?} does not have {wanted} dimensions; ask for an ArrayD");
        };
        Ok(array)
    }
}
