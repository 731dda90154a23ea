//! Builds gpusetup-array and its smoke program.

use std::ffi::OsString;
use std::path::PathBuf;

use gpusetup_profiles::Version;
use gpusetup_toolchain::{Choice, Target, variable};

use super::{Plan, Stage, Step, fetch};
use crate::array_source;
use crate::products::SMOKE;
use crate::sys::invocation::Invocation;

/// Above the largest rustc process of this build.
pub(crate) const MEMORY_PER_JOB: u64 = 600 << 20;

/// All that the plan depends on.
pub(crate) struct Recipe {
    pub choices: Vec<Choice>,
    pub ptx: bool,
    pub offline: bool,
    pub jobs: usize,
    pub cache: PathBuf,
    pub profiles: Option<PathBuf>,
    pub cargo: PathBuf,
    /// Such as `aarch64-unknown-linux-gnu`.
    pub rust_target: String,
    /// For a cross build, the C library that it is linked against.
    pub glibc: Option<Version>,
    /// Needed only if a compiler is missing.
    pub pip: Option<Invocation>,
}

impl Recipe {
    /// Where the crate is built. All targets share it, so a new SM rebuilds only the crate itself.
    pub(crate) fn source_dir(&self) -> PathBuf {
        self.cache.join(array_source::PLACE)
    }

    fn target_dir(&self) -> PathBuf {
        self.cache.join("array/target")
    }

    /// The smoke program, once the plan has run.
    pub(crate) fn program(&self) -> PathBuf {
        self.target_dir().join(&self.rust_target).join("release/examples").join(SMOKE)
    }

    pub(crate) fn plan(&self) -> Plan {
        let mut stages = fetch::stages(&self.choices, self.pip.as_ref());
        let (build, target) = match &self.glibc {
            Some(glibc) => ("zigbuild", format!("{}.{glibc}", self.rust_target)),
            None => ("build", self.rust_target.clone()),
        };
        let cargo = Invocation::new(&self.cargo)
            .args([build, "--release", "--example", SMOKE, "--color", "never"])
            .args(self.offline.then_some("--offline"))
            .args(["--jobs", &self.jobs.to_string(), "--target", &target])
            .arg("--manifest-path")
            .arg(self.source_dir().join("Cargo.toml"))
            .arg("--target-dir")
            .arg(self.target_dir())
            .envs(self.variables())
            .envs([(variable::CACHE, &self.cache)])
            .envs(self.profiles.iter().map(|dir| (variable::PROFILES, dir)))
            .envs((!self.ptx).then_some((variable::PTX, "0")))
            // It would leave the kernels out.
            .envs([("DOCS_RS", "")]);
        let steps = [Step::UnpackArraySource(self.source_dir()), Step::Run(cargo)];
        stages.push(Stage::new("Building gpusetup-array", steps));
        Plan { stages }
    }

    pub(crate) fn targets(&self) -> Vec<Target> {
        self.choices.iter().map(|choice| choice.target.clone()).collect()
    }

    /// The variables with which a build script comes to the same choices.
    pub(crate) fn variables(&self) -> Vec<(&'static str, OsString)> {
        let mut variables =
            Vec::from(Target::variables(&self.targets()).map(|(name, value)| (name, value.into())));
        variables.extend(self.ptx.then(|| (variable::PTX, "1".into())));
        variables.extend(naming_nvcc(&self.choices));
        variables
    }
}

/// The variables that make gpusetup-build use the chosen nvcc, if one serves all the targets.
pub(super) fn naming_nvcc(choices: &[Choice]) -> Vec<(&'static str, OsString)> {
    if let [first, rest @ ..] = choices
        && rest.iter().all(|choice| choice.compiler == first.compiler)
        && let Some(host_compiler) = &first.compiler.host_compiler
    {
        return vec![
            ("NVCC", first.compiler.path.clone().into()),
            ("NVCC_CCBIN", host_compiler.into()),
        ];
    }
    Vec::new()
}
