//! The log of a build.

use std::collections::VecDeque;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Lock;
use crate::sys::{OnPath, Result, files, secrets};

const KEPT_LOGS: usize = 10;
const RECENT_LINES: usize = 500;
/// A log that reaches this size loses its middle. A board's disk is small.
const MOST_BYTES: u64 = 16 << 20;
/// The first error is at the start, and the outcome at the end.
const KEPT_AT_EACH_END: u64 = MOST_BYTES / 4;
const GAP: &str = "\n[gpusetup has left out the middle of this log]\n";

/// A file of all that the steps print, without secrets, which only its owner can read. The last lines
/// are in memory too, as the disk may be full.
pub(crate) struct Log {
    pub path: PathBuf,
    /// Locked for as long as it is in use.
    file: File,
    /// Where the output of the current command starts.
    start: u64,
    recent: VecDeque<String>,
}

impl Log {
    /// Starts a log in `dir`, and removes the oldest finished ones there.
    pub(crate) fn start(dir: &Path) -> Result<Self> {
        // Otherwise another run could take the same name, or find this log before it is locked.
        let _alone = Lock::acquire(dir, || ())?;
        remove_old(dir);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let named = |millis| dir.join(format!("build-{millis:013}.log"));
        let free = (now.as_millis()..u128::MAX).map(named).find(|path| !path.exists());
        let path = free.unwrap_or_default();
        let mut options = File::options();
        let file = options.read(true).write(true).create_new(true).mode(0o600).open(&path);
        let file = file.on_path("write", &path)?;
        // On a file system without locks, only its age protects it.
        file.try_lock().ok();
        Ok(Self { path, file, start: 0, recent: VecDeque::new() })
    }

    pub(crate) fn begin_command(&mut self, command: &str) {
        self.record(&format!("$ {command}"));
        self.start = self.file.stream_position().unwrap_or(0);
        self.recent.clear();
    }

    pub(crate) fn record(&mut self, line: &str) {
        let line = secrets::redact(line);
        // A full disk will fail the step itself, with a better message.
        self.append(&line).ok();
        if self.recent.len() == RECENT_LINES {
            self.recent.pop_front();
        }
        self.recent.push_back(line);
    }

    fn append(&mut self, line: &str) -> io::Result<()> {
        let size = self.file.stream_position()?;
        if size + line.len() as u64 >= MOST_BYTES && size > 2 * KEPT_AT_EACH_END {
            let mut end = vec![0; KEPT_AT_EACH_END as usize];
            self.file.read_exact_at(&mut end, size - KEPT_AT_EACH_END)?;
            self.file.set_len(KEPT_AT_EACH_END)?;
            self.start = self.start.min(self.file.seek(SeekFrom::End(0))?);
            self.file.write_all(&[GAP.as_bytes(), &end].concat())?;
        }
        self.file.write_all(format!("{line}\n").as_bytes())
    }

    /// All that the last command printed, or its end if the disk had no room for that.
    pub(crate) fn reader(&mut self) -> impl Read + use<> {
        let end = self.recent().join("\n");
        let file: Box<dyn Read> = (File::open(&self.path))
            .and_then(|mut file| file.seek(SeekFrom::Start(self.start)).map(|_| file))
            .map_or_else(|_| Box::new(io::empty()) as _, |file| Box::new(file) as _);
        file.chain(io::Cursor::new(format!("\n{end}")))
    }

    /// The last lines of the current command.
    pub(crate) fn recent(&mut self) -> &[String] {
        self.recent.make_contiguous()
    }
}

/// A log that cannot be removed is no reason to stop a build.
fn remove_old(dir: &Path) {
    let mut logs = files::all_under(dir);
    logs.retain(|path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"build-"))
    });
    logs.sort();
    let is_in_use = |path: &&PathBuf| {
        File::open(path).is_ok_and(|log| matches!(log.try_lock(), Err(TryLockError::WouldBlock)))
    };
    for path in logs.iter().filter(|path| !is_in_use(path)).rev().skip(KEPT_LOGS - 1) {
        fs::remove_file(path).ok();
    }
}
