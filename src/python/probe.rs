//! Asks a Python about itself, or reads what it can from its folders.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gpusetup_machine::Root;
use gpusetup_profiles::Version;
use gpusetup_toolchain::Host;

use super::Interpreter;
use crate::sys::{Ending, Failure, Invocation, Result, process};

const TIME_LIMIT: Duration = Duration::from_secs(30);

pub(crate) const SYSTEM_PYTHON: &str = "/usr/bin/python3";
const DESCRIBE: &str = include_str!("describe.py");
/// The first line keeps a `numpy.py` in the current folder from being run.
const IMPORT_NUMPY: &str = "import sys; sys.path = [p for p in sys.path if p]
import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
import numpy";

pub(crate) fn not_a_python(program: &Path) -> Failure {
    Failure::cannot(format!("{} is not a Python that can be used", program.display()))
        .hint("it must be the interpreter itself, of 3.6 or later, such as venv/bin/python; in another root, its path there")
}

/// What a Python says of itself; `None` if it is not there, or is no Python 3.6 or later.
pub(crate) fn ask(host: &Host, name: &Path) -> Result<Option<Interpreter>> {
    let Some(program) = host.program(name).and_then(|path| std::path::absolute(path).ok()) else {
        return Ok(None);
    };
    let mut described: Option<Interpreter> = None;
    let invocation = Invocation::new(&program).args(["-B", "-c", DESCRIBE]);
    process::capture(&invocation, Some(TIME_LIMIT), |line| {
        described = serde_json::from_str(line).ok().or(described.take());
    })?;
    Ok(described.map(|python| Interpreter { program, ..python }))
}

/// The named Python, or the one on `PATH`.
pub(crate) fn ask_or_refuse(host: &Host, named: Option<&Path>) -> Result<Interpreter> {
    let name = named.unwrap_or(Path::new("python3"));
    ask(host, name)?.ok_or_else(|| not_a_python(name))
}

/// Whether `import numpy` dies of an illegal instruction; `None` if it does not end.
pub(crate) fn numpy_crashes(python: &Interpreter) -> Result<Option<bool>> {
    let import = Invocation::new(&python.program).args(["-B", "-c", IMPORT_NUMPY]);
    Ok(match process::capture(&import, Some(TIME_LIMIT), |_| ())? {
        Ending::Exited(status) => Some(status.signal() == Some(signal_hook::consts::SIGILL)),
        Ending::TimedOut(_) => None,
    })
}

/// The version and the search path of a Python that is not run. Both follow from its folders.
pub(crate) fn layout(root: &Root, named: Option<&Path>) -> Option<(Version, Vec<PathBuf>)> {
    let program = named.unwrap_or(Path::new(SYSTEM_PYTHON));
    let version_in = |path: &Path| {
        Version::leading(path.file_name()?.to_str()?.strip_prefix("python")?)
            .filter(|version| version.part(1) > 0)
    };
    let prefix = program.parent().and_then(Path::parent).unwrap_or(Path::new("/"));
    let mut prefixes = vec![prefix.to_owned()];
    let shares_system = root
        .read(prefix.join("pyvenv.cfg"))
        .is_some_and(|text| text.contains("include-system-site-packages = true"));
    if prefix == Path::new("/usr") || shares_system {
        prefixes.extend(
            root.list("/home", "")
                .into_iter()
                .chain(["/root".into()])
                .map(|home| home.join(".local")),
        );
        prefixes.extend(["/usr/local", "/usr"].map(PathBuf::from));
    }
    // pip searches the user's and the local packages before the system's.
    prefixes.sort_by_key(|prefix| prefix == Path::new("/usr"));
    let by_folder = || {
        prefixes
            .iter()
            .flat_map(|prefix| root.list(prefix.join("lib"), "python3."))
            .find_map(|dir| version_in(&dir))
    };
    let version = root.resolve(program).map_or_else(
        || by_folder().filter(|_| named.is_none()),
        |real| version_in(&real).or_else(by_folder),
    )?;
    let libraries = prefixes.iter().flat_map(|prefix| {
        [format!("lib/python{version}"), "lib/python3".to_owned()].map(|lib| prefix.join(lib))
    });
    let dirs: Vec<_> = libraries
        .flat_map(|lib| ["site-packages", "dist-packages"].map(|site| lib.join(site)))
        .collect();
    Some((version, dirs))
}
