//! All that a command will do, decided before it does any of it.

use std::path::PathBuf;

use super::Task;
use crate::sys::invocation::Invocation;

#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub stages: Vec<Stage>,
}

/// Steps that a user thinks of as one.
#[derive(Debug)]
pub(crate) struct Stage {
    /// Such as `Fetching NVRTC 11.8`.
    pub title: String,
    /// What the user should know before it runs.
    pub notice: Option<String>,
    /// The stage is not needed if this exists.
    pub makes: Option<PathBuf>,
    pub steps: Vec<Step>,
    /// What puts things back if a step fails or is interrupted.
    pub undo: Option<Task>,
}

impl Stage {
    pub(crate) fn new(title: impl Into<String>, steps: impl IntoIterator<Item = Step>) -> Self {
        let steps = steps.into_iter().collect();
        Self { title: title.into(), notice: None, makes: None, steps, undo: None }
    }
}

#[derive(Debug)]
pub(crate) enum Step {
    Run(Invocation),
    MakeDir(PathBuf),
    RemoveDir(PathBuf),
    Write { path: PathBuf, lines: Vec<String> },
    Rename { from: PathBuf, to: PathBuf },
    UnpackArraySource(PathBuf),
    Own(Task),
}

impl Step {
    /// A command that does the same.
    pub(crate) fn invocation(&self) -> Invocation {
        match self {
            Self::Run(invocation) => invocation.clone(),
            Self::MakeDir(dir) => Invocation::new("mkdir").arg("-p").arg(dir),
            Self::RemoveDir(dir) => Invocation::new("rm").arg("-rf").arg(dir),
            Self::Write { path, lines } => Invocation::new("sh")
                .args(["-c", r#"printf "%s\n" "$@" > "$0""#])
                .arg(path)
                .args(lines),
            Self::Rename { from, to } => Invocation::new("mv").arg(from).arg(to),
            Self::UnpackArraySource(dir) => Invocation::internal("unpack").arg(dir),
            Self::Own(task) => task.invocation(),
        }
    }
}
