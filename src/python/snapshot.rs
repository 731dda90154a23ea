//! Keeps all that an install may change, so that it can be put back exactly.
//!
//! The copies are hard links where that is possible, so they take no time and no space: pip removes
//! a file before it writes another in its place. They lie in the site itself, with a journal that is
//! written last and removed first. So a journal always has whole copies beside it, and whoever finds
//! one, after a kill or a power cut, can restore from them.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, lchown, symlink};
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
    /// Sites that must lose nothing. As root, pip deletes from them what it upgrades.
    pub protected: BTreeSet<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    schema: u32,
    /// The distributions that it covers, besides the builds of the library.
    names: Vec<String>,
    library: Library,
    /// The copy of each is named by its index.
    present: Vec<PathBuf>,
    absent: Vec<PathBuf>,
    destinations: Vec<PathBuf>,
    protected: BTreeSet<PathBuf>,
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
    let wheels: Vec<_> = scope.wheels.iter().flat_map(|place| wheel::at(place)).collect();
    let names: Vec<_> = wheels.iter().map(|path| wheel::distribution_name(path)).collect();
    let (present, absent): (Vec<_>, _) = paths_in(scope, &wheels, &names)?
        .into_iter()
        .partition(|path| path.symlink_metadata().is_ok());
    let dir = site.join(FOLDER);
    fs::create_dir_all(&dir).on_path("create", &dir)?;
    for (index, path) in present.iter().enumerate() {
        duplicate(path, &dir.join(index.to_string())).on_path("keep a copy of", path)?;
    }
    let journal = Journal {
        schema: SCHEMA,
        names,
        library: scope.library,
        present,
        absent,
        destinations: scope.destinations.clone(),
        protected: scope.protected.clone(),
        stashes: stashes(&scope.destinations),
    };
    let path = dir.join(JOURNAL);
    let text = serde_json::to_vec(&journal).map_err(io::Error::from).on_path("write", &path)?;
    sync(site)?;
    files::replace(&path, &text)?;
    sync(site)
}

/// Puts everything back as it was, if there is a snapshot. It may be repeated after any failure.
pub(crate) fn restore(site: &Path) -> Result<()> {
    if let Some(journal) = read_journal(site)? {
        for path in journal.additions()? {
            remove(&path).on_path("remove", &path)?;
        }
        journal.put_back(site, |_| true)?;
    }
    close(site)
}

/// Accepts the present state.
pub(crate) fn discard(site: &Path) -> Result<()> {
    if let Some(journal) = read_journal(site)? {
        let is_protected =
            |path: &Path| path.parent().is_some_and(|dir| journal.protected.contains(dir));
        journal.put_back(site, |path| is_protected(path) && path.symlink_metadata().is_err())?;
    }
    close(site)
}

impl Journal {
    /// What has appeared since, also where the user has run pip after an install was killed.
    fn additions(&self) -> Result<Vec<PathBuf>> {
        let root = files::this_root()?;
        let mut paths = Vec::new();
        for new in Distribution::all(&root, &self.destinations) {
            if (self.library.owns(&new.name) || self.names.contains(&new.name))
                && !self.present.contains(&new.metadata)
            {
                let is_program =
                    |path: &PathBuf| !self.destinations.iter().any(|dir| path.starts_with(dir));
                paths.extend(
                    new.footprint(&root).into_iter().filter(is_program).chain([new.metadata]),
                );
            }
        }
        paths.extend(stashes(&self.destinations));
        paths.retain(|path| !self.present.contains(path) && !self.stashes.contains(path));
        Ok([paths, self.absent.clone()].concat())
    }

    fn put_back(&self, site: &Path, is_due: impl Fn(&Path) -> bool) -> Result<()> {
        for (index, path) in self.present.iter().enumerate().filter(|(_, path)| is_due(path)) {
            let copy = site.join(FOLDER).join(index.to_string());
            if copy.symlink_metadata().is_ok() {
                let put_back = || fs::rename(&copy, path).or_else(|_| duplicate(&copy, path));
                files::create_parent(path)?;
                remove(path).and_then(|()| put_back()).on_path("restore", path)?;
            }
        }
        Ok(())
    }
}

fn close(site: &Path) -> Result<()> {
    let (dir, journal) = (site.join(FOLDER), site.join(FOLDER).join(JOURNAL));
    if is_pending(site) {
        sync(site)?;
        remove(&journal).on_path("remove", &journal)?;
    }
    files::remove_tree(&dir)
}

fn read_journal(site: &Path) -> Result<Option<Journal>> {
    let path = &site.join(FOLDER).join(JOURNAL);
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
fn paths_in(scope: &Scope, wheels: &[PathBuf], names: &[String]) -> Result<BTreeSet<PathBuf>> {
    let root = files::this_root()?;
    let mut paths: BTreeSet<_> = (Distribution::all(&root, &scope.search_path).iter())
        .filter(|old| scope.library.owns(&old.name) || names.contains(&old.name))
        .flat_map(|old| old.footprint(&root))
        .filter(|path| path.parent().is_some_and(files::is_writable))
        .collect();
    for path in wheels {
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
        symlink(fs::read_link(from)?, to)?;
    } else if metadata.is_dir() {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            duplicate(&from.join(&name), &to.join(&name))?;
        }
        fs::set_permissions(to, metadata.permissions())?;
    } else if from.extension() == Some("pth".as_ref()) || fs::hard_link(from, to).is_err() {
        // pip edits `easy-install.pth` in place.
        fs::copy(from, to)?;
    }
    // Under sudo the copy would be root's. Anyone else may not give it away, and need not.
    lchown(to, Some(metadata.uid()), Some(metadata.gid())).ok();
    Ok(())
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

#[cfg(test)]
mod tests {
    use super::*;

    fn install(site: &Path, version: &str) {
        let record = format!("cupy/a.py,,\ncupy-{version}.dist-info/RECORD,,\n");
        files::replace(&site.join(format!("cupy-{version}.dist-info/RECORD")), record.as_bytes())
            .unwrap();
        files::replace(&site.join("cupy/a.py"), version.as_bytes()).unwrap();
    }

    /// A destination and a protected site, each with a CuPy, after a snapshot.
    fn taken(dir: &Path) -> [PathBuf; 2] {
        let [own, system] = ["own", "system"].map(|name| dir.join(name));
        install(&own, "1");
        install(&system, "0");
        // It fails unless this is root, who is the only one for whom it matters.
        lchown(own.join("cupy"), Some(1234), None).ok();
        let scope = Scope {
            library: Library::Cupy,
            wheels: Vec::new(),
            destinations: vec![own.clone()],
            search_path: vec![own.clone(), system.clone()],
            protected: [system.clone()].into(),
        };
        take(&own, &scope).unwrap();
        [own, system]
    }

    #[test]
    fn a_journal_of_schema_1_opens_whole() {
        // It stands for what a killed install has left on a user's disk, and never changes.
        let text = concat!(
            r#"{"schema":1,"names":["numpy"],"library":"cupy","present":["/s/cupy"],"absent":["/s/cupyx"],"#,
            r#""destinations":["/s"],"protected":["/usr/s"],"stashes":["/s/~upy"]}"#
        );
        let site = tempfile::tempdir().unwrap();
        files::replace(&site.path().join(FOLDER).join(JOURNAL), text.as_bytes()).unwrap();
        assert_eq!(serde_json::to_string(&read_journal(site.path()).unwrap()).unwrap(), text);
    }

    #[test]
    fn a_later_release_that_the_user_installed_goes_whole_and_owners_stay() {
        let dir = tempfile::tempdir().unwrap();
        let [own, _] = taken(dir.path());
        let owner = || own.join("cupy").metadata().unwrap().uid();
        let before = owner();
        install(&own, "2");
        restore(&own).unwrap();
        let mut left = files::all_under(&own);
        left.sort();
        assert_eq!(left, [own.join("cupy/a.py"), own.join("cupy-1.dist-info/RECORD")]);
        assert_eq!((fs::read(&left[0]).unwrap(), owner()), (b"1".to_vec(), before));
    }

    #[test]
    fn what_pip_deleted_from_the_system_comes_back_after_a_success_too() {
        let dir = tempfile::tempdir().unwrap();
        let [own, system] = taken(dir.path());
        for site in [&own, &system] {
            fs::remove_dir_all(site.join("cupy")).unwrap();
        }
        discard(&own).unwrap();
        assert!(
            system.join("cupy/a.py").exists() && !own.join("cupy").exists() && !is_pending(&own)
        );
    }
}
