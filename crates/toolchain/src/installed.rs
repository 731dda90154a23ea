//! Finds every installed nvcc or ptxas, on `PATH` or not.

use std::path::{Path, PathBuf};

use gpusetup_machine::Machine;
use gpusetup_profiles::{CompilerKind, Cuda};

use crate::{Compiler, Host, Refusal, ask};

/// The nvcc that `--nvcc` or `NVCC` names. The user gets that one or a refusal.
pub(crate) fn named_nvcc(host: &Host, flag: Option<&Path>) -> Result<Option<Compiler>, Refusal> {
    let Some(name) = flag.map(Path::to_owned).or_else(|| host.env.path("NVCC")) else {
        return Ok(None);
    };
    // CuPy lets the variable carry options after the program.
    let first_word = || host.program(name.to_str()?.split_whitespace().next()?);
    let compiler = host.program(&name).or_else(first_word).and_then(identify_nvcc);
    compiler.map(Some).ok_or_else(|| {
        let cause = format!("{} is not an nvcc that runs here", name.display());
        Refusal::new(cause, "correct --nvcc or NVCC, or leave both out to let gpusetup find one")
    })
}

/// The ptxas that `--ptxas` names.
pub(crate) fn named_ptxas(host: &Host, name: &Path) -> Result<Compiler, Refusal> {
    host.program(name).and_then(|path| identify(CompilerKind::Ptxas, path)).ok_or_else(|| {
        let cause = format!("{} is not a ptxas that runs here", name.display());
        Refusal::new(cause, "correct --ptxas, or leave it out to let gpusetup find one")
    })
}

/// Every such program that runs: the user's preferences first, then the system's, conda's and pip's.
pub(crate) fn all(kind: CompilerKind, host: &Host, machine: &Machine) -> Vec<Compiler> {
    let name = kind.name();
    let in_toolkit = |dir: PathBuf| dir.join("bin").join(name);
    let preferred = ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(|name| host.env.path(name));
    let mut places: Vec<_> = host.env.path("CUDACXX").into_iter().collect();
    if kind == CompilerKind::Ptxas {
        let nvccs =
            host.env.path("NVCC").into_iter().chain(places).filter_map(|nvcc| host.program(nvcc));
        places = nvccs.map(|nvcc| real_path(nvcc).with_file_name(name)).collect();
    }
    places.extend(preferred.map(in_toolkit));
    places.extend(host.programs(name));

    let system = (["/usr/local/cuda".into()].into_iter())
        .chain(machine.toolkits.iter().map(|toolkit| toolkit.dir.clone()))
        .chain(["/usr".into(), "/usr/lib/nvidia-cuda-toolkit".into()]);
    places.extend(system.filter_map(|dir| host.root.locate(in_toolkit(dir))));
    places.extend(host.env.path("CONDA_PREFIX").map(in_toolkit));
    places
        .extend(pip_toolkits(host).into_iter().filter_map(|dir| host.root.locate(in_toolkit(dir))));

    let mut paths = Vec::new();
    for path in places.into_iter().filter_map(|place| host.program(place)).map(real_path) {
        if !paths.contains(&path) {
            paths.push(path);
        }
    }
    paths.into_iter().filter_map(|path| identify(kind, path)).collect()
}

/// `nvidia/cu13` and its like.
fn pip_toolkits(host: &Host) -> Vec<PathBuf> {
    let sites = host.python_sites("python3").into_iter();
    sites.flat_map(|site| host.root.list(site.join("nvidia"), "cu")).collect()
}

/// nvcc finds its headers from the path that it was started by, so links are followed. A link to
/// something else, such as ccache, goes by its name and stays.
fn real_path(path: PathBuf) -> PathBuf {
    path.canonicalize()
        .ok()
        .filter(|real| real.ends_with("nvcc") || real.ends_with("ptxas"))
        .unwrap_or(path)
}

/// Asks a program which nvcc it is.
pub fn identify_nvcc(path: PathBuf) -> Option<Compiler> {
    identify(CompilerKind::Nvcc, path)
}

fn identify(kind: CompilerKind, path: PathBuf) -> Option<Compiler> {
    let path = real_path(path);
    // The two print the same release, and one is easily named for the other.
    let other = if kind == CompilerKind::Nvcc { "ptxas:" } else { "nvcc:" };
    let banner = ask(&path, &["--version"]).filter(|banner| !banner.starts_with(other))?;
    let release = banner.split_once("release ")?.1;
    Some(Compiler {
        kind,
        cuda: Cuda::leading(release)?,
        build: release.split_whitespace().nth(1).unwrap_or_default().trim_start_matches('V').into(),
        path,
        host_compiler: None,
        missing: None,
    })
}
