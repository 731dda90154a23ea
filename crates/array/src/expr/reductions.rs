//! Reductions, which take their input from the same pass that computes it.

use std::sync::Arc;

use super::conversion::{from_ordered, ordered};
use super::{Expr, array_and_expr_methods, typing};
use crate::engine::{self, Node, Operation, Recipe, Reduction, Statistic};
use crate::error::refuse;
use crate::layout::{AxisSet, Shape};
use crate::{Axes, DType};

/// Storing so many bytes takes less time than the launches that one pass over them saves.
const FEW_BYTES: usize = 1 << 20;

/// Values with the axes to reduce them along. [`Array::along`](crate::Array::along) makes one.
///
/// ```no_run
/// # use gpusetup_array::{Array, DType};
/// let image = Array::zeros([480, 640, 3], DType::F32)?;
/// let channel_means = image.along([0, 1]).mean().eval()?; // [3]
/// let shares = (&image / image.along(-1).keep_dims().sum()).eval()?; // [480, 640, 3]
/// # Ok::<(), gpusetup_array::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "name a reduction, such as `sum`"]
pub struct Along {
    pub(crate) values: Expr,
    pub(crate) axes: AxisSet,
    keeps_dims: bool,
}

array_and_expr_methods! {
    /// Picks the axes for a reduction: `a.along(0).sum()` is NumPy's `a.sum(axis=0)`.
    pub fn along(&self, axes: impl Axes) -> Along {
        let values = Expr::from(self);
        match values.node().and_then(|node| AxisSet::of(&node.shape, axes.list())) {
            Ok(axes) => Along { values, axes, keeps_dims: false },
            Err(error) => Along::all_axes(Expr(Err(error))),
        }
    }
}

/// Declares each reduction along axes, and the same one of all elements.
macro_rules! reductions {
    ($($(#[$doc:meta])* fn $name:ident(&$along:ident) $body:block)*) => {
        impl Along {$(
            $(#[$doc])*
            pub fn $name(&$along) -> Expr $body
        )*}

        array_and_expr_methods! {$(
            $(#[$doc])*
            ///
            /// This takes all elements; [`along`](Self::along) picks axes.
            pub fn $name(&self) -> Expr {
                Along::all_axes(self.into()).$name()
            }
        )*}
    };
}

reductions! {
    /// The sum. Unsigned integers are added as `u64`, and other integers and `bool` as `i64`.
    fn sum(&self) { self.total(Operation::Add) }

    /// The product. It has the type of the sum.
    fn prod(&self) { self.total(Operation::Multiply) }

    /// The smallest of real numbers. NaN wins, and having none is an error.
    fn min(&self) { self.extreme(Operation::Minimum) }

    /// The largest of real numbers. NaN wins, and having none is an error.
    fn max(&self) { self.extreme(Operation::Maximum) }

    /// The place of the first smallest element, or of the first NaN, counted in row-major order.
    fn argmin(&self) { self.place_of(Operation::Minimum) }

    /// The place of the first largest element, or of the first NaN, counted in row-major order.
    fn argmax(&self) { self.place_of(Operation::Maximum) }

    /// Whether any element is true or not zero.
    fn any(&self) { self.reduce(Operation::Maximum, &self.values.astype(DType::Bool)) }

    /// Whether every element is true or not zero.
    fn all(&self) { self.reduce(Operation::Minimum, &self.values.astype(DType::Bool)) }

    /// How many elements are true or not zero.
    fn count_nonzero(&self) { self.of(self.values.astype(DType::Bool)).sum() }

    /// The mean, which is `f64` for integers.
    fn mean(&self) {
        self.in_one_rounding(|wide| {
            let mean = |divisor| Statistic::Mean { divisor };
            wide.of_floats_in_one_pass(mean, 0.0, 0).unwrap_or_else(|| wide.sum_over(0.0))
        })
    }

    /// The largest of real numbers less the smallest.
    fn ptp(&self) { self.max() - self.min() }

    /// The variance: the mean of the squared distances from the mean.
    fn var(&self) { self.var_with(0.0) }

    /// The standard deviation, with NumPy's default of dividing by the number of elements.
    fn std(&self) { self.var().sqrt() }

    /// The Euclidean norm, like `numpy.linalg.norm`.
    fn norm(&self) {
        self.in_one_rounding(|wide| wide.of(wide.values.unary(Operation::AbsSquared)).sum().sqrt())
    }
}

impl Along {
    /// Keeps the reduced axes with a length of 1, so that the result broadcasts against the input.
    #[doc(alias = "keepdims")]
    pub fn keep_dims(self) -> Self {
        Self { keeps_dims: true, ..self }
    }

    /// The variance, divided by the number of elements less `correction`, which is NumPy's `ddof`.
    pub fn var_with(&self, correction: f64) -> Expr {
        self.in_one_rounding(|wide| {
            let variance = |divisor| Statistic::Variance { divisor };
            wide.of_floats_in_one_pass(variance, correction, FEW_BYTES).unwrap_or_else(|| {
                let distances = &wide.values - wide.clone().keep_dims().mean();
                wide.of(distances.unary(Operation::AbsSquared)).sum_over(correction)
            })
        })
    }

    /// The mean in which each element counts by its weight, and the sum of those weights. They
    /// broadcast to the shape of the values.
    pub fn average(&self, weights: impl Into<Expr>) -> [Expr; 2] {
        let weights = weights.into().spread(self.values.shape());
        let common = Expr::common_type(&[self.values.clone(), weights.clone()]);
        let weights = self.values.then(|_, own| Ok(weights.astype(common?.promote(own.inexact()))));
        let total = self.of(weights.clone()).sum();
        [self.of(&self.values * weights).sum() / &total, total]
    }

    /// The norm of vectors of any `order`, which may be 0 or infinite, like `numpy.linalg.norm`.
    pub fn norm_of_order(&self, order: f64) -> Expr {
        let sizes = self.of((&self.values * 1.0).abs());
        match order {
            2.0 => self.norm(),
            1.0 => sizes.sum(),
            0.0 => sizes.values.then(|_, dtype| Ok(sizes.count_nonzero().astype(dtype))),
            f64::INFINITY => sizes.max(),
            f64::NEG_INFINITY => sizes.min(),
            _ => {
                sizes.in_one_rounding(|wide| wide.of(wide.values.pow(order)).sum().pow(1.0 / order))
            }
        }
    }

    /// The sum over the number of elements less `correction`.
    fn sum_over(&self, correction: f64) -> Expr {
        self.values.then(|shape, dtype| {
            // The sum of narrower integers is exact in 64 bits, which a Jetson adds much faster.
            let dtype = if dtype.is_whole() && dtype.size() >= 4 { DType::F64 } else { dtype };
            Ok(self.of(self.values.astype(dtype)).sum() / self.count_less(correction, &shape))
        })
    }

    fn count_less(&self, correction: f64, shape: &Shape) -> f64 {
        (self.axes.count(shape) as f64 - correction).max(0.0)
    }

    /// A statistic that divides as `sum_over` does, if the values are real floats and as for `in_one_pass`.
    fn of_floats_in_one_pass(
        &self,
        statistic: fn(f64) -> Statistic,
        correction: f64,
        few_bytes: usize,
    ) -> Option<Expr> {
        let node = self.values.node().ok().filter(|node| node.dtype.kind() == 'f')?;
        let statistic = statistic(self.count_less(correction, &node.shape));
        self.in_one_pass(node, Operation::Add, statistic, few_bytes)
    }

    /// `None` if the values would have to be stored just for this, and have more than `few_bytes`.
    fn in_one_pass(
        &self,
        values: Arc<Node>,
        operation: Operation,
        statistic: Statistic,
        few_bytes: usize,
    ) -> Option<Expr> {
        let (shape, axes) = (values.shape, self.axes);
        let suits = (1..=engine::LAUNCH_LIMIT).contains(&shape.count())
            && (values.bytes() <= few_bytes || engine::lies_ready(&values, axes));
        let dtype = if statistic == Statistic::Place { DType::I64 } else { values.dtype };
        let recipe = Recipe::Reduce(Reduction { operation, axes, statistic }, values);
        suits.then(|| Expr::of(Ok(Node::new(self.result_shape(&shape), dtype, recipe))))
    }

    /// Has `reduce` work on `f32` in place of `f16`.
    pub(super) fn in_one_rounding(&self, reduce: impl FnOnce(&Self) -> Expr) -> Expr {
        self.values.then(|_, dtype| {
            let result = reduce(&self.of(self.values.astype(dtype.without_half())));
            Ok(if dtype == DType::F16 { result.astype(dtype) } else { result })
        })
    }

    pub(crate) fn all_axes(values: Expr) -> Self {
        Self { values, axes: AxisSet::ALL, keeps_dims: false }
    }

    /// The same axes of other values of the same shape.
    pub(crate) fn of(&self, values: Expr) -> Self {
        Self { values, ..*self }
    }

    pub(crate) fn result_shape(&self, shape: &Shape) -> Shape {
        if self.keeps_dims {
            self.axes.collapse(shape)
        } else {
            shape.pick(self.axes.others().within(shape))
        }
    }

    fn reduce(&self, operation: Operation, values: &Expr) -> Expr {
        values.map(|node| {
            let (shape, dtype) = (node.shape, node.dtype);
            let reduction = Reduction { operation, axes: self.axes, statistic: Statistic::Total };
            let recipe = match self.axes.count(&shape) {
                0 => Recipe::Constant(reduction.identity(dtype)),
                _ => Recipe::Reduce(reduction, node),
            };
            Ok(Node::new(self.result_shape(&shape), dtype, recipe))
        })
    }

    fn total(&self, operation: Operation) -> Expr {
        self.in_one_rounding(|Self { values, .. }| {
            values.then(|_, dtype| Ok(self.reduce(operation, &values.astype(dtype.of_totals()))))
        })
    }

    fn extreme(&self, operation: Operation) -> Expr {
        self.values.then(|shape, dtype| {
            if dtype.is_complex() {
                return Err(typing::undefined(operation, dtype));
            }
            if self.axes.count(&shape) == 0 {
                refuse!(
                    Shape,
                    "an empty axis of the shape {shape:?} has no smallest or largest element"
                );
            }
            let extreme = self.reduce(operation, &self.values.map(|node| Ok(ordered(node))));
            Ok(extreme.map(|node| Ok(from_ordered(node, dtype))))
        })
    }

    fn place_of(&self, operation: Operation) -> Expr {
        let real = self.values.node().ok().filter(|node| !node.dtype.is_complex());
        real.and_then(|node| {
            self.in_one_pass(ordered(node), operation, Statistic::Place, FEW_BYTES)
        })
        .unwrap_or_else(|| self.place_in_two_passes(operation))
    }

    /// One finds the extreme, and one the first place that has it. Neither stores the values.
    fn place_in_two_passes(&self, operation: Operation) -> Expr {
        self.values.then(|shape, dtype| {
            let mut is_it = self.values.equal(self.clone().keep_dims().extreme(operation));
            if !dtype.is_whole() {
                is_it |= self.values.is_nan();
            }
            let places = Expr::positions(self.axes.others().collapse(&shape));
            let places = is_it.if_else(places, self.axes.count(&shape));
            Ok(self.reduce(Operation::Minimum, &places).astype(DType::I64))
        })
    }
}
