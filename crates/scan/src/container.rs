//! Reads one container, from its entries' headers.

use std::io;

use gpusetup_fatbin::{ContainerHeader, EntryHeader};

use crate::Container;
use crate::input::{Input, damaged};
use crate::payload::Payload;

/// Far more than there are architectures.
const MAX_ENTRIES: usize = 4096;

/// Whether an entry follows the signature at `offset`. Programs that handle fatbins hold the
/// signature alone.
pub(crate) fn starts_at(input: &dyn Input, offset: u64) -> io::Result<bool> {
    let bytes = input.up_to(offset, ContainerHeader::SIZE + EntryHeader::SIZE)?;
    let first_entry = |header: ContainerHeader| {
        EntryHeader::parse(&bytes[ContainerHeader::SIZE..], header.body_size).ok()
    };
    let is_plausible = |entry: EntryHeader| entry.arch.number < 1000 && entry.header_size < 1 << 16;
    Ok(ContainerHeader::parse(&bytes).and_then(first_entry).is_some_and(is_plausible))
}

/// The container at `offset`, and the offset of its end.
pub(crate) fn read(input: &dyn Input, offset: u64) -> io::Result<(Container, u64)> {
    let cut_short = || damaged("a fatbin is cut short or damaged");
    let header = ContainerHeader::parse(&input.up_to(offset, ContainerHeader::SIZE)?)
        .ok_or_else(cut_short)?;
    let mut offset = offset + ContainerHeader::SIZE as u64;
    let end = offset
        .checked_add(header.body_size)
        .filter(|end| *end <= input.size())
        .ok_or_else(cut_short)?;

    let mut container = Container::default();
    while offset < end {
        if container.codes.len() == MAX_ENTRIES {
            return Err(damaged(format!("a fatbin has more than {MAX_ENTRIES} entries")));
        }
        let entry = EntryHeader::parse(&input.up_to(offset, EntryHeader::SIZE)?, end - offset)
            .map_err(damaged)?;
        let (code, has_kernels) =
            Payload::new(input, offset, entry)?.describe(!container.has_kernels)?;
        container.codes.push(code);
        container.has_kernels |= has_kernels;
        offset += entry.entry_size();
    }
    Ok((container, end))
}
