//! Detection on small root file systems, one for each rule.
#![allow(clippy::unwrap_used)]

use std::fmt::Display;
use std::fs;
use std::os::unix::fs::symlink;

use gpusetup_machine::{Fact, Machine, Memory, Root};
use gpusetup_profiles::Profiles;

const COMPATIBLE: &str = "proc/device-tree/compatible";
const RELEASE: &str = "etc/nv_tegra_release";
const DRIVER: (&str, &str) = ("usr/lib/aarch64-linux-gnu/tegra/libcuda.so.1", "");
const MIB: u64 = 1 << 20;

/// A root with these files. Content that starts with `-> ` makes a link.
fn root(files: &[(&str, &str)]) -> (tempfile::TempDir, Root) {
    let dir = tempfile::tempdir().unwrap();
    for (path, content) in files {
        let path = dir.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match content.strip_prefix("-> ") {
            Some(target) => symlink(target, path).unwrap(),
            None => fs::write(path, content).unwrap(),
        }
    }
    let root = Root::open(dir.path()).unwrap();
    (dir, root)
}

fn machine(files: &[(&str, &str)]) -> Machine {
    Machine::read(&root(files).1, &Profiles::load(None).unwrap())
}

fn text(fact: Option<Fact<impl Display>>) -> String {
    fact.map_or("-".to_owned(), |fact| fact.value.to_string())
}

fn hardware(files: &[(&str, &str)]) -> String {
    let machine = machine(files);
    [text(machine.board), text(machine.soc), text(machine.sm)].join(" | ")
}

#[test]
fn modules_are_told_apart_by_any_compatible_entry() {
    for (entries, expected) in [
        ("jetson-cv tegra210", "Jetson TX1 | tegra210 | sm_53"),
        ("p3449-0000-b00+p3448-0000-b00 tegra210", "Jetson Nano | tegra210 | sm_53"),
        ("p3542-0000+p3448-0003 jetson-nano tegra210", "Jetson Nano 2GB | tegra210 | sm_53"),
        ("quill tegra186", "Jetson TX2 | tegra186 | sm_62"),
        ("storm tegra186", "Jetson TX2i | tegra186 | sm_62"),
        ("lightning tegra186", "Jetson TX2 4GB | tegra186 | sm_62"),
        ("p3509-0000+p3636-0001 tegra186", "Jetson TX2 NX | tegra186 | sm_62"),
        ("galen jetson-xavier tegra194", "Jetson AGX Xavier | tegra194 | sm_72"),
        ("jetson-xavier-industrial tegra194", "Jetson AGX Xavier Industrial | tegra194 | sm_72"),
        ("p3449-0000+p3668-0001 tegra194", "Jetson Xavier NX | tegra194 | sm_72"),
        ("p3737-0000+p3701-0008 tegra234", "Jetson AGX Orin Industrial | tegra234 | sm_87"),
        ("p3701-0000-as-p3767-0003 tegra234", "Jetson AGX Orin | tegra234 | sm_87"),
        ("p3509-0000+p3767-0001 tegra234 tegra23x", "Jetson Orin NX | tegra234 | sm_87"),
        ("p3768-0000+p3767-0005-super tegra234", "Jetson Orin Nano | tegra234 | sm_87"),
        ("p4071-0000+p3834-0000 tegra264", "Jetson Thor T4000 | tegra264 | sm_110"),
        ("tegra23x", "- | tegra234 | sm_87"),
        ("p9999 tegra300", "- | tegra300 | -"),
    ] {
        let content = format!("acme,carrier\0nvidia,{}\0", entries.replace(' ', "\0nvidia,"));
        assert_eq!(hardware(&[(COMPATIBLE, &content)]), expected);
    }
}

#[test]
fn the_sm_never_comes_from_the_model_or_the_release() {
    let files = [
        ("proc/device-tree/model", "NVIDIA Jetson Xavier NX Developer Kit\0"),
        (RELEASE, "# R35 (release), REVISION: 4.1, GCID: 1, BOARD: t186ref"),
    ];
    assert_eq!(hardware(&files), "NVIDIA Jetson Xavier NX Developer Kit | - | -");
}

#[test]
fn a_container_without_a_device_tree_finds_the_soc_in_sysfs() {
    let files = [
        ("proc/device-tree", "-> /sys/firmware/devicetree/base"),
        ("sys/devices/soc0/soc_id", "jep106:036b:0999\n"),
        ("sys/devices/soc1/soc_id", "35\n"),
        ("sys/devices/soc1/family", "Tegra\n"),
        ("tmp/nv_jetson_model", "NVIDIA Orin NX Developer Kit"),
    ];
    assert_eq!(hardware(&files), "Jetson Orin NX | tegra234 | sm_87");
    let fuse = "sys/module/tegra_fuse/parameters/tegra_chip_id";
    assert_eq!(hardware(&[(fuse, "33\n")]), "- | tegra210 | sm_53");
    assert_eq!(hardware(&[(fuse, "\n")]), "- | - | -");
}

#[test]
fn other_chips_are_not_taken_for_a_tegra() {
    let id = "sys/devices/soc0/soc_id";
    assert_eq!(hardware(&[(id, "35"), ("sys/devices/soc0/family", "Snapdragon")]), "- | - | -");
    let grace = [
        (id, "jep106:036b:0241"),
        ("proc/driver/nvidia/gpus/0009:01:00.0/information", "Model: \t NVIDIA GH200 480GB\n"),
    ];
    assert_eq!(hardware(&grace), "- | - | sm_90");
}

#[test]
fn an_unlisted_release_still_gives_the_sm() {
    let machine = machine(&[
        (COMPATIBLE, "nvidia,tegra234\0"),
        (RELEASE, "# R36 (release), REVISION: 9.1, GCID: 1"),
        DRIVER,
    ]);
    assert_eq!([text(machine.l4t), text(machine.sm)], ["36.9.1", "sm_87"]);
    assert_eq!([text(machine.jetpack), text(machine.driver_cuda)], ["-", "-"]);
}

#[test]
fn installed_stock_and_driver_versions_are_separate() {
    let machine = machine(&[
        (RELEASE, "# R35 (release), REVISION: 4.1, GCID: 1"),
        DRIVER,
        ("usr/local/cuda", "-> /etc/alternatives/cuda"),
        ("etc/alternatives/cuda", "-> /usr/local/cuda-12.2"),
        ("usr/local/cuda-12", "-> cuda-12.2"),
        ("usr/local/cuda-12.2/version.json", r#"{"cuda": {"version": "12.2.2"}}"#),
        ("usr/local/cuda-10.2/version.txt", "CUDA Version 10.2.300\n"),
        ("usr/local/cuda-11.4/lib/libcudart.so.11.0", ""),
        ("usr/local/cuda-11.8/compat/libcuda.so.1", ""),
        ("opt/cuda/include/cuda.h", "#define CUDA_VERSION 12060\n"),
    ]);
    let installed: Vec<_> = machine.toolkits.iter().map(|t| t.cuda.value.to_string()).collect();
    assert_eq!(installed, ["12.6", "12.2", "11.4", "10.2"]);
    assert_eq!(text(machine.cuda), "12.2");
    assert_eq!([text(machine.stock_cuda), text(machine.driver_cuda)], ["11.4", "11.4"]);
}

#[test]
fn the_kernel_module_gives_the_driver_level_except_on_a_tegra() {
    let version = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.126.09  Release";
    let module = ("proc/driver/nvidia/version", version);
    assert_eq!(text(machine(&[module]).driver_cuda), "13.0");
    assert_eq!(text(machine(&[module, (COMPATIBLE, "nvidia,tegra234")]).driver_cuda), "-");
}

#[test]
fn links_never_lead_out_of_the_root() {
    let (_dir, root) = root(&[
        ("etc/passwd", "inside"),
        ("absolute", "-> /etc/passwd"),
        ("climbing", "-> ../../../../../../etc/passwd"),
        ("host-only", "-> /proc/version"),
    ]);
    assert_eq!(root.read("/absolute").as_deref(), Some("inside"));
    assert_eq!(root.read("/climbing").as_deref(), Some("inside"));
    assert_eq!(root.read("/host-only"), None);
    assert_eq!(root.unreadable(), []);
}

#[test]
fn loops_and_fifos_are_reported_and_passed_over() {
    let (dir, root) = root(&[("loop", "-> loop")]);
    let mkfifo = std::process::Command::new("mkfifo").arg(dir.path().join("fifo")).status();
    assert!(mkfifo.unwrap().success());
    assert_eq!((root.read("/loop"), root.read("/fifo")), (None, None));
    let reasons: Vec<_> = root.unreadable().into_iter().map(|file| file.reason).collect();
    assert_eq!(reasons, ["not a regular file", "too many levels of symbolic links"]);
}

#[test]
fn available_memory_obeys_the_tightest_cgroup() {
    let meminfo = ("proc/meminfo", "MemTotal: 8388608 kB\nMemAvailable: 4194304 kB\n");
    let available = |files: &[_]| machine(&[&[meminfo], files].concat()).memory.unwrap().available;
    assert_eq!(available(&[]), 4096 * MIB);
    let version_2 = [
        ("proc/self/cgroup", "0::/user/job\n"),
        ("sys/fs/cgroup/user/job/memory.max", "max\n"),
        ("sys/fs/cgroup/user/memory.max", "1073741824\n"),
        ("sys/fs/cgroup/user/memory.current", "536870912\n"),
        ("sys/fs/cgroup/user/memory.stat", "anon 1\ninactive_file 268435456\n"),
    ];
    assert_eq!(available(&version_2), 768 * MIB);
    let version_1_in_docker = [
        ("proc/self/cgroup", "4:memory:/docker/abc\n"),
        ("sys/fs/cgroup/memory/memory.limit_in_bytes", "536870912\n"),
    ];
    assert_eq!(available(&version_1_in_docker), 512 * MIB);
}

#[test]
fn jobs_fit_both_memory_and_cores() {
    let jobs =
        |available| Memory::jobs_on(4, Some(Memory { total: 0, limit: 0, available }), 500 * MIB);
    assert_eq!([jobs(100 * MIB), jobs(1200 * MIB), jobs(64_000 * MIB)], [1, 2, 4]);
    assert_eq!(Memory::jobs(None, MIB), Memory::cores());
}
