//! Names the package that a file in a folder belongs to.

use std::path::Path;

/// Folders whose children are packages.
const SITES: [&str; 2] = ["site-packages", "dist-packages"];
/// Many of NVIDIA's packages install into this one.
const NAMESPACE: &str = "nvidia";

/// A Python package where the path shows one, and otherwise the first name below `folder`.
pub(super) fn of(file: &Path, folder: &Path) -> String {
    let names: Vec<_> = file.iter().map(|name| name.to_string_lossy()).collect();
    let site = names.iter().rposition(|name| SITES.contains(&name.as_ref()));
    match names.get(site.map_or(folder.iter().count(), |site| site + 1)..).unwrap_or_default() {
        [first, second, _, ..] if first == NAMESPACE => format!("{first}/{second}"),
        [first, ..] => first.to_string(),
        [] => crate::sys::files::file_name(file),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_package_is_the_name_below_site_packages_or_below_the_folder() {
        let of = |file: &str, folder: &str| super::of(file.as_ref(), folder.as_ref());
        assert_eq!(of("v/lib/python3.8/site-packages/cupy/cuda/cub.so", "v"), "cupy");
        assert_eq!(of("/usr/dist-packages/nvidia/cufft/lib/libcufft.so", "/usr"), "nvidia/cufft");
        assert_eq!(of("./wheels/a.whl/a/b.so", "./wheels/"), "a.whl");
    }
}
