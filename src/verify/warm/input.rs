//! Gives a second run the same standard input as the first.

use std::io;
use std::path::Path;

use rustix::fs::{FileType, SeekFrom, fstat, seek};

use crate::sys::{Failure, OnPath, Result};

/// Where the input stood before the first run, if it is a file.
pub(crate) struct Input(Option<u64>);

impl Input {
    /// Refuses an input that the first run would use up.
    pub(crate) fn mark() -> Result<Self> {
        match fstat(io::stdin()).map(|input| FileType::from_raw_mode(input.st_mode)) {
            Ok(FileType::Fifo | FileType::Socket) => {
                Err(Failure::cannot("the input is a pipe, so a second run would find it empty")
                    .hint("give it a file with `< FILE`, or `< /dev/null` if it reads nothing"))
            }
            Ok(FileType::RegularFile) => Ok(Self(seek(io::stdin(), SeekFrom::Current(0)).ok())),
            _ => Ok(Self(None)),
        }
    }

    pub(crate) fn rewind(&self) -> Result<()> {
        let moved = self.0.map(|start| seek(io::stdin(), SeekFrom::Start(start))).transpose();
        moved.map(drop).map_err(io::Error::from).on_path("rewind", Path::new("standard input"))
    }
}
