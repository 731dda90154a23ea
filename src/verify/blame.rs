//! Names the files whose lack of native code a run has shown to matter.
//!
//! A large program loads many libraries that it never uses, so being loaded is no evidence.

use std::path::{Path, PathBuf};

use gpusetup_profiles::Profiles;
use serde::Serialize;

use super::{Method, Proof, Traces, Watch};
use crate::inspect::{self, Destination, Gate, System, Verdict, baking};
use crate::sys::{Ending, files};

/// The driver and NVIDIA's compilers, whose device code is not there to be loaded.
const NVIDIAS_OWN: [&str; 6] =
    ["libcuda.", "libcudadebugger", "libnvidia-", "libnvrtc", "libnvJitLink", "libnvvm"];
/// Each is looked for in all of a file, which may have a gigabyte.
const MOST_MODULES: usize = 16;

/// A loaded file that has kernels without native code.
#[derive(Debug, Serialize)]
pub(crate) struct Lacking {
    pub path: String,
    pub verdict: Verdict,
    pub reason: String,
    /// The command that cures it, if baking would.
    pub bake: Option<String>,
}

impl Lacking {
    /// A launch that finds no code fails quietly, unless the program checks.
    pub(crate) fn is_unusable(&self) -> bool {
        self.verdict == Verdict::Unusable
    }
}

/// The program itself, the files that have the kernels which the driver named, or else the only file
/// that could have caused what was seen.
pub(crate) fn blame(
    watch: &Watch,
    traces: &Traces,
    ending: Ending,
    proof: &Proof,
    profiles: &Profiles,
) -> Vec<Lacking> {
    // A driver with no log says nothing of code that cannot run, nor of JIT that has not ended.
    let is_silent_failure = !ending.succeeded() && proof.method == Method::WatchedCache;
    // cuFFT's own requests are always caught, so it cannot be why the driver only lacked code.
    let is_unexplained = if traces.caught > 0 || is_silent_failure {
        !watch.has_cufft()
    } else {
        traces.lacked_code
    };
    let is_by_elimination = is_unexplained && traces.kernels.is_empty();
    let has_leads = is_by_elimination || !traces.kernels.is_empty();
    let mut suspects =
        lacking(if has_leads { &watch.files } else { &watch.programs }, proof, profiles);

    let could_be_why = |file: &Lacking| match file.verdict {
        Verdict::Jit => {
            traces.caught > 0 || traces.lacked_code || matches!(ending, Ending::TimedOut(_))
        }
        _ => true,
    };
    suspects.retain(could_be_why);
    if is_by_elimination && suspects.len() == 1 {
        return suspects;
    }
    let modules = &traces.kernels[..traces.kernels.len().min(MOST_MODULES)];
    suspects.retain(|Lacking { path, .. }| {
        watch.programs.contains(Path::new(path)) || has_any_module(path.as_ref(), modules)
    });
    suspects
}

fn lacking<'a>(
    loaded: impl IntoIterator<Item = &'a PathBuf>,
    proof: &Proof,
    profiles: &Profiles,
) -> Vec<Lacking> {
    let is_nvidias =
        |file: &Path| NVIDIAS_OWN.iter().any(|name| files::file_name(file).starts_with(name));
    let paths =
        loaded.into_iter().filter(|file| !is_nvidias(file) && files::head(file, 4) == b"\x7fELF");
    let here = [Destination::of_system(proof.target(), System::default())];
    let report =
        inspect::inspect(&paths.cloned().collect::<Vec<_>>(), &here, &Gate::default(), profiles);
    let describe = |file: inspect::File| {
        let judgement = file.judgements.into_iter().find(|judgement| judgement.is_error)?;
        let bake = judgement
            .bakeable
            .then(|| baking::command_in_place(&file.path, &here[0].target, profiles));
        let path = file.path.to_string_lossy().into_owned();
        Some(Lacking { path, verdict: judgement.verdict, reason: judgement.reason, bake })
    };
    report.files.into_iter().filter_map(describe).collect()
}

/// Host code has the name of each kernel that it launches, even where the device code is compressed.
fn has_any_module(path: &Path, modules: &[Vec<String>]) -> bool {
    let names: Vec<_> = modules.iter().flatten().map(|name| format!("{name}\0")).collect();
    let mut found = files::holds(path, &names).into_iter();
    modules.iter().any(|names| {
        found.by_ref().take(names.len()).filter(|is_found| *is_found).count() == names.len()
    })
}
