//! The operators, with NumPy's meaning: `/` always gives floats, the result of `%` has the sign of
//! the divisor, and `&`, `|`, `^` and `!` are logical on `bool` and bitwise on integers.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub};

use super::{Expr, typing};
use crate::Array;
use crate::engine::Operation;

/// On the left, only one integer and one float type are taken: with more, Rust could not infer the
/// type of a literal in `(2.0 * &a).eval()`.
macro_rules! operators {
    ($($operand:ty),*) => {$(
        operators!(@binary $operand:
            Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Remainder,
            BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor,
            Shl shl ShiftLeft, Shr shr ShiftRight
        );

        impl Neg for $operand {
            type Output = Expr;

            fn neg(self) -> Expr {
                Expr::from(self).unary(Operation::Negate)
            }
        }

        impl Not for $operand {
            type Output = Expr;

            fn not(self) -> Expr {
                Expr::from(self).map(typing::invert)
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
