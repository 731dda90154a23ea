//! What `gpusetup build` says after it has built a Cargo project.

use std::path::Path;

use gpusetup_toolchain::Host;
use serde_json::json;

use super::build_review::{self, Outcome, Review};
use super::verify::Verification;
use super::{build_summary, output, verify_report};
use crate::products::Manifest;
use crate::recipe::project::Compilers;
use crate::recipe::python::Export;
use crate::sys::failure::{Result, Status};
use crate::sys::invocation::quote;

const NO_PRODUCT: &str =
    "warning: it built, but has no program or library for other languages, so nothing was checked.
hint: build one that uses it, with --package or --example";
const NO_KERNELS: &str = "warning: there are no kernels in it, so nothing was checked. A feature such as `cuda` may be off (see --features), or it compiles them as it runs.";

pub(super) struct Summary<'a> {
    pub out: &'a Path,
    pub log: &'a Path,
    /// `None` if nothing was published.
    pub manifest: Option<Manifest>,
    pub review: Review<'a>,
    pub outcome: Outcome,
    pub warnings: Vec<String>,
    pub compilers: &'a Compilers,
    pub verification: Verification,
}

impl Summary<'_> {
    pub(super) fn print(mut self, host: &Host, as_json: bool) -> Result<Status> {
        let status = match self.outcome.status() {
            Status::FINE => build_summary::status_of(&self.verification),
            status => status,
        };
        if as_json {
            output::json(json!({
                "out": self.manifest.as_ref().map(|_| self.out.to_string_lossy()),
                "log": self.log.to_string_lossy(),
                "manifest": self.manifest,
                "verification": build_summary::verification_json(&self.verification),
                "passed": self.outcome.passed().map(|_| status == Status::FINE),
                "inspection": self.review.json(),
                "notes": self.warnings,
            }))?;
            return Ok(status);
        }
        let warnings: Vec<_> =
            self.warnings.iter().map(|text| format!("warning: {text}")).collect();
        let mut parts = vec![self.review.text(), warnings.join("\n"), self.conclusion(host)];
        if let Some(Ok((report, proof))) = &self.verification {
            parts.push(verify_report::smoke_text(report, proof));
        }
        parts.retain(|part| !part.is_empty());
        output::text(&parts.join("\n\n"))?;
        self.verification.and_then(Result::err).map_or(Ok(status), Err)
    }

    fn conclusion(&self, host: &Host) -> String {
        let Some(manifest) = &self.manifest else {
            return match self.outcome {
                Outcome::Passed | Outcome::Unchecked => NO_PRODUCT.to_owned(),
                Outcome::NoCode => build_review::NO_CODE.to_owned(),
                Outcome::NotNative => self.failure(),
                Outcome::Unloadable => build_review::UNLOADABLE.to_owned(),
                Outcome::Unreadable => {
                    format!("Not proved, so nothing in {} has changed.", self.out.display())
                }
            };
        };
        let names: Vec<_> = manifest.files.keys().map(String::as_str).collect();
        let mut lines = vec![format!("Built {} in {}", names.join(", "), self.out.display())];
        if self.review.report.files.is_empty() {
            lines.push(NO_KERNELS.to_owned());
        } else {
            lines.extend(build_summary::loading(&manifest.targets, &host.profiles));
        }
        if let Compilers::Toolkit(wrapped) = self.compilers
            && !wrapped.toolkit.is_searched
        {
            let export = Export::prefix("LD_LIBRARY_PATH", &wrapped.toolkit.libraries);
            lines.push(format!(
                "If it uses CUDA's libraries, the loader finds them after:\n    {export}"
            ));
        }
        if self.verification.is_none() {
            let what = match manifest.programs.as_deref() {
                None | Some([_]) => quote(self.out),
                Some(_) => "-- PROGRAM".to_owned(),
            };
            lines.push(format!("It has NOT run. On a machine with that GPU, check it with:\n    gpusetup verify {what}"));
        }
        lines.join("\n")
    }

    fn failure(&self) -> String {
        let no_toolkit = matches!(self.compilers, Compilers::Own(..)).then_some(
            "\nhint: no installed nvcc fits the target, so a build script that runs one was on its own; name one with --nvcc",
        );
        format!(
            "FAILED: the build has made code that is not native, so nothing in {} has changed.\n\
             hint: a build script embeds PTX, or calls nvcc by its full path; `gpusetup inspect FILE` says whether baking would cure it{}",
            self.out.display(),
            no_toolkit.unwrap_or_default()
        )
    }
}
