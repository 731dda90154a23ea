//! A built wheel, kept in a folder with its manifest and the wheels that it needs.

use std::fs;
use std::path::{Path, PathBuf};

use gpusetup_profiles::{Cuda, Profiles, Sm, Version};
use gpusetup_toolchain::{Driver, Target};
use serde::{Deserialize, Serialize};

use super::{BuiltWheel, Manifest, Product, check, publish};
use crate::inspect::{Destination, Gate, System};
use crate::python::{Code, Library, wheel};
use crate::sys::failure::{Failure, OnPath, Result};
use crate::sys::files::{self, file_name};

pub(crate) const DEPENDENCIES: &str = "dependencies";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Origin {
    Official,
    /// It was built just now, so it must hold nothing but the chosen code.
    Built {
        ptx: bool,
    },
    /// It was built earlier, perhaps for more GPUs.
    Kept,
}

/// What a wheel must be.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Expectation {
    /// The wheel, or the folder that holds just it.
    wheel: PathBuf,
    library: Library,
    system: System,
    gate: Gate,
    /// Each GPU, with the level of the driver that must load the code and whether that is assumed.
    gpus: Vec<(Sm, Option<Cuda>, bool)>,
    pub origin: Origin,
}

impl Expectation {
    pub(crate) fn new(
        wheel: &Path,
        library: Library,
        system: System,
        targets: &[Target],
        gate: Gate,
        origin: Origin,
    ) -> Self {
        let gpu = |target: &Target| {
            (
                target.sm,
                target.driver.as_ref().map(|driver| driver.cuda),
                target.is_assumed_newest(),
            )
        };
        Self {
            wheel: wheel.to_owned(),
            library,
            system,
            gate,
            gpus: targets.iter().map(gpu).collect(),
            origin,
        }
    }

    /// Why the wheel will not do, if it will not. It is an error if it cannot be read.
    pub(crate) fn objection(&self, profiles: &Profiles) -> Result<Option<String>> {
        let target = |&(sm, cuda, implied): &(Sm, Option<Cuda>, bool)| {
            let driver = cuda.map(|cuda| Driver { cuda, owner: "the target".to_owned(), implied });
            Target { sm, driver, l4t: None }
        };
        let targets: Vec<_> = self.gpus.iter().map(target).collect();
        let path = wheel::only_one_at(&self.wheel)?;
        let code = Code::read(&path)?;
        let surplus = || {
            let Origin::Built { ptx } = self.origin else { return None };
            let mut modules = code.modules();
            modules.find_map(|(name, contents)| {
                Some(format!("its {name} {}", check::surplus(contents, &targets, ptx)?))
            })
        };
        let destination =
            |target: &Target| Destination::of_system(target.clone(), self.system.clone());
        let destinations: Vec<_> = targets.iter().map(destination).collect();
        let why =
            code.objection(self.library, &destinations, &self.gate, profiles).or_else(surplus);
        Ok(why.map(|why| format!("{} did not pass inspection: {why}", file_name(&path))))
    }
}

/// Completes `manifest` from the wheels in `dir`, and writes it there.
pub(crate) fn write_manifest(
    dir: &Path,
    mut manifest: Manifest,
    optional_modules: &[String],
) -> Result<()> {
    let path = wheel::only_one_at(dir)?;
    let code = Code::read(&path)?;
    if let Some(built) = &mut manifest.wheel {
        built.file = file_name(&path);
        built.missing_modules =
            optional_modules.iter().filter(|name| !code.has(name)).cloned().collect();
    }
    let dependencies = wheel::at(&dir.join(DEPENDENCIES));
    let names = dependencies.iter().map(|path| format!("{DEPENDENCIES}/{}", file_name(path)));
    for name in names.chain([file_name(&path)]) {
        let hash = files::sha256(&read(dir, &name)?);
        manifest.files.insert(name, hash);
    }
    manifest.write(dir)
}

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
    pub(crate) fn open(dir: &Path, library: Library) -> Result<Self> {
        let rebuild = format!(
            "make one with `gpusetup build {} --out DIR`, and copy the whole folder",
            library.name()
        );
        let manifest = Manifest::read(dir)?.filter(|manifest| manifest.library == library.name());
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
}

/// Copies the folder `from` into `out`, which the caller has locked.
pub(crate) fn publish_bundle(from: &Path, out: &Path) -> Result<()> {
    let mut manifest = Manifest::read(from)?
        .ok_or_else(|| Failure::cannot(format!("there is no build in {}", from.display())))?;
    let product = |name: &String| {
        Ok(Product { name: name.clone(), content: read(from, name)?, is_program: false })
    };
    let products = manifest.files.keys().map(product).collect::<Result<Vec<_>>>()?;
    publish(out, &products, &mut manifest)
}
