//! CuPy.

use std::ffi::OsString;

use super::{Build, Export, PythonSetup, Recipe, Toolkit};
use crate::recipe::gencode;

pub(super) const RECIPE: Recipe = Recipe {
    headers: &[
        "cuda.h",
        "cuda_runtime.h",
        "cuda_profiler_api.h",
        "cublas_v2.h",
        "cufft.h",
        "curand.h",
        "cusolverDn.h",
        "cusparse.h",
        "nvrtc.h",
    ],
    libraries: &["cuda", "cudart", "cublas", "cufft", "curand", "cusolver", "cusparse", "nvrtc"],
    variables,
    exports,
    at_run_time: "CuPy compiles each elementwise operation and reduction when a program first uses \
                  it, and keeps the result in ~/.cupy. No build can change that.",
};

fn variables(build: &Build) -> Vec<(&'static str, OsString)> {
    let (name, code) = gencode::for_cupy(&build.setup.sms(), build.ptx);
    vec![
        (name, code.into()),
        ("CUPY_NUM_BUILD_JOBS", build.jobs.to_string().into()),
        // Each thread would take a job's memory.
        ("CUPY_NUM_NVCC_THREADS", "1".into()),
        ("CUDA_PATH", build.toolkit.home.clone().into()),
        // CuPy splits this as a shell would.
        ("NVCC", build.nvcc().to_string().into()),
    ]
}

/// Its kernels include the toolkit's headers, which must be those of the libraries that it loads.
fn exports(_: &PythonSetup, toolkit: &Toolkit) -> Vec<Export> {
    (!toolkit.is_default)
        .then(|| Export::set("CUDA_PATH", toolkit.home.display()))
        .into_iter()
        .collect()
}
