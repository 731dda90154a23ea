//! The source of gpusetup-array, which `build.rs` packs into this program.

use std::fs;
use std::path::Path;

use crate::sys::failure::{OnPath, Result};
use crate::sys::files;

/// Where it is unpacked, in the cache.
pub(crate) const PLACE: &str = "array/crate";
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/array_source.rs"));

/// The path of each file in the crate's folder.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(name, _)| *name)
}

/// Makes `dir`, a folder of gpusetup's own, hold just the source. A file that is right already
/// keeps its time, so that cargo has nothing to redo.
pub(crate) fn unpack(dir: &Path) -> Result<()> {
    for path in files::all_under(dir) {
        if !names().any(|name| dir.join(name) == path) {
            fs::remove_file(&path).on_path("remove", &path)?;
        }
    }
    FILES.iter().try_for_each(|(name, content)| files::update(&dir.join(name), content))
}
