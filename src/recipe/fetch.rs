//! Fetches one of NVIDIA's compilers from PyPI, through the user's pip.

use gpusetup_profiles::{CompilerKind, Wheel};
use gpusetup_toolchain::{Choice, Compiler};

use super::python::pip::NOT_FOR_THE_USER;
use super::{Stage, Step};
use crate::sys::invocation::Invocation;

/// A stage for each compiler that is missing. With none missing, no `pip` is needed.
pub(crate) fn stages(choices: &[Choice], pip: Option<&Invocation>) -> Vec<Stage> {
    let mut stages: Vec<Stage> = Vec::new();
    for stage in choices.iter().filter_map(|choice| stage(&choice.compiler, pip?)) {
        if stages.iter().all(|earlier| earlier.makes != stage.makes) {
            stages.push(stage);
        }
    }
    stages
}

/// The compiler's folder appears whole, by rename.
fn stage(compiler: &Compiler, pip: &Invocation) -> Option<Stage> {
    let (download, dir) = compiler.missing.as_ref()?;
    let partial = dir.with_file_name(format!("{}.partial", download.id));
    let requirements = partial.join("requirements.txt");
    let install = (pip.clone())
        .args(["install", "--no-deps", "--only-binary=:all:", "--require-hashes", "--no-compile"])
        .args(["--no-input", "--disable-pip-version-check", "--target"])
        .arg(&partial)
        .arg("--requirement")
        .arg(&requirements)
        .envs(NOT_FOR_THE_USER);
    Some(Stage {
        title: format!("Fetching {compiler}"),
        notice: Some(format!(
            "No installed {} fits, so NVIDIA's {compiler} ({} MB) comes from PyPI into {}. It is under {}",
            if compiler.kind == CompilerKind::Ptxas { "ptxas" } else { "nvcc" },
            download.megabytes,
            dir.display(),
            download.licence
        )),
        undo: None,
        makes: Some(compiler.path.clone()),
        steps: vec![
            Step::RemoveDir(partial.clone()),
            Step::MakeDir(partial.clone()),
            Step::Write { path: requirements, lines: download.wheels.iter().map(pinned).collect() },
            Step::Run(install),
            Step::RemoveDir(dir.clone()),
            Step::Rename { from: partial, to: dir.clone() },
        ],
    })
}

fn pinned(wheel: &Wheel) -> String {
    let hashes = wheel.sha256.iter().map(|hash| format!("--hash=sha256:{hash}"));
    [wheel.requirement.clone()].into_iter().chain(hashes).collect::<Vec<_>>().join(" ")
}
