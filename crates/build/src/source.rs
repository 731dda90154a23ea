//! A kernel file together with the headers of the user's that it includes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

#[derive(Debug)]
pub(crate) struct Source {
    pub path: PathBuf,
    /// The name of its static.
    pub name: String,
    /// The file and its headers, in the order in which they are first included.
    pub contents: Vec<(PathBuf, Vec<u8>)>,
    /// False if it may use a header of the user's that only the compiler can find.
    pub is_complete: bool,
}

impl Source {
    /// Follows every `#include`, whether or not its `#if` holds: too many only costs a rebuild.
    pub(crate) fn read(path: &Path, include_dirs: &[PathBuf]) -> Result<Self, Error> {
        let mut source = Self {
            path: path.to_owned(),
            name: static_name(path),
            contents: Vec::new(),
            is_complete: true,
        };
        let mut pending = vec![path.to_owned()];
        while let Some(file) = pending.pop() {
            let unreadable = |error| Error::io("read", &file, &error);
            let real = file.canonicalize().map_err(unreadable)?;
            if source.contents.iter().any(|(seen, _)| *seen == real) {
                continue;
            }
            let content = fs::read(&file).map_err(unreadable)?;
            let dirs = file.parent().into_iter().chain(path.parent());
            let dirs: Vec<_> = dirs.chain(include_dirs.iter().map(PathBuf::as_path)).collect();
            for operand in String::from_utf8_lossy(&content).lines().filter_map(include_operand) {
                let name =
                    operand.strip_prefix(['"', '<']).and_then(|rest| rest.split(['"', '>']).next());
                let found: Vec<_> = name
                    .iter()
                    .flat_map(|name| dirs.iter().map(move |dir| dir.join(name)))
                    .filter(|path| path.is_file())
                    .collect();
                source.is_complete &= !found.is_empty() || operand.starts_with('<');
                pending.extend(found);
            }
            source.contents.push((real, content));
        }
        Ok(source)
    }

    pub(crate) fn text(&self) -> &[u8] {
        &self.contents[0].1
    }

    /// Refuses two files whose statics would have one name.
    pub(crate) fn check_names(sources: &[Self]) -> Result<(), Error> {
        let mut paths = BTreeMap::new();
        for Self { name, path, .. } in sources {
            if let Some(other) = paths.insert(name, path) {
                let (other, path) = (other.display(), path.display());
                let cause = format!("{other} and {path} would both be embedded as {name}");
                return Err(Error::new(cause).hint("rename one of them"));
            }
        }
        Ok(())
    }
}

fn include_operand(line: &str) -> Option<&str> {
    let line = line.trim_start_matches('\u{feff}').trim_start();
    Some(line.strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start())
}

fn static_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_ascii_uppercase();
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name
    } else {
        format!("KERNEL_{name}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_file_name_gives_an_identifier() {
        let name = |path: &str| static_name(Path::new(path));
        assert_eq!(name("kernels/warp-image.cu"), "WARP_IMAGE");
        assert_eq!(name("2d \"blur\".cu"), "KERNEL_2D__BLUR_");
    }

    #[test]
    fn headers_are_followed_through_folders_and_cycles() {
        let dir = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(dir.path().join(name), text).unwrap();
        fs::create_dir(dir.path().join("shared")).unwrap();
        write("main.cu", "#include <cuda.h>\n  # include \"near.cuh\" // why\n");
        write("near.cuh", "#include <far.cuh>\n");
        write("shared/far.cuh", "#include \"../near.cuh\"\n");
        let read =
            || Source::read(&dir.path().join("main.cu"), &[dir.path().join("shared")]).unwrap();

        let source = read();
        let names: Vec<_> =
            source.contents.iter().map(|(path, _)| path.file_name().unwrap()).collect();
        assert_eq!(names, ["main.cu", "near.cuh", "far.cuh"]);
        assert!(source.is_complete);

        for unseen in ["#include CHOSEN_BY_MACRO\n", "#include \"elsewhere.cuh\"\n"] {
            write("near.cuh", unseen);
            assert!(!read().is_complete);
        }
    }
}
