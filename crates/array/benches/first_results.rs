//! The first-results script, of which `bench/first_results.py` is CuPy's. It prints the time of day
//! at its last result, and then a figure for each result.
#![expect(clippy::print_stdout)]

use std::time::UNIX_EPOCH;

use gpusetup_array::DType::{Complex64, F32, F64, I32, U8};
use gpusetup_array::{Array, Complex, ConvolveMode, Result, Rng};

fn main() -> Result<()> {
    let noise = Rng::new(1).uniform([100], F32)?.astype(Complex64).eval()?;
    let values = noise.to_vec::<Complex<f32>>()?;
    let spectrum = noise.fft()?.to_vec::<Complex<f32>>()?;
    let taps = Array::ones([31], F32)?;
    let smooth = Array::ones([4096], F32)?.convolve(taps, ConvolveMode::Full)?.to_vec::<f32>()?;
    let cube = Array::arange(0, 1_000_000, 1, F64)?.reshape([100, 100, 100])?;
    let lengths = cube.pow(2).along(-1).sum().sqrt().to_vec::<f64>()?;
    let norm = Array::from_slice([3], &[3.0, 4.0, 5.0])?.norm().item::<f64>()?;
    let image = Array::arange(0, 5_000_000, 1, I32)?.reshape([2500, 2000])?.astype(U8).astype(F32);
    let adjusted = ((image - 10) * 1.5 / 3 + 2).clip(0, 100).eval()?;
    let pixels = adjusted.to_vec::<f32>()?;
    let bright = adjusted.greater(90).nonzero()?;
    let (rows, columns) = (bright[0].to_vec::<i64>()?, bright[1].to_vec::<i64>()?);
    let square = Array::ones([256, 256], F32)?;
    let product = square.matmul(&square)?.to_vec::<f32>()?;
    println!("{}", UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64());

    let total = |floats: &[f32]| floats.iter().copied().map(f64::from).sum::<f64>();
    let figures = [
        f64::from((spectrum[0] / values.iter().sum::<Complex<f32>>()).re),
        total(&smooth),
        lengths.iter().sum(),
        norm,
        total(&pixels),
        rows.iter().chain(&columns).sum::<i64>() as f64,
        total(&product),
    ];
    println!("{figures:?}");
    Ok(())
}
