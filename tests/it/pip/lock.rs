//! A lock of stand-in wheels, and its installs.

use std::fs;

use crate::support::host::{Fault, Host};
use crate::support::python::{ENV, contents, write_wheel, write_wheel_needing};
use crate::support::stack::{TORCH, kernels, orin};
use crate::support::{FOR_THIS_MACHINE, Sandbox};

/// The board is this machine, so its locks are made to name its Python's CPU.
fn locked() -> (Sandbox, Host) {
    let (sandbox, host) = orin();
    let needs = [
        "torch",
        "pillow",
        "windows-only; sys_platform == 'win32'",
        "arm-only; platform_machine == 'aarch64'",
    ];
    write_wheel_needing(&sandbox.path("index"), "detector", "1", &needs, &[("detector.py", b"")]);
    write_wheel(&sandbox.path("index"), "arm-only", "1", &[]);
    let project = format!(
        "jetpack = '6.2'\npython = '{}'\nlibraries = ['torchvision', 'onnxruntime']\nrequirements = ['detector', 'onnxruntime']",
        sandbox.python_version()
    );
    sandbox.write("gpusetup.toml", project);
    sandbox.for_python(&format!("lock --out fleet {FOR_THIS_MACHINE}")).exits(0);
    for name in ["pylock.toml", "fleet/pylock.toml"] {
        let text = fs::read_to_string(sandbox.path(name)).unwrap();
        sandbox.write(name, text.replace("aarch64", &sandbox.python_cpu()));
    }
    (sandbox, host)
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn a_lock_installs_its_very_files_and_check_finds_each_difference() {
    let (sandbox, host) = locked();
    write_wheel(&sandbox.path("index"), "pillow", "2", &[("pillow.py", b"")]);
    sandbox.for_python("install --check").exits(1).says("PyTorch 9.0 is missing");
    assert_eq!(sandbox.packages(), "");
    host.has(&[("maker", Fault::Vanished)]);
    sandbox.for_python("install").exits(0);
    insta::assert_snapshot!(sandbox.packages().replace(' ', "\n"));
    sandbox.for_python("install --check").exits(0);

    let files = [
        ("torch/__init__.py", &[][..]),
        ("torch/lib/other.so", &[&kernels(&sandbox, 87)[..], b"\0"].concat()),
    ];
    write_wheel(&sandbox.path("other"), "torch", "9.0", &files);
    sandbox.pip_install(&format!("--force-reinstall --no-deps pillow==2 other/{TORCH}"));
    fs::remove_file(sandbox.site().join("detector.py")).unwrap();
    let before = contents(&sandbox.path(ENV));
    assert_eq!(
        sandbox.for_python("install --check --json").exits(1).json()["differences"],
        serde_json::json!([
            "PyTorch 9.0 is there, but as another build, or not whole",
            "detector 1 lacks some of its files",
            "pillow is 2, and the lock has 1"
        ])
    );
    assert!(contents(&sandbox.path(ENV)) == before);
    sandbox.for_python("install").exits(0);
    sandbox.for_python("install --check").exits(0);

    sandbox.write("gpusetup.toml", "jetpack = '6.2'\nlibraries = ['torch']");
    sandbox.for_python("install").exits(2).says("has changed since pylock.toml was made");
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn its_folder_needs_no_network_compiler_or_pip_and_is_only_for_its_board() {
    let (mut sandbox, host) = locked();
    for dir in ["index", "hosted", "home/.cache"] {
        fs::remove_dir_all(sandbox.path(dir)).unwrap();
    }
    for file in [sandbox.site().join("pip.pth"), sandbox.path("root/usr/local/cuda/bin/nvcc")] {
        fs::remove_file(file).unwrap();
    }
    host.has(&[]);
    let (install, wheel) = ("install --from fleet --offline", format!("fleet/wheels/{TORCH}"));
    sandbox.set("PIP_FIND_LINKS", "").jetson("root", "tegra234", "36.3.0");
    sandbox.for_python(install).exits(2).says("the lock is for JetPack 6.2");
    sandbox.jetson("root", "tegra234", "36.4.4");

    let whole = fs::read(sandbox.path(&wheel)).unwrap();
    sandbox
        .write(&wheel, &whole[1..])
        .for_python(install)
        .exits(1)
        .says("not the file that was locked");
    assert_eq!(sandbox.packages(), "");
    sandbox.write(&wheel, whole).for_python(install).exits(0);
    sandbox.for_python("install --from fleet --check").exits(0);
    assert_eq!(host.offsets(""), [0; 0]);
}
