//! The log of a build.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::failure::{OnPath, Result};
use crate::files;

const KEPT_LOGS: usize = 10;
const RECENT_LINES: usize = 500;

/// A file of all that the steps print. The last lines are in memory too, as the disk may be full.
pub(crate) struct Log {
    pub path: PathBuf,
    file: File,
    /// Where the output of the current command starts.
    start: u64,
    recent: VecDeque<String>,
}

impl Log {
    /// Starts a log in `dir`, and removes the oldest ones there.
    pub(crate) fn start(dir: &Path) -> Result<Self> {
        let mut old = files::all_under(dir);
        old.retain(|path| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"build-"))
        });
        old.sort();
        for path in old.iter().rev().skip(KEPT_LOGS - 1) {
            fs::remove_file(path).on_path("remove", path)?;
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let path = dir.join(format!("build-{:013}.log", now.as_millis()));
        files::create_parent(&path)?;
        Ok(Self {
            file: File::create(&path).on_path("write", &path)?,
            path,
            start: 0,
            recent: VecDeque::new(),
        })
    }

    pub(crate) fn begin_command(&mut self, command: &str) {
        self.record(&format!("$ {command}"));
        self.start = self.file.stream_position().unwrap_or(0);
        self.recent.clear();
    }

    pub(crate) fn record(&mut self, line: &str) {
        // A full disk will fail the step itself, with a better message.
        writeln!(self.file, "{line}").ok();
        // cargo's messages for programs would push out those for people.
        if line.starts_with("{\"reason\":") {
            return;
        }
        if self.recent.len() == RECENT_LINES {
            self.recent.pop_front();
        }
        self.recent.push_back(line.to_owned());
    }

    /// Takes in output that the user sees for themselves.
    pub(crate) fn record_bytes(&mut self, bytes: &[u8]) {
        if self.file.write_all(bytes).is_err() {
            String::from_utf8_lossy(bytes).lines().for_each(|line| self.record(line));
        }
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
