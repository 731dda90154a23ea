//! 100 random numbers as complex64: the request that makes a library without native code hang.
#![expect(clippy::print_stdout)]

use gpusetup_array::{Complex, DType, Result, Rng};

fn main() -> Result<()> {
    let noise = Rng::new(42).uniform([100], DType::F32)?.astype(DType::Complex64);
    println!("{:?}", noise.to_vec::<Complex<f32>>()?);
    Ok(())
}
