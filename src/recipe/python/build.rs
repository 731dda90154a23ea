//! Builds a wheel from source into the cache, with all the wheels that installing it takes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gpusetup_profiles::{Profiles, Sm, Source};
use gpusetup_toolchain::{Choice, Compiler, Target};

use super::pip::{self, Pinned, Pip};
use super::{PythonSetup, Recipe, Selection, Toolkit};
use crate::inspect::Gate;
use crate::products::wheels::{DEPENDENCIES, Expectation, Origin};
use crate::products::{BuiltTarget, BuiltWheel, Manifest};
use crate::recipe::patch::Patch;
use crate::recipe::{Stage, Step, Task, gencode};
use crate::sys::failure::{Failure, Result};
use crate::sys::files;
use crate::sys::invocation::Invocation;
use crate::sys::words;

pub(crate) struct Build<'a> {
    pub setup: &'a PythonSetup,
    pub selection: &'a Selection<'a>,
    pub source: &'a Source,
    pub toolkit: &'a Toolkit,
    pub compiler: &'a Compiler,
    pub jobs: usize,
    pub(super) ptx: Option<Sm>,
    patches: Vec<Patch>,
    offline: bool,
    profiles: &'a Profiles,
}

/// What the user may choose of a build.
#[derive(Default)]
pub(crate) struct Options {
    pub ptx: bool,
    pub offline: bool,
    pub jobs: Option<usize>,
    pub patches: Vec<Patch>,
}

impl<'a> Build<'a> {
    pub(crate) fn new(
        setup: &'a PythonSetup,
        selection: &'a Selection<'a>,
        options: &Options,
        profiles: &'a Profiles,
    ) -> Result<Self> {
        let compiler = setup.compiler.as_ref().map_err(|failure| Failure {
            message: format!("{selection} must be built from source, and {}", failure.message),
            ..failure.clone()
        })?;
        let (Some(source), Some(toolkit)) = (&selection.row.source, &setup.toolkit) else {
            return Err(Failure::cannot(format!("{selection} cannot be built from source here")));
        };
        let has_kernels = selection.library.has_kernels();
        Ok(Self {
            setup,
            selection,
            source,
            toolkit,
            compiler,
            jobs: options
                .jobs
                .filter(|_| source.further_job_mib.is_some())
                .unwrap_or_else(|| fitting_jobs(source, setup)),
            ptx: setup.sms().last().copied().filter(|_| options.ptx && has_kernels),
            patches: [
                Patch::built_in(selection.library.name(), &selection.version),
                options.patches.clone(),
            ]
            .concat(),
            offline: options.offline,
            profiles,
        })
    }

    pub(crate) fn has_patches(&self) -> bool {
        !self.patches.is_empty()
    }

    /// Whether nvcc and the linker take it. They split paths at some characters, and hand them to a
    /// shell.
    pub(crate) fn can_compile_in(dir: &Path) -> bool {
        dir.to_str()
            .is_some_and(|text| !text.contains(|c: char| c.is_control() || "'\"`$,:\\".contains(c)))
    }

    /// The folder in the cache. pip's own cache knows nothing of SMs and toolkits, and would give
    /// back a wheel for another GPU.
    pub(crate) fn bundle(&self) -> PathBuf {
        let (PythonSetup { python, cuda, cache, .. }, selection) = (self.setup, self.selection);
        let texts: Vec<_> = self.patches.iter().map(|patch| &patch.text).collect();
        let Compiler { build, path, host_compiler, .. } = self.compiler;
        let rest = format!(
            "{:?}",
            (build, path, host_compiler, &python.abi, self.ptx, texts, &self.source.requires)
        );
        cache.join("wheels").join(format!(
            "{}-{}-{}-cuda{cuda}-{}-{}-{}",
            selection.library.name(),
            selection.version,
            Sm::join(self.setup.sms(), "+"),
            python.tag(),
            python.cpu,
            &files::sha256(rest.as_bytes())[..8]
        ))
    }

    /// Where it is compiled.
    pub(crate) fn work(&self) -> PathBuf {
        let usual = self.setup.cache.join("build");
        if Self::can_compile_in(&usual) {
            return usual;
        }
        format!("/var/tmp/gpusetup-{}", &files::sha256(usual.as_os_str().as_encoded_bytes())[..16])
            .into()
    }

    pub(crate) fn manifest(&self) -> Manifest {
        let Self { setup, selection, .. } = self;
        let built = |target: &Target| {
            let choice = Choice {
                target: target.clone(),
                compiler: self.compiler.clone(),
                passed_over: Vec::new(),
            };
            let codes = gencode::values(&[target.sm], self.ptx.filter(|sm| *sm == target.sm));
            let flags = codes.iter().map(|code| format!("--generate-code={code}"));
            BuiltTarget {
                flags: flags.filter(|_| selection.library.has_kernels()).collect(),
                ..BuiltTarget::new(&choice, self.profiles)
            }
        };
        let system = format!("{}-unknown-linux-gnu", setup.python.cpu);
        let targets = setup.targets.iter().map(built).collect();
        let wheel = BuiltWheel {
            file: String::new(),
            version: selection.version.clone(),
            python: setup.python.version.clone(),
            missing_modules: Vec::new(),
            patches: self.patches.iter().map(|patch| patch.name.clone()).collect(),
        };
        Manifest {
            wheel: Some(wheel),
            ..Manifest::new(selection.library.name(), &system, targets, self.ptx.is_some())
        }
    }

    /// All downloads come first, so that a lost connection cannot waste the compiling.
    pub(crate) fn stages(&self) -> Result<Vec<Stage>> {
        let (python, selection) = (&self.setup.python, self.selection);
        let (work, partial) = (self.work(), self.setup.cache.join("partial"));
        let (environment, dependencies) = (work.join("env"), partial.join(DEPENDENCIES));
        let pinned = Pinned::of(python, self.profiles)?;
        let (own_python, pip_wheel) =
            (environment.join("bin/python"), pinned.wheel_in(&dependencies));
        let pip = Pip::of(&own_python, self.offline).sealed();

        let mut prepare = vec![
            Step::RemoveDir(partial.clone()),
            Step::RemoveDir(work.clone()),
            Step::MakeDir(dependencies.clone()),
            // This fails if another user has made the folder since.
            Step::Run(
                Invocation::new("mkdir")
                    .args(["-m", "700"])
                    .arg(&work)
                    .arg(work.join("tmp"))
                    .arg(work.join("source")),
            ),
            // With pip it would need Debian's python3-venv, and bring a pip as old as the system's.
            Step::Run(
                Invocation::new(&python.program)
                    .args(["-m", "venv", "--without-pip"])
                    .arg(&environment),
            ),
        ];
        prepare.extend(self.trial());
        prepare.extend(pinned.fetch(&Pip::of(&python.program, self.offline), &work, &dependencies));
        // Straight from its wheel, the pip for Python 3.6 cannot start a build backend.
        let bootstrap =
            Pip::from_wheel(&own_python, &pip_wheel, self.offline).sealed().isolated("install");
        prepare.push(Step::Run(
            bootstrap.args(["--no-index", "--no-compile", "--ignore-installed"]).arg(&pip_wheel),
        ));
        prepare.push(Step::Run(
            pip.fetch("install")
                .args(["--only-binary=:all:", "--no-warn-script-location"])
                .args(&self.source.requires),
        ));

        // One run for each NumPy, since pip takes only one of a name.
        let gather = selection.numpy.spares.iter().map(|numpy| {
            let needs = selection.requires.iter().chain([numpy]).map(ToString::to_string);
            let wheel =
                pip.fetch("wheel").args(["--prefer-binary", "--only-binary=numpy", "--wheel-dir"]);
            Step::Run(wheel.arg(&dependencies).args(needs))
        });
        let compile = (pip.isolated("wheel"))
            .args([
                "--verbose",
                "--no-index",
                "--no-deps",
                "--no-build-isolation",
                "--no-cache-dir",
                "--wheel-dir",
            ])
            .arg(&partial)
            .arg(work.join("source"))
            .envs(self.variables());
        let check = Expectation::new(
            &partial,
            selection.library,
            self.setup.system(),
            &self.setup.targets,
            Gate::default(),
            Origin::Built { ptx: self.ptx.is_some() },
        );
        let keep = [
            Step::Own(Task::InspectWheel(check)),
            Step::Own(Task::WriteManifest {
                dir: partial.clone(),
                manifest: self.manifest().into(),
                optional_modules: self.source.optional_modules.clone(),
            }),
            Step::RemoveDir(self.bundle()),
            Step::MakeDir(self.setup.cache.join("wheels")),
            Step::Rename { from: partial, to: self.bundle() },
            Step::RemoveDir(work),
        ];
        let jobs = words::count(self.jobs, "job");
        Ok(vec![
            Stage::new("Making an environment to build in", prepare),
            Stage::new(format!("Fetching what {} needs", selection.library), gather),
            Stage::new(format!("Fetching the source of {selection}"), self.fetch_source(&pip)),
            Stage::new(format!("Compiling {selection} with {jobs}"), [Step::Run(compile)]),
            Stage::new("Inspecting the wheel", keep),
        ])
    }

    /// CuPy first runs nvcc when most of its build is over, which is late to find that it cannot work.
    fn trial(&self) -> Vec<Step> {
        if !self.selection.library.has_kernels() {
            return Vec::new();
        }
        let path = self.work().join("trial.cu");
        let codes = gencode::values(&self.setup.sms(), None);
        let compile = self
            .nvcc()
            .args(codes.iter().flat_map(|code| ["-gencode", code]))
            .arg(&path)
            .arg("-o")
            .arg(path.with_extension(""));
        let lines = vec!["__global__ void kernel() {} int main() { return 0; }".to_owned()];
        vec![
            Step::Write { path, lines },
            Step::Run(compile.envs([("TMPDIR", self.work().join("tmp"))])),
        ]
    }

    /// nvcc, with the g++ that it accepts.
    pub(super) fn nvcc(&self) -> Invocation {
        let host_compiler =
            self.compiler.host_compiler.iter().flat_map(|gxx| ["-ccbin".as_ref(), gxx.as_os_str()]);
        Invocation::new(&self.compiler.path).args(host_compiler)
    }

    /// pip runs the library's configuration even to download it, so this takes the build's variables.
    fn fetch_source(&self, pip: &Pip) -> Vec<Step> {
        let (selection, work) = (self.selection, self.work());
        let (list, archive, source) =
            (work.join("source.txt"), work.join("archive"), work.join("source"));
        let sha256 = (selection.version == selection.row.version).then_some(&*self.source.sha256);
        let download = (pip.fetch("download"))
            .args([
                "--no-deps",
                "--no-build-isolation",
                "--no-binary",
                selection.library.name(),
                "--dest",
            ])
            .arg(&archive)
            .arg("--requirement")
            .arg(&list)
            .envs(self.variables());
        let unpack = Invocation::new("sh")
            .args(["-c", r#"tar -xzf "$0"/*.tar.gz --strip-components 1 --no-same-owner -C "$1""#]);
        let mut steps = vec![
            pip::pin(list, &selection.requirement(), sha256),
            Step::Run(download),
            Step::Run(unpack.arg(archive).arg(&source)),
        ];
        steps.extend(Patch::apply_all(&self.patches, &source, &work));
        steps
    }

    fn variables(&self) -> Vec<(&'static str, OsString)> {
        let Self { setup, toolkit, .. } = self;
        let mut variables = (Recipe::of(self.selection.library).variables)(self);
        variables.extend([
            ("PATH", setup.prefixed("PATH", self.compiler.path.parent().map(Path::to_owned))),
            ("LIBRARY_PATH", setup.prefixed("LIBRARY_PATH", toolkit.link_path())),
            (
                "LD_LIBRARY_PATH",
                setup.prefixed(
                    "LD_LIBRARY_PATH",
                    (!toolkit.is_searched).then(|| toolkit.libraries.clone()),
                ),
            ),
            // /tmp may be memory, and this folder is known to have room.
            ("TMPDIR", self.work().join("tmp").into()),
            // They would add architectures.
            ("NVCC_APPEND_FLAGS", "".into()),
            ("NVCC_PREPEND_FLAGS", "".into()),
            // Python 3.6 takes files for ASCII in the C locale, as in a container.
            ("LC_ALL", "C.UTF-8".into()),
        ]);
        variables
    }
}

fn fitting_jobs(source: &Source, setup: &PythonSetup) -> usize {
    let further = source.further_job_mib.zip(setup.memory).map_or(0, |(each, memory)| {
        (memory.available >> 20).saturating_sub(source.memory_mib.into()) / u64::from(each.get())
    });
    usize::try_from(further).map_or(setup.cores, |further| setup.cores.min(further + 1))
}
