//! `gpusetup build` with stand-in tools: its products, and what is left when a step goes wrong.

use std::fs;
use std::process::{Child, Stdio};

use insta::assert_snapshot;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{GPUSETUP, Ran, Sandbox, is_running, wait_for};

/// A sandbox with a finished build for `sm_72`, whose cargo would now build `sm_87`.
fn built() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.smoke(&[72]).run("build --arch 72").exits(0);
    sandbox.smoke(&[87]);
    sandbox
}

fn output(sandbox: &Sandbox) -> [Vec<u8>; 2] {
    ["gpusetup-smoke", "gpusetup-build.json"]
        .map(|name| fs::read(sandbox.path("gpusetup-out").join(name)).unwrap())
}

fn start(sandbox: &Sandbox) -> Child {
    let mut command = sandbox.command(GPUSETUP);
    command
        .args(["build", "--arch", "87"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Checks that `fail` leaves the output whole and that the next run works.
fn survives(fail: impl FnOnce(&mut Sandbox)) {
    let mut sandbox = built();
    let before = output(&sandbox);
    fail(&mut sandbox);
    assert_eq!(output(&sandbox), before);
    sandbox
        .set("BEFORE_BUILD", "")
        .set("BEFORE_PIP", "")
        .smoke(&[87])
        .run("build --arch 87")
        .exits(0);
    assert_ne!(output(&sandbox), before);
}

#[test]
fn a_build_on_a_pc_says_that_it_has_not_run_and_how_to_go_on() {
    let mut sandbox = Sandbox::new();
    sandbox.set("TRIPLE", "x86_64-pc-linux-gnu").smoke(&[72]);
    assert_snapshot!(sandbox.run("build --arch 72").exits(0).stdout);
    let manifest: serde_json::Value = serde_json::from_slice(&output(&sandbox)[1]).unwrap();
    assert!(manifest["gpu_run"].is_null() && manifest["files"]["crate/Cargo.lock"].is_string());
    assert_eq!(sandbox.run("build --arch 72 --json").json()["manifest"], manifest);
}

#[test]
fn a_product_with_other_code_than_chosen_is_not_published() {
    survives(|sandbox| {
        sandbox.smoke(&[72, 87]).run("build --arch 87").exits(1);
        sandbox.smoke(&[]).run("build --arch 87").exits(1);
    });
}

#[test]
fn a_compiler_killed_for_memory_is_explained() {
    survives(|sandbox| {
        sandbox.set("BEFORE_BUILD", "echo 'error: rustc (signal: 9, SIGKILL: kill)'; exit 101");
        assert_snapshot!(sandbox.run("build --arch 87 --jobs 2").exits(1).stderr);
        sandbox.set("BEFORE_BUILD", "sleep 600 & echo $! > orphan; kill -9 $$");
        sandbox.run("build --arch 87").exits(1).says("memory");
        assert!(!is_running(&wait_for(&sandbox.path("orphan"))));
    });
}

#[test]
fn a_full_disk_is_explained() {
    survives(|sandbox| {
        sandbox
            .set("BEFORE_BUILD", "echo 'error: No space left on device (os error 28)'; exit 101");
        sandbox.run("build --arch 87").exits(1).says("disk is full");
    });
}

#[test]
fn a_failed_download_leaves_no_half_compiler() {
    survives(|sandbox| {
        fs::remove_dir_all(sandbox.path("home/.cache/gpusetup/compilers")).unwrap();
        sandbox.set(
            "BEFORE_PIP",
            "echo 'ERROR: No matching distribution found for nvidia-cuda-nvrtc-cu11'; exit 1",
        );
        sandbox.run("build --arch 87").exits(1).says("Fetching NVRTC 11.8 failed").says("network");
        sandbox.run("build --arch 87 --offline").exits(2).says("has not been fetched");
    });
}

#[test]
fn a_signal_ends_every_process_even_one_that_ignores_it_or_left_the_session() {
    for (signal, status) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        survives(|sandbox| {
            sandbox.set(
                "BEFORE_BUILD",
                "trap '' INT TERM; (setsid sleep 600 & echo $! > daemon); sleep 600",
            );
            let build = start(sandbox);
            let daemon = wait_for(&sandbox.path("daemon"));
            kill_process(Pid::from_child(&build), signal).unwrap();
            Ran::from(build.wait_with_output().unwrap()).exits(status).says("error: interrupted");
            assert!(!is_running(&daemon));
        });
    }
}

#[test]
fn a_second_build_waits_for_the_first() {
    let mut sandbox = built();
    sandbox.set("BEFORE_BUILD", "mkdir inside || exit 1; echo > started; until [ -e go ]; do sleep 0.01; done; rm -r inside");
    let first = start(&sandbox);
    wait_for(&sandbox.path("started"));
    let mut second = start(&sandbox);
    let mut stderr =
        std::io::BufRead::lines(std::io::BufReader::new(second.stderr.take().unwrap()));
    assert!(stderr.any(|line| line.unwrap().starts_with("Waiting for another gpusetup")));
    sandbox.write("go", "");
    for build in [first, second] {
        Ran::from(build.wait_with_output().unwrap()).exits(0);
    }
}

#[test]
fn the_users_files_are_never_replaced() {
    let mut sandbox = built();
    sandbox
        .write("mine/crate/Cargo.toml", "mine")
        .write("shared/notes", "mine")
        .write("file", "mine");
    sandbox.run("build --arch 87 --out shared").exits(0);
    sandbox.set("BEFORE_BUILD", "touch compiled").write("other/gpusetup-build.json", "mine");
    sandbox
        .run("build --arch 87 --out mine")
        .exits(2)
        .says("mine/crate/Cargo.toml would be replaced");
    sandbox.run("build --arch 87 --out other").exits(2).says("not a manifest that gpusetup wrote");
    sandbox.run("build --arch 87 --out file/below").exits(2).says("[BOX]/file is not a folder");
    assert!(!sandbox.path("compiled").exists());
    for name in ["mine/crate/Cargo.toml", "shared/notes", "file", "other/gpusetup-build.json"] {
        assert_eq!(fs::read_to_string(sandbox.path(name)).unwrap(), "mine");
    }
}
