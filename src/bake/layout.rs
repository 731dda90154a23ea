//! Finds room in an ELF file for more data, without changing any address that is there.
//!
//! The data goes after all that is loaded. It gets a segment of its own where a program header can
//! be spared, and otherwise the last segment grows to hold it. The table of program headers never
//! moves or grows, because `strip` would break such a file.

use gpusetup_scan::Elf;
use object::LittleEndian as LE;
use object::elf::{self, ProgramHeader64};

type Segment = ProgramHeader64<LE>;

/// More than the driver asks of a fatbin.
pub(super) const ALIGNMENT: u64 = 16;
/// Code takes addresses just past the old end, such as `_end` and GCC's section anchors on aarch64. A
/// later bake would leave a fatbin that starts at one of them alone.
const GAP: u64 = 4 << 10;
const PAGES: std::ops::RangeInclusive<u64> = 4 << 10..=1 << 30;
/// A segment that grows must store its zero-filled end. Past this size, that is worse than losing
/// the header of the notes, which only tools read and which stay in their sections.
const SMALL_BSS: u64 = 1 << 20;
const LARGEST_BSS: u64 = 1 << 30;
/// Keeps all sums of offsets and addresses far from overflow.
const LARGEST_ADDRESS: u64 = 1 << 56;

#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    /// Where the old file is opened up: all that is loaded lies before it.
    pub cut: u64,
    /// Where the data lies in the new file, and in memory.
    pub offset: u64,
    pub address: u64,
    /// The index of the last loaded segment.
    last: usize,
    /// The index of the header that becomes the new segment's.
    spare: Option<usize>,
    page: u64,
}

impl Layout {
    /// Fails with what is odd about the file.
    pub(super) fn of(elf: &Elf) -> Result<Self, &'static str> {
        let is_load = |segment: &Segment| segment.p_type.get(LE) == elf::PT_LOAD;
        let last = elf.segments.iter().rposition(is_load).ok_or("it has no segment to load")?;
        let page =
            elf.loads().map(|segment| segment.p_align.get(LE)).fold(*PAGES.start(), u64::max);
        let end = memory_end(&elf.segments[last]);
        let cut =
            elf.segments.iter().filter(|segment| segment.p_filesz.get(LE) > 0 || is_load(segment));
        let cut = cut.map(file_end).max().unwrap_or(0);
        if !page.is_power_of_two()
            || !PAGES.contains(&page)
            || end.max(cut) > LARGEST_ADDRESS
            || elf.loads().any(|segment| memory_end(segment) > end)
            || elf.header.e_phentsize.get(LE) as usize != size_of::<Segment>()
        {
            return Err("its segments are out of order or damaged");
        }
        check_sections(elf, cut)?;

        let tail = &elf.segments[last];
        let bss = tail.p_memsz.get(LE).checked_sub(tail.p_filesz.get(LE));
        let bss = bss.filter(|bss| *bss <= LARGEST_BSS && file_end(tail) == cut);
        let note =
            || elf.segments.iter().rposition(|segment| segment.p_type.get(LE) == elf::PT_NOTE);
        let spare =
            redundant(elf).or_else(|| note().filter(|_| bss.is_none_or(|bss| bss > SMALL_BSS)));
        let (offset, address) = match (spare, bss) {
            (Some(_), _) => {
                // On a page of its own, at the place in it that the file offset dictates.
                let offset = cut.next_multiple_of(ALIGNMENT);
                (offset, (end + GAP).next_multiple_of(page) + offset % page)
            }
            (None, Some(bss)) => {
                let address = (end + GAP).next_multiple_of(ALIGNMENT);
                (cut + bss + (address - end), address)
            }
            (None, None) => {
                return Err("it has no spare program header, and its last segment cannot grow");
            }
        };
        Ok(Self { cut, offset, address, last, spare, page })
    }

    /// Whether the old zero-filled memory at the end is now stored in the file.
    pub(super) fn grows_last_segment(&self) -> bool {
        self.spare.is_none()
    }

    /// The program headers that load `size` bytes of data too.
    pub(super) fn segments(&self, elf: &Elf, size: u64) -> Vec<Segment> {
        let mut segments = elf.segments.clone();
        let mut holder = segments[self.last];
        if self.spare.is_some() {
            holder.p_flags.set(LE, elf::PF_R);
            holder.p_offset.set(LE, self.offset);
            holder.p_vaddr.set(LE, self.address);
            holder.p_paddr.set(LE, self.address);
            holder.p_align.set(LE, self.page);
        }
        let extent = self.address - holder.p_vaddr.get(LE) + size;
        holder.p_filesz.set(LE, extent);
        holder.p_memsz.set(LE, extent);
        match self.spare {
            None => segments[self.last] = holder,
            // Loaders need the loaded segments in order of address.
            Some(spare) => {
                segments.insert(self.last + 1, holder);
                segments.remove(if spare > self.last { spare + 1 } else { spare });
            }
        }
        segments
    }
}

fn file_end(segment: &Segment) -> u64 {
    segment.p_offset.get(LE).saturating_add(segment.p_filesz.get(LE))
}

fn memory_end(segment: &Segment) -> u64 {
    segment.p_vaddr.get(LE).saturating_add(segment.p_memsz.get(LE))
}

/// A header that is unused, or says again what another says.
fn redundant(elf: &Elf) -> Option<usize> {
    let place = |segment: &Segment| (segment.p_offset.get(LE), segment.p_filesz.get(LE));
    let property =
        elf.segments.iter().find(|segment| segment.p_type.get(LE) == elf::PT_GNU_PROPERTY);
    elf.segments.iter().position(|segment| match segment.p_type.get(LE) {
        elf::PT_NULL => true,
        elf::PT_NOTE => property.map(place) == Some(place(segment)),
        _ => false,
    })
}

fn check_sections(elf: &Elf, cut: u64) -> Result<(), &'static str> {
    let header = &elf.header;
    let headers_end = header.e_phoff.get(LE) + size_of_val(elf.segments.as_slice()) as u64;
    let is_listed = header.e_shoff.get(LE) == 0 || !elf.sections.is_empty();
    let is_counted = elf.sections.len() == usize::from(header.e_shnum.get(LE))
        && elf.sections.len() < usize::from(elf::SHN_LORESERVE) - 1
        && usize::from(header.e_shstrndx.get(LE).0) <= elf.sections.len();
    let is_sound = elf.sections.iter().all(|section| {
        let (start, size) = (section.sh_offset.get(LE), section.sh_size.get(LE));
        let is_stored = section.sh_type.get(LE) != elf::SHT_NOBITS;
        start < LARGEST_ADDRESS && !(is_stored && start < cut && start.saturating_add(size) > cut)
    });
    if headers_end <= cut && is_listed && is_counted && is_sound {
        Ok(())
    } else {
        Err("its tables of headers are unusual or damaged")
    }
}
