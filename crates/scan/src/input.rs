//! Bytes that can be read at any offset, whether they lie on disk or inside an archive.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

pub(crate) trait Input {
    fn size(&self) -> u64;

    /// Fills `buffer`. Going forward is cheap for every input; going far back may not be.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// Exactly `length` bytes. The caller bounds the length.
    fn exactly(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        check_range(offset, length as u64, self.size())?;
        let mut bytes = vec![0; length];
        self.read_at(offset, &mut bytes).map(|()| bytes)
    }

    /// `length` bytes, or as many as there are.
    fn up_to(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let left = self.size().saturating_sub(offset);
        self.exactly(offset.min(self.size()), left.min(length as u64) as usize)
    }
}

pub(crate) fn damaged(why: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why)
}

pub(crate) fn check_range(offset: u64, length: u64, size: u64) -> io::Result<()> {
    match offset.checked_add(length) {
        Some(end) if end <= size => Ok(()),
        _ => Err(damaged("it is cut short, or its headers are damaged")),
    }
}

/// Read, not mapped: a mapping would count as memory, and crash if the file shrank.
#[derive(Debug)]
pub(crate) struct OnDisk {
    pub file: File,
    pub size: u64,
}

impl Input for OnDisk {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(buffer, offset)
    }
}

impl Input for &[u8] {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        check_range(offset, buffer.len() as u64, self.size())?;
        buffer.copy_from_slice(&self[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

/// A part of another input. It is also a stream, for decoders that want one.
#[derive(Clone, Copy)]
pub(crate) struct Slice<'a> {
    whole: &'a dyn Input,
    start: u64,
    size: u64,
    position: u64,
}

impl<'a> Slice<'a> {
    pub(crate) fn new(whole: &'a dyn Input, start: u64, size: u64) -> io::Result<Self> {
        check_range(start, size, whole.size()).map(|()| Self { whole, start, size, position: 0 })
    }
}

impl Input for Slice<'_> {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        check_range(offset, buffer.len() as u64, self.size)?;
        self.whole.read_at(self.start + offset, buffer)
    }
}

impl Read for Slice<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.size.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if length > 0 {
            self.read_at(self.position, &mut buffer[..length])?;
            self.position += length as u64;
        }
        Ok(length)
    }
}

impl Seek for Slice<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.size.checked_add_signed(step),
        };
        self.position = position.ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
