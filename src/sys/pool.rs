//! Runs many short programs side by side, as many as fit the cores and the memory.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Child, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use super::interrupt;
use super::tree::Tree;
use crate::sys::{Invocation, OnPath, Result};

const TICK: Duration = Duration::from_millis(2);

pub(crate) struct Job {
    pub invocation: Invocation,
    /// The most memory that it is expected to take.
    pub memory: u64,
    /// The file for all that it prints.
    pub log: PathBuf,
}

/// What may run at once. One job always may.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    pub jobs: usize,
    pub memory: u64,
}

impl Room {
    /// The place in `waiting` of the first job that fits beside those that run.
    fn next(self, waiting: impl IntoIterator<Item = u64>, running: &[u64]) -> Option<usize> {
        let free = self.memory.saturating_sub(running.iter().sum());
        let has_core = running.len() < self.jobs;
        waiting.into_iter().position(|memory| running.is_empty() || (has_core && memory <= free))
    }
}

/// Calls `on_end` with the index of each job as it ends. After an error nothing is left running.
pub(crate) fn run(
    jobs: &[Job],
    room: Room,
    mut on_end: impl FnMut(usize, ExitStatus) -> Result<()>,
) -> Result<()> {
    let (_signals, mut tree) = (interrupt::defer(), Tree::begin());
    // The largest take longest, so starting them last would leave cores idle.
    let mut waiting: Vec<_> = (0..jobs.len()).collect();
    waiting.sort_by_key(|&index| std::cmp::Reverse(jobs[index].memory));
    let mut running: Vec<(usize, Child)> = Vec::new();

    let mut work = || {
        while !(waiting.is_empty() && running.is_empty()) {
            let taken: Vec<_> = running.iter().map(|(index, _)| jobs[*index].memory).collect();
            match room.next(waiting.iter().map(|&index| jobs[index].memory), &taken) {
                Some(place) => {
                    let index = waiting.remove(place);
                    running.push((index, start(&jobs[index])?));
                }
                None => thread::sleep(TICK),
            }
            for place in (0..running.len()).rev() {
                let (index, child) = &mut running[place];
                let status =
                    child.try_wait().on_path("wait for", jobs[*index].invocation.program())?;
                interrupt::check()?;
                if let Some(status) = status {
                    on_end(running.remove(place).0, status)?;
                }
            }
        }
        Ok(())
    };
    work().inspect_err(|_| tree.end())
}

fn start(job: &Job) -> Result<Child> {
    let streams = File::create(&job.log).and_then(|log| Ok((log.try_clone()?, log)));
    let (stdout, stderr) = streams.on_path("write", &job.log)?;
    let mut command = job.invocation.command();
    command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
    command.spawn().on_path("run", job.invocation.program())
}

#[cfg(test)]
mod tests {
    use super::Room;

    #[test]
    fn a_job_starts_only_where_it_fits_but_one_always_runs() {
        let room = Room { jobs: 2, memory: 1000 };
        assert_eq!(room.next([5000, 10], &[]), Some(0));
        assert_eq!(room.next([700, 400, 10], &[600]), Some(1));
        assert_eq!(room.next([700], &[600]), None);
        assert_eq!(room.next([10], &[10, 10]), None);
    }
}
