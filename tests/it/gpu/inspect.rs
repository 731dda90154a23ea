//! Holds the verdicts of `gpusetup inspect` against a real GPU: each program is launched with JIT
//! on and with JIT off.

use std::path::Path;
use std::process::Command;
use std::thread;

use crate::support::{run, write};

/// Each module prints 1 if its kernel ran, and 0 if not.
const MODULE: &str = r#"
#include <cstdio>
static __global__ void kernel(int* ran) { *ran = 1; }
void NAME() {
    int *on_gpu, ran = 0;
    cudaMalloc(&on_gpu, 4);
    cudaMemset(on_gpu, 0, 4);
    kernel<<<1, 1>>>(on_gpu);
    cudaMemcpy(&ran, on_gpu, 4, cudaMemcpyDeviceToHost);
    printf("%d", ran);
}"#;
const MAIN: &str = "void a() __attribute__((weak)), b() __attribute__((weak)); int main() { if (a) a(); if (b) b(); }";

/// Loads `image` from its own data, as Rust crates and cuFFT do.
const LOADER: &str = r#"
#include <cuda.h>
#include <stdio.h>
asm(".data\n.balign 8\nimage: .incbin \"image\"\n.byte 0\n.text");
extern char image[];
int main() {
    CUcontext context; CUmodule module; CUfunction kernel;
    cuInit(0); cuDevicePrimaryCtxRetain(&context, 0); cuCtxSetCurrent(context);
    printf("%d", !cuModuleLoadData(&module, image) && !cuModuleGetFunction(&kernel, module, "k")
        && !cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0) && !cuCtxSynchronize());
}"#;

/// Shell functions: `module NAME ARCH CODE [OPTIONS]`, `link [OPTIONS]`, `image OPTIONS`, `loader`.
const FUNCTIONS: &str = r#"
module() { n=$1 g=arch=compute_$2,code=$3; shift 3; nvcc -c -DNAME=$n -gencode "$g" "$@" module.cu -o $n.o; }
link() { nvcc "$@" main.cpp $(ls ./*.o 2>/dev/null) -o program; }
image() { nvcc "$@" k.cu -o image; }
loader() { nvcc loader.c -lcuda -o program; }"#;

const CASES: [(&str, &str); 24] = [
    ("native", "module a 90 sm_90; link"),
    ("native", "module a 90a sm_90a; link"),
    ("native", "module a 75 [sm_90,compute_75] -Xfatbin -compress-all; link"),
    ("native", "module a 90 sm_90 -Xfatbin -compress-all --compress-mode=speed; link"),
    (
        "native",
        "module a 90 sm_90; touch e.cu; nvcc -c -gencode arch=compute_80,code=sm_80 e.cu; link",
    ),
    ("native", "module a 90 sm_90 -dc; link -arch=sm_90"),
    ("native", "image -fatbin -arch=sm_90; loader"),
    ("native", "image -cubin -arch=sm_90; loader"),
    ("jit", "module a 75 compute_75; link"),
    ("jit", "module a 80 [sm_80,compute_80]; link"),
    ("jit", "module a 90a compute_90a; link"),
    ("jit", "module a 90 sm_90; module b 75 compute_75; link"),
    ("jit", "module a 80 [sm_80,compute_80] -dc; link -arch=sm_80"),
    ("jit", "image -ptx -arch=sm_75; loader"),
    ("partial", "module a 90 sm_90; module b 80 sm_80; link"),
    ("unusable", "module a 89 sm_89; link"),
    ("unusable", "module a 87 sm_87; link"),
    ("unusable", "module a 100 [sm_100,compute_100]; link"),
    ("unusable", "module a 100f compute_100f; link"),
    ("unusable", "module a 75 compute_75; module b 80 sm_80; link"),
    ("unusable", "module a 80 sm_80 -dc; link -gencode arch=compute_80,code=sm_80"),
    ("unusable", "image -ptx -arch=sm_75; sed -i 's/^.version .*/.version 9.9/' image; loader"),
    ("unknown", "image -fatbin -rdc=true -gencode arch=compute_90,code=lto_90; loader"),
    ("no-device-code", "link"),
];

/// The verdict that docs/inspect.md gives for what the launches showed.
fn observed(without_jit: &str, with_jit: &str) -> &'static str {
    match (without_jit.contains('1'), with_jit.contains('0')) {
        _ if with_jit.is_empty() => "no-device-code",
        (false, true) => "unusable",
        _ if without_jit != with_jit => "jit",
        (_, true) => "partial",
        (_, false) => "native",
    }
}

fn check(dir: &Path, expected: &str, script: &str) -> (bool, String) {
    for (name, text) in [
        ("module.cu", MODULE),
        ("main.cpp", MAIN),
        ("loader.c", LOADER),
        ("k.cu", "extern \"C\" __global__ void k() {}"),
    ] {
        write(&dir.join(name), text);
    }
    run(Command::new("sh").args(["-ec", &format!("{FUNCTIONS}\n{script}")]).current_dir(dir))
        .exits(0);
    let program = dir.join("program");
    let [off, on] = ["1", "0"].map(|off| {
        run(Command::new(&program).env("CUDA_DISABLE_PTX_JIT", off).env("CUDA_CACHE_DISABLE", "1"))
            .stdout
    });
    let report = run(Command::new("./gpusetup").args(["inspect", "--json"]).arg(&program)).json();
    let (said, seen) =
        (report["files"][0]["verdicts"]["sm_90"].as_str().unwrap(), observed(&off, &on));
    // No launch can contradict `unknown`.
    let agrees = said == expected && (said == seen || said == "unknown");
    (agrees, format!("inspect {said:14} GPU {seen:14} off {off:2} on {on:2} {script}"))
}

#[test]
#[ignore = "needs an sm_90 GPU and nvcc 13"]
fn every_verdict_agrees_with_the_gpu() {
    let results = thread::scope(|scope| {
        let checks = CASES.map(|(expected, script)| {
            scope.spawn(move || check(tempfile::tempdir().unwrap().path(), expected, script))
        });
        checks.map(|check| check.join().unwrap())
    });
    for (agrees, line) in &results {
        println!("{} {line}", if *agrees { "ok   " } else { "WRONG" });
    }
    assert!(results.iter().all(|(agrees, _)| *agrees));
}
