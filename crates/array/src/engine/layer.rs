//! The terms of a reduction along a short axis, each as a view of the inputs.

use super::graph::{Reduction, Statistic};
use crate::layout::{Layout, Shape};

/// Every array among the values takes as many of a launch's inputs.
const MOST: usize = 4;

/// The elements at one place along an axis.
#[derive(Clone, Copy)]
pub(super) struct Layer {
    /// The number of axes after it, which is the same in every array that broadcasts to the values.
    later_axes: usize,
    place: usize,
    keeps_axis: bool,
}

impl Layer {
    /// Those of a reduction of `values` to `results`, if it only joins a few of them.
    pub(super) fn all(
        reduction: Reduction,
        values: &Shape,
        results: &Shape,
    ) -> Option<impl Iterator<Item = Self> + use<>> {
        let mut axes = reduction.axes.within(values);
        let axis = axes.next().filter(|_| axes.next().is_none())?;
        let (later_axes, keeps_axis) = (values.len() - 1 - axis, results.len() == values.len());
        let suits = reduction.statistic == Statistic::Total && (2..=MOST).contains(&values[axis]);
        suits.then_some((0..values[axis]).map(move |place| Self { later_axes, place, keeps_axis }))
    }

    /// Its part of an array, which then broadcasts to the results.
    pub(super) fn of(self, Layout { shape, mut strides, offset }: Layout) -> Layout {
        let Some(axis) = shape.len().checked_sub(self.later_axes + 1) else {
            return Layout { shape, strides, offset };
        };
        let place = self.place.min(shape[axis] - 1).cast_signed();
        let offset = offset.wrapping_add_signed(place * strides[axis]);
        strides[axis] = 0;
        if self.keeps_axis {
            return Layout { shape: shape.with_one(axis), strides, offset };
        }
        strides[axis..].rotate_left(1);
        Layout {
            shape: shape.pick((0..shape.len()).filter(|&other| other != axis)),
            strides,
            offset,
        }
    }
}
