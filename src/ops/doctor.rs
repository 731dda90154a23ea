//! `gpusetup doctor`: the facts of a machine, and what is wrong with it.

use std::path::PathBuf;

use super::{Context, Event};
use crate::doctor::survey::capture::{self, NamedRoot};
use crate::doctor::{self, Diagnosis, Observations, survey};
use crate::sys::Result;

pub(crate) struct Options {
    pub python: Option<PathBuf>,
    pub root: Option<PathBuf>,
    pub capture: Option<PathBuf>,
}

pub(crate) struct Report {
    pub seen: Observations,
    pub diagnosis: Diagnosis,
    /// Each file that could not be read, with the reason.
    pub unreadable: Vec<(PathBuf, String)>,
}

pub(crate) fn doctor(options: &Options, cx: &Context) -> Result<Report> {
    let (python, profiles) = (options.python.as_deref(), &cx.host.profiles);
    let on_package = |name: &str| cx.tell(Event::Reading(name));
    let named = options.root.as_deref().map(|path| NamedRoot::open(path, profiles)).transpose()?;
    let (root, seen) = match &named {
        Some(NamedRoot { root, machine, .. }) => {
            (root, survey::other_root(root, machine.clone(), profiles, python, &on_package)?)
        }
        None => (&cx.host.root, survey::this_machine(cx.host, python, &on_package)?),
    };
    if let Some(file) = &options.capture {
        capture::write(file, root, &seen.machine, profiles)?;
        cx.note(&format!("Wrote {}", file.display()));
    }
    let unreadable = root.unreadable().into_iter().map(|file| (file.path, file.reason)).collect();
    Ok(Report { diagnosis: doctor::diagnose(&seen, profiles), seen, unreadable })
}
