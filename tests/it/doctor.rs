//! `gpusetup doctor`.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::Sandbox;

fn xavier() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .jetson("root", "p3509-0000+p3668-0000 tegra194", "35.4.1")
        .write("root/etc/os-release", "PRETTY_NAME=\"Ubuntu 20.04.6 LTS\"\n")
        .write("root/proc/meminfo", "MemTotal: 7000000 kB\nMemAvailable: 5000000 kB\n")
        .write("root/usr/local/cuda/version.json", r#"{"cuda": {"version": "12.2.2"}}"#)
        .write("root/usr/local/cuda-11.4/version.json", r#"{"cuda": {"version": "11.4.19"}}"#);
    sandbox
}

fn fixed_fields(report: &Value) -> Value {
    ["board", "soc", "l4t", "jetpack", "cuda", "sm"]
        .iter()
        .map(|key| report["machine"].get(key).unwrap().clone())
        .collect()
}

#[test]
fn each_fact_is_shown_with_its_source() {
    assert_snapshot!(xavier().run("doctor --root root").transcript());
}

#[test]
fn json_has_the_fixed_fields_as_strings_or_null() {
    let report = xavier().run("doctor --root root --json").json();
    assert_eq!(report["schema"], 1);
    assert!(report["findings"].is_array());
    assert_eq!(
        fixed_fields(&report),
        json!(["Jetson Xavier NX", "tegra194", "35.4.1", "5.1.2", "12.2", "sm_72"])
    );
    let empty = Sandbox::new().run("doctor --root root --json").json();
    assert_eq!(fixed_fields(&empty), json!([null, null, null, null, null, null]));
}

#[test]
fn the_running_driver_outranks_the_files_but_is_not_asked_about_another_root() {
    let mut sandbox = xavier();
    sandbox.driver(72, 12020);
    let live = sandbox.run("doctor --json").json();
    assert_eq!([&live["machine"]["driver_cuda"], &live["machine"]["stock_cuda"]], ["12.2", "11.4"]);
    assert_eq!(live["sources"]["sm"], "the CUDA driver");
    assert_eq!(sandbox.run("doctor --root root --json").json()["machine"]["driver_cuda"], "11.4");
}

#[test]
fn a_driver_that_crashes_leaves_the_facts_from_the_files() {
    let mut sandbox = xavier();
    sandbox.driver(72, 11040).set("DRIVER_INIT", "crash");
    sandbox.run("doctor").says("the CUDA driver gave no answer").says("sm_72");
}

#[test]
fn control_characters_in_files_do_not_reach_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write("root/proc/device-tree/model", "Pi\x1b[2J\u{9b}\0");
    for line in ["doctor --root root", "doctor --root root --json"] {
        let ran = sandbox.run(line).says("Pi");
        assert!(!ran.stdout.contains(['\x1b', '\u{9b}']));
    }
}
