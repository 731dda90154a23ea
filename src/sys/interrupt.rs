//! Holds back Ctrl-C while there are children to end or files to finish.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

use crate::sys::{Failure, Result, Status};

struct Flags {
    /// The signal that came, or zero.
    received: Arc<AtomicUsize>,
    /// Whether a signal ends the process at once, as it would with no handler.
    is_fatal: Arc<AtomicBool>,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let flags = Flags { received: Arc::default(), is_fatal: Arc::new(true.into()) };
    // Under nohup, a lost connection must not end a long build.
    let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up) {
        // Without the handlers the signal keeps its default action.
        flag::register_conditional_default(signal, Arc::clone(&flags.is_fatal))
            .and_then(|_| {
                flag::register_usize(
                    signal,
                    Arc::clone(&flags.received),
                    signal.unsigned_abs() as usize,
                )
            })
            .ok();
    }
    flags
});

fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// While one is alive, a signal only makes [`check`] fail.
pub(crate) struct Deferred {
    was_fatal: bool,
}

pub(crate) fn defer() -> Deferred {
    Deferred { was_fatal: FLAGS.is_fatal.swap(false, Ordering::SeqCst) }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        FLAGS.is_fatal.store(self.was_fatal, Ordering::SeqCst);
    }
}

/// Fails once a signal has come.
pub(crate) fn check() -> Result<()> {
    match i32::try_from(FLAGS.received.load(Ordering::SeqCst)) {
        Ok(signal @ 1..) => {
            Err(Failure { status: Status::of_signal(signal), ..Failure::cannot("interrupted") })
        }
        _ => Ok(()),
    }
}
