//! The operators and methods that arrays and expressions share.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::bytecode::Operation;
use crate::{Array, DType, Expr, typing};

macro_rules! methods {
    ($($receiver:ty),*) => {$(
        impl $receiver {
            /// Converts to another type, as NumPy does: integers wrap, floats round toward zero,
            /// and a complex number loses its imaginary part. A float beyond the range of an
            /// integer type gives some value of that type.
            pub fn astype(&self, dtype: DType) -> Expr {
                Expr::from(self).map(|node| Ok(typing::cast(node, dtype)))
            }

            /// The absolute value, or for complex numbers the magnitude.
            pub fn abs(&self) -> Expr {
                Expr::from(self).map(|node| Ok(typing::magnitude(Operation::Abs, node)))
            }

            /// The square root of real numbers.
            pub fn sqrt(&self) -> Expr {
                real_function(Operation::Sqrt, &self.into())
            }

            /// `e` to the power of real numbers.
            pub fn exp(&self) -> Expr {
                real_function(Operation::Exp, &self.into())
            }

            /// The natural logarithm of real numbers.
            pub fn log(&self) -> Expr {
                real_function(Operation::Log, &self.into())
            }

            /// The sine of real numbers, in radians.
            pub fn sin(&self) -> Expr {
                real_function(Operation::Sin, &self.into())
            }

            /// The cosine of real numbers, in radians.
            pub fn cos(&self) -> Expr {
                real_function(Operation::Cos, &self.into())
            }

            /// The smaller of each pair of real numbers. NaN wins.
            pub fn minimum(&self, other: impl Into<Expr>) -> Expr {
                Expr::from(self).combine(Operation::Minimum, other.into())
            }

            /// The larger of each pair of real numbers. NaN wins.
            pub fn maximum(&self, other: impl Into<Expr>) -> Expr {
                Expr::from(self).combine(Operation::Maximum, other.into())
            }

            /// Limits real numbers to the range from `low` to `high`. NaN stays.
            pub fn clip(&self, low: impl Into<Expr>, high: impl Into<Expr>) -> Expr {
                self.maximum(low).minimum(high)
            }

            /// The sum of all elements. Integers and `bool` are added as `i64`.
            pub fn sum(&self) -> Expr {
                Expr::from(self).map(|node| Ok(typing::sum(node)))
            }

            /// The Euclidean norm of all elements, like `numpy.linalg.norm`.
            pub fn norm(&self) -> Expr {
                let squares = |node| Ok(typing::magnitude(Operation::AbsSquared, node));
                Expr::from(self).map(squares).sum().sqrt()
            }
        }
    )*};
}
methods!(Array, Expr);

fn real_function(operation: Operation, operand: &Expr) -> Expr {
    operand.map(|node| typing::real_function(operation, node))
}

/// On the left, only one integer and one float type are taken: with more, Rust could not infer the
/// type of a literal in `(2.0 * &a).eval()`.
macro_rules! operators {
    ($($operand:ty),*) => {$(
        operators!(@binary $operand: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);

        impl Neg for $operand {
            type Output = Expr;

            fn neg(self) -> Expr {
                Expr::from(self).map(typing::negate)
            }
        }
    )*};
    (@binary $operand:ty: $($trait:ident $method:ident $operation:ident),*) => {$(
        impl<Right: Into<Expr>> $trait<Right> for $operand {
            type Output = Expr;

            fn $method(self, right: Right) -> Expr {
                Expr::from(self).combine(Operation::$operation, right.into())
            }
        }

        operators!(@left i64, $operand: $trait $method);
        operators!(@left f64, $operand: $trait $method);
    )*};
    (@left $number:ty, $operand:ty: $trait:ident $method:ident) => {
        impl $trait<$operand> for $number {
            type Output = Expr;

            fn $method(self, right: $operand) -> Expr {
                Expr::from(self).$method(right)
            }
        }
    };
}
operators!(Array, &Array, Expr, &Expr);
