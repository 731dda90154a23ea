//! The GPU and its memory.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use gpusetup_driver::{Context, Device, Driver, Memory, Status};

use crate::pool::Pool;
use crate::{Error, ErrorKind, Result};

/// Sizes are rounded up to this, so that blocks are reused and a kernel may write whole vectors.
const BLOCK_GRANULE: usize = 512;
/// Free blocks may hold this fraction of the memory, which on a Jetson the CPU needs too.
const POOL_DIVISOR: usize = 8;

/// The GPU that holds all arrays: the first that `CUDA_VISIBLE_DEVICES` leaves.
#[derive(Debug)]
pub struct Gpu {
    device: Device,
    pub(crate) context: Context,
    pool: Mutex<Pool<Memory>>,
}

impl Gpu {
    /// The GPU. The first call starts it, as making the first array would.
    ///
    /// # Errors
    ///
    /// If there is no driver or no GPU, or the GPU does not start.
    pub fn get() -> Result<&'static Self> {
        static GPU: OnceLock<Gpu> = OnceLock::new();
        if let Some(gpu) = GPU.get() {
            return Ok(gpu);
        }
        let device = Driver::load().and_then(Driver::first_device).map_err(|error| {
            Error::new(
                ErrorKind::NoGpu,
                format!("no GPU to run on: {error}; see `gpusetup doctor`"),
            )
        })?;
        let context = Context::new(&device).map_err(Error::driver)?;
        let pool = Mutex::new(Pool::new(device.memory / POOL_DIVISOR));
        Ok(GPU.get_or_init(|| Self { device, context, pool }))
    }

    /// Its name, such as `Xavier`.
    pub fn name(&self) -> &str {
        &self.device.name
    }

    /// Its architecture: 72 for `sm_72`.
    pub fn sm(&self) -> u32 {
        self.device.sm
    }

    /// Waits until all work so far is done. Only timing needs this: reading an array waits too.
    ///
    /// # Errors
    ///
    /// If some of that work failed.
    pub fn synchronize(&self) -> Result<()> {
        self.context.synchronize().map_err(Error::driver)
    }

    fn pool(&self) -> MutexGuard<'_, Pool<Memory>> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn allocate(&self, size: usize) -> Result<Memory> {
        let mut pool = self.pool();
        let mut memory = pool.take(size).map_or_else(|| Memory::new(self.context, size), Ok);
        if memory.as_ref().is_err_and(|error| error.status() == Some(Status::OUT_OF_MEMORY)) {
            pool.clear();
            memory = Memory::new(self.context, size);
        }
        memory.map_err(|error| match Error::driver(error) {
            error if error.kind() == ErrorKind::OutOfMemory => {
                let total = self.device.memory;
                Error::new(
                    error.kind(),
                    format!("no room for {size} more bytes on a GPU of {total}"),
                )
            }
            error => error,
        })
    }
}

/// The memory of an array; none if the array is empty.
///
/// It returns to the pool while kernels may still use it. That is sound because all work runs in
/// one stream, so whatever uses it next starts after them.
#[derive(Debug, Default)]
pub(crate) struct Buffer(pub Option<Memory>);

impl Buffer {
    pub(crate) fn new(size: usize) -> Result<Self> {
        let gpu = Gpu::get()?;
        (size > 0).then(|| gpu.allocate(size.next_multiple_of(BLOCK_GRANULE))).transpose().map(Self)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(memory) = self.0.take()
            && let Ok(gpu) = Gpu::get()
        {
            gpu.pool().put(memory.size(), memory);
        }
    }
}
