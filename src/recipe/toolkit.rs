//! The folders of a CUDA toolkit.

use std::path::{Path, PathBuf};

pub(crate) struct Toolkit {
    /// The folder that holds `include`.
    pub home: PathBuf,
    pub libraries: PathBuf,
    /// Its stand-in for the driver, if it has one.
    pub driver_stub: Option<PathBuf>,
    /// Whether it is the one that libraries find by themselves.
    pub is_default: bool,
    /// Whether its nvcc is the first on `PATH`.
    pub is_on_path: bool,
    /// Whether the loader finds its libraries.
    pub is_searched: bool,
}

impl Toolkit {
    /// Where the linker finds its libraries, and one for the driver even if there is no driver.
    pub(super) fn link_path(&self) -> impl Iterator<Item = PathBuf> {
        let stubs = self.driver_stub.as_deref().and_then(Path::parent).map(Path::to_owned);
        [self.libraries.clone()].into_iter().chain(stubs)
    }
}
