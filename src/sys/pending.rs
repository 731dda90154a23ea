//! A file that appears whole or not at all, even if the process is killed.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat};
use tempfile::{Builder, TempPath};

use crate::sys::{OnPath, Result};

const PREFIX: &str = ".gpusetup-";

/// It has no name until it is published, or a hidden one where the file system needs that.
pub(crate) struct Pending {
    file: File,
    hidden: Option<TempPath>,
    path: PathBuf,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn handle_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

impl Pending {
    pub(crate) fn new(path: &Path, mode: u32) -> Result<Self> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let nameless = rustix::fs::open(folder_of(path), flags, Mode::from_raw_mode(mode));
        let (file, hidden) = match nameless.map(File::from) {
            Ok(file) if handle_of(&file).exists() => (file, None),
            _ => {
                let mut builder = Builder::new();
                builder.prefix(PREFIX).permissions(Permissions::from_mode(mode));
                let (file, name) =
                    builder.tempfile_in(folder_of(path)).on_path("write", path)?.into_parts();
                (file, Some(name))
            }
        };
        Ok(Self { file, hidden, path: path.to_owned() })
    }

    pub(crate) fn holding(path: &Path, content: &[u8], mode: u32) -> Result<Self> {
        let pending = Self::new(path, mode)?;
        pending.file().write_all(content).on_path("write", path).map(|()| pending)
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    /// Gives it its name, in place of any file that has it.
    pub(crate) fn publish(mut self) -> Result<()> {
        self.name(true).on_path("write", &self.path)
    }

    /// Gives it its name, and fails if a file has that.
    pub(crate) fn publish_new(mut self) -> Result<()> {
        self.name(false).on_path("write", &self.path)
    }

    fn name(&mut self, may_replace: bool) -> io::Result<()> {
        let (handle, path) = (handle_of(&self.file), &self.path);
        let link = |name: &Path| Ok(linkat(CWD, &handle, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        // Boards lose power often.
        self.file.sync_all()?;
        let hidden = match self.hidden.take() {
            Some(hidden) => hidden,
            None => match link(path) {
                // A link replaces nothing, and a rename does.
                Err(_) => {
                    Builder::new().prefix(PREFIX).make_in(folder_of(path), link)?.into_temp_path()
                }
                linked => return linked,
            },
        };
        Ok(if may_replace { hidden.persist(path) } else { hidden.persist_noclobber(path) }?)
    }
}
