//! Bakes one program, library or fatbin: orders its modules, and then writes it with them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use gpusetup_fatbin::{Arch, ContainerHeader, Writer};
use gpusetup_profiles::Sm;
use gpusetup_scan::{Binary, Elf, Fatbin, Form, Linkage};
use gpusetup_toolchain::Choice;

use super::assembler::{Assembler, Module};
use super::layout::Layout;
use super::splice::{self, Splice};
use super::{Bake, Leftovers, options, rewrite};
use crate::inspect::baking::{self, Obstacle};
use crate::sys::{Failure, OnPath, Result};

/// A file whose modules have been ordered.
pub(super) struct Ordered {
    /// Its name for the user, and where it can be read.
    pub name: PathBuf,
    place: PathBuf,
    /// `None` for a file of bare fatbins.
    elf: Option<(Elf, Layout)>,
    /// Each with the modules that it gains.
    fatbins: Vec<(Fatbin, Vec<(Sm, Module)>)>,
}

impl Bake<'_> {
    pub(super) fn order_file(
        &mut self,
        name: &Path,
        place: PathBuf,
        linkage: Option<&Linkage>,
        assembler: &mut Assembler,
    ) -> Result<Ordered> {
        let binary = File::open(&place).and_then(Binary::new).on_path("read", name)?;
        let (found, elf) = binary.fatbins().on_path("read", name)?;
        let layout = elf.as_ref().map(Layout::of).transpose();
        let mut fatbins = Vec::new();
        for fatbin in found {
            let (mut modules, mut unpacked) = (Vec::new(), BTreeMap::new());
            for Choice { target, compiler, .. } in &self.choices {
                let reads = |version| compiler.reads_ptx(version, self.profiles);
                // The survey has named the obstacles that show here.
                let Ok(Some((index, code))) =
                    baking::source(&fatbin.container, linkage, target, self.profiles, reads)
                else {
                    continue;
                };
                let ptx = unpacked.entry(index).or_insert_with(|| match layout {
                    Err(why) => Err(Obstacle::Layout(why.to_owned())),
                    Ok(Some(_)) if fatbin.pointers.is_empty() => Err(Obstacle::Pinned),
                    Ok(_) => unpack(&binary, &fatbin, index),
                });
                match ptx {
                    Ok((text, options)) => {
                        let arch = Arch { number: target.sm.number(), ..code.arch };
                        let module = assembler.order(compiler, arch, options, text)?;
                        modules.push((target.sm, module));
                    }
                    Err(obstacle) => {
                        self.leftovers.add(name, target.sm, obstacle.clone(), &fatbin.container, 1);
                    }
                }
            }
            fatbins.push((fatbin, modules));
        }
        Ok(Ordered { name: name.to_owned(), place, elf: elf.zip(layout.ok().flatten()), fatbins })
    }
}

fn unpack(
    binary: &Binary,
    fatbin: &Fatbin,
    index: usize,
) -> Result<(Vec<u8>, Vec<String>), Obstacle> {
    let ptx = binary.ptx(fatbin, index).map_err(|error| Obstacle::Unreadable(error.to_string()))?;
    Ok((ptx.text, options::for_ptxas(&ptx.options)?))
}

impl Ordered {
    /// Turns the modules that ptxas rejected into leftovers.
    pub(super) fn drop_rejected(&mut self, assembler: &Assembler, leftovers: &mut Leftovers) {
        for (fatbin, modules) in &mut self.fatbins {
            modules.retain(|(sm, module)| {
                let obstacle =
                    assembler.rejection(module).map(|why| Obstacle::Rejected(why.to_owned()));
                obstacle
                    .map(|why| leftovers.add(&self.name, *sm, why, &fatbin.container, 1))
                    .is_none()
            });
        }
    }

    /// The SM of each cubin that it gains, and whether that has kernels.
    pub(super) fn gains(&self) -> impl Iterator<Item = (Sm, bool)> {
        self.fatbins.iter().flat_map(|(fatbin, modules)| {
            modules.iter().map(|(sm, _)| (*sm, fatbin.container.has_kernels))
        })
    }

    /// Writes the baked file to `out`, whose name is `out_name`.
    pub(super) fn write(
        &self,
        assembler: &Assembler,
        out: &mut dyn Write,
        out_name: &Path,
    ) -> Result<()> {
        let source = File::open(&self.place).on_path("read", &self.name)?;
        let scratch = assembler.scratch();
        let annex = tempfile::tempfile_in(scratch).on_path("write to", scratch)?;
        let (mut writer, mut moved) = (BufWriter::new(&annex), Vec::new());
        for (fatbin, modules) in &self.fatbins {
            // Tools list just one section, so those that gain nothing go along.
            let goes_along = fatbin.container.form == Form::Regular && !fatbin.pointers.is_empty();
            if self.elf.is_none() || goes_along || !modules.is_empty() {
                let entries = entries(modules, assembler)?;
                let offset = append(&source, fatbin, &entries, &mut writer);
                moved.push((fatbin, offset.on_path("write to", scratch)?));
            }
        }
        writer.flush().on_path("write to", scratch)?;
        drop(writer);
        match &self.elf {
            Some((elf, layout)) => rewrite::splice(elf, layout, &moved, annex)
                .and_then(|edits| edits.write(&source, out)),
            None => Splice::default().write(&annex, out),
        }
        .on_path("write", out_name)
    }
}

fn entries(modules: &[(Sm, Module)], assembler: &Assembler) -> Result<Vec<u8>> {
    let mut writer = Writer::default();
    for (_, module) in modules {
        let added = writer.add_cubin(&assembler.cubin(module)?);
        added.map_err(|why| {
            Failure::failed(format!("ptxas made code that cannot be used: {why}"))
        })?;
    }
    Ok(writer.into_entries())
}

/// Writes the fatbin with `entries` before its own, and gives the offset at which it starts.
fn append(
    source: &File,
    fatbin: &Fatbin,
    entries: &[u8],
    annex: &mut (impl Write + Seek),
) -> io::Result<u64> {
    let end = annex.stream_position()?;
    let start = end.next_multiple_of(8);
    let old = fatbin.range.start + ContainerHeader::SIZE as u64..fatbin.range.end;
    let header = ContainerHeader { body_size: entries.len() as u64 + (old.end - old.start) };
    annex.write_all(&[vec![0; (start - end) as usize], header.to_bytes()].concat())?;
    annex.write_all(entries)?;
    splice::copy(source, old, annex).map(|()| start)
}
