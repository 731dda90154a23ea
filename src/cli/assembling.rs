//! What `bake` and `warm` share: the options that choose and run ptxas, and its progress.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use gpusetup_machine::{Machine, Memory};
use gpusetup_toolchain::{Choice, Chooser, Fetching, Host, Target};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{output, plan};
use crate::bake::{Assembler, Tally};
use crate::doctor::KnownBoard;
use crate::recipe::{Plan, fetch};
use crate::runner::tools;
use crate::sys::Log;
use crate::sys::failure::Result;
use crate::sys::invocation::Invocation;
use crate::sys::pool::Room;
use crate::sys::words;
use crate::worker::Worker;

#[derive(Debug, clap::Args)]
pub(super) struct PtxasArgs {
    /// Use this ptxas and no other
    #[arg(long, value_name = "PATH")]
    ptxas: Option<PathBuf>,
    /// Download nothing
    #[arg(long)]
    offline: bool,
    /// Assemblers to run at once [default: as many as fit the cores and the free memory]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<u16>>,
}

impl PtxasArgs {
    pub(super) fn chooser<'a>(&self, host: &'a Host, machine: &Machine) -> Result<Chooser<'a>> {
        let fetching = if self.offline { Fetching::Offline } else { Fetching::Allowed };
        Ok(Chooser::of_ptxas(host, machine, self.ptxas.as_deref(), fetching)?)
    }

    pub(super) fn room(&self, host: &Host) -> Room {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let memory = Memory::read(&host.root).filter(|_| self.jobs.is_none());
        Room {
            jobs: self.jobs.map_or_else(cores, |jobs| jobs.get().into()),
            memory: memory.map_or(u64::MAX, |memory| memory.available),
        }
    }

    /// Gives another command these options.
    pub(super) fn pass_to(&self, command: Invocation) -> Invocation {
        let ptxas = self.ptxas.iter().flat_map(|path| ["--ptxas".as_ref(), path.as_os_str()]);
        let jobs = self.jobs.map(|jobs| format!("--jobs={jobs}"));
        command.args(ptxas).args(self.offline.then_some("--offline")).args(jobs)
    }
}

pub(super) fn fetching(choices: &[Choice], host: &Host) -> Result<Plan> {
    Ok(Plan { stages: fetch::stages(choices, tools::pip_for(choices, host)?.as_ref()) })
}

/// Waits for any other run, and fetches each ptxas that is missing.
pub(super) fn prepare(choices: &[Choice], host: &Host) -> Result<Assembler> {
    let (cache, plan) = (host.cache()?, fetching(choices, host)?);
    let assembler = Assembler::open(&cache, plan::announce_wait)?;
    if !plan.stages.is_empty() {
        let targets: Vec<Target> = choices.iter().map(|choice| choice.target.clone()).collect();
        let (mut log, setting) =
            (Log::start(&cache.join("logs"))?, KnownBoard::of_targets(&targets));
        plan::carry_out(&plan, &mut log, &setting, &mut Worker::new(host))?;
    }
    Ok(assembler)
}

/// A bar on a terminal, and elsewhere a line for each tenth of the PTX.
pub(super) fn progress() -> impl FnMut(&Tally) {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {bar:30}  {wide_msg}");
    let bar = ProgressBar::no_length()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    let mut tenths_shown = 0;
    move |tally| {
        let &Tally { reused, modules, modules_done, ptx_bytes, ptx_bytes_done } = tally;
        if modules_done == 0 {
            if reused > 0 {
                output::note(&format!(
                    "Taking {} from an earlier run",
                    words::count(reused, "module")
                ));
            }
            if modules == 0 {
                return;
            }
            let (modules, size) = (words::count(modules, "module"), words::size(ptx_bytes));
            output::note(&format!("Assembling {modules}, from {size} of PTX"));
            bar.set_length(ptx_bytes);
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        let (done, tenths) =
            (format!("{modules_done} of {modules} done"), 10 * ptx_bytes_done / ptx_bytes.max(1));
        if bar.is_hidden() && std::mem::replace(&mut tenths_shown, tenths) < tenths {
            output::note(&format!("  {done}"));
        }
        bar.set_position(ptx_bytes_done);
        bar.set_message(done);
        if modules_done == modules {
            bar.finish_and_clear();
        }
    }
}
