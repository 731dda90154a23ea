//! Real builds with NVIDIA's compilers, read back with NVIDIA's cuobjdump.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use gpusetup_fatbin::Writer;

use crate::support::nvidia::{self, build, cuobjdump, kept, listed_code};
use crate::support::{Sandbox, device_code, run, write};

/// The threads in a block of the array crate, and the registers that a Nano gives a block.
const THREADS: u32 = 128;
const NANO_REGISTERS: u32 = 32_768;

fn smoke(arguments: &str, out: &Path) -> std::path::PathBuf {
    run(&mut build(arguments, out)).exits(0);
    out.join("gpusetup-smoke")
}

#[test]
fn the_main_job_gives_just_the_chosen_cubin_and_an_offline_rebuild_gives_the_same() {
    let out = tempfile::tempdir().unwrap();
    assert_eq!(listed_code(&smoke("--arch sm_72", out.path())), ["sm_72.cubin"]);
    let manifest = fs::read(out.path().join("gpusetup-build.json")).unwrap();
    run(&mut build("--arch sm_72 --offline", out.path())).exits(0);
    assert_eq!(fs::read(out.path().join("gpusetup-build.json")).unwrap(), manifest);

    let manifest = out.path().join("crate/Cargo.toml");
    run(nvidia::command("cargo")
        .args(["tree", "--locked", "--offline", "--manifest-path"])
        .arg(manifest))
    .exits(0);
    run(&mut Sandbox::new().command(out.path().join("gpusetup-smoke")))
        .exits(2)
        .says("no CUDA driver");
    check_that_every_module_is_launched(out.path());
}

fn check_that_every_module_is_launched(out: &Path) {
    let mut sandbox = Sandbox::new();
    let launches = sandbox.path("launches");
    sandbox.driver(72, 11040).set("DRIVER_MEMORY", "1000000000").set("DRIVER_LAUNCHES", &launches);
    // That driver runs no kernel, so the results are wrong.
    run(&mut sandbox.command(out.join("gpusetup-smoke"))).exits(1);
    let launches = fs::read_to_string(launches).unwrap();
    let sources = fs::read_dir(out.join("crate/kernels")).unwrap();
    let modules = sources.filter(|source| source.as_ref().unwrap().path().is_file()).count();
    assert_eq!(launches.lines().collect::<HashSet<_>>().len(), modules);
}

#[test]
fn several_targets_and_ptx_are_all_there_and_fit_a_nano() {
    let out = tempfile::tempdir().unwrap();
    let program = smoke("--arch 53,72 --any-driver --ptx", out.path());
    assert_eq!(listed_code(&program), ["sm_53.cubin", "sm_72.cubin", "sm_72.ptx"]);

    let usage = cuobjdump(&["-res-usage"], &program);
    let registers: Vec<u32> = usage
        .split_whitespace()
        .filter_map(|word| word.strip_prefix("REG:")?.parse().ok())
        .collect();
    assert!(
        !registers.is_empty() && registers.iter().all(|count| count * THREADS <= NANO_REGISTERS),
        "{usage}"
    );

    assert_eq!(nvidia::unspilled_interpreters(&program), 2, "{usage}");
    let ptx = cuobjdump(&["-ptx"], &program);
    let narrow: Vec<_> = ptx
        .split("Fatbin ptx code")
        .filter(|module| module.contains("register_file") && !module.contains(".f64"))
        .collect();
    assert_eq!(narrow.len(), 1);
    assert!(narrow.iter().all(|module| {
        [".local", "div.u64", "div.s64", "rem.u64", "rem.s64"]
            .iter()
            .all(|slow| !module.contains(slow))
    }));
}

#[test]
#[ignore = "needs g++; .ci/run runs it"]
fn thor_is_built_with_the_fetched_nvcc_and_packed_as_nvcc_would() {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(listed_code(&smoke("--board thor", dir.path())), ["sm_110.cubin"]);

    let nvcc = run(build("--board thor --dry-run --json", dir.path()).current_dir("/")).json();
    let nvcc = nvcc["steps"].as_array().unwrap().last().unwrap()["env"]["NVCC"].as_str().unwrap();
    write(&dir.path().join("k.cu"), "extern \"C\" __global__ void k(int* p) { *p = 1; }");
    for sm in [87, 110] {
        let compile = |kind: &str| {
            let target = format!("-gencode=arch=compute_{sm},code=sm_{sm}");
            run(nvidia::command(nvcc)
                .args([kind, &target, "k.cu", "-o", "k.out"])
                .current_dir(&dir))
            .exits(0);
            fs::read(dir.path().join("k.out")).unwrap()
        };
        let mut writer = Writer::default();
        writer.add_cubin(&compile("-cubin")).unwrap();
        assert!(writer.finish() == compile("-fatbin"), "sm_{sm}");
    }
}

#[test]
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
    sandbox.write("k.cubin", crate::support::device_code::cubin(72, "11.4")).gxx("g++", 9).script(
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

#[test]
fn a_fetched_ptxas_adds_cubins_that_cuobjdump_lists() {
    let dir = tempfile::tempdir().unwrap();
    let [input, baked] = ["in.fatbin", "out.fatbin"].map(|name| dir.path().join(name));
    write(&input, device_code::fatbin(&[], &[device_code::ptx("70", "6.5")]));
    let mut bake = nvidia::command(crate::support::GPUSETUP);
    run(bake.args(["bake", "--arch", "72,87", "-o"]).arg(&baked).arg(&input)).exits(0);
    assert_eq!(listed_code(&baked), ["sm_70.ptx", "sm_72.cubin", "sm_87.cubin"]);
}
