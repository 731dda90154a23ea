//! The headers of a container and of its entries.

use std::fmt;

use crate::Malformed;

const FLAG_64_BIT_LINUX: u64 = 0x11;
const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const FLAG_SUFFIX_A: u64 = 0x10_0000;
const FLAG_SUFFIX_F: u64 = 0x20_0000;
pub(crate) const FLAG_CAPSULE: u64 = 0x100_0000;

/// The architecture that a piece of code was built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arch {
    /// 90 for `sm_90a`.
    pub number: u32,
    /// The `a` of `sm_90a`.
    pub suffix: Option<Suffix>,
}

/// Narrows the GPUs that code runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suffix {
    /// `a`: that very architecture.
    Exact,
    /// `f`: that and later members of its family.
    Family,
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.suffix {
            None => "",
            Some(Suffix::Exact) => "a",
            Some(Suffix::Family) => "f",
        };
        write!(f, "{}{suffix}", self.number)
    }
}

/// What an entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Text that the driver must compile.
    Ptx,
    /// Machine code.
    Cubin,
    /// Anything else, by its number.
    Other(u16),
}

/// How a payload is packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// One LZ4 block.
    Lz4,
    /// One zstd frame.
    Zstd,
}

fn field<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[offset + index])
}

/// The start of a container, which holds one module built for several targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContainerHeader {
    /// The size of the entries that follow.
    pub body_size: u64,
}

impl ContainerHeader {
    /// The size of the header.
    pub const SIZE: usize = 16;
    /// The magic number, the version and the header's size.
    pub const SIGNATURE: [u8; 8] = [0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0];

    /// The header at the start of `bytes`, if there is one.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let size = bytes.strip_prefix(&Self::SIGNATURE)?.first_chunk()?;
        Some(Self { body_size: u64::from_le_bytes(*size) })
    }

    /// The header as it is stored.
    pub fn to_bytes(self) -> Vec<u8> {
        [Self::SIGNATURE, self.body_size.to_le_bytes()].concat()
    }
}

/// The start of an entry. Its payload follows `header_size` bytes after that start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryHeader {
    /// What it holds.
    pub kind: Kind,
    /// What that was built for.
    pub arch: Arch,
    /// Major and minor version of the code; for PTX, of its language.
    pub version: (u16, u16),
    /// The size of the header with its extensions.
    pub header_size: u32,
    /// The size of the payload as stored, with padding.
    pub payload_size: u64,
    /// How the payload is packed, and how many of its bytes count.
    pub packing: Option<(Compression, u32)>,
    /// The size of the code once unpacked.
    pub code_size: u64,
}

impl EntryHeader {
    /// The size of the part that every header has.
    pub const SIZE: usize = 64;

    /// The header at the start of `bytes`, for an entry that must end within `room` bytes.
    pub fn parse(bytes: &[u8], room: u64) -> Result<Self, Malformed> {
        let bytes = bytes.get(..Self::SIZE).ok_or(Malformed("a fatbin entry is cut short"))?;
        let u16_at = |offset| u16::from_le_bytes(field(bytes, offset));
        let u32_at = |offset| u32::from_le_bytes(field(bytes, offset));
        let u64_at = |offset| u64::from_le_bytes(field(bytes, offset));
        let (header_size, payload_size, flags) = (u32_at(4), u64_at(8), u64_at(40));
        if bytes[3] != 1 || (header_size as usize) < Self::SIZE {
            return Err(Malformed("a fatbin entry has a damaged header"));
        }
        if payload_size.checked_add(header_size.into()).is_none_or(|size| size > room) {
            return Err(Malformed("a fatbin entry runs past the end of its container"));
        }
        let flagged = |flag: u64| flags & flag != 0;
        let compression = (flagged(FLAG_LZ4).then_some(Compression::Lz4))
            .or(flagged(FLAG_ZSTD).then_some(Compression::Zstd));
        let suffix = (flagged(FLAG_SUFFIX_A).then_some(Suffix::Exact))
            .or(flagged(FLAG_SUFFIX_F).then_some(Suffix::Family));
        Ok(Self {
            kind: match u16_at(0) {
                1 => Kind::Ptx,
                2 => Kind::Cubin,
                other => Kind::Other(other),
            },
            arch: Arch { number: u32_at(28), suffix },
            version: (u16_at(26), u16_at(24)),
            header_size,
            payload_size,
            packing: compression.map(|compression| (compression, u32_at(16))),
            code_size: if compression.is_some() { u64_at(56) } else { payload_size },
        })
    }

    /// The options in a whole header. Those of PTX are what nvcc would have given to ptxas.
    pub fn options(header: &[u8]) -> Option<&[u8]> {
        let number =
            |at: usize| Some(u32::from_le_bytes(*header.get(at..)?.first_chunk()?) as usize);
        match number(20)? {
            0 => Some(&[]),
            place => header.get(number(place)?..)?.get(..number(place + 4)?),
        }
    }

    /// The size of the whole entry.
    pub fn entry_size(&self) -> u64 {
        u64::from(self.header_size).saturating_add(self.payload_size)
    }

    /// The fixed part of the header. A longer header has its options right after it.
    pub(crate) fn to_bytes(self, extra_flags: u64) -> [u8; Self::SIZE] {
        let kind = match self.kind {
            Kind::Ptx => 1,
            Kind::Cubin => 2,
            Kind::Other(number) => number,
        };
        let suffix = self.arch.suffix.map_or(0, |suffix| match suffix {
            Suffix::Exact => FLAG_SUFFIX_A,
            Suffix::Family => FLAG_SUFFIX_F,
        });
        let options_offset: u32 = if self.header_size as usize > Self::SIZE { 64 } else { 0 };
        let mut bytes = [0; Self::SIZE];
        let mut put =
            |offset: usize, value: &[u8]| bytes[offset..][..value.len()].copy_from_slice(value);
        put(0, &kind.to_le_bytes());
        put(2, &[1, 1]);
        put(4, &self.header_size.to_le_bytes());
        put(8, &self.payload_size.to_le_bytes());
        put(20, &options_offset.to_le_bytes());
        put(24, &self.version.1.to_le_bytes());
        put(26, &self.version.0.to_le_bytes());
        put(28, &self.arch.number.to_le_bytes());
        put(40, &(FLAG_64_BIT_LINUX | suffix | extra_flags).to_le_bytes());
        bytes
    }
}
