//! Gives the files of someone else's build their places in one folder.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Product;
use crate::sys::files::{self, file_name};
use crate::sys::{OnPath, Result};

/// The products, and the links to them by their paths in the folder.
pub(crate) type Layout = (Vec<Product>, BTreeMap<String, String>);

/// Each goes under its own name, or with as many of its folders as tell it from others of that name.
/// Those that the build has put in `out` itself are left out.
pub(crate) fn lay_out(paths: &[&Path], out: &Path) -> Result<Layout> {
    let out = files::resolved(out);
    let mut by_name = BTreeMap::<_, Vec<PathBuf>>::new();
    for path in paths {
        let alike = by_name.entry(file_name(path)).or_default();
        alike.extend(Some(files::resolved(path)).filter(|path| !alike.contains(path)));
    }
    let (mut products, mut links) = Layout::default();
    for (name, alike) in by_name {
        let (installed, others): (Vec<_>, Vec<_>) =
            alike.iter().partition(|path| path.starts_with(&out));
        let holds_all = |dir: &&Path| others.iter().all(|path| path.starts_with(dir));
        let above = others.first().into_iter().flat_map(|path| path.ancestors().skip(1));
        let top = above.into_iter().find(holds_all).unwrap_or(Path::new(""));
        let place =
            |path: &Path| path.strip_prefix(top).unwrap_or(path).to_string_lossy().into_owned();
        for path in &others {
            let content = fs::read(path).on_path("read", path)?;
            // Installing may strip a file, or change its run path.
            let is_its_copy = |copy: &&PathBuf| {
                **copy == out.join(place(path))
                    || fs::read(copy).is_ok_and(|copied| copied == content)
            };
            if installed.iter().any(is_its_copy) {
                continue;
            }
            let is_executable =
                path.metadata().is_ok_and(|file| file.permissions().mode() & 0o111 != 0);
            products.push(Product {
                name: place(path),
                content,
                is_program: is_executable && !name.contains(".so"),
            });
            links.extend(links_to(path).map(|link| (place(&link), name.clone())));
        }
    }
    links.retain(|link, _| !products.iter().any(|product| product.name == *link));
    Ok((products, links))
}

/// The links beside a file that lead to it, as `libx.so` and `libx.so.1` do to `libx.so.1.2`.
fn links_to(file: &Path) -> impl Iterator<Item = PathBuf> {
    files::entries(file.parent().unwrap_or(file))
        .filter(move |path| path.is_symlink() && path.canonicalize().is_ok_and(|real| real == file))
}
