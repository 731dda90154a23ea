//! The graph behind an expression, in the interpreter's own operations.

use std::mem;
use std::sync::{Arc, Mutex, PoisonError};

use crate::bytecode::Operation;
use crate::scalar::Bits;
use crate::shape::Shape;
use crate::{Array, DType};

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
    Array(Array),
    Constant(Bits),
    /// An elementwise operation, in the class of its first operand.
    Apply(Operation, Arc<Node>, Option<Arc<Node>>),
    Sum(Arc<Node>),
}

impl Node {
    pub(crate) fn new(shape: Shape, dtype: DType, recipe: Recipe) -> Arc<Self> {
        let depth = recipe.operands().map(|operand| operand.depth + 1).max().unwrap_or(0);
        Arc::new(Self { shape, dtype, depth, recipe: Mutex::new(recipe) })
    }

    pub(crate) fn recipe(&self) -> Recipe {
        self.recipe.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn remember(&self, result: Array) {
        *self.recipe.lock().unwrap_or_else(PoisonError::into_inner) = Recipe::Array(result);
    }

    fn detach_operands(&mut self, into: &mut Vec<Arc<Self>>) {
        let recipe = self.recipe.get_mut().unwrap_or_else(PoisonError::into_inner);
        into.extend(mem::replace(recipe, Recipe::Constant([0; 4])).operands().cloned());
    }
}

impl Recipe {
    fn operands(&self) -> impl Iterator<Item = &Arc<Node>> {
        let operands = match self {
            Self::Array(_) | Self::Constant(_) => [None, None],
            Self::Apply(_, left, right) => [Some(left), right.as_ref()],
            Self::Sum(operand) => [Some(operand), None],
        };
        operands.into_iter().flatten()
    }
}

/// A loop, because a long chain would overflow the stack in the recursive default.
impl Drop for Node {
    fn drop(&mut self) {
        let mut pending = Vec::new();
        self.detach_operands(&mut pending);
        while let Some(node) = pending.pop() {
            if let Some(mut node) = Arc::into_inner(node) {
                node.detach_operands(&mut pending);
            }
        }
    }
}
