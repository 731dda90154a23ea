//! `gpusetup-build.json`: what a build made, for whom, and whether it has run.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path};

use gpusetup_profiles::{CompilerKind, Cuda, Profiles, Sm, Version};
use gpusetup_toolchain::{Choice, Code};
use serde::{Deserialize, Serialize};

use crate::sys::{Failure, OnPath, Result, files};

const SCHEMA: u64 = 1;

/// Users keep these, so a field is never removed or given a new meaning, and a new one has a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub schema: u64,
    /// The version of gpusetup that built it.
    pub gpusetup: String,
    pub library: String,
    /// The CPU and system that the program is for.
    pub rust_target: String,
    pub targets: Vec<BuiltTarget>,
    /// The SM whose PTX is included, if any.
    pub ptx: Option<Sm>,
    /// The SHA-256 of each file, by its path in the folder.
    pub files: BTreeMap<String, String>,
    /// What each link points to, such as the library that has it as its soname.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub links: BTreeMap<String, String>,
    /// The last run of the smoke kernels; none if they have not run on a GPU.
    pub gpu_run: Option<GpuRun>,
    /// Only for a Python library.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wheel: Option<BuiltWheel>,
    /// Only for a user's own build: which of the files can be run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub programs: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BuiltWheel {
    /// Its name among the files.
    pub file: String,
    pub version: pep440_rs::Version,
    pub python: Version,
    /// What the library's build left out.
    pub missing_modules: Vec<String>,
    pub patches: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BuiltTarget {
    pub sm: Sm,
    pub compiler: BuiltWith,
    pub flags: Vec<String>,
    /// The oldest driver that loads the code.
    pub oldest_driver: Option<Cuda>,
    /// The JetPacks whose stock driver loads it.
    pub jetpacks: Vec<Version>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BuiltWith {
    pub name: CompilerKind,
    pub cuda: Cuda,
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GpuRun {
    pub gpu: String,
    pub sm: Sm,
    pub passed: bool,
}

impl BuiltTarget {
    pub(crate) fn new(Choice { target, compiler, .. }: &Choice, profiles: &Profiles) -> Self {
        let toolkit = profiles.toolkit(compiler.cuda);
        Self {
            sm: target.sm,
            compiler: BuiltWith {
                name: compiler.kind,
                cuda: compiler.cuda,
                version: compiler.build.clone(),
            },
            flags: compiler.flags(Code::Cubin(target.sm)),
            oldest_driver: toolkit.map(|toolkit| toolkit.oldest_driver),
            jetpacks: toolkit
                .map(|toolkit| profiles.jetpacks_loading(target.sm, toolkit))
                .unwrap_or_default(),
        }
    }

    /// For a build whose other flags are its own.
    pub(crate) fn wrapped(choice: &Choice, profiles: &Profiles) -> Self {
        let sm = choice.target.sm;
        let flags = vec![format!("-gencode=arch={},code={sm}", sm.virtual_name())];
        Self { flags, ..Self::new(choice, profiles) }
    }
}

impl Manifest {
    pub(crate) const NAME: &str = "gpusetup-build.json";

    /// A manifest that lists no files yet.
    pub(crate) fn new(
        library: &str,
        rust_target: &str,
        targets: Vec<BuiltTarget>,
        ptx: bool,
    ) -> Self {
        Self {
            schema: SCHEMA,
            gpusetup: env!("CARGO_PKG_VERSION").to_owned(),
            library: library.to_owned(),
            rust_target: rust_target.to_owned(),
            ptx: targets.last().filter(|_| ptx).map(|target| target.sm),
            targets,
            files: BTreeMap::new(),
            links: BTreeMap::new(),
            gpu_run: None,
            wheel: None,
            programs: None,
        }
    }

    pub(crate) fn sms(&self) -> Vec<Sm> {
        self.targets.iter().map(|target| target.sm).collect()
    }

    /// Each file with its hash, and each link with its target.
    pub(super) fn entries(&self) -> impl Iterator<Item = (&str, &String)> {
        self.files.iter().chain(&self.links).map(|(name, content)| (name.as_str(), content))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries().map(|(name, _)| name)
    }

    /// Such as `aarch64`.
    pub(crate) fn cpu(&self) -> &str {
        self.rust_target.split('-').next().unwrap_or_default()
    }

    /// The manifest in `dir`, if there is one.
    pub(crate) fn read(dir: &Path) -> Result<Option<Self>> {
        let path = dir.join(Self::NAME);
        let bytes = match fs::metadata(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(None);
            }
            // Reading a FIFO would never end.
            Ok(metadata) if !metadata.is_file() => Vec::new(),
            _ => fs::read(&path).on_path("read", &path)?,
        };
        Self::parse(&bytes).map(Some).map_err(|why| {
            Failure::cannot(format!("cannot use {}: {why}", path.display()))
                .hint("build into another folder with --out, or move this one away")
        })
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let invalid = |error| format!("it is not a manifest that gpusetup wrote ({error})");
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        let value: serde_json::Value = serde_json::from_slice(bytes).map_err(invalid)?;
        if let Some(schema) = value["schema"].as_u64().filter(|schema| *schema > SCHEMA) {
            return Err(format!("it has schema {schema}, and needs a newer gpusetup"));
        }
        let manifest: Self = serde_json::from_value(value).map_err(invalid)?;
        // A later build removes these files.
        let is_inside = |name: &str| {
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        };
        let programs = manifest.programs.iter().flatten().map(String::as_str);
        let outside = manifest.names().chain(programs).find(|name| !is_inside(name));
        match outside {
            Some(name) => Err(format!("it lists {name:?}, which is outside its folder")),
            None => Ok(manifest),
        }
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let text = serde_json::to_string_pretty(self)
            .map_err(|error| Failure::cannot(error.to_string()))?;
        Ok((text + "\n").into_bytes())
    }

    pub(crate) fn write(&self, dir: &Path) -> Result<()> {
        files::replace(&dir.join(Self::NAME), &self.to_bytes()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// They stand for manifests that users have kept, and never change.
    const SCHEMA_1: &str = include_str!("../../tests/data/manifest-schema-1.json");
    const OF_A_WHEEL: &str = include_str!("../../tests/data/manifest-schema-1-wheel.json");
    const OF_A_PROJECT: &str = include_str!("../../tests/data/manifest-schema-1-project.json");

    #[test]
    fn a_schema_1_manifest_opens_whole() {
        for text in [SCHEMA_1, OF_A_WHEEL, OF_A_PROJECT] {
            let manifest = Manifest::parse(text.as_bytes()).unwrap();
            assert_eq!(String::from_utf8(manifest.to_bytes().unwrap()).unwrap(), text);
        }
    }

    #[test]
    fn a_later_schema_or_a_path_out_of_the_folder_is_refused() {
        let error = |from, to| Manifest::parse(SCHEMA_1.replace(from, to).as_bytes()).unwrap_err();
        assert_eq!(
            error("\"schema\": 1", "\"schema\": 2"),
            "it has schema 2, and needs a newer gpusetup"
        );
        assert!(error("crate/", "../").contains("outside its folder"));
        assert!(error("crate/", "/etc/").contains("outside its folder"));
    }
}
