//! candle, which embeds its kernels as PTX unless it is patched.

use std::path::{Path, PathBuf};

use gpusetup_profiles::{Cuda, Sm, Version};
use gpusetup_toolchain::{Compiler, Driver, Target};

use super::{Crate, Graph, cudarc};
use crate::plan::patch::Patch;
use crate::plan::{Effect, Stage, Step};
use crate::sys::{Failure, Invocation, Result, files};

const PROGRAM: [(&str, &str); 3] = [
    ("Cargo.toml", include_str!("../../../patches/candle-smoke/Cargo.toml")),
    ("Cargo.lock", include_str!("../../../patches/candle-smoke/Cargo.lock")),
    ("smoke.rs", include_str!("../../../patches/candle-smoke/smoke.rs")),
];

pub(crate) const KERNELS: &str = "candle-kernels";
/// The one embeds the code and the other loads it, so they are patched together or not at all.
const PATCHED: [&str; 2] = [KERNELS, "candle-core"];

/// Its kernels use half-precision atomics and tensor cores.
const OLDEST_GPU: u32 = 70;
/// From this release on, its kernels include a header that came with that CUDA.
const FP8: (&str, Cuda) = ("0.9.2", Cuda { major: 11, minor: 8 });

/// Writes the small program that `build candle` builds. A file that is right already keeps its time,
/// so that cargo has nothing to redo.
pub(crate) fn unpack_program(dir: &Path) -> Result<()> {
    PROGRAM.iter().try_for_each(|(name, text)| files::update(&dir.join(name), text.as_bytes()))
}

pub(crate) fn one_gpu_only() -> Failure {
    Failure::cannot("candle builds for one GPU at a time").hint("name just one, with --arch")
}

/// Refuses the targets that no toolkit would help.
pub(crate) fn check_targets(targets: &[Target]) -> Result<()> {
    for Target { sm, driver, .. } in targets {
        let is_old = |driver: &&Driver| driver.cuda < cudarc::OLDEST;
        let (why, way_out) = match driver.as_ref().filter(is_old) {
            _ if *sm < Sm::new(OLDEST_GPU) => (
                format!("its kernels do not compile for {sm}"),
                "it needs a Xavier or a later board",
            ),
            Some(driver) => (
                format!("it needs CUDA {}, and the target has {driver}", cudarc::OLDEST),
                "a Xavier can be upgraded to JetPack 5",
            ),
            None => continue,
        };
        return Err(Failure::cannot(format!("candle cannot use this GPU: {why}"))
            .hint(way_out)
            .hint("leave candle's `cuda` feature off, or use gpusetup-array, which runs on every Jetson"));
    }
    if targets.len() > 1 { Err(one_gpu_only()) } else { Ok(()) }
}

pub(crate) fn check_toolkit(graph: &Graph, nvcc: &Compiler) -> Result<()> {
    let (first, needed) = FP8;
    let needs_it = |kernels: &&Crate| Version::leading(&kernels.version) >= Version::leading(first);
    match graph.copies(KERNELS).into_iter().find(needs_it).filter(|_| nvcc.cuda < needed) {
        None => Ok(()),
        Some(Crate { version, .. }) => Err(Failure::cannot(format!(
            "candle {version} needs cuda_fp8.h, from CUDA {needed} or later, and the toolkit here has {nvcc}"
        ))
        .hint(format!("install CUDA {needed}, whose code JetPack 5 loads too, and name its nvcc with --nvcc"))),
    }
}

/// The crates to patch, or why candle stays as it is.
pub(crate) fn patchable(graph: &Graph) -> Result<Vec<&Crate>, String> {
    let patchable = |name| match graph.copies(name)[..] {
        [] => Err(format!("{KERNELS} is used without {name}")),
        // cargo would put the patched copy in the place of every version.
        [_, _, ..] => Err(format!("the project has more than one {name}")),
        [only] if !only.is_published => Err(format!("{name} does not come from crates.io")),
        [only] if Patch::built_in(name, &only.version).is_empty() => Err(format!(
            "gpusetup has no patch for {name} {}, only for {}",
            only.version,
            Patch::versions(name).join(" and ")
        )),
        [only] => Ok(only),
    };
    PATCHED.into_iter().map(patchable).collect()
}

/// The stage that makes a patched copy of the crate in `source`, and the folder of that copy.
pub(super) fn patched_copy(
    original: &Crate,
    source: &Path,
    cache: &Path,
) -> (Stage<'static>, PathBuf) {
    let Crate { name, version, .. } = original;
    let patches = Patch::built_in(name, version);
    let texts: Vec<_> = patches.iter().map(|patch| patch.text.as_str()).collect();
    let folder = format!("{name}-{version}-{}", &files::sha256(texts.concat().as_bytes())[..8]);
    let home = cache.join("patched");
    let (done, work) = (home.join(&folder), home.join(folder + ".partial"));
    let copy = work.join("crate");
    // A vendored crate may be read-only.
    let copying = Invocation::new("cp").args(["-RL", "--no-preserve=mode"]).arg(source).arg(&copy);
    let mut steps = vec![Step::fresh_dir(&work, &[]), Step::run(copying)];
    steps.extend(Patch::apply_all(&patches, &copy, &work));
    steps.extend([Step::move_dir(&copy, &done), Step::remove_dir(&work)]);
    let stage = Stage::new(format!("Patching a copy of {name} {version}"), steps)
        .does(Effect::Write, format!("a copy of {name} {version} that is patched for native code"));
    (stage.making(done.clone(), home), done)
}
