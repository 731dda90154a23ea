//! Lists the members of a wheel, or of any zip archive.

use std::io::{self, BufReader};

use zip::{CompressionMethod, ZipArchive};

use crate::input::{Input, Slice, damaged};
use crate::member::Stored;

/// Each member with its name, in the order in which they lie.
pub(crate) fn members(input: &dyn Input) -> io::Result<Vec<(String, io::Result<Stored<'_>>)>> {
    let invalid = |error| damaged(format!("it is a damaged or cut-short zip archive ({error})"));
    let whole = BufReader::with_capacity(512, Slice::new(input, 0, input.size())?);
    let mut archive = ZipArchive::new(whole).map_err(invalid)?;
    let mut members = Vec::new();
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index).map_err(invalid)?;
        let (method, start) = (member.compression(), member.data_start().unwrap_or(u64::MAX));
        let is_deflated = method == CompressionMethod::DEFLATE;
        let stored = if member.encrypted() || !(is_deflated || method == CompressionMethod::STORE) {
            Err(damaged("it is encrypted, or packed with a method other than deflate"))
        } else {
            let data = Slice::new(input, start, member.compressed_size());
            data.map(|data| Stored {
                data,
                is_deflated,
                size: member.size(),
                checksum: member.crc32(),
            })
        };
        members.push((String::from_utf8_lossy(member.name_raw()).into_owned(), stored));
    }
    Ok(members)
}
