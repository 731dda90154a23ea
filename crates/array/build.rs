//! Compiles the kernels for the chosen GPUs.

/// Each is one module. The slowest come first, so that parallel jobs end together.
const MODULES: [&str; 21] = [
    "interpreter_64",
    "interpreter_32",
    "interpreter_complex",
    "matrices",
    "summary",
    "convolution",
    "fft",
    "stencil",
    "resampling",
    "product",
    "scan",
    "sorting",
    "indexing",
    "frames",
    "boxes",
    "random",
    "selection",
    "histogram",
    "labels",
    "transposition",
    "fill",
];
/// An example has no build script of its own, as a program of yours would.
const EXAMPLES: [&str; 2] = ["warp", "preprocess"];

fn main() {
    gpusetup_build::Kernels::new()
        .files(MODULES.map(|name| format!("kernels/{name}.cu")))
        .files(EXAMPLES.map(|name| format!("examples/kernels/{name}.cu")))
        .compile();
}
