//! `gpusetup verify` on a real GPU.

use std::process::Command;

use crate::support::{Ran, run};

fn verify(arguments: &[&str]) -> Ran {
    run(Command::new("./gpusetup").arg("verify").args(arguments))
}

#[test]
#[ignore = "needs a GPU"]
fn a_build_for_this_gpu_passes() {
    let report = verify(&["native", "--json"]).exits(0).json();
    let checks = report["checks"].as_array().unwrap();
    assert_eq!(checks.len(), 23);
    assert!(checks.iter().all(|check| check["passed"] == true), "{report}");
    verify(&["--", "native/gpusetup-smoke"]).exits(0).says("Passed");
}

#[test]
#[ignore = "needs a GPU"]
fn a_build_for_another_gpu_fails_with_the_fix() {
    verify(&["foreign"]).exits(1).says("holds code for sm_").says("`gpusetup build --arch sm_");
    run(&mut Command::new("foreign/gpusetup-smoke"))
        .exits(1)
        .says("do not load")
        .says("GPUSETUP_ARCH=sm_");
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_made_wrong_on_purpose_fails() {
    verify(&["wrong"]).exits(1).says("FAILED: a*b - sin(c) + 3, 1M f32: element");
}

#[test]
#[ignore = "needs a GPU"]
fn a_program_with_only_ptx_fails_even_when_the_drivers_cache_is_warm() {
    let cache = tempfile::tempdir().unwrap();
    let warm = |program| {
        let mut command = Command::new(program);
        command.env("CUDA_CACHE_PATH", cache.path());
        command
    };
    run(&mut warm("ptx-only/gpusetup-smoke")).exits(0);
    assert!(cache.path().join("index").exists());
    run(warm("./gpusetup").args(["verify", "--", "ptx-only/gpusetup-smoke"])).exits(1);
    let ignoring = ["verify", "--", "sh", "-c", "ptx-only/gpusetup-smoke; true"];
    run(warm("./gpusetup").args(ignoring)).exits(1).says("has the driver compile code");
}

#[test]
#[ignore = "needs a GPU"]
fn a_program_that_uses_no_gpu_or_hangs_fails() {
    verify(&["--", "true"]).exits(1).says("never used the GPU");
    verify(&["--timeout", "25", "--", "sleep", "600"]).exits(1).says("did not end");
}

#[test]
#[ignore = "needs a GPU and CuPy"]
fn kernels_that_cupy_compiles_are_counted_until_its_cache_is_warm() {
    let cache = tempfile::tempdir().unwrap();
    let compiled = || {
        let arguments =
            ["verify", "--json", "--", "python3", "-c", "import cupy; print(cupy.arange(3) * 2)"];
        let report =
            run(Command::new("./gpusetup").args(arguments).env("CUPY_CACHE_DIR", cache.path()))
                .json();
        report["compiled_kernels"]["cupy"].as_u64().unwrap()
    };
    assert!(compiled() > 0);
    assert_eq!(compiled(), 0);
}

#[test]
#[ignore = "needs a GPU and CuPy"]
fn an_installed_cupy_passes_and_its_ptx_is_reported() {
    for (as_ptx, expected) in [("0", false), ("1", true)] {
        let mut command = Command::new("./gpusetup");
        command
            .args(["verify", "--json", "--python", "python3"])
            .env("CUPY_COMPILE_WITH_PTX", as_ptx);
        // The status is also about the other libraries of that Python.
        let cupy = run(&mut command).json()["libraries"][0].take();
        assert_eq!((&cupy["library"], &cupy["passed"]), (&"cupy".into(), &true.into()), "{cupy}");
        assert_eq!(cupy["checks"].as_array().unwrap().len(), 5);
        assert_eq!(cupy["ptx_kernels"] == cupy["compiled_kernels"], expected, "{cupy}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_project_from_the_manual_passes() {
    verify(&["project"]).exits(0).says("2500\n").says("Passed");
}

#[test]
#[ignore = "needs a GPU and the bundle's candle programs"]
fn candle_needs_jit_when_built_plainly_and_gives_the_same_without() {
    let launch = |program: &str, jit_off: &str| {
        run(Command::new(program)
            .env("CUDA_CACHE_DISABLE", "1")
            .env("CUDA_DISABLE_PTX_JIT", jit_off))
    };
    let checksums = |ran: Ran| {
        println!("{}", ran.stdout);
        let lines = ran.stdout.lines().filter_map(|line| line.split_once(';'));
        lines.map(|(checksum, _)| checksum.to_owned()).collect::<Vec<_>>()
    };
    launch("./candle-plain", "1").exits(1).says("JIT_COMPILATION_DISABLED");
    let expected = checksums(launch("./candle-plain", "0").exits(0));
    assert_eq!(
        (expected.len(), checksums(launch("candle/gpusetup-smoke", "1").exits(0))),
        (3, expected)
    );
    verify(&["candle"]).exits(0).says("all 3 results");
}

#[test]
#[ignore = "needs a GPU and PyTorch"]
fn jit_that_is_cuffts_own_is_blamed_on_no_file() {
    let script = "import torch; print(torch.fft.rfft(torch.rand(1009, device='cuda'))[0])";
    let report = verify(&["--json", "--", "python3", "-c", script]).json();
    assert_ne!(report["driver_jit"], "none", "{report}");
    assert_eq!(report["lacking"], serde_json::json!([]));
}
