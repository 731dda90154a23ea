//! Moves fatbins to the end of an ELF file, and makes all that pointed to them follow.

use std::fs::File;
use std::io;

use gpusetup_scan::{Elf, Fatbin};
use object::LittleEndian as LE;
use object::elf::{self, SectionHeader64};
use object::pod::{bytes_of, bytes_of_slice};

use super::layout::{ALIGNMENT, Layout};
use super::splice::{Piece, Splice};

/// The old section keeps its place, so that `strip` does too. Tools go by the name to the new one.
const VACATED: &[u8] = b".nv_vacated";
/// What follows the cut moves by a multiple of this, and so stays aligned.
const SHIFT: u64 = 4096;

/// The edits that put `annex` into the file. `moved` has each fatbin with its offset in the annex.
pub(super) fn splice(
    elf: &Elf,
    layout: &Layout,
    moved: &[(&Fatbin, u64)],
    annex: File,
) -> io::Result<Splice> {
    let (mut splice, size) = (Splice::default(), annex.metadata()?.len());
    for (fatbin, offset) in moved {
        splice.erase(&fatbin.range);
        for &pointer in &fatbin.pointers {
            splice.overwrite(pointer, &(layout.address + offset).to_le_bytes());
        }
    }
    let mut header = elf.header;
    splice.overwrite(header.e_phoff.get(LE), bytes_of_slice(&layout.segments(elf, size)));
    splice.insert(layout.cut, [Piece::Zeros(layout.offset - layout.cut), Piece::File(annex)]);

    if !elf.sections.is_empty() {
        let tables = Tables::new(elf, layout, size);
        header.e_shoff.set(LE, tables.headers_at);
        header.e_shnum.set(LE, header.e_shnum.get(LE) + 1);
        splice.overwrite(0, bytes_of(&header));
        splice.insert(layout.cut, [Piece::Bytes(tables.bytes)]);
    }
    Ok(splice)
}

/// The names and headers of the sections, with one more for the annex. They follow it in the file.
struct Tables {
    bytes: Vec<u8>,
    headers_at: u64,
}

impl Tables {
    fn new(elf: &Elf, layout: &Layout, annex_size: u64) -> Self {
        let mut names = elf.names.clone();
        let [vacated, fatbins] = [VACATED, Elf::FATBINS].map(|name| {
            names.extend([name, b"\0"].concat());
            (names.len() - name.len() - 1) as u32
        });
        let names_at = layout.offset + annex_size;
        let headers_at = (names_at + names.len() as u64).next_multiple_of(ALIGNMENT);
        let headers_size = (elf.sections.len() + 1) * size_of::<SectionHeader64<LE>>();
        let shift = (headers_at + headers_size as u64 - layout.cut).next_multiple_of(SHIFT);

        let mut sections = elf.sections.clone();
        for section in &mut sections {
            if elf.name_of(section) == Elf::FATBINS {
                section.sh_name.set(LE, vacated);
            }
            let (offset, flags) = (section.sh_offset.get(LE), section.sh_flags.get(LE));
            if !flags.contains(elf::SHF_ALLOC) && offset >= layout.cut {
                section.sh_offset.set(LE, offset + shift);
            }
        }
        if let Some(section) = sections.get_mut(usize::from(elf.header.e_shstrndx.get(LE).0)) {
            section.sh_offset.set(LE, names_at);
            section.sh_size.set(LE, names.len() as u64);
        }
        sections.push(annex_section(elf, layout, fatbins, annex_size));

        let mut bytes = names;
        bytes.resize((headers_at - names_at) as usize, 0);
        bytes.extend(bytes_of_slice(&sections));
        bytes.resize((layout.cut + shift - names_at) as usize, 0);
        Self { bytes, headers_at }
    }
}

fn annex_section(elf: &Elf, layout: &Layout, name: u32, size: u64) -> SectionHeader64<LE> {
    let is_writable = layout.grows_last_segment()
        && elf.loads().last().is_some_and(|last| last.p_flags.get(LE).contains(elf::PF_W));
    let flags = if is_writable { elf::SHF_ALLOC | elf::SHF_WRITE } else { elf::SHF_ALLOC };
    SectionHeader64 {
        sh_name: object::U32::new(LE, name),
        sh_type: object::U32::new(LE, elf::SHT_PROGBITS),
        sh_flags: object::U64::new(LE, flags),
        sh_addr: object::U64::new(LE, layout.address),
        sh_offset: object::U64::new(LE, layout.offset),
        sh_size: object::U64::new(LE, size),
        sh_link: object::U32::new(LE, 0),
        sh_info: object::U32::new(LE, 0),
        sh_addralign: object::U64::new(LE, 8),
        sh_entsize: object::U64::new(LE, 0),
    }
}
