//! Finds the CUDA toolkit that a Python library is built with, and loads when it runs.

use std::path::{Path, PathBuf};

use gpusetup_machine::{Machine, Root, toolkit_version};
use gpusetup_profiles::{CompilerKind, Cuda, Profiles};
use gpusetup_toolchain::{Chooser, Compiler, Fetching, Host, Target, identify_nvcc};

use crate::recipe::Toolkit;
use crate::sys::Loader;
use crate::sys::failure::{Failure, Result};

const STANDARD: &str = "/usr/local/cuda";

/// A toolkit with its release if one suits the targets, and its nvcc or why that cannot build.
pub(super) type Found = (Option<(Cuda, Toolkit)>, Result<Compiler>);

pub(super) fn here(
    host: &Host,
    machine: &Machine,
    nvcc: Option<&Path>,
    targets: &[Target],
) -> Result<Found> {
    let compiler = Chooser::new(host, machine, nvcc, Fetching::Offline)?.one_installed_for(targets);
    let of_nvcc = compiler.as_ref().ok().and_then(|nvcc| Some((nvcc.cuda, folder_of(nvcc)?)));
    // A wheel needs only the libraries, as in a runtime container.
    let without_nvcc = || {
        let named = ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(|name| host.env.path(name));
        let (cuda, dir) = suitable(&host.root, named, machine, targets, &host.profiles)?;
        Some((cuda, host.root.locate(dir)?))
    };
    let toolkit = of_nvcc.or_else(without_nvcc).map(|(cuda, dir)| (cuda, examine(host, &dir)));
    Ok((toolkit, compiler.map_err(Failure::from)))
}

/// From the files of another root, or else where JetPack would put it. It is taken to be whole.
pub(super) fn elsewhere(
    board: Option<(&Root, &Machine)>,
    stock: Cuda,
    targets: &[Target],
    profiles: &Profiles,
) -> Found {
    let installed = board.and_then(|(root, machine)| {
        let (cuda, dir) = suitable(root, [], machine, targets, profiles)?;
        let is_default = root.resolve(STANDARD) == root.resolve(&dir);
        Some((cuda, dir, is_default))
    });
    let (cuda, home, is_default) = installed.unwrap_or((stock, STANDARD.into(), true));
    let compiler = Compiler {
        kind: CompilerKind::Nvcc,
        cuda,
        build: cuda.to_string(),
        path: home.join("bin/nvcc"),
        host_compiler: None,
        missing: None,
    };
    let libraries = home.join("lib64");
    let driver_stub = Some(libraries.join("stubs/libcuda.so"));
    let toolkit =
        Toolkit { home, libraries, driver_stub, is_default, is_on_path: false, is_searched: true };
    (Some((cuda, toolkit)), Ok(compiler))
}

/// The first toolkit that knows every target, and whose code their drivers load.
pub(super) fn suitable(
    root: &Root,
    named: impl IntoIterator<Item = PathBuf>,
    machine: &Machine,
    targets: &[Target],
    profiles: &Profiles,
) -> Option<(Cuda, PathBuf)> {
    let installed = machine.toolkits.iter().map(|toolkit| toolkit.dir.clone());
    let dirs = named.into_iter().chain([STANDARD.into()]).chain(installed);
    let mut toolkits = dirs.filter_map(|dir| Some((toolkit_version(root, &dir)?, dir)));
    toolkits.find(|(cuda, _)| targets.iter().all(|target| target.is_served_by(*cuda, profiles)))
}

/// The toolkit of an nvcc. One that is yet to be fetched will have pip's layout.
pub(crate) fn toolkit_of(nvcc: &Compiler, host: &Host) -> Toolkit {
    let toolkit = examine(host, &folder_of(nvcc).unwrap_or_default());
    match nvcc.missing {
        Some(_) => Toolkit { libraries: toolkit.home.join("lib"), ..toolkit },
        None => toolkit,
    }
}

fn folder_of(nvcc: &Compiler) -> Option<PathBuf> {
    Some(nvcc.path.parent()?.parent()?.to_owned())
}

/// NVIDIA's layout, Debian's, and conda's, which has its headers only under `targets`.
fn examine(host: &Host, dir: &Path) -> Toolkit {
    let cpu = std::env::consts::ARCH;
    let homes =
        [dir.to_owned(), dir.join(format!("targets/{cpu}-linux")), dir.join("targets/sbsa-linux")];
    let home = homes
        .into_iter()
        .find(|home| home.join("include/cuda.h").exists())
        .unwrap_or_else(|| dir.to_owned());
    let has_runtime = |dir: &PathBuf| {
        let mut entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().as_encoded_bytes().starts_with(b"libcudart."))
    };
    let places = ["lib64", &format!("lib/{cpu}-linux-gnu"), "lib"].map(|name| home.join(name));
    let libraries = places.into_iter().find(has_runtime).unwrap_or_else(|| home.join("lib64"));

    let is_same = |a: &Path, b: &Path| {
        a.canonicalize().is_ok_and(|real| b.canonicalize().is_ok_and(|other| other == real))
    };
    let on_path = host.program("nvcc").and_then(identify_nvcc).as_ref().and_then(folder_of);
    let default =
        host.env.path("CUDA_PATH").or(on_path.clone()).or_else(|| host.root.locate(STANDARD));
    Toolkit {
        driver_stub: Some(libraries.join("stubs/libcuda.so")).filter(|stub| stub.exists()),
        is_default: default.is_some_and(|default| is_same(&default, &home)),
        is_on_path: on_path.is_some_and(|found| is_same(&found, dir)),
        is_searched: Loader::new(&host.root, host.env.get("LD_LIBRARY_PATH")).searches(&libraries),
        home,
        libraries,
    }
}
