//! Compiles with nvcc.

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use gpusetup_toolchain::Compiler;

use crate::Error;

/// nvcc reads options from these, which could change the targets behind our back.
const OVERRIDES: [&str; 2] = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"];
const SIGKILL: i32 = 9;

/// The options for nvcc's host compiler, by the conventions of the cc crate, such as `CXXFLAGS`.
pub(crate) fn host_flags(compiler: &Compiler) -> Result<Vec<OsString>, Error> {
    let mut build = cc::Build::new();
    // In a debug build cc would add -G, which makes kernels many times slower.
    build.cuda(true).debug(false).no_default_flags(true).inherit_rustflags(false).warnings(false);
    if let Some(host_compiler) = &compiler.host_compiler {
        build.compiler(host_compiler);
    }
    let tool = build.try_get_compiler().map_err(|error| Error::new(error.to_string()))?;
    Ok(tool.args().to_vec())
}

pub(crate) fn compile(
    compiler: &Compiler,
    flags: &[OsString],
    source: &Path,
    output: &Path,
) -> Result<Vec<u8>, Error> {
    // cc takes nvcc's path only from the environment, so the command is made here.
    let mut command = Command::new(&compiler.path);
    command.args(flags).arg(Path::new(".").join(source)).arg("-o").arg(output).stdin(Stdio::null());
    let shown = format!("{command:?}");
    for name in OVERRIDES {
        command.env_remove(name);
    }
    let finished = command.output().map_err(|error| Error::io("run", &compiler.path, &error))?;
    if finished.status.success() {
        return fs::read(output).map_err(|error| Error::io("read", output, &error));
    }
    let printed =
        String::from_utf8_lossy(&[finished.stdout, finished.stderr].concat()).into_owned();
    let (source, status) = (source.display(), finished.status);
    let error = Error::new(format!(
        "{compiler} failed on {source} ({status})\n{shown}\n{}",
        printed.trim_end()
    ));
    let killed = status.signal() == Some(SIGKILL) || status.code() == Some(128 + SIGKILL);
    Err(if killed {
        error.hint("it was killed, most likely for lack of memory; add swap")
    } else {
        error
    })
}
