//! What the makefiles of a build say of its products.
//!
//! They are read, not run: even `make --question` runs parts of a makefile, and a user's command runs once.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use crate::sys::files::file_name;

const NAMES: [&str; 4] = ["GNUmakefile", "makefile", "Makefile", "build.ninja"];
const MAKERS: [&str; 4] = ["make", "gmake", "ninja", "--build"];
/// What those say when something else runs them.
const UP_TO_DATE: [&str; 4] =
    ["' is up to date.", "Nothing to be done for", "no work to do", "Built target"];
const MOST_FOLDERS: usize = 256;
const LARGEST_SCRIPT: u64 = 64 << 10;
/// How often variables that name others are followed.
const NESTING: usize = 4;

/// The words of a text that could be paths.
pub(super) fn words(text: &str) -> impl Iterator<Item = &Path> {
    let words = text.split(|c: char| c.is_whitespace() || "=:;,'\"`()".contains(c));
    words
        .map(|word| word.strip_prefix("-o").unwrap_or(word))
        .filter(|word| !word.is_empty())
        .map(Path::new)
}

/// Whether the command has a goal such as `clean` or `distclean`.
pub(crate) fn is_cleaning<'a>(words: impl IntoIterator<Item = &'a OsString>) -> bool {
    let mut words = words.into_iter().map(|word| word.to_string_lossy());
    words.any(|word| word.split_whitespace().any(|part| part.ends_with("clean")))
}

#[derive(Default)]
pub(super) struct Makefiles {
    /// What their rules make.
    targets: BTreeSet<PathBuf>,
    /// Their own folders, and those that they name.
    folders: BTreeSet<PathBuf>,
    /// CMake's, in which all is built.
    build_trees: Vec<PathBuf>,
    names: BTreeSet<OsString>,
    /// Every place that they name.
    pub places: BTreeSet<PathBuf>,
}

impl Makefiles {
    /// Those in `dirs` and all that they lead to; `None` unless the command, which has printed
    /// `output`, runs a tool that leaves alone what is up to date.
    pub(super) fn of(command: &[OsString], output: &str, dirs: &[PathBuf]) -> Option<Self> {
        let scripts = command.iter().filter_map(|word| script(word.as_ref()));
        let spoken: Vec<_> =
            command.iter().map(|word| word.to_string_lossy().into_owned()).chain(scripts).collect();
        let is_maker = |word: &Path| MAKERS.iter().any(|maker| word.ends_with(maker));
        let has_run = spoken.iter().flat_map(|text| words(text)).any(is_maker)
            || UP_TO_DATE.iter().any(|phrase| output.contains(phrase));
        has_run.then_some(())?;

        let entered = output.lines().filter_map(|line| {
            line.split_once("Entering directory ")?.1.get(1..)?.strip_suffix('\'')
        });
        let named = spoken.iter().flat_map(|text| words(text)).filter(|word| word.is_relative());
        let places = entered.map(Path::new).chain(named).filter_map(|dir| dir.canonicalize().ok());
        let (mut all, mut seen) = (Self::default(), BTreeSet::new());
        let mut pending: Vec<_> = dirs.iter().cloned().chain(places).collect();
        for pair in command.windows(2).filter(|pair| pair[0] == "-f") {
            pending.extend(all.read(pair[1].as_ref(), dirs.first()?));
        }
        while let Some(dir) = pending.pop().filter(|_| seen.len() < MOST_FOLDERS) {
            let file = NAMES.iter().map(|name| dir.join(name)).find(|file| file.is_file());
            if let Some(file) = file.filter(|_| seen.insert(dir.clone())) {
                pending.extend(all.read(&file, &dir));
            }
        }
        Some(all)
    }

    /// Takes in a makefile that is run in `dir`, and gives the folders in which it may run make again.
    fn read(&mut self, file: &Path, dir: &Path) -> Vec<PathBuf> {
        let text = expanded(&String::from_utf8_lossy(&fs::read(file).unwrap_or_default()));
        let place = |word: &Path| dir.join(word).canonicalize().ok();
        let rules = text.lines().filter(|line| !line.starts_with(['\t', '#'])).filter_map(|line| {
            line.split_once(':')
                .filter(|(left, right)| !left.contains('=') && !right.starts_with('='))
        });
        self.targets.extend(rules.flat_map(|(targets, _)| words(targets)).filter_map(place));
        self.folders.insert(dir.to_owned());
        self.build_trees.extend(dir.join("CMakeCache.txt").exists().then(|| dir.to_owned()));

        let mut below = Vec::new();
        for word in words(&text).collect::<BTreeSet<_>>() {
            self.names.extend(word.file_name().map(OsStr::to_owned));
            // What a pattern such as `bin/%` makes is in its folder.
            let is_pattern = file_name(word).contains('%');
            let Some(found) = place(word.parent().filter(|_| is_pattern).unwrap_or(word)) else {
                continue;
            };
            // A full path is the toolkit's or the system's, and `..` is everybody's.
            if word.is_relative() && found.is_dir() && !dir.starts_with(&found) {
                below.push(found.clone());
            }
            self.places.insert(found);
        }
        self.folders.extend(below.clone());
        below
    }

    /// `sources` are the names, without endings, of which a pattern rule may make one.
    pub(super) fn make(&self, file: &Path, sources: &BTreeSet<&OsStr>) -> bool {
        let stem = file.file_stem().unwrap_or_default();
        let is_named = file.file_name().is_some_and(|name| self.names.contains(name))
            || sources.contains(stem)
            || stem
                .to_str()
                .and_then(|stem| stem.strip_prefix("lib"))
                .is_some_and(|rest| sources.contains(OsStr::new(rest)));
        self.targets.contains(file)
            || self.build_trees.iter().any(|tree| file.starts_with(tree))
            || (is_named && file.parent().is_some_and(|dir| self.folders.contains(dir)))
    }
}

fn script(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_SCRIPT)?;
    fs::read_to_string(path)
        .ok()
        .filter(|text| text.starts_with("#!") || path.extension() == Some("sh".as_ref()))
}

/// With the variables filled in that hold one word, such as a folder.
fn expanded(makefile: &str) -> String {
    let assigned = makefile.lines().filter_map(|line| {
        let (name, value) = line.split('#').next()?.split_once('=')?;
        let value = Some(value.trim()).filter(|value| value.len() < 256 && !value.contains(' '))?;
        Some((name.trim_end_matches([':', '?', ' ', '\t']), value))
    });
    let values: BTreeMap<_, _> = assigned.chain([("CURDIR", "."), ("PWD", ".")]).collect();
    let fill_in = |text: String, _| {
        let mut pieces = text.split('$');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |done, piece| {
            let known =
                piece.strip_prefix(['(', '{']).and_then(|inner| inner.split_once([')', '}']));
            // A variable that names itself must not grow without end.
            match known
                .filter(|_| done.len() < 16 * makefile.len())
                .and_then(|(name, rest)| Some((values.get(name)?, rest)))
            {
                Some((value, rest)) => done + value + rest,
                None => done + "$" + piece,
            }
        })
    };
    (0..NESTING).fold(makefile.to_owned(), fill_in)
}
