//! Finds and ends all the processes that a child has started.
//!
//! A process group would do less: a daemon leaves it, and a child outside the terminal's group can
//! neither read the keyboard nor be stopped with Ctrl-Z.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{self, Pid, Signal};

/// The time to clean up after an interrupt, and then to die. A process stuck in a hung driver never
/// does, and must not hang gpusetup too.
const GRACE: Duration = Duration::from_secs(1);

/// The processes that descend from this one and started after [`Tree::begin`].
pub(crate) struct Tree {
    foreign: HashSet<i32>,
    members: BTreeSet<i32>,
}

impl Tree {
    /// Call it before the child starts.
    pub(crate) fn begin() -> Self {
        // Orphans then become our children. Where that is not allowed, those seen earlier count.
        process::set_child_subreaper(Some(process::getpid())).ok();
        Self { foreign: all_processes().into_iter().collect(), members: BTreeSet::new() }
    }

    /// The members that are alive now.
    pub(crate) fn members(&mut self) -> Vec<i32> {
        let present = all_processes();
        // The kernel gives numbers out again.
        self.members.retain(|pid| present.contains(pid));
        self.foreign.retain(|pid| present.contains(pid));
        for &pid in &present {
            self.classify(pid);
        }
        self.members
            .iter()
            .copied()
            .filter(|&pid| state(pid).is_some_and(|state| state.is_running))
            .collect()
    }

    /// Interrupts every member, and kills those that stay.
    pub(crate) fn end(&mut self) {
        for signal in [Signal::INT, Signal::KILL] {
            let (start, mut signalled) = (Instant::now(), HashSet::new());
            loop {
                let members = self.members();
                if members.is_empty() || start.elapsed() > GRACE {
                    break;
                }
                for pid in members
                    .into_iter()
                    .filter(|pid| signalled.insert(*pid))
                    .filter_map(Pid::from_raw)
                {
                    // It may have ended since.
                    process::kill_process(pid, signal).ok();
                }
                thread::sleep(Duration::from_millis(10));
            }
        }
    }

    /// Whether `pid` is a member; `None` if it, or an ancestor, ended while we looked.
    fn classify(&mut self, pid: i32) -> Option<bool> {
        if self.members.contains(&pid) || self.foreign.contains(&pid) || pid == 0 {
            return Some(self.members.contains(&pid));
        }
        let parent = state(pid)?.parent;
        let is_member = parent == process::getpid().as_raw_pid() || self.classify(parent)?;
        if is_member {
            self.members.insert(pid)
        } else {
            self.foreign.insert(pid)
        };
        Some(is_member)
    }
}

/// Ends what a killed gpusetup has left: its child, all that have the variable `mark`, and their own.
pub(crate) fn end_orphans(mark: &str, mut child: Option<i32>) {
    let is_marked = |pid: &i32| {
        let variables = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        variables
            .split(|&byte| byte == 0)
            .any(|variable| variable == format!("{mark}=1").as_bytes())
    };
    // One may start another just as it ends.
    for _ in 0..2 {
        let members = all_processes().into_iter().filter(is_marked).chain(child.take()).collect();
        Tree { foreign: HashSet::new(), members }.end();
    }
}

fn all_processes() -> BTreeSet<i32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

struct State {
    parent: i32,
    is_running: bool,
}

fn state(pid: i32) -> Option<State> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name before these fields is in parentheses, and may hold anything.
    let mut fields =
        str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?.split_whitespace();
    let is_running = fields.next()? != "Z";
    Some(State { parent: fields.next()?.parse().ok()?, is_running })
}
