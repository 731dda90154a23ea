//! `gpusetup bake`: add native code to a file that has only PTX for the target.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gpusetup_toolchain::{Choice, Host};

use super::{Context, Event, Outcome, Preview, RunOptions, TargetOptions, assembling};
use crate::bake::{self, Bake, Leftovers, Survey};
use crate::plan::{Action, Effect, Outline, fetch};
use crate::products::BuiltTarget;
use crate::sys::{Failure, Result, files, interrupt, words};

const PTX_BYTES_A_MINUTE: u64 = 2 << 20;

pub(crate) struct Options {
    pub path: PathBuf,
    pub out: PathBuf,
    pub ptxas: Option<PathBuf>,
    pub run: RunOptions,
    pub target: TargetOptions,
}

pub(crate) struct Report {
    pub input: PathBuf,
    pub is_wheel: bool,
    pub out: PathBuf,
    pub outcome: bake::Outcome,
    /// Those that gained code.
    pub targets: Vec<BuiltTarget>,
}

pub(crate) fn bake(options: &Options, cx: &Context) -> Result<Outcome<Report>> {
    let (host, run) = (cx.host, options.run);
    let targets = options.target.aim(host)?.required()?.targets;
    let survey = Survey::of(&options.path)?;
    let out = options.destination(survey.is_wheel)?;
    let chooser = assembling::chooser(options.ptxas.as_deref(), run, host)?;
    let mut bake = Bake::new(&survey, &targets, &chooser, &host.profiles)?;
    cx.tell(Event::ChoseCompilers(&bake.choices));
    if run.dry_run {
        return preview(&bake, &out, host).map(Outcome::from);
    }

    let _signals = interrupt::defer();
    let mut assembler = assembling::prepare(&bake.choices, cx)?;
    let on_tally = |tally: &_| cx.tell(Event::Assembling(tally));
    let outcome = bake.run(&out, &mut assembler, assembling::room(run, host), on_tally)?;
    let has_gained = |choice: &&Choice| {
        outcome.changes.iter().any(|change| change.sm == choice.target.sm && change.baked > 0)
    };
    let targets = bake
        .choices
        .iter()
        .filter(has_gained)
        .map(|choice| BuiltTarget::new(choice, &host.profiles))
        .collect();
    Ok(Outcome::Done(Report {
        input: options.path.clone(),
        is_wheel: survey.is_wheel,
        out,
        outcome,
        targets,
    }))
}

fn preview(bake: &Bake, out: &Path, host: &Host) -> Result<Preview> {
    let mut preview = Preview::default();
    let plan = &mut preview.plan;
    plan.add(&fetch::compilers(&bake.choices, host)?);
    for choice in &bake.choices {
        let needs = bake.survey.needs_with(choice, &host.profiles, &mut Leftovers::default());
        let modules = words::count(needs.iter().map(|need| need.count).sum(), "module");
        let sizes = needs.iter().map(|need| need.code.size.saturating_mul(need.count as u64));
        let size = sizes.fold(0, u64::saturating_add);
        let what =
            format!("up to {modules} for {}, from {} of PTX", choice.target.sm, words::size(size));
        let action = Action::Own(format!("Assemble {what}"));
        plan.stages.push(Outline::of(
            Effect::Build,
            what,
            u32::try_from(size / PTX_BYTES_A_MINUTE).ok(),
            action,
        ));
    }
    let is_written = !bake.choices.is_empty() || bake.leftovers.all().next().is_none();
    plan.stages.extend(
        is_written.then(|| Outline::writing(format!("the baked copy to {}", out.display()))),
    );
    plan.remarks
        .extend(bake.choices.is_empty().then(|| "There is nothing to assemble.".to_owned()));
    plan.remarks.extend(bake.leftovers.all().map(|((file, sm, obstacle), count)| {
        let (modules, reason) =
            (words::count(*count, "module"), bake::advice(obstacle, *sm).reason);
        format!("It leaves {modules} of {}, for {sm}: {reason}.", file.display())
    }));
    Ok(preview)
}

impl Options {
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
            .hint("choose another place, such as the new folder baked/"))
    }
}
