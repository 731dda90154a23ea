//! Finds the Python environment that `doctor` judges.

use std::path::Path;

use gpusetup_toolchain::Host;

use super::packages::Reader;
use crate::doctor::{Python, Seen};
use crate::python::probe::{SYSTEM_PYTHON, ask, layout, not_a_python, numpy_crashes};
use crate::sys::Result;

/// The packages of the named Python, or of the one on `PATH`.
pub(super) fn running(host: &Host, named: Option<&Path>, reader: &Reader) -> Result<Seen<Python>> {
    let name = named.unwrap_or(Path::new("python3"));
    let Some(interpreter) = ask(host, name)? else {
        return named.map_or_else(
            || Ok(Err("no python3 on PATH runs".to_owned())),
            |_| Err(not_a_python(name)),
        );
    };
    let mut python =
        reader.environment(name, interpreter.version.clone(), &interpreter.search_path);
    if python.numpy.is_some() {
        python.numpy_crashes = numpy_crashes(&interpreter)?;
    }
    Ok(Ok(python))
}

/// The packages of the named Python of another root, or of its system's.
pub(super) fn on_disk(named: Option<&Path>, reader: &Reader) -> Result<Seen<Python>> {
    let program = named.unwrap_or(Path::new(SYSTEM_PYTHON));
    match layout(reader.root, named) {
        Some((version, dirs)) => Ok(Ok(reader.environment(program, version, &dirs))),
        None if named.is_some() => Err(not_a_python(program)),
        None => Ok(Err("this root has no Python".to_owned())),
    }
}
