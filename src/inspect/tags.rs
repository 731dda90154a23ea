//! What the name of a wheel says of where pip will install it.

use std::path::Path;

use gpusetup_profiles::Version;

use super::Destination;
use super::faults::{self, Fault, FaultId};
use crate::sys::files::file_name;

/// The faults that show in the name. A wheel that has been renamed has no tags, and none.
pub(super) fn faults(wheel: &Path, destination: &Destination) -> Vec<Fault> {
    let name = file_name(wheel);
    let [_, _, .., python, abi, platforms] =
        name.trim_end_matches(".whl").split('-').collect::<Vec<_>>()[..]
    else {
        return Vec::new();
    };
    if !python.starts_with("py") && !python.starts_with("cp") {
        return Vec::new();
    }
    // One platform that fits is enough.
    let by_platform: Option<Vec<_>> =
        platforms.split('.').map(|platform| platform_fault(wheel, platform, destination)).collect();
    let platform = by_platform.and_then(|faults| faults.into_iter().next());
    platform.into_iter().chain(python_fault(wheel, python, abi, destination)).collect()
}

fn platform_fault(wheel: &Path, platform: &str, destination: &Destination) -> Option<Fault> {
    let (kind, rest) = platform.split_once('_').unwrap_or((platform, ""));
    let (cpu, glibc) = match (kind, rest.splitn(3, '_').collect::<Vec<_>>().as_slice()) {
        ("manylinux", [major, minor, cpu]) => (*cpu, format!("{major}.{minor}").parse().ok()),
        ("linux" | "manylinux1" | "manylinux2010" | "manylinux2014", _) => (rest, None),
        ("win" | "win32" | "macosx" | "musllinux", _) => (platform, None),
        _ => return None,
    };
    faults::wrong_cpu(wheel, cpu, &destination.system)
        .or_else(|| faults::glibc_too_new(wheel, &glibc?, &destination.system))
}

fn python_fault(wheel: &Path, tag: &str, abi: &str, destination: &Destination) -> Option<Fault> {
    let (jetpack, stock) = destination.stock_python.as_ref()?;
    let wanted = Version::leading(&format!("3.{}", tag.strip_prefix("cp3")?))?;
    let (fits, or_later) =
        if abi == "abi3" { (*stock >= wanted, " or later") } else { (*stock == wanted, "") };
    let message = format!("is for Python {wanted}{or_later}, and {jetpack} comes with {stock}");
    (!fits).then(|| Fault::new(FaultId::OtherPython, message, wheel))
}
