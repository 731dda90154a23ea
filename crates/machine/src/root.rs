//! The one door to a root file system.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::{Fact, Source};

/// The kernel's own limit on links in one path.
const MAX_LINKS: usize = 40;
/// Well above dpkg's status file, the largest that is read.
const MAX_FILE_SIZE: u64 = 64 << 20;

/// A root file system: this machine's, or one that is mounted or captured.
///
/// Paths are those that a program inside the root would use, and links never lead out of it.
#[derive(Debug)]
pub struct Root {
    dir: PathBuf,
    unreadable: RefCell<BTreeMap<PathBuf, String>>,
    touched: RefCell<BTreeMap<PathBuf, Touched>>,
}

/// Something under a root that was looked at. Together these are enough to give the same answers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Touched {
    /// A folder.
    Folder,
    /// A link, with its target.
    Link(PathBuf),
    /// A file; if it was read, with the path that it was asked for by and its text.
    File(Option<(PathBuf, String)>),
}

/// A file that exists but could not be read, so that a fact may be missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    /// Its path under the root.
    pub path: PathBuf,
    /// What went wrong.
    pub reason: String,
}

impl Root {
    /// The root at `dir`, which must be a folder that can be listed.
    pub fn open(dir: &Path) -> io::Result<Self> {
        fs::read_dir(dir)?;
        Ok(Self::at(std::path::absolute(dir)?))
    }

    /// The same root, with nothing looked at yet.
    #[must_use]
    pub fn reopened(&self) -> Self {
        Self::at(self.dir.clone())
    }

    fn at(dir: PathBuf) -> Self {
        Self { dir, unreadable: RefCell::default(), touched: RefCell::default() }
    }

    /// All that has been looked at so far, by its path with no links in it.
    pub fn touched(&self) -> BTreeMap<PathBuf, Touched> {
        self.touched.borrow().clone()
    }

    /// The path that `path` leads to, with every link followed; `None` if nothing is there.
    pub fn resolve(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        self.noting_errors(path.as_ref(), self.follow(path.as_ref()))
    }

    /// Where this process finds `path`; `None` if nothing is there.
    pub fn locate(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        Some(self.on_host(&self.resolve(path)?))
    }

    /// The text of a file. Invalid UTF-8 is replaced.
    pub fn read(&self, path: impl AsRef<Path>) -> Option<String> {
        let resolved = self.resolve(&path)?;
        let on_host = self.on_host(&resolved);
        let read = || {
            // Opening a FIFO would wait for ever.
            if !fs::metadata(&on_host)?.is_file() {
                return Err(io::Error::other("not a regular file"));
            }
            let mut bytes = Vec::new();
            fs::File::open(&on_host)?.take(MAX_FILE_SIZE).read_to_end(&mut bytes)?;
            Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
        };
        let text = self.noting_errors(path.as_ref(), read())?;
        self.touched
            .borrow_mut()
            .insert(resolved, Touched::File(Some((path.as_ref().to_owned(), text.clone()))));
        Some(text)
    }

    /// The entries of a folder whose names start with `prefix`, in order of name.
    pub fn list(&self, dir: impl AsRef<Path>, prefix: &str) -> Vec<PathBuf> {
        let dir = dir.as_ref();
        let entries =
            self.locate(dir).and_then(|on_host| self.noting_errors(dir, fs::read_dir(on_host)));
        let mut paths: Vec<_> = (entries.into_iter().flatten().flatten())
            .map(|entry| entry.file_name())
            .filter(|name| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
            .map(|name| dir.join(name))
            .collect();
        paths.sort();
        paths
    }

    /// Every file so far that was there but could not be read.
    pub fn unreadable(&self) -> Vec<Unreadable> {
        let noted = self.unreadable.borrow().clone();
        noted.into_iter().map(|(path, reason)| Unreadable { path, reason }).collect()
    }

    /// What `parse` finds in a file, with that file as its source.
    pub(crate) fn fact<T>(
        &self,
        path: impl AsRef<Path>,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Option<Fact<T>> {
        let value = parse(&self.read(&path)?)?;
        Some(Fact::new(value, Source::File(path.as_ref().to_owned())))
    }

    fn on_host(&self, resolved: &Path) -> PathBuf {
        self.dir.join(resolved.strip_prefix("/").unwrap_or(resolved))
    }

    fn follow(&self, path: &Path) -> io::Result<PathBuf> {
        let mut pending: VecDeque<OsString> = path.iter().map(OsString::from).collect();
        let mut resolved = PathBuf::from("/");
        let mut links = 0;
        while let Some(name) = pending.pop_front() {
            if name == ".." {
                resolved.pop();
            } else if name != "." {
                // A name of "/" starts again from the root.
                resolved.push(&name);
                if name != "/"
                    && let Some(target) = self.visit(&resolved)?
                {
                    links += 1;
                    if links > MAX_LINKS {
                        return Err(io::Error::other("too many levels of symbolic links"));
                    }
                    resolved.pop();
                    target.iter().rev().for_each(|name| pending.push_front(name.to_owned()));
                }
            }
        }
        Ok(resolved)
    }

    /// Notes what is at a path with no links in it, and returns its target if it is a link itself.
    fn visit(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        let on_host = self.on_host(path);
        let kind = fs::symlink_metadata(&on_host)?.file_type();
        let target = kind.is_symlink().then(|| fs::read_link(on_host)).transpose()?;
        let plain = if kind.is_dir() { Touched::Folder } else { Touched::File(None) };
        self.touched
            .borrow_mut()
            .entry(path.to_owned())
            .or_insert(target.clone().map_or(plain, Touched::Link));
        Ok(target)
    }

    /// An absent file means "try the next source"; any other error is kept for the report.
    fn noting_errors<T>(&self, path: &Path, result: io::Result<T>) -> Option<T> {
        let note = |error: io::Error| {
            if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
                self.unreadable.borrow_mut().insert(path.to_owned(), error.to_string());
            }
        };
        result.map_err(note).ok()
    }
}
