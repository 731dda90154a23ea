//! Ends a child's processes when gpusetup itself is killed, as it is when a board runs out of memory.
//!
//! A shell waits on a pipe from gpusetup. If the pipe closes before it is told that all is well, it
//! starts gpusetup again to end them. They are known by a variable, which each hands on to its own
//! children.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::SystemTime;

use crate::sys::Invocation;

const SCRIPT: &str = r#"read -r child; read -r _ || exec "$@" $child"#;

pub(super) struct Watchdog {
    /// None where there is no shell.
    shell: Option<Child>,
}

impl Watchdog {
    /// Marks `command`, which is about to be started.
    pub(super) fn start(command: &mut Command) -> Self {
        // The name differs, not the value, so that a gpusetup inside another keeps both marks.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let mark = format!("GPUSETUP_RUN_{}_{now}", std::process::id());
        command.env(&mark, "1");
        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "gpusetup-watchdog"])
            .args(Invocation::internal("reap").arg(mark).words())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // A signal to gpusetup's whole group must leave it alive.
            .process_group(0)
            .spawn();
        Self { shell: shell.ok() }
    }

    /// Names the child too, which may clear its variables.
    pub(super) fn watch(&mut self, child: &Child) {
        self.tell(&format!("{}\n", child.id()));
    }

    fn tell(&mut self, text: &str) {
        if let Some(pipe) = self.shell.as_mut().and_then(|shell| shell.stdin.as_mut()) {
            // If the shell has been killed, there is nobody to tell.
            pipe.write_all(text.as_bytes()).ok();
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.tell("\n\n");
        self.shell.as_mut().map(Child::wait);
    }
}
