//! Recipes: what is known of the machine and the target goes in, and a [`Plan`] comes out.

pub(crate) mod array;
mod fetch;

use std::path::PathBuf;

use crate::invocation::Invocation;

/// All that a command will do, decided before it does any of it.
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
}

#[derive(Debug)]
pub(crate) enum Step {
    Run(Invocation),
    MakeDir(PathBuf),
    RemoveDir(PathBuf),
    Write { path: PathBuf, lines: Vec<String> },
    Rename { from: PathBuf, to: PathBuf },
    UnpackArraySource(PathBuf),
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
        }
    }
}
