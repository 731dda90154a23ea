//! Medians and other quantiles.

use super::counting::count_bytes;
use crate::error::refuse;
use crate::expr::array_and_expr_methods;
use crate::{Along, Array, DType, Expr, Order, Result, Side, WithoutNan, s};

/// What a quantile is where it falls between two values: NumPy's `method`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Between {
    /// Their blend.
    #[default]
    Linear,
    /// Their mean.
    Midpoint,
    /// The smaller one. This and the next two keep the type of the values.
    Lower,
    /// The larger one.
    Higher,
    /// The nearer one, or the one with the even rank.
    Nearest,
}

macro_rules! quantile_methods {
    ($type:ty, $this:ident => $along:expr, $skips_nan:literal) => {
        impl $type {
            /// The middle one of real numbers, or the mean of the two middle ones.
            ///
            /// # Errors
            ///
            /// As for [`quantile`](Self::quantile).
            pub fn median(&$this) -> Result<Array> {
                $this.quantile(0.5, Between::Midpoint)
            }

            /// The value below which this fraction of the real numbers lies. Floats keep their type, and
            /// integers are blended as `f64`.
            ///
            /// # Errors
            ///
            /// If the fraction is not from 0 to 1, and as for [`sort`](Array::sort).
            #[doc(alias = "percentile")]
            pub fn quantile(&$this, fraction: f64, between: Between) -> Result<Array> {
                let dtype = $along.values.dtype()?.inexact();
                let found = quantiles(&$along, $skips_nan, &[fraction], between, dtype)?;
                found.reshape(&*$along.result_shape(&$along.values.node()?.shape))
            }

            /// One for each of these fractions, along a new first axis. They are blended as `f64`.
            ///
            /// # Errors
            ///
            /// As for [`quantile`](Self::quantile).
            pub fn quantiles(&$this, fractions: &[f64], between: Between) -> Result<Array> {
                let shape = $along.result_shape(&$along.values.node()?.shape).spliced(0..0, &[fractions.len()])?;
                quantiles(&$along, $skips_nan, fractions, between, DType::F64)?.reshape(&*shape)
            }
        }
    };
}
quantile_methods!(Along, self => *self, false);
quantile_methods!(WithoutNan, self => self.0, true);

array_and_expr_methods! {
    /// The median of all elements; [`along`](Self::along) picks axes, and has other quantiles.
    ///
    /// # Errors
    ///
    /// As for [`Along::quantile`].
    pub fn median(&self) -> Result<Array> {
        Along::all_axes(self.into()).median()
    }
}

/// With a row for each fraction.
fn quantiles(
    along: &Along,
    skips_nan: bool,
    fractions: &[f64],
    between: Between,
    dtype: DType,
) -> Result<Array> {
    let values = along.values.viewable()?;
    let (shape, own) = (values.layout.shape, values.dtype());
    if own.is_complex() {
        refuse!(Type, "{own} has no quantiles; take those of its `real` or `abs`");
    }
    if let Some(fraction) = fractions.iter().find(|fraction| !(0.0..=1.0).contains(*fraction)) {
        refuse!(
            Value,
            "a quantile lies from 0 to 1, and a percentile from 0 to 100, unlike the quantile {fraction}"
        );
    }
    let (kept, length) = (along.axes.others(), along.axes.count(&shape));
    if length == 0 {
        return Array::full_of([fractions.len(), kept.count(&shape)], f64::NAN, dtype);
    }
    let order: Vec<_> =
        kept.within(&shape).chain(along.axes.within(&shape)).map(usize::cast_signed).collect();
    let rows = values.permute(order)?.reshape([kept.count(&shape), length])?;
    let ranked = Ranked::of(&rows)?;

    let skips_nan = skips_nan && !own.is_whole();
    let position = match fractions {
        [fraction] if !skips_nan => Position::Known(fraction * (length - 1) as f64),
        _ => {
            let last = if skips_nan {
                (rows.along(1).count_numbers() - 1).at_least(0)
            } else {
                (length - 1).into()
            };
            Position::OnGpu(Array::from_slice([fractions.len(), 1], fractions)? * last)
        }
    };
    let [below, above, nearest] = position.ranks();
    let result: Expr = match between {
        Between::Lower => ranked.at(below)?,
        Between::Higher => ranked.at(above)?,
        Between::Nearest => ranked.at(nearest)?,
        Between::Linear | Between::Midpoint => {
            let work = dtype.without_half();
            let (low, high) = (ranked.at(below)?.astype(work), ranked.at(above)?.astype(work));
            let (share, step) = (position.fraction().astype(work), &high - &low);
            // As in NumPy, it goes from the nearer one.
            let linear =
                share.less(0.5).if_else(&low + &step * &share, &high - step * (1 - &share));
            let blend = if between == Between::Linear { linear } else { (&low + &high) / 2 };
            low.equal(high).if_else(&low, blend).astype(dtype)
        }
    };
    match ranked {
        // NaN is sorted last.
        Ranked::Sorted(sorted) if !own.is_whole() && !skips_nan => {
            sorted.slice(s![-1..])?.is_nan().if_else(f64::NAN, result).eval()
        }
        _ => result.eval(),
    }
}

/// Where quantiles fall among the ranks. One that is known takes no launch.
enum Position {
    Known(f64),
    OnGpu(Expr),
}

impl Position {
    /// The ranks below it, above it and nearest to it.
    fn ranks(&self) -> [Expr; 3] {
        match self {
            Self::Known(it) => {
                [it.floor(), it.ceil(), it.round_ties_even()].map(|rank| (rank as i64).into())
            }
            Self::OnGpu(it) => {
                [it.floor(), it.ceil(), it.round()].map(|rank| rank.astype(DType::I32))
            }
        }
    }

    fn fraction(&self) -> Expr {
        match self {
            Self::Known(it) => it.fract().into(),
            Self::OnGpu(it) => it - it.floor(),
        }
    }
}

/// Rows of values, in a form that tells which has a rank.
enum Ranked {
    /// With a column for each row.
    Sorted(Array),
    /// For one row of bytes, such as a frame, how many there are up to each value.
    Counted(Array),
}

impl Ranked {
    fn of(rows: &Array) -> Result<Self> {
        Ok(if rows.dtype() == DType::U8 && rows.shape()[0] == 1 {
            Self::Counted(count_bytes(rows)?.cumsum(0)?)
        } else {
            Self::Sorted(rows.sort(1, Order::Ascending)?.transpose())
        })
    }

    fn at(&self, ranks: Expr) -> Result<Expr> {
        Ok(match (self, ranks.plain_integer()) {
            (Self::Sorted(sorted), Some(rank)) => sorted.slice_axis(0, rank as isize)?.into(),
            (Self::Sorted(sorted), None) => sorted.take_sound(ranks, 0)?.into(),
            (Self::Counted(counts), _) => {
                counts.search_sorted(ranks, Side::Right)?.astype(DType::U8)
            }
        })
    }
}
