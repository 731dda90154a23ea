//! What `gpusetup install` plans for each board, and what it refuses.

use std::fs;

use insta::assert_snapshot;

use crate::support::{Ran, Sandbox, write};

fn board(compatible: &str, l4t: &str, cuda: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.jetson("board", compatible, l4t).write(
        &format!("board/usr/local/cuda-{cuda}/version.txt"),
        format!("CUDA Version {cuda}.1"),
    );
    std::os::unix::fs::symlink(format!("cuda-{cuda}"), sandbox.path("board/usr/local/cuda"))
        .unwrap();
    sandbox
}

/// The release, its official wheel if any, and the code that a build would make.
fn planned(ran: Ran) -> String {
    let plan = ran.exits(0).json();
    let code = plan["steps"]
        .as_array()
        .unwrap()
        .iter()
        .find_map(|step| step["env"]["CUPY_NVCC_GENERATE_CODE"].as_str());
    let how = plan["package"]["official_wheel"].as_str().or(code).unwrap_or("source");
    format!("{} {how}", plan["package"]["version"].as_str().unwrap())
}

#[test]
fn each_jetpack_gets_its_release_for_its_stock_python() {
    for (compatible, l4t, cuda, cupy, pycuda) in [
        ("tegra210", "32.2.1", "10.0", "9.6.0 arch=compute_53,code=sm_53", "2022.1"),
        ("tegra210", "32.7.1", "10.2", "9.6.0 arch=compute_53,code=sm_53", "2022.1"),
        ("tegra186", "32.7.1", "10.2", "9.6.0 arch=compute_62,code=sm_62", "2022.1"),
        ("tegra194", "35.4.1", "11.4", "12.3.0 cupy-cuda11x", "2025.1.2"),
        ("tegra234", "36.4.3", "12.6", "14.2.0 cupy-cuda12x", "2026.1"),
        ("tegra264", "38.2.0", "13.0", "14.2.0 cupy-cuda13x", "2026.1"),
    ] {
        let sandbox = board(compatible, l4t, cuda);
        let plan = |library| {
            planned(sandbox.run(&format!("install {library} --root board --dry-run --json")))
        };
        assert_eq!([plan("cupy"), plan("pycuda")], [cupy.to_owned(), format!("{pycuda} source")]);
        assert!(!sandbox.path("home/.cache").exists());
    }
}

#[test]
fn a_nanos_whole_plan() {
    let sandbox = board("tegra210", "32.7.1", "10.2");
    sandbox
        .write("board/usr/bin/python3.6", "")
        .write("board/usr/lib/python3/dist-packages/numpy-1.13.3.egg-info/PKG-INFO", "");
    std::os::unix::fs::symlink("python3.6", sandbox.path("board/usr/bin/python3")).unwrap();
    assert_snapshot!(sandbox.run("install cupy --root board --dry-run").transcript());
}

#[test]
fn a_jetpack_alone_means_all_its_gpus_and_its_stock_toolkit() {
    let plan = |options| planned(Sandbox::new().run(&format!("{options} --dry-run --json")));
    assert_eq!(plan("install cupy --jetpack 5.1"), "12.3.0 cupy-cuda11x");
    assert_eq!(
        plan("build cupy --jetpack 6.2 --version 13 --ptx"),
        "13.6.0 arch=compute_87,code=sm_87;arch=compute_87,code=compute_87"
    );
    assert_eq!(plan("build cupy --jetpack 4.6").matches("code=sm_").count(), 3);
}

#[test]
fn a_toolkit_that_the_driver_cannot_serve_is_passed_over() {
    let sandbox = board("tegra194", "35.4.1", "12.2");
    sandbox.write("board/usr/local/cuda-11.4/version.txt", "CUDA Version 11.4.1");
    sandbox
        .run("install cupy --root board --dry-run -v")
        .says("cupy-cuda11x")
        .says("CUDA_PATH=/usr/local/cuda-11.4");
}

#[test]
fn where_there_is_no_plan_it_says_why() {
    let (old, nano) = (board("tegra186", "28.2.1", "9.0"), board("tegra210", "32.7.1", "10.2"));
    nano.write("board/proc/meminfo", "MemTotal: 2000000 kB\nMemAvailable: 1400000 kB\n")
        .write("board/proc/swaps", "/dev/zram0 partition 1000000 0 5\n");
    let refusals = [
        old.run("install cupy --root board --dry-run"),
        nano.run("install cupy --root board --dry-run"),
        nano.run("install cupy --root board"),
        nano.run("install cupy --root board --version 12.3.0 --dry-run"),
        nano.run("install cupy --root board --python nowhere --dry-run"),
        nano.run("build --version 13"),
    ];
    assert_snapshot!(refusals.map(|ran| ran.exits(2).stderr).join("\n"));
    nano.write("board/proc/swaps", "/swapfile file 4000000 0 -2\n");
    nano.run("install cupy --root board --dry-run").exits(0).says("with 1 job");
}

#[test]
fn jobs_fit_the_free_memory() {
    let sandbox = board("tegra194", "32.7.1", "10.2");
    for (gigabytes, jobs) in [(3, "1 job"), (4, "2 jobs"), (30, "4 jobs")] {
        sandbox.write(
            "board/proc/meminfo",
            format!("MemTotal: 32000000 kB\nMemAvailable: {gigabytes}000000 kB\n"),
        );
        sandbox.run("build cupy --root board --dry-run").says(&format!("with {jobs}"));
    }
    sandbox.run("build cupy --root board --dry-run -v --jobs 3").says("CUPY_NUM_BUILD_JOBS=3");
}

#[test]
fn all_that_would_stop_a_build_is_named_before_it_starts() {
    let mut sandbox = Sandbox::with_python();
    for file in ["include/cuda_profiler_api.h", "lib64/libcufft.so"] {
        fs::remove_file(sandbox.path("root/usr/local/cuda").join(file)).unwrap();
    }
    fs::remove_file(sandbox.site().join("pip.pth")).unwrap();
    let profile = fs::read_to_string(sandbox.path("profiles/cupy.toml")).unwrap();
    sandbox.write("profiles/cupy.toml", profile.replace("disk_mib = 1", "disk_mib = 4000000000"));
    sandbox.write("root/proc/meminfo", "MemTotal: 2000000 kB\nMemAvailable: 1400000 kB\n");
    let ran = sandbox.set("CC", "no-gcc").for_python("build cupy").exits(2);
    let expected = [
        "has no pip",
        "-m ensurepip",
        "there is no no-gcc",
        "lacks cuda_profiler_api.h, libcufft.so",
        "of disk in",
        "2.0 GiB to compile",
        "mkswap",
    ];
    expected.into_iter().fold(ran, Ran::says);
    assert!(!sandbox.path("home/.cache/gpusetup/python/build").exists());

    sandbox
        .gxx("g++", 15)
        .for_python("build cupy")
        .exits(2)
        .says("must be built from source, and")
        .says("needs g++ 13 or older");
}

/// A Xavier whose Python is a stand-in.
fn described(facts: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.stand_in_python(facts).nvcc("bin", "11.4").gxx("g++", 9);
    sandbox.set("GPUSETUP_ARCH", "72");
    sandbox
}

/// A Xavier with JetPack 5 and no toolkit, whose `python3` is not the JetPack's own.
fn with_python_3_11() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.driver(72, 11_040).jetson("root", "tegra194", "35.6.0");
    sandbox.stand_in_python(r#"{"version": "3.11"}"#);
    sandbox
}

#[test]
fn a_python_that_no_release_fits_is_pointed_to_the_jetpacks_own() {
    with_python_3_11()
        .run("install torch --dry-run")
        .exits(2)
        .says("sudo apt install python3.8-venv && /usr/bin/python3.8 -m venv");
}

#[test]
fn a_simulated_board_is_pointed_to_the_plan_of_a_real_one() {
    for version in ["3.8", "3.11"] {
        let sandbox = with_python_3_11();
        sandbox.stand_in_python(&format!(r#"{{"version": "{version}", "cpu": "x86_64"}}"#));
        sandbox
            .run("install torch --dry-run")
            .exits(2)
            .says("add --dry-run, --board and --jetpack");
        sandbox.run("install torch --dry-run --board xavier-nx --jetpack 5.1.4").exits(0);
    }
}

#[test]
fn on_a_jetson_only_a_board_with_another_gpu_is_another_machine() {
    let plan = |board| with_python_3_11().run(&format!("install torch --board {board} --dry-run"));
    plan("orin-nano").exits(0).says("is for another machine").says("stock Python 3.12");
    plan("xavier-nx").exits(2).says("fits Python 3.11");
}

#[test]
fn a_python_that_cannot_take_the_library_gets_the_exact_cure() {
    let refusal = |command, facts| described(facts).run(command).exits(2).stderr;
    let install = "install cupy --dry-run";
    assert_snapshot!(
        [
            refusal(install, r#"{"is_externally_managed": true}"#),
            refusal(install, r#"{"destinations": [], "has_ensurepip": true}"#),
            refusal(install, r#"{"pip": "missing", "is_virtual": true}"#),
            refusal("build pycuda", r#"{"has_venv": false}"#),
        ]
        .join("\n")
    );
}

#[test]
fn an_old_pip_only_fetches_a_newer_one() {
    let plan = described("{}").run("install cupy --dry-run -v").exits(0).says("pip==25.0.1").stdout;
    described("{}").run("install cupy --dry-run --json").says("pip==25.0.1 --hash=sha256:");
    assert_eq!(plan.matches("python3 -m pip").count(), 1, "{plan}");
    assert!(
        !described(r#"{"pip": "current"}"#)
            .run("install cupy --dry-run")
            .exits(0)
            .stdout
            .contains("pip==")
    );
}

#[test]
fn a_real_python_is_externally_managed_only_outside_a_virtual_environment() {
    let mut sandbox = Sandbox::with_python();
    let marked = "import sysconfig; real = sysconfig.get_path; \
                  sysconfig.get_path = lambda name, *rest, real=real, **more: __import__('os').environ['HOME'] if name == 'stdlib' else real(name, *rest, **more)";
    write(&sandbox.site().join("marked.pth"), marked);
    sandbox.write("home/EXTERNALLY-MANAGED", "").for_python("install cupy --dry-run").exits(0);
    write(&sandbox.site().join("outside.pth"), "import sys; sys.base_prefix = sys.prefix");
    sandbox
        .set("PIP_BREAK_SYSTEM_PACKAGES", "1")
        .for_python("install cupy")
        .exits(2)
        .says("-m venv --system-site-packages");
}

#[test]
fn only_jetpack_4_compiles_the_kernels_of_the_array_package() {
    let plan = |target| Sandbox::new().run(&format!("install array {target} --dry-run")).exits(0);
    for target in ["--jetpack 5.1", "--jetpack 6.2", "--jetpack 7.0"] {
        assert!(!plan(target).says("Install  gpusetup-array").stdout.contains("Build"), "{target}");
    }
    assert_snapshot!(plan("--board nano").transcript());
}

#[test]
fn the_array_package_is_refused_with_the_way_out() {
    let sandbox = described("{}");
    fs::remove_file(sandbox.path("bin/cargo")).unwrap();
    let free_threaded =
        described(r#"{"version": "3.13", "abi": "cpython-313t-aarch64-linux-gnu"}"#);
    let refusals = [
        sandbox.run("install array"),
        sandbox.run("install array --version 9"),
        sandbox.run("install array --from bin"),
        free_threaded.run("install array"),
    ];
    assert_snapshot!(refusals.map(|ran| ran.exits(2).stderr).join("\n"));
}
