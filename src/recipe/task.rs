//! The steps of a plan that no other program can do.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::products::Manifest;
use crate::products::wheels::Expectation;
use crate::projects::wrapper::Wrapper;
use crate::python::{Library, snapshot};
use crate::sys::invocation::Invocation;

/// Each holds all that it needs, so that it does the same from a printed plan.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Task {
    /// Writes a patch as it is. [`super::Step::Write`] would take its line ends for its own.
    WritePatch {
        path: PathBuf,
        text: String,
    },
    /// Fails unless the wheel is whole, and native for every target.
    InspectWheel(Expectation),
    /// Completes the manifest from the wheels in `dir`, and writes it there.
    WriteManifest {
        dir: PathBuf,
        manifest: Box<Manifest>,
        optional_modules: Vec<String>,
    },
    /// Copies a folder of wheels, with its manifest, into the user's folder.
    Publish {
        from: PathBuf,
        to: PathBuf,
    },
    TakeSnapshot {
        site: PathBuf,
        scope: snapshot::Scope,
    },
    RestoreSnapshot {
        site: PathBuf,
    },
    DiscardSnapshot {
        site: PathBuf,
    },
    /// Writes the Dockerfile and the files beside it.
    UnpackDockerFiles {
        dir: PathBuf,
    },
    /// Makes the toolkit whose nvcc is the wrapper.
    LayOutWrapper(Wrapper),
    /// Writes the source of the program that `build candle` builds.
    UnpackCandleProgram {
        dir: PathBuf,
    },
    /// Runs the library's checks on the GPU.
    Verify {
        python: PathBuf,
        library: Library,
        env: Vec<(String, String)>,
        limit: Duration,
    },
}

impl Task {
    pub(crate) fn invocation(&self) -> Invocation {
        // It fails only on a path that is not UTF-8, which no printed command can hold.
        Invocation::internal("task").arg(serde_json::to_string(self).unwrap_or_default())
    }
}
