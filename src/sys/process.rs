//! Runs one child process to its end, to its time limit, or to Ctrl-C.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use super::interrupt;
use super::tree::Tree;
use super::watchdog::Watchdog;
use crate::sys::{Invocation, OnPath, Result};

const TICK: Duration = Duration::from_millis(5);
/// How long to wait for more output once the child has ended. A daemon may keep the pipe open.
pub(super) const LAST_OUTPUT: Duration = Duration::from_millis(200);
const MAX_LINE: u64 = 1 << 16;

/// How a child ended.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
}

impl Ending {
    pub(crate) fn succeeded(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(f, "ended with {status}"),
            Self::TimedOut(limit) => write!(f, "was stopped after its time limit of {limit:?}"),
        }
    }
}

/// Runs a child and hands over each line that it prints on either stream. After a success, what it
/// left running stays: a build may start a compiler's cache server.
pub(crate) fn capture(
    invocation: &Invocation,
    limit: Option<Duration>,
    mut on_line: impl FnMut(&str),
) -> Result<Ending> {
    let mut command = invocation.command();
    let lines = pipe_output(&mut command).on_path("run", invocation.program())?;
    let mut running = Running::start(command, invocation, limit)?;
    let ending = running.pump(&lines, |line| on_line(&line));
    let ended = Instant::now();
    while let Ok(line) = lines.recv_timeout(LAST_OUTPUT)
        && ended.elapsed() < 10 * LAST_OUTPUT
    {
        on_line(&line);
    }
    ending
}

/// Runs a child on our own streams, but for `stdout`, and calls `watch` with its processes every
/// few milliseconds. Nothing that it started outlives the call.
pub(crate) fn supervise(
    invocation: &Invocation,
    limit: Duration,
    stdout: Stdio,
    mut watch: impl FnMut(&[i32]),
) -> Result<Ending> {
    let mut command = invocation.command();
    command.stdout(stdout);
    let mut running = Running::start(command, invocation, Some(limit))?;

    let ending = running.wait(|tree| {
        watch(&tree.members());
        thread::sleep(TICK);
    });
    running.end();
    ending
}

pub(super) struct Running<'a> {
    invocation: &'a Invocation,
    child: Child,
    tree: Tree,
    limit: Option<Duration>,
    _signals: interrupt::Deferred,
    _watchdog: Watchdog,
}

impl<'a> Running<'a> {
    /// Takes the command, which holds our end of any pipe until it is dropped.
    pub(super) fn start(
        mut command: Command,
        invocation: &'a Invocation,
        limit: Option<Duration>,
    ) -> Result<Self> {
        let signals = interrupt::defer();
        interrupt::check()?;
        let mut watchdog = Watchdog::start(&mut command);
        let tree = Tree::begin();
        let child = command.spawn().on_path("run", invocation.program())?;
        watchdog.watch(&child);
        Ok(Self { invocation, child, tree, limit, _signals: signals, _watchdog: watchdog })
    }

    /// Hands over its output until it ends. Unless it succeeds, all that it started is ended too.
    pub(super) fn pump<T>(
        &mut self,
        output: &Receiver<T>,
        mut take: impl FnMut(T),
    ) -> Result<Ending> {
        let ending = self.wait(|_| match output.recv_timeout(TICK) {
            Ok(part) => take(part),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => thread::sleep(TICK),
        });
        if !ending.as_ref().is_ok_and(|ending| ending.succeeded()) {
            self.end();
        }
        ending
    }

    fn wait(&mut self, mut pause: impl FnMut(&mut Tree)) -> Result<Ending> {
        let start = Instant::now();
        loop {
            let status = self.child.try_wait().on_path("wait for", self.invocation.program())?;
            interrupt::check()?;
            match (status, self.limit) {
                (Some(status), _) => return Ok(Ending::Exited(status)),
                (None, Some(limit)) if start.elapsed() > limit => {
                    return Ok(Ending::TimedOut(limit));
                }
                (None, _) => pause(&mut self.tree),
            }
        }
    }

    fn end(&mut self) {
        self.tree.end();
        // Without /proc the tree is empty. An error means that the child has ended.
        self.child.kill().and_then(|()| self.child.try_wait()).ok();
    }
}

fn pipe_output(command: &mut Command) -> io::Result<Receiver<String>> {
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let (sender, receiver) = mpsc::sync_channel(1024);
    thread::Builder::new().spawn(move || {
        let (mut reader, mut line) = (BufReader::new(reader), Vec::new());
        while reader.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).is_ok_and(|size| size > 0)
            && sender.send(String::from_utf8_lossy(&line).trim_end().to_owned()).is_ok()
        {
            line.clear();
        }
    })?;
    Ok(receiver)
}
