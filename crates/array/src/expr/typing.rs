//! NumPy's rules for types, spelled out as nodes of the graph.

use std::sync::Arc;

use crate::dtype::Family;
use crate::engine::{Class, Node, Operation, Recipe};
use crate::error::failure;
use crate::layout::Shape;
use crate::scalar::{Bits, bits};
use crate::{DType, Error, Result};

pub(super) fn constant(dtype: DType, value: Bits) -> Arc<Node> {
    Node::new(Shape::default(), dtype, Recipe::Constant(value))
}

fn join(
    operation: Operation,
    left: Arc<Node>,
    right: Arc<Node>,
    dtype: DType,
) -> Result<Arc<Node>> {
    let shape = left.shape.broadcast(&right.shape)?;
    Ok(Node::new(shape, dtype, Recipe::Apply(operation, left, Some(right))))
}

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
    let mask = constant(DType::I32, bits(mask));
    Node::new(node.shape, dtype, Recipe::Apply(Operation::And, node, Some(mask)))
}

pub(super) fn undefined(operation: Operation, dtype: DType) -> Error {
    let name = match operation {
        Operation::Less | Operation::LessEqual => "a comparison of size".to_owned(),
        Operation::And | Operation::Or | Operation::Xor => "a bitwise operator".to_owned(),
        Operation::ShiftLeft | Operation::ShiftRight => "a shift".to_owned(),
        Operation::FloorDivide => "floor_divide".to_owned(),
        _ => format!("{operation:?}").to_lowercase(),
    };
    failure!(Type, "{name} does not take {dtype}; convert the array with astype")
}

pub(super) fn cast(node: Arc<Node>, to: DType) -> Arc<Node> {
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
        (_, Family::Complex) => {
            let (shape, zero) = (node.shape, constant(to.real(), Bits::default()));
            let real = cast(node, to.real());
            Node::new(shape, to, Recipe::Apply(Operation::ToComplex, real, Some(zero)))
        }
        _ if Class::of(from) != Class::of(to) => wrap(apply(conversion, node, to), to),
        _ if from.size() > to.size() => wrap(node, to),
        _ => apply(Operation::Copy, node, to),
    }
}

/// The type in which an operation runs, given the common type of its operands.
pub(super) fn working_type(operation: Operation, common: DType) -> DType {
    use Operation as Op;
    match operation {
        Op::Divide | Op::AbsSquared if common.is_whole() => DType::F64,
        // NumPy's is i8.
        Op::FloorDivide | Op::Remainder | Op::Power | Op::ShiftLeft | Op::ShiftRight => {
            common.promote(DType::U8)
        }
        // The narrowest float that holds it. For bool and u8, NumPy's is f16.
        Op::Hypot | Op::Arctan2 | Op::ToComplex => common.promote(DType::F32),
        _ if operation.is_elementary_function() => common.promote(DType::F32),
        _ => common,
    }
}

/// Whether an operation is defined for its working type.
fn takes(operation: Operation, dtype: DType) -> bool {
    use Operation as Op;
    match operation {
        Op::And | Op::Or | Op::Xor | Op::ShiftLeft | Op::ShiftRight => dtype.is_whole(),
        Op::Subtract | Op::Negate | Op::Sign => dtype != DType::Bool,
        Op::Minimum
        | Op::Maximum
        | Op::Less
        | Op::LessEqual
        | Op::FloorDivide
        | Op::Remainder
        | Op::Log2
        | Op::Log10
        | Op::Arcsin
        | Op::Arccos
        | Op::Arctan
        | Op::Arctan2
        | Op::Hypot
        | Op::Floor
        | Op::Ceil
        | Op::Trunc
        | Op::ToComplex => !dtype.is_complex(),
        _ => true,
    }
}

/// Both operands have the working type.
pub(super) fn binary(operation: Operation, left: Arc<Node>, right: Arc<Node>) -> Result<Arc<Node>> {
    use Operation as Op;
    let dtype = left.dtype;
    match operation {
        _ if !takes(operation, dtype) => Err(undefined(operation, dtype)),
        _ if operation.is_comparison() => join(operation, left, right, DType::Bool),
        Op::ToComplex => join(operation, left, right, dtype.promote(DType::Complex64)),
        Op::Multiply if dtype.family() == Family::Float && Arc::ptr_eq(&left, &right) => {
            unary(Op::AbsSquared, left)
        }
        Op::Add if dtype == DType::Bool => join(Op::Or, left, right, dtype),
        Op::Add | Op::Subtract | Op::Multiply | Op::Power | Op::ShiftLeft => {
            Ok(wrap(join(operation, left, right, dtype)?, dtype))
        }
        _ => join(operation, left, right, dtype),
    }
}

pub(super) fn unary(operation: Operation, node: Arc<Node>) -> Result<Arc<Node>> {
    use Operation as Op;
    let dtype = working_type(operation, node.dtype);
    let node = cast(node, dtype);
    Ok(match operation {
        _ if !takes(operation, dtype) => return Err(undefined(operation, dtype)),
        Op::Floor | Op::Ceil | Op::Round | Op::Trunc if dtype.is_whole() => node,
        Op::Conj if !dtype.is_complex() => node,
        Op::Imag if !dtype.is_complex() => {
            Node::new(node.shape, dtype, Recipe::Constant(Bits::default()))
        }
        Op::Abs | Op::AbsSquared | Op::Imag => apply(operation, node, dtype.real()),
        Op::Negate => wrap(apply(operation, node, dtype), dtype),
        _ => apply(operation, node, dtype),
    })
}

/// Flips every bit of an integer, or the one of a `bool`.
pub(super) fn invert(node: Arc<Node>) -> Result<Arc<Node>> {
    let ones = match node.dtype {
        DType::Bool => bits(true),
        DType::U8 => bits(u8::MAX),
        DType::U16 => bits(u16::MAX),
        _ => bits(-1_i64),
    };
    let ones = constant(node.dtype, ones);
    binary(Operation::Xor, node, ones)
}

/// Both choices have the same type.
pub(super) fn choose(condition: Arc<Node>, [yes, no]: [Arc<Node>; 2]) -> Result<Arc<Node>> {
    let shape = condition.shape.broadcast(&yes.shape)?.broadcast(&no.shape)?;
    Ok(Node::new(shape, yes.dtype, Recipe::Choose([cast(condition, DType::Bool), yes, no])))
}
