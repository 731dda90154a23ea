//! The compiled modules of a Python library, in its wheel or where it is installed.

use std::path::Path;

use gpusetup_profiles::{Profiles, PythonLibrary};
use gpusetup_scan::{Contents, Found};
use gpusetup_toolchain::Target;

use super::Distribution;
use crate::inspect::faults::{self, Linked};
use crate::inspect::{self, Destination, Gate, Verdict};
use crate::sys::{OnPath, Result, files};

/// Each module's file name, with what it holds.
pub(crate) struct Code(Vec<(String, Contents)>);

impl Code {
    /// `path` is a wheel or a folder.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let mut found = Vec::new();
        gpusetup_scan::scan_path(path, &mut |file| found.push(file));
        found.retain(|file| file.contents.is_err() || file.path.extension() == Some("so".as_ref()));
        let module = |Found { path, contents }| {
            Ok((files::file_name(&path), contents.on_path("read", &path)?))
        };
        found.into_iter().map(module).collect::<Result<_>>().map(Self)
    }

    /// A library may also be a single file of Python, which has none.
    pub(crate) fn installed(library: &PythonLibrary, build: &Distribution) -> Result<Self> {
        let dir = build.import_dir().join(library.folder());
        if dir.exists() { Self::read(&dir) } else { Ok(Self(Vec::new())) }
    }

    pub(crate) fn modules(&self) -> impl Iterator<Item = (&str, &Contents)> {
        self.0.iter().map(|(file, contents)| (file.split('.').next().unwrap_or(file), contents))
    }

    pub(crate) fn has(&self, module: &str) -> bool {
        self.modules().any(|(name, _)| name == module)
    }

    /// Why it is not a whole build that runs natively at these destinations, if it is not.
    pub(crate) fn objection(
        &self,
        library: &PythonLibrary,
        destinations: &[Destination],
        gate: &Gate,
        profiles: &Profiles,
    ) -> Option<String> {
        let linked = |(file, contents): &(String, Contents)| {
            let (linkage, has_kernels) = (contents.linkage.clone()?, contents.has_kernels());
            Some(Linked { path: file.into(), linkage, has_kernels })
        };
        let linked: Vec<_> = self.0.iter().filter_map(linked).collect();
        let at = |destination: &Destination| {
            let faults = faults::find(&linked, &faults::names_of(&linked), destination, profiles);
            let fault = faults.into_iter().find(|fault| gate.stops(fault)).and_then(|fault| {
                Some(format!("{}: {}", fault.paths.first()?.display(), fault.message))
            });
            let mut misfits = self.misfits(&destination.target, profiles).into_iter();
            fault.or_else(|| Some(misfits.find(|(verdict, _)| !gate.allows(*verdict))?.1))
        };
        self.defect(library).or_else(|| destinations.iter().find_map(at))
    }

    fn defect(&self, library: &PythonLibrary) -> Option<String> {
        let has_kernels = |module: &str| {
            self.modules().any(|(name, contents)| name == module && contents.has_kernels())
        };
        let missing = library.modules.iter().find(|module| !self.has(module));
        let empty = library.device_modules.iter().find(|module| !has_kernels(module));
        (missing.map(|module| format!("its module {module} is missing")))
            .or(empty.map(|module| format!("its module {module} is missing, or has no kernels")))
    }

    /// Each verdict below `native`, worst first, with the module and the reason.
    pub(crate) fn misfits(&self, target: &Target, profiles: &Profiles) -> Vec<(Verdict, String)> {
        let judged = self.modules().map(|(name, contents)| {
            let judgement = inspect::judge(name, contents, target, profiles);
            let (verdict, sm) = (judgement.verdict, target.sm);
            (verdict, format!("its {name} is `{verdict}` on {sm}: {}", judgement.reason))
        });
        let mut misfits: Vec<_> =
            judged.filter(|(verdict, _)| *verdict < Verdict::Native).collect();
        misfits.sort();
        misfits
    }
}
