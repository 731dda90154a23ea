//! `gpusetup build cupy` and `install --from`, with a real pip and a stand-in source distribution.

use std::fs;

use crate::support::Sandbox;

const WHEEL: &str = "gpusetup-out/cupy/cupy-13.6.0-py3-none-any.whl";

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn each_sm_gets_its_own_wheel_and_the_cache_keeps_both() {
    let mut sandbox = Sandbox::with_python();
    let check = |sandbox: &Sandbox, sm: &str| {
        let built = sandbox
            .for_python(&format!("build cupy --json --any-driver --arch {sm}"))
            .exits(0)
            .json();
        assert_eq!(built["manifest"]["wheel"]["missing_modules"], serde_json::json!(["nccl"]));
        assert_eq!(
            sandbox.run(&format!("inspect --json {WHEEL}")).json()["files"][0]["native"],
            serde_json::json!([sm])
        );
    };
    check(&sandbox, "sm_87");
    check(&sandbox, "sm_72");
    check(sandbox.set("BUILD_ERROR", "it was built again"), "sm_87");
    assert_eq!(sandbox.packages(), "");
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn one_build_installs_offline_elsewhere_if_it_fits_and_is_whole() {
    let builder = Sandbox::with_python();
    builder.for_python("build cupy").exits(0).says("install cupy --offline --from");
    builder.run("build --dry-run --out gpusetup-out/cupy").exits(2).says("holds a build of cupy");
    let mut board = Sandbox::with_python();
    fs::rename(builder.path("gpusetup-out"), board.path("copied")).unwrap();
    for gone in ["root/usr/local/cuda/bin/nvcc", "bin/g++"]
        .map(|name| board.path(name))
        .iter()
        .chain([&board.site().join("pip.pth")])
    {
        fs::remove_file(gone).unwrap();
    }
    board
        .set("PIP_FIND_LINKS", "")
        .set("PIP_NO_INDEX", "0")
        .set("PIP_INDEX_URL", "file:///nowhere");
    let install = "install cupy --from copied --offline";
    board
        .for_python(&format!("{install} --arch 72 --any-driver"))
        .exits(1)
        .says("is `unusable` on sm_72");
    board.for_python("install pycuda --from copied").exits(2).says("there is no build of PyCUDA");
    board.for_python(install).exits(0);
    assert_eq!(board.packages(), "cupy-13.6.0 fastrlock-0.8.3 numpy-2.2.6");
    board.for_python(install).exits(0).says("nothing has changed");
    assert!(board.path("copied/cupy/dependencies/numpy-1.26.4-py3-none-any.whl").exists());

    let manifest = fs::read_to_string(board.path("copied/cupy/gpusetup-build.json")).unwrap();
    let python = format!("\"python\": \"{}\"", board.python_version());
    for (from, to, why) in [
        (&*python, "\"python\": \"3.6\"", "is for Python 3.6"),
        ("\"cuda\": \"12.6\"", "\"cuda\": \"11.4\"", "libraries of CUDA 11.4"),
        ("-unknown-linux", "x-unknown-linux", "x CPU"),
    ] {
        board
            .write("copied/cupy/gpusetup-build.json", manifest.replace(from, to))
            .for_python(install)
            .exits(2)
            .says(why);
    }
    board
        .write("copied/cupy/cupy-13.6.0-py3-none-any.whl", "cut short")
        .for_python(install)
        .exits(2)
        .says("has changed since it was built");
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn a_build_that_goes_wrong_is_explained_and_publishes_nothing() {
    let mut sandbox = Sandbox::with_python();
    sandbox
        .set("BUILD_FOR", "sm_72")
        .for_python("build cupy")
        .exits(1)
        .says("did not pass inspection");
    sandbox.cupy_wheel("home/built/more", "cupy==13.6.0", &[72, 87], "12.6");
    sandbox
        .set("BUILD_FOR", "more")
        .for_python("build cupy")
        .exits(1)
        .says("holds other code than was chosen");
    sandbox.set("BUILD_ERROR", "nvcc error   : 'cicc' died due to signal 9 (Kill signal)");
    sandbox.for_python("build cupy").exits(1).says("for lack of memory");
    assert!(
        !sandbox.path("gpusetup-out").exists()
            && !sandbox.path("home/.cache/gpusetup/python/wheels").exists()
    );
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn a_patch_that_does_not_apply_or_a_source_with_another_hash_stops_the_build() {
    let sandbox = Sandbox::with_python();
    sandbox
        .write("a.patch", "--- a/note.txt\n+++ b/note.txt\n@@ -1 +1 @@\n-other\n+patched\n")
        .write("b.patch", "prose");
    let ran =
        sandbox.for_python("build cupy --patch a.patch").exits(1).says("a.patch").says("FAILED");
    assert!(!ran.stderr.contains("Compiling"));
    sandbox.for_python("build cupy --patch b.patch").exits(2).says("no unified diff");
    sandbox
        .write("index/cupy-13.6.0.tar.gz", "tampered")
        .for_python("build cupy")
        .exits(1)
        .says("DO NOT MATCH THE HASHES");
}
