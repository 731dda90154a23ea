//! Finds the tones in a noisy signal with an FFT, and then removes the higher one by convolution.
#![expect(clippy::print_stdout)]

use std::f64::consts::TAU;

use gpusetup_array::DType::{F32, F64};
use gpusetup_array::{Array, ConvolveMode, Result, Rng};

/// One second at this rate, so that each value of the spectrum is one hertz.
const SAMPLES: usize = 48_000;

fn main() -> Result<()> {
    let time = Array::arange(0, SAMPLES, 1, F64)? / SAMPLES;
    let tone = |hertz: f64| (&time * (TAU * hertz)).sin().astype(F32);
    let noise = Rng::new(1).normal([SAMPLES], F32)?;
    let signal = (tone(440.0) + tone(6000.0) * 0.5 + noise * 0.3).eval()?;
    println!("tones before: {:?}", tones(&signal)?);

    // A Hann window, scaled to a sum of 1, is a low-pass filter.
    let window = 1 - Array::linspace(0, TAU, 31, F32)?.cos();
    let smooth = signal.convolve(&window / window.sum(), ConvolveMode::Same)?;
    println!("tones after:  {:?}", tones(&smooth)?);
    Ok(())
}

/// The frequencies with an amplitude above a tenth, in hertz.
fn tones(signal: &Array) -> Result<Vec<i64>> {
    let amplitudes = signal.rfft()?.abs() * 2 / SAMPLES;
    amplitudes.greater(0.1).nonzero()?[0].to_vec()
}
