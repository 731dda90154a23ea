//! Sorting, and searching what is sorted.
#![expect(unsafe_code, reason = "launches kernels")]

use std::slice;

use crate::device::kernel::{Embedded, THREADS, embedded};
use crate::device::watchdog::SECTOR;
use crate::engine::Snapshot;
use crate::error::refuse;
use crate::expr::array_and_expr_methods;
use crate::{Array, DType, Expr, Gpu, Result};

/// The keys that one thread sorts by itself, and one block.
const EACH: usize = 15;
const TILE: usize = EACH * THREADS;
/// The cost of sorting a tile, for each of its keys. A merge costs less.
const KEY_COST: usize = 4 * SECTOR;

/// Each for keys of 32 and of 64 bits.
static SORT_TILES: [Embedded; 2] =
    [embedded!(SORTING, c"sort_tiles_i32"), embedded!(SORTING, c"sort_tiles_i64")];
static MERGE: [Embedded; 2] = [embedded!(SORTING, c"merge_i32"), embedded!(SORTING, c"merge_i64")];
static SEARCH: [Embedded; 2] =
    [embedded!(SORTING, c"search_i32"), embedded!(SORTING, c"search_i64")];

/// The direction of a sort. NaN counts as the largest value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// The smallest comes first.
    Ascending,
    /// The largest comes first.
    Descending,
}

/// The side of equal values on which a search ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// At the first of them.
    Left,
    /// After the last.
    Right,
}

array_and_expr_methods! {
    /// A copy that is sorted along an axis, or with `None` of all elements in a row. Equal values keep
    /// their order. Complex numbers go by their real parts, and then by their imaginary ones.
    ///
    /// # Errors
    ///
    /// If there is no such axis, it has 2^31 elements or more, or the GPU is full.
    pub fn sort(&self, axis: impl Into<Option<isize>>, order: Order) -> Result<Array> {
        along_rows(&self.into(), axis.into(), |rows| {
            rows.take_sound(sorting_places(slice::from_ref(rows), order)?, rows.shape().len() - 1)
        })
    }

    /// The indices, as `i64`, that would [`sort`](Self::sort) it.
    ///
    /// # Errors
    ///
    /// As for [`sort`](Self::sort).
    pub fn argsort(&self, axis: impl Into<Option<isize>>, order: Order) -> Result<Array> {
        along_rows(&self.into(), axis.into(), |rows| sorting_places(slice::from_ref(rows), order)?.astype(DType::I64).eval())
    }

    /// Indices that put the elements with these ranks in their sorted places along an axis, with no larger
    /// one before them and no smaller one after. A negative rank counts from the end.
    ///
    /// # Errors
    ///
    /// If a rank is out of range, and as for [`sort`](Self::sort).
    pub fn argpartition(&self, ranks: &[isize], axis: impl Into<Option<isize>>) -> Result<Array> {
        let (values, axis) = (Expr::from(self), axis.into());
        check_ranks(&values, ranks, axis).and_then(|()| values.argsort(axis, Order::Ascending))
    }

    /// A copy with its elements in that order.
    ///
    /// # Errors
    ///
    /// As for [`argpartition`](Self::argpartition).
    pub fn partition(&self, ranks: &[isize], axis: impl Into<Option<isize>>) -> Result<Array> {
        let (values, axis) = (Expr::from(self), axis.into());
        check_ranks(&values, ranks, axis).and_then(|()| values.sort(axis, Order::Ascending))
    }

    /// The index, as `i64`, at which each of `values` would go into this sorted vector.
    ///
    /// # Errors
    ///
    /// If this does not have one axis, either is complex, or the GPU is full.
    #[doc(alias = "searchsorted")]
    pub fn search_sorted(&self, values: impl Into<Expr>, side: Side) -> Result<Array> {
        search(self.into(), values.into(), side)
    }
}

impl Array {
    /// The indices that sort along an axis by the last of `keys`, then by the one before it, and so on.
    ///
    /// # Errors
    ///
    /// If there are no keys or they differ in shape, and as for [`sort`](Self::sort).
    pub fn lexsort(keys: &[Self], axis: isize) -> Result<Self> {
        let Some(first) =
            keys.first().filter(|first| keys.iter().all(|it| it.shape() == first.shape()))
        else {
            refuse!(
                Shape,
                "lexsort takes at least one array of keys, and all of one shape, unlike {keys:?}"
            );
        };
        let rows = keys.iter().map(|keys| keys.swap_axes(axis, -1)).collect::<Result<Vec<_>>>()?;
        along_rows(&first.into(), Some(axis), |_| {
            sorting_places(&rows, Order::Ascending)?.astype(DType::I64).eval()
        })
    }
}

fn check_ranks(values: &Expr, ranks: &[isize], axis: Option<isize>) -> Result<()> {
    let (shape, axis) = values.node()?.shape.axis_or_flat(axis)?;
    let length = shape[axis].cast_signed();
    match ranks.iter().find(|rank| length > 0 && !(-length..length).contains(rank)) {
        Some(rank) => refuse!(Value, "{length} elements have none with the rank {rank}"),
        None => Ok(()),
    }
}

/// Gives `work` the values with that axis last.
fn along_rows(
    values: &Expr,
    axis: Option<isize>,
    work: impl FnOnce(&Array) -> Result<Array>,
) -> Result<Array> {
    let (shape, axis) = values.node()?.shape.axis_or_flat(axis)?;
    if i32::try_from(shape[axis]).is_err() {
        refuse!(Shape, "axis {axis} of the shape {shape:?} is too long to sort");
    }
    let rows = values.viewable()?.reshape(&*shape)?.swap_axes(axis.cast_signed(), -1)?;
    Expr::from(work(&rows)?.swap_axes(axis.cast_signed(), -1)?).readable()
}

/// The place in its row that each element of the sorted rows comes from. The last of `all` counts most.
fn sorting_places(all: &[Array], order: Order) -> Result<Array> {
    let (last, mut places) = (all[0].shape().len() - 1, None::<Array>);
    for keys in
        all.iter().map(|rows| Expr::from(rows).sorting_keys()).collect::<Result<Vec<_>>>()?.concat()
    {
        let keys = if order == Order::Descending { !keys } else { keys };
        places = Some(match places {
            None => sort_keys(keys.dense()?)?,
            Some(so_far) => {
                let keys = keys.readable()?.take_sound(&so_far, last)?.snapshot()?;
                so_far.take_sound(sort_keys(keys)?, last)?
            }
        });
    }
    places.map_or_else(|| all[0].copy(), Ok)
}

fn sort_keys(unsorted: Snapshot) -> Result<Array> {
    let (shape, dtype, budget) = (unsorted.layout.shape, unsorted.dtype, Gpu::get()?.budget);
    let room = || {
        Ok([Snapshot::uninitialised(shape, dtype)?, Snapshot::uninitialised(shape, DType::I32)?])
    };
    let (mut sorted, length, kind) = (room()?, shape[shape.len() - 1].max(1), dtype.size() / 8);
    let rows = shape.count() / length;
    let teams = THREADS / length.div_ceil(EACH).next_power_of_two().min(THREADS);
    let blocks = rows.div_ceil(teams) * length.div_ceil(TILE);
    let launches = || budget.launches(blocks, TILE * KEY_COST);
    for part in launches() {
        let addresses = [&unsorted, &sorted[0], &sorted[1]].map(Snapshot::address);
        // SAFETY: the kernel takes these values, and three dense arrays of so many rows of this length.
        unsafe {
            SORT_TILES[kind].launch(part.len(), &addresses, &[rows, length, part.start, teams])
        }?;
    }
    drop(unsorted);
    let mut width = TILE;
    while width < length {
        let merged = room()?;
        let addresses = [&sorted[0], &sorted[1], &merged[0], &merged[1]].map(Snapshot::address);
        for part in launches() {
            // SAFETY: as above, with four arrays.
            unsafe {
                MERGE[kind].launch(part.len(), &addresses, &[rows, length, part.start, width])
            }?;
        }
        (sorted, width) = (merged, 2 * width);
    }
    let [_, places] = sorted;
    Ok(Array::of(places))
}

/// Each step of a search may read a sector of memory.
fn search_cost(length: usize) -> usize {
    (length.max(1).ilog2() as usize + 4) * SECTOR
}

fn search(sorted: Expr, values: Expr, side: Side) -> Result<Array> {
    let &[length] = sorted.shape()? else {
        refuse!(
            Shape,
            "a search needs a sorted array of one axis, not of the shape {:?}",
            sorted.shape()?
        );
    };
    let dtype = sorted.dtype()?.promote(values.dtype()?);
    let keys = |values: Expr| match &values.astype(dtype).sorting_keys()?[..] {
        [keys] => keys.dense(),
        _ => refuse!(Type, "a search does not take {dtype}; search its `real` or `abs`"),
    };
    let (sorted, values) = (keys(sorted)?, keys(values)?);
    let places = Snapshot::uninitialised(values.layout.shape, DType::I64)?;
    for part in Gpu::get()?.budget.launches(values.layout.shape.count(), search_cost(length)) {
        let addresses =
            [sorted.address(), values.address_of(part.start), places.address_of(part.start)];
        let sizes = [length, part.len(), usize::from(side == Side::Right)];
        // SAFETY: the kernel takes these values, and dense arrays of these lengths.
        unsafe {
            SEARCH[sorted.dtype.size() / 8].launch(part.len().div_ceil(THREADS), &addresses, &sizes)
        }?;
    }
    Ok(Array::of(places))
}
