//! What `bake` and `warm` share: choosing, fetching and running ptxas.

use std::path::Path;

use gpusetup_machine::{Machine, Memory};
use gpusetup_toolchain::{Choice, Chooser, Host};

use super::{Context, Event, RunOptions};
use crate::bake::Assembler;
use crate::doctor::KnownBoard;
use crate::plan::{Progress, fetch};
use crate::sys::{Result, Room};

/// `named` is `--ptxas`.
pub(super) fn chooser<'a>(
    named: Option<&Path>,
    run: RunOptions,
    host: &'a Host,
) -> Result<Chooser<'a>> {
    let machine = Machine::read(&host.root, &host.profiles);
    Ok(Chooser::of_ptxas(host, &machine, named, run.fetching())?)
}

pub(super) fn room(run: RunOptions, host: &Host) -> Room {
    let memory = Memory::read(&host.root).filter(|_| run.jobs.is_none());
    Room {
        jobs: run.jobs.unwrap_or_else(Memory::cores),
        memory: memory.map_or(u64::MAX, |memory| memory.available),
    }
}

/// Waits for any other run, and fetches each ptxas that is missing.
pub(super) fn prepare(choices: &[Choice], cx: &Context) -> Result<Assembler> {
    let fetching = fetch::compilers(choices, cx.host)?;
    let assembler = Assembler::open(&cx.host.cache()?, || cx.tell(Event::Work(Progress::Waiting)))?;
    if !fetching.is_empty() {
        let targets: Vec<_> = choices.iter().map(|choice| choice.target.clone()).collect();
        cx.executor(KnownBoard::of_targets(&targets))?.run_all(fetching)?;
    }
    Ok(assembler)
}
