//! The compiled modules of a Python library, in its wheel or where it is installed.

use std::path::Path;

use gpusetup_profiles::{Cuda, Profiles};
use gpusetup_scan::{Contents, Found};
use gpusetup_toolchain::Target;

use super::Library;
use crate::failure::{OnPath, Result};
use crate::inspect::{self, Verdict};

/// Each module's file name, with what it holds.
pub(crate) struct Code(Vec<(String, Contents)>);

impl Code {
    /// `path` is a wheel or a folder.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let mut found = Vec::new();
        gpusetup_scan::scan_path(path, &mut |file| found.push(file));
        found.retain(|file| file.contents.is_err() || file.path.extension() == Some("so".as_ref()));
        let module = |Found { path, contents }| {
            Ok((inspect::file_name(&path), contents.on_path("read", &path)?))
        };
        found.into_iter().map(module).collect::<Result<_>>().map(Self)
    }

    pub(crate) fn modules(&self) -> impl Iterator<Item = (&str, &Contents)> {
        self.0.iter().map(|(file, contents)| (file.split('.').next().unwrap_or(file), contents))
    }

    pub(crate) fn has(&self, module: &str) -> bool {
        self.modules().any(|(name, _)| name == module)
    }

    /// Why it is not a whole build for this CPU, if it is not.
    pub(crate) fn defect(&self, library: Library, cpu: &str) -> Option<String> {
        let has_kernels = |module: &str| {
            let mut named = self.modules().filter(|(name, _)| *name == module);
            named.any(|(_, contents)| contents.containers.keys().any(|held| held.has_kernels))
        };
        let mut cpus =
            self.modules().filter_map(|(_, contents)| Some(&contents.linkage.as_ref()?.cpu));
        if self.0.is_empty() {
            Some("it has no compiled modules".to_owned())
        } else if let Some(other) = cpus.find(|own| *own != cpu) {
            Some(format!("it is built for {other}, and this Python is for {cpu}"))
        } else {
            let lacking = library.device_modules().iter().find(|module| !has_kernels(module))?;
            Some(format!("its module {lacking} is missing, or has no kernels"))
        }
    }

    /// The worst verdict below `native` for any of the targets, with the module and the reason.
    pub(crate) fn misfit(
        &self,
        targets: &[Target],
        profiles: &Profiles,
    ) -> Option<(Verdict, String)> {
        let judged = targets.iter().flat_map(|target| {
            self.modules().map(move |(name, contents)| {
                let judgement = inspect::judge(name, contents, target, profiles);
                let (verdict, sm) = (judgement.verdict, target.sm);
                (verdict, format!("its {name} is `{verdict}` on {sm}: {}", judgement.reason))
            })
        });
        judged.min().filter(|(verdict, _)| *verdict < Verdict::Native)
    }

    /// Whether every CUDA library that it links is one of this major release.
    pub(crate) fn links_only(&self, cuda: Cuda, profiles: &Profiles) -> bool {
        let linkages = self.modules().filter_map(|(_, contents)| contents.linkage.as_ref());
        (linkages.flat_map(|linkage| &linkage.needed).map(|name| profiles.cuda_majors_of(name)))
            .all(|majors| majors.is_empty() || majors.contains(&cuda.major))
    }
}
