//! gpusetup-build in someone else's build script.

use std::fs;

use super::smoke;
use crate::support::nvidia::{self, kept, listed_code};
use crate::support::{Sandbox, device_code, run, write};

#[test]
#[ignore = "a further build; `cargo xtask test real` runs it"]
fn a_users_own_kernel_is_built_by_a_build_script() {
    let (out, project) = (kept("user-out"), kept("user-project"));
    fs::remove_dir_all(&out).ok();
    smoke("--arch 72", &out);
    let file = |name: &str, text: &str| write(&project.join(name), text);
    file(
        "Cargo.toml",
        "[package]\nname = 'mine'\nedition = '2021'\n[workspace]\n[build-dependencies]\n\
         gpusetup-build.path = '../user-out/crate/support/gpusetup-build'\n",
    );
    fs::copy(out.join("crate/Cargo.lock"), project.join("Cargo.lock")).unwrap();
    file(
        "build.rs",
        "fn main() { gpusetup_build::Kernels::new().file(\"my fill.cu\").define(\"TWO\", 2).compile(); }",
    );
    file(
        "src/main.rs",
        "include!(concat!(env!(\"OUT_DIR\"), \"/kernels.rs\"));\nfn main() { print!(\"{MY_FILL:?}\"); }",
    );
    file(
        "my fill.cu",
        "#include \"value.cuh\"\nextern \"C\" __global__ void fill(int* p) { *p = VALUE * TWO; }",
    );
    file("value.cuh", "#define VALUE 1\n");
    let sandbox = Sandbox::new();
    let cargo = |variables: &[(&str, &str)]| {
        let mut command = nvidia::command("cargo");
        // From outside the checkout, whose configuration names a target.
        command.args(["run", "--manifest-path"]).arg(project.join("Cargo.toml")).current_dir("/");
        run(command.env("GPUSETUP_TEST_ROOT", sandbox.path("root")).envs(variables.iter().copied()))
    };
    let for_xavier = ("GPUSETUP_ARCH", "7.2");

    cargo(&[]).exits(101).says("no GPU to build for").says("set GPUSETUP_ARCH");
    cargo(&[("GPUSETUP_ARCH", "sm_53")]).exits(101).says("set GPUSETUP_DRIVER=any");
    assert_eq!(cargo(&[("GPUSETUP_ARCH", "none")]).exits(0).stdout, "[]");
    assert_eq!(cargo(&[("DOCS_RS", "1")]).exits(0).stdout, "[]");
    let first = cargo(&[for_xavier]).exits(0).stdout;
    assert_eq!(listed_code(&project.join("target/debug/mine")), ["sm_72.cubin"]);
    assert!(!cargo(&[for_xavier]).stderr.contains("Compiling"));
    // New in each run, since a cached result has no warnings.
    let unused = format!("unused_{}", std::time::UNIX_EPOCH.elapsed().unwrap().as_secs());
    file("value.cuh", &format!("#define VALUE 21\n__device__ void f() {{ int {unused}; }}\n"));
    assert_ne!(cargo(&[for_xavier]).exits(0).says(&unused).stdout, first);
    file("value.cuh", "#define VALUE nonsense\n");
    cargo(&[for_xavier]).exits(101).says("\"nonsense\" is undefined");

    // An nvcc that records its calls shows what the cache saves.
    let calls = sandbox.path("calls");
    sandbox.write("k.cubin", device_code::cubin(72, "11.4")).gxx("g++", 9).script(
        "nvcc",
        &format!(
            "[ \"$1\" = --version ] && echo 'release 11.4, V11.4.315' && exit\n\
             echo \"$@\" >> '{}'; for last; do :; done; cp '{}' \"$last\"",
            calls.display(),
            sandbox.path("k.cubin").display()
        ),
    );
    let paths =
        ["nvcc", "bin/g++", "cache"].map(|name| sandbox.path(name).to_str().unwrap().to_owned());
    for driver in ["11.4", "any"] {
        let names = ["NVCC", "NVCC_CCBIN", "GPUSETUP_CACHE"]
            .into_iter()
            .zip(paths.iter().map(String::as_str));
        cargo(
            &names
                .chain([
                    for_xavier,
                    ("GPUSETUP_DRIVER", driver),
                    ("CXXFLAGS", "-std=c++20 -isystem /sdk"),
                ])
                .collect::<Vec<_>>(),
        )
        .exits(0);
    }
    let calls = fs::read_to_string(calls).unwrap();
    assert_eq!(calls.lines().count(), 1, "{calls}");
    assert!(
        calls.contains("-arch=sm_72 -std=c++14 -cubin")
            && calls.contains(&format!("-ccbin {}", paths[1]))
    );
    assert!(calls.contains("-Xcompiler -isystem -Xcompiler /sdk") && !calls.contains("c++20"));
    assert!(!calls.contains(" -G"), "a debug build must not slow the kernels: {calls}");
}
