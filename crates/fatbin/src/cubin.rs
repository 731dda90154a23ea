//! A cubin: machine code for one GPU, in an ELF file.

use object::LittleEndian as LE;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader, SectionTable};

use crate::{Arch, Malformed, Suffix};

const EM_CUDA: u16 = 190;
const DAMAGED: Malformed = Malformed("a cubin is damaged or cut short");

/// What the first 64 bytes of a cubin say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CubinHeader {
    /// What it was built for.
    pub arch: Arch,
    /// The oldest toolkit that can have built it, as major and minor version.
    pub toolkit: Option<(u16, u16)>,
    pub(crate) abi: u8,
}

impl CubinHeader {
    /// The size of the header.
    pub const SIZE: usize = 64;

    /// The header at the start of `bytes`, if they start a cubin.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let bytes: &[u8; Self::SIZE] = bytes.first_chunk()?;
        if !bytes.starts_with(b"\x7fELF\x02\x01") || bytes[18..20] != EM_CUDA.to_le_bytes() {
            return None;
        }
        // The layout follows the ABI version alone: CUDA 13 uses the new one for every GPU.
        let (abi, flags) = (bytes[8], &bytes[48..52]);
        let (number, suffix_bits) =
            if abi < 8 { (flags[0], flags[1]) } else { (flags[1], flags[0]) };
        let arch =
            Arch { number: number.into(), suffix: (suffix_bits & 8 != 0).then_some(Suffix::Exact) };
        let toolkit = match u16::from_le_bytes([bytes[20], bytes[21]]) {
            _ if abi >= 8 => Some(Self::first_toolkit_of_abi_8(arch)),
            version @ 10.. => Some((version / 10, version % 10)),
            _ => None,
        };
        Some(Self { arch, toolkit, abi })
    }

    /// The new ABI came with `sm_100` in CUDA 12.8, and for earlier GPUs with CUDA 13.
    pub fn first_toolkit_of_abi_8(arch: Arch) -> (u16, u16) {
        if arch.number >= 100 { (12, 8) } else { (13, 0) }
    }
}

/// A whole cubin.
#[derive(Debug)]
pub struct Cubin<'a> {
    bytes: &'a [u8],
    sections: SectionTable<'a, FileHeader64<LE>>,
    /// Its header, with the very toolkit if a note in the file names it.
    pub header: CubinHeader,
}

impl<'a> Cubin<'a> {
    /// Reads the headers.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let header = CubinHeader::parse(bytes).ok_or(Malformed("not a cubin"))?;
        let sections = FileHeader64::<LE>::parse(bytes).and_then(|elf| elf.sections(LE, bytes));
        let mut cubin = Self { bytes, sections: sections.map_err(|_| DAMAGED)?, header };
        cubin.header.toolkit = cubin.noted_toolkit().or(header.toolkit);
        // CUDA 13 moved the suffix to the first record of this section.
        if cubin.section(".nv.compat").is_some_and(|records| records.starts_with(&[2, 9, 1])) {
            cubin.header.arch.suffix = Some(Suffix::Exact);
        }
        Ok(cubin)
    }

    /// Whether it holds any function. The stubs that linking leaves hold none.
    pub fn has_code(&self) -> bool {
        self.has_section(".text.")
    }

    fn noted_toolkit(&self) -> Option<(u16, u16)> {
        let note = String::from_utf8_lossy(self.section(".note.nv.tkinfo")?);
        let (major, minor) = note.split_once("release ")?.1.split_once(',')?.0.split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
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
