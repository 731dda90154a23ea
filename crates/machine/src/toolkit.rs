//! Finds installed CUDA toolkits and their versions, without running them.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use gpusetup_profiles::Cuda;

use crate::{Fact, Root, Source};

const SELECTED: &str = "/usr/local/cuda";
/// Arch Linux's place, and Debian's.
const ELSEWHERE: [&str; 2] = ["/opt/cuda", "/usr/lib/cuda"];

/// A toolkit on disk. It may hold only libraries, as in a runtime container.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstalledToolkit {
    /// Its folder under the root, with links followed.
    pub dir: PathBuf,
    /// Its version.
    pub cuda: Fact<Cuda>,
}

pub(crate) fn selected(root: &Root) -> Option<Fact<Cuda>> {
    version(root, &root.resolve(SELECTED)?)
}

/// The version of the toolkit in `dir`, if one is there.
pub fn toolkit_version(root: &Root, dir: &Path) -> Option<Cuda> {
    Some(version(root, &root.resolve(dir)?)?.value)
}

pub(crate) fn installed(root: &Root) -> Vec<InstalledToolkit> {
    let places = root.list("/usr/local", "cuda").into_iter().chain(ELSEWHERE.map(PathBuf::from));
    let mut dirs: Vec<_> = places.filter_map(|place| root.resolve(place)).collect();
    dirs.sort();
    dirs.dedup();
    let mut toolkits: Vec<_> = (dirs.into_iter())
        .filter_map(|dir| Some(InstalledToolkit { cuda: version(root, &dir)?, dir }))
        .collect();
    toolkits.sort_by_key(|toolkit| Reverse(toolkit.cuda.value));
    toolkits
}

/// Yocto and container images drop the version files, so the header and the folder's name follow.
fn version(root: &Root, dir: &Path) -> Option<Fact<Cuda>> {
    (root.fact(dir.join("version.json"), in_version_json))
        .or_else(|| root.fact(dir.join("version.txt"), in_version_txt))
        .or_else(|| root.fact(dir.join("include/cuda.h"), in_header))
        .or_else(|| in_folder_name(root, dir))
}

fn in_version_json(text: &str) -> Option<Cuda> {
    let components: serde_json::Value = serde_json::from_str(text).ok()?;
    ["cuda", "cuda_nvcc", "cuda_cudart"]
        .iter()
        .find_map(|name| Cuda::leading(components.get(name)?.get("version")?.as_str()?))
}

fn in_version_txt(text: &str) -> Option<Cuda> {
    Cuda::leading(text.split_once("CUDA Version")?.1.trim_start())
}

fn in_header(text: &str) -> Option<Cuda> {
    let number = text.lines().find_map(|line| line.strip_prefix("#define CUDA_VERSION "))?;
    number.trim().parse().ok().map(Cuda::from_number)
}

fn in_folder_name(root: &Root, dir: &Path) -> Option<Fact<Cuda>> {
    let cuda = Cuda::leading(dir.file_name()?.to_str()?.strip_prefix("cuda-")?)?;
    // A cuda-compat package, or a removed toolkit, leaves a folder with no toolkit in it.
    let holds =
        |part: &&str| root.list(dir.join(part), "").iter().any(|path| root.resolve(path).is_some());
    let is_toolkit = ["bin", "include", "lib", "lib64", "targets"].iter().any(holds);
    is_toolkit.then(|| Fact::new(cuda, Source::File(dir.to_owned())))
}
