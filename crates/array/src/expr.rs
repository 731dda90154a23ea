//! Lazy expressions.

use std::fmt;
use std::sync::Arc;

use crate::bytecode::Operation;
use crate::graph::{Node, Recipe};
use crate::scalar::Scalar;
use crate::shape::Shape;
use crate::{Array, Complex, DType, Element, Error, ErrorKind, Result, evaluate, typing};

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
            Self::Scalar(scalar) => {
                Node::new(Shape::default(), dtype, Recipe::Constant(scalar.bits_as(dtype)?))
            }
            Self::Node(node) => typing::cast(node, dtype),
        })
    }
}

impl Expr {
    /// Runs the computation. The GPU may still be working on it when this returns; reading the
    /// result waits. Inner parts that need a launch of their own, such as a sum, are kept in the
    /// expression and not computed again.
    ///
    /// # Errors
    ///
    /// The first mistake in the expression, or a failure of the GPU.
    pub fn eval(&self) -> Result<Array> {
        evaluate::evaluate(&self.node()?)
    }

    /// Evaluates and copies the result to the CPU, like [`Array::to_vec`].
    ///
    /// # Errors
    ///
    /// Those of [`eval`](Self::eval) and of [`Array::to_vec`].
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.eval()?.to_vec()
    }

    /// Evaluates and returns the one element of the result, like [`Array::item`].
    ///
    /// # Errors
    ///
    /// Those of [`eval`](Self::eval) and of [`Array::item`].
    pub fn item<T: Element>(&self) -> Result<T> {
        self.eval()?.item()
    }

    pub(crate) fn node(&self) -> Result<Arc<Node>> {
        let value = self.0.clone()?;
        let dtype = value.dtype();
        value.into_node(dtype)
    }

    pub(crate) fn map(&self, build: impl FnOnce(Arc<Node>) -> Result<Arc<Node>>) -> Self {
        Self(self.node().and_then(build).map(Value::Node))
    }

    pub(crate) fn combine(self, operation: Operation, other: Self) -> Self {
        let build = || {
            let (left, right) = (self.0?, other.0?);
            let common = match (&left, &right) {
                (Value::Scalar(scalar), other) | (other, Value::Scalar(scalar)) => {
                    scalar.promote(other.dtype())
                }
                _ => left.dtype().promote(right.dtype()),
            };
            let dtype = typing::working_type(operation, common);
            typing::binary(operation, left.into_node(dtype)?, right.into_node(dtype)?)
        };
        Self(build().map(Value::Node))
    }
}

impl From<Array> for Expr {
    fn from(array: Array) -> Self {
        Self(Ok(Value::Node(Node::new(array.shape, array.dtype(), Recipe::Array(array)))))
    }
}

impl From<&Array> for Expr {
    fn from(array: &Array) -> Self {
        array.clone().into()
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
        let too_large =
            |_| Self(Err(Error::new(ErrorKind::Type, format!("{value} does not fit in i64"))));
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
mod tests {
    use super::*;

    /// The type of the result for an array of each type, or `-` for an error.
    fn result_types(build: impl Fn(&Array) -> Expr) -> String {
        let name = |dtype| {
            build(&Array::placeholder(&[2], dtype)).node().map(|node| node.dtype.to_string())
        };
        DType::ALL
            .map(|dtype| name(dtype).unwrap_or("-".to_owned()))
            .join(" ")
            .replace("complex", "c")
    }

    #[test]
    fn numbers_take_the_type_of_the_array() {
        assert_eq!(result_types(|a| a + true), "bool u8 u16 i32 i64 f32 f64 c64 c128");
        assert_eq!(result_types(|a| 1 + a), "i64 u8 u16 i32 i64 f32 f64 c64 c128");
        assert_eq!(result_types(|a| a * 0.5), "f64 f64 f64 f64 f64 f32 f64 c64 c128");
        assert_eq!(
            result_types(|a| a * Complex::<f64>::I),
            "c128 c128 c128 c128 c128 c64 c128 c64 c128"
        );
    }

    #[test]
    fn results_have_the_documented_types() {
        assert_eq!(result_types(|a| a - a), "- u8 u16 i32 i64 f32 f64 c64 c128");
        assert_eq!(result_types(|a| -a), "- u8 u16 i32 i64 f32 f64 c64 c128");
        assert_eq!(result_types(|a| a / 300), "f64 f64 f64 f64 f64 f32 f64 c64 c128");
        assert_eq!(result_types(|a| a.maximum(a)), "bool u8 u16 i32 i64 f32 f64 - -");
        assert_eq!(result_types(Array::abs), "bool u8 u16 i32 i64 f32 f64 f32 f64");
        assert_eq!(result_types(Array::sqrt), "f32 f32 f32 f64 f64 f32 f64 - -");
        assert_eq!(result_types(|a| a.sum() / a.len()), "f64 f64 f64 f64 f64 f32 f64 c64 c128");
        assert_eq!(result_types(Array::sum), "i64 i64 i64 i64 i64 f32 f64 c64 c128");
        assert_eq!(result_types(Array::norm), "f64 f64 f64 f64 f64 f32 f64 f32 f64");
    }

    #[test]
    fn the_first_mistake_is_the_error_of_the_whole() {
        let bytes = Array::placeholder(&[2], DType::U8);
        let error =
            ((&bytes + 256).sqrt() * Array::placeholder(&[3], DType::F32)).eval().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Type);
        assert_eq!(error.to_string(), "256 does not fit in u8; convert the array with astype");
    }
}
