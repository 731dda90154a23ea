//! Finds a way to catch JIT that is shown to work on this driver.

use std::ffi::OsString;
use std::fs;
use std::time::Duration;

use gpusetup_profiles::Cuda;
use gpusetup_toolchain::{Driver, Target};
use serde::Serialize;
use tempfile::TempDir;

use super::Watch;
use crate::failure::{Failure, Result};
use crate::files;
use crate::gpu::contact::Contact;
use crate::gpu::probe::{Depth, Gpu, PtxLoad};
use crate::gpu::{self};
use crate::runner::process::Ending;

/// How JIT is caught.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Method {
    /// The driver is told to refuse it. Its cache is off too, or code compiled earlier would load.
    JitOff,
    /// The driver gets an empty cache, in which all that it compiles appears.
    WatchedCache,
}

/// A GPU that works, and the method that caught a test module on it.
#[derive(Debug, Serialize)]
pub(crate) struct Proof {
    pub gpu: Gpu,
    pub driver: Option<Cuda>,
    pub method: Method,
    /// Whether the driver logs its refusals, so that one shows even if the program ignores it.
    #[serde(skip)]
    pub logs_refusals: bool,
    #[serde(skip)]
    pub contact: Contact,
}

/// One run under a method, and the traces that it leaves.
pub(crate) struct Trap {
    method: Method,
    dir: TempDir,
}

impl Trap {
    pub(crate) fn new(method: Method) -> Result<Self> {
        Ok(Self { method, dir: files::temporary_dir()? })
    }

    pub(super) fn env(&self) -> Vec<(&'static str, OsString)> {
        let off = if self.method == Method::JitOff { "1" } else { "0" };
        vec![
            ("CUDA_DISABLE_PTX_JIT", off.into()),
            ("CUDA_CACHE_DISABLE", off.into()),
            // The user's own limit might keep a module out of the cache.
            ("CUDA_CACHE_MAXSIZE", u32::MAX.to_string().into()),
            self.place(),
        ]
    }

    /// The variable that makes the driver leave its traces here.
    pub(crate) fn place(&self) -> (&'static str, OsString) {
        match self.method {
            Method::JitOff => ("CUDA_LOG_FILE", self.dir.path().join("log").into()),
            Method::WatchedCache => ("CUDA_CACHE_PATH", self.dir.path().into()),
        }
    }

    fn refusals(&self) -> Vec<String> {
        let log = fs::read(self.dir.path().join("log")).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        log.lines()
            .filter(|line| line.contains("JIT_COMPILATION_DISABLED"))
            .map(str::to_owned)
            .collect()
    }

    /// Whether a program with cuFFT passed, and was refused only the call that cuFFT makes. The CUDA
    /// runtime uses other calls.
    pub(crate) fn is_only_cufft(&self, ending: Ending, watch: &Watch) -> bool {
        ending.succeeded()
            && watch.has_loaded("/libcufft.so")
            && self.refusals().iter().all(|line| line.ends_with("from cuModuleLoadData"))
    }

    /// How often the driver logged a refusal, or how many modules it compiled.
    pub(crate) fn caught(&self) -> usize {
        match self.method {
            Method::JitOff => self.refusals().len(),
            Method::WatchedCache => files::all_under(self.dir.path())
                .iter()
                .filter(|path| !path.ends_with("index"))
                .count(),
        }
    }
}

impl Proof {
    /// The GPU with its driver.
    pub(crate) fn target(&self) -> Target {
        let driver = |cuda| Driver { cuda, owner: "this machine".to_owned(), implied: false };
        Target { sm: self.gpu.sm, driver: self.driver.map(driver), l4t: None }
    }

    /// Tries each method on a tiny PTX module.
    pub(crate) fn establish(limit: Duration) -> Result<Self> {
        let attempt = |method| {
            let trap = Trap::new(method)?;
            let answer = gpu::ask(Depth::Ptx, trap.env(), limit.min(gpu::TIME_LIMIT))?;
            Ok::<_, Failure>((answer, trap.caught() > 0))
        };
        let (answer, logs_refusals) = attempt(Method::JitOff)?;
        let (Some(gpu), Some(with_jit_off)) = (answer.gpu, answer.ptx) else {
            let why = answer.error.unwrap_or_default();
            return Err(Failure::cannot(format!("there is no GPU to run on: {why}")).hint(
                "run this on the machine with the GPU; `gpusetup doctor` shows what is found there",
            ));
        };
        let method = if with_jit_off == PtxLoad::Refused {
            Method::JitOff
        } else {
            let (watched, was_cached) = attempt(Method::WatchedCache)?;
            match (with_jit_off, watched.ptx) {
                // An old driver may refuse with another error; then only the switch differs.
                (PtxLoad::Failed(_), Some(PtxLoad::Compiled)) => Method::JitOff,
                (PtxLoad::Failed(why), _) => {
                    return Err(Failure::cannot(format!(
                        "the driver cannot load a test module: {why}"
                    )));
                }
                _ if was_cached => Method::WatchedCache,
                _ => {
                    return Err(Failure::cannot(
                        "nothing can be proved here: this driver compiles with JIT turned off, and \
                         leaves no trace of it in its cache",
                    ));
                }
            }
        };
        Ok(Self { gpu, driver: answer.cuda, method, logs_refusals, contact: answer.contact })
    }
}
