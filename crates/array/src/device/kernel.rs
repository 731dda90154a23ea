//! Loads kernels. Each module is loaded when one of its kernels is first needed, because JetPack 4
//! and 5 load a module whole.
#![expect(unsafe_code, reason = "loads and launches kernels")]

use std::ffi::{CStr, c_void};
use std::sync::{Mutex, OnceLock};

use gpusetup_driver::{Function, Launch, Module, Status};

use super::gpu::Gpu;
use crate::error::{failure, refuse};
use crate::sync::lock;
use crate::{Error, Result};

// The examples' kernels are among these, and are left out of the library.
#[allow(unreachable_pub, dead_code)]
pub(crate) mod images {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

/// The size of the largest block of this crate's kernels; `basics.cuh` says why it fits any GPU.
pub(crate) const THREADS: usize = 128;
/// The threads that run in step, on every GPU.
pub(crate) const WARP: usize = 32;

/// One of this crate's own kernels.
pub(crate) struct Embedded {
    image: &'static [u8],
    name: &'static CStr,
    loaded: OnceLock<Function>,
}

impl Embedded {
    pub(crate) const fn new(image: &'static [u8], name: &'static CStr) -> Self {
        Self { image, name, loaded: OnceLock::new() }
    }

    /// Launches a kernel whose parameters are all 64 bits wide: first `words`, which are mostly
    /// addresses, and then `sizes`. No blocks is no launch.
    ///
    /// # Safety
    /// As for [`Function::launch`].
    pub(crate) unsafe fn launch(
        &self,
        blocks: usize,
        words: &[u64],
        sizes: &[usize],
    ) -> Result<()> {
        let values: Vec<_> = words.iter().copied().chain(sizes.iter().map(|&n| n as u64)).collect();
        // SAFETY: the caller's contract is the same.
        unsafe {
            self.launch_with(blocks, THREADS, 0, &values.iter().map(parameter).collect::<Vec<_>>())
        }
    }

    /// # Safety
    /// As for [`Function::launch`].
    pub(crate) unsafe fn launch_with(
        &self,
        blocks: usize,
        threads: usize,
        shared_bytes: usize,
        parameters: &[*const c_void],
    ) -> Result<()> {
        if blocks == 0 {
            return Ok(());
        }
        let function = if let Some(function) = self.loaded.get() {
            *function
        } else {
            // SAFETY: the image is a whole fatbin that gpusetup-build wrote.
            let function = unsafe { load(self.image, self.name) }?;
            *self.loaded.get_or_init(|| function)
        };
        let size = Launch {
            blocks: [saturated(blocks), 1, 1],
            threads: [saturated(threads), 1, 1],
            shared_bytes: saturated(shared_bytes),
        };
        // SAFETY: the caller's contract is the same.
        unsafe { function.launch(size, parameters) }.map_err(Error::driver)
    }
}

/// The kernel `name` of `image`, which is loaded only once.
///
/// # Safety
/// `image` must be empty, or a whole fatbin.
pub(crate) unsafe fn load(image: &'static [u8], name: &CStr) -> Result<Function> {
    static MODULES: Mutex<Vec<(&[u8], Module)>> = Mutex::new(Vec::new());
    let gpu = Gpu::get()?;
    check_built(image)?;
    let mut modules = lock(&MODULES);
    let known = modules.iter().find(|(loaded, _)| std::ptr::eq(*loaded, image));
    let module = match known {
        Some((_, module)) => Ok(*module),
        // SAFETY: the caller vouches for the image.
        None => gpu
            .with_room(|| unsafe { Module::load(gpu.context, image) })
            .inspect(|module| modules.push((image, *module))),
    };
    module.and_then(|module| module.function(name)).map_err(|error| match error.status() {
        Some(Status::NO_BINARY_FOR_GPU | Status::JIT_DISABLED | Status::INVALID_IMAGE) => {
            let built_for = env!("GPUSETUP_TARGETS");
            let cause = format!("this program's kernels for {built_for} do not load ({error})");
            failure!(WrongBuild, "{cause}. {}", how_to_rebuild(gpu))
        }
        Some(Status::NOT_FOUND) => {
            failure!(Kernel, "{} is no __global__ function of its module", name.to_string_lossy())
        }
        _ => Error::driver(error),
    })
}

pub(crate) fn check_built(image: &[u8]) -> Result<()> {
    if image.is_empty() {
        let advice = how_to_rebuild(Gpu::get()?);
        refuse!(
            WrongBuild,
            "this program was built without kernels (GPUSETUP_ARCH=none). {advice}"
        );
    }
    Ok(())
}

fn how_to_rebuild(gpu: &Gpu) -> String {
    let (name, sm) = (gpu.name(), gpu.sm());
    format!(
        "The GPU here, {name}, is sm_{sm}: run `gpusetup build --arch sm_{sm}` on this machine, \
         and build your program with GPUSETUP_ARCH=sm_{sm}"
    )
}

/// The driver refuses a size that is too large, where a truncated one would skip work in silence.
pub(crate) fn saturated(size: usize) -> u32 {
    u32::try_from(size).unwrap_or(u32::MAX)
}

pub(crate) fn parameter<T>(value: &T) -> *const c_void {
    std::ptr::from_ref(value).cast()
}
