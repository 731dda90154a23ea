//! PyCUDA.

use std::ffi::OsString;

use super::{Build, Export, PythonSetup, Recipe, Toolkit};
use crate::sys::invocation::quote;

pub(super) const RECIPE: Recipe = Recipe {
    headers: &["cuda.h", "cudaProfiler.h", "curand.h"],
    libraries: &["cuda", "curand"],
    variables,
    exports,
    at_run_time: "PyCUDA runs nvcc for each kernel that a program gives it, so nvcc and g++ must be \
                  on PATH whenever one runs. It keeps the results in ~/.cache/pycuda.",
};

/// It looks for the toolkit beside the nvcc on `PATH`, which is wrong in conda's layout.
fn variables(build: &Build) -> Vec<(&'static str, OsString)> {
    vec![("CPATH", build.setup.prefixed("CPATH", [build.toolkit.home.join("include")]))]
}

fn exports(setup: &PythonSetup, toolkit: &Toolkit) -> Vec<Export> {
    let Ok(compiler) = &setup.compiler else { return Vec::new() };
    let bin = compiler.path.parent().filter(|_| !toolkit.is_on_path);
    let gxx = compiler.host_compiler.iter().filter(|gxx| Some(*gxx) != setup.default_gxx.as_ref());
    (bin.map(|bin| Export::prefix("PATH", bin)).into_iter())
        .chain(
            gxx.map(|gxx| {
                Export::set("PYCUDA_DEFAULT_NVCC_FLAGS", format!("-ccbin {}", quote(gxx)))
            }),
        )
        .collect()
}
