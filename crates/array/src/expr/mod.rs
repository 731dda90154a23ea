//! Lazy expressions.

mod functions;
mod operators;
mod reductions;
mod typing;

use std::fmt;
use std::sync::Arc;

pub use reductions::Along;

use crate::engine::{self, Node, Operation, Recipe, Snapshot};
use crate::error::failure;
use crate::layout::Shape;
use crate::scalar::Scalar;
use crate::{Array, Complex, DType, Element, Error, Result};

/// Gives the same methods to arrays and to expressions.
macro_rules! array_and_expr_methods {
    ($($method:tt)*) => {
        impl $crate::Array { $($method)* }
        impl $crate::Expr { $($method)* }
    };
}
pub(crate) use array_and_expr_methods;

/// A computation that has not run yet.
///
/// Operators and methods build it from arrays, numbers and other expressions, without touching the
/// GPU. [`eval`](Self::eval) runs a whole elementwise chain in one pass over memory, also one that
/// ends in a reduction. It sees its inputs as they were when it was written.
///
/// A plain number takes the type of the array that it meets, so `&pixels * 0.5` stays `f32` when
/// `pixels` is. `docs/array.md` has the table of result types.
#[derive(Clone)]
#[must_use = "an expression does nothing until it is evaluated"]
pub struct Expr(Result<Value>);

#[derive(Clone)]
enum Value {
    Scalar(Scalar),
    Node(Arc<Node>),
}

impl Value {
    fn dtype(&self) -> DType {
        match self {
            Self::Scalar(scalar) => scalar.default_dtype(),
            Self::Node(node) => node.dtype,
        }
    }

    fn into_node(self, dtype: DType) -> Result<Arc<Node>> {
        Ok(match self {
            Self::Scalar(scalar) => typing::constant(dtype, scalar.bits_as(dtype)?),
            Self::Node(node) => typing::cast(node, dtype),
        })
    }
}

impl Expr {
    /// Runs the computation, into new, contiguous memory. The GPU may still be working on it when
    /// this returns; reading the result waits. Inner parts that need a launch of their own, such as
    /// a sum, are kept in the expression and not computed again.
    ///
    /// # Errors
    ///
    /// The first mistake in the expression, or a failure of the GPU.
    pub fn eval(&self) -> Result<Array> {
        engine::evaluate(&self.node()?).map(Array::of)
    }

    /// Evaluates and copies the result to the CPU, like [`Array::to_vec`].
    ///
    /// # Errors
    ///
    /// Those of [`eval`](Self::eval) and of [`Array::to_vec`].
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.readable()?.to_vec()
    }

    /// Evaluates and returns the one element of the result, like [`Array::item`].
    ///
    /// # Errors
    ///
    /// Those of [`eval`](Self::eval) and of [`Array::item`].
    pub fn item<T: Element>(&self) -> Result<T> {
        self.readable()?.item()
    }

    pub(crate) fn node(&self) -> Result<Arc<Node>> {
        let value = self.0.clone()?;
        let dtype = value.dtype();
        value.into_node(dtype)
    }

    /// The value, which is copied only if it is not a contiguous array already.
    pub(crate) fn dense(&self) -> Result<Snapshot> {
        engine::dense(&self.node()?)
    }

    /// The same as an array, for views of it that are only read.
    pub(crate) fn readable(&self) -> Result<Array> {
        self.dense().map(Array::of)
    }

    pub(crate) fn of(node: Result<Arc<Node>>) -> Self {
        Self(node.map(Value::Node))
    }

    /// The number of each element of `shape`, in row-major order, in a type that holds them all.
    pub(crate) fn positions(shape: Shape) -> Self {
        let dtype = if i32::try_from(shape.count()).is_ok() { DType::I32 } else { DType::I64 };
        Self::of(Ok(Node::new(shape, dtype, Recipe::Position)))
    }

    /// The value as an array of `dtype` would store it. A number that does not fit is an error.
    pub(crate) fn stored_as(self, dtype: DType) -> Result<Arc<Node>> {
        match self.0? {
            Value::Scalar(scalar) => Value::Scalar(scalar.stored_in(dtype)?).into_node(dtype),
            Value::Node(node) => Ok(typing::cast(node, dtype)),
        }
    }

    fn scalar(&self) -> Option<Scalar> {
        if let Ok(Value::Scalar(scalar)) = self.0 { Some(scalar) } else { None }
    }

    fn map(&self, build: impl FnOnce(Arc<Node>) -> Result<Arc<Node>>) -> Self {
        Self::of(self.node().and_then(build))
    }

    fn unary(&self, operation: Operation) -> Self {
        self.map(|node| typing::unary(operation, node))
    }

    /// An expression that depends on the shape and the type of this one.
    fn then(&self, build: impl FnOnce(Shape, DType) -> Result<Self>) -> Self {
        Self(self.node().and_then(|node| build(node.shape, node.dtype)?.0))
    }

    /// Both as nodes of one type, which `working` picks given their common type.
    fn unify(self, other: Self, working: impl FnOnce(DType) -> DType) -> Result<[Arc<Node>; 2]> {
        let dtype = working(common_type(&[&self, &other])?);
        Ok([self.0?.into_node(dtype)?, other.0?.into_node(dtype)?])
    }

    fn combine(self, operation: Operation, other: Self) -> Self {
        let scalars = [self.scalar(), other.scalar()];
        let nodes = self.unify(other, |common| {
            // `pixels < 300` has an answer although 300 is no u8.
            let is_wider = scalars.iter().flatten().any(|scalar| !scalar.fits(common));
            let widens = is_wider && operation.is_comparison();
            if widens { DType::I64 } else { typing::working_type(operation, common) }
        });
        Self::of(nodes.and_then(|[left, right]| typing::binary(operation, left, right)))
    }
}

/// Plain numbers take the type of the arrays, however those are ordered.
fn common_type(operands: &[&Expr]) -> Result<DType> {
    let mut arrays = operands.iter().filter(|operand| operand.scalar().is_none());
    let dtype = arrays.try_fold(DType::Bool, |dtype, it| {
        it.0.as_ref().map(|value| dtype.promote(value.dtype())).map_err(Error::clone)
    })?;
    let scalars = operands.iter().filter_map(|operand| operand.scalar());
    Ok(scalars.fold(dtype, |dtype, scalar| scalar.promote(dtype)))
}

impl From<&Array> for Expr {
    fn from(array: &Array) -> Self {
        Self::of(array.storage.leaf(array.layout, array.dtype()))
    }
}

impl From<Array> for Expr {
    fn from(array: Array) -> Self {
        Self::from(&array)
    }
}

impl From<&Self> for Expr {
    fn from(expr: &Self) -> Self {
        expr.clone()
    }
}

macro_rules! from_numbers {
    ($($variant:ident: $($type:ty),*;)*) => {$($(
        impl From<$type> for Expr {
            fn from(value: $type) -> Self {
                Self(Ok(Value::Scalar(Scalar::$variant(value.into()))))
            }
        }
    )*)*};
}
from_numbers! {
    Bool: bool;
    Integer: u8, u16, u32, i32, i64;
    Float: f32, f64;
    Complex: Complex<f64>;
}

impl From<u64> for Expr {
    fn from(value: u64) -> Self {
        let too_large = |_| Self(Err(failure!(Type, "{value} does not fit in i64")));
        i64::try_from(value).map_or_else(too_large, Self::from)
    }
}

impl From<usize> for Expr {
    fn from(value: usize) -> Self {
        (value as u64).into()
    }
}

impl From<Complex<f32>> for Expr {
    fn from(value: Complex<f32>) -> Self {
        Complex::<f64>::new(value.re.into(), value.im.into()).into()
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.node() {
            Ok(node) => write!(f, "Expr({}, {:?})", node.dtype, node.shape),
            Err(error) => write!(f, "Expr({error:?})"),
        }
    }
}

#[cfg(test)]
mod tests;
