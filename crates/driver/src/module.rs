//! Loaded device code, and its kernels.

use std::ffi::{CStr, c_int, c_void};
use std::ptr;

use crate::api::Handle;
use crate::{Context, Error};

const MAX_THREADS_PER_BLOCK: c_int = 0;

/// Device code, loaded for the life of the process.
#[derive(Clone, Copy, Debug)]
pub struct Module {
    context: Context,
    handle: Handle,
}

/// A kernel.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    context: Context,
    handle: Handle,
    /// The largest block that this GPU has the registers for.
    pub max_threads: u32,
}

/// The size of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// Blocks in the grid, along x, y and z.
    pub blocks: [u32; 3],
    /// Threads in a block, likewise.
    pub threads: [u32; 3],
    /// Dynamic shared memory for each block.
    pub shared_bytes: u32,
}

impl Module {
    /// Loads a fatbin, a cubin or PTX.
    ///
    /// # Safety
    /// The driver takes no length, so `image` must be whole, and PTX must end in NUL.
    pub unsafe fn load(context: Context, image: &[u8]) -> Result<Self, Error> {
        let mut handle = Handle::NULL;
        // SAFETY: the pointer is valid for one write, and the caller vouches for the image.
        unsafe { context.enter()?.load_module(&raw mut handle, image.as_ptr()) }?;
        Ok(Self { context, handle })
    }

    /// Loads PTX, which the driver compiles unless that is turned off.
    pub fn load_ptx(context: Context, text: &CStr) -> Result<Self, Error> {
        // SAFETY: the text ends in NUL, and the leading space keeps it from passing for a binary.
        unsafe { Self::load(context, &[b" ", text.to_bytes_with_nul()].concat()) }
    }

    /// The kernel with this name.
    pub fn function(self, name: &CStr) -> Result<Function, Error> {
        let api = self.context.enter()?;
        let (mut handle, mut max_threads) = (Handle::NULL, 0);
        // SAFETY: each pointer is valid for one write, and the module is never unloaded.
        unsafe {
            api.function(&raw mut handle, self.handle, name.as_ptr())?;
            api.function_attribute(&raw mut max_threads, MAX_THREADS_PER_BLOCK, handle)?;
        }
        Ok(Function { context: self.context, handle, max_threads: max_threads.unsigned_abs() })
    }
}

impl Function {
    /// Starts the kernel after all work so far, and returns without waiting.
    ///
    /// # Safety
    /// `parameters` must point at one value of the right type for each of the kernel's parameters,
    /// and with them the kernel must stay inside live allocations.
    pub unsafe fn launch(self, size: Launch, parameters: &[*const c_void]) -> Result<(), Error> {
        let Self { context, handle, .. } = self;
        let Launch { blocks: [bx, by, bz], threads: [tx, ty, tz], shared_bytes } = size;
        let (api, stream, values) = (context.enter()?, Handle::NULL, parameters.as_ptr());
        // SAFETY: the caller vouches for the parameters, which the driver copies before it returns.
        unsafe {
            api.launch(handle, bx, by, bz, tx, ty, tz, shared_bytes, stream, values, ptr::null())
        }
    }
}
