//! The embedded kernels. Each module is loaded when one of its kernels is first needed, because
//! JetPack 4 and 5 load a module whole.
#![expect(unsafe_code, reason = "loads and launches kernels")]

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

use gpusetup_driver::{Function, Launch, Module, Status};

use crate::{Error, ErrorKind, Gpu, Result};

#[allow(unreachable_pub)]
mod images {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

/// By `Interpreter`.
pub(crate) static MAP: [Embedded; 3] = [
    Embedded::new(images::MAP_32, c"map"),
    Embedded::new(images::MAP_64, c"map"),
    Embedded::new(images::MAP_COMPLEX, c"map"),
];
/// By `Interpreter`.
pub(crate) static SUM: [Embedded; 3] = [
    Embedded::new(images::SUM_32, c"sum"),
    Embedded::new(images::SUM_64, c"sum"),
    Embedded::new(images::SUM_COMPLEX, c"sum"),
];
pub(crate) static UNIFORM_F32: Embedded = Embedded::new(images::RANDOM, c"uniform_f32");
pub(crate) static UNIFORM_F64: Embedded = Embedded::new(images::RANDOM, c"uniform_f64");

/// A kernel in an embedded module.
pub(crate) struct Embedded {
    image: &'static [u8],
    name: &'static CStr,
    loaded: OnceLock<Kernel>,
}

/// A kernel that is ready to launch.
#[derive(Clone, Copy)]
pub(crate) struct Kernel(Function);

impl Embedded {
    const fn new(image: &'static [u8], name: &'static CStr) -> Self {
        Self { image, name, loaded: OnceLock::new() }
    }

    pub(crate) fn load(&self) -> Result<Kernel> {
        if let Some(kernel) = self.loaded.get() {
            return Ok(*kernel);
        }
        let gpu = Gpu::get()?;
        if self.image.is_empty() {
            return Err(wrong_build(
                gpu,
                "this program was built without kernels (GPUSETUP_ARCH=none)",
            ));
        }
        // SAFETY: the image is a whole fatbin that gpusetup-build wrote.
        let module = unsafe { Module::load(gpu.context, self.image) };
        let function = module.and_then(|module| module.function(self.name)).map_err(|error| {
            let built_for = env!("GPUSETUP_TARGETS");
            match error.status() {
                Some(Status::NO_BINARY_FOR_GPU | Status::JIT_DISABLED | Status::INVALID_IMAGE) => {
                    wrong_build(
                        gpu,
                        &format!("this program's kernels for {built_for} do not load ({error})"),
                    )
                }
                _ => Error::driver(error),
            }
        })?;
        Ok(*self.loaded.get_or_init(|| Kernel(function)))
    }
}

fn wrong_build(gpu: &Gpu, cause: &str) -> Error {
    let (name, sm) = (gpu.name(), gpu.sm());
    let message = format!(
        "{cause}. The GPU here, {name}, is sm_{sm}: run `gpusetup build --arch sm_{sm}` on this \
         machine, and build your program with GPUSETUP_ARCH=sm_{sm}"
    );
    Error::new(ErrorKind::WrongBuild, message)
}

impl Kernel {
    /// The largest block that this GPU allows it.
    pub(crate) fn max_threads(self) -> usize {
        self.0.max_threads as usize
    }

    /// # Safety
    /// As for [`Function::launch`].
    pub(crate) unsafe fn launch(
        self,
        blocks: usize,
        threads: usize,
        shared_bytes: usize,
        parameters: &[*const c_void],
    ) -> Result<()> {
        // The driver refuses a saturated size.
        let [blocks, threads, shared_bytes] =
            [blocks, threads, shared_bytes].map(|size| u32::try_from(size).unwrap_or(u32::MAX));
        // SAFETY: the caller's contract is the same.
        unsafe { self.0.launch(Launch { blocks, threads, shared_bytes }, parameters) }
            .map_err(Error::driver)
    }
}

pub(crate) fn parameter<T>(value: &T) -> *const c_void {
    std::ptr::from_ref(value).cast()
}
