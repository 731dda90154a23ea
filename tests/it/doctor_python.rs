//! What `gpusetup doctor` reads from a Python environment.

use crate::doctor::ids;
use crate::support::device_code::{cubin, fatbin, library, ptx};
use crate::support::{Sandbox, python};

const SITE: &str = "root/venv/lib/python3.10/site-packages";
const DOCTOR: &str = "doctor --root root --python /venv/bin/python";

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

fn require(sandbox: &Sandbox, package: &str, need: &str) {
    sandbox
        .write(&format!("{SITE}/{package}.dist-info/METADATA"), format!("Requires-Dist: {need}\n"));
}

fn findings(sandbox: &Sandbox) -> String {
    ids(&sandbox.run(&format!("{DOCTOR} --json")).json()).join(" ")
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
    sandbox.run(DOCTOR).exits(0).says("torch  2.8.0  native").says("No problems found.");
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
}

#[test]
fn the_fix_for_numpy_suits_all_packages_so_that_none_asks_to_undo_it() {
    for (numpy, id) in [("2.2.6", "python-deps.numpy-2"), ("1.26.4", "python-deps.numpy-too-old")] {
        let sandbox = orin();
        for package in ["cupy_cuda12x-14.0.1", "torch-2.5.0a0+nv24.8", &format!("numpy-{numpy}")] {
            install(&sandbox, package, "cp310", &[87], &[]);
        }
        require(&sandbox, "cupy_cuda12x-14.0.1", "numpy>=2; python_version >= '3.9'");
        sandbox.run(DOCTOR).says(id).says("pip install 'numpy<2' cupy-cuda12x\n");
    }
    let sandbox = orin();
    for package in ["numba_cuda-0.30.4", "numpy-2.5.1"] {
        install(&sandbox, package, "cp310", &[], &[]);
    }
    sandbox.run(DOCTOR).exits(1).says("numpy-too-new").says("pip install 'numpy<2.5'\n");
}

#[test]
fn a_pytorch_for_another_cuda_is_one_finding_with_all_that_came_with_it() {
    let sandbox = orin();
    for package in ["torch-2.11.0", "torchvision-0.26.0", "nvidia_cublas-13.1"] {
        install(&sandbox, package, "cp310", &[80, 90], &["libcudart.so.13"]);
    }
    require(&sandbox, "torch-2.11.0", "cuda-toolkit[cublas]==13.0.2");
    assert_eq!(findings(&sandbox), "driver-too-old.runtime");
    sandbox.run(DOCTOR).says("same cause: torchvision").says("same cause: nvidia-cublas");

    // Its fix leaves NVIDIA's libraries behind.
    for package in ["torch-2.11.0", "torchvision-0.26.0"] {
        install(&sandbox, package, "cp310", &[87], &["libcudart.so.12"]);
    }
    sandbox
        .run(DOCTOR)
        .exits(0)
        .says("wrong-wheel.server-build")
        .says("uninstall -y nvidia-cublas\n");
}

#[test]
fn a_package_that_no_table_lists_is_judged_if_it_uses_the_gpu() {
    for (sms, needed, expected) in [
        (&[][..], &["libfoo.so.1"][..], ""),
        (&[87], &["libcudart.so.12", "libfoo.so.1"], ""),
        (&[90], &[], "missing-arch.no-kernel-image"),
        (&[], &["libcudart.so.11.0"], "missing-library.cuda"),
    ] {
        let sandbox = orin();
        install(&sandbox, "splats-1.0", "cp310", sms, needed);
        assert_eq!(findings(&sandbox), expected);
        let is_listed = sandbox.run(DOCTOR).stdout.contains("  splats  1.0");
        assert_eq!(is_listed, !sms.is_empty() || !expected.is_empty());
    }
}

#[test]
fn a_broken_pin_between_gpu_libraries_is_found() {
    for (package, expected) in
        [("torchvision-0.20.0", "wrong-wheel.torchvision"), ("splats-1.0", "python-deps.pin")]
    {
        let sandbox = orin();
        install(&sandbox, "torch-2.8.0", "cp310", &[87], &[]);
        install(&sandbox, package, "cp310", &[87], &[]);
        for (need, expected) in [("torch>=2.5", ""), ("torch==2.5.0", expected)] {
            require(&sandbox, package, need);
            assert_eq!(findings(&sandbox), expected);
        }
    }
}

#[test]
fn a_copy_that_hides_another_is_named_and_two_in_one_folder_clash() {
    let sandbox = orin();
    install(&sandbox, "onnxruntime_gpu-1.23.0", "cp310", &[87], &[]);
    sandbox
        .write("root/venv/pyvenv.cfg", "include-system-site-packages = true\n")
        .write("root/usr/lib/python3.10/dist-packages/onnxruntime-1.17.0.dist-info/RECORD", "");
    sandbox.run(DOCTOR).exits(0).says("onnxruntime-gpu 1.23.0 hides onnxruntime 1.17.0");
    install(&sandbox, "onnxruntime-1.23.0", "cp310", &[], &[]);
    assert_eq!(findings(&sandbox), "wrong-wheel.two-builds");
}

#[test]
fn the_systems_own_libraries_are_shown_with_or_without_cuda() {
    let (sandbox, dir) = (orin(), "root/usr/lib/aarch64-linux-gnu");
    install(&sandbox, "numpy-1.26.4", "cp310", &[], &[]);
    sandbox
        .write(&format!("{dir}/libcudnn.so.9.3.0"), "")
        .write(&format!("{dir}/libnvinfer.so.10.3.0"), "");
    std::os::unix::fs::symlink("libcudnn.so.9.3.0", sandbox.path(&format!("{dir}/libcudnn.so.9")))
        .unwrap();
    for (cubins, shown) in
        [(vec![], "4.8.0 without CUDA"), (vec![cubin(87, "12.6")], "4.8.0 with CUDA")]
    {
        let opencv = library(&[(".nv_fatbin", &fatbin(&cubins, &[]))], &[]);
        sandbox.write(&format!("{dir}/libopencv_core.so.4.8.0"), opencv);
        sandbox.run(DOCTOR).says("cuDNN     9.3.0").says("TensorRT  10.3.0").says(shown);
    }
}

#[test]
fn inspect_doctor_and_explain_give_one_fix_for_one_cause() {
    let sandbox = orin();
    install(&sandbox, "torch-2.8.0", "cp310", &[90], &[]);
    sandbox.write("log", "torch.AcceleratorError: CUDA error: no kernel image is available");
    for line in [DOCTOR, &format!("inspect {SITE}"), "explain log"] {
        let ran =
            sandbox.run(line).exits(1).says("installs a build of PyTorch for this GPU and CUDA");
        assert_eq!(ran.stdout.matches("  gpusetup install torch --python ").count(), 1, "{line}");
    }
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
        let text = sandbox.run(DOCTOR).exits(1).stdout;
        let file = "/venv/lib/python3.10/site-packages/torch/lib/core.so";
        let fix = format!("gpusetup bake {file} -o {file}.baked --arch sm_87 --jetpack 6.2 && mv");
        assert_eq!(text.contains(&fix), is_cured, "{text}");
    }
}

#[test]
fn a_library_in_several_builds_is_judged_by_the_one_for_the_runtime_that_is_there() {
    let sandbox = orin();
    let mut record = String::new();
    for (cuda, sm, runtime) in [("118", 87, "libcudart.so.11.0"), ("126", 80, "libcudart.so.12")] {
        let file = format!("bitsandbytes/libbitsandbytes_cuda{cuda}.so");
        let code = fatbin(&[cubin(sm, "11.8")], &[]);
        sandbox.write(&format!("{SITE}/{file}"), library(&[(".nv_fatbin", &code)], &[runtime]));
        record += &(file + ",,\n");
    }
    sandbox.write(&format!("{SITE}/bitsandbytes-0.45.dist-info/RECORD"), record);
    assert_eq!(findings(&sandbox), "missing-arch.no-kernel-image");
    let runtime = format!("{SITE}/nvidia_cuda_runtime_cu11-11.8.dist-info/RECORD");
    sandbox.write(&runtime, "nvidia/lib/libcudart.so.11.0,,\n");
    assert_eq!(findings(&sandbox), "");
}

#[test]
fn jax_is_for_the_cpu_only_until_it_has_its_plugin() {
    let sandbox = orin();
    install(&sandbox, "jaxlib-0.6.2", "cp310", &[], &[]);
    assert_eq!(findings(&sandbox), "wrong-wheel.cpu-only");
    install(&sandbox, "jax_cuda12_plugin-0.6.2", "cp310", &[87], &[]);
    assert_eq!(findings(&sandbox), "");
}

#[test]
fn a_fault_on_one_target_is_no_verdict_for_another() {
    let sandbox = orin();
    install(&sandbox, "splats-1.0", "cp310", &[72, 110], &["libcudart.so.13"]);
    sandbox
        .run(&format!("inspect {SITE} --arch 72,110"))
        .says("splats runs on sm_110 with nothing to compile, and will not load on sm_72");
}

#[test]
fn where_pypis_opencv_holds_numpy_2_the_fix_says_what_must_come_first() {
    let sandbox = orin();
    for package in ["torch-2.10.0", "opencv_python-4.12.0.88", "numpy-2.2.6"] {
        install(&sandbox, package, "cp310", &[], &[]);
    }
    require(&sandbox, "opencv_python-4.12.0.88", "numpy>=2,<2.3");
    sandbox.run(DOCTOR).says("gpusetup install torch --python /venv/bin/python");
    let fix = "install torch --python /venv/bin/python --root root --dry-run";
    sandbox.run(fix).exits(2).says("pip install 'numpy<2' opencv-python\n");
}
