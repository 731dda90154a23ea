//! Stands in for nvcc in other people's builds, and gives them the chosen architectures.

mod arguments;
mod toolkit;

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::Duration;

use gpusetup_machine::Environment;
use gpusetup_profiles::Sm;
use gpusetup_toolchain::gxx_major;
use serde::{Deserialize, Serialize};

use self::arguments::Arguments;
use crate::sys::{OnPath, Result, Status};

const PREPENDED: &str = "NVCC_PREPEND_FLAGS";
const APPENDED: &str = "NVCC_APPEND_FLAGS";
/// Tells each wrapper of one build how many of them may compile at once.
pub(crate) const JOBS: &str = "GPUSETUP_NVCC_JOBS";
/// Names a file in which each wrapper lists what it writes, with a zero byte after each path.
pub(crate) const OUTPUTS: &str = "GPUSETUP_NVCC_OUTPUTS";
/// Any other name, such as a cross compiler's, is a deliberate choice.
const DEFAULT_COMPILERS: [&str; 4] = ["g++", "gcc", "c++", "cc"];

/// All that a wrapper knows. Its script carries it, since CMake keeps the script's path for later.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Wrapper {
    /// The toolkit that builds see, with the script as its nvcc.
    pub dir: PathBuf,
    pub nvcc: PathBuf,
    /// The real toolkit's folders.
    pub include: PathBuf,
    pub libraries: PathBuf,
    pub host_compiler: Option<PathBuf>,
    pub newest_gcc: u32,
    pub sms: Vec<Sm>,
    pub ptx: Option<Sm>,
}

fn split(text: &[u8]) -> Option<Vec<OsString>> {
    Some(shlex::bytes::split(text)?.into_iter().map(OsString::from_vec).collect())
}

/// Whether the command has a goal such as `clean` or `distclean`.
pub(crate) fn is_cleaning<'a>(words: impl IntoIterator<Item = &'a OsString>) -> bool {
    let mut words = words.into_iter().map(|word| word.to_string_lossy());
    words.any(|word| word.split_whitespace().any(|part| part.ends_with("clean")))
}

/// Once the build has ended the list is gone, and nobody needs it.
fn note_output(list: &Path, output: &OsStr) -> std::io::Result<()> {
    let entry = [std::path::absolute(output)?.as_os_str().as_bytes(), b"\0"].concat();
    File::options().append(true).open(list)?.write_all(&entry)
}

impl Wrapper {
    pub(crate) fn script(&self) -> PathBuf {
        self.dir.join("bin/nvcc")
    }

    /// Runs the real nvcc in place of a call with these arguments.
    pub(crate) fn run(&self, given: &[OsString], env: &Environment) -> Result<Status> {
        let read = |name: &OsStr| split(&fs::read(name).ok()?);
        let mut command = Command::new(&self.nvcc);
        let _turn = if Arguments::parse(given.to_vec(), &read).is_query() {
            command.args(given);
            None
        } else {
            let from =
                |name| env.get(name).and_then(|text| split(text.as_bytes())).unwrap_or_default();
            let arguments =
                Arguments::parse([from(PREPENDED), given.to_vec(), from(APPENDED)].concat(), &read);
            if let Some((list, output)) = env.path(OUTPUTS).zip(arguments.output()) {
                note_output(&list, output).ok();
            }
            let is_fine =
                arguments.host_compiler().is_some_and(|gxx| !self.is_too_new(gxx.as_ref()));
            let host_compiler =
                self.host_compiler.as_deref().filter(|_| !is_fine).map(Path::as_os_str);
            command.args(arguments.retarget(&self.sms, self.ptx, host_compiler));
            command.env_remove(PREPENDED).env_remove(APPENDED);
            env.text(JOBS).and_then(|jobs| self.wait_for_turn(jobs.parse().ok()?))
        };
        Ok(Status::of_child(command.status().on_path("run", &self.nvcc)?))
    }

    fn is_too_new(&self, gxx: &Path) -> bool {
        DEFAULT_COMPILERS.iter().any(|name| gxx.ends_with(name))
            && gxx_major(gxx).is_some_and(|major| major > self.newest_gcc)
    }

    /// Holds a build that says `-j8` to the memory that there is. `None` where locks do not work.
    fn wait_for_turn(&self, jobs: usize) -> Option<File> {
        let turns =
            (0..jobs.max(1)).map(|turn| File::create(self.dir.join(format!(".turn-{turn}"))).ok());
        let mut turns: Vec<_> = turns.collect::<Option<_>>()?;
        loop {
            for index in 0..turns.len() {
                match turns[index].try_lock() {
                    Ok(()) => return Some(turns.swap_remove(index)),
                    Err(TryLockError::WouldBlock) => {}
                    Err(TryLockError::Error(_)) => return None,
                }
            }
            thread::sleep(Duration::from_millis(50));
        }
    }
}
