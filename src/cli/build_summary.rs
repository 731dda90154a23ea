//! What `gpusetup build` says before and after the work.

use std::path::PathBuf;

use gpusetup_profiles::{JETSON_CPU, Profiles, Sm};
use gpusetup_toolchain::Choice;
use serde_json::{Value, json};

use super::verify::Verification;
use super::{output, verify_report};
use crate::products::{BuiltTarget, CRATE, Manifest, SMOKE};
use crate::recipe::array::Recipe;
use crate::sys::failure::{Result, Status};
use crate::sys::gpu::probe::Answer;
use crate::sys::invocation::{Invocation, quote};
use crate::sys::words;

/// Each target with its compiler, and why any other was passed over.
pub(super) fn choices(choices: &[Choice], profiles: &Profiles) -> String {
    let mut lines = Vec::new();
    for choice in choices {
        let (sm, compiler) = (choice.target.sm, &choice.compiler);
        let family = profiles.soc_with_sm(sm).and_then(|soc| soc.name.as_ref());
        let family = family.map(|name| format!(" ({name})")).unwrap_or_default();
        let driver = choice
            .target
            .driver
            .as_ref()
            .map(|driver| format!(", for {driver}"))
            .unwrap_or_default();
        lines.push(format!("Target {sm}{family}{driver}"));
        lines.extend(choice.passed_over.iter().map(|why| format!("  passed over: {why}")));
        lines.push(format!("  compiler: {compiler} at {}", compiler.path.display()));
        lines.push(format!(
            "  loads on: {}",
            loads_on(&BuiltTarget::new(choice, profiles), profiles)
        ));
    }
    lines.join("\n")
}

/// Such as `native code for sm_72 and no PTX`.
pub(super) fn held_code(manifest: &Manifest) -> String {
    let ptx =
        manifest.ptx.map_or("no PTX".to_owned(), |sm| format!("PTX for {}", sm.virtual_name()));
    format!("native code for {} and {ptx}", Sm::join(manifest.sms(), ", "))
}

/// A sentence for each target, on where its code loads.
pub(super) fn loading(
    targets: &[BuiltTarget],
    profiles: &Profiles,
) -> impl Iterator<Item = String> {
    targets
        .iter()
        .map(|target| format!("The {} code loads on {}.", target.sm, loads_on(target, profiles)))
}

fn loads_on(target: &BuiltTarget, profiles: &Profiles) -> String {
    let driver = target
        .oldest_driver
        .map(|cuda| format!("a driver for CUDA {cuda} or newer"))
        .unwrap_or_default();
    match target.jetpacks.as_slice() {
        [] if profiles.soc_with_sm(target.sm).is_some() => {
            format!("no stock JetPack; it needs {driver}")
        }
        [] => driver,
        [only] => format!("JetPack {only}"),
        [oldest, .., newest] => format!("JetPack {oldest} to {newest}"),
    }
}

pub(super) fn status_of(verification: &Verification) -> Status {
    match verification {
        None => Status::FINE,
        Some(Ok((report, _))) => Status::of_check(report.results.passed),
        Some(Err(failure)) => failure.status,
    }
}

pub(super) fn verification_json(verification: &Verification) -> Value {
    match verification {
        None => Value::Null,
        Some(Ok((report, proof))) => verify_report::smoke_json(report, proof),
        Some(Err(failure)) => json!({ "passed": false, "error": failure }),
    }
}

pub(super) struct Summary {
    pub recipe: Recipe,
    pub manifest: Manifest,
    pub out: PathBuf,
    pub modules: usize,
    pub log: PathBuf,
    /// What this machine's driver said.
    pub answer: Answer,
    pub verification: Verification,
}

impl Summary {
    pub(super) fn print(&self, profiles: &Profiles, as_json: bool) -> Result<Status> {
        let status = status_of(&self.verification);
        if as_json {
            output::json(json!({
                "out": self.out.to_string_lossy(),
                "log": self.log.to_string_lossy(),
                "manifest": self.manifest,
                "verification": verification_json(&self.verification),
            }))?;
            return Ok(status);
        }
        let mut parts = vec![self.products(profiles)];
        match &self.verification {
            None => parts.push(self.not_run(profiles)),
            Some(Ok((report, proof))) => parts.push(verify_report::smoke_text(report, proof)),
            Some(Err(_)) => {}
        }
        parts.extend((status == Status::FINE).then(|| self.usage()));
        output::text(&parts.join("\n\n"))?;
        self.verification
            .as_ref()
            .and_then(|outcome| outcome.as_ref().err())
            .map_or(Ok(status), |failure| Err(failure.clone()))
    }

    fn products(&self, profiles: &Profiles) -> String {
        let modules = words::count(self.modules, "kernel module");
        let mut rows = vec![
            [format!("  {SMOKE}"), format!("{modules}, each with {}", held_code(&self.manifest))],
            [
                format!("  {CRATE}/"),
                "gpusetup-array's source, for your project to depend on".to_owned(),
            ],
            [format!("  {}", Manifest::NAME), "what was built, and with what".to_owned()],
        ];
        rows.push(["  (log)".to_owned(), self.log.display().to_string()]);
        format!(
            "Built in {}\n{}\n{}",
            self.out.display(),
            output::table(&rows),
            loading(&self.manifest.targets, profiles).collect::<Vec<_>>().join("\n")
        )
    }

    fn not_run(&self, profiles: &Profiles) -> String {
        let why = verify_report::why_not_run(&self.answer);
        let (cpu, sms) = (self.manifest.cpu(), self.manifest.sms());
        let how = if cpu != JETSON_CPU && sms.iter().any(|&sm| profiles.soc_with_sm(sm).is_some()) {
            format!(
                "{SMOKE} is a program for this PC's CPU ({cpu}), so it will not start on a Jetson \
                 ({JETSON_CPU}).\nTo get one that does, add `--target {JETSON_CPU}-unknown-linux-gnu`, or run \
                 `gpusetup build` on the board, which also runs the kernels."
            )
        } else if self.recipe.glibc.is_some() {
            format!(
                "Copy the folder to the board. There, run `gpusetup verify FOLDER`, or just FOLDER/{SMOKE}."
            )
        } else {
            format!(
                "To run them, use `gpusetup verify {}` on an {cpu} machine with a working {} GPU.",
                quote(&self.out),
                Sm::join(sms, " or ")
            )
        };
        format!("The smoke kernels have NOT run: {why}.\n{how}")
    }

    fn usage(&self) -> String {
        let add = Invocation::new("cargo")
            .args(["add", "gpusetup-array", "--path"])
            .arg(self.out.join(CRATE));
        let run = Invocation::new("cargo").args(["run", "--release"]).envs(self.recipe.variables());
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
}
