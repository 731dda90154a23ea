//! A large file that appears whole or not at all, even if the process is killed.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use tempfile::{Builder, TempPath};

use crate::sys::failure::{OnPath, Result};
use crate::sys::files;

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
        files::create_parent(path)?;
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

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    /// Gives it its name, in place of any file that has it.
    pub(crate) fn publish(self) -> Result<()> {
        let link = |name: &Path| {
            let linked =
                rustix::fs::linkat(CWD, handle_of(&self.file), CWD, name, AtFlags::SYMLINK_FOLLOW);
            linked.map_err(io::Error::from)
        };
        let publish = || {
            // Boards lose power often.
            self.file.sync_all()?;
            let hidden = match self.hidden {
                Some(hidden) => hidden,
                None if fs::symlink_metadata(&self.path).is_err() => return link(&self.path),
                // A link replaces nothing, and a rename does.
                None => Builder::new()
                    .prefix(PREFIX)
                    .make_in(folder_of(&self.path), link)?
                    .into_temp_path(),
            };
            Ok(hidden.persist(&self.path)?)
        };
        publish().on_path("write", &self.path)
    }
}
