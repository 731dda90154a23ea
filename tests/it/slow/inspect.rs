//! `gpusetup inspect` on published wheels, against cuobjdump.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::download;
use crate::support::nvidia::toolchain;
use crate::support::{GPUSETUP, run};

fn inspect(path: &Path) -> Vec<Value> {
    let report =
        run(Command::new(GPUSETUP).args(["inspect", "--json", "--arch", "72,87"]).arg(path)).json();
    assert_eq!(report["unreadable"], serde_json::json!([]));
    report["files"].as_array().unwrap().clone()
}

/// The architectures in each file of the wheel: ours, and cuobjdump's.
fn both_listings(wheel: &Path, files: &[Value]) -> Vec<[BTreeSet<String>; 2]> {
    let dir = tempfile::tempdir().unwrap();
    run(Command::new("python3").args(["-m", "zipfile", "-e"]).arg(wheel).arg(dir.path())).exits(0);
    let listings = |file: &Value| {
        let names = ["native", "ptx"].iter().flat_map(|kind| file[kind].as_array().unwrap());
        let member = Path::new(file["path"].as_str().unwrap()).strip_prefix(wheel).unwrap();
        let listing = run(Command::new(toolchain("cuda-12.9/bin/cuobjdump"))
            .args(["-lelf", "-lptx"])
            .arg(dir.path().join(member)))
        .stdout;
        let theirs = listing.lines().filter_map(|line| {
            match line[line.rfind("sm_")? + 3..].split_once('.')? {
                (number, "ptx") => Some(format!("compute_{number}")),
                (number, _) => Some(format!("sm_{number}")),
            }
        });
        [names.map(|name| name.as_str().unwrap().to_owned()).collect(), theirs.collect()]
    };
    files.iter().map(listings).collect()
}

#[test]
#[ignore = "slow"]
fn published_wheels_give_cuobjdumps_architectures() {
    for (requirement, python, platform, count, verdicts) in [
        ("cupy-cuda102==9.6.0", "3.6", "manylinux1_x86_64", 3, ["jit", "jit"]),
        ("cupy-cuda102==12.3.0", "3.8", "manylinux2014_x86_64", 3, ["jit", "jit"]),
        ("cupy-cuda102==12.3.0", "3.8", "manylinux2014_aarch64", 3, ["native", "unusable"]),
        ("cupy-cuda11x==12.3.0", "3.8", "manylinux2014_aarch64", 3, ["native", "native"]),
        ("cupy-cuda12x==14.2.0", "3.10", "manylinux2014_aarch64", 3, ["unusable", "native"]),
        ("cupy-cuda13x==14.2.0", "3.12", "manylinux2014_aarch64", 3, ["unusable", "native"]),
        (
            "nvidia-cublas-cu12==12.6.4.1",
            "3.10",
            "manylinux_2_27_aarch64",
            2,
            ["unusable", "partial"],
        ),
    ] {
        let wheel = download(requirement, python, platform);
        let files = inspect(&wheel);
        assert_eq!(files.len(), count, "{requirement}");
        for (file, [ours, theirs]) in files.iter().zip(both_listings(&wheel, &files)) {
            assert_eq!(ours, theirs, "{}", file["path"]);
            assert_eq!(
                [&file["verdicts"]["sm_72"], &file["verdicts"]["sm_87"]],
                verdicts,
                "{}",
                file["path"]
            );
        }
    }
}

#[test]
#[ignore = "slow"]
fn the_containers_that_cufft_hides_are_found() {
    let wheel = download("nvidia-cufft-cu12==11.3.0.4", "3.10", "manylinux2014_aarch64");
    let files = inspect(&wheel);
    assert_eq!(files[0]["containers"], 22_706);
    assert_eq!(files[0]["details"]["sm_87"]["is_error"], false);
    let [ours, theirs] = &both_listings(&wheel, &files)[0];
    assert!(ours.is_superset(theirs) && ours.contains("sm_87") && !theirs.contains("sm_87"));
}

#[test]
#[ignore = "slow"]
fn published_wheels_pass_just_where_they_load() {
    let cupy =
        |name, python| download(&format!("cupy-{name}==13.6.0"), python, "manylinux2014_aarch64");
    let onnx = download("onnxruntime-gpu==1.32.0", "3.12", "manylinux_2_34_aarch64");
    let cublas = download("nvidia-cublas==13.4.0.1", "3.12", "manylinux_2_27_aarch64");
    for (wheel, target, status) in [
        (cupy("cuda13x", "3.12"), "--jetpack 6", 1),
        (cupy("cuda13x", "3.12"), "--jetpack 7", 0),
        (cupy("cuda12x", "3.10"), "--board xavier-nx", 1),
        (cupy("cuda12x", "3.10"), "--jetpack 6", 0),
        (cupy("cuda11x", "3.10"), "--jetpack 6.2", 1),
        (cupy("cuda11x", "3.10"), "--board xavier-nx", 0),
        (onnx.clone(), "--jetpack 7.2", 0),
        (onnx, "--jetpack 6.2", 1),
        (cublas, "--jetpack 7.2 --board orin-nano", 0),
    ] {
        run(Command::new(GPUSETUP)
            .args(["inspect", "--require-code"])
            .args(target.split(' '))
            .arg(wheel))
        .exits(status);
    }
}
