//! Builds a wheel from source into the cache, with all the wheels that installing it takes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gpusetup_profiles::{Profiles, Sm, Source};
use gpusetup_toolchain::{Choice, Compiler, Target};

use super::pip::{ONLY_WHEELS, Pinned, Pip};
use super::{Bundle, Code, DEPENDENCIES, Export, PythonSetup, Selection, wheel};
use crate::inspect::Gate;
use crate::plan::fetch::pinned;
use crate::plan::patch::Patch;
use crate::plan::{Effect, Stage, Step};
use crate::products::{self, BuiltTarget, BuiltWheel, Manifest};
use crate::projects::spelling::Spelling;
use crate::projects::toolkit::Toolkit;
use crate::sys::{Failure, Invocation, Result, files, words};

pub(crate) struct WheelBuild<'a> {
    pub(super) setup: &'a PythonSetup,
    pub(super) selection: &'a Selection<'a>,
    pub(super) source: &'a Source,
    pub(super) toolkit: &'a Toolkit,
    pub compiler: &'a Compiler,
    jobs: usize,
    ptx: bool,
    patches: Vec<Patch>,
    offline: bool,
    profiles: &'a Profiles,
}

/// What the user may choose of a build.
pub(crate) struct BuildOptions {
    pub ptx: bool,
    pub offline: bool,
    pub jobs: Option<usize>,
    pub patches: Vec<Patch>,
}

impl<'a> WheelBuild<'a> {
    pub(crate) fn new(
        setup: &'a PythonSetup,
        selection: &'a Selection<'a>,
        options: &BuildOptions,
        profiles: &'a Profiles,
    ) -> Result<Self> {
        let compiler = setup.compiler.as_ref().map_err(|failure| Failure {
            message: format!("{selection} must be built from source, and {}", failure.message),
            ..failure.clone()
        })?;
        let (Some(source), Some(toolkit)) = (&selection.row.source, &setup.toolkit) else {
            return Err(Failure::cannot(format!("{selection} cannot be built from source here")));
        };
        let named_jobs = options.jobs.filter(|_| source.further_job_mib.is_some());
        let built_in = Patch::built_in(&selection.library.name, &selection.version);
        Ok(Self {
            setup,
            selection,
            source,
            toolkit,
            compiler,
            jobs: named_jobs.unwrap_or_else(|| fitting_jobs(source, setup)),
            ptx: options.ptx && selection.library.has_kernels(),
            patches: [built_in, options.patches.clone()].concat(),
            offline: options.offline,
            profiles,
        })
    }

    fn code(&self) -> Spelling {
        Spelling::new(&self.setup.targets, self.ptx)
    }

    /// The earlier build of just this, if the cache has it whole.
    pub(crate) fn cached(&self) -> Option<Bundle> {
        self.setup.is_here.then(|| self.open().ok()).flatten()
    }

    /// What the stages have made.
    pub(crate) fn open(&self) -> Result<Bundle> {
        Bundle::open(&self.bundle(), self.selection.library)
    }

    pub(super) fn has_patches(&self) -> bool {
        !self.patches.is_empty()
    }

    /// Whether nvcc and the linker take it. They split paths at some characters, and hand them to a
    /// shell.
    pub(super) fn can_compile_in(dir: &Path) -> bool {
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
            (
                build,
                path,
                host_compiler,
                &python.abi,
                self.code().ptx,
                texts,
                &self.source.requires
            )
        );
        cache.join("wheels").join(format!(
            "{}-{}-{}-cuda{cuda}-{}-{}-{}",
            selection.library.name,
            selection.version,
            Sm::join(self.setup.sms(), "+"),
            python.tag(),
            python.cpu,
            &files::sha256(rest.as_bytes())[..8]
        ))
    }

    /// Where it is compiled.
    pub(super) fn work(&self) -> PathBuf {
        let usual = self.setup.cache.join("build");
        if Self::can_compile_in(&usual) {
            return usual;
        }
        format!("/var/tmp/gpusetup-{}", &files::sha256(usual.as_os_str().as_encoded_bytes())[..16])
            .into()
    }

    pub(crate) fn targets(&self) -> Vec<BuiltTarget> {
        let codes = self.code().gencode();
        let built = |target: &Target| {
            let choice = Choice {
                target: target.clone(),
                compiler: self.compiler.clone(),
                passed_over: Vec::new(),
            };
            let own = format!("arch={},", target.sm.virtual_name());
            let codes = codes
                .iter()
                .filter(|code| self.selection.library.has_kernels() && code.starts_with(&own));
            let flags = codes.map(|code| format!("--generate-code={code}")).collect();
            BuiltTarget { flags, ..BuiltTarget::new(&choice, self.profiles) }
        };
        self.setup.targets.iter().map(built).collect()
    }

    /// All downloads come first, so that a lost connection cannot waste the compiling.
    pub(crate) fn stages(&self) -> Result<Vec<Stage<'_>>> {
        let Self { setup: PythonSetup { origin, cache, .. }, selection, source, .. } = self;
        let (work, partial) = (self.work(), cache.join("partial"));
        let pip = Pip::of(&work.join("env/bin/python"), self.offline).sealed();

        // One run for each NumPy, since pip takes only one of a name.
        let requires: Vec<_> = selection.requires.iter().map(ToString::to_string).collect();
        let gather = selection.numpy.spares.iter().map(|numpy| {
            let wheel =
                pip.fetch("wheel").args(["--prefer-binary", "--only-binary=numpy", "--wheel-dir"]);
            Step::run(wheel.arg(partial.join(DEPENDENCIES)).args(&requires).arg(numpy.to_string()))
        });
        let needs = [&requires[..], &["NumPy".to_owned()]].concat().join(", ");
        let compile = (pip.isolated("wheel"))
            .args([
                "--verbose",
                "--no-index",
                "--no-deps",
                "--no-build-isolation",
                "--no-cache-dir",
            ])
            .arg("--wheel-dir")
            .arg(&partial)
            .arg(work.join("source"))
            .envs(self.variables());
        let (jobs, sms) = (words::count(self.jobs, "job"), Sm::join(self.setup.sms(), ", "));
        let built = partial.clone();
        let keep = [
            Step::own("Inspect the new wheel, and write its manifest", move || self.seal(&built)),
            Step::move_dir(&partial, &self.bundle()),
            Step::remove_dir(&work),
        ];
        Ok(vec![
            self.environment(&pip, &partial)?,
            Stage::new(format!("Fetching what {} needs", selection.library), gather)
                .does(Effect::Fetch, format!("{needs} from {origin}, to keep beside the wheel"))
                .takes(Some(1)),
            Stage::new(format!("Fetching the source of {selection}"), self.fetch_source(&pip))
                .does(Effect::Fetch, format!("the source of {selection} from {origin}"))
                .takes(Some(1)),
            Stage::new(format!("Compiling {selection} with {jobs}"), [Step::run(compile)])
                .does(Effect::Build, format!("{selection} for {sms}, with {jobs}"))
                .takes(source.minutes.map(|minutes| minutes.div_ceil(self.jobs as u32))),
            Stage::new("Inspecting the wheel", keep),
        ])
    }

    fn environment(&self, pip: &Pip, partial: &Path) -> Result<Stage<'static>> {
        let (python, work, dependencies) =
            (&self.setup.python, self.work(), partial.join(DEPENDENCIES));
        let pinned = Pinned::of(python, self.profiles)?;
        // This fails if another user has made the folder since.
        let private = Invocation::new("mkdir").args(["-m", "700"]);
        // With pip it would need Debian's python3-venv, and bring a pip as old as the system's.
        let venv = Invocation::new(&python.program).args(["-m", "venv", "--without-pip"]);
        let mut steps = vec![
            Step::fresh_dir(partial, &[DEPENDENCIES]),
            Step::remove_dir(&work),
            Step::run(private.args([&work, &work.join("tmp"), &work.join("source")])),
            Step::run(venv.arg(work.join("env"))),
        ];
        steps.extend(self.trial().into_iter().flatten());
        steps.extend(pinned.fetch(&Pip::of(&python.program, self.offline), &work, &dependencies));
        // Straight from its wheel, the pip for Python 3.6 cannot start a build backend.
        let wheel = pinned.wheel_in(&dependencies);
        let bootstrap =
            Pip::from_wheel(&work.join("env/bin/python"), &wheel, self.offline).sealed();
        let bootstrap = bootstrap.isolated("install").args([
            "--no-index",
            "--no-compile",
            "--ignore-installed",
        ]);
        steps.push(Step::run(bootstrap.arg(&wheel)));
        let tools = pip.fetch("install").args([ONLY_WHEELS, "--no-warn-script-location"]);
        let requires = &self.source.requires;
        steps.extend((!requires.is_empty()).then(|| Step::run(tools.args(requires))));
        let mut names: Vec<_> =
            requires.iter().filter_map(|line| line.split(['=', '<', '>', ';']).next()).collect();
        names.insert(0, "pip");
        names.dedup();
        Ok(Stage::new("Making an environment to build in", steps)
            .does(
                Effect::Fetch,
                format!("{} from {}, to build with", names.join(", "), self.setup.origin),
            )
            .takes(Some(1)))
    }

    /// A build may first run nvcc when most of it is over, which is late to find that it cannot work.
    fn trial(&self) -> Option<[Step<'static>; 2]> {
        let nvcc = self.setup.nvcc().filter(|_| self.selection.library.has_kernels())?;
        let (path, code) =
            (self.work().join("trial.cu"), Spelling::new(&self.setup.targets, false));
        let compile = nvcc.args(code.nvcc()).arg(&path).arg("-o").arg(path.with_extension(""));
        let lines = ["__global__ void kernel() {} int main() { return 0; }".to_owned()];
        Some([
            Step::write_lines(path, &lines),
            Step::run(compile.envs([("TMPDIR", self.work().join("tmp"))])),
        ])
    }

    /// pip runs the library's configuration even to download it, so this takes the build's variables.
    fn fetch_source(&self, pip: &Pip) -> Vec<Step<'static>> {
        let (selection, work) = (self.selection, self.work());
        let (archive, source) = (work.join("archive"), work.join("source"));
        let line =
            pinned(&selection.requirement(), selection.is_listed.then_some(&self.source.sha256));
        let mut steps =
            Vec::from(pip.download(line, work.join("source.txt"), &archive, |download| {
                download
                    .args(["--no-build-isolation", "--no-binary", selection.distribution()])
                    .envs(self.variables())
            }));
        let unpack = Invocation::new("sh")
            .args(["-c", r#"tar -xzf "$0"/*.tar.gz --strip-components 1 --no-same-owner -C "$1""#]);
        steps.push(Step::run(unpack.arg(archive).arg(&source)));
        steps.extend(Patch::apply_all(&self.patches, &source, &work));
        steps
    }

    fn variables(&self) -> BTreeMap<String, OsString> {
        let Self { setup, toolkit, .. } = self;
        let link_path: Vec<_> = toolkit.link_path().collect();
        let mut exports = vec![
            // /tmp may be memory, and this folder is known to have room.
            Export::new("TMPDIR", self.work().join("tmp")),
            // They would add architectures.
            Export::new("NVCC_APPEND_FLAGS", ""),
            Export::new("NVCC_PREPEND_FLAGS", ""),
            // Python 3.6 takes files for ASCII in the C locale, as in a container.
            Export::new("LC_ALL", "C.UTF-8"),
        ];
        exports.extend(self.compiler.path.parent().map(|dir| Export::new("PATH", dir)));
        exports.extend(link_path.iter().rev().map(|dir| Export::new("LIBRARY_PATH", dir)));
        exports.extend(setup.filled(
            &self.selection.library.build.variables,
            &self.code(),
            self.jobs,
        ));
        setup.with(exports)
    }

    /// Fails unless the new wheel in `dir` is whole, and holds just the chosen code.
    fn seal(&self, dir: &Path) -> Result<()> {
        let Self { setup, selection: Selection { library, version, .. }, .. } = self;
        let path = wheel::only_one_at(dir)?;
        let (code, file) = (Code::read(&path)?, files::file_name(&path));
        let surplus = || {
            let of_module = |(name, contents)| {
                Some(format!(
                    "its {name} {}",
                    products::surplus(contents, &setup.targets, self.ptx)?
                ))
            };
            code.modules().find_map(of_module)
        };
        let objection =
            code.objection(library, &setup.destinations(), &Gate::default(), self.profiles);
        if let Some(why) = objection.or_else(surplus) {
            return Err(Failure::failed(format!("{file} did not pass inspection: {why}"))
                .hint("check the variables that change nvcc, and any patches; if they are plain, report this as a bug"));
        }
        let optional = self.source.optional_modules.iter();
        let built = BuiltWheel {
            file,
            version: version.clone(),
            python: setup.python.version.clone(),
            missing_modules: optional.filter(|name| !code.has(name)).cloned().collect(),
            patches: self.patches.iter().map(|patch| patch.name.clone()).collect(),
        };
        let system = format!("{}-unknown-linux-gnu", setup.python.cpu);
        Bundle::seal(dir, Manifest::new(&library.name, &system, self.targets(), self.ptx), built)
    }
}

fn fitting_jobs(source: &Source, setup: &PythonSetup) -> usize {
    let further = source.further_job_mib.zip(setup.memory).map_or(0, |(each, memory)| {
        (memory.available >> 20).saturating_sub(source.memory_mib.into()) / u64::from(each.get())
    });
    usize::try_from(further).map_or(setup.cores, |further| setup.cores.min(further + 1))
}
