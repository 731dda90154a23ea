//! Keeps two runs of gpusetup out of one folder.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::thread;
use std::time::Duration;

use super::interrupt;
use crate::sys::{OnPath, Result};

/// Held until it is dropped, or the process ends in any way.
pub(crate) struct Lock {
    _dir: File,
}

impl Lock {
    /// Creates `dir` and locks it. Calls `on_wait` once if another run has it.
    pub(crate) fn acquire(dir: &Path, on_wait: impl FnOnce()) -> Result<Self> {
        fs::create_dir_all(dir).on_path("create", dir)?;
        let file = File::open(dir).on_path("open", dir)?;
        let mut on_wait = Some(on_wait);
        // Any other error is a file system without locks, where going on is the best there is.
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            if let Some(announce) = on_wait.take() {
                announce();
            }
            interrupt::check()?;
            thread::sleep(Duration::from_millis(50));
        }
        Ok(Self { _dir: file })
    }
}
