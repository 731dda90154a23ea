//! The programs and libraries that cargo says it has built.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cargo_metadata::{Artifact, CrateType};

/// The kinds of library that other languages use. Rust's own are only parts of something else.
const FINISHED: [CrateType; 2] = [CrateType::CDyLib, CrateType::StaticLib];

/// Those of the user's own packages, from cargo's JSON messages.
pub(crate) fn artifacts(lines: &[String]) -> Vec<PathBuf> {
    let built = lines.iter().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    let mut paths = BTreeSet::new();
    for artifact in built.filter(|artifact| artifact.package_id.repr.contains("path+file:")) {
        paths.extend(artifact.executable);
        if artifact.target.crate_types.iter().any(|kind| FINISHED.contains(kind)) {
            let files = artifact.filenames.into_iter();
            paths.extend(files.filter(|path| matches!(path.extension(), Some("so" | "a"))));
        }
    }
    paths.into_iter().map(PathBuf::from).collect()
}
