//! NumPy's `.npy` files. The crates for them bring a parser generator, which is much for a Nano to
//! compile in order to read one line of text.

mod data;
mod header;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use header::Header;

use crate::device::{Block, Place};
use crate::engine::Snapshot;
use crate::error::refuse;
use crate::layout::Layout;
use crate::{Array, Error, ErrorKind, Result};

impl Array {
    /// Reads a file that `numpy.save` wrote, in either order of axes and of bytes.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged or holds another type than ours, or the GPU is
    /// missing or full.
    pub fn load_npy(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let load = || {
            let file = File::open(path).map_err(io_failure)?;
            let size = file.metadata().ok().filter(fs::Metadata::is_file).map(|it| it.len());
            read(file, size)
        };
        load().map_err(|error| while_trying(&format!("load {}", path.display()), &error))
    }

    /// Reads one array in that format, and nothing after it.
    ///
    /// # Errors
    ///
    /// As for [`load_npy`](Self::load_npy).
    pub fn read_npy(reader: impl Read) -> Result<Self> {
        read(reader, None).map_err(|error| while_trying("read a .npy array", &error))
    }

    /// Writes a file that `numpy.load` reads. An old file stays until the new one is whole.
    ///
    /// # Errors
    ///
    /// If the file cannot be written, or earlier work on the GPU failed.
    pub fn save_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        replace(path, |file| write(self, file))
            .map_err(|error| while_trying(&format!("save {}", path.display()), &error))
    }

    /// Writes the array in that format.
    ///
    /// # Errors
    ///
    /// As for [`save_npy`](Self::save_npy).
    pub fn write_npy(&self, writer: impl Write) -> Result<()> {
        write(self, writer).map_err(|error| while_trying("write a .npy array", &error))
    }
}

fn read(mut reader: impl Read, file_size: Option<u64>) -> Result<Array> {
    let header = Header::read(&mut reader)?;
    let (shape, size) = (header.shape, header.data_size());
    if let Some(file_size) = file_size.filter(|&file_size| file_size < size as u64) {
        refuse!(Format, "it is cut short: the shape {shape:?} needs {size} bytes, not {file_size}");
    }
    let mut block = Block::new(size, Place::Gpu)?;
    data::read(&mut reader, &header, |offset, part| block.upload(offset, part))?;
    let stored =
        if header.is_column_major { Layout::dense(shape).transpose().shape } else { shape };
    let array = Array::of(Snapshot::of(block, stored, header.dtype));
    Ok(if header.is_column_major { array.transpose() } else { array })
}

fn write(array: &Array, mut writer: impl Write) -> Result<()> {
    let is_column_major = !array.is_contiguous() && array.transpose().is_contiguous();
    let elements = if is_column_major { array.transpose().dense() } else { array.dense() }?;
    let header = Header {
        dtype: array.dtype(),
        is_big_endian: false,
        is_column_major,
        shape: array.layout.shape,
    };
    writer.write_all(&header.to_bytes()).map_err(io_failure)?;
    data::in_parts(header.data_size(), |offset, part| {
        elements.download(offset, part)?;
        writer.write_all(part).map_err(io_failure)
    })?;
    writer.flush().map_err(io_failure)
}

/// Has `fill` write a file beside `path`, and renames that. A pipe or a device is written directly.
fn replace(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fill(&File::create(path).map_err(io_failure)?);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
    let partial = path.with_file_name(format!(".{}-{serial}.npy.partial", std::process::id()));
    let file = File::create(&partial).map_err(io_failure)?;
    let finish = || {
        old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        file.sync_data()?;
        fs::rename(&partial, &path)
    };
    let outcome = fill(&file).and_then(|()| finish().map_err(io_failure));
    outcome.inspect_err(|_| drop(fs::remove_file(&partial)))
}

fn io_failure(error: io::Error) -> Error {
    Error::new(ErrorKind::Io, error)
}

fn while_trying(action: &str, error: &Error) -> Error {
    Error::new(error.kind(), format!("cannot {action}: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DType;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_a_good_one_follows_a_link() {
        let dir = tempfile::tempdir().unwrap();
        let (file, link) = (dir.path().join("a.npy"), dir.path().join("link.npy"));
        fs::write(&file, "old").unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        let failed = replace(&link, |mut file| {
            file.write_all(b"half").unwrap();
            refuse!(Io, "full")
        });
        assert!(failed.is_err());
        assert_eq!(fs::read(&file).unwrap(), b"old");

        Array::placeholder(&[0, 3], DType::U16).save_npy(&link).unwrap();
        let header = Header::read(&mut File::open(&file).unwrap()).unwrap();
        assert_eq!((header.dtype, &*header.shape), (DType::U16, &[0, 3][..]));
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 2);
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused_before_any_memory_is_taken() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let shape = crate::layout::Shape::new(&[1 << 40]).unwrap();
        let header =
            Header { dtype: DType::U8, is_big_endian: false, is_column_major: false, shape };
        fs::write(&file, header.to_bytes()).unwrap();
        let error = Array::load_npy(&file).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Format);
        assert!(
            error
                .to_string()
                .starts_with(&format!("cannot load {}: it is cut short", file.path().display()))
        );
    }
}
