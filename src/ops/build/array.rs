//! The build of the array crate.

use gpusetup_profiles::Sm;

use super::pipeline::{Built, Made, Pipeline, Report};
use crate::ops::{Event, Outcome};
use crate::plan::{Effect, Stage, Step, fetch};
use crate::products::{self, BuiltTarget, Manifest};
use crate::projects::array::{self, ArrayBuild};
use crate::projects::cargo::Rust;
use crate::sys::Result;

const MINUTES_FOR_EACH_GPU: u32 = 5;

pub(super) fn build<'a>(pipeline: &Pipeline<'_, 'a>) -> Result<Outcome<Report<'a>>> {
    let Pipeline { options, work, cx, .. } = pipeline;
    let (host, ptx, offline) = (cx.host, options.ptx, options.work.run.offline);
    let rust = Rust::find(options.triple.as_deref(), &work.aim.here, host)?;
    let (choices, jobs) = (work.compilers()?, work.jobs(array::MEMORY_PER_JOB));
    let array = ArrayBuild {
        choices: &choices,
        rust: &rust,
        ptx,
        offline,
        jobs,
        work: host.cache()?.join("array"),
    };
    let prepare = fetch::compilers(&choices, host)?;
    pipeline.check_out(Some(&array.work), array::product_names())?;
    cx.tell(Event::ChoseCompilers(&choices));

    let targets = choices.iter().map(|choice| BuiltTarget::new(choice, &host.profiles));
    let manifest = Manifest::new(pipeline.name, &rust.target, targets.collect(), ptx);
    let check = Step::own("Inspect the smoke program", || {
        let (products, is_for) =
            (array.products()?, rust.glibc.as_ref().map(|glibc| (manifest.cpu(), glibc)));
        let modules =
            products::check_program(&products[0], &work.aim.targets, ptx, is_for, &host.profiles)?;
        let built =
            Built::Array { modules, variables: array.variables(), is_cross: is_for.is_some() };
        Ok(Made { built, review: None, products: Some((products, manifest.clone())) })
    });
    let mut build = Stage::new("Building gpusetup-array", array.steps(host)?).then(check);
    if !offline {
        build = build.does(Effect::Fetch, "the crates that cargo lacks, from its registry");
    }
    let build = build
        .does(
            Effect::Build,
            format!("gpusetup-array and its smoke program for {}", Sm::join(manifest.sms(), ", ")),
        )
        .takes(Some(MINUTES_FOR_EACH_GPU * choices.len() as u32))
        .alone_in(array.work.clone());
    pipeline.run(pipeline.job(&manifest, prepare, build))
}
