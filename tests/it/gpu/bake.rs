//! `gpusetup bake` and `warm` on a real GPU.

use std::path::Path;
use std::process::Command;

use crate::support::{Ran, run, write};

fn gpusetup() -> Command {
    Command::new(std::path::absolute("gpusetup").unwrap())
}

fn launch(command: &mut Command, jit: bool) -> Ran {
    run(command
        .env("CUDA_CACHE_DISABLE", "1")
        .env("CUDA_DISABLE_PTX_JIT", if jit { "0" } else { "1" }))
}

/// `start` gives the command that uses a copy of the file.
fn check(file: &Path, start: impl Fn(&Path) -> Command) {
    let expected = launch(&mut start(file), true).exits(0).stdout;
    assert_ne!(launch(&mut start(file), false).status, Some(0), "{}", file.display());
    let original = start(file);
    let mut verify = gpusetup();
    verify.args(["verify", "--"]).arg(original.get_program()).args(original.get_args());
    let verdict = run(&mut verify).says(&format!("gpusetup bake {}", file.display())).stdout;
    assert_eq!(verdict.matches("\nIn /").count(), 1, "{verdict}");

    let baked = file.with_extension("baked");
    run(gpusetup().arg("bake").arg(file).arg("-o").arg(&baked)).exits(0);
    assert_eq!(launch(&mut start(&baked), false).exits(0).stdout, expected);
    run(Command::new("strip").arg(&baked)).exits(0);
    assert_eq!(launch(&mut start(&baked), false).exits(0).stdout, expected);
}

fn thrust(flags: &str, start: impl Fn(&Path) -> Command) {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("thrust");
    let mut nvcc = Command::new("nvcc");
    run(nvcc.args(["-arch=sm_75", "thrust.cu"]).args(flags.split(' ')).arg("-o").arg(&file))
        .exits(0);
    check(&file, start);
}

#[test]
#[ignore = "needs a GPU after sm_75, and nvcc"]
fn with_nvcc_a_baked_library_needs_no_jit() {
    thrust("-DLIBRARY -shared -Xcompiler=-fPIC", |library| {
        let mut python = Command::new("python3");
        python.args(["-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1]).run()"]).arg(library);
        python
    });
}

#[test]
#[ignore = "needs a GPU after sm_75, and nvcc"]
fn with_nvcc_a_baked_pie_needs_no_jit() {
    thrust("-Xcompiler=-fPIE,-pie -maxrregcount=64 --fmad=false", |program| Command::new(program));
}

#[test]
#[ignore = "needs a GPU after sm_75, and nvcc"]
fn with_nvcc_a_baked_program_with_fixed_addresses_needs_no_jit() {
    thrust("-Xcompiler=-fno-PIE,-no-pie", |program| Command::new(program));
}

#[test]
#[ignore = "needs an sm_90 GPU, CuPy and Pillow"]
fn with_cupy_the_nvjpeg_of_cuda_11_7_needs_no_jit_once_baked() {
    let dir = tempfile::tempdir().unwrap();
    run(Command::new("python3").args(["-m", "zipfile", "-e", "nvjpeg.whl"]).arg(dir.path()))
        .exits(0);
    check(&dir.path().join("nvidia/nvjpeg/lib/libnvjpeg.so.11"), |library| {
        let mut python = Command::new("python3");
        python.arg("decode_jpeg.py").arg(library);
        python
    });
}

const SCRIPT: &str = r#"
import cupy
x = cupy.arange(1000, dtype="f4")
code = "template <int N> __global__ void times(float* x) { x[threadIdx.x] *= N; }"
if tuple(map(int, cupy.__version__.split(".")[:2])) >= (14, 2):  # Earlier ones never cache it.
    module = cupy.RawModule(code=code, name_expressions=["times<3>"])
    module.get_function("times<3>")((1,), (1000,), (x,))
print((x * x - cupy.sin(x)).sum(), cupy.cumsum(x)[-1], (x > 7).nonzero()[0].size)"#;

#[test]
#[ignore = "needs a GPU and CuPy"]
fn a_cupy_script_that_makes_ptx_needs_no_jit_once_warm() {
    let dir = tempfile::tempdir().unwrap();
    write(&dir.path().join("script.py"), SCRIPT);
    let with_cache = |mut command: Command, cache: &str| {
        command.arg("script.py").current_dir(&dir).env("CUPY_COMPILE_WITH_PTX", "1");
        command.env("CUPY_CACHE_DIR", cache).env("CUDA_CACHE_PATH", dir.path().join("driver"));
        command
    };
    let python = |cache, jit| launch(&mut with_cache(Command::new("python3"), cache), jit);
    let through = |job: &str| {
        let mut command = gpusetup();
        command.args(job.split(' ')).args(["--", "python3"]);
        run(&mut with_cache(command, "cache"))
    };
    let expected = python("other-cache", true).exits(0).stdout;
    python("cache", false).exits(1).says("JIT_COMPILATION_DISABLED");
    through("verify").exits(1).says("`gpusetup warm -- COMMAND`");
    let report = through("warm").exits(0).says("Warm: the caches hold").stdout;
    println!("{report}");
    assert_eq!(report.matches(&expected).count(), 1);
    assert_eq!(python("cache", false).exits(0).stdout, expected);
    through("warm --twice").exits(0).says("Warm: the second run compiled nothing");
}
