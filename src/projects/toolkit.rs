//! Finds a CUDA toolkit, and its folders.

use std::path::{Path, PathBuf};

use gpusetup_machine::{Machine, Root, toolkit_version};
use gpusetup_profiles::{Cuda, Profiles};
use gpusetup_toolchain::{Compiler, Host, Target, identify_nvcc};

use crate::sys::{Loader, files};

pub(crate) const STANDARD: &str = "/usr/local/cuda";

pub(crate) struct Toolkit {
    /// The folder that holds `include`.
    pub home: PathBuf,
    pub libraries: PathBuf,
    /// Its stand-in for the driver, if it has one.
    pub driver_stub: Option<PathBuf>,
    /// Whether it is the one that libraries find by themselves.
    pub is_default: bool,
    /// Whether its nvcc is the first on `PATH`.
    pub is_on_path: bool,
    /// Whether the loader finds its libraries.
    pub is_searched: bool,
}

impl Toolkit {
    /// That of an nvcc. One that is yet to be fetched will have pip's layout.
    pub(crate) fn of(nvcc: &Compiler, host: &Host) -> Self {
        let toolkit = Self::at(&folder_of(nvcc).unwrap_or_default(), host);
        match nvcc.missing {
            Some(_) => Self { libraries: toolkit.home.join("lib"), ..toolkit },
            None => toolkit,
        }
    }

    /// One on another machine, which is taken to be whole and laid out as JetPack's is.
    pub(crate) fn assumed(home: PathBuf, is_default: bool) -> Self {
        let libraries = home.join("lib64");
        let driver_stub = Some(libraries.join("stubs/libcuda.so"));
        Self { home, libraries, driver_stub, is_default, is_on_path: false, is_searched: true }
    }

    /// It may have NVIDIA's layout, Debian's or conda's.
    pub(crate) fn at(dir: &Path, host: &Host) -> Self {
        let cpu = std::env::consts::ARCH;
        let home = homes(dir)
            .find(|home| home.join("include/cuda.h").exists())
            .unwrap_or_else(|| dir.to_owned());
        let has_runtime = |dir: &PathBuf| {
            files::entries(dir).any(|path| files::file_name(&path).starts_with("libcudart."))
        };
        let places = ["lib64", &format!("lib/{cpu}-linux-gnu"), "lib"].map(|name| home.join(name));
        let libraries = places.into_iter().find(has_runtime).unwrap_or_else(|| home.join("lib64"));

        let is_same = |a: &Path, b: &Path| {
            a.canonicalize().is_ok_and(|real| b.canonicalize().is_ok_and(|other| other == real))
        };
        let on_path = host.program("nvcc").and_then(identify_nvcc).as_ref().and_then(folder_of);
        let default =
            host.env.path("CUDA_PATH").or(on_path.clone()).or_else(|| host.root.locate(STANDARD));
        Self {
            driver_stub: Some(libraries.join("stubs/libcuda.so")).filter(|stub| stub.exists()),
            is_default: default.is_some_and(|default| is_same(&default, &home)),
            is_on_path: on_path.is_some_and(|found| is_same(&found, dir)),
            is_searched: Loader::new(&host.root, host.env.get("LD_LIBRARY_PATH"))
                .searches(&libraries),
            home,
            libraries,
        }
    }

    /// Where the linker finds its libraries, and one for the driver even if there is no driver.
    pub(crate) fn link_path(&self) -> impl Iterator<Item = PathBuf> {
        let stubs = self.driver_stub.as_deref().and_then(Path::parent).map(Path::to_owned);
        [self.libraries.clone()].into_iter().chain(stubs)
    }
}

/// The folders of a toolkit that may hold `include`. conda has that only under `targets`.
pub(crate) fn homes(dir: &Path) -> impl Iterator<Item = PathBuf> {
    let targets = [std::env::consts::ARCH, "sbsa", "aarch64", "x86_64"];
    [dir.to_owned()].into_iter().chain(targets.map(|cpu| dir.join(format!("targets/{cpu}-linux"))))
}

/// The first toolkit that knows every target, and whose code their drivers load.
pub(crate) fn suitable(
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

fn folder_of(nvcc: &Compiler) -> Option<PathBuf> {
    Some(nvcc.path.parent()?.parent()?.to_owned())
}
