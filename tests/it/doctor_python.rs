//! What `gpusetup doctor` reads from a Python environment.

use crate::doctor::ids;
use crate::support::device_code::{cubin, fatbin, library, ptx};
use crate::support::{Sandbox, python};

const SITE: &str = "root/venv/lib/python3.10/site-packages";

/// An Orin with JetPack 6.2 and a virtual environment, whose Python leaves a mark if it is run.
fn orin() -> Sandbox {
    let sandbox = Sandbox::new();
    let description = python::description(
        r#"{"version": "3.10", "search_path": ["/venv/lib/python3.10/site-packages"]}"#,
    );
    sandbox
        .jetson("root", "tegra234", "36.4.3")
        .write("root/usr/local/cuda/version.txt", "CUDA Version 12.6.0")
        .write("root/usr/local/cuda/lib64/libcudart.so.12", "")
        .write("root/etc/ld.so.conf.d/cuda.conf", "/usr/local/cuda/lib64\n")
        .script(
            "root/venv/bin/python",
            &format!(r#"touch ran; case "$3" in *numpy) eval "$ON_NUMPY" ;; *) echo '{description}' ;; esac"#),
        );
    sandbox
}

fn install(sandbox: &Sandbox, package: &str, abi: &str, sms: &[u32], needed: &[&str]) {
    let file = format!("{}/lib/core.so", package.split('-').next().unwrap());
    let code = fatbin(&sms.iter().map(|&sm| cubin(sm, "12.6")).collect::<Vec<_>>(), &[]);
    sandbox
        .write(&format!("{SITE}/{file}"), library(&[(".nv_fatbin", &code)], needed))
        .write(&format!("{SITE}/{package}.dist-info/RECORD"), format!("{file},sha256=x,1\n"))
        .write(
            &format!("{SITE}/{package}.dist-info/WHEEL"),
            format!("Tag: cp310-{abi}-linux_aarch64\n"),
        );
}

fn findings(sandbox: &Sandbox) -> String {
    ids(&sandbox.run("doctor --json --root root --python /venv/bin/python").json()).join(" ")
}

#[test]
fn a_fitting_package_is_listed_and_no_program_of_the_root_is_run() {
    let sandbox = orin();
    install(
        &sandbox,
        "torch-2.8.0",
        "cp310",
        &[87],
        &["libcudart.so.12", "libcudss.so.0", "libc.so.6"],
    );
    sandbox
        .write(&format!("{SITE}/nvidia_cudss-1.dist-info/RECORD"), "nvidia/lib/libcudss.so.0,,\n");
    sandbox
        .run("doctor --root root --python /venv/bin/python")
        .exits(0)
        .says("torch  2.8.0  native")
        .says("No problems found.");
    assert!(!sandbox.path("ran").exists());
    sandbox.run("doctor --root root --python /venv/bin/typo").exits(2).says("is not a Python");
}

#[test]
fn each_fault_of_a_package_is_read_from_its_files() {
    for (abi, sms, needed, expected) in [
        ("cp310", &[][..], &[][..], "wrong-wheel.cpu-only"),
        ("cp310", &[80, 90], &[], "missing-arch.no-kernel-image"),
        ("cp38", &[87], &[], "wrong-wheel.tag"),
        ("abi3", &[87], &["libcudart.so.11.0", "libcublas.so.11"], "missing-library.cuda"),
        ("cp310", &[87], &["libcudss.so.0"], "missing-library.add-on"),
    ] {
        let sandbox = orin();
        install(&sandbox, "torch-2.8.0", abi, sms, needed);
        assert_eq!(findings(&sandbox), expected);
    }
}

#[test]
fn packages_that_do_not_go_together_are_found() {
    let sandbox = orin();
    for package in
        ["cupy-13.6.0", "cupy_cuda12x-13.6.0", "torch-2.5.0a0+872d972e41.nv24.8", "numpy-2.2.6"]
    {
        install(&sandbox, package, "cp310", &[87], &[]);
    }
    assert_eq!(findings(&sandbox), "python-deps.numpy-2 wrong-wheel.two-cupy");
    sandbox.write(
        &format!("{SITE}/cupy-13.6.0.dist-info/METADATA"),
        "Requires-Dist: numpy<2.6,>=2.3\n",
    );
    assert!(findings(&sandbox).starts_with("python-deps.numpy-too-old"));
}

#[test]
fn on_the_running_machine_numpy_is_imported_in_a_child() {
    let mut sandbox = orin();
    install(&sandbox, "numpy-1.19.5", "cp310", &[], &[]);
    sandbox
        .driver(87, 12060)
        .run("doctor --python root/venv/bin/python")
        .exits(0)
        .says("NumPy 1.19.5");
    sandbox
        .set("ON_NUMPY", "kill -ILL $$")
        .run("doctor --python root/venv/bin/python")
        .exits(1)
        .says("python-deps.numpy-crash");
    sandbox.run("doctor --python nowhere").exits(2).says("is not a Python");
}

#[test]
fn the_fix_is_to_bake_where_that_would_cure_the_package() {
    let sandbox = orin();
    install(&sandbox, "torch-2.8.0", "cp310", &[], &[]);
    for (target, is_cured) in [("80", true), ("90", false)] {
        let code = fatbin(&[], &[ptx(target, "8.5")]);
        let registered = library(&[(".nv_fatbin", &code), (".nvFatBinSegment", &[0; 24])], &[]);
        sandbox.write(&format!("{SITE}/torch/lib/core.so"), registered);
        let text = sandbox.run("doctor --root root --python /venv/bin/python").exits(1).stdout;
        let file = "/venv/lib/python3.10/site-packages/torch/lib/core.so";
        let fix = format!("gpusetup bake {file} -o {file}.baked --arch sm_87 --jetpack 6.2 && mv");
        assert_eq!(text.contains(&fix), is_cured, "{text}");
    }
}
