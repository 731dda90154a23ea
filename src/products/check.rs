//! Reads a product back with the code of `inspect`, to see that it holds just what was asked for.

use std::collections::BTreeSet;

use gpusetup_fatbin::Kind;
use gpusetup_profiles::{Profiles, Sm, Version};
use gpusetup_scan::{Container, Contents, Linkage};
use gpusetup_toolchain::Target;

use super::Product;
use crate::inspect::{self, System, Verdict, faults};
use crate::sys::{Failure, OnPath, Result};

/// The number of kernel modules, each of which has a cubin for every SM and PTX only if asked.
/// `machine` is the CPU and the glibc that a cross build is for.
pub(crate) fn check_program(
    product: &Product,
    targets: &[Target],
    ptx: bool,
    machine: Option<(&str, &Version)>,
    profiles: &Profiles,
) -> Result<usize> {
    let path = product.name.as_ref();
    let contents = Contents::of_bytes(path, &product.content).on_path("read", path)?;
    let wrong = |why: String| {
        Failure::failed(format!("{} was built, but {why}", product.name)).hint(
            "check RUSTFLAGS and cargo's configuration; if they are plain, report this as a bug",
        )
    };

    if let Some(why) = machine
        .zip(contents.linkage.as_ref())
        .and_then(|((cpu, glibc), linkage)| unfit_for(linkage, cpu, Some(glibc)))
    {
        return Err(wrong(why));
    }
    for target in targets {
        let judgement = inspect::judge(&product.name, &contents, target, profiles);
        if judgement.verdict != Verdict::Native {
            return Err(wrong(format!(
                "is {} on {}: {}",
                judgement.verdict, target.sm, judgement.reason
            )));
        }
    }
    surplus(&contents, targets, ptx)
        .map_or(Ok(contents.containers.values().sum()), |why| Err(wrong(why)))
}

/// Why a program would not start on a machine with this CPU and C library, if it would not.
pub(crate) fn unfit_for(linkage: &Linkage, cpu: &str, glibc: Option<&Version>) -> Option<String> {
    let (name, cpu) = ("the target".to_owned(), Some(cpu.to_owned()));
    let system = System { name, cpu, glibc: glibc.cloned(), ..System::default() };
    let fault = faults::system_faults("".as_ref(), linkage, &system).next()?;
    Some(format!("would not start: {}", fault.message))
}

/// What the file holds, unless each module has just a cubin for every SM, and PTX only if asked.
pub(crate) fn surplus(contents: &Contents, targets: &[Target], ptx: bool) -> Option<String> {
    let mut wanted: BTreeSet<_> = targets.iter().map(|target| (Kind::Cubin, target.sm)).collect();
    wanted.extend(targets.last().filter(|_| ptx).map(|target| (Kind::Ptx, target.sm)));
    let is_as_wanted = |container: &Container| {
        let held = container.codes.iter().map(|code| (code.kind, Sm::new(code.arch.number)));
        held.collect::<BTreeSet<_>>() == wanted
    };
    (!contents.containers.keys().all(is_as_wanted)).then(|| {
        let held = [Kind::Cubin, Kind::Ptx].map(|kind| inspect::listed(contents, kind)).concat();
        format!("holds other code than was chosen: {}", held.join(", "))
    })
}
