//! NumPy's rules for types, spelled out as nodes of the graph.

use std::sync::Arc;

use crate::bytecode::{Class, Operation};
use crate::dtype::Family;
use crate::graph::{Node, Recipe};
use crate::scalar::bits;
use crate::shape::Shape;
use crate::{DType, Error, ErrorKind, Result};

fn apply(operation: Operation, operand: Arc<Node>, dtype: DType) -> Arc<Node> {
    Node::new(operand.shape, dtype, Recipe::Apply(operation, operand, None))
}

/// The interpreter computes u8 and u16 in 32 bits, so their results are cut back to size.
fn wrap(node: Arc<Node>, dtype: DType) -> Arc<Node> {
    let mask = match dtype {
        DType::U8 => 0xff,
        DType::U16 => 0xffff,
        _ => return node,
    };
    let mask = Node::new(Shape::default(), DType::I32, Recipe::Constant(bits(mask)));
    Node::new(node.shape, dtype, Recipe::Apply(Operation::And, node, Some(mask)))
}

fn undefined(operation: Operation, dtype: DType) -> Error {
    let name = format!("{operation:?}").to_lowercase();
    Error::new(
        ErrorKind::Type,
        format!("{name} does not take {dtype}; convert the array with astype"),
    )
}

pub(crate) fn cast(node: Arc<Node>, to: DType) -> Arc<Node> {
    let from = node.dtype;
    let conversion = match Class::of(to.real()) {
        Class::I32 => Operation::ToI32,
        Class::I64 => Operation::ToI64,
        Class::F32 | Class::C64 => Operation::ToF32,
        Class::F64 | Class::C128 => Operation::ToF64,
    };
    match (from.family(), to.family()) {
        _ if from == to => node,
        (_, Family::Bool) => apply(Operation::NonZero, node, to),
        (Family::Complex, Family::Complex) => apply(conversion, node, to),
        // The real part comes first in a lane, so taking it costs nothing.
        (Family::Complex, _) => cast(apply(Operation::Copy, node, from.real()), to),
        (_, Family::Complex) => apply(Operation::ToComplex, cast(node, to.real()), to),
        _ if Class::of(from) != Class::of(to) => wrap(apply(conversion, node, to), to),
        _ if from.size() > to.size() => wrap(node, to),
        _ => apply(Operation::Copy, node, to),
    }
}

/// The type in which an operation runs, given the common type of its operands.
pub(crate) fn working_type(operation: Operation, common: DType) -> DType {
    let is_whole = common.family() <= Family::Integer;
    if is_whole && matches!(operation, Operation::Divide | Operation::AbsSquared) {
        DType::F64
    } else {
        common
    }
}

/// Both operands have the working type.
pub(crate) fn binary(operation: Operation, left: Arc<Node>, right: Arc<Node>) -> Result<Arc<Node>> {
    use Operation::{Add, Maximum, Minimum, Multiply, Subtract};

    let (shape, dtype) = (left.shape.broadcast(&right.shape)?, left.dtype);
    let operation = match (operation, dtype.family()) {
        (Subtract, Family::Bool) | (Minimum | Maximum, Family::Complex) => {
            return Err(undefined(operation, dtype));
        }
        (Add, Family::Bool) => Maximum,
        _ => operation,
    };
    let node = Node::new(shape, dtype, Recipe::Apply(operation, left, Some(right)));
    Ok(if matches!(operation, Add | Subtract | Multiply) { wrap(node, dtype) } else { node })
}

pub(crate) fn negate(node: Arc<Node>) -> Result<Arc<Node>> {
    match node.dtype {
        DType::Bool => Err(undefined(Operation::Negate, DType::Bool)),
        dtype => Ok(wrap(apply(Operation::Negate, node, dtype), dtype)),
    }
}

/// `Abs` or `AbsSquared`, whose results are real.
pub(crate) fn magnitude(operation: Operation, node: Arc<Node>) -> Arc<Node> {
    let dtype = working_type(operation, node.dtype);
    apply(operation, cast(node, dtype), dtype.real())
}

/// A function such as `Sqrt`, which takes integers as the narrowest float that holds them.
pub(crate) fn real_function(operation: Operation, node: Arc<Node>) -> Result<Arc<Node>> {
    match node.dtype.promote(DType::F32) {
        dtype if dtype.family() == Family::Complex => Err(undefined(operation, dtype)),
        dtype => Ok(apply(operation, cast(node, dtype), dtype)),
    }
}

pub(crate) fn sum(node: Arc<Node>) -> Arc<Node> {
    let dtype = if node.dtype.family() <= Family::Integer { DType::I64 } else { node.dtype };
    Node::new(Shape::default(), dtype, Recipe::Sum(cast(node, dtype)))
}
