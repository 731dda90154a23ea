//! One file on disk, read more closely than a scan reads it, for whoever rewrites it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use gpusetup_fatbin::{ContainerHeader, EntryHeader};

use crate::elf::{self, FatbinSection};
use crate::input::{Input, OnDisk, damaged};
use crate::payload::Payload;
use crate::{Container, Elf, Found, MAX_PTX, file, pointers, search};

const MAX_ENTRY_HEADER: usize = 1 << 16;

/// An open file.
#[derive(Debug)]
pub struct Binary(OnDisk);

/// A container, and where it lies.
#[derive(Clone, Debug)]
pub struct Fatbin {
    /// Its bytes in the file.
    pub range: Range<u64>,
    /// What it holds.
    pub container: Container,
    /// The offsets of the words in the file that hold its address. There are none unless the CUDA
    /// runtime is all that finds it, so that it can move.
    pub pointers: Vec<u64>,
}

/// The PTX of one entry.
#[derive(Debug)]
pub struct Ptx {
    /// The module, without its padding.
    pub text: Vec<u8>,
    /// The options for ptxas that were stored with it.
    pub options: String,
}

impl Binary {
    /// Takes a regular file that is open for reading.
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self(OnDisk { size: file.metadata()?.len(), file }))
    }

    /// Reports what a scan would, if the file were at `path`.
    pub fn scan(&self, path: &Path, report: &mut dyn FnMut(Found)) {
        file::scan(path, &self.0, report);
    }

    /// The fatbins in the order in which they lie, and the tables if it is an ELF file. Any other
    /// file must hold nothing but fatbins.
    pub fn fatbins(&self) -> io::Result<(Vec<Fatbin>, Option<Elf>)> {
        let input = &self.0;
        let elf = if input.up_to(0, 4)? == b"\x7fELF" { elf::read(input)?.1 } else { None };
        let whole = || Ok(vec![FatbinSection::whole(input)]);
        let sections = elf.as_ref().map_or_else(whole, |elf| elf.fatbin_sections(input))?;
        let mut fatbins = Vec::new();
        search::visit(input, &sections, &mut |range, container| {
            fatbins.extend(range.map(|range| Fatbin { range, container, pointers: Vec::new() }));
        })?;
        if let Some(elf) = &elf {
            pointers::find(input, elf, &mut fatbins)?;
        }
        Ok((fatbins, elf))
    }

    /// Unpacks the entry that `fatbin.container.codes[index]` describes.
    pub fn ptx(&self, fatbin: &Fatbin, index: usize) -> io::Result<Ptx> {
        let header_at = |offset| {
            let room = fatbin.range.end.saturating_sub(offset);
            EntryHeader::parse(&self.0.up_to(offset, EntryHeader::SIZE)?, room).map_err(damaged)
        };
        let mut offset = fatbin.range.start + ContainerHeader::SIZE as u64;
        for _ in 0..index {
            offset += header_at(offset)?.entry_size();
        }
        let header = header_at(offset)?;
        if header.code_size > MAX_PTX {
            return Err(damaged(format!("it is over the limit of {} MiB", MAX_PTX >> 20)));
        }
        let whole = self.0.exactly(offset, MAX_ENTRY_HEADER.min(header.header_size as usize))?;
        let options =
            EntryHeader::options(&whole).ok_or_else(|| damaged("its options are damaged"))?;
        let mut text = Payload::new(&self.0, offset, header)?.unpack()?;
        text.truncate(memchr::memchr(0, &text).unwrap_or(text.len()));
        Ok(Ptx { text, options: String::from_utf8_lossy(options).replace('\0', " ") })
    }
}
