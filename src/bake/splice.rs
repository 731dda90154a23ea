//! A file with some of its ranges replaced, written as a stream.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

/// What stands in the place of a range.
pub(super) enum Piece {
    Bytes(Vec<u8>),
    Zeros(u64),
    /// The whole of this file.
    File(File),
}

#[derive(Default)]
pub(super) struct Splice {
    edits: Vec<(Range<u64>, Piece)>,
}

impl Splice {
    pub(super) fn overwrite(&mut self, offset: u64, bytes: &[u8]) {
        self.edits.push((offset..offset + bytes.len() as u64, Piece::Bytes(bytes.to_vec())));
    }

    pub(super) fn erase(&mut self, range: &Range<u64>) {
        self.edits.push((range.clone(), Piece::Zeros(range.end - range.start)));
    }

    /// Pieces at one offset keep the order in which they are given.
    pub(super) fn insert(&mut self, offset: u64, pieces: impl IntoIterator<Item = Piece>) {
        self.edits.extend(pieces.into_iter().map(|piece| (offset..offset, piece)));
    }

    pub(super) fn write(mut self, source: &File, out: &mut dyn Write) -> io::Result<()> {
        self.edits.sort_by_key(|(range, _)| (range.start, range.end));
        let mut position = 0;
        for (range, piece) in self.edits {
            copy(source, position..range.start, out)?;
            match piece {
                Piece::Bytes(bytes) => out.write_all(&bytes)?,
                Piece::Zeros(count) => io::copy(&mut io::repeat(0).take(count), out).map(drop)?,
                Piece::File(file) => copy(&file, 0..file.metadata()?.len(), out)?,
            }
            position = range.end;
        }
        copy(source, position..source.metadata()?.len(), out)
    }
}

pub(super) fn copy(mut source: &File, range: Range<u64>, out: &mut dyn Write) -> io::Result<()> {
    let damaged =
        || io::Error::other("the parts of the input overlap, or it has changed meanwhile");
    let size = range.end.checked_sub(range.start).ok_or_else(damaged)?;
    source.seek(SeekFrom::Start(range.start))?;
    if io::copy(&mut source.take(size), out)? == size { Ok(()) } else { Err(damaged()) }
}
