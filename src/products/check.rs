//! Reads a product back, to see that it holds just the code that was asked for.

use gpusetup_fatbin::{ContainerHeader, Kind, entries};
use gpusetup_profiles::Sm;
use object::LittleEndian;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};

use crate::failure::{Failure, Result};

/// The number of kernel modules, each of which has a cubin for every SM and PTX only if asked.
pub(crate) fn check_device_code(program: &[u8], sms: &[Sm], ptx: bool) -> Result<usize> {
    let mut wanted: Vec<_> = sms.iter().map(|sm| (Kind::Cubin, sm.number())).collect();
    wanted.extend(sms.last().filter(|_| ptx).map(|sm| (Kind::Ptx, sm.number())));
    let section = || {
        let sections = FileHeader64::<LittleEndian>::parse(program)
            .ok()?
            .sections(LittleEndian, program)
            .ok()?;
        sections.section_by_name(LittleEndian, b".nv_fatbin")?.1.data(LittleEndian, program).ok()
    };
    let (mut rest, mut modules) = (section().unwrap_or_default(), 0);
    while let Some(container) = ContainerHeader::parse(rest) {
        let entries = entries(rest).map_err(|why| Failure::failed(why.to_string()))?;
        let found: Vec<_> =
            entries.iter().map(|(entry, _)| (entry.kind, entry.arch.number)).collect();
        if found != wanted {
            return Err(Failure::failed(format!("the program holds {found:?}, not {wanted:?}")));
        }
        rest = &rest[ContainerHeader::SIZE + container.body_size as usize..];
        modules += 1;
    }
    if modules == 0 {
        Err(Failure::failed("the program holds no device code"))
    } else {
        Ok(modules)
    }
}
