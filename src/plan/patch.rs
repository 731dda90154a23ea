//! Patches for the source of a library: those in `patches/`, and the user's.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::Step;
use crate::sys::{Invocation, OnPath, Result, files};

/// Each file of `patches/`, by its path there. `build.rs` lists them in order of name.
const BUILT_IN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/patches.rs"));
const MAX_SIZE: u64 = 16 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Patch {
    pub name: String,
    pub text: String,
}

impl Patch {
    pub(crate) fn built_in(library: &str, version: impl Display) -> Vec<Self> {
        Self::among(BUILT_IN, &format!("{library}/{version}/"))
    }

    /// The releases of a library that have patches.
    pub(crate) fn versions(library: &str) -> Vec<&'static str> {
        let version = |(path, _): &(&'static str, _)| {
            path.strip_prefix(library)?.strip_prefix('/')?.split('/').next()
        };
        let mut versions: Vec<_> = BUILT_IN.iter().filter_map(version).collect();
        versions.dedup();
        versions
    }

    /// The steps that apply `patches` to the folder `source`, by way of files in `work`.
    pub(crate) fn apply_all(patches: &[Self], source: &Path, work: &Path) -> Vec<Step<'static>> {
        let steps = patches.iter().enumerate().flat_map(|(index, patch)| {
            let path = work.join(format!("{index}-{}", patch.name));
            let apply =
                Invocation::new("patch").args(["--strip=1", "--force", "--fuzz=0", "--directory"]);
            let apply = Step::run(apply.arg(source).arg("--input").arg(&path));
            let (description, text) = (format!("Write {}", path.display()), patch.text.clone());
            [Step::own(description, move || files::replace(&path, text.as_bytes())), apply]
        });
        steps.collect()
    }

    fn among(files: &[(&str, &[u8])], folder: &str) -> Vec<Self> {
        let patch = |(path, text): &(&str, &[u8])| {
            let name = path.strip_prefix(folder)?.to_owned();
            Some(Self { name, text: String::from_utf8_lossy(text).into_owned() })
        };
        files.iter().filter_map(patch).collect()
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        let read = || {
            let mut bytes = Vec::new();
            File::open(path)?.take(MAX_SIZE + 1).read_to_end(&mut bytes)?;
            if bytes.len() as u64 > MAX_SIZE {
                return Err(io::Error::other("a patch holds at most 16 MiB"));
            }
            let text = str::from_utf8(&bytes).ok().filter(|text| text.contains("\n@@ "));
            let text = text.map(|text| text.trim_start_matches('\u{feff}').to_owned());
            text.ok_or_else(|| {
                io::Error::other("it is no unified diff in UTF-8; make one with `git diff`")
            })
        };
        let mut text = read().on_path("use the patch", path)?;
        // Editors and browsers drop the last line's end, and `patch` then calls that line malformed.
        if !text.ends_with('\n') {
            text += if text.contains("\r\n@@ ") { "\r\n" } else { "\n" };
        }
        Ok(Self { name: files::file_name(path), text })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_gets_the_patches_of_its_own_folder() {
        let files: [(&str, &[u8]); 3] =
            [("README.md", b""), ("cupy/9.6.0/a.patch", b"x"), ("cupy/9.6.01/b.patch", b"")];
        let found = Patch::among(&files, "cupy/9.6.0/");
        assert_eq!(
            found.iter().map(|patch| (&*patch.name, &*patch.text)).collect::<Vec<_>>(),
            [("a.patch", "x")]
        );
    }
}
