//! Runs a build's smoke program under the proof.

use std::fs;
use std::path::Path;
use std::time::Duration;

use gpusetup_profiles::{Profiles, Sm};
use serde::Serialize;

use super::Proof;
use super::proof::Trap;
use super::records::Results;
use crate::failure::{Failure, OnPath, Result};
use crate::files;
use crate::invocation::{Invocation, quote};
use crate::products::{GpuRun, Manifest, SMOKE};
use crate::runner::process;

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    #[serde(flatten)]
    pub results: Results,
    /// Why the manifest does not record this run, if it does not.
    pub unrecorded: Option<String>,
}

/// Whether the build holds native code for this GPU.
pub(crate) fn is_for(manifest: &Manifest, gpu: Sm, profiles: &Profiles) -> bool {
    manifest.sms().into_iter().any(|cubin| profiles.cubin_runs_on(cubin, gpu))
}

/// Runs the smoke program in `dir`, and records the outcome in its manifest.
pub(crate) fn run(
    dir: &Path,
    manifest: &mut Manifest,
    proof: &Proof,
    profiles: &Profiles,
    limit: Duration,
) -> Result<Report> {
    check_fit(dir, manifest, proof, profiles)?;
    let program = dir.join(SMOKE);
    let hash = files::sha256(&fs::read(&program).on_path("read", &program)?);
    if rustix::fs::access(&program, rustix::fs::Access::EXEC_OK).is_err() {
        return Err(Failure::cannot(format!("{} is not executable", program.display()))
            .hint(format!("copying can lose that; run `chmod +x {}`", quote(&program))));
    }

    let trap = Trap::new(proof.method)?;
    let mut results = Results::default();
    let invocation = Invocation::new(&program).arg("--records").envs(trap.env());
    let ending = process::capture(&invocation, Some(limit), |line| results.read_line(line))?;
    if trap.caught() > 0 {
        results.problems.push("the driver was asked to compile code at run time".to_owned());
    }
    results.conclude(SMOKE, ending);

    let unrecorded = if manifest.files.get(SMOKE) == Some(&hash) {
        manifest.gpu_run =
            Some(GpuRun { gpu: proof.gpu.name.clone(), sm: proof.gpu.sm, passed: results.passed });
        manifest.write(dir).err().map(|failure| failure.message)
    } else {
        Some(format!("{SMOKE} has changed since it was built"))
    };
    Ok(Report { results, unrecorded })
}

/// Names a mismatch before the driver can give its cryptic error.
fn check_fit(dir: &Path, manifest: &Manifest, proof: &Proof, profiles: &Profiles) -> Result<()> {
    let (name, sm, cpu) = (&proof.gpu.name, proof.gpu.sm, std::env::consts::ARCH);
    let needed = manifest
        .targets
        .iter()
        .find(|target| target.sm == sm)
        .and_then(|target| target.oldest_driver);
    let mismatch = if !is_for(manifest, sm, profiles) {
        format!(
            "holds code for {}, and the GPU here ({name}) is {sm}",
            Sm::join(manifest.sms(), ", ")
        )
    } else if manifest.cpu() != cpu {
        format!("is for an {} CPU, and the one here is {cpu}", manifest.cpu())
    } else if let Some((needed, driver)) =
        needed.zip(proof.driver).filter(|(needed, driver)| driver < needed)
    {
        format!("needs a driver for CUDA {needed}, and the one here is for CUDA {driver}")
    } else {
        return Ok(());
    };
    Err(Failure::failed(format!("the build in {} {mismatch}", dir.display())).hint(format!(
        "build it on this machine: `gpusetup build --arch {sm} --out {}`",
        quote(dir)
    )))
}
