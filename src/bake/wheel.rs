//! Takes members out of a wheel, and writes the wheel again with new ones in their places.
//!
//! A member's name never becomes a path on disk.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use zip::{CompressionMethod, ZipWriter};

use crate::python::wheel::{self, with_new_hashes};
use crate::sys::{Failure, OnPath, Result, interrupt};

/// Signatures of `RECORD`, by what they add to its name. They cannot hold for a new one.
const SIGNATURES: [&str; 2] = [".jws", ".p7s"];

pub(super) struct Wheel {
    path: PathBuf,
    archive: RefCell<wheel::Archive>,
    /// By index.
    names: Vec<String>,
}

impl Wheel {
    /// Refuses what pip would not install.
    pub(super) fn open(path: &Path) -> Result<Self> {
        let archive = wheel::open(path)?;
        let names = archive.file_names_raw().map(|name| String::from_utf8_lossy(name).into_owned());
        let names: Vec<_> = names.collect();
        let refuse = |why: String| {
            Err(Failure::cannot(format!("{} is no sound wheel: {why}", path.display())).hint(
                "get it again from its maker, or unpack it and bake its libraries one by one",
            ))
        };
        let leads_out = |name: &&String| {
            Path::new(name)
                .components()
                .any(|part| matches!(part, Component::ParentDir | Component::RootDir))
        };
        match names.iter().find(leads_out) {
            Some(name) => {
                refuse(format!("its entry {name:?} leads out of the folder that it goes into"))
            }
            None if archive.has_duplicate_names() => refuse("two entries have one name".to_owned()),
            None if !names.iter().any(|name| wheel::is_record(name)) => {
                refuse("it has no RECORD".to_owned())
            }
            None => Ok(Self { path: path.to_owned(), archive: archive.into(), names }),
        }
    }

    /// The index of the member that a scan calls `path`; none if that lies in a further archive.
    pub(super) fn index_of(&self, path: &Path) -> Option<usize> {
        self.names.iter().position(|name| self.path.join(name) == path)
    }

    pub(super) fn extract(&self, index: usize, dir: &Path) -> Result<PathBuf> {
        let place = dir.join(format!("member-{index}"));
        let mut archive = self.archive.borrow_mut();
        let mut extract = || {
            let member = archive.by_index(index)?;
            let size = member.size();
            io::copy(&mut member.take(size), &mut File::create(&place)?)
        };
        extract().on_path("unpack a member to", &place).map(|_| place)
    }

    /// Writes the wheel to `out`. `write_member` makes those whose indices are in `changed`.
    pub(super) fn write(
        &self,
        changed: &[usize],
        mut write_member: impl FnMut(usize, &mut dyn Write) -> Result<()>,
        (out, out_name): (&File, &Path),
    ) -> Result<()> {
        let archive = &mut self.archive.borrow_mut();
        let record = wheel::record_in(archive).on_path("read", &self.path)?;
        let record_index = self.names.iter().position(|name| wheel::is_record(name)).unwrap_or(0);
        let (mut writer, mut hashes) = (ZipWriter::new(BufWriter::new(out)), HashMap::new());
        for (index, name) in self.names.iter().enumerate() {
            interrupt::check()?;
            let suffix = name.strip_prefix(&self.names[record_index]);
            if changed.contains(&index) {
                self.begin(archive, index, &mut writer).on_path("write", out_name)?;
                let mut hashing = BufWriter::with_capacity(1 << 16, Hashing::new(&mut writer));
                write_member(index, &mut hashing)?;
                let hashing = hashing.into_inner().map_err(io::IntoInnerError::into_error);
                hashes.insert(name.clone(), hashing.on_path("write", out_name)?.finish());
            } else if !suffix
                .is_some_and(|suffix| suffix.is_empty() || SIGNATURES.contains(&suffix))
            {
                let copied =
                    archive.by_index_raw(index).and_then(|same| writer.raw_copy_file(same));
                copied.map_err(plain).on_path("write", out_name)?;
            }
        }
        let finish = || {
            self.begin(archive, record_index, &mut writer)?;
            writer.write_all(with_new_hashes(&record, &hashes).as_bytes())?;
            writer.finish().map_err(plain)?.flush()
        };
        finish().on_path("write", out_name)
    }

    /// Starts a member with the name, time and permissions of an old one.
    fn begin(
        &self,
        archive: &mut wheel::Archive,
        index: usize,
        writer: &mut ZipWriter<BufWriter<&File>>,
    ) -> io::Result<()> {
        let old = archive.by_index_raw(index)?;
        // Baking for a few GPUs does not quadruple a file.
        let may_pass_4_gib = old.size() >= 1 << 30;
        let options = old.options().compression_method(CompressionMethod::DEFLATE);
        writer.start_file(&self.names[index], options.large_file(may_pass_4_gib)).map_err(plain)
    }
}

/// Unwraps an error of the disk, so that a full one is named as such.
fn plain(error: zip::result::ZipError) -> io::Error {
    match error {
        zip::result::ZipError::Io(error) => error,
        other => other.into(),
    }
}

/// Passes bytes on, and takes what `RECORD` says of them.
struct Hashing<W> {
    inner: W,
    hash: Sha256,
    size: u64,
}

impl<W> Hashing<W> {
    fn new(inner: W) -> Self {
        Self { inner, hash: Sha256::new(), size: 0 }
    }

    fn finish(self) -> (String, u64) {
        (format!("sha256={}", URL_SAFE_NO_PAD.encode(self.hash.finalize())), self.size)
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hash.update(&bytes[..written]);
        self.size += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
