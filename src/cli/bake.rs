//! `gpusetup bake`: add native code to a file that has only PTX for the target.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gpusetup_machine::Machine;
use gpusetup_toolchain::Host;
use serde_json::json;

use super::assembling::{self, PtxasArgs};
use super::target::TargetArgs;
use super::{bake_report, build_summary, output, plan};
use crate::bake::{Bake, Survey};
use crate::recipe::{Stage, Step};
use crate::sys::failure::{Failure, Result, Status};
use crate::sys::files;
use crate::sys::interrupt;
use crate::sys::invocation::Invocation;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A shared library, program, fatbin or wheel; it is not changed
    path: PathBuf,
    /// The file for the baked copy, or a folder for it, which keeps a wheel's name as pip needs it
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,
    #[command(flatten)]
    ptxas: PtxasArgs,
    /// Go on even if the target's driver could not load the result
    #[arg(long)]
    any_driver: bool,
    /// Print the commands instead of running them
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub(super) fn run(self, host: &Host, as_json: bool) -> Result<Status> {
        let targets = self.target.resolve(host, &self.target.here(host)?, self.any_driver)?;
        let targets = self.target.require(targets)?;
        let survey = Survey::of(&self.path)?;
        let out = self.destination(survey.is_wheel)?;
        let chooser = self.ptxas.chooser(host, &Machine::read(&host.root, &host.profiles))?;
        let mut bake = Bake::new(&survey, &targets, &chooser, &host.profiles)?;
        if !bake.choices.is_empty() {
            output::note(&build_summary::choices(&bake.choices, &host.profiles));
        }
        if self.dry_run {
            let mut plan = assembling::fetching(&bake.choices, host)?;
            plan.stages.push(Stage::new("Baking", [Step::Run(self.command(&out))]));
            return plan::print(
                &plan,
                &bake_report::forecast(&bake, &host.profiles),
                json!({}),
                as_json,
            );
        }

        let _signals = interrupt::defer();
        let mut assembler = assembling::prepare(&bake.choices, host)?;
        let outcome =
            bake.run(&out, &mut assembler, self.ptxas.room(host), assembling::progress())?;
        let report = bake_report::Report {
            bake: &bake,
            outcome: &outcome,
            out: &out,
            profiles: &host.profiles,
        };
        if as_json {
            output::json(report.json())?;
        } else {
            output::text(&report.text())?;
        }
        Ok(Status::of_check(outcome.is_complete()))
    }

    /// The file to write. What would be refused after the work is refused now.
    fn destination(&self, is_wheel: bool) -> Result<PathBuf> {
        let is_named_wheel = |path: &Path| path.extension() == Some("whl".as_ref());
        let is_folder = files::resolved(&self.out).is_dir()
            || self.out.as_os_str().as_encoded_bytes().ends_with(b"/")
            || (is_wheel && is_named_wheel(&self.path) && !is_named_wheel(&self.out));
        let name = self.path.file_name().filter(|_| is_folder);
        let out = name.map_or_else(|| self.out.clone(), |name| self.out.join(name));
        let identity = |path: &Path| fs::metadata(path).map(|file| (file.dev(), file.ino())).ok();
        let place = files::resolved(&out);
        let why = if identity(&place) == identity(&self.path) {
            "it is the input, which is never changed"
        } else if place.exists() && !place.is_file() {
            "it is not a regular file"
        } else if !place.parent().is_some_and(files::is_writable) {
            "its folder cannot be written to"
        } else {
            return Ok(out);
        };
        Err(Failure::cannot(format!("cannot bake into {}: {why}", out.display()))
            .hint("name another place with -o, such as `-o baked/`"))
    }

    fn command(&self, out: &Path) -> Invocation {
        let command = Invocation::gpusetup().args(["bake", "-o"]).arg(Path::new(".").join(out));
        let command = self.target.pass_to(self.ptxas.pass_to(command));
        command.args(self.any_driver.then_some("--any-driver")).arg("--").arg(&self.path)
    }
}
