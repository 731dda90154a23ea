//! The driver's cache of what it has compiled.

use std::ffi::OsString;
use std::path::Path;

use gpusetup_machine::Environment;
use gpusetup_profiles::JETSON_CPU;

use crate::sys::files;

/// The variable with its size in bytes, beyond which it drops old entries.
pub(crate) const LIMIT: &str = "CUDA_CACHE_MAXSIZE";
pub(crate) const LARGEST: u64 = 1 << 32;

/// The setting under which it keeps everything. The value fits 32 bits, for old drivers.
pub(crate) fn unlimited() -> (&'static str, OsString) {
    (LIMIT, (LARGEST - 1).to_string().into())
}

pub(crate) fn usual_limit(is_jetson: bool) -> u64 {
    if is_jetson { 256 << 20 } else { 1 << 30 }
}

pub(crate) fn limit(env: &Environment) -> u64 {
    let usual = usual_limit(std::env::consts::ARCH == JETSON_CPU);
    env.text(LIMIT).and_then(|bytes| bytes.parse().ok()).unwrap_or(usual)
}

/// NVRTC keeps its own results there too, filed under LLVM's bitcode rather than PTX.
pub(crate) fn is_from_jit(entry: &Path) -> bool {
    // One that cannot be read counts.
    let head = files::head(entry, 256);
    !entry.ends_with("index") && memchr::memmem::find(&head, b"BC\xc0\xde").is_none()
}
