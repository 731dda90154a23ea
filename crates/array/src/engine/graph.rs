//! The graph behind an expression, in the interpreter's own operations.

use std::mem;
use std::sync::{Arc, Mutex, PoisonError};

use super::bytecode::{Class, Operation};
use super::snapshot::Snapshot;
use crate::DType;
use crate::layout::{AxisSet, Shape};
use crate::scalar::{Bits, bits};
use crate::sync::lock;

/// A graph that is less deep than this may be dropped by recursion.
const SAFE_DEPTH: usize = 32;

pub(crate) struct Node {
    pub shape: Shape,
    pub dtype: DType,
    /// The length of the longest path to a leaf.
    pub depth: usize,
    /// Replaced by the result if the node has to be computed on its own, which frees its inputs.
    recipe: Mutex<Recipe>,
}

#[derive(Clone)]
pub(crate) enum Recipe {
    Array(Snapshot),
    Constant(Bits),
    /// The number of each element, in row-major order.
    Position,
    /// An elementwise operation, in the class of its first operand.
    Apply(Operation, Arc<Node>, Option<Arc<Node>>),
    /// By the first, which is `bool`, the second or else the third.
    Choose([Arc<Node>; 3]),
    Reduce(Reduction, Arc<Node>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reduction {
    /// `Add`, `Multiply`, `Minimum` or `Maximum`.
    pub operation: Operation,
    pub axes: AxisSet,
}

impl Reduction {
    /// The value that changes no total.
    pub(crate) fn identity(self, dtype: DType) -> Bits {
        let pick = |[one, highest, lowest]: [Bits; 3]| match self.operation {
            Operation::Multiply => one,
            Operation::Minimum => highest,
            Operation::Maximum => lowest,
            _ => Bits::default(),
        };
        pick(match Class::of(dtype.real()) {
            _ if dtype == DType::Bool => [true, true, false].map(bits),
            Class::I32 => [1, i32::MAX, i32::MIN].map(bits),
            Class::I64 => [1, i64::MAX, i64::MIN].map(bits),
            Class::F32 | Class::C64 => [1.0, f32::INFINITY, f32::NEG_INFINITY].map(bits),
            Class::F64 | Class::C128 => [1.0, f64::INFINITY, f64::NEG_INFINITY].map(bits),
        })
    }
}

impl Node {
    pub(crate) fn new(shape: Shape, dtype: DType, recipe: Recipe) -> Arc<Self> {
        let depth = recipe.operands().fold(0, |depth, operand| depth.max(operand.depth + 1));
        Arc::new(Self { shape, dtype, depth, recipe: Mutex::new(recipe) })
    }

    pub(crate) fn leaf(elements: Snapshot) -> Arc<Self> {
        Self::new(elements.layout.shape, elements.dtype, Recipe::Array(elements))
    }

    /// What a launch that computes this node evaluates at each element, and how it reduces that.
    pub(super) fn source(self: &Arc<Self>) -> (Arc<Self>, Option<Reduction>) {
        match &*lock(&self.recipe) {
            Recipe::Reduce(reduction, operand) => (Arc::clone(operand), Some(*reduction)),
            _ => (Arc::clone(self), None),
        }
    }

    pub(super) fn recipe(&self) -> Recipe {
        lock(&self.recipe).clone()
    }

    pub(super) fn remember(&self, result: Snapshot) {
        *lock(&self.recipe) = Recipe::Array(result);
    }

    fn detach_operands(&mut self, into: &mut Vec<Arc<Self>>) {
        let recipe = self.recipe.get_mut().unwrap_or_else(PoisonError::into_inner);
        into.extend(mem::replace(recipe, Recipe::Position).operands().cloned());
    }
}

impl Recipe {
    fn operands(&self) -> impl Iterator<Item = &Arc<Node>> {
        let operands = match self {
            Self::Array(_) | Self::Constant(_) | Self::Position => [None; 3],
            Self::Apply(_, left, right) => [Some(left), right.as_ref(), None],
            Self::Choose(operands) => operands.each_ref().map(Some),
            Self::Reduce(_, operand) => [Some(operand), None, None],
        };
        operands.into_iter().flatten()
    }
}

/// A loop, because a long chain would overflow the stack in the recursive default.
impl Drop for Node {
    fn drop(&mut self) {
        if self.depth < SAFE_DEPTH {
            return;
        }
        let mut pending = Vec::new();
        self.detach_operands(&mut pending);
        while let Some(node) = pending.pop() {
            if let Some(mut node) = Arc::into_inner(node) {
                node.detach_operands(&mut pending);
            }
        }
    }
}
