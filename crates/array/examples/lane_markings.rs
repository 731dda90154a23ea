//! Finds the lane markings in a 2500 by 2000 grey image: a perspective warp to a view from above,
//! which is a kernel of our own, then a gradient, a threshold and `nonzero`.
//!
//! It draws a road, or takes one from a `.npy` file of `u8` that is named as its argument.
#![expect(clippy::print_stdout)]

use gpusetup_array::DType::{F32, U8};
use gpusetup_array::{Array, Grid, Kernel, Result, Rng, Slice, Timer, s};

#[allow(dead_code, unreachable_pub)]
mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

static WARP: Kernel = Kernel::new(kernels::WARP, "warp");

/// At the top of the image the road is this many times narrower than at the bottom.
const NARROWING: f32 = 4.0;
const THRESHOLD: f32 = 60.0;

fn main() -> Result<()> {
    let image = match std::env::args_os().nth(1) {
        Some(path) => Array::load_npy(path)?,
        None => draw_road(2000, 2500)?,
    };
    for run in ["first", "second"] {
        let timer = Timer::start()?;
        let columns = edge_columns(&image)?;
        println!("{run} run: {} edge pixels in {:.1?}", columns.len(), timer.elapsed()?);
    }

    // Seen from above, a marking keeps to its columns, so those are where the edges pile up.
    let width = image.shape()[1] as f64;
    let piles = edge_columns(&image)?.histogram(25, (0.0, width))?;
    for (count, edges) in piles.counts.to_vec::<i64>()?.into_iter().zip(piles.edges.windows(2)) {
        if count > 1000 {
            println!("a marking between columns {} and {}", edges[0], edges[1]);
        }
    }
    Ok(())
}

fn edge_columns(image: &Array) -> Result<Array> {
    let above = from_above(image)?;
    let gradient = above.slice(s![.., 2..])?.astype(F32) - above.slice(s![.., ..-2])?;
    Ok(gradient.abs().greater(THRESHOLD).nonzero()?.remove(1))
}

#[expect(unsafe_code, reason = "launches a kernel")]
fn from_above(image: &Array) -> Result<Array> {
    // Refuses an array that does not have just two axes.
    let image = image.permute([0, 1])?.copy()?;
    let (height, width) = (image.shape()[0], image.shape()[1]);
    // A place's distance from the camera, which is its last coordinate, is 1 in the bottom row.
    let (slope, middle) = ((1.0 - NARROWING) / height as f32, width as f32 / 2.0);
    let rows = [
        [1.0, middle * slope, middle * (NARROWING - 1.0)],
        [0.0, 1.0, 0.0],
        [0.0, slope, NARROWING],
    ];
    let matrix = Array::from_slice([3, 3], rows.as_flattened())?;

    let above = Array::zeros([height, width], U8)?;
    let [x, y] = [width, height].map(|side| i32::try_from(side).unwrap_or(0));
    // SAFETY: both images have this width and height, and the matrix has nine elements.
    unsafe { WARP.launch(Grid::covering([width, height]), &[&image, &above, &matrix, &x, &y]) }?;
    Ok(above)
}

/// Noisy asphalt with two bright lines, which meet toward the horizon.
fn draw_road(height: usize, width: usize) -> Result<Array> {
    let scale = Array::linspace(1.0 / NARROWING, 1, height, F32)?.slice(s![.., Slice::NewAxis])?;
    let sideways = Array::linspace(-0.5, 0.5, width, F32)? / scale;
    let is_paint = (sideways.abs() - 0.24).abs().less(0.005);
    let noise = Rng::new(1).normal([height, width], F32)? * 5.0;
    (noise + is_paint.if_else(220, 70).astype(F32)).clip(0, 255).astype(U8).eval()
}
