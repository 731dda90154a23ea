//! `gpusetup build PATH` with a stand-in cargo. `slow/build.rs` has real builds.

use std::fs;

use insta::assert_snapshot;

use crate::build_command::{steady, with_toolkit};
use crate::support::Sandbox;
use crate::support::device_code::ptx;

/// Its tree is `$TREE`, and it "builds" `$HOME/$PRODUCT`. Asking for the tree writes a lockfile.
const CARGO: &str = r#"
case $1 in
    -vV) printf 'cargo 1.95.0\nhost: %s\n' "$TRIPLE" ;;
    tree) echo resolved > Cargo.lock; printf '%s\n' 'app v0.1.0 (/my app)|' "$TREE" ;;
    metadata) case $* in
        *--no-deps*) printf '{"version":1,"packages":[],"workspace_members":[],"workspace_root":"%s","target_directory":"t"}' "$PWD" ;;
        *) cat "$HOME/metadata.json" ;;
    esac ;;
    build)
        echo "$*; cudarc $CUDARC_CUDA_VERSION, candle $CUDA_COMPUTE_CAP, $GPUSETUP_ARCH, ${NVCC##*/}" > "$HOME/built"
        cp "$HOME/${PRODUCT:-native}" app
        for id in registry+https://x path+file:///app; do
            printf '{"reason":"compiler-artifact","package_id":"%s","features":[],"fresh":false,%s,%s,"filenames":[],"executable":"%s"}\n' $id \
                '"target":{"name":"app","kind":["bin"],"crate_types":["bin"],"src_path":"main.rs"}' \
                '"profile":{"opt_level":"3","debug_assertions":false,"overflow_checks":false,"test":false}' \
                "$PWD/${id##*/}"
        done
        eval "$AFTER_BUILD"
esac"#;

const CANDLE: &str = "candle-core v0.11.1|cuda\ncandle-kernels v0.11.1| (*)\n\
    cudarc v0.19.10|cuda-version-from-build-system,dynamic-linking";

fn project(tree: &str) -> Sandbox {
    let mut sandbox = with_toolkit();
    sandbox.set("TREE", tree).script("bin/cargo", CARGO).write("app/Cargo.toml", "");
    sandbox
}

fn built_with(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.path("home/built")).unwrap()
}

/// With a toolkit that candle takes, and sources that hold the lines which the patches change.
fn candle_project(tree: &str) -> Sandbox {
    let sandbox = project(tree);
    sandbox.nvcc("root/usr/local/cuda/bin", "11.8");
    let packages = ["candle-core", "candle-kernels"].map(|name| {
        let folder = format!("{}/patches/{name}/0.11.1", env!("CARGO_MANIFEST_DIR"));
        let patch = fs::read_to_string(format!("{folder}/native-code.patch")).unwrap();
        for part in patch.split("\n--- a/").skip(1) {
            let old = part.lines().filter_map(|line| line.strip_prefix([' ', '-']));
            let file = format!("registry/{name}/{}", part.lines().next().unwrap());
            sandbox.write(&file, old.collect::<Vec<_>>().join("\n") + "\n");
        }
        let manifest = sandbox.path(&format!("registry/{name}/Cargo.toml"));
        serde_json::json!({
            "name": name, "id": name, "version": "0.11.1", "manifest_path": manifest,
            "dependencies": [], "targets": [], "features": {},
        })
    });
    let metadata = serde_json::json!({
        "version": 1, "packages": packages,
        "workspace_members": [], "workspace_root": ".", "target_directory": "t",
    });
    sandbox.write("home/metadata.json", metadata.to_string());
    sandbox
}

#[test]
fn a_project_is_built_inspected_and_published() {
    let mut sandbox = project("gpusetup-build v0.1.0 (/b)|\ncc v1.2.0|");
    let built = sandbox.run("build app/Cargo.toml --arch 72 -j2 -F cuda -p app").exits(0);
    assert_snapshot!(steady(&built.transcript()));
    assert_eq!(
        built_with(&sandbox),
        "build --color=never --package=app --features=cuda --release \
         --message-format=json-render-diagnostics --jobs=2 --target-dir t/gpusetup/sm_72-cuda11.4; cudarc , candle 72, sm_72, nvcc\n"
    );
    let published = || fs::read(sandbox.path("gpusetup-out/project/app")).unwrap();
    let native = published();
    sandbox.set("PRODUCT", "slow").run("build app --arch 72").exits(1).says("must be JIT-compiled");
    let failing = "echo 'error: No space left on device (os error 28)'; exit 101";
    let failure = sandbox
        .set("AFTER_BUILD", failing)
        .run("build app --arch 72")
        .exits(1)
        .says("disk is full");
    assert!(!failure.stderr.contains("compiler-artifact"));
    assert_eq!(fs::read(sandbox.path("gpusetup-out/project/app")).unwrap(), native);
}

#[test]
fn with_no_toolkit_the_array_crate_gets_a_fetched_compiler() {
    let sandbox = project("gpusetup-build v0.1.0 (/b)|");
    fs::remove_dir_all(sandbox.path("root/usr")).unwrap();
    sandbox.run("build app --arch 72").exits(0).says("Fetching NVRTC 11.8");
    assert!(built_with(&sandbox).ends_with("sm_72, \n"));
}

#[test]
fn a_dry_run_leaves_the_lockfile_as_it_was() {
    let sandbox = candle_project(CANDLE);
    let plan = sandbox.run("build app --arch 72 -j2 --dry-run -v").exits(0).stdout;
    assert!(!sandbox.path("app/Cargo.lock").exists() && !sandbox.path("home/.cache").exists());
    assert_snapshot!(steady(plan.lines().find(|line| line.contains("$ (cd ")).unwrap()));
    let steps = sandbox
        .write("app/Cargo.lock", "old")
        .run("build app --arch 72 --dry-run --json")
        .exits(0)
        .json();
    assert!(steps["steps"].as_array().unwrap().iter().any(|step| step["dir"] == "[BOX]/app"));
    assert_eq!(fs::read(sandbox.path("app/Cargo.lock")).unwrap(), b"old");
}

#[test]
fn candle_is_patched_in_a_copy_or_said_to_jit() {
    let mut sandbox = candle_project(CANDLE);
    sandbox.run("build app --arch 72").exits(0).says("Patching a copy of candle-kernels 0.11.1");
    let built = built_with(&sandbox);
    let copies: Vec<String> =
        serde_json::from_str(built.split(['=', ';']).find(|part| part.starts_with('[')).unwrap())
            .unwrap();
    let loads_native = |dir: &std::path::Path| {
        fs::read_to_string(dir.join("src/cuda_backend/device.rs")).unwrap().contains("from_binary")
    };
    assert!(
        loads_native(copies[1].as_ref()) && !loads_native(&sandbox.path("registry/candle-core"))
    );
    // The toolkit is newer than JetPack 5's driver.
    assert!(built.contains("cudarc 11040"), "{built}");

    sandbox.write("home/candle", ptx("72", "7.4"));
    for (tree, why) in [
        (CANDLE.replace("0.11.1", "0.10.0"), "no patch for candle-kernels 0.10.0, only for 0.11.1"),
        (
            CANDLE.replace("0.11.1", "0.11.1 (https://example.org/candle#1a2b)"),
            "does not come from crates.io",
        ),
        (format!("{CANDLE}\ncandle-kernels v0.9.1|"), "more than one candle-kernels"),
    ] {
        sandbox.set("TREE", tree).set("PRODUCT", "candle");
        sandbox.run("build app --arch 72").exits(1).says(why);
        let ran = sandbox.run("build app --arch 72 --allow jit").exits(0);
        assert!(
            ran.stdout.contains("candle will JIT-compile") && ran.stdout.contains(why),
            "{}",
            ran.stdout
        );
        assert!(!built_with(&sandbox).contains("paths"));
    }
}

#[test]
fn every_copy_of_cudarc_is_held_against_the_driver() {
    let mut sandbox =
        project("cudarc v0.16.6|cuda-12060,driver\ncudarc v0.19.10|cuda-11040\ncudarc v0.9.0|std");
    let notes = |sandbox: &Sandbox, target: &str| {
        let ran = sandbox.run(&format!("build app {target} --dry-run --json"));
        let report = ran.json();
        format!("{:?} {}", ran.status, report.get("notes").unwrap_or(&report["error"]["message"]))
    };
    let mut seen = ["--arch 72", "--arch 72 --any-driver", "--arch 87 --jetpack 6.2", "--arch 53"]
        .map(|target| notes(&sandbox, target))
        .to_vec();
    sandbox.set("CUDARC_CUDA_VERSION", "12080").set("TREE", "cudarc v0.19.10|");
    seen.extend(["--arch 72", "--jetpack 6.2"].map(|target| notes(&sandbox, target)));
    assert_snapshot!(seen.join("\n"));
}

#[test]
fn what_cannot_work_is_refused_before_any_compiling() {
    let sandbox = project(CANDLE);
    let refusals = [
        "app --board nano",
        "candle --board xavier-nx --jetpack 4.6",
        "app --arch 72,87",
        "bin --arch 72",
        "cupi --arch 72",
        "candle --arch 72 --features x",
    ];
    let mut errors =
        refusals.map(|line| sandbox.run(&format!("build {line}")).exits(2).stderr).to_vec();
    let sandbox = candle_project(CANDLE);
    errors.push(
        sandbox.nvcc("root/usr/local/cuda/bin", "11.4").run("build app --arch 72").exits(2).stderr,
    );
    errors.push(sandbox.run("build app --arch 110").exits(2).stderr);
    assert_snapshot!(errors.concat().replace("Asking cargo what the project depends on\n", ""));
    assert!(!sandbox.path("home/built").exists());
}
