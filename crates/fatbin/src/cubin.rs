//! A cubin: machine code for one GPU, in an ELF file.

use object::LittleEndian as LE;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader, SectionTable};

use crate::{Arch, Malformed, Suffix};

const EM_CUDA: u16 = 190;
const DAMAGED: Malformed = Malformed("a cubin is damaged or cut short");

/// A parsed cubin.
#[derive(Debug)]
pub struct Cubin<'a> {
    bytes: &'a [u8],
    sections: SectionTable<'a, FileHeader64<LE>>,
    pub(crate) abi: u8,
    /// What it was built for.
    pub arch: Arch,
}

impl<'a> Cubin<'a> {
    /// Whether a file that starts with these bytes is a cubin.
    pub fn is_start(bytes: &[u8]) -> bool {
        bytes.starts_with(b"\x7fELF") && bytes.get(18..20) == Some(&EM_CUDA.to_le_bytes())
    }

    /// Reads the headers.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        if !Self::is_start(bytes) {
            return Err(Malformed("not a cubin"));
        }
        let header = FileHeader64::<LE>::parse(bytes).map_err(|_| DAMAGED)?;
        let sections = header.sections(LE, bytes).map_err(|_| DAMAGED)?;
        // The layout follows the ABI version alone: CUDA 13 uses the new one for every GPU.
        let (abi, flags) = (bytes[8], &bytes[48..52]);
        let (number, exact) =
            if abi < 8 { (flags[0], flags[1] & 8) } else { (flags[1], flags[0] & 8) };
        let arch = Arch { number: number.into(), suffix: (exact != 0).then_some(Suffix::Exact) };
        Ok(Self { bytes, sections, abi, arch })
    }

    /// The content of the section with this name.
    pub(crate) fn section(&self, name: &str) -> Option<&'a [u8]> {
        self.sections.section_by_name(LE, name.as_bytes())?.1.data(LE, self.bytes).ok()
    }

    /// Whether the name of some section starts with `prefix`.
    pub(crate) fn has_section(&self, prefix: &str) -> bool {
        (self.sections.iter().filter_map(|section| self.sections.section_name(LE, section).ok()))
            .any(|name| name.starts_with(prefix.as_bytes()))
    }
}
