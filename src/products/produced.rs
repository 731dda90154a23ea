//! Finds the files with code that someone else's build has written, by looking before and after.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gpusetup_fatbin::ContainerHeader;
use gpusetup_toolchain::Host;

use crate::failure::Result;
use crate::files;

/// Version control, and what CMake compiles to learn about its compiler.
const SKIPPED: [&str; 5] =
    [".git", "CMakeScratch", "CMakeTmp", "CompilerIdCUDA", "CMakeDetermineCompilerABI_CUDA.bin"];

/// Changes whenever a file is written or replaced, even by a copy that keeps its time.
type Stamp = (u64, u64, i64, i64);

fn stamp(file: &Metadata) -> Stamp {
    (file.ino(), file.len(), file.ctime(), file.ctime_nsec())
}

/// The places where a command may put its products, as they were before it ran.
pub(crate) struct Places {
    /// They need not exist yet.
    trees: Vec<PathBuf>,
    /// Python's. These are large, and pip makes a package's folder anew, so only their entries count.
    sites: Vec<PathBuf>,
    cache: PathBuf,
    /// Lists what this command made here before.
    record: PathBuf,
    before: BTreeMap<PathBuf, Stamp>,
}

impl Places {
    /// The current folder, `out`, each folder that `command` names, and wherever pip installs.
    pub(crate) fn of(command: &[OsString], out: Option<&Path>, cache: &Path, host: &Host) -> Self {
        let named = command.iter().skip(1).flat_map(|word| {
            // As in `--prefix=DIR`, `DESTDIR=DIR` and `-CDIR`.
            let text = word.to_str();
            let value = text.and_then(|text| Some(text.split_once('=')?.1));
            let joined =
                text.and_then(|text| text.strip_prefix("-C").or_else(|| text.strip_prefix("-B")));
            [PathBuf::from(word)]
                .into_iter()
                .chain([value, joined].into_iter().flatten().map(PathBuf::from))
        });
        let trees = [".".into()].into_iter().chain(out.map(Path::to_owned)).chain(named);
        let programs =
            ["python3".as_ref()].into_iter().chain(command.first().map(OsString::as_os_str));
        let sites = programs.flat_map(|program| host.python_sites(program));
        let identity = format!("{:?} {command:?}", std::env::current_dir().ok());
        let mut places = Self {
            trees: trees.filter(|tree| tree.parent().is_some()).collect(),
            sites: sites.filter_map(|site| host.root.locate(site)).collect(),
            cache: cache.canonicalize().unwrap_or_else(|_| cache.to_owned()),
            record: cache.join("products").join(files::sha256(identity.as_bytes())),
            before: BTreeMap::new(),
        };
        places.before = places.look();
        places
    }

    fn look(&self) -> BTreeMap<PathBuf, Stamp> {
        let (mut found, mut seen) = (BTreeMap::new(), HashSet::new());
        for tree in self.trees.iter().filter_map(|tree| tree.canonicalize().ok()) {
            // A build folder is often a link to a larger disk, or that disk itself.
            let inside = fs::read_dir(&tree)
                .into_iter()
                .flatten()
                .flatten()
                .filter(|_| tree.parent().is_some());
            let inside = inside.filter_map(|entry| entry.path().canonicalize().ok());
            let inside: Vec<_> =
                inside.filter(|dir| dir.is_dir() && !tree.starts_with(dir)).collect();
            [tree].iter().chain(&inside).for_each(|top| self.walk(top, &mut seen, &mut found));
        }
        let sites = self
            .sites
            .iter()
            .filter_map(|site| site.canonicalize().ok())
            .filter(|site| !seen.contains(site));
        let entries = sites.flat_map(|site| fs::read_dir(site).into_iter().flatten().flatten());
        found.extend(
            entries.filter_map(|entry| Some((entry.path(), stamp(&entry.metadata().ok()?)))),
        );
        found
    }

    /// Links are not followed, nor are other file systems entered.
    fn walk(&self, top: &Path, seen: &mut HashSet<PathBuf>, found: &mut BTreeMap<PathBuf, Stamp>) {
        let (mut pending, device) =
            (vec![top.to_owned()], fs::metadata(top).map(|top| top.dev()).ok());
        while let Some(path) = pending.pop() {
            let is_skipped = path == self.cache || SKIPPED.iter().any(|name| path.ends_with(name));
            match fs::symlink_metadata(&path).ok().filter(|_| !is_skipped) {
                Some(file) if file.is_file() => found.extend([(path, stamp(&file))]),
                Some(dir)
                    if dir.is_dir() && Some(dir.dev()) == device && seen.insert(path.clone()) =>
                {
                    pending.extend(
                        fs::read_dir(path)
                            .into_iter()
                            .flatten()
                            .flatten()
                            .map(|entry| entry.path()),
                    );
                }
                _ => {}
            }
        }
    }

    /// The files that can hold device code, and that this run or an earlier one of the command wrote.
    pub(crate) fn written(&self) -> Vec<PathBuf> {
        let (mut files, mut seen) = (BTreeMap::new(), HashSet::new());
        for (path, _) in
            self.look().into_iter().filter(|(path, now)| self.before.get(path) != Some(now))
        {
            self.walk(&path, &mut seen, &mut files);
        }
        let earlier = fs::read(&self.record).unwrap_or_default();
        let earlier = earlier.split(|&byte| byte == 0).map(|path| OsStr::from_bytes(path).into());
        let all: BTreeSet<PathBuf> = files.into_keys().chain(earlier).collect();
        all.into_iter().filter(|path| can_hold_code(path)).collect()
    }

    /// Keeps the list, so that a command which finds them up to date is judged by them again.
    pub(crate) fn remember<'a>(&self, products: impl Iterator<Item = &'a Path>) -> Result<()> {
        let paths = products.filter_map(|path| std::path::absolute(path).ok());
        let paths: Vec<_> = paths.map(|path| path.into_os_string().into_vec()).collect();
        files::update(&self.record, &paths.join(&0))
    }
}

fn can_hold_code(path: &Path) -> bool {
    let magic = files::magic(path);
    let has_magic = magic == *b"\x7fELF" || magic == ContainerHeader::SIGNATURE[..4];
    let is_named_so =
        ["a", "whl", "ptx"].iter().any(|ending| path.extension() == Some(ending.as_ref()));
    // A thin archive only names objects, which are found by themselves.
    has_magic || (is_named_so && ![[0; 4], *b"!<th"].contains(&magic))
}
