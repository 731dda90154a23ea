//! What `gpusetup build` says after the work.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gpusetup_profiles::{JETSON_CPU, Profiles, PythonLibrary, Sm};
use serde_json::{Value, json};

use super::choices::loading;
use super::{Show, Style, checks, inspect, install, lines, output, paragraphs, row};
use crate::inspect::File;
use crate::ops::build::{Built, Report};
use crate::products::{CRATE, Manifest, Review, Ruling, SMOKE, has_ending};
use crate::python::{DEPENDENCIES, Export};
use crate::sys::{Invocation, Result, Status, files, quote, words};

const NO_CODE: &str = "FAILED: the build has made no kernels, and --require-code asks for them.";
const UNLOADABLE: &str = "FAILED: the target cannot load what the build has made.\n\
    hint: build on the board or in its container, or accept the fault with --allow";
const UNREADABLE: &str = "Not proved: the build has made files that cannot be read.";
const NO_PRODUCT: &str =
    "warning: it built, but has no program or library for other languages, so nothing was checked.
hint: build one that uses it, with --package or --example";
const NO_KERNELS: &str = "warning: there are no kernels in it, so nothing was checked. A feature such as `cuda` may be off (see --features), or it compiles them as it runs.";
const NOT_NATIVE: &str = "FAILED: the build has made code that is not native. \
    Some of it did not go through gpusetup's nvcc, or is embedded as PTX.";
const STALE: &str = "FAILED: an earlier build has left code that is not native, and the command took it for up to date.\n\
    hint: remove it, as with `make clean`, and run this again";
const ONLY_PTX: &str = "FAILED: the build asks nvcc for PTX, which the driver must compile when a program loads it.\n\
    hint: have it ask for -cubin or -fatbin, which load in the same way, or accept this with --allow jit";
const UNCHECKED: &str = "Nothing was checked, as no device code was found. That is as expected after a step \
    that only configures.\nhint: otherwise use `gpusetup inspect PATH` on the result; --require-code makes this a failure";

impl Show for Report<'_> {
    fn json(&self) -> Value {
        let verification = self.verification.as_ref().map(|outcome| match outcome {
            Ok(proven) => json!(proven),
            Err(failure) => json!({ "passed": false, "error": failure }),
        });
        let mut fields = json!({
            "out": self.manifest.as_ref().and(self.out.as_deref()).map(Path::to_string_lossy),
            "log": self.log.to_string_lossy(),
            "manifest": self.manifest,
            "verification": verification,
            "notes": self.notes,
        });
        if let Some(review) = &self.review {
            fields["passed"] =
                json!(review.ruling().passed().map(|_| self.status() == Status::FINE));
            fields["inspection"] = inspect::json(&review.report, &review.targets);
        }
        fields
    }

    fn text(&self, Style { profiles, .. }: Style) -> Vec<String> {
        let out = self.out.as_deref().unwrap_or(Path::new(""));
        let mut parts = Vec::from_iter(self.review.as_ref().map(inspect::review));
        parts.push(lines(
            self.notes
                .iter()
                .filter(|_| self.review.is_some())
                .map(|text| format!("warning: {text}")),
        ));
        parts.push(match (&self.manifest, &self.review) {
            (Some(manifest), _) => self.published(manifest, out, profiles),
            (None, review) => {
                review.as_ref().map(|review| self.unpublished(review)).unwrap_or_default()
            }
        });
        if let Some(Ok(proven)) = &self.verification {
            parts.extend(checks::smoke(proven));
        }
        if let (Built::Array { variables, .. }, Status::FINE) = (&self.built, self.status()) {
            parts.push(usage(out, variables));
        }
        parts
    }

    fn status(&self) -> Status {
        Report::status(self)
    }

    fn show(&self, style: Style) -> Result<Status> {
        match self.built {
            // stdout is the command's.
            Built::Command { .. } if !style.json => {
                output::note(&format!("\n{}", paragraphs(self.text(style))));
            }
            _ => self.print(style)?,
        }
        match &self.verification {
            Some(Err(failure)) if !style.json => Err(failure.clone()),
            _ => Ok(self.status()),
        }
    }
}

impl Report<'_> {
    fn published(&self, manifest: &Manifest, out: &Path, profiles: &Profiles) -> String {
        let listing = |rows: [[String; 2]; 2]| {
            let rest = [
                row(Manifest::NAME, "what was built, and with what"),
                row("(log)", self.log.display().to_string()),
            ];
            let rows: Vec<_> = rows
                .into_iter()
                .chain(rest)
                .map(|[name, what]| [format!("  {name}"), what])
                .collect();
            format!("Built in {}\n{}", out.display(), output::table(&rows))
        };
        let loads = || lines(loading(&manifest.targets, profiles));
        let has_run = self.verification.is_some();
        let all = match &self.built {
            Built::Array { modules, is_cross, .. } => {
                let modules = format!(
                    "{}, each with {}",
                    words::count(*modules, "kernel module"),
                    held_code(manifest)
                );
                let source = row(
                    &format!("{CRATE}/"),
                    "gpusetup-array's source, for your project to depend on",
                );
                let not_run = (!has_run)
                    .then(|| format!("\n{}", self.not_run(manifest, out, *is_cross, profiles)));
                [Some(listing([row(SMOKE, modules), source])), Some(loads()), not_run, None]
            }
            Built::Wheel(library) => {
                let Some(wheel) = &manifest.wheel else { return String::new() };
                let has_kernels = manifest.targets.iter().any(|target| !target.flags.is_empty());
                let holds = if has_kernels {
                    held_code(manifest)
                } else {
                    "no kernels, so it serves any GPU".to_owned()
                };
                let needs = row(
                    &format!("{DEPENDENCIES}/"),
                    "the wheels that it needs, and a pip that can install them",
                );
                let next = how_to_install(library, out, manifest.cpu(), &wheel.python.to_string());
                let missing = install::missing_modules(&wheel.missing_modules);
                [
                    Some(listing([row(&wheel.file, holds), needs])),
                    has_kernels.then(loads),
                    missing,
                    Some(next),
                ]
            }
            Built::Project { hidden_libraries, .. } => {
                let names: Vec<_> = manifest.files.keys().map(String::as_str).collect();
                let has_kernels = self.review.iter().any(|review| !review.report.files.is_empty());
                let what = if manifest.programs.iter().all(|all| all.len() == 1) {
                    quote(out)
                } else {
                    "-- PROGRAM".to_owned()
                };
                let export =
                    hidden_libraries.as_ref().map(|dir| Export::new("LD_LIBRARY_PATH", dir));
                [
                    Some(format!("Built {} in {}", names.join(", "), out.display())),
                    Some(if has_kernels { loads() } else { NO_KERNELS.to_owned() }),
                    export.map(|export| format!("If it uses CUDA's libraries, the loader finds them after:\n    {export}")),
                    (!has_run).then(|| format!("It has NOT run. On a machine with that GPU, check it with:\n    gpusetup verify {what}")),
                ]
            }
            Built::Command { .. } => {
                let copies = format!(" Copies are in {}.", out.display());
                return self
                    .review
                    .as_ref()
                    .map(|review| command_passed(review, &copies))
                    .unwrap_or_default();
            }
        };
        lines(all.into_iter().flatten().filter(|line| !line.is_empty()))
    }

    fn unpublished(&self, review: &Review) -> String {
        match (review.ruling(), &self.built) {
            (Ruling::NoCode, _) => NO_CODE.to_owned(),
            (Ruling::Unloadable, _) => UNLOADABLE.to_owned(),
            (Ruling::Unreadable, _) => UNREADABLE.to_owned(),
            (Ruling::Passed, Built::Command { .. }) => command_passed(review, ""),
            (Ruling::Unchecked, Built::Command { .. }) => UNCHECKED.to_owned(),
            (Ruling::Passed | Ruling::Unchecked, _) => NO_PRODUCT.to_owned(),
            (Ruling::NotNative, Built::Command { nvcc, kept }) => {
                command_not_native(review, nvcc, kept)
            }
            (Ruling::NotNative, built) => {
                let no_toolkit = matches!(built, Built::Project { had_toolkit: false, .. }).then_some(
                    "\nhint: no installed nvcc fits the target, so a build script that runs one was on its own; install a toolkit that does",
                );
                format!(
                    "FAILED: the build has made code that is not native, so gpusetup has copied none of it.\n\
                     hint: a build script embeds PTX, or calls nvcc by its full path; `gpusetup inspect FILE` says whether baking would cure it{}",
                    no_toolkit.unwrap_or_default()
                )
            }
        }
    }

    fn not_run(
        &self,
        manifest: &Manifest,
        out: &Path,
        is_cross: bool,
        profiles: &Profiles,
    ) -> String {
        let why = checks::why_not_run(&self.answer);
        let (cpu, sms) = (manifest.cpu(), manifest.sms());
        let how = if cpu != JETSON_CPU && sms.iter().any(|&sm| profiles.soc_with_sm(sm).is_some()) {
            format!(
                "{SMOKE} is a program for this PC's CPU ({cpu}), so it will not start on a Jetson \
                 ({JETSON_CPU}).\nTo get one that does, add `--target {JETSON_CPU}-unknown-linux-gnu`, or run \
                 `gpusetup build` on the board, which also runs the kernels."
            )
        } else if is_cross {
            format!(
                "Copy the folder to the board. There, run `gpusetup verify FOLDER`, or just FOLDER/{SMOKE}."
            )
        } else {
            format!(
                "To run them, use `gpusetup verify {}` on an {cpu} machine with a working {} GPU.",
                quote(out),
                Sm::join(sms, " or ")
            )
        };
        format!("The smoke kernels have NOT run: {why}.\n{how}")
    }
}

/// Such as `native code for sm_72 and no PTX`.
fn held_code(manifest: &Manifest) -> String {
    let ptx =
        manifest.ptx.map_or("no PTX".to_owned(), |sm| format!("PTX for {}", sm.virtual_name()));
    format!("native code for {} and {ptx}", Sm::join(manifest.sms(), ", "))
}

fn how_to_install(library: &PythonLibrary, out: &Path, cpu: &str, python: &str) -> String {
    let install = Invocation::new("gpusetup")
        .args(["install", &library.name, "--offline", "--from"])
        .arg(out);
    format!(
        "\nIt has NOT run on a GPU. To install and verify it on any {cpu} machine with Python {python} and this CUDA,\n\
         copy the folder there and run:\n    {install}"
    )
}

fn command_passed(review: &Review, copies: &str) -> String {
    let files = words::count(review.report.files.len(), "file");
    let code =
        if review.has_allowed_code() { "code that is native or allowed" } else { "native code" };
    format!(
        "The build has {files} with {code}.{copies} It has NOT run; check it with `gpusetup verify -- PROGRAM`."
    )
}

fn command_not_native(review: &Review, nvcc: &Path, kept: &BTreeSet<PathBuf>) -> String {
    if review.not_native().all(|file: &File| kept.contains(&files::resolved(&file.given))) {
        return STALE.to_owned();
    } else if review.not_native().all(|file| has_ending(file, "ptx")) {
        return ONLY_PTX.to_owned();
    }
    format!(
        "{NOT_NATIVE}\n\
         hint: start from a clean build folder, since objects and CMake's cache keep the old flags\n\
         hint: if it calls nvcc by a path such as {}, make it use `nvcc` or $NVCC, as in `make NVCC=nvcc`\n\
         hint: otherwise `gpusetup inspect FILE` says whether baking would cure it",
        quote(nvcc)
    )
}

fn usage(out: &Path, variables: &[(&str, OsString)]) -> String {
    let add =
        Invocation::new("cargo").args(["add", "gpusetup-array", "--path"]).arg(out.join(CRATE));
    let run = Invocation::new("cargo").args(["run", "--release"]).envs(variables.iter().cloned());
    format!(
        "To use the crate, run this in your project:
    {add}
put this in src/main.rs:
    use gpusetup_array::{{Complex, DType, Result, Rng}};

    fn main() -> Result<()> {{
        let noise = Rng::new(42).uniform([100], DType::F32)?.astype(DType::Complex64);
        println!(\"{{:?}}\", noise.to_vec::<Complex<f32>>()?);
        Ok(())
    }}
and run it:
    {run}
If {CRATE}/ lies inside a Cargo workspace of yours, list it under that workspace's `exclude`."
    )
}
