//! Any other build: the user's command, with nvcc wrapped.

use super::pipeline::{Built, Made, Pipeline, Report};
use crate::ops::{Event, Outcome};
use crate::plan::{Effect, Stage, Step};
use crate::products::produced::{Places, Produced};
use crate::products::{self, BuiltTarget, Manifest, Ruling};
use crate::projects::wrapper;
use crate::sys::{Invocation, Result, files, words};

pub(super) fn build<'a>(
    command: Invocation,
    pipeline: &Pipeline<'_, 'a>,
) -> Result<Outcome<Report<'a>>> {
    let Pipeline { options, work, cx, .. } = pipeline;
    let (host, out) = (cx.host, pipeline.out.as_deref());
    let wrapped = work.wrapped(options.ptx)?;
    let prepare = wrapped.stages(host)?;
    pipeline.check_out(None, [])?;
    cx.tell(Event::ChoseCompilers(&wrapped.choices));

    let targets = wrapped.choices.iter().map(|choice| BuiltTarget::wrapped(choice, &host.profiles));
    let system = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    let manifest = Manifest::new(pipeline.name, &system, targets.collect(), options.ptx);
    let jobs = words::count(wrapped.jobs, "job");
    let what = format!("{command}, with {jobs} and a wrapped {}", wrapped.nvcc());
    let run = Step::around(wrapped.around(command, host), |command, executor| {
        let places = Places::of(&options.command, out, &host.cache()?, host)?;
        let command = command.envs([(wrapper::OUTPUTS, places.outputs.path())]);
        let Produced { written, kept } =
            places.produced(&executor.relay(&command, cx.keep_stdout_free)?);
        let mut review = pipeline.review(written.union(&kept));
        places.remember(review.paths().filter(|path| !kept.contains(&files::resolved(path))))?;
        review.keep_products();
        let out = out.filter(|_| review.ruling() == Ruling::Passed);
        let products = out.map(|out| products::lay_out(&review.paths().collect::<Vec<_>>(), out));
        let products = products.transpose()?.map(|(products, links)| {
            let programs = Some(products::programs(&products));
            (products, Manifest { links, programs, ..manifest.clone() })
        });
        Ok(Made {
            built: Built::Command { nvcc: wrapped.nvcc().path.clone(), kept },
            review: Some(review),
            products,
        })
    });
    let build = (Stage::new(format!("Building with {jobs}"), []).then(run))
        .does(Effect::Run, what)
        .does(Effect::Check, "the device code in the files that it writes")
        .takes(None);
    pipeline.run(pipeline.job(&manifest, prepare, build))
}
