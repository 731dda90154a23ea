//! Seeded random numbers.

use crate::kernel::{self, parameter};
use crate::shape::Shape;
use crate::{Array, DType, Error, ErrorKind, Result};

/// What one value of the counter gives.
const BYTES_PER_COUNT: usize = 16;
const THREADS: usize = 256;

/// A stream of random numbers: Philox4x32-10, keyed by the seed.
///
/// The same seed and the same calls give the same numbers on every GPU and in every release. They
/// are not NumPy's numbers, and not fit for cryptography.
#[derive(Clone, Debug)]
pub struct Rng {
    seed: u64,
    counter: u64,
}

impl Rng {
    /// The start of the stream for `seed`.
    pub fn new(seed: u64) -> Self {
        Self { seed, counter: 0 }
    }

    /// The next numbers of the stream, uniform in `[0, 1)`.
    ///
    /// # Errors
    ///
    /// If `dtype` is not `F32` or `F64`, the shape is too large, or the GPU is missing or full.
    #[expect(unsafe_code, reason = "launches a kernel")]
    pub fn uniform(&mut self, shape: impl AsRef<[usize]>, dtype: DType) -> Result<Array> {
        let kernel = match dtype {
            DType::F32 => &kernel::UNIFORM_F32,
            DType::F64 => &kernel::UNIFORM_F64,
            _ => {
                let message =
                    format!("uniform makes f32 or f64, not {dtype}; convert those with astype");
                return Err(Error::new(ErrorKind::Type, message));
            }
        };
        let array = Array::uninitialised(Shape::new(shape.as_ref())?, dtype)?;
        let count = (array.len() * dtype.size()).div_ceil(BYTES_PER_COUNT);
        if count > 0 {
            let kernel = kernel.load()?;
            let threads = kernel.max_threads().clamp(1, THREADS);
            let values = [array.address(), count as u64, self.seed, self.counter];
            // SAFETY: the kernel takes four 64-bit values and writes `count` times 16 bytes, which
            // fit because buffers are rounded up to a multiple of that.
            unsafe {
                kernel.launch(
                    count.div_ceil(threads),
                    threads,
                    0,
                    &values.each_ref().map(parameter),
                )
            }?;
            self.counter = self.counter.wrapping_add(count as u64);
        }
        Ok(array)
    }
}
