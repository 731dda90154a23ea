//! Polynomials, whose coefficients have the highest power first.

use crate::error::refuse;
use crate::expr::array_and_expr_methods;
use crate::linalg::{Cutoff, fit};
use crate::{Array, DType, Expr, Result};

array_and_expr_methods! {
    /// The polynomial with these coefficients, at each element of `x`.
    ///
    /// # Errors
    ///
    /// If the coefficients have no axis, or the GPU is full.
    pub fn polyval(&self, x: impl Into<Expr>) -> Result<Expr> {
        let (coefficients, x) = (Expr::from(self).viewable()?, x.into());
        let dtype = if x.scalar().is_some() { coefficients.dtype() } else { x.dtype()? };
        let zero = Expr::from(false).astype(dtype).spread(x.shape());
        Ok(coefficients.unstack(0)?.into_iter().fold(zero, |sum, coefficient| sum * &x + coefficient))
    }

    /// A row for each element of this vector, with its powers from `count - 1` down to 0.
    ///
    /// # Errors
    ///
    /// If this is no vector, or the GPU is full.
    pub fn vander(&self, count: usize) -> Result<Array> {
        vander(&self.into(), count)
    }

    /// The coefficients of the polynomial that comes nearest to `y` at these positions, or a column of them
    /// for each column of `y`. Each error is multiplied by its weight. As in NumPy, the work is in `f64`, since
    /// high powers soon use up the digits of an `f32`.
    ///
    /// # Errors
    ///
    /// If there are no positions, the shapes do not fit, or the GPU is full.
    pub fn polyfit(&self, y: impl Into<Expr>, degree: usize, weights: Option<Expr>) -> Result<Array> {
        polyfit(&self.into(), &y.into(), degree, weights)
    }
}

fn vander(x: &Expr, count: usize) -> Result<Array> {
    let &[length] = x.shape()? else {
        refuse!(Shape, "powers are taken of a vector, unlike {x:?}")
    };
    let x = x.astype(x.dtype()?.promote(DType::I64)).viewable()?;
    let (powers, mut power) = (Array::ones([length, count], x.dtype())?, x.clone());
    for column in (0..count.saturating_sub(1)).rev() {
        let next = powers.slice_axis(1, column)?;
        next.assign(if column + 2 == count { Expr::from(&x) } else { power * &x })?;
        power = next;
    }
    Ok(powers)
}

fn polyfit(x: &Expr, y: &Expr, degree: usize, weights: Option<Expr>) -> Result<Array> {
    let (count, is_vector) = match (x.shape()?, y.shape()?) {
        (&[count @ (1..)], &[rows] | &[rows, _]) if rows == count => (count, y.shape()?.len() == 1),
        _ => refuse!(
            Type,
            "a fit takes a vector that is not empty, and a row of `y` for each element, unlike {x:?} and {y:?}"
        ),
    };
    let mut powers =
        Expr::from(x.astype(x.dtype()?.promote(DType::F64)).vander(degree.saturating_add(1))?);
    let mut sides = y
        .viewable()?
        .reshape([count, y.node()?.shape.count() / count])?
        .astype(y.dtype()?.promote(DType::F64));
    if let Some(weights) = weights {
        let weights = weights.viewable()?.reshape([count, 1])?;
        (powers, sides) = (powers * &weights, sides * weights);
    }
    let lengths = powers.along(0).norm();
    let lengths = lengths.equal(0).if_else(1, &lengths).eval()?;
    let scaled = fit(&(powers / &lengths).eval()?, &sides.viewable()?, &Cutoff::Rounding)?.solution;
    let coefficients = (scaled / lengths.expand_dims(1)?).eval()?;
    if is_vector { coefficients.reshape([-1]) } else { Ok(coefficients) }
}
