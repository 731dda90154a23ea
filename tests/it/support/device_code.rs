//! Makes cubins, PTX and fatbins that have real headers and no real code.

use std::path::Path;
use std::process::Command;

use gpusetup_fatbin::Writer;

use super::{run, write};

/// A cubin with one kernel, as this toolkit would mark it.
pub(crate) fn cubin(sm: u32, cuda: &str) -> Vec<u8> {
    cubin_with_section(sm, cuda, ".text.kernel")
}

pub(crate) fn cubin_with_section(sm: u32, cuda: &str, section: &str) -> Vec<u8> {
    let toolkit: u32 = cuda.replace('.', "").parse().unwrap();
    let (os, abi, version, flags) =
        if toolkit >= 130 { (0x41, 8, 1, sm << 8) } else { (0x33, 7, toolkit, sm << 16 | sm) };
    let strings =
        format!("\0.note.nv.tkinfo\0{section}\0Cuda compilation tools, release {cuda}, V\0");
    let table_offset = (64 + strings.len()).next_multiple_of(8);

    let mut elf = vec![0x7f, b'E', b'L', b'F', 2, 1, 1, os, abi, 0, 0, 0, 0, 0, 0, 0, 2, 0, 190, 0];
    elf.extend(version.to_le_bytes());
    elf.extend([0, 0, table_offset as u64].map(u64::to_le_bytes).as_flattened());
    elf.extend(flags.to_le_bytes());
    elf.extend([64_u16, 0, 0, 64, 3, 1].map(u16::to_le_bytes).as_flattened());
    elf.extend(strings.as_bytes());
    elf.resize(table_offset + 64, 0);
    // The string table doubles as the note that names the toolkit.
    for (name, kind) in [(1_u32, 3_u32), (17, 1)] {
        elf.extend([name, kind].map(u32::to_le_bytes).as_flattened());
        elf.extend([0, 0, 64, strings.len() as u64, 0, 1, 0].map(u64::to_le_bytes).as_flattened());
    }
    elf
}

pub(crate) fn fatbin(cubins: &[Vec<u8>], ptx: &[String]) -> Vec<u8> {
    let mut writer = Writer::default();
    for cubin in cubins {
        writer.add_cubin(cubin).unwrap();
    }
    for text in ptx {
        writer.add_ptx(text.as_bytes()).unwrap();
    }
    writer.finish()
}

/// Compiles C `source` to `output`, with `data` in the named section.
pub(crate) fn link(output: &Path, data: &[u8], section: &str, source: &str, flags: &[&str]) {
    let dir = tempfile::tempdir().unwrap();
    let bytes = data.iter().map(u8::to_string).collect::<Vec<_>>().join(",");
    let attributes = format!("__attribute__((section(\"{section}\"), aligned(8), used))");
    write(
        &dir.path().join("main.c"),
        format!("{attributes} unsigned char data[] = {{{bytes}}};\n{source}"),
    );
    write(output, "");
    run(Command::new("cc").arg(dir.path().join("main.c")).args(flags).arg("-o").arg(output))
        .exits(0);
}
