//! Counts by index, and histograms of points with several coordinates or with weights.

use super::histogram::{SHARED_BINS, check_bins, check_rising, even_edges_of, narrowed};
use crate::error::refuse;
use crate::expr::array_and_expr_methods;
use crate::layout::Shape;
use crate::{Array, DType, Expr, Result, Side, s};

/// The bins along one axis of a histogram.
#[derive(Clone, Debug, PartialEq)]
pub enum Bins {
    /// So many of equal width, which span a range, or with `None` the smallest to the largest value.
    Even(usize, Option<(f64, f64)>),
    /// One between each pair of these edges.
    Between(Vec<f64>),
}

array_and_expr_methods! {
    /// How often each integer from 0 to the largest is in this vector, or the sum of its weights as `f64`.
    /// The result has at least `min_length` elements. It waits for the GPU to learn the largest, unless
    /// they are `u8` and that length is 256 or more.
    ///
    /// # Errors
    ///
    /// If this is no vector of integers, one is negative, the weights have another shape, or the GPU is full.
    pub fn bincount(&self, weights: Option<Expr>, min_length: usize) -> Result<Array> {
        bincount(&self.into(), weights, min_length)
    }

    /// The bin between rising or falling `edges` that each value lies in, where 0 is before the first. With
    /// `Side::Right`, a bin includes its upper edge. It waits for the GPU, to learn their direction.
    ///
    /// # Errors
    ///
    /// If the edges both rise and fall, and as for [`search_sorted`](Self::search_sorted).
    pub fn digitize(&self, edges: impl Into<Expr>, closed: Side) -> Result<Array> {
        let (edges, side) = (edges.into().viewable()?, if closed == Side::Left { Side::Right } else { Side::Left });
        let (earlier, later) = (edges.slice(s![..-1])?, edges.slice(s![1..])?);
        if !later.less(&earlier).any().item::<bool>()? {
            return edges.search_sorted(self, side);
        }
        if later.greater(earlier).any().item()? {
            refuse!(Value, "the edges of bins must only rise or only fall");
        }
        (Expr::from(edges.len()) - edges.flip(0)?.search_sorted(self, side)?).eval()
    }
}

impl Array {
    /// A histogram with an axis for each coordinate of some points, and the edges along each. It has their
    /// counts as `i64`, or else the sums of their weights, in 64 bits. Points outside are not counted.
    ///
    /// # Errors
    ///
    /// If the coordinates and the weights differ in shape, and as for [`histogram`](Self::histogram).
    #[doc(alias = "histogram2d", alias = "histogramdd")]
    pub fn histogram_of(
        coordinates: &[(Expr, Bins)],
        weights: Option<Expr>,
    ) -> Result<(Self, Vec<Vec<f64>>)> {
        let Some((first, _)) = coordinates.first() else {
            refuse!(Value, "a histogram needs an axis")
        };
        let (mut place, mut is_inside, mut all_edges) =
            (Expr::from(0), Expr::from(true), Vec::new());
        for (values, bins) in coordinates {
            if values.shape()? != first.shape()? {
                refuse!(Shape, "the coordinates {first:?} and {values:?} differ in shape");
            }
            let values = Expr::from(values.viewable()?);
            let edges = match bins {
                // NumPy rounds the edges to the values' type only where there is one axis.
                &Bins::Even(count, range) => {
                    even_edges_of(&values, count, range, coordinates.len() == 1)?
                }
                Bins::Between(edges) => edges.clone(),
            };
            check_bins(edges.len().saturating_sub(1)).and_then(|()| check_rising(&edges))?;
            let on_gpu = match values.dtype()? {
                dtype if DType::F32.holds(dtype) => {
                    Self::from_slice([edges.len()], &narrowed(&edges))
                }
                _ => Self::from_slice([edges.len()], &edges),
            }?;
            let bin = on_gpu.slice(s![..-1])?.search_sorted(&values, Side::Right)? - 1;
            is_inside &= bin.greater_equal(0) & values.less_equal(on_gpu.slice(s![-1])?);
            place = place * (edges.len() - 1) + bin;
            all_edges.push(edges);
        }
        let shape = Shape::new(&all_edges.iter().map(|edges| edges.len() - 1).collect::<Vec<_>>())?;
        // One more bin takes the others.
        let totals = tally(&is_inside.if_else(place, shape.count()), weights, shape.count() + 1)?;
        Ok((totals.slice(s![..-1])?.reshape(&*shape)?, all_edges))
    }
}

/// How many elements have each of the 256 values of a `u8`. It takes no wait.
pub(super) fn count_bytes(values: &Array) -> Result<Array> {
    values.reshape([-1])?.bincount(None, 1 << u8::BITS)
}

fn bincount(values: &Expr, weights: Option<Expr>, min_length: usize) -> Result<Array> {
    let values = values.viewable()?;
    if values.shape().len() != 1 {
        refuse!(Shape, "bincount takes a vector, unlike {values:?}");
    }
    if !values.is_empty() && !values.dtype().is_whole() {
        refuse!(Type, "bincount takes integers, not {}; convert them with astype", values.dtype());
    }
    let all_fit = values.is_empty() || (values.dtype() == DType::U8 && min_length > u8::MAX.into());
    // A negative one becomes the largest.
    let largest = (!all_fit).then(|| values.astype(DType::U64).max().item::<u64>()).transpose()?;
    if let Some(negative @ ..0) = largest.map(u64::cast_signed) {
        refuse!(Value, "bincount takes no negative integers, such as {negative}");
    }
    let weights = weights
        .map(|weights| Ok(weights.astype(weights.dtype()?.promote(DType::F64))))
        .transpose()?;
    tally(
        &values.into(),
        weights,
        min_length.max(largest.map_or(0, |largest| largest as usize + 1)),
    )
}

/// Each of `places` is below `count`.
fn tally(places: &Expr, weights: Option<Expr>, count: usize) -> Result<Array> {
    let flat = |values: &Expr| values.viewable()?.reshape([-1]);
    let weights = match weights {
        Some(weights) if weights.shape()? != places.shape()? => {
            refuse!(
                Shape,
                "weights of the shape {:?} do not fit the shape {:?}",
                weights.shape()?,
                places.shape()?
            )
        }
        Some(weights) => weights,
        // Each block counts so few by itself first.
        None if (1..=SHARED_BINS).contains(&count) => {
            let narrow =
                if places.dtype()?.size() > 2 { places.astype(DType::U16) } else { places.clone() };
            return Ok(narrow
                .histogram_between(&(0..=count).map(|edge| edge as f64).collect::<Vec<_>>())?
                .counts);
        }
        None => 1.into(),
    };
    // Many additions in any order would use up the digits of an `f32`.
    let totals = Array::zeros([count], weights.dtype()?.promote(DType::I64))?;
    let terms = if weights.scalar().is_some() { weights } else { flat(&weights)?.into() };
    let places = flat(places)?.astype(DType::I64);
    if totals.dtype().is_complex() {
        let [real, imag] = totals.parts()?;
        real.add_sound(places.clone(), terms.real().astype(DType::F64))?;
        imag.add_sound(places, terms.imag().astype(DType::F64))?;
    } else {
        totals.add_sound(places, terms.astype(totals.dtype()))?;
    }
    Ok(totals)
}
