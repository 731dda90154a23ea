//! The programs and libraries that cargo says it has built.

use std::path::PathBuf;

use serde::Deserialize;

/// The kinds of library that other languages use. Rust's own are only parts of something else.
const FINISHED: [&str; 2] = ["cdylib", "staticlib"];

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Artifact {
    pub path: PathBuf,
    pub is_program: bool,
}

/// A `compiler-artifact` message. No other has all these fields.
#[derive(Deserialize)]
struct Message {
    package_id: String,
    target: Target,
    filenames: Vec<PathBuf>,
    executable: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Target {
    crate_types: Vec<String>,
}

/// Those of the user's own packages, from cargo's JSON messages.
pub(crate) fn artifacts(lines: &[String]) -> Vec<Artifact> {
    let messages = lines.iter().filter_map(|line| serde_json::from_str::<Message>(line).ok());
    let mut artifacts = Vec::new();
    for message in messages.filter(|message| message.package_id.contains("path+file:")) {
        artifacts.extend(message.executable.map(|path| Artifact { path, is_program: true }));
        if message.target.crate_types.iter().any(|kind| FINISHED.contains(&kind.as_str())) {
            let is_finished =
                |path: &PathBuf| path.extension().is_some_and(|end| end == "so" || end == "a");
            let libraries = message.filenames.into_iter().filter(is_finished);
            artifacts.extend(libraries.map(|path| Artifact { path, is_program: false }));
        }
    }
    artifacts.sort();
    artifacts.dedup();
    artifacts
}
