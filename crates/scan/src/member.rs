//! A member of a zip archive as an [`Input`], unpacked as it is read and never to disk.

use std::cell::RefCell;
use std::io::{self, Read};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;

use crate::input::{Input, Slice, check_range, damaged};

/// The most that is unpacked at a time. The first step is small, since most members are dismissed
/// by their first bytes.
const STEP: usize = 1 << 20;
const FIRST_STEP: usize = 4 << 10;
/// How far back a read may go without starting over, at least. Twice this is kept at most.
const HISTORY: usize = 4 << 20;

/// What the archive's directory says of a member.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub data: Slice<'a>,
    pub is_deflated: bool,
    pub size: u64,
    pub checksum: u32,
}

pub(crate) struct Member<'a> {
    stored: Stored<'a>,
    pass: RefCell<Pass<'a>>,
}

/// One pass from the start of the member.
struct Pass<'a> {
    reader: CrcReader<Box<dyn Read + 'a>>,
    /// The latest bytes, and the offset of the first of them.
    window: Vec<u8>,
    start: u64,
}

impl<'a> Pass<'a> {
    fn new(stored: Stored<'a>) -> Self {
        let reader: Box<dyn Read> = if stored.is_deflated {
            Box::new(DeflateDecoder::new(stored.data))
        } else {
            Box::new(stored.data)
        };
        Self { reader: CrcReader::new(reader), window: Vec::new(), start: 0 }
    }

    fn end(&self) -> u64 {
        self.start + self.window.len() as u64
    }

    fn advance(&mut self, stored: Stored) -> io::Result<()> {
        if self.window.len() >= 2 * HISTORY {
            let dropped = self.window.len() - HISTORY;
            self.window.drain(..dropped);
            self.start += dropped as u64;
        }
        let step = if self.end() == 0 { FIRST_STEP } else { STEP };
        let (kept, wanted) =
            (self.window.len(), (stored.size - self.end()).min(step as u64) as usize);
        self.window.resize(kept + wanted, 0);
        let result = self.reader.read_exact(&mut self.window[kept..]).and_then(|()| {
            let is_right = self.end() < stored.size || self.reader.crc().sum() == stored.checksum;
            if is_right { Ok(()) } else { Err(damaged("wrong checksum")) }
        });
        result.map_err(|error| {
            self.window.truncate(kept);
            damaged(format!("it does not unpack: {error}"))
        })
    }
}

impl<'a> Member<'a> {
    pub(crate) fn new(stored: Stored<'a>) -> Self {
        Self { stored, pass: RefCell::new(Pass::new(stored)) }
    }
}

impl Input for Member<'_> {
    fn size(&self) -> u64 {
        self.stored.size
    }

    fn read_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        check_range(offset, buffer.len() as u64, self.size())?;
        let mut pass = self.pass.borrow_mut();
        if offset < pass.start {
            *pass = Pass::new(self.stored);
        }
        while !buffer.is_empty() {
            while offset >= pass.end() {
                pass.advance(self.stored)?;
            }
            let ready = &pass.window[(offset - pass.start) as usize..];
            let (filled, rest) = buffer.split_at_mut(ready.len().min(buffer.len()));
            filled.copy_from_slice(&ready[..filled.len()]);
            offset += filled.len() as u64;
            buffer = rest;
        }
        Ok(())
    }
}
