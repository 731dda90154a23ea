//! The setting in which anyone's build makes code for just the target.

use std::ffi::OsString;
use std::path::PathBuf;

use gpusetup_toolchain::{Choice, Compiler, Host, Target};

use super::spelling::Spelling;
use super::toolkit::Toolkit;
use super::wrapper::{self, Wrapper};
use crate::plan::{Stage, Step, fetch};
use crate::sys::{Failure, Invocation, Result, files, prefixed};

/// What nvcc takes for a file full of Thrust or CUB.
pub(crate) const MEMORY_PER_JOB: u64 = 2 << 30;

const TOOLKIT_VARIABLES: [&str; 6] = [
    "CUDA_HOME",
    "CUDA_PATH",
    "CUDA_ROOT",
    "CUDA_BIN_PATH",
    "CUDAToolkit_ROOT",
    "CUDA_TOOLKIT_ROOT_DIR",
];
/// Those of CMake, PyTorch, CuPy and candle, and the wrapper's own.
const JOB_VARIABLES: [&str; 5] = [
    "CMAKE_BUILD_PARALLEL_LEVEL",
    "MAX_JOBS",
    "CUPY_NUM_BUILD_JOBS",
    "CUDAFORGE_THREADS",
    wrapper::JOBS,
];

pub(crate) struct Wrapped {
    /// One for each target, all with the same nvcc.
    pub choices: Vec<Choice>,
    pub toolkit: Toolkit,
    pub jobs: usize,
    pub variables: Vec<(&'static str, OsString)>,
    wrapper: Wrapper,
}

impl Wrapped {
    pub(crate) fn new(choices: Vec<Choice>, ptx: bool, jobs: usize, host: &Host) -> Result<Self> {
        let targets: Vec<Target> = choices.iter().map(|choice| choice.target.clone()).collect();
        let (nvcc, spelling) = (&choices[0].compiler, Spelling::new(&targets, ptx));
        let toolkit = Toolkit::of(nvcc, host);
        let mut wrapper = Wrapper {
            dir: PathBuf::new(),
            nvcc: nvcc.path.clone(),
            include: toolkit.home.join("include"),
            libraries: toolkit.libraries.clone(),
            host_compiler: nvcc.host_compiler.clone(),
            newest_gcc: host.profiles.toolkit(nvcc.cuda).map_or(u32::MAX, |row| row.newest_gcc),
            sms: spelling.sms.clone(),
            ptx: spelling.ptx,
        };
        let name = format!(
            "cuda-{}-{}",
            nvcc.cuda,
            &files::sha256(format!("{wrapper:?}").as_bytes())[..12]
        );
        wrapper.dir = host.cache()?.join("wrappers").join(name);

        if wrapper.dir.to_str().is_none_or(|dir| dir.contains(':')) {
            return Err(Failure::cannot(format!(
                "{} cannot be put on PATH",
                wrapper.dir.display()
            ))
            .hint("name a cache folder with a plain path in GPUSETUP_CACHE"));
        }

        let mut variables = spelling.for_a_build();
        variables.extend(TOOLKIT_VARIABLES.map(|name| (name, wrapper.dir.clone().into())));
        // Without the last, CMake's FindCUDA asks the wrapper for the real toolkit and uses that.
        variables.extend(
            ["NVCC", "CUDACXX", "CUDA_NVCC_EXECUTABLE"].map(|name| (name, wrapper.script().into())),
        );
        let host_compiler = nvcc.host_compiler.iter();
        variables.extend(
            host_compiler
                .flat_map(|gxx| ["NVCC_CCBIN", "CUDAHOSTCXX"].map(|name| (name, gxx.into()))),
        );
        variables.extend(JOB_VARIABLES.map(|name| (name, jobs.to_string().into())));
        variables.extend([
            ("CUPY_NUM_NVCC_THREADS", "1".into()),
            // With no GPU in sight, torchvision and its like would build for the CPU alone.
            ("FORCE_CUDA", "1".into()),
            ("PATH", prefixed([wrapper.dir.join("bin")], host.env.get("PATH"))),
            ("LIBRARY_PATH", prefixed(toolkit.link_path(), host.env.get("LIBRARY_PATH"))),
        ]);
        Ok(Self { choices, toolkit, jobs, variables, wrapper })
    }

    pub(crate) fn nvcc(&self) -> &Compiler {
        &self.choices[0].compiler
    }

    /// What must happen before the build.
    pub(crate) fn stages(&self, host: &Host) -> Result<Vec<Stage<'_>>> {
        let mut stages = fetch::compilers(&self.choices, host)?;
        let description = format!(
            "Lay out a toolkit whose nvcc is the wrapper in {}",
            self.wrapper.dir.display()
        );
        let lay_out = Step::own(description, || self.wrapper.lay_out());
        stages.push(Stage::new(format!("Wrapping {}", self.nvcc()), [lay_out]));
        Ok(stages)
    }

    /// The user's command in this setting. Their own options for make come last, and so win.
    pub(crate) fn around(&self, command: Invocation, host: &Host) -> Invocation {
        // In parallel, `make clean all` finds all up to date and then removes it.
        let cleans = wrapper::is_cleaning(command.words());
        let mut make = OsString::from(format!("-j{}", if cleans { 1 } else { self.jobs }));
        if let Some(own) = host.env.get("MAKEFLAGS") {
            // Only the first word may go without its dash, as in `ks`.
            let is_letters = own.as_encoded_bytes().split(|&byte| byte == b' ').next();
            let is_letters = is_letters
                .is_some_and(|word| !word.is_empty() && word.iter().all(u8::is_ascii_alphabetic));
            make.extend([if is_letters { " -" } else { " " }.as_ref(), own]);
        }
        let jobs = [("MAKEFLAGS", make), ("CARGO_BUILD_JOBS", self.jobs.to_string().into())];
        command.envs(self.variables.iter().cloned().chain(jobs))
    }
}
