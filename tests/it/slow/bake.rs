//! `gpusetup bake` with real ptxas, linkers and wheels.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::{download, shell};
use crate::bake::{check_baking, link, with_opener};
use crate::support::nvidia::toolchain;
use crate::support::{GPUSETUP, nvidia, run, write};

fn bake(file: &Path, out: &Path, options: &str) -> Command {
    let mut command = nvidia::command(GPUSETUP);
    command.arg("bake").arg(file).arg("-o").arg(out).args(options.split(' '));
    command
}

/// Each piece of code that cuobjdump lists, such as `sm_72.cubin`, in order of name.
fn listed(file: &Path) -> Vec<String> {
    let mut cuobjdump = Command::new(toolchain("cuda-12.9/bin/cuobjdump"));
    let listing = run(cuobjdump.args(["-lelf", "-lptx"]).arg(file)).exits(0).stdout;
    let mut names: Vec<_> =
        listing.lines().filter_map(|line| Some(line[line.rfind("sm_")?..].to_owned())).collect();
    names.sort();
    names
}

#[test]
#[ignore = "slow"]
fn the_wheel_of_cupy_9_6_becomes_native_and_pip_takes_it() {
    let (wheel, dir) =
        (download("cupy-cuda102==9.6.0", "3.6", "manylinux1_x86_64"), tempfile::tempdir().unwrap());
    let (dir, name) = (dir.path(), wheel.file_name().unwrap());
    let with_11_8 = |file: &Path, out: &str, options: &str| {
        run(bake(file, &dir.join(out), options)
            .arg("--ptxas")
            .arg(toolchain("cuda-11.8/bin/ptxas")))
    };
    with_11_8(&wheel, "once", "--jetpack 4.6").exits(2).says("JetPack 4.6 cannot load");
    assert!(!dir.join("once").exists());
    let options = "--jetpack 4.6 --arch sm_72 --any-driver --json";
    let report = with_11_8(&wheel, "once", options).exits(0).json();
    let files = report["files"].as_array().unwrap();
    assert!(
        files.len() == 3
            && files.iter().all(|file| file["before"] == "jit" && file["after"] == "native")
    );
    let baked = dir.join("once").join(name);
    with_11_8(&baked, "twice", options).exits(0);
    assert!(fs::read(&baked).unwrap() == fs::read(dir.join("twice").join(name)).unwrap());

    let script = r#"
        python3 -m zipfile -e "$ORIGINAL" old
        "$TOOLS/python-3.6/bin/python" -m venv env && env/bin/pip install --quiet wheel
        env/bin/wheel unpack once/*.whl # It checks every hash in RECORD.
        env/bin/pip install --no-deps once/*.whl"#;
    run(shell(script, dir).env("ORIGINAL", &wheel)).exits(0);
    for file in files {
        let member = Path::new(file["path"].as_str().unwrap()).strip_prefix(&wheel).unwrap();
        let new = dir.join("env/lib/python3.6/site-packages").join(member);
        let mut expected =
            [listed(&dir.join("old").join(member)), vec!["sm_72.cubin".into()]].concat();
        expected.sort();
        assert_eq!(listed(&new), expected);
        assert_eq!(run(Command::new("readelf").arg("-aW").arg(new)).exits(0).stderr, "");
    }
    run(&mut shell(
        "env/bin/pip uninstall -y cupy-cuda102; ! ls -d env/lib/*/site-packages/cupy*",
        dir,
    ))
    .exits(0);
}

#[test]
#[ignore = "slow"]
fn an_aarch64_library_from_nvcc_loads_under_qemu() {
    let dir = tempfile::tempdir().unwrap();
    let source =
        "__global__ void k(int* a) { *a = 1; }\nextern \"C\" void run() { k<<<1, 1>>>(0); }";
    write(&dir.path().join("k.cu"), source);
    // It stands in for the runtime, and prints the SM of the first entry that it is handed.
    let runtime = r#"#include <dlfcn.h>
        #include <stdio.h>
        void* __cudaRegisterFatBinary(int** record) { printf("%d ", record[1][11]); return record; }
        void __cudaRegisterFatBinaryEnd() {} void __cudaRegisterFunction() {} void __cudaUnregisterFatBinary() {}
        int main(int count, char** words) { return !dlopen(words[1], RTLD_LAZY); }"#;
    write(&dir.path().join("main.c"), runtime);
    let script = r#"
        "$TOOLS/cuda-12.6/bin/nvcc" -ccbin aarch64-linux-gnu-g++ -target-dir x86_64-linux -arch=sm_70 -Xcompiler -fPIC -c k.cu
        aarch64-linux-gnu-gcc -rdynamic main.c -o main
        mkdir lld && ln -s "$(command -v ld.lld)" lld
        load() { qemu-aarch64-static -L /usr/aarch64-linux-gnu ./main "$1"; }
        for flags in "" "-Wl,--build-id=none" "-fuse-ld=lld -Blld"; do
            aarch64-linux-gnu-g++ -shared k.o $flags -o k.so
            "$GPUSETUP" bake k.so -o baked.so --board orin-nano --jetpack 6.2 >&2
            load ./k.so && load ./baked.so && aarch64-linux-gnu-strip baked.so && load ./baked.so
        done"#;
    assert_eq!(run(&mut shell(script, dir.path())).exits(0).stdout, "70 87 87 ".repeat(3));
    assert_eq!(listed(&dir.path().join("baked.so")), ["sm_70.cubin", "sm_70.ptx", "sm_87.cubin"]);
}

#[test]
#[ignore = "slow"]
fn files_from_other_linkers_and_from_patchelf_are_baked() {
    let sandbox = with_opener();
    for (name, flags) in [
        ("gold", "-fuse-ld=gold"),
        ("lld", "-fuse-ld=lld"),
        ("library-lld", "-fuse-ld=lld -shared -fPIC"),
    ] {
        link(&sandbox, name, flags);
        check_baking(&sandbox, name, name.starts_with("library"));
    }
    // auditwheel does this to the libraries of most wheels.
    link(&sandbox, "library", "-shared -fPIC");
    run(Command::new("patchelf")
        .args(["--set-rpath", &"/a".repeat(999)])
        .arg(sandbox.path("library")))
    .exits(0);
    check_baking(&sandbox, "library", true);
}

#[test]
#[ignore = "slow, and needs user namespaces"]
fn on_a_disk_that_is_really_full_nothing_is_left() {
    let dir = tempfile::tempdir().unwrap();
    let wheel = download("nvidia-nvjpeg-cu11==11.8.0.2", "3.10", "manylinux1_x86_64");
    let script = r#"
        mkdir disk && python3 -m zipfile -e "$WHEEL" . && set -- --arch 90 --ptxas "$TOOLS/cuda-12.6/bin/ptxas"
        for size in 64k 1m 2m; do
            mount -t tmpfs -o size=$size none disk
            for file in "$WHEEL" nvidia/nvjpeg/lib/libnvjpeg.so.11; do
                "$GPUSETUP" bake "$file" -o disk/ "$@" && exit 1
                [ -z "$(ls -A disk)" ]
                GPUSETUP_CACHE=disk/cache "$GPUSETUP" bake "$file" -o elsewhere/ "$@" && exit 1
                [ ! -e elsewhere ] || rmdir elsewhere
                rm -r disk/cache
            done
        done"#;
    let ran = run(shell("unshare -Urm sh -ec \"$SCRIPT\"", dir.path())
        .env("SCRIPT", script)
        .env("WHEEL", wheel));
    let errors = ran.exits(0).stderr;
    assert_eq!(errors.matches("the disk is full").count(), 12, "{errors}");
}
