//! Memory on the GPU.

use crate::{Context, Error};

/// An allocation on the GPU, freed on drop. Its content starts out undefined.
#[derive(Debug)]
pub struct Memory {
    context: Context,
    address: u64,
    size: usize,
}

impl Memory {
    /// Allocates `size` bytes, aligned to at least 256.
    pub fn new(context: Context, size: usize) -> Result<Self, Error> {
        let mut address = 0;
        // SAFETY: the pointer is valid for one write. The driver refuses a size of zero.
        unsafe { context.enter()?.allocate(&raw mut address, size.max(1)) }?;
        Ok(Self { context, address, size })
    }

    /// Its address, for kernels.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Copies `bytes` to its start, after all work so far.
    ///
    /// # Panics
    /// If they do not fit.
    pub fn upload(&mut self, bytes: &[u8]) -> Result<(), Error> {
        assert!(bytes.len() <= self.size, "upload past the end of an allocation");
        // SAFETY: both ranges are valid, and the call is done with `bytes` when it returns.
        unsafe { self.context.enter()?.upload(self.address, bytes.as_ptr(), bytes.len()) }
    }

    /// Fills `bytes` from its start, after all work so far.
    ///
    /// # Panics
    /// If there are more of them than it holds.
    pub fn download(&self, bytes: &mut [u8]) -> Result<(), Error> {
        assert!(bytes.len() <= self.size, "download past the end of an allocation");
        // SAFETY: both ranges are valid, and the copy is complete when the call returns.
        unsafe { self.context.enter()?.download(bytes.as_mut_ptr(), self.address, bytes.len()) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // Kernels may still use it. A failure means that the context is lost, with all its memory.
        let idle = self.context.synchronize().and_then(|()| self.context.enter());
        // SAFETY: the address came from `allocate`, and nothing uses it any more.
        idle.and_then(|api| unsafe { api.free(self.address) }).ok();
    }
}
