//! The graph behind an expression, in the interpreter's own operations.

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::bytecode::{Class, Operation};
use super::snapshot::Snapshot;
use crate::DType;
use crate::device::timeline;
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
    /// The number of operations in its graph, where a shared one counts each time.
    pub weight: usize,
    /// Whether it reads memory that other code may write unseen.
    pub is_volatile: bool,
    /// Whether a node below it is a result.
    pub has_results: bool,
    /// That of the code which wrote it, if a profile was being recorded.
    pub label: Option<Arc<str>>,
    /// Whether it is, or was, the content of a deferred array.
    is_result: AtomicBool,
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
    pub statistic: Statistic,
}

/// What a reduction gives. All but the first take their values from memory, from one to
/// [`LAUNCH_LIMIT`](super::LAUNCH_LIMIT) of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Statistic {
    /// All values, joined by the operation.
    Total,
    /// The sum of real floats, over this.
    Mean { divisor: f64 },
    /// The sum of their squared distances from their mean, over this.
    Variance { divisor: f64 },
    /// The first place of the extreme, as an `i64`.
    Place,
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
        Arc::new(Self::of(shape, dtype, recipe))
    }

    fn of(shape: Shape, dtype: DType, recipe: Recipe) -> Self {
        let operands = || recipe.operands();
        let depth = operands().fold(0, |depth, operand| depth.max(operand.depth + 1));
        let weight = operands().fold(depth.min(1), |sum, it| it.weight.saturating_add(sum));
        let is_volatile = operands().any(|operand| operand.is_volatile);
        let has_results = operands().any(|operand| operand.has_results || operand.is_result());
        let (is_result, recipe) = (AtomicBool::new(false), Mutex::new(recipe));
        let label = timeline::label();
        Self { shape, dtype, depth, weight, is_volatile, has_results, label, is_result, recipe }
    }

    pub(crate) fn leaf(elements: Snapshot) -> Arc<Self> {
        Self::leaf_of(elements, false)
    }

    pub(super) fn leaf_of(elements: Snapshot, is_volatile: bool) -> Arc<Self> {
        let mut leaf = Self::of(elements.layout.shape, elements.dtype, Recipe::Array(elements));
        leaf.is_volatile = is_volatile;
        Arc::new(leaf)
    }

    /// The same bits as `dtype`, whose class must hold them, broadcast to `shape`.
    pub(crate) fn copied(self: Arc<Self>, shape: Shape, dtype: DType) -> Arc<Self> {
        Self::new(shape, dtype, Recipe::Apply(Operation::Copy, self, None))
    }

    /// A node with the same value, which will compute it into memory that no other node has.
    pub(super) fn into_result(self: Arc<Self>) -> Arc<Self> {
        let (shape, dtype) = (self.shape, self.dtype);
        let is_taken =
            Arc::strong_count(&self) > 1 || self.elements().is_some() || self.is_result();
        let result = if is_taken { self.copied(shape, dtype) } else { self };
        result.is_result.store(true, Ordering::Relaxed);
        result
    }

    pub(super) fn is_result(&self) -> bool {
        self.is_result.load(Ordering::Relaxed)
    }

    /// The size of its value.
    pub(crate) fn bytes(&self) -> usize {
        self.shape.count() * self.dtype.size()
    }

    /// Its value, if that lies in memory.
    pub(crate) fn elements(&self) -> Option<Snapshot> {
        if let Recipe::Array(elements) = &*lock(&self.recipe) {
            Some(elements.clone())
        } else {
            None
        }
    }

    /// It adds no reference to them.
    pub(super) fn for_each_operand(&self, visit: impl FnMut(&Arc<Self>)) {
        lock(&self.recipe).operands().for_each(visit);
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
