//! Runs a build's smoke program under the proof.

use std::fs;
use std::path::Path;
use std::time::Duration;

use gpusetup_profiles::{Profiles, Sm};
use serde::Serialize;

use super::Proof;
use super::proof::Trap;
use crate::failure::{Failure, OnPath, Result};
use crate::files;
use crate::invocation::{Invocation, quote};
use crate::products::{GpuRun, Manifest, SMOKE};
use crate::runner::process;

/// What the smoke program reported.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Report {
    pub passed: bool,
    /// The time to load the driver and create a context, which every program pays.
    pub context_seconds: Option<f64>,
    pub checks: Vec<Check>,
    /// What is wrong beyond single checks.
    pub problems: Vec<String>,
    /// Why the manifest does not record this run, if it does not.
    pub unrecorded: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Check {
    pub name: String,
    pub passed: bool,
    #[serde(flatten)]
    pub times: Option<Times>,
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[expect(clippy::struct_field_names, reason = "they are the names in the JSON")]
pub(crate) struct Times {
    pub first_seconds: f64,
    pub steady_seconds: f64,
    pub cpu_seconds: f64,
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
    let (mut report, mut is_complete, mut noise) = (Report::default(), false, Vec::new());
    let invocation = Invocation::new(&program).arg("--records").envs(trap.env());
    let ending = process::capture(&invocation, Some(limit), |line| {
        if line == "end" {
            is_complete = true;
        } else if report.take(line).is_none() && noise.len() < 5 {
            noise.push(line.to_owned());
        }
    })?;
    let all_right = !report.checks.is_empty() && report.checks.iter().all(|check| check.passed);
    if !is_complete || (all_right && !ending.succeeded()) {
        let printed =
            if noise.is_empty() { String::new() } else { format!(": {}", noise.join(" ")) };
        report.problems.push(format!("{SMOKE} did not finish; it {ending}{printed}"));
    }
    if trap.caught() > 0 {
        report.problems.push("the driver was asked to compile code at run time".to_owned());
    }
    report.passed = all_right && report.problems.is_empty();

    report.unrecorded = if manifest.files.get(SMOKE) == Some(&hash) {
        manifest.gpu_run =
            Some(GpuRun { gpu: proof.gpu.name.clone(), sm: proof.gpu.sm, passed: report.passed });
        manifest.write(dir).err().map(|failure| failure.message)
    } else {
        Some(format!("{SMOKE} has changed since it was built"))
    };
    Ok(report)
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

impl Report {
    /// Takes in one record of format 1; `None` if the line is not one.
    fn take(&mut self, line: &str) -> Option<()> {
        let seconds =
            |text: &str| text.parse::<f64>().ok().filter(|time| time.is_finite() && *time >= 0.0);
        match line.split('\t').collect::<Vec<_>>().as_slice() {
            ["format", "1"] => {}
            ["context", time] => self.context_seconds = seconds(time),
            ["start", name] => self.checks.push(Check {
                name: (*name).to_owned(),
                passed: false,
                times: None,
                error: Some("did not finish".to_owned()),
            }),
            ["pass", first, steady, cpu] => {
                let times = Times {
                    first_seconds: seconds(first)?,
                    steady_seconds: seconds(steady)?,
                    cpu_seconds: seconds(cpu)?,
                };
                let check = self.checks.last_mut()?;
                (check.passed, check.times, check.error) = (true, Some(times), None);
            }
            ["fail", why @ ..] => self.checks.last_mut()?.error = Some(why.join(" ")),
            _ => return None,
        }
        Some(())
    }
}
