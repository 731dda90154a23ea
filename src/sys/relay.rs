//! Runs the user's own command, with its input and output passing through as they are.

use std::io::{self, ErrorKind, PipeWriter, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use super::Log;
use super::process::{Ending, LAST_OUTPUT, Running};
use crate::sys::{Invocation, OnPath, Result};

const CHUNK: usize = 64 << 10;
const WAITING_CHUNKS: usize = 64;

/// One of our own streams.
#[derive(Default)]
struct Stream {
    is_stdout: bool,
    /// Once its reader has gone, the command's pipe is closed too, as it would be without gpusetup.
    is_closed: AtomicBool,
}

type Chunk = (Arc<Stream>, Vec<u8>);

/// The log gets a copy of both streams. With `keep_stdout_free`, both go to our stderr.
pub(crate) fn run(
    invocation: &Invocation,
    log: &mut Log,
    keep_stdout_free: bool,
) -> Result<Ending> {
    let (mut command, (sender, chunks)) =
        (invocation.command(), mpsc::sync_channel(WAITING_CHUNKS));
    let pipes = pipe(false, sender.clone()).and_then(|stderr| {
        // Two pipes would change the order of lines that end up in one place.
        let is_shared = keep_stdout_free || have_one_destination();
        Ok((if is_shared { stderr.try_clone()? } else { pipe(true, sender.clone())? }, stderr))
    });
    drop(sender);
    let (stdout, stderr) = pipes.on_path("run", invocation.program())?;
    command.stdout(stdout).stderr(stderr);

    log.begin_command(&invocation.to_string());
    // The log takes whole lines, since a secret may arrive in two parts.
    let mut unfinished = [Vec::new(), Vec::new()];
    let mut pass_on = |(stream, bytes): Chunk| {
        let line = &mut unfinished[usize::from(stream.is_stdout)];
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            line.extend(part);
            if line.ends_with(b"\n") || line.len() > CHUNK {
                record(line, log);
            }
        }
        let written = if stream.is_stdout {
            io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush())
        } else {
            io::stderr().write_all(&bytes)
        };
        // After any other error, such as a lost terminal, the build matters more.
        if written.is_err_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            stream.is_closed.store(true, Ordering::Relaxed);
        }
    };
    let mut running = Running::start(command, invocation, None)?;
    let ending = running.pump(&chunks, &mut pass_on);
    // What is on its way fits in this many. A daemon that it started may print for ever.
    std::iter::from_fn(|| chunks.recv_timeout(LAST_OUTPUT).ok())
        .take(2 * WAITING_CHUNKS)
        .for_each(pass_on);
    unfinished.iter_mut().filter(|line| !line.is_empty()).for_each(|line| record(line, log));
    ending
}

fn record(line: &mut Vec<u8>, log: &mut Log) {
    log.record(String::from_utf8_lossy(line).trim_end_matches('\n'));
    line.clear();
}

fn have_one_destination() -> bool {
    let files = [rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())];
    matches!(files, [Ok(out), Ok(err)] if (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino))
}

fn pipe(is_stdout: bool, sender: SyncSender<Chunk>) -> io::Result<PipeWriter> {
    let ((mut reader, writer), stream) =
        (io::pipe()?, Arc::new(Stream { is_stdout, ..Stream::default() }));
    thread::Builder::new().spawn(move || {
        let mut buffer = vec![0; CHUNK];
        while !stream.is_closed.load(Ordering::Relaxed)
            && let Ok(size @ 1..) = reader.read(&mut buffer)
            && sender.send((Arc::clone(&stream), buffer[..size].to_vec())).is_ok()
        {}
    })?;
    Ok(writer)
}
