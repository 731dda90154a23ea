//! Is there enough memory and disk to build?

use super::Exam;
use crate::doctor::Severity::Warning;
use crate::sys::words::size;

/// One of CuPy's files takes 2.2 GB to compile, and the system needs some too.
const MEMORY: u64 = 3 << 30;
const DISK: u64 = 3 << 30;

pub(super) fn check(exam: &mut Exam) {
    let system = &exam.seen.system;
    match exam.machine.memory {
        None => exam.skip("memory", "/proc/meminfo cannot be read"),
        Some(memory) if memory.limit.saturating_add(system.disk_swap) < MEMORY => {
            let (limit, swap, zram) =
                (size(memory.limit), size(system.disk_swap), size(system.zram));
            let message =
                "There is too little memory to compile a large CUDA library such as CuPy.";
            let evidence = format!(
                "{limit} of memory, {swap} of swap on disk, and {zram} of zram, which is no extra memory"
            );
            exam.report(("build-oom.little-memory", Warning), message, evidence, &[]);
        }
        Some(_) => {}
    }
    match exam.need("free disk", &exam.seen.live).map(|live| &live.free_disk) {
        Some(Some((dir, free))) if *free < DISK => {
            let evidence = format!("{} free in {}", size(*free), dir.display());
            exam.report(
                ("build-disk.full", Warning),
                "There is too little disk space for a build from source.",
                evidence,
                &[],
            );
        }
        Some(None) => exam.skip("free disk", "its size cannot be read"),
        _ => {}
    }
}
