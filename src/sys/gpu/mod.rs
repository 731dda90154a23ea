//! Asks the driver questions from a child process with a time limit, since it may hang or crash.

pub(crate) mod contact;
pub(crate) mod probe;

use std::ffi::OsString;
use std::time::Duration;

use gpusetup_machine::Machine;
use gpusetup_toolchain::Host;

use self::probe::{Answer, Depth};
use crate::sys::{Invocation, Result, process};

/// A server with many GPUs can take ten seconds to start its driver.
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(20);

/// What the driver says. A child that hangs or crashes gives an answer with that as its error.
pub(crate) fn ask(
    depth: Depth,
    env: Vec<(&'static str, OsString)>,
    limit: Duration,
) -> Result<Answer> {
    let invocation = Invocation::internal("probe").arg(depth.name()).envs(env);
    let (mut answer, mut noise) = (None, Vec::new());
    let ending =
        process::capture(&invocation, Some(limit), |line| match serde_json::from_str(line) {
            Ok(parsed) => answer = Some(parsed),
            // A Jetson's driver prints the real reason, such as a missing permission.
            Err(_) => noise.extend((noise.len() < 4 && !line.is_empty()).then(|| line.to_owned())),
        })?;
    let mut answer = answer.unwrap_or_else(|| Answer {
        has_driver: true,
        error: Some(format!("the CUDA driver gave no answer: the process that asked it {ending}")),
        ..Answer::default()
    });
    if let Some(error) = answer.error.as_mut().filter(|_| !noise.is_empty()) {
        *error = format!("{error}; it printed: {}", noise.join(" "));
    }
    Ok(answer)
}

/// The facts of this machine, from its files and its driver, with the driver's answer.
pub(crate) fn this_machine(host: &Host, depth: Depth) -> Result<(Machine, Answer)> {
    let mut machine = Machine::read(&host.root, &host.profiles);
    let answer = ask(depth, Vec::new(), TIME_LIMIT)?;
    if let Some(cuda) = answer.cuda {
        machine.learn_from_driver(cuda, answer.gpu.clone().map(|gpu| (gpu.name, gpu.sm)));
    }
    Ok((machine, answer))
}
