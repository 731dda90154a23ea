//! Weighted sums, extremes and medians of windows.

use super::Options;
use super::stencil::{Action, LARGEST_WINDOW, Weights, Window, needs_f64};
use crate::error::refuse;
use crate::routines::image::{SPAN, for_each_axis};
use crate::{Array, DType, Edge, Expr, Result};

/// The extreme of a box of so many elements is found sooner in one pass than in one for each axis.
const FEW_TAPS: usize = 16;

/// The places around an element that a filter takes.
#[derive(Clone, Debug)]
pub enum Footprint {
    /// All of a box with these sides.
    Size(Vec<usize>),
    /// Those where this is true or not zero. It takes a wait for the GPU, to learn whether there are any.
    Mask(Expr),
}

/// A Gaussian along one axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gaussian {
    /// Its standard deviation. With zero, the axis is left alone.
    pub sigma: f64,
    /// Which of its derivatives to take.
    pub order: usize,
    /// How far it reaches to each side.
    pub radius: usize,
}

impl Gaussian {
    /// One that reaches to so many standard deviations. SciPy's default is 4.
    #[expect(clippy::cast_sign_loss, reason = "a negative radius is none")]
    pub fn truncated(sigma: f64, deviations: f64) -> Self {
        Self { sigma, order: 0, radius: (deviations * sigma + 0.5) as usize }
    }

    fn weights(self) -> Result<Vec<f64>> {
        let Self { sigma, order, radius } = self;
        if radius >= LARGEST_WINDOW / 2 || order > 32 {
            refuse!(
                Value,
                "a Gaussian has a radius below 2^17 and an order up to 32, unlike {self:?}"
            );
        }
        let places = || (0..=2 * radius).map(|n| (radius as f64 - n as f64) / sigma);
        let bell = |x: f64| (-0.5 * x * x).exp();
        let total: f64 = places().map(bell).sum();
        // Each derivative is the bell times one of Hermite's polynomials.
        let hermite = |x: f64| {
            (0..order).fold((1.0, 0.0), |(own, before), n| (x * own - n as f64 * before, own)).0
        };
        Ok(places().map(|x| bell(x) / total * hermite(x) / (-sigma).powf(order as f64)).collect())
    }
}

/// The sum of each window times `weights`, which have as many axes as the image.
pub fn correlate(
    image: impl Into<Expr>,
    weights: impl Into<Expr>,
    options: &Options,
) -> Result<Array> {
    let image = image.into();
    let window = Window::of(weights.into(), &options.origin, image.shape()?)?;
    window.apply(&image, Action::Sum, options.edge, options.dtype_for(&image)?)
}

/// [`correlate`] with the weights turned about.
pub fn convolve(
    image: impl Into<Expr>,
    weights: impl Into<Expr>,
    options: &Options,
) -> Result<Array> {
    let image = image.into();
    let window = Window::of(weights.into(), &options.origin, image.shape()?)?.reflected()?;
    window.apply(&image, Action::Sum, options.edge, options.dtype_for(&image)?)
}

/// [`correlate`] with a vector of weights along one axis.
pub fn correlate1d(
    image: impl Into<Expr>,
    weights: impl Into<Expr>,
    axis: isize,
    options: &Options,
) -> Result<Array> {
    let image = image.into();
    in_turn(&image, [line(&image, weights.into(), axis, options)?], Action::SumOfAll, options)
}

/// [`convolve`] with a vector of weights along one axis.
pub fn convolve1d(
    image: impl Into<Expr>,
    weights: impl Into<Expr>,
    axis: isize,
    options: &Options,
) -> Result<Array> {
    let image = image.into();
    in_turn(
        &image,
        [line(&image, weights.into(), axis, options)?.reflected()?],
        Action::SumOfAll,
        options,
    )
}

/// Blurs with these standard deviations.
pub fn gaussian_filter(image: impl Into<Expr>, sigmas: &[f64], options: &Options) -> Result<Array> {
    let each: Vec<_> = sigmas.iter().map(|&sigma| Gaussian::truncated(sigma, 4.0)).collect();
    gaussian_filter_with(image, &each, options)
}

/// The same with derivatives, or with another reach.
pub fn gaussian_filter_with(
    image: impl Into<Expr>,
    gaussians: &[Gaussian],
    options: &Options,
) -> Result<Array> {
    let (image, mut windows) = (image.into(), Vec::new());
    for (axis, gaussian) in
        for_each_axis("sigma", gaussians, image.shape()?)?.into_iter().enumerate()
    {
        if !(0.0..f64::INFINITY).contains(&gaussian.sigma) {
            refuse!(Value, "a standard deviation cannot be {}", gaussian.sigma);
        }
        if gaussian.sigma > 1e-15 {
            windows.push(smoothing(&image, gaussian.weights()?, 0, axis, options)?);
        }
    }
    in_turn(&image, windows, Action::SumOfAll, options)
}

/// The mean of each box with these sides.
pub fn uniform_filter(image: impl Into<Expr>, sizes: &[usize], options: &Options) -> Result<Array> {
    let image = image.into();
    let mean = |(axis, size, origin)| {
        // This checks the size, before so many weights are made.
        Window::along(Weights::Ones, size, origin, axis, image.shape()?)?;
        smoothing(&image, vec![1.0 / size as f64; size], origin, axis, options)
    };
    let windows = sides(&image, sizes, options)?.map(mean).collect::<Result<Vec<_>>>()?;
    in_turn(&image, windows, Action::SumOfAll, options)
}

/// The difference of the two neighbours along an axis, smoothed by 1, 2, 1 along every other.
pub fn sobel(image: impl Into<Expr>, axis: isize, options: &Options) -> Result<Array> {
    derivative(&image.into(), axis, [1.0, 2.0, 1.0], options)
}

/// The same, smoothed by 1, 1, 1.
pub fn prewitt(image: impl Into<Expr>, axis: isize, options: &Options) -> Result<Array> {
    derivative(&image.into(), axis, [1.0; 3], options)
}

/// The sum of the second differences along all axes.
pub fn laplace(image: impl Into<Expr>, options: &Options) -> Result<Array> {
    let image = image.into();
    let second = |axis| {
        in_turn(&image, [of_three(&image, [1.0, -2.0, 1.0], axis)?], Action::SumOfAll, options)
    };
    let mut axes = (0..image.shape()?.len()).map(second);
    let first = axes.next().unwrap_or_else(|| in_turn(&image, [], Action::SumOfAll, options))?;
    axes.try_fold(Expr::from(first), |sum, next| next.map(|next| sum + next))?.readable()
}

/// The middle value of each window, or the larger of the two middle ones. NaN counts as the largest.
pub fn median_filter(
    image: impl Into<Expr>,
    footprint: &Footprint,
    options: &Options,
) -> Result<Array> {
    let image = image.into();
    in_turn(&image, [footprint.window(&image, options)?], Action::Median, options)
}

/// The smallest value of each window. NaN wins.
pub fn minimum_filter(
    image: impl Into<Expr>,
    footprint: &Footprint,
    options: &Options,
) -> Result<Array> {
    extreme(&image.into(), footprint, Action::Minimum, options)
}

/// The largest value of each window. NaN wins.
pub fn maximum_filter(
    image: impl Into<Expr>,
    footprint: &Footprint,
    options: &Options,
) -> Result<Array> {
    extreme(&image.into(), footprint, Action::Maximum, options)
}

impl Footprint {
    fn window(&self, image: &Expr, options: &Options) -> Result<Window> {
        let shape = image.shape()?;
        match self {
            Self::Size(sizes) => Window::new(
                Weights::Ones,
                for_each_axis("size", sizes, shape)?,
                &options.origin,
                shape,
            ),
            Self::Mask(mask) if mask.any().item()? => {
                Window::of(mask.astype(DType::Bool), &options.origin, shape)
            }
            Self::Mask(_) => refuse!(Value, "a footprint must have an element that is true"),
        }
    }
}

/// Each result has the type that is asked for, as in SciPy, so integers lose their fractions each time.
fn in_turn(
    image: &Expr,
    windows: impl IntoIterator<Item = Window>,
    action: Action,
    options: &Options,
) -> Result<Array> {
    let (dtype, mut result) = (options.dtype_for(image)?, None::<Array>);
    for window in windows {
        result = Some(window.apply(
            &result.map_or_else(|| image.clone(), Expr::from),
            action,
            options.edge,
            dtype,
        )?);
    }
    result.map_or_else(|| image.astype(dtype).eval(), Ok)
}

fn line(image: &Expr, weights: Expr, axis: isize, options: &Options) -> Result<Window> {
    let shape = image.node()?.shape;
    let (&[size], &[] | &[_]) = (weights.shape()?, &options.origin[..]) else {
        refuse!(
            Shape,
            "a filter along one axis takes one vector of weights and one origin, unlike {weights:?}"
        );
    };
    let weights = Window::of(weights, &[], &[size])?.weights;
    Window::along(
        weights,
        size,
        options.origin.first().copied().unwrap_or(0),
        shape.axis(axis)?,
        &shape,
    )
}

fn of_three(image: &Expr, weights: [f64; 3], axis: usize) -> Result<Window> {
    Window::along(Weights::Known(weights.to_vec()), 3, 0, axis, image.shape()?)
}

/// For an integer result, the weights are raised by more than a sum can lose to rounding. Otherwise a flat
/// area might come out just below its value, and then lose 1 with its fraction.
fn smoothing(
    image: &Expr,
    mut weights: Vec<f64>,
    origin: isize,
    axis: usize,
    options: &Options,
) -> Result<Window> {
    let (dtype, size) = (options.dtype_for(image)?, weights.len());
    if dtype.is_whole() {
        let is_narrow = !needs_f64(dtype, size) && DType::F32.holds(image.dtype()?);
        let epsilon = if is_narrow { f32::EPSILON.into() } else { f64::EPSILON };
        let raised = 1.0 + epsilon * (2.0 + size as f64 / 2.0);
        weights = weights.iter().map(|weight| weight * raised).collect();
    }
    Window::along(Weights::Known(weights), size, origin, axis, image.shape()?)
}

/// The axis, the size and the origin of each side of a box that is not 1.
fn sides(
    image: &Expr,
    sizes: &[usize],
    options: &Options,
) -> Result<impl Iterator<Item = (usize, usize, isize)> + use<>> {
    let origin = if options.origin.is_empty() { &[0] } else { &options.origin[..] };
    let (sizes, origins) = (
        for_each_axis("size", sizes, image.shape()?)?,
        for_each_axis("origin", origin, image.shape()?)?,
    );
    Ok((0..sizes.len())
        .map(move |axis| (axis, sizes[axis], origins[axis]))
        .filter(|(_, size, _)| *size != 1))
}

fn derivative(image: &Expr, axis: isize, smoothing: [f64; 3], options: &Options) -> Result<Array> {
    let shape = image.node()?.shape;
    let axis = shape.axis(axis)?;
    let others = (0..shape.len())
        .filter(|&other| other != axis)
        .map(|other| of_three(image, smoothing, other));
    let windows = [of_three(image, [-1.0, 0.0, 1.0], axis)].into_iter().chain(others);
    in_turn(image, windows.collect::<Result<Vec<_>>>()?, Action::SumOfAll, options)
}

fn extreme(
    image: &Expr,
    footprint: &Footprint,
    action: Action,
    options: &Options,
) -> Result<Array> {
    let in_one_pass = || in_turn(image, [footprint.window(image, options)?], action, options);
    let Footprint::Size(sizes) = footprint else { return in_one_pass() };
    let taps =
        sides(image, sizes, options)?.fold(1, |taps, (_, size, _)| size.saturating_mul(taps));
    // Between two passes, another type or a constant edge is rounded.
    let is_same = options.dtype_for(image)? == image.dtype()?
        && !matches!(options.edge.on_grid(), Edge::Constant(_));
    if (2..=FEW_TAPS).contains(&taps) && is_same && image.shape()?.len() <= SPAN {
        return in_one_pass();
    }
    let side =
        |(axis, size, origin)| Window::along(Weights::Ones, size, origin, axis, image.shape()?);
    in_turn(
        image,
        sides(image, sizes, options)?.map(side).collect::<Result<Vec<_>>>()?,
        action,
        options,
    )
}
