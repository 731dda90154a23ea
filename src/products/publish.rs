//! Puts products into a folder that may hold the user's files too.
//!
//! A file is gpusetup's only while it has the hash that a manifest there gives it. Everything is
//! first written beside its place and then renamed, the manifest last, so a full disk changes
//! nothing. If the process is killed between two renames, the waiting manifest vouches for the
//! files that have moved.

use std::fs;
use std::path::Path;

use super::Manifest;
use crate::sys::{Failure, OnPath, Result, files};

const STAGING: &str = ".gpusetup-staging";

pub(crate) struct Product {
    /// Its path in the folder.
    pub name: String,
    pub content: Vec<u8>,
    pub is_program: bool,
}

/// The names of those that can be run.
pub(crate) fn programs(products: &[Product]) -> Vec<String> {
    products
        .iter()
        .filter(|product| product.is_program)
        .map(|product| product.name.clone())
        .collect()
}

/// The manifests that say which files in a folder gpusetup wrote.
struct Ownership<'a> {
    out: &'a Path,
    manifests: Vec<Manifest>,
}

impl<'a> Ownership<'a> {
    /// Fails unless `out` can take a build of `library`.
    fn read(out: &'a Path, library: &str) -> Result<Self> {
        let nearest = files::nearest_existing(out).unwrap_or(out);
        if !nearest.is_dir() {
            return Err(Failure::cannot(format!("{} is not a folder", nearest.display()))
                .hint("name a folder with --out"));
        }
        let writable = rustix::fs::access(nearest, rustix::fs::Access::WRITE_OK);
        writable.map_err(std::io::Error::from).on_path("write to", nearest)?;
        let waiting = Manifest::read(&out.join(STAGING)).ok().flatten();
        let manifests: Vec<_> = Manifest::read(out)?.into_iter().chain(waiting).collect();
        if let Some(Manifest { library: other, .. }) =
            manifests.iter().find(|old| old.library != library)
        {
            let why = format!("{} holds a build of {other}, which would be lost", out.display());
            return Err(Failure::cannot(why).hint("build into another folder with --out"));
        }
        Ok(Self { out, manifests })
    }

    /// The file's hash or the link's target, if it is there as gpusetup wrote it.
    fn content_if_ours(&self, name: &str) -> Option<String> {
        let path = self.out.join(name);
        let found = fs::symlink_metadata(&path).ok().filter(|_| self.obstacle(name).is_none())?;
        let content = if found.is_file() {
            files::sha256(&fs::read(path).ok()?)
        } else {
            fs::read_link(path).ok()?.to_str()?.to_owned()
        };
        let mut entries = self.manifests.iter().flat_map(Manifest::entries);
        entries.any(|entry| entry == (name, &content)).then_some(content)
    }

    /// A link or file that stands where the file needs a folder.
    fn obstacle<'n>(&self, name: &'n str) -> Option<&'n Path> {
        let dirs = Path::new(name).ancestors().skip(1).filter(|dir| !dir.as_os_str().is_empty());
        dirs.into_iter()
            .find(|dir| fs::symlink_metadata(self.out.join(dir)).is_ok_and(|found| !found.is_dir()))
    }

    /// Like [`Self::content_if_ours`], but fails if something else is in the way.
    fn check(&self, name: &str) -> Result<Option<String>> {
        let ours = self.content_if_ours(name);
        let is_taken = ours.is_none() && fs::symlink_metadata(self.out.join(name)).is_ok();
        let Some(foreign) = self.obstacle(name).or(is_taken.then_some(Path::new(name))) else {
            return Ok(ours);
        };
        let was_ours = self.manifests.iter().flat_map(Manifest::names).any(|listed| listed == name);
        let why = if was_ours {
            "it has changed since gpusetup wrote it"
        } else {
            "gpusetup did not write it"
        };
        Err(Failure::cannot(format!(
            "{} would be replaced, and {why}",
            self.out.join(foreign).display()
        ))
        .hint("move it away, or build into another folder with --out"))
    }
}

/// Refuses a place for products in `work`, where gpusetup removes what it does not know.
pub(crate) fn check_outside(out: &Path, work: &Path) -> Result<()> {
    if files::resolved(out).starts_with(files::resolved(work)) {
        return Err(Failure::cannot(format!("{} is gpusetup's own work folder", out.display()))
            .hint("name another with --out"));
    }
    Ok(())
}

/// Fails if files with these names, from a build of `library`, could not be put in `out`.
pub(crate) fn check_replaceable(
    out: &Path,
    library: &str,
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<()> {
    let ownership = Ownership::read(out, library)?;
    names.into_iter().try_for_each(|name| ownership.check(name.as_ref()).map(drop))
}

/// Puts the products, their manifest and the links that it lists in `out`, which the caller has locked.
pub(crate) fn publish(out: &Path, products: &[Product], manifest: &mut Manifest) -> Result<()> {
    manifest.files = products.iter().map(|p| (p.name.clone(), files::sha256(&p.content))).collect();
    let ownership = Ownership::read(out, &manifest.library)?;
    // The same files have still run where they ran.
    let same = ownership.manifests.first().filter(|old| old.files == manifest.files);
    manifest.gpu_run = same.and_then(|old| old.gpu_run.clone());

    let staging = out.join(STAGING);
    settle_interrupted(&ownership)?;
    let mut changed: Vec<_> = products.iter().collect();
    for (name, content) in manifest.entries() {
        if ownership.check(name)?.as_ref() == Some(content) {
            changed.retain(|product| product.name != name);
        }
    }
    files::remove_tree(&staging)?;
    if let Err(failure) = stage(out, &changed, manifest) {
        files::remove_tree(&staging)?;
        return Err(failure);
    }

    let listed = ownership.manifests.iter().flat_map(Manifest::names);
    for name in listed.filter(|old| !manifest.names().any(|name| name == *old)) {
        if ownership.content_if_ours(name).is_some() {
            fs::remove_file(out.join(name)).on_path("remove", &out.join(name))?;
            // Only a folder that is now empty can be removed.
            let folders = Path::new(name).ancestors().skip(1);
            let unused = folders
                .filter(|dir| !manifest.names().any(|kept| Path::new(kept).starts_with(dir)));
            unused.for_each(|dir| _ = fs::remove_dir(out.join(dir)));
        }
    }
    let staged = changed.iter().map(|product| &product.name).chain(manifest.links.keys());
    move_in(out, staged.map(String::as_str))?;
    files::remove_tree(&staging)
}

/// Finishes the renames of a run that was killed, so that its manifest is not lost with its folder.
fn settle_interrupted(ownership: &Ownership) -> Result<()> {
    let staging = ownership.out.join(STAGING);
    let Ok(Some(waiting)) = Manifest::read(&staging) else { return Ok(()) };
    let is_due = |name: &&str| {
        staging.join(name).symlink_metadata().is_ok() && ownership.check(name).is_ok()
    };
    move_in(ownership.out, waiting.names().filter(is_due))
}

/// Renames these staged files into their places, and then the manifest.
fn move_in<'a>(out: &Path, names: impl Iterator<Item = &'a str>) -> Result<()> {
    names.chain([Manifest::NAME]).try_for_each(|name| {
        fs::rename(out.join(STAGING).join(name), out.join(name)).on_path("write", &out.join(name))
    })
}

/// Does all that takes disk space. The manifest comes last, so with it the rest is whole.
fn stage(out: &Path, products: &[&Product], manifest: &Manifest) -> Result<()> {
    let staging = out.join(STAGING);
    for Product { name, content, is_program } in products {
        let mode = if *is_program { 0o777 } else { 0o666 };
        files::replace_with_mode(&staging.join(name), content, mode)?;
    }
    for (name, target) in &manifest.links {
        let link = staging.join(name);
        files::create_parent(&link)?;
        std::os::unix::fs::symlink(target, &link).on_path("create", &link)?;
    }
    manifest.names().try_for_each(|name| files::create_parent(&out.join(name)))?;
    manifest.write(&staging)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn products(files: &[(&str, &str)]) -> Vec<Product> {
        let product = |&(name, text): &(&str, &str)| Product {
            name: name.into(),
            content: text.into(),
            is_program: false,
        };
        files.iter().map(product).collect()
    }

    fn manifest() -> Manifest {
        Manifest::new("array", "aarch64-unknown-linux-gnu", Vec::new(), false)
    }

    fn put(out: &Path, files: &[(&str, &str)]) -> Result<(), String> {
        publish(out, &products(files), &mut manifest()).map_err(|failure| failure.message)
    }

    fn listing(out: &Path) -> Vec<String> {
        let paths =
            files::all_under(out).into_iter().filter(|path| *path != out.join(Manifest::NAME));
        let line = |path: std::path::PathBuf| {
            format!(
                "{}={}",
                path.strip_prefix(out).unwrap().display(),
                fs::read_to_string(&path).unwrap()
            )
        };
        let mut lines: Vec<_> = paths.map(line).collect();
        lines.sort();
        lines
    }

    #[test]
    fn our_files_are_replaced_or_removed_and_the_users_stay() {
        let out = tempfile::tempdir().unwrap();
        put(out.path(), &[("a", "1"), ("c/old", "1"), ("c/edited", "1")]).unwrap();
        fs::write(out.path().join("c/notes"), "mine").unwrap();
        fs::write(out.path().join("c/edited"), "mine").unwrap();
        put(out.path(), &[("a", "2"), ("c/new", "2")]).unwrap();
        assert_eq!(listing(out.path()), ["a=2", "c/edited=mine", "c/new=2", "c/notes=mine"]);
    }

    #[test]
    fn a_foreign_or_changed_file_or_a_link_stops_everything() {
        let (out, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let out = out.path();
        put(out, &[("a", "1"), ("b", "1")]).unwrap();
        fs::write(out.join("b"), "edited").unwrap();
        fs::write(out.join("c"), "mine").unwrap();
        assert!(
            put(out, &[("a", "2"), ("b", "2")]).unwrap_err().ends_with("since gpusetup wrote it")
        );
        assert!(put(out, &[("a", "2"), ("c", "2")]).unwrap_err().ends_with("did not write it"));
        assert!(put(out, &[("a", "2"), ("c/d", "2")]).is_err());
        assert_eq!(listing(out), ["a=1", "b=edited", "c=mine"]);

        std::os::unix::fs::symlink(elsewhere.path(), out.join("link")).unwrap();
        assert!(put(out, &[("link/d", "2")]).is_err());
        assert!(listing(elsewhere.path()).is_empty());
    }

    #[test]
    fn a_run_killed_between_two_renames_does_not_block_the_next() {
        let out = tempfile::tempdir().unwrap();
        let out = out.path();
        put(out, &[("a", "1"), ("b", "1")]).unwrap();
        let (killed, mut waiting) = (products(&[("a", "2"), ("b", "2")]), manifest());
        waiting.files = ["a", "b"].map(|name| (name.to_owned(), files::sha256(b"2"))).into();
        stage(out, &killed.iter().collect::<Vec<_>>(), &waiting).unwrap();
        fs::rename(out.join(STAGING).join("a"), out.join("a")).unwrap();

        put(out, &[("a", "3"), ("b", "1")]).unwrap();
        assert_eq!(listing(out), ["a=3", "b=1"]);
    }
}
