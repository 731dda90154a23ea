//! `gpusetup image`, with stand-ins for the container engines.

use std::fs;

use insta::assert_snapshot;

use crate::support::device_code::{library, wheel};
use crate::support::{GPUSETUP, Sandbox, run};

/// It keeps its arguments and a copy of the context.
const ENGINE: &str = r#"printf '%s\n' "$DOCKER_BUILDKIT" "$@" > arguments; for last; do :; done; cp -R "$last" context; eval "$AFTER""#;

fn with_engine(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script(&format!("bin/{name}"), ENGINE).write("for-arm", library(&[], &[]));
    sandbox
}

#[test]
fn each_jetpack_gets_a_listed_base_all_its_gpus_and_its_run_line() {
    let sandbox = Sandbox::new();
    sandbox.jetson("unlisted", "tegra234", "36.9.0");
    let targets = [
        "--jetpack 4.6",
        "--jetpack 4.6.6 --board nano",
        "--jetpack 5.1.5",
        "--root unlisted",
        "--board xavier --engine podman",
        "--jetpack 7.0",
        "--jetpack 7.2",
        "--arch 90 --base mine",
    ];
    let line = |target| {
        let plan = sandbox.run(&format!("image --dry-run --json {target}")).exits(0).json();
        let run: Vec<_> = plan["run"]["command"]
            .as_array()
            .unwrap()
            .iter()
            .map(|word| word.as_str().unwrap())
            .collect();
        format!(
            "{target}\n  {} {}\n  {}",
            plan["image"]["base"],
            plan["image"]["sms"],
            run.join(" ")
        )
    };
    assert_snapshot!(targets.map(line).join("\n"));
}

#[test]
fn the_build_is_told_what_its_base_lacks_and_a_guessed_jetpack_is_named() {
    let plan = |options: &str| {
        Sandbox::new().run(&format!("image --dry-run -v {options}")).exits(0).transcript()
    };
    let marks = ["HOST_MOUNTS=csv-mounts=all", "EXTRAS=1", "name it with --jetpack"];
    for (options, expected) in [
        ("--jetpack 4.6", [false, false, false]),
        ("--jetpack 6.2 --with torch", [false, true, false]),
        ("--board orin-nano", [false, false, true]),
    ] {
        assert_eq!(marks.map(|mark| plan(options).contains(mark)), expected, "{options}");
    }
}

#[test]
fn only_a_runtime_that_knows_the_request_is_asked_for_the_hosts_cuda() {
    let sandbox = Sandbox::new();
    sandbox.jetson("root", "tegra210", "32.7.1");
    for (version, requests) in [("1.0.1-1", 0), ("1.7.0-1", 0), ("1.10.0-1", 2)] {
        let status = format!(
            "Package: nvidia-container-toolkit\nStatus: install ok installed\nVersion: {version}\n"
        );
        let plan = sandbox
            .write("root/var/lib/dpkg/status", status)
            .run("image --dry-run -v")
            .exits(0)
            .stdout;
        assert_eq!(plan.matches("csv-mounts=all").count(), requests, "{plan}");
        assert!(plan.contains("build --force-rm --network host"), "{plan}");
    }
    assert!(!include_str!("../../docker/Dockerfile").contains("ENV NVIDIA_REQUIRE_JETPACK"));
}

#[test]
fn on_a_nano_it_builds_once_docker_lends_its_cuda() {
    let sandbox = with_engine("docker");
    sandbox.jetson("root", "tegra210", "32.7.1");
    sandbox.run("image --binary for-arm").exits(2).says(r#""default-runtime": "nvidia""#);
    sandbox.write("root/etc/docker/daemon.json", r#"{"default-runtime": "nvidia"}"#);
    sandbox
        .run("image --binary for-arm --variant small")
        .exits(0)
        .says("docker run -it --rm --runtime nvidia");
    let arguments = fs::read_to_string(sandbox.path("arguments")).unwrap();
    assert!(arguments.starts_with("0\nbuild\n"), "{arguments}");
    assert!(
        ["JETPACK=4.6.1", "SMS=sm_53,sm_62,sm_72", "VARIANT=small"]
            .iter()
            .all(|one| arguments.lines().any(|line| line == *one)),
        "{arguments}"
    );
    assert_eq!(
        fs::read_to_string(sandbox.path("context/Dockerfile")).unwrap(),
        include_str!("../../docker/Dockerfile")
    );
}

#[test]
fn the_users_packages_reach_the_context_as_text() {
    let sandbox = with_engine("buildah");
    let file = "it's a \"dir\"/torch-2.5.0+nv-cp310-cp310-linux_aarch64.whl";
    sandbox.write(file, wheel(&[]));
    let arguments = [
        "image",
        "--jetpack",
        "6.2",
        "--binary",
        "for-arm",
        "--with",
        file,
        "--with",
        "torchvision>=0.20; python_version > '3'",
        "--index-url",
        "https://example.org/a$b",
    ];
    run(sandbox.command(GPUSETUP).args(arguments)).exits(0);
    assert_eq!(
        fs::read_to_string(sandbox.path("context/extra/requirements.txt")).unwrap(),
        "--index-url 'https://example.org/a$b'\n./torch-2.5.0+nv-cp310-cp310-linux_aarch64.whl\ntorchvision>=0.20; python_version > '3'\n"
    );
    assert!(sandbox.path("context/extra/torch-2.5.0+nv-cp310-cp310-linux_aarch64.whl").exists());
}

#[test]
fn what_cannot_work_is_refused_and_a_failed_build_is_explained() {
    let mut sandbox = with_engine("podman");
    sandbox.write("notes", "text");
    let refusals = [
        "--jetpack 4.2",
        "--arch 53,87",
        "--jetpack 6.2 --engine docker",
        "--jetpack 6.2 --binary notes",
        "--jetpack 6.2 --binary for-arm --platform linux/amd64",
        "--jetpack 6.2 --array .",
        "--jetpack 6.2 --with missing.whl",
        "--jetpack 6.2 --with=--pre",
        "--jetpack 6.2 --with torch --index-url pypi",
    ];
    assert_snapshot!(
        refusals.map(|options| sandbox.run(&format!("image {options}")).exits(2).stderr).join("\n")
    );
    sandbox
        .run_with("image --jetpack 6.2 --base", &["a\nRUN b"])
        .exits(2)
        .says("write the name of an image");
    assert!(!sandbox.path("arguments").exists());
    sandbox.set("AFTER", "echo 'write /x: No space left on device'; exit 1");
    sandbox.run("image --jetpack 6.2 --binary for-arm").exits(1).says("The disk is full");
}
