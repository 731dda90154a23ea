//! `gpusetup install array` with real Pythons and their own pips. `cargo xtask test simulated` runs these.

use std::fs;

use super::Simulated;
use super::array::{NANO_PACKAGE, nano, xavier};
use super::user::User;
use crate::support::nvidia::listed_code;
use crate::support::python::contents;
use crate::support::{FOR_THIS_MACHINE, run, write};

const SMOKE: &str = "
import gpusetup_array as cp
x = cp.arange(12, dtype=cp.float32).reshape(3, 4)
x[0] += 1
print(cp.asnumpy(cp.sqrt(cp.sum(x**2, axis=-1))).round().tolist(), float(cp.linalg.norm(cp.array((3, 4)))))";
const OWN_KERNEL: &str = r#"
import gpusetup_array as cp
x = cp.ones(4, dtype=cp.float32)
source = 'extern "C" __global__ void scale(float* x, float by) { x[threadIdx.x] *= by; }'
cp.RawKernel(source, "scale")((1,), (4,), (x, 2.5))
print(x.get().tolist())"#;

fn passes_the_smoke_test(user: &User) {
    user.script(SMOKE).exits(0).says("[5.0, 11.0, 19.0] 5.0");
}

#[test]
#[ignore = "needs other Pythons; `cargo xtask test simulated` runs it"]
fn python_3_6_with_pip_9_and_numpy_1_13_takes_the_packaged_wheel_with_no_index() {
    let user = User::new(xavier(), "3.6", &["pip==9.0.1", "numpy==1.13.3"]).with_release();
    let plan = user.for_python("install array --offline --dry-run").exits(0).stdout;
    assert!(!plan.contains("Build") && !plan.contains("Fetch"), "{plan}");
    let report = user.for_python("install array --offline --json").exits(0).json();
    assert_eq!(report["outcome"], "installed");
    assert_eq!(report["verification"]["passed"], true);
    assert_eq!(report["verification"]["compiled_kernels"], 0);
    passes_the_smoke_test(&user);
    for kept in ["pip-9.0.1.dist-info", "numpy-1.13.3.dist-info"] {
        assert!(user.installed(kept).exists(), "{kept}");
    }
    assert!(user.installed("gpusetup_array/include/gpusetup_array.h").exists());

    let before = contents(&user.path("my env"));
    user.for_python("install array --offline --no-verify").exits(0).says("nothing has changed");
    assert_eq!(contents(&user.path("my env")), before);

    fs::remove_file(user.installed("gpusetup_array/_native.abi3.so")).unwrap();
    user.for_python("install array --offline --no-verify").exits(0).says("This replaces");
    assert_eq!(contents(&user.path("my env")), before);

    assert!(!user.doctor().says("  gpusetup-array  0.").stdout.contains("missing-arch"));
    for path in [user.path("share/gpusetup"), user.installed("gpusetup_array")] {
        run(user.gpusetup("inspect --require-code").arg(FOR_THIS_MACHINE).arg(&path))
            .exits(0)
            .says("native");
        run(user.gpusetup("inspect --board orin-nano").arg(&path)).exits(1).says("unusable");
    }
    let moved = User { board: Simulated::new("orin-nano"), ..user };
    moved.doctor().exits(1).says("gpusetup install array --python");
    moved.for_python("verify").exits(1).says("is not for this GPU");
}

#[test]
#[ignore = "needs other Pythons; `cargo xtask test simulated` runs it"]
fn python_3_8_on_a_nano_gets_the_packaged_library_with_kernels_of_its_own() {
    assert!(NANO_PACKAGE.exists());
    let user = User::new(nano(), "3.8", &[]).with_release();
    user.for_python("install array --out kept")
        .exits(0)
        .says("The packaged kernels do not load on this sm_53")
        .says("minutes on a small board")
        .says("Passed: ");
    passes_the_smoke_test(&user);
    let module = user.installed("gpusetup_array/kernels/fill.fatbin");
    assert_eq!(listed_code(&module), ["sm_53.cubin"]);

    // Another Nano takes that wheel, and compiles nothing.
    fs::remove_file(&module).unwrap();
    let mut again = user.gpusetup("install array --from kept --offline --no-verify --python");
    again.arg(user.python()).env("GPUSETUP_CACHE", user.path("empty cache"));
    run(&mut again).exits(0).says("Installed").says("RawKernel and RawModule cannot compile");
    assert!(module.exists());
}

#[test]
#[ignore = "needs other Pythons; `cargo xtask test simulated` runs it"]
fn on_python_3_12_a_copy_from_other_source_is_replaced_and_a_kernel_is_warmed() {
    let user = User::new(xavier(), "3.12", &["numpy==2.2.6"]).with_release();
    user.for_python("install array --no-verify").exits(0);
    let stale = user.installed("gpusetup_array/__init__.py");
    write(&stale, "");
    let info = format!("gpusetup_array-{}.dist-info", env!("CARGO_PKG_VERSION"));
    write(&user.installed(&info).join("SOURCE_HASH"), "other");
    user.for_python("install array --no-verify").exits(0).says("This replaces gpusetup-array");
    user.for_python("verify").exits(0).says("Passed: ");
    passes_the_smoke_test(&user);

    let without_compiler = || {
        let mut python = user.command(&user.python());
        run(python.args(["-c", OWN_KERNEL]).env("GPUSETUP_CACHE", user.path("empty cache")))
    };
    without_compiler().exits(1).says("run `gpusetup install array`");
    run(user.gpusetup("warm --").arg(user.python()).args(["-c", OWN_KERNEL]))
        .exits(0)
        .says("gpusetup-array");
    without_compiler().exits(0).says("[2.5, 2.5, 2.5, 2.5]");

    let entry = fs::read_dir(user.path("kernel cache")).unwrap().next().unwrap().unwrap().path();
    let entry = entry.with_extension("fatbin");
    run(user.gpusetup("inspect --require-code").arg(&entry)).exits(0).says("native");
    write(&entry, "damaged");
    user.script(OWN_KERNEL).exits(0).says("[2.5, 2.5, 2.5, 2.5]");
}

#[test]
#[ignore = "needs other Pythons; `cargo xtask test simulated` runs it"]
fn with_no_release_package_cargo_builds_the_library() {
    let user = User::new(xavier(), "3.12", &["numpy==1.26.4"]);
    user.for_python("install array --offline --no-verify")
        .exits(0)
        .says("Building gpusetup-array-python");
    passes_the_smoke_test(&user);
}
