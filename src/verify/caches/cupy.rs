//! One entry of CuPy's kernel cache: a checksum in hex, perhaps a list of names, and then the code.
//!
//! Its file is named `.cubin` whether the code is that or PTX. The name does not depend on the code.

use std::fs;
use std::path::Path;

use gpusetup_fatbin::{Arch, CubinHeader, PtxHeader};
use gpusetup_scan::MAX_PTX;
use md5::Md5;
use sha1::{Digest, Sha1};

use crate::sys::files;

/// From CuPy 14.2 on, this starts the names of a module's C++ templates.
const NAMES: &[u8] = b"\x93CUPYNE\0";

#[derive(Clone, Copy, Debug)]
enum Checksum {
    /// As in CuPy 9.6; 12.3 has the other.
    Md5,
    Sha1,
}

impl Checksum {
    fn of(self, payload: &[u8]) -> String {
        match self {
            Self::Md5 => files::hex(&Md5::digest(payload)),
            Self::Sha1 => files::hex(&Sha1::digest(payload)),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Entry {
    checksum: Checksum,
    names: Vec<u8>,
    pub code: Vec<u8>,
    /// What the code was made for.
    pub arch: Arch,
    /// The version of its language, if it is PTX.
    pub ptx: Option<(u16, u16)>,
}

impl Entry {
    /// `None` for a file that is damaged, or of a form that is not known.
    pub(crate) fn read(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path).ok().filter(|file| file.is_file() && file.len() <= MAX_PTX)?;
        path.extension().filter(|ending| *ending == "cubin")?;
        Self::parse(&fs::read(path).ok()?)
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (checksum, payload) = [(Checksum::Sha1, 40), (Checksum::Md5, 32)]
            .into_iter()
            .find_map(|(checksum, size)| {
                let (stated, payload) = bytes.split_at_checked(size)?;
                (stated == checksum.of(payload).as_bytes()).then_some((checksum, payload))
            })?;
        let code = payload.strip_prefix(NAMES).map_or(Some(payload), after_names)?;
        let (arch, ptx) = match CubinHeader::parse(code) {
            Some(cubin) => (cubin.arch, None),
            None => PtxHeader::parse(code).map(|ptx| (ptx.arch, Some(ptx.version)))?,
        };
        let names = payload[..payload.len() - code.len()].to_vec();
        Some(Self { checksum, names, code: code.to_vec(), arch, ptx })
    }

    /// The file as it would be with this code.
    pub(crate) fn with(&self, code: &[u8]) -> Vec<u8> {
        let payload = [&self.names, code].concat();
        [self.checksum.of(&payload).as_bytes(), &payload].concat()
    }
}

pub(crate) fn holds_ptx(path: &Path) -> bool {
    Entry::read(path).is_some_and(|entry| entry.ptx.is_some())
}

/// Skips a count, and that many names, each after its length.
fn after_names(bytes: &[u8]) -> Option<&[u8]> {
    let (count, names) = bytes.split_first_chunk()?;
    (0..u32::from_le_bytes(*count)).try_fold(names, |rest, _| {
        let (length, rest) = rest.split_first_chunk()?;
        rest.get(u32::from_le_bytes(*length) as usize..)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PTX: &[u8] = b".version 6.5\n.target sm_53\n";

    #[test]
    fn each_known_form_is_written_back_as_it_was() {
        // The sums are from Python's hashlib, which CuPy uses.
        let names = b"\x93CUPYNE\0\x02\0\0\0\x01\0\0\0a\x02\0\0\0bc";
        for (sum, names) in [
            ("93dba436694d700b6a57f5b73b657a4f", &b""[..]),
            ("03a9316ca8a6dda647a005d910f5949f41b7d799", b""),
            ("458975da1aee35363a5f2e6b70082c2c7f1cfd26", names),
        ] {
            let bytes = [sum.as_bytes(), names, PTX].concat();
            let entry = Entry::parse(&bytes).unwrap();
            assert_eq!((entry.arch.number, entry.ptx, &entry.code[..]), (53, Some((6, 5)), PTX));
            assert_eq!(entry.with(PTX), bytes);
            assert!(Entry::parse(&[&bytes[..], b" "].concat()).is_none());
        }
    }

    #[test]
    fn other_payloads_are_not_taken_for_entries() {
        for payload in [&b"\x93CUPYNE\0\xff\xff\xff\xff"[..], b"\x93CUPYXX\0.version 6.5\n", b""] {
            assert!(
                Entry::parse(&[Checksum::Sha1.of(payload).as_bytes(), payload].concat()).is_none()
            );
        }
    }
}
