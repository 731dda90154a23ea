//! Reads what an ELF file needs from its machine, and where its fatbin sections are.
//!
//! The tables are read whole and in the order in which they usually lie, since inside a wheel each
//! step back means unpacking the file again.

use std::io;
use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{self, Dyn64, FileHeader64, ProgramHeader64, SectionHeader64};
use object::pod::{Pod, slice_from_all_bytes};

use crate::input::{Input, check_range, damaged};
use crate::{Form, Linkage};

/// Above the largest tables of real libraries, which hold the names of all that they export.
const MAX_TABLE: u64 = 32 << 20;

const CPUS: [(u16, &str); 7] = [
    (3, "x86"),
    (21, "powerpc64"),
    (22, "s390x"),
    (40, "arm"),
    (62, "x86_64"),
    (183, "aarch64"),
    (243, "riscv"),
];

/// A section that holds nothing but containers.
#[derive(Clone, Debug)]
pub(crate) struct FatbinSection {
    pub range: Range<u64>,
    pub form: Form,
}

impl FatbinSection {
    /// All of a file that is a fatbin.
    pub(crate) fn whole(input: &dyn Input) -> Self {
        Self { range: 0..input.size(), form: Form::Regular }
    }
}

/// The tables of a 64-bit little-endian ELF file.
#[derive(Clone, Debug)]
pub struct Elf {
    /// The file's header.
    pub header: FileHeader64<LE>,
    /// The program headers.
    pub segments: Vec<ProgramHeader64<LE>>,
    /// The section headers; none if they have been stripped or have no names.
    pub sections: Vec<SectionHeader64<LE>>,
    /// The names of the sections.
    pub names: Vec<u8>,
    dynamic: Vec<Dyn64<LE>>,
}

fn bytes(input: &dyn Input, offset: u64, size: u64) -> io::Result<Vec<u8>> {
    check_range(offset, size, input.size())?;
    if size > MAX_TABLE {
        return Err(damaged(format!("it has an ELF table of more than {} MiB", MAX_TABLE >> 20)));
    }
    input.exactly(offset, size as usize)
}

pub(crate) fn table<T: Pod>(input: &dyn Input, offset: u64, count: u64) -> io::Result<Vec<T>> {
    let bytes = bytes(input, offset, count.saturating_mul(size_of::<T>() as u64))?;
    Ok(slice_from_all_bytes(&bytes).map(<[T]>::to_vec).unwrap_or_default())
}

fn string_at(strings: &[u8], offset: u64) -> &[u8] {
    let rest = usize::try_from(offset).ok().and_then(|offset| strings.get(offset..));
    // No name that matters is longer, and a damaged table may have no NUL at all.
    let rest = rest.map_or(&[][..], |rest| &rest[..rest.len().min(4096)]);
    rest.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// Fails if the file is shorter than its headers say.
pub(crate) fn read(input: &dyn Input) -> io::Result<(Linkage, Option<Elf>)> {
    let start = input.exactly(0, 20)?;
    let read_u16 = if start[5] == 2 { u16::from_be_bytes } else { u16::from_le_bytes };
    let machine = read_u16([start[18], start[19]]);
    let known = CPUS.iter().find(|(number, _)| *number == machine);
    let cpu = known.map_or_else(|| format!("machine {machine}"), |(_, name)| (*name).to_owned());
    let mut linkage =
        Linkage { cpu, is_linked: read_u16([start[16], start[17]]) != 1, ..Linkage::default() };
    // CUDA runs only on 64-bit little-endian CPUs, so for the others the name is enough.
    if start[4..6] != [2, 1] {
        return Ok((linkage, None));
    }
    let Some(&header) = table::<FileHeader64<LE>>(input, 0, 1)?.first() else {
        return Ok((linkage, None));
    };
    let segments: Vec<ProgramHeader64<LE>> =
        table(input, header.e_phoff.get(LE), header.e_phnum.get(LE).into())?;
    for segment in segments.iter().filter(|segment| segment.p_filesz.get(LE) > 0) {
        check_range(segment.p_offset.get(LE), segment.p_filesz.get(LE), input.size())?;
    }
    let dynamic = match segments.iter().find(|segment| segment.p_type.get(LE) == elf::PT_DYNAMIC) {
        Some(segment) if segment.p_filesz.get(LE) > 0 => {
            table(input, segment.p_offset.get(LE), (segment.p_filesz.get(LE) / 16).min(4096))?
        }
        _ => Vec::new(),
    };
    let (sections, names) = sections(input, &header)?.unwrap_or_default();
    let elf = Elf { header, segments, sections, names, dynamic };
    read_dynamic(input, &elf, &mut linkage)?;
    Ok((linkage, Some(elf)))
}

type Sections = (Vec<SectionHeader64<LE>>, Vec<u8>);

fn sections(input: &dyn Input, header: &FileHeader64<LE>) -> io::Result<Option<Sections>> {
    let offset = header.e_shoff.get(LE);
    if offset == 0 {
        return Ok(None);
    }
    // With more sections than the header can count, the first one holds the numbers.
    let Some(&first) = table::<SectionHeader64<LE>>(input, offset, 1)?.first() else {
        return Ok(None);
    };
    let count = Some(header.e_shnum.get(LE).into())
        .filter(|count| *count > 0)
        .unwrap_or(first.sh_size.get(LE));
    let names_index = match header.e_shstrndx.get(LE).0 {
        u16::MAX => first.sh_link.get(LE) as usize,
        index => index.into(),
    };
    let sections: Vec<SectionHeader64<LE>> = table(input, offset, count)?;
    let Some(names) = sections.get(names_index).filter(|_| names_index > 0) else {
        return Ok(None);
    };
    if names.sh_type.get(LE) != elf::SHT_STRTAB {
        return Err(damaged("its table of sections is damaged"));
    }
    let names = bytes(input, names.sh_offset.get(LE), names.sh_size.get(LE))?;
    Ok(Some((sections, names)))
}

impl Elf {
    /// The name of the section for fatbins that are ready to load.
    pub const FATBINS: &[u8] = b".nv_fatbin";

    /// The name of one of its sections.
    pub fn name_of(&self, section: &SectionHeader64<LE>) -> &[u8] {
        string_at(&self.names, section.sh_name.get(LE).into())
    }

    /// The segments that are loaded into memory.
    pub fn loads(&self) -> impl Iterator<Item = &ProgramHeader64<LE>> {
        self.segments.iter().filter(|segment| segment.p_type.get(LE) == elf::PT_LOAD)
    }

    /// Where in the file the byte at this address lies.
    pub(crate) fn offset_of(&self, address: u64) -> Option<u64> {
        self.loads().find_map(|segment| {
            let within = address.checked_sub(segment.p_vaddr.get(LE))?;
            (within < segment.p_filesz.get(LE)).then(|| segment.p_offset.get(LE) + within)
        })
    }

    /// The values of the dynamic entries with this tag.
    pub(crate) fn values(&self, tag: elf::DynamicTag) -> impl Iterator<Item = u64> {
        let entries = self.dynamic.iter().take_while(|entry| entry.d_tag.get(LE) != elf::DT_NULL);
        entries.filter(move |entry| entry.d_tag.get(LE) == tag).map(|entry| entry.d_val.get(LE))
    }

    pub(crate) fn fatbin_sections(&self, input: &dyn Input) -> io::Result<Vec<FatbinSection>> {
        let is_registered =
            self.sections.iter().any(|section| self.name_of(section) == b".nvFatBinSegment");
        let mut found = Vec::new();
        for section in &self.sections {
            let form = match self.name_of(section) {
                _ if section.sh_type.get(LE) != elf::SHT_PROGBITS => continue,
                Self::FATBINS if is_registered => Form::Regular,
                Self::FATBINS => Form::Data,
                b"__nv_relfatbin" => Form::Relocatable,
                _ => continue,
            };
            let (start, size) = (section.sh_offset.get(LE), section.sh_size.get(LE));
            check_range(start, size, input.size())?;
            found.push(FatbinSection { range: start..start + size, form });
        }
        Ok(found)
    }
}

fn read_dynamic(input: &dyn Input, elf: &Elf, linkage: &mut Linkage) -> io::Result<()> {
    let values = |tag| elf.values(tag);
    let offset = values(elf::DT_STRTAB).find_map(|address| elf.offset_of(address));
    let Some((offset, size)) = offset.zip(values(elf::DT_STRSZ).next()) else {
        return Ok(());
    };
    let strings = bytes(input, offset, size)?;
    let name = |offset| String::from_utf8_lossy(string_at(&strings, offset)).into_owned();
    linkage.soname = values(elf::DT_SONAME).next().map(name);
    linkage.needed = values(elf::DT_NEEDED).map(name).collect();
    let paths = values(elf::DT_RUNPATH).chain(values(elf::DT_RPATH)).take(2).map(name);
    linkage.search_path =
        paths.flat_map(|list| list.split(':').map(str::to_owned).collect::<Vec<_>>()).collect();
    // The versions that a file needs are named in this table, and only glibc itself defines any.
    linkage.glibc = memchr::memmem::find_iter(&strings, b"GLIBC_")
        .filter_map(|found| {
            let mut numbers =
                str::from_utf8(string_at(&strings, found as u64 + 6)).ok()?.split('.');
            Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
        })
        .max();
    Ok(())
}
