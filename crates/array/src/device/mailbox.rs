//! A little memory in which a kernel leaves numbers for the CPU. Waiting for that kernel and reading
//! them takes two thirds of the time of a download.
#![expect(unsafe_code, reason = "reads memory that the GPU has written")]

use std::sync::Mutex;

use super::block::{Block, Place};
use super::gpu::Gpu;
use crate::Result;
use crate::sync::lock;

/// How many numbers it holds.
pub(crate) const CAPACITY: usize = 2048;

/// Gives `launch` the address of the mailbox, waits for the GPU, and gives the first `count` numbers.
///
/// # Safety
/// `launch` must start a kernel that writes those, so `count` is at most [`CAPACITY`].
pub(crate) unsafe fn receive(
    count: usize,
    launch: impl FnOnce(u64) -> Result<()>,
) -> Result<Vec<u64>> {
    static MAILBOX: Mutex<Option<Block>> = Mutex::new(None);
    let mut mailbox = lock(&MAILBOX);
    let block = match &mut *mailbox {
        Some(block) => block,
        none => none.insert(Block::new(CAPACITY * size_of::<u64>(), Place::Shared)?),
    };
    launch(block.address())?;
    Gpu::get()?.synchronize()?;
    // SAFETY: the kernel has written that many and has ended, and the lock keeps others from them.
    Ok(unsafe { std::slice::from_raw_parts(block.start().as_ptr(), count) }.to_vec())
}
