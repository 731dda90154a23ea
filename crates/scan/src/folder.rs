//! Walks files and folders on disk.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::file::{Found, Scanner};
use crate::input::{OnDisk, damaged};

/// Reports each file at or under `path` that can hold code, and each that cannot be read. Gives
/// the wheels that it came across, with or without code.
///
/// Links are followed, after all else, so that a file is reported once and under its real name.
pub fn scan_path(path: &Path, report: &mut dyn FnMut(Found)) -> Vec<PathBuf> {
    let mut pending = VecDeque::from([path.to_owned()]);
    let (mut seen, mut scanner) = (HashSet::new(), Scanner::new(report));
    let mut wheels = Vec::new();
    while let Some(next) = pending.pop_front() {
        if next.extension() == Some("whl".as_ref()) && !next.is_dir() {
            wheels.push(next.clone());
        }
        let is_named = next == path;
        let mut visit = || {
            let metadata = match fs::metadata(&next) {
                // A link that leads nowhere, or to itself, holds no code.
                Err(error)
                    if !is_named
                        && next.is_symlink()
                        && error.kind() != io::ErrorKind::PermissionDenied =>
                {
                    return Ok(());
                }
                result => result?,
            };
            if !seen.insert((metadata.dev(), metadata.ino())) {
                return Ok(());
            }
            if metadata.is_dir() {
                let mut entries = fs::read_dir(&next)?.collect::<io::Result<Vec<_>>>()?;
                entries.sort_by_key(fs::DirEntry::file_name);
                let (links, others): (Vec<_>, Vec<_>) = entries
                    .iter()
                    .partition(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
                others.iter().rev().for_each(|entry| pending.push_front(entry.path()));
                pending.extend(links.iter().map(|entry| entry.path()));
            } else if metadata.is_file() {
                let input = OnDisk { file: File::open(&next)?, size: metadata.len() };
                scanner.file_on_disk(&next, &input, is_named);
            } else if is_named {
                return Err(damaged("it is neither a file nor a folder"));
            }
            Ok(())
        };
        if let Err(error) = visit() {
            scanner.report(next, Err(error));
        }
    }
    scanner.finish();
    wheels
}
