//! Finds the files with code that someone else's build has written or found up to date.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gpusetup_fatbin::ContainerHeader;
use gpusetup_toolchain::Host;
use tempfile::NamedTempFile;

use super::Manifest;
use super::makefiles::{self, Makefiles};
use crate::projects::wrapper;
use crate::sys::{OnPath, Result, files};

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
    command: Vec<OsString>,
    /// Where the wrapper lists what nvcc writes.
    pub outputs: NamedTempFile,
    /// By the clock of the file system, which lags behind the real one.
    start: (i64, i64),
}

/// The files that can hold device code.
pub(crate) struct Produced {
    /// By this run or an earlier one of the same command.
    pub written: BTreeSet<PathBuf>,
    /// Those that the command has found up to date.
    pub kept: BTreeSet<PathBuf>,
}

impl Places {
    /// The current folder, `out`, each folder that `command` names, and wherever pip installs.
    pub(crate) fn of(
        command: &[OsString],
        out: Option<&Path>,
        cache: &Path,
        host: &Host,
    ) -> Result<Self> {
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
        let outputs = NamedTempFile::new().on_path("create a file in", &std::env::temp_dir())?;
        let made = outputs.as_file().metadata().on_path("read", outputs.path())?;
        let mut places = Self {
            trees: trees.filter(|tree| tree.parent().is_some()).collect(),
            sites: sites.filter_map(|site| host.root.locate(site)).collect(),
            cache: cache.canonicalize().unwrap_or_else(|_| cache.to_owned()),
            record: cache.join("products").join(files::sha256(identity.as_bytes())),
            before: BTreeMap::new(),
            command: command.to_vec(),
            outputs,
            start: (made.ctime(), made.ctime_nsec()),
        };
        places.before = places.look();
        Ok(places)
    }

    fn look(&self) -> BTreeMap<PathBuf, Stamp> {
        let (mut found, mut seen) = (BTreeMap::new(), HashSet::new());
        for tree in self.trees.iter().filter_map(|tree| tree.canonicalize().ok()) {
            // A build folder is often a link to a larger disk, or that disk itself.
            let inside = files::entries(&tree).filter(|_| tree.parent().is_some());
            let inside = inside.filter_map(|entry| entry.canonicalize().ok());
            let inside: Vec<_> =
                inside.filter(|dir| dir.is_dir() && !tree.starts_with(dir)).collect();
            [tree].iter().chain(&inside).for_each(|top| self.walk(top, &mut seen, &mut found));
        }
        let sites = self
            .sites
            .iter()
            .filter_map(|site| site.canonicalize().ok())
            .filter(|site| !seen.contains(site));
        let stamped = |path: PathBuf| path.symlink_metadata().ok().map(|file| (path, stamp(&file)));
        found.extend(sites.flat_map(files::entries).filter_map(stamped));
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
                    pending.extend(files::entries(path));
                }
                _ => {}
            }
        }
    }

    /// What the command has made, now that it has ended and printed `output`.
    pub(crate) fn produced(&self, output: &str) -> Produced {
        let (changed, same): (Vec<_>, Vec<_>) =
            self.look().into_iter().partition(|(path, now)| self.before.get(path) != Some(now));
        let (mut files, mut seen) = (BTreeMap::new(), HashSet::new());
        for (path, _) in &changed {
            self.walk(path, &mut seen, &mut files);
        }
        let dirs: Vec<_> = self.trees.iter().filter_map(|tree| tree.canonicalize().ok()).collect();
        let makefiles = Makefiles::of(&self.command, output, &dirs);
        let (new_outside, old_outside): (Vec<_>, Vec<_>) =
            self.outside(output, makefiles.as_ref(), &dirs).partition(|path| self.is_new(path));
        let noted = [self.outputs.path(), &self.record].into_iter().flat_map(listed_in);
        let written = files.into_keys().chain(new_outside).chain(noted);
        let written: BTreeSet<_> = written.filter(|path| can_hold_code(path)).collect();

        let only_cleans = wrapper::is_cleaning(self.command.last());
        let Some(makefiles) = makefiles.filter(|_| !only_cleans) else {
            return Produced { written, kept: BTreeSet::new() };
        };
        let kernels = self.before.keys().filter(|path| path.extension() == Some("cu".as_ref()));
        let sources = kernels.filter_map(|path| path.file_stem()).collect();
        let is_left =
            |path: &PathBuf| !written.contains(path) && can_hold_code(path) && !is_a_copy(path);
        let inside = same.into_iter().map(|(path, _)| path);
        let (made, others): (Vec<_>, Vec<_>) =
            inside.chain(old_outside).partition(|path| makefiles.make(path, &sources));
        let mut kept: BTreeSet<_> = made.into_iter().filter(is_left).collect();
        // Rules may make up any name. With nothing else to go by, all that is in the folder counts.
        if kept.is_empty() && written.is_empty() {
            let is_inside = |path: &PathBuf| dirs.iter().any(|dir| is_built_in(path, dir));
            kept.extend(others.into_iter().filter(is_inside).filter(is_left));
        }
        Produced { written, kept }
    }

    /// The files at the places beyond `dirs` that the build names, and near the top of such folders.
    fn outside(
        &self,
        output: &str,
        makefiles: Option<&Makefiles>,
        dirs: &[PathBuf],
    ) -> impl Iterator<Item = PathBuf> {
        let line = self.command.join(" ".as_ref()).to_string_lossy().into_owned();
        let spoken = makefiles::words(output).chain(makefiles::words(&line));
        let leads_out: BTreeSet<_> =
            spoken.filter(|path| path.is_absolute() || path.starts_with("..")).collect();
        let places = leads_out
            .iter()
            .flat_map(|path| dirs.iter().filter_map(move |dir| dir.join(path).canonicalize().ok()));
        // A folder above the build, or the one for temporary files, is other programs' too.
        let is_shared = |place: &PathBuf| {
            *place == std::env::temp_dir() || dirs.iter().any(|dir| dir.starts_with(place))
        };
        let named = makefiles.into_iter().flat_map(|makefiles| makefiles.places.clone());
        let mut found: BTreeSet<_> =
            places.chain(named).filter(|place| !is_shared(place)).collect();
        for _level in 0..2 {
            found.extend(found.iter().flat_map(files::entries).collect::<Vec<_>>());
        }
        found
            .into_iter()
            .filter(|path| !path.starts_with(&self.cache) && !self.before.contains_key(path))
    }

    fn is_new(&self, path: &Path) -> bool {
        path.symlink_metadata()
            .is_ok_and(|file| file.is_file() && (file.ctime(), file.ctime_nsec()) >= self.start)
    }

    /// Keeps the list, so that a command which finds them up to date is judged by them again.
    pub(crate) fn remember<'a>(&self, products: impl Iterator<Item = &'a Path>) -> Result<()> {
        let paths = products.filter_map(|path| std::path::absolute(path).ok());
        let paths: Vec<_> = paths.map(|path| path.into_os_string().into_vec()).collect();
        files::update(&self.record, &paths.join(&0))
    }
}

/// Whether gpusetup has put it there, as the `--out` of this build or another.
fn is_a_copy(path: &Path) -> bool {
    path.ancestors().skip(1).any(|dir| {
        let manifest = Manifest::read(dir).ok().flatten();
        manifest.is_some_and(|manifest| manifest.files.keys().any(|name| dir.join(name) == path))
    })
}

/// The paths in a file that has a zero byte between them.
fn listed_in(list: &Path) -> Vec<PathBuf> {
    let bytes = fs::read(list).unwrap_or_default();
    let paths = bytes.split(|&byte| byte == 0).filter(|path| !path.is_empty());
    paths.map(|path| files::resolved(OsStr::from_bytes(path).as_ref())).collect()
}

/// Whether it lies in `dir`, and is no download or installed package there.
fn is_built_in(path: &Path, dir: &Path) -> bool {
    let is_foreign = |part: &Path| {
        let name = files::file_name(part);
        (name.starts_with('.') && name != ".libs") || name.ends_with("-packages")
    };
    path.extension() != Some("whl".as_ref())
        && path.strip_prefix(dir).is_ok_and(|below| !below.ancestors().any(is_foreign))
}

fn can_hold_code(path: &Path) -> bool {
    let magic = if path.is_symlink() { Vec::new() } else { files::head(path, 4) };
    let has_magic = magic == b"\x7fELF" || magic == ContainerHeader::SIGNATURE[..4];
    let is_named_so =
        ["a", "whl", "ptx"].iter().any(|ending| path.extension() == Some(ending.as_ref()));
    // A thin archive only names objects, which are found by themselves.
    has_magic || (is_named_so && magic.iter().any(|&byte| byte != 0) && magic != b"!<th")
}
