//! Finds a Python environment and where its packages are.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gpusetup_profiles::Version;
use gpusetup_toolchain::Host;

use super::packages::Reader;
use crate::doctor::{Python, Seen};
use crate::failure::{Failure, Result};
use crate::invocation::Invocation;
use crate::runner::process::{self, Ending};

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Both run on Python 3.6. The first line keeps a `numpy.py` in the current folder from being run.
const DESCRIBE: &str = "import sys; sys.path = [p for p in sys.path if p]
import json; print('\\n' + json.dumps(['%d.%d' % sys.version_info[:2], sys.path]))";
const IMPORT_NUMPY: &str = "import sys; sys.path = [p for p in sys.path if p]
import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
import numpy";

fn not_a_python(program: &Path) -> Failure {
    Failure::cannot(format!("{} is not a Python that can be used", program.display()))
        .hint("give --python an interpreter, such as venv/bin/python; with --root, its path inside that root")
}

/// The named Python, or the one on `PATH`. It is asked where its packages are.
pub(super) fn running(host: &Host, named: Option<&Path>, reader: &Reader) -> Result<Seen<Python>> {
    let name = named.unwrap_or(Path::new("python3"));
    let program = host.program(name);
    let run = |script, on_line: &mut dyn FnMut(&str)| {
        let invocation =
            program.as_ref().map(|program| Invocation::new(program).args(["-c", script]));
        invocation
            .map(|invocation| process::capture(&invocation, Some(TIME_LIMIT), on_line))
            .transpose()
    };
    let mut described: Option<(Version, Vec<PathBuf>)> = None;
    run(DESCRIBE, &mut |line| described = serde_json::from_str(line).ok().or(described.take()))?;
    let Some((version, dirs)) = described else {
        return if named.is_some() {
            Err(not_a_python(name))
        } else {
            Ok(Err("no python3 on PATH runs".to_owned()))
        };
    };
    let mut python = reader.environment(name, version, &dirs);
    if python.numpy.is_some() {
        python.numpy_crashes = match run(IMPORT_NUMPY, &mut |_| ())? {
            Some(Ending::Exited(status)) => {
                Some(status.signal() == Some(signal_hook::consts::SIGILL))
            }
            _ => None,
        };
    }
    Ok(Ok(python))
}

/// The named Python of another root, or its system's. The folders follow from the layout.
pub(super) fn on_disk(named: Option<&Path>, reader: &Reader) -> Result<Seen<Python>> {
    let (root, program) = (reader.root, named.unwrap_or(Path::new("/usr/bin/python3")));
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
    let Some(version) = root.resolve(program).map_or_else(
        || by_folder().filter(|_| named.is_none()),
        |real| version_in(&real).or_else(by_folder),
    ) else {
        return if named.is_some() {
            Err(not_a_python(program))
        } else {
            Ok(Err("this root has no Python".to_owned()))
        };
    };
    let libraries = prefixes.iter().flat_map(|prefix| {
        [format!("lib/python{version}"), "lib/python3".to_owned()].map(|lib| prefix.join(lib))
    });
    let dirs: Vec<_> = libraries
        .flat_map(|lib| ["site-packages", "dist-packages"].map(|site| lib.join(site)))
        .collect();
    Ok(Ok(reader.environment(program, version, &dirs)))
}
