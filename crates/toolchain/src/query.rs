//! Asks a program a short question, such as its version.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// Enough for a cold start from an SD card.
const TIME_LIMIT: Duration = Duration::from_secs(20);
const MAX_ANSWER: u64 = 1 << 16;

/// What the program prints; `None` if it cannot run, prints nothing or takes too long.
pub fn ask(program: &Path, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let stdout = child.stdout.take()?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut text = String::new();
        sender.send(stdout.take(MAX_ANSWER).read_to_string(&mut text).map(|_| text))
    });
    let answer = receiver.recv_timeout(TIME_LIMIT);
    // Both fail only if the child is gone already.
    child.kill().and_then(|()| child.wait()).ok();
    answer.ok()?.ok().filter(|text| !text.trim().is_empty())
}
