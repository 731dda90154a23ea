//! A built wheel, kept in a folder with its manifest and the wheels that it needs.

use std::fs;
use std::path::{Path, PathBuf};

use gpusetup_profiles::{Cuda, PythonLibrary, Version};

use super::wheel;
use crate::products::{BuiltWheel, Manifest, Product};
use crate::sys::files::{self, file_name};
use crate::sys::{Failure, OnPath, Result};

pub(crate) const DEPENDENCIES: &str = "dependencies";

fn read(dir: &Path, name: &str) -> Result<Vec<u8>> {
    let path = dir.join(name);
    // Reading a FIFO would never end.
    let regular = path
        .metadata()
        .and_then(|found| if found.is_file() { fs::read(&path) } else { Ok(Vec::new()) });
    regular.on_path("read", &path)
}

/// A folder whose files are all as its manifest lists them.
pub(crate) struct Bundle {
    pub dir: PathBuf,
    pub manifest: Manifest,
    pub wheel: BuiltWheel,
}

impl Bundle {
    /// Makes `dir` one, by listing its wheels in `manifest` and writing that there.
    pub(super) fn seal(dir: &Path, mut manifest: Manifest, built: BuiltWheel) -> Result<()> {
        let dependencies = wheel::at(&dir.join(DEPENDENCIES));
        let names = dependencies.iter().map(|path| format!("{DEPENDENCIES}/{}", file_name(path)));
        for name in names.chain([built.file.clone()]) {
            let hash = files::sha256(&read(dir, &name)?);
            manifest.files.insert(name, hash);
        }
        Manifest { wheel: Some(built), ..manifest }.write(dir)
    }

    pub(crate) fn open(dir: &Path, library: &PythonLibrary) -> Result<Self> {
        let rebuild = format!(
            "make one with `gpusetup build {} --out DIR`, and copy the whole folder",
            library.name
        );
        let manifest = Manifest::read(dir)?.filter(|manifest| manifest.library == library.name);
        let found = manifest.and_then(|manifest| Some((manifest.wheel.clone()?, manifest)));
        let Some((wheel, manifest)) =
            found.filter(|(wheel, manifest)| manifest.files.contains_key(&wheel.file))
        else {
            return Err(Failure::cannot(format!(
                "there is no build of {library} in {}",
                dir.display()
            ))
            .hint(rebuild));
        };
        for (name, hash) in &manifest.files {
            if files::sha256(&read(dir, name).map_err(|failure| failure.hint(&rebuild))?) != *hash {
                return Err(Failure::cannot(format!(
                    "{} has changed since it was built",
                    dir.join(name).display()
                ))
                .hint("copy the folder again, or build it again"));
            }
        }
        Ok(Self { dir: dir.to_owned(), manifest, wheel })
    }

    /// Why it is not for this Python and toolkit, if it is not. Its GPUs are a matter for inspection.
    pub(crate) fn misfit(&self, python: &Version, cpu: &str, cuda: Cuda) -> Option<String> {
        let built_with = self.manifest.targets.first().map_or(cuda, |target| target.compiler.cuda);
        // Before CUDA 11, each release names its libraries anew.
        let has_its_libraries =
            built_with.major == cuda.major && (cuda.major >= 11 || built_with == cuda);
        if self.manifest.cpu() != cpu {
            Some(format!("is for an {} CPU, and the one here is {cpu}", self.manifest.cpu()))
        } else if self.wheel.python != *python {
            Some(format!("is for Python {}, and this one is {python}", self.wheel.python))
        } else {
            (!has_its_libraries).then(|| {
                format!("needs the libraries of CUDA {built_with}, and those here are of {cuda}")
            })
        }
    }

    pub(crate) fn wheel_path(&self) -> PathBuf {
        self.dir.join(&self.wheel.file)
    }

    pub(crate) fn products(&self) -> Result<Vec<Product>> {
        let product = |name: &String| {
            Ok(Product { name: name.clone(), content: read(&self.dir, name)?, is_program: false })
        };
        self.manifest.files.keys().map(product).collect()
    }
}
