//! How much memory there is, and how many jobs fit in it.

use std::path::Path;

use crate::Root;

/// Amounts of memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    /// Physical memory. On a Jetson the GPU shares it.
    pub total: u64,
    /// The most that this process may ever use: the total, or a cgroup's limit.
    pub limit: u64,
    /// What a new process can use without swapping or passing a cgroup's limit.
    pub available: u64,
}

/// The names that one version of cgroups gives to its files.
struct Cgroups {
    controller: &'static str,
    mount: &'static str,
    limit: &'static str,
    usage: &'static str,
    reclaimable: &'static str,
}

const CGROUPS: [Cgroups; 2] = [
    Cgroups {
        controller: "",
        mount: "/sys/fs/cgroup",
        limit: "memory.max",
        usage: "memory.current",
        reclaimable: "inactive_file",
    },
    Cgroups {
        controller: "memory",
        mount: "/sys/fs/cgroup/memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        reclaimable: "total_inactive_file",
    },
];

impl Memory {
    /// Reads `/proc/meminfo` and the limits of this process's cgroups.
    pub fn read(root: &Root) -> Option<Self> {
        let meminfo = root.read("/proc/meminfo")?;
        let bytes = |name| Some(number_after(&meminfo, name)?.saturating_mul(1024));
        let total = bytes("MemTotal:")?;
        let free = bytes("MemAvailable:").unwrap_or(total);
        let limits: Vec<_> = CGROUPS.iter().flat_map(|cgroups| cgroups.limits(root)).collect();
        Some(Self {
            total,
            limit: limits.iter().map(|(limit, _)| *limit).fold(total, u64::min),
            available: limits.iter().map(|(_, room)| *room).fold(free, u64::min),
        })
    }

    /// The cores that this process may use.
    pub fn cores() -> usize {
        std::thread::available_parallelism().map_or(1, std::num::NonZero::get)
    }

    /// How many jobs of `bytes_per_job` to run at once; at least one.
    pub fn jobs(memory: Option<Self>, bytes_per_job: u64) -> usize {
        Self::jobs_on(Self::cores(), memory, bytes_per_job)
    }

    /// Like [`Self::jobs`], on this many cores.
    pub fn jobs_on(cores: usize, memory: Option<Self>, bytes_per_job: u64) -> usize {
        let fitting =
            memory.and_then(|memory| usize::try_from(memory.available / bytes_per_job).ok());
        fitting.unwrap_or(cores).min(cores).max(1)
    }
}

impl Cgroups {
    /// The limit of this process's cgroup and of each above it, with the room left under it.
    fn limits(&self, root: &Root) -> Vec<(u64, u64)> {
        let memberships = root.read("/proc/self/cgroup").unwrap_or_default();
        let own = memberships.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            controllers.split(',').any(|name| name == self.controller).then_some(path)
        });
        let groups = Path::new(own.unwrap_or("").trim_start_matches('/')).ancestors();
        groups.filter_map(|group| self.room_in(root, &Path::new(self.mount).join(group))).collect()
    }

    fn room_in(&self, root: &Root, group: &Path) -> Option<(u64, u64)> {
        let number = |name| root.read(group.join(name))?.trim().parse::<u64>().ok();
        let limit = number(self.limit)?;
        let statistics = root.read(group.join("memory.stat")).unwrap_or_default();
        let reclaimable = number_after(&statistics, self.reclaimable).unwrap_or(0);
        Some((
            limit,
            limit.saturating_sub(number(self.usage).unwrap_or(0).saturating_sub(reclaimable)),
        ))
    }
}

fn number_after(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|first| *first == name).and_then(|_| words.next()?.parse().ok())
    })
}
