//! What a GPU library's name says of it.

use crate::rows::Library;
use crate::{Profiles, Version};

impl Profiles {
    /// Whether this library chooses among its modules by GPU.
    pub fn picks_kernels(&self, file_name: &str) -> bool {
        self.library(file_name).is_some_and(|library| library.picks_kernels)
    }

    /// The major CUDA releases that ship a library such as `libcufft.so.11`; none if unknown.
    pub fn cuda_majors_of(&self, soname: &str) -> &[u32] {
        let majors = || {
            let number = Version::leading(soname.split_once(".so.")?.1)?.part(0);
            self.library(soname)?.cuda.get(&number.to_string())
        };
        majors().map_or(&[], Vec::as_slice)
    }

    fn library(&self, file_name: &str) -> Option<&Library> {
        self.libraries.iter().find(|row| row.names.iter().any(|name| file_name.starts_with(name)))
    }
}
