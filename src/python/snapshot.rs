//! Keeps all that an install may change, so that it can be put back exactly.
//!
//! The copies are hard links where that is possible, so they take no time and no space: pip removes
//! a file before it writes another in its place. They lie in the site itself, with a journal that is
//! written last and removed first. So a journal always has whole copies beside it, and whoever finds
//! one, after a kill or a power cut, can restore from them.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Distribution, Library, wheel};
use crate::failure::{Failure, OnPath, Result};
use crate::files;

const FOLDER: &str = ".gpusetup-snapshot";
const JOURNAL: &str = "journal.json";
const SCHEMA: u32 = 1;

/// What an install is about to do.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Scope {
    pub library: Library,
    /// Wheels that it may install, or folders of them.
    pub wheels: Vec<PathBuf>,
    pub destinations: Vec<PathBuf>,
    pub search_path: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    schema: u32,
    /// The copy of each is named by its index.
    present: Vec<PathBuf>,
    absent: Vec<PathBuf>,
    destinations: Vec<PathBuf>,
    /// What pip had set aside there in earlier runs.
    stashes: Vec<PathBuf>,
}

/// Whether an install into `site` began and never ended.
pub(crate) fn is_pending(site: &Path) -> bool {
    site.join(FOLDER).join(JOURNAL).exists()
}

/// Takes a snapshot, which is kept in `site`.
pub(crate) fn take(site: &Path, scope: &Scope) -> Result<()> {
    restore(site)?;
    let (present, absent): (Vec<_>, _) =
        paths_in(scope)?.into_iter().partition(|path| path.symlink_metadata().is_ok());
    let dir = site.join(FOLDER);
    fs::create_dir_all(&dir).on_path("create", &dir)?;
    for (index, path) in present.iter().enumerate() {
        duplicate(path, &dir.join(index.to_string())).on_path("keep a copy of", path)?;
    }
    let (destinations, stashes) = (scope.destinations.clone(), stashes(&scope.destinations));
    let journal = Journal { schema: SCHEMA, present, absent, destinations, stashes };
    let path = dir.join(JOURNAL);
    let text = serde_json::to_vec(&journal).map_err(io::Error::from).on_path("write", &path)?;
    sync(site)?;
    files::replace(&path, &text)?;
    sync(site)
}

/// Puts everything back as it was, if there is a snapshot. It may be repeated after any failure.
pub(crate) fn restore(site: &Path) -> Result<()> {
    let dir = site.join(FOLDER);
    let Some(journal) = read_journal(&dir.join(JOURNAL))? else { return discard(site) };
    let root = files::this_root()?;
    let added = journal.absent.iter().cloned().filter_map(Distribution::at);
    let programs = added.flat_map(|new| new.footprint(&root)).filter(|path| {
        !journal.destinations.iter().any(|dir| path.starts_with(dir))
            && !journal.present.contains(path)
    });
    let set_aside =
        stashes(&journal.destinations).into_iter().filter(|path| !journal.stashes.contains(path));
    for path in programs.chain(set_aside).collect::<Vec<_>>().iter().chain(&journal.absent) {
        remove(path).on_path("remove", path)?;
    }
    for (index, path) in journal.present.iter().enumerate() {
        let copy = dir.join(index.to_string());
        if copy.symlink_metadata().is_ok() {
            let put_back = || fs::rename(&copy, path).or_else(|_| duplicate(&copy, path));
            files::create_parent(path)?;
            remove(path).and_then(|()| put_back()).on_path("restore", path)?;
        }
    }
    discard(site)
}

/// Accepts the present state.
pub(crate) fn discard(site: &Path) -> Result<()> {
    let (dir, journal) = (site.join(FOLDER), site.join(FOLDER).join(JOURNAL));
    if is_pending(site) {
        sync(site)?;
        remove(&journal).on_path("remove", &journal)?;
    }
    files::remove_tree(&dir)
}

fn read_journal(path: &Path) -> Result<Option<Journal>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        result => result.on_path("read", path)?,
    };
    let journal =
        serde_json::from_slice::<Journal>(&bytes).ok().filter(|read| read.schema == SCHEMA);
    journal.map(Some).ok_or_else(|| {
        Failure::cannot(format!("{} is not a journal that this gpusetup reads", path.display()))
            .hint("update gpusetup, or delete its folder to keep the packages as they are now")
    })
}

/// The packages that may be replaced, and the places where new ones may go.
fn paths_in(scope: &Scope) -> Result<BTreeSet<PathBuf>> {
    let wheels: Vec<_> = scope.wheels.iter().flat_map(|place| wheel::at(place)).collect();
    let names: Vec<_> = wheels.iter().map(|path| wheel::distribution_name(path)).collect();
    let root = files::this_root()?;
    let mut paths: BTreeSet<_> = (Distribution::all(&root, &scope.search_path).iter())
        .filter(|old| scope.library.owns(&old.name) || names.contains(&old.name))
        .flat_map(|old| old.footprint(&root))
        .filter(|path| path.parent().is_some_and(files::is_writable))
        .collect();
    for path in &wheels {
        for name in wheel::top_level(path)? {
            paths.extend(scope.destinations.iter().map(|dir| dir.join(&name)));
        }
    }
    Ok(paths)
}

/// pip renames what it is about to remove, to names that start with `~`.
fn stashes(sites: &[PathBuf]) -> Vec<PathBuf> {
    let entries = sites.iter().flat_map(fs::read_dir).flatten().flatten();
    let stashed = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"~"));
    stashed.map(|entry| entry.path()).collect()
}

fn duplicate(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    if metadata.is_symlink() {
        std::os::unix::fs::symlink(fs::read_link(from)?, to)
    } else if metadata.is_dir() {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            duplicate(&from.join(&name), &to.join(&name))?;
        }
        fs::set_permissions(to, metadata.permissions())
    } else if from.extension() != Some("pth".as_ref()) && fs::hard_link(from, to).is_ok() {
        Ok(())
    } else {
        // pip edits `easy-install.pth` in place.
        fs::copy(from, to).map(drop)
    }
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Boards lose power often, and the journal must not reach the disk before what it speaks of.
fn sync(site: &Path) -> Result<()> {
    fs::File::open(site).and_then(|dir| Ok(rustix::fs::syncfs(dir)?)).on_path("write to", site)
}
