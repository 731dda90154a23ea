//! Timing.

use std::time::{Duration, Instant};

use super::gpu::Gpu;
use crate::Result;

/// A stopwatch that waits for the GPU at both ends.
///
/// Calls return once their work is queued, so a plain [`Instant`] times the queueing and charges
/// the work to whichever later call happens to wait.
///
/// ```no_run
/// # use gpusetup_array::{Array, DType, Timer};
/// let ones = Array::ones([1000, 1000], DType::F32)?;
/// let timer = Timer::start()?;
/// let roots = ones.sqrt().eval()?;
/// println!("{:?}", timer.elapsed()?);
/// # Ok::<(), gpusetup_array::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Timer {
    gpu: &'static Gpu,
    start: Instant,
}

impl Timer {
    /// Waits for earlier work, and then starts.
    ///
    /// # Errors
    ///
    /// If there is no GPU, or that work failed.
    pub fn start() -> Result<Self> {
        let gpu = Gpu::get()?;
        gpu.synchronize()?;
        Ok(Self { gpu, start: Instant::now() })
    }

    /// Waits for all work so far, and gives the time since the start.
    ///
    /// # Errors
    ///
    /// If that work failed.
    pub fn elapsed(&self) -> Result<Duration> {
        self.gpu.synchronize()?;
        Ok(self.start.elapsed())
    }
}
