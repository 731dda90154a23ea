//! Writes a container as NVIDIA's `fatbinary` does, uncompressed.

use crate::header::FLAG_CAPSULE;
use crate::{Arch, ContainerHeader, Cubin, CubinHeader, EntryHeader, Kind, Malformed, PtxHeader};

const ALIGNMENT: usize = 8;

/// Collects the builds of one module into a container.
#[derive(Debug, Default)]
pub struct Writer {
    body: Vec<u8>,
}

impl Writer {
    /// Adds machine code, under the architecture that the code itself names.
    pub fn add_cubin(&mut self, bytes: &[u8]) -> Result<(), Malformed> {
        let cubin = Cubin::parse(bytes)?;
        // From sm_100 on, the entry repeats the cubin's compatibility record as its options.
        let record = cubin.section(".nv.compat").filter(|_| cubin.has_section(".nv.capmerc"));
        let (options, flags) = match record {
            None => (Vec::new(), 0),
            Some(record) => {
                let length =
                    u16::try_from(record.len()).map_err(|_| Malformed("a cubin is damaged"))?;
                let place = [EntryHeader::SIZE as u32 + 8, length.into()].map(u32::to_le_bytes);
                ([place.as_flattened(), b"\0", record].concat(), FLAG_CAPSULE)
            }
        };
        let CubinHeader { arch, abi, .. } = cubin.header;
        self.add(Kind::Cubin, arch, (1, abi.into()), &options, flags, bytes);
        Ok(())
    }

    /// Adds PTX, under the target and version that the text itself names.
    pub fn add_ptx(&mut self, text: &[u8]) -> Result<(), Malformed> {
        let header = PtxHeader::parse(text).ok_or(Malformed("PTX names no version and target"))?;
        self.add(Kind::Ptx, header.arch, header.version, &[0; 8], 0, &[text, b"\0"].concat());
        Ok(())
    }

    /// The entries alone, to put into another container.
    pub fn into_entries(self) -> Vec<u8> {
        self.body
    }

    /// The container. The driver needs it aligned to 8 bytes in memory.
    pub fn finish(self) -> Vec<u8> {
        [ContainerHeader { body_size: self.body.len() as u64 }.to_bytes(), self.body].concat()
    }

    fn add(
        &mut self,
        kind: Kind,
        arch: Arch,
        version: (u16, u16),
        options: &[u8],
        flags: u64,
        code: &[u8],
    ) {
        let padded = |bytes: &[u8]| bytes.len().next_multiple_of(ALIGNMENT);
        let header = EntryHeader {
            kind,
            arch,
            version,
            header_size: (EntryHeader::SIZE + padded(options)) as u32,
            payload_size: padded(code) as u64,
            packing: None,
            code_size: padded(code) as u64,
        };
        for part in [&header.to_bytes(flags), options, code] {
            self.body.extend_from_slice(part);
            self.body.resize(padded(&self.body), 0);
        }
    }
}
