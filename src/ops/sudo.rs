//! Gives the user their caches back after a run under sudo.
//!
//! Ubuntu 18.04's sudo keeps `HOME`, as `sudo -E` does everywhere. What root then writes there would
//! stop the user's next build, and their own programs from keeping their kernels.

use std::fs;
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::Path;

use gpusetup_machine::Environment;
use gpusetup_toolchain::Host;

use crate::verify::caches::Owner;

const ROOT: u32 = 0;

pub(crate) fn hand_back_caches(host: &Host) {
    if !rustix::process::geteuid().is_root() {
        return;
    }
    let home = host.env.path("HOME");
    let in_home = [".cargo", ".cache/zig", ".cache/cargo-zigbuild"]
        .map(|name| home.as_ref().map(|home| home.join(name)));
    let whole =
        [host.cache().ok(), host.env.path("CARGO_HOME")].into_iter().chain(in_home).flatten();
    for dir in whole.filter(|dir| !home.as_ref().is_some_and(|home| home.starts_with(dir))) {
        if let Some(user) = hand_back(&dir, &host.env) {
            hand_back_contents(&dir, user);
        }
    }
    // The folder of a kernel cache may hold much else.
    for owner in Owner::all(&host.profiles) {
        let Some(dir) = owner.dir(&host.env) else { continue };
        for path in owner.entries(&dir).into_iter().chain([dir.join("index"), dir]) {
            hand_back(&path, &host.env);
        }
    }
}

/// A user and their group.
#[derive(Clone, Copy)]
struct User(u32, u32);

impl User {
    /// What cannot be given stays as it is; the command's own outcome matters more.
    fn give(self, path: &Path) {
        lchown(path, Some(self.0), Some(self.1)).ok();
    }
}

/// Gives back `path` and root's folders above it, if they lie in a folder of the user who ran sudo or
/// whose home this is.
fn hand_back(path: &Path, env: &Environment) -> Option<User> {
    let path = path.canonicalize().ok()?;
    let (levels, folder) = path.ancestors().enumerate().find_map(|(level, dir)| {
        Some((level, fs::metadata(dir).ok().filter(|folder| folder.uid() != ROOT)?))
    })?;
    let invoker = env.text("SUDO_UID").and_then(|id| id.parse().ok());
    let of_home = env.path("HOME").and_then(|home| Some(fs::metadata(home).ok()?.uid()));
    let user = [invoker, of_home]
        .contains(&Some(folder.uid()))
        .then(|| User(folder.uid(), folder.gid()))?;
    path.ancestors().take(levels).for_each(|dir| user.give(dir));
    Some(user)
}

/// Links are not followed.
fn hand_back_contents(dir: &Path, user: User) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let Ok(found) = entry.metadata() else { continue };
        if found.uid() == ROOT {
            user.give(&entry.path());
        }
        if found.is_dir() {
            hand_back_contents(&entry.path(), user);
        }
    }
}
