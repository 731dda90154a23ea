//! Does the steps of a plan that are gpusetup's own.

use gpusetup_toolchain::Host;

use crate::image;
use crate::products::wheels::{self, Origin};
use crate::projects::cargo as project;
use crate::python::snapshot;
use crate::recipe::Task;
use crate::sys::Lock;
use crate::sys::failure::{Failure, Result};
use crate::sys::files;
use crate::verify::{Proof, python};

pub(crate) struct Worker<'a> {
    pub host: &'a Host,
    /// Why the official wheel will not do, once that is found.
    pub objection: Option<String>,
    pub verification: Option<(python::Report, Proof)>,
}

impl<'a> Worker<'a> {
    pub(crate) fn new(host: &'a Host) -> Self {
        Self { host, objection: None, verification: None }
    }

    pub(crate) fn perform(&mut self, task: &Task) -> Result<()> {
        match task {
            Task::WritePatch { path, text } => files::replace(path, text.as_bytes()),
            Task::InspectWheel(expected) => {
                let Some(why) = expected.objection(&self.host.profiles)? else { return Ok(()) };
                self.objection = (expected.origin == Origin::Official).then(|| why.clone());
                Err(Failure::failed(why).hint(match expected.origin {
                    Origin::Built { .. } => "check the variables that change nvcc, and any patches; if they are plain, report this as a bug",
                    _ => "make a wheel for this machine with `gpusetup build`, and install that with --from",
                }))
            }
            Task::WriteManifest { dir, manifest, optional_modules } => {
                wheels::write_manifest(dir, (**manifest).clone(), optional_modules)
            }
            Task::Publish { from, to } => {
                let _out = Lock::acquire(to, || ())?;
                wheels::publish_bundle(from, to)
            }
            Task::TakeSnapshot { site, scope } => snapshot::take(site, scope),
            Task::RestoreSnapshot { site } => snapshot::restore(site),
            Task::DiscardSnapshot { site } => snapshot::discard(site),
            Task::UnpackDockerFiles { dir } => image::unpack(dir),
            Task::LayOutWrapper(wrapper) => wrapper.lay_out(),
            Task::UnpackCandleProgram { dir } => project::unpack_candle_program(dir),
            Task::Verify { python, library, env, limit } => {
                let proof = Proof::establish(*limit)?;
                let python = crate::doctor::survey::python::ask_or_refuse(self.host, Some(python))?;
                let report =
                    python::Check { python: &python, library: *library, env, limit: *limit }
                        .run(&proof, self.host)?;
                let passed = report.results.passed;
                self.verification = Some((report, proof));
                if passed {
                    Ok(())
                } else {
                    Err(Failure::failed(format!("{library} does not work on the GPU")))
                }
            }
        }
    }
}
