//! Walks the members of a static library.

use std::io;

use object::archive::Header;

use crate::input::{Input, Slice, check_range, damaged};

pub(crate) fn for_each_member(
    input: &dyn Input,
    mut visit: impl FnMut(Slice) -> io::Result<()>,
) -> io::Result<()> {
    let number = |digits: &[u8]| str::from_utf8(digits).ok()?.trim().parse::<u64>().ok();
    let invalid = || damaged("it is a static library with a damaged header");
    let mut offset = object::archive::MAGIC.len() as u64;
    while offset < input.size() {
        let bytes = input.exactly(offset, size_of::<Header>())?;
        let (header, _) = object::pod::from_bytes::<Header>(&bytes).map_err(|()| invalid())?;
        let size = number(&header.size)
            .filter(|_| header.terminator == object::archive::TERMINATOR)
            .ok_or_else(invalid)?;
        // BSD's format puts a long name before the content.
        let name_size = header.name.strip_prefix(b"#1/").and_then(number).unwrap_or(0).min(size);
        offset += bytes.len() as u64;
        if header.name.starts_with(b"/ ") {
            check_index(&Slice::new(input, offset, size)?, input.size())?;
        }
        visit(Slice::new(input, offset + name_size, size - name_size)?)?;
        offset += size.next_multiple_of(2);
    }
    Ok(())
}

/// The index of symbols lists members in order, so its last offset shows a cut between two of them.
fn check_index(index: &dyn Input, archive_size: u64) -> io::Result<()> {
    let word = |number: u64| {
        let mut bytes = [0; 4];
        index.read_at(4 * number, &mut bytes).map(|()| u64::from(u32::from_be_bytes(bytes)))
    };
    check_range(word(word(0)?)?, 1, archive_size)
}
