//! What `gpusetup build` chooses, and what it refuses.

use insta::assert_snapshot;

use crate::support::Sandbox;

/// The compiler of each target.
fn chosen(sandbox: &Sandbox, options: &str) -> String {
    let plan = sandbox.run(&format!("build --dry-run --json {options}")).exits(0).json();
    let name = |target: &serde_json::Value| {
        format!("{} {}", target["compiler"]["name"], target["compiler"]["cuda"])
    };
    plan["targets"]
        .as_array()
        .unwrap()
        .iter()
        .map(name)
        .collect::<Vec<_>>()
        .join(", ")
        .replace('"', "")
}

fn with_nvcc(cuda: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.nvcc("bin", cuda).gxx("g++", 8);
    sandbox
}

#[test]
fn a_dry_run_prints_the_plan_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let plan =
        |options| sandbox.run(&format!("build --arch sm_72 -j2 --dry-run {options}")).transcript();
    assert_snapshot!(plan("") + &plan("--verbose"));
    assert!(!sandbox.path("home/.cache").exists() && !sandbox.path("gpusetup-out").exists());
}

#[test]
fn a_build_works_whatever_the_paths() {
    let mut sandbox = Sandbox::new();
    let cache = sandbox.path("it's a \"cache\" $HOME");
    sandbox.set("GPUSETUP_CACHE", &cache).smoke(&[72]).run("build --arch 72").exits(0);
    let pins =
        std::fs::read_to_string(cache.join("compilers/nvrtc-11.8.89/requirements.txt")).unwrap();
    assert!(pins.starts_with("nvidia-cuda-nvrtc-cu11==11.8.89 --hash=sha256:"), "{pins}");
    assert!(cache.join("array/crate/kernels/random.cu").exists());
}

#[test]
fn json_steps_have_a_command_and_an_environment() {
    let plan = with_nvcc("11.4").run("build --arch 72,87 --ptx --offline --dry-run --json").json();
    let [unpack, cargo, ..] = &plan["steps"].as_array().unwrap()[..] else { panic!("{plan}") };
    assert!(unpack["description"].is_string() && unpack["command"] == serde_json::json!([]));
    assert_eq!(cargo["command"][0], "[BOX]/bin/cargo");
    assert!(cargo["command"].as_array().unwrap().contains(&"--offline".into()));
    let variables = ["GPUSETUP_ARCH", "GPUSETUP_DRIVER", "GPUSETUP_PTX", "NVCC"]
        .map(|name| &cargo["env"][name]);
    assert_eq!(variables, ["sm_72,sm_87", "sm_72=11.4,sm_87=13.2", "1", "[BOX]/bin/nvcc"]);
}

#[test]
fn nvcc_is_found_off_the_path_in_every_layout() {
    for dir in [
        "root/usr/local/cuda/bin",
        "root/usr/local/cuda-12.6/bin",
        "root/usr/lib/nvidia-cuda-toolkit/bin",
        "conda/bin",
        "toolkit/bin",
        "root/venv/lib/python3.10/site-packages/nvidia/cu13/bin",
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.nvcc(dir, "12.6").gxx("g++", 12);
        let (conda, toolkit) = (sandbox.path("conda"), sandbox.path("toolkit"));
        sandbox.set("CONDA_PREFIX", conda).set("CUDA_HOME", toolkit).set("VIRTUAL_ENV", "/venv");
        assert_eq!(chosen(&sandbox, "--arch 87"), "nvcc 12.6", "{dir}");
    }
}

#[test]
fn the_compiler_is_one_whose_output_the_targets_driver_loads() {
    let sandbox = with_nvcc("12.6");
    sandbox.jetson("orin", "tegra234", "35.3.1").jetson("unlisted", "tegra234", "35.9.0");
    assert_eq!(chosen(&sandbox, "--arch 87"), "nvcc 12.6");
    assert_eq!(chosen(&sandbox, "--arch 87 --jetpack 5.1"), "nvrtc 11.8");
    assert_eq!(chosen(&sandbox, "--root orin"), "nvrtc 11.8");
    assert_eq!(chosen(&sandbox, "--root unlisted"), "nvrtc 11.8");
    assert_eq!(chosen(&sandbox, "--arch 72,87,110"), "nvrtc 11.8, nvcc 12.6, nvcc 13.0");
    assert_eq!(chosen(&sandbox, "--arch 72 --any-driver"), "nvcc 12.6");
    sandbox.run("build --arch 72 --any-driver --dry-run").says("loads on: no stock JetPack");
}

#[test]
fn on_a_board_its_own_driver_counts() {
    let mut sandbox = with_nvcc("12.2");
    sandbox.jetson("root", "tegra194", "35.4.1").nvcc("root/usr/local/cuda-11.4/bin", "11.4");
    assert_eq!(chosen(&sandbox, ""), "nvcc 11.4");
    assert_eq!(chosen(&sandbox, "--arch 87"), "nvcc 12.2");
    // As with cuda-compat on the loader's path.
    sandbox.driver(72, 12020);
    assert_eq!(chosen(&sandbox, ""), "nvcc 12.2");
}

#[test]
fn a_missing_or_made_up_release_gives_way_to_the_soc_and_the_kernel() {
    let sandbox = with_nvcc("12.6");
    sandbox.jetson("orin", "tegra234", "32.7.1").jetson("root", "tegra194", "36.4.0");
    assert_eq!(chosen(&sandbox, "--root orin"), "nvcc 12.6");
    assert_eq!(chosen(&sandbox, ""), "nvrtc 11.8");
    sandbox
        .write("old/proc/device-tree/compatible", "nvidia,tegra194")
        .write("old/proc/sys/kernel/osrelease", "4.9.140-tegra");
    sandbox.run("build --root old").exits(2).says("CUDA 10.2 driver of JetPack 4.6.6");
}

#[test]
fn a_nano_builds_with_jetpacks_nvcc_and_a_gxx_that_it_accepts() {
    let sandbox = Sandbox::new();
    sandbox
        .jetson("root", "tegra210", "32.7.6")
        .nvcc("root/usr/local/cuda/bin", "10.2")
        .gxx("g++", 9);
    assert_snapshot!(sandbox.run("build").exits(2).stderr);
    sandbox.gxx("g++-7", 7).gxx("g++-8", 8);
    sandbox
        .run("build --dry-run -v")
        .exits(0)
        .says("NVCC_CCBIN=[BOX]/bin/g++-8")
        .says("JetPack 4.4 to 4.6.6");
}

#[test]
fn jobs_are_sized_by_memory() {
    let sandbox = Sandbox::new();
    sandbox.write("root/proc/meminfo", "MemTotal: 2000000 kB\nMemAvailable: 900000 kB\n");
    sandbox.run("build --arch 72 --dry-run -v").says("--jobs 1 ");
}

#[test]
fn impossible_requests_are_refused_before_anything_runs() {
    let refusal = |cuda: &str, options: &str| {
        let sandbox = with_nvcc(cuda);
        let ran = sandbox.run(&format!("build {options}")).exits(2);
        assert!(!sandbox.path("home/.cache").exists());
        format!("$ build {options}, with nvcc {cuda}\n{}\n", ran.stderr)
    };
    assert_snapshot!(
        [
            refusal("13.0", "--arch sm_72 --offline"),
            refusal("11.8", "--arch sm_87 --jetpack 4.6"),
            refusal("12.6", "--arch sm_72 --jetpack 5.1.2 --offline"),
            refusal("12.6", "--arch sm_72 --nvcc bin/nvcc"),
            refusal("12.6", "--arch sm_53"),
            refusal("12.6", "--arch sm_27"),
            refusal("14.0", "--arch sm_87 --offline"),
            refusal("12.6", "--arch sm_87 --nvcc nowhere"),
            refusal("12.6", ""),
        ]
        .concat()
    );
}

#[test]
fn missing_or_old_tools_are_named_first() {
    let mut sandbox = Sandbox::new();
    std::fs::remove_file(sandbox.path("bin/python3")).unwrap();
    sandbox.run("build --arch 72").exits(2).says("there is no pip");
    sandbox
        .set("RUST", "1.75.0")
        .run("build --arch 72")
        .exits(2)
        .says("needs Rust 1.89 or newer, and [BOX]/bin/cargo is 1.75.0");
    std::fs::remove_file(sandbox.path("bin/cargo")).unwrap();
    sandbox.run("build --arch 72").exits(2).says("https://rustup.rs");
}

#[test]
fn a_cross_build_names_each_missing_tool_and_then_links_against_an_old_glibc() {
    let sandbox = Sandbox::new();
    let build = || sandbox.run("build --arch 72 --target aarch64-unknown-linux-gnu --dry-run -v");
    sandbox
        .script("bin/cargo", r#"[ "$1" = -vV ] && echo 'cargo 1.95.0'"#)
        .script("bin/rustc", "echo $HOME/std");
    build()
        .exits(2)
        .says("`rustup target add aarch64-unknown-linux-gnu`")
        .says("`pip install cargo-zigbuild`");
    sandbox
        .write("home/std/libstd.rlib", "")
        .script("bin/zig", "")
        .script("bin/cargo", "echo 'cargo 1.95.0'");
    build().exits(0).says("cargo zigbuild").says(".2.17 --manifest-path");
    sandbox.run("build cupy --target aarch64-unknown-linux-gnu").exits(2).says("install --from");
}
