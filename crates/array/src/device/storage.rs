//! The memory that an array shares with its views.
//!
//! An expression holds the block that the storage had when it was written. A writer that finds such
//! a reader moves the storage to a copy first, so the reader's values never change.

use std::sync::{Arc, Mutex, MutexGuard};

use super::block::Block;
use crate::Result;
use crate::error::refuse;
use crate::sync::lock;

/// It has no block while that is lent to the CPU.
#[derive(Debug)]
pub(crate) struct Storage(Mutex<Option<Arc<Block>>>);

/// Keeps all other threads from the storage, so a write must be launched before this is dropped.
pub(crate) struct Locked<'a>(MutexGuard<'a, Option<Arc<Block>>>);

impl Storage {
    pub(crate) fn new(block: Arc<Block>) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Some(block))))
    }

    pub(crate) fn lock(&self) -> Locked<'_> {
        Locked(lock(&self.0))
    }

    /// Takes the block away, and from any reader, until it is given back.
    pub(crate) fn lend(&self) -> Result<Arc<Block>> {
        let mut locked = self.lock();
        let block = Arc::clone(locked.for_writing(0)?);
        *locked.0 = None;
        Ok(block)
    }

    pub(crate) fn give_back(&self, block: Arc<Block>) {
        *lock(&self.0) = Some(block);
    }
}

impl Locked<'_> {
    pub(crate) fn for_reading(&self) -> Result<&Arc<Block>> {
        let Some(block) = &*self.0 else {
            refuse!(Access, "the CPU is writing this shared buffer; drop its guard first");
        };
        Ok(block)
    }

    /// A block that nobody else reads. The caller itself holds `own_readers` handles of it.
    pub(crate) fn for_writing(&mut self, own_readers: usize) -> Result<&Arc<Block>> {
        let block = self.for_reading()?;
        // A reader's launches come before the drop of its handle, and ours must come after them.
        let readers = Arc::strong_count(block) - 1;
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        if readers > own_readers {
            *self.0 = Some(Arc::new(block.duplicate()?));
        }
        self.for_reading()
    }
}
