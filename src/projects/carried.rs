//! The source of the array crate and of its Python package, which `build.rs` packs into this program.

use std::fs;
use std::path::Path;

use crate::sys::{OnPath, Result, files};

/// A path in the carried workspace, and what it holds.
pub(crate) type File = (&'static str, &'static [u8]);

/// The array crate, as a workspace with the crates under it.
pub(crate) const CRATE: &[File] = include!(concat!(env!("OUT_DIR"), "/array_source.rs"));
/// One more member of that workspace, in [`PYTHON_DIR`].
const PYTHON: &[File] = include!(concat!(env!("OUT_DIR"), "/array_python_source.rs"));
pub(crate) const PYTHON_DIR: &str = "support/gpusetup-array-python";

pub(crate) fn with_python() -> Vec<File> {
    [CRATE, PYTHON].concat()
}

/// Makes `dir`, a folder of gpusetup's own, hold just this source. A file that is right already
/// keeps its time, so that cargo has nothing to redo.
pub(crate) fn unpack(source: &[File], dir: &Path) -> Result<()> {
    for path in files::all_under(dir) {
        if !source.iter().any(|(name, _)| dir.join(name) == path) {
            fs::remove_file(&path).on_path("remove", &path)?;
        }
    }
    source.iter().try_for_each(|(name, content)| files::update(&dir.join(name), content))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_list_of_files_stays_true_when_the_checkout_is_moved() {
        let list = include_str!(concat!(env!("OUT_DIR"), "/array_source.rs"));
        assert!(!list.contains(env!("CARGO_MANIFEST_DIR")) && !list.contains(env!("OUT_DIR")));
    }
}
