//! `gpusetup build PATH` and `build -- COMMAND` with real tools.

use std::fs;
use std::path::Path;

use super::{CHECKOUT, shell};
use crate::support::nvidia::{self, kept, listed_code, toolchain};
use crate::support::{GPUSETUP, Ran, run, write};

const KERNEL: &str =
    "__global__ void fill(int* p) { *p = 1; }\nextern \"C\" void launch() { fill<<<1, 1>>>(0); }\n";
const MAIN: &str = "extern \"C\" void launch();\nint main() { launch(); }\n";
const ORIN: &str = "--board orin-nano --jetpack 6.2";

fn sources() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    write(&dir.path().join("k.cu"), KERNEL);
    write(&dir.path().join("main.cpp"), MAIN);
    dir
}

/// `gpusetup build` in `dir` with this release of CUDA. A shell reads `arguments`.
fn build(dir: &Path, cuda: &str, arguments: &str) -> Ran {
    run(&mut shell(
        &format!("\"$GPUSETUP\" build --nvcc \"$TOOLS/cuda-{cuda}/bin/nvcc\" {arguments}"),
        dir,
    ))
}

fn make(cuda: &str, target: &str, nvcc: &str, flags: &str) -> (Ran, Vec<String>) {
    let dir = sources();
    let makefile = format!(
        "CUDA_PATH ?= /usr/local/cuda\nNVCC := {nvcc} {flags}\napp: k.o main.cpp\n\t$(NVCC) $^ -o $@\nk.o: k.cu\n\t$(NVCC) -c $<\n"
    );
    write(&dir.path().join("Makefile"), makefile);
    let ran = build(dir.path(), cuda, &format!("{target} -- make"));
    assert!(dir.path().join("app").exists(), "{}", ran.transcript());
    (ran, listed_code(&dir.path().join("app")))
}

#[test]
#[ignore = "slow"]
fn makefiles_come_out_with_just_the_chosen_code() {
    for (cuda, target, nvcc, flags, expected) in [
        ("12.6", ORIN, "nvcc", "-arch=sm_52", &["sm_87.cubin"][..]),
        (
            "12.6",
            ORIN,
            "$(CUDA_PATH)/bin/nvcc",
            "-gencode arch=compute_30,code=sm_30 -gencode arch=compute_120,code=\\\"sm_120,compute_120\\\"",
            &["sm_87.cubin"],
        ),
        ("12.6", ORIN, "nvcc", "-rdc=true -dlto --gpu-architecture=sm_52", &["sm_87.cubin"]),
        (
            "12.6",
            ORIN,
            "nvcc",
            "-rdc=true -gencode arch=compute_52,code=[sm_52,lto_52]",
            &["sm_87.cubin"],
        ),
        // The default g++ is too new for this one.
        ("11.8", "--jetpack 5.1.2", "nvcc", "-ccbin g++", &["sm_72.cubin", "sm_87.cubin"]),
        ("11.8", "--arch 72 --ptx", "nvcc", "-arch=native", &["sm_72.cubin", "sm_72.ptx"]),
    ] {
        let (ran, code) = make(cuda, target, nvcc, flags);
        ran.exits(0).says("has 1 file with native code");
        assert_eq!(code, expected, "{flags}");
    }
    let absolute = toolchain("cuda-12.6/bin/nvcc");
    make("12.6", ORIN, absolute.to_str().unwrap(), "-arch=sm_52")
        .0
        .exits(1)
        .says("did not go through gpusetup's nvcc");
}

#[test]
#[ignore = "slow"]
fn what_plain_cmake_has_built_for_another_gpu_fails() {
    let dir = sources();
    let project =
        "cmake_minimum_required(VERSION 3.18)\nproject(k CUDA)\nadd_library(k SHARED k.cu)\n";
    write(&dir.path().join("CMakeLists.txt"), project);
    let plain = "cmake -B build -DCMAKE_CUDA_COMPILER=\"$TOOLS/cuda-12.6/bin/nvcc\" -DCMAKE_CUDA_ARCHITECTURES=75-real && cmake --build build";
    run(&mut shell(plain, dir.path())).exits(0);
    build(dir.path(), "12.6", &format!("{ORIN} -- cmake --build build"))
        .exits(1)
        .says("took it for up to date");
}

#[test]
#[ignore = "slow"]
fn queries_and_ptx_still_work_and_thor_gets_a_fetched_nvcc() {
    let dir = sources();
    build(dir.path(), "12.6", &format!("{ORIN} -- nvcc --version")).exits(0).says("release 12.6");
    build(dir.path(), "12.6", &format!("{ORIN} --allow jit -- nvcc -ptx -arch=compute_52 k.cu"))
        .exits(0);
    assert!(fs::read_to_string(dir.path().join("k.ptx")).unwrap().contains(".target sm_87"));
    run(&mut shell(
        "\"$GPUSETUP\" build --board thor -- nvcc -arch=sm_52 k.cu main.cpp -o app",
        dir.path(),
    ))
    .exits(0);
    assert_eq!(listed_code(&dir.path().join("app")), ["sm_110.cubin"]);
}

#[test]
#[ignore = "slow"]
fn a_cmake_project_with_its_own_list_gets_ours_also_in_a_later_plain_build() {
    let dir = sources();
    let lists = "cmake_minimum_required(VERSION 3.18)\nset(CMAKE_CUDA_ARCHITECTURES 35 52 120)\n\
        project(app CUDA CXX)\nfind_package(CUDAToolkit REQUIRED)\nadd_library(k SHARED k.cu)\n\
        add_executable(app main.cpp)\ntarget_link_libraries(app k CUDA::cudart)\n";
    write(&dir.path().join("CMakeLists.txt"), lists);
    build(dir.path(), "12.6", &format!("{ORIN} -- cmake -B build"))
        .exits(0)
        .says("Nothing was checked");
    build(dir.path(), "12.6", &format!("{ORIN} -- cmake --build build"))
        .exits(0)
        .says("build/libk.so");
    assert_eq!(listed_code(&dir.path().join("build/libk.so")), ["sm_87.cubin"]);
    run(&mut shell("cmake --build build --clean-first", dir.path())).exits(0);
    assert_eq!(listed_code(&dir.path().join("build/libk.so")), ["sm_87.cubin"]);
}

#[test]
#[ignore = "slow"]
fn a_cmake_project_with_the_old_find_cuda_goes_through_the_wrapper() {
    let dir = sources();
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(app CXX)\nfind_package(CUDA REQUIRED)\n\
        list(APPEND CUDA_NVCC_FLAGS -arch=sm_52)\ncuda_add_executable(app k.cu main.cpp)\n";
    write(&dir.path().join("CMakeLists.txt"), lists);
    build(dir.path(), "12.6", &format!("{ORIN} -- sh -c 'cmake -B build && cmake --build build'"))
        .exits(0);
    assert_eq!(listed_code(&dir.path().join("build/app")), ["sm_87.cubin"]);
}

#[test]
#[ignore = "slow"]
fn pip_builds_the_published_kmcuda_for_just_the_target() {
    let dir = tempfile::tempdir().unwrap();
    run(&mut shell(
        "\"$TOOLS/python-3.8/bin/python\" -m venv env && env/bin/pip install -q wheel numpy && mkdir work",
        dir.path(),
    ))
    .exits(0);
    // It hard-codes sm_61, and its C++ is from the days of gcc 5 and Python 3.5.
    let pip = "env CXXFLAGS=-w CMAKE_PREFIX_PATH=\"$VIRTUAL_ENV:$TOOLS/python-3.8\" ../env/bin/pip install --no-cache-dir --no-build-isolation --no-deps --no-binary libKMCUDA libKMCUDA==6.2.3";
    let script = format!(
        ". ../env/bin/activate; \"$GPUSETUP\" build --nvcc \"$TOOLS/cuda-12.6/bin/nvcc\" {ORIN} -- {pip}"
    );
    run(&mut shell(&script, &dir.path().join("work"))).exits(0).says("libKMCUDA.so  native");
    let library = run(&mut shell("find \"$PWD\"/env/lib/ -name libKMCUDA.so", dir.path())).stdout;
    assert_eq!(listed_code(library.trim().as_ref()), ["sm_87.cubin"]);
}

#[test]
#[ignore = "slow"]
fn the_project_from_the_manual_builds_outside_the_checkout() {
    let dir = tempfile::tempdir().unwrap();
    let script = r#"
        "$GPUSETUP" build --arch 72
        (here=$PWD && cd "$CHECKOUT" && cargo xtask new-project "$here/gpusetup-out" "$here/mine")
        "$GPUSETUP" build mine --arch 72"#;
    run(shell(script, dir.path()).env("CHECKOUT", CHECKOUT)).exits(0);
    assert_eq!(listed_code(&dir.path().join("gpusetup-out/project/scale")), ["sm_72.cubin"]);
}

#[test]
#[ignore = "slow"]
fn a_project_with_cc_and_cudarc_gets_the_wrapper_and_a_warning() {
    let dir = sources();
    let manifest = "[package]\nname = 'app'\nedition = '2024'\n[build-dependencies]\ncc = '1'\n[dependencies]\n\
        cudarc = { version = '=0.19.10', default-features = false, features = ['cuda-12080', 'dynamic-loading'] }\n";
    write(&dir.path().join("Cargo.toml"), manifest);
    write(
        &dir.path().join("build.rs"),
        "fn main() { cc::Build::new().cuda(true).file(\"k.cu\").compile(\"k\"); }",
    );
    write(
        &dir.path().join("src/main.rs"),
        "unsafe extern \"C\" { safe fn launch(); }\nfn main() { launch() }",
    );
    build(dir.path(), "12.6", &format!(". {ORIN}"))
        .exits(0)
        .says("cudarc 0.19.10 is built for CUDA 12.8");
    assert_eq!(listed_code(&dir.path().join("gpusetup-out/project/app")), ["sm_87.cubin"]);
}

#[test]
#[ignore = "slow"]
fn a_candle_project_becomes_native_and_its_files_stay_as_they_were() {
    let (project, ours) =
        (kept("candle-project"), Path::new(CHECKOUT).join("patches/candle-smoke"));
    let names = ["Cargo.toml", "Cargo.lock", "smoke.rs"];
    for name in names {
        write(&project.join(name), fs::read(ours.join(name)).unwrap());
    }
    let registry = "cargo fetch -q; cat \"${CARGO_HOME:-$HOME/.cargo}\"/registry/src/*/candle-[ck]*-0.11.1/build.rs \
        \"${CARGO_HOME:-$HOME/.cargo}\"/registry/src/*/candle-core-0.11.1/src/cuda_backend/device.rs";
    let before = run(&mut shell(registry, &project)).exits(0).stdout;
    let out = tempfile::tempdir().unwrap();
    let mut command = nvidia::command(GPUSETUP);
    command
        .args(["build", "--json", "--example=gpusetup-smoke"])
        .arg(&project)
        .args(ORIN.split(' '));
    command.arg("--nvcc").arg(toolchain("cuda-12.6/bin/nvcc")).arg("--out").arg(out.path());
    let file = run(&mut command).exits(0).json()["inspection"]["files"][0].take();
    assert_eq!(
        (&file["native"], &file["ptx"]),
        (&serde_json::json!(["sm_87"]), &serde_json::json!([]))
    );
    assert!(names.iter().all(|name| fs::read(project.join(name)).unwrap() == fs::read(ours.join(name)).unwrap()));
    assert_eq!(run(&mut shell(registry, &project)).stdout, before);
}
