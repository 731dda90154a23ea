//! Finds every installed nvcc, on `PATH` or not.

use std::path::{Path, PathBuf};

use gpusetup_machine::Machine;
use gpusetup_profiles::{CompilerKind, Cuda};

use crate::{Compiler, Host, Refusal, ask};

/// The nvcc that `--nvcc` or `NVCC` names. The user gets that one or a refusal.
pub(crate) fn named(host: &Host, flag: Option<&Path>) -> Result<Option<Compiler>, Refusal> {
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

/// Every nvcc that runs: the user's preferences first, then the system's, conda's and pip's.
pub(crate) fn installed(host: &Host, machine: &Machine) -> Vec<Compiler> {
    let in_toolkit = |dir: PathBuf| dir.join("bin/nvcc");
    let preferred = ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(|name| host.env.path(name));
    let mut places: Vec<_> = host.env.path("CUDACXX").into_iter().collect();
    places.extend(preferred.map(in_toolkit));
    places.extend(host.programs("nvcc"));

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
    paths.into_iter().filter_map(identify_nvcc).collect()
}

/// `nvidia/cu13` and its like, in the Python environments that the user has at hand.
fn pip_toolkits(host: &Host) -> Vec<PathBuf> {
    let of_python =
        host.program("python3").and_then(|exe| Some(exe.parent()?.parent()?.to_owned()));
    let prefixes = [
        host.env.path("VIRTUAL_ENV"),
        host.env.path("CONDA_PREFIX"),
        of_python,
        host.env.path("HOME").map(|home| home.join(".local")),
        Some("/usr/local".into()),
    ];
    (prefixes.into_iter().flatten())
        .flat_map(|prefix| host.root.list(prefix.join("lib"), "python3"))
        .flat_map(|lib| {
            ["site-packages", "dist-packages"].map(|site| lib.join(site).join("nvidia"))
        })
        .flat_map(|packages| host.root.list(packages, "cu"))
        .collect()
}

/// nvcc finds its headers from the path that it was started by, so links are followed. A link to
/// something else, such as ccache, goes by its name and stays.
fn real_path(path: PathBuf) -> PathBuf {
    path.canonicalize().ok().filter(|real| real.ends_with("nvcc")).unwrap_or(path)
}

/// Asks a program which nvcc it is.
pub fn identify_nvcc(path: PathBuf) -> Option<Compiler> {
    let path = real_path(path);
    let banner = ask(&path, &["--version"])?;
    let release = banner.split_once("release ")?.1;
    Some(Compiler {
        kind: CompilerKind::Nvcc,
        cuda: Cuda::leading(release)?,
        build: release.split_whitespace().nth(1).unwrap_or_default().trim_start_matches('V').into(),
        path,
        host_compiler: None,
        missing: None,
    })
}
