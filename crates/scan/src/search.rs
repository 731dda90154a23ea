//! Searches bytes for device code, wherever it lies: libraries hide containers in their data, and
//! Rust crates embed PTX as text or a cubin as bytes.

use std::io;
use std::ops::Range;
use std::sync::LazyLock;

use gpusetup_fatbin::{ContainerHeader, CubinHeader, Kind, PtxHeader};
use memchr::memmem::{self, Finder};

use crate::elf::FatbinSection;
use crate::input::{Input, damaged};
use crate::{Code, Container, Contents, Form, container};

/// A search starts with a small read, since in most libraries one container follows another.
const SMALLEST_READ: usize = 256;
const LARGEST_READ: usize = 128 << 10;
/// No mark is longer, so none is lost between two reads that overlap by this much.
const OVERLAP: usize = 16;

#[derive(Clone, Copy)]
enum Mark {
    Container,
    Ptx,
    Cubin,
}

static MARKS: LazyLock<[(Mark, Finder); 3]> = LazyLock::new(|| {
    [
        (Mark::Container, Finder::new(&ContainerHeader::SIGNATURE)),
        (Mark::Ptx, Finder::new(".version")),
        (Mark::Cubin, Finder::new(b"\x7fELF\x02\x01")),
    ]
});

/// The device code in `input`. Anything in `sections` but containers and padding is damage.
pub(crate) fn search(input: &dyn Input, sections: &[FatbinSection]) -> io::Result<Contents> {
    let mut contents = Contents::default();
    visit(input, sections, &mut |_, container| contents.add(container, 1))?;
    Ok(contents)
}

/// Hands over each module, with its place if it is a fatbin.
pub(crate) fn visit(
    input: &dyn Input,
    sections: &[FatbinSection],
    found_one: &mut dyn FnMut(Option<Range<u64>>, Container),
) -> io::Result<()> {
    let mut loose_cubins = Container { codes: Vec::new(), has_kernels: true, form: Form::Bare };
    let (mut offset, mut buffer) = (0, Vec::new());
    loop {
        let section = sections.iter().find(|section| section.range.contains(&offset));
        let next_section = sections
            .iter()
            .map(|section| section.range.start)
            .filter(|start| *start > offset)
            .min();
        let end = section.map(|section| section.range.end).or(next_section).unwrap_or(input.size());
        let found = match section {
            Some(_) => find(input, offset..end, &mut buffer, |bytes| {
                Some((bytes.iter().position(|byte| *byte != 0)?, Mark::Container))
            })?,
            None => find(input, offset..end, &mut buffer, first_mark)?,
        };
        let Some((start, mark)) = found else {
            if end >= input.size() {
                break;
            }
            offset = end;
            continue;
        };
        offset = start + 1;
        match mark {
            Mark::Container if section.is_some() || container::starts_at(input, start)? => {
                let place = |error| damaged(format!("{error}, at byte {start}"));
                let (container, end) = container::read(input, start).map_err(place)?;
                let form = section.map_or(Form::Data, |section| section.form);
                found_one(Some(start..end), Container { form, ..container });
                offset = end;
            }
            Mark::Container => {}
            Mark::Ptx => {
                if let Some((container, end)) = ptx_at(input, start)? {
                    found_one(None, container);
                    offset = end;
                }
            }
            Mark::Cubin => {
                let header = CubinHeader::parse(&input.up_to(start, CubinHeader::SIZE)?);
                let code = header.map(|header| cubin_code(header, 0));
                loose_cubins.codes.extend(code.filter(|code| !loose_cubins.codes.contains(code)));
            }
        }
    }
    // Nothing says which belong together, so they count as one module that the program picks from.
    if !loose_cubins.codes.is_empty() {
        found_one(None, loose_cubins);
    }
    Ok(())
}

pub(crate) fn cubin_code(header: CubinHeader, size: u64) -> Code {
    Code { kind: Kind::Cubin, arch: header.arch, version: header.toolkit, size }
}

fn first_mark(bytes: &[u8]) -> Option<(usize, Mark)> {
    MARKS
        .iter()
        .filter_map(|(mark, finder)| Some((finder.find(bytes)?, *mark)))
        .min_by_key(|(index, _)| *index)
}

/// The first place in `range` at which `locate` finds something.
pub(crate) fn find<T>(
    input: &dyn Input,
    range: Range<u64>,
    buffer: &mut Vec<u8>,
    mut locate: impl FnMut(&[u8]) -> Option<(usize, T)>,
) -> io::Result<Option<(u64, T)>> {
    let (mut offset, mut step) = (range.start, SMALLEST_READ);
    while offset < range.end {
        let length = (range.end - offset).min((step + OVERLAP) as u64) as usize;
        buffer.resize(buffer.len().max(length), 0);
        input.read_at(offset, &mut buffer[..length])?;
        if let Some((index, found)) = locate(&buffer[..length]) {
            return Ok(Some((offset + index as u64, found)));
        }
        offset += step as u64;
        step = (4 * step).min(LARGEST_READ);
    }
    Ok(None)
}

/// The PTX module whose `.version` is at `start`, and its end. Rust's strings have no NUL, so the
/// next module may be all that ends it.
fn ptx_at(input: &dyn Input, start: u64) -> io::Result<Option<(Container, u64)>> {
    let Some(header) = PtxHeader::parse(&input.up_to(start, SMALLEST_READ)?) else {
        return Ok(None);
    };
    let mut has_kernels = false;
    let end = find(input, start + 1..input.size(), &mut Vec::new(), |bytes| {
        let binary =
            bytes.iter().position(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
        let next = memmem::find(bytes, b".version ");
        let end = binary.into_iter().chain(next).min();
        has_kernels =
            has_kernels || memmem::find(&bytes[..end.unwrap_or(bytes.len())], b".entry").is_some();
        end.map(|end| (end, ()))
    })?;
    let end = end.map_or(input.size(), |(end, ())| end);
    let code = Code {
        kind: Kind::Ptx,
        arch: header.arch,
        version: Some(header.version),
        size: end - start,
    };
    // Compilers hold the header alone, as a template.
    Ok(has_kernels.then(|| (Container { codes: vec![code], has_kernels, form: Form::Bare }, end)))
}
