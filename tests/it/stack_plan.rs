//! The set that each JetPack gets, and the project file as people save it.

use insta::assert_snapshot;

use crate::support::{Ran, Sandbox};

#[test]
fn each_jetpack_gets_a_set_that_goes_together_or_the_reason_why_not() {
    let sandbox = Sandbox::new();
    let line = |(target, libraries)| {
        let ran = sandbox.run(&format!("install {libraries} {target} --dry-run --json"));
        let plan = ran.json();
        let wheel = |package: &serde_json::Value| {
            let built = format!("{} {} is made there", package["library"], package["version"])
                .replace('"', "");
            package["wheel"].as_str().map_or(built, str::to_owned)
        };
        let wheels = plan["packages"].as_array().into_iter().flatten().map(wheel);
        let notes =
            plan["notes"].as_array().into_iter().flatten().chain([&plan["error"]["message"]]);
        let refusals = notes.filter_map(|it| it.as_str()).filter(|it| it.contains("no known way"));
        let lines: Vec<_> = wheels.chain(refusals.map(str::to_owned)).collect();
        format!("{target}: exit {}\n  {}", ran.status.unwrap(), lines.join("\n  "))
    };
    let (three, rest) = ("torch torchvision onnxruntime", "torchaudio tensorrt opencv numba cupy");
    let jetpacks = ["4.5", "4.6", "5.0.2", "5.1.2", "6.0", "6.2", "7.0", "7.2"];
    let targets = jetpacks.map(|jetpack| format!("--jetpack {jetpack}"));
    let cases =
        [three, rest].into_iter().flat_map(|names| targets.iter().map(move |it| (it, names)));
    assert_snapshot!(cases.map(line).collect::<Vec<_>>().join("\n"));
    assert!(!sandbox.path("home/.cache").exists());
}

#[test]
fn an_arm_server_gets_the_wheels_of_pypi_for_the_python_of_its_ubuntu() {
    let sandbox = Sandbox::new();
    sandbox
        .write("server/usr/local/cuda/version.txt", "CUDA Version 13.0.1")
        .write("server/etc/os-release", "PRETTY_NAME=\"Ubuntu 24.04.4 LTS\"")
        .write("server/usr/lib/aarch64-linux-gnu/libcuda.so.1", "");
    let plan = sandbox.run("install torchvision --root server --arch 90 --dry-run").exits(0);
    plan.says("torch==2.14.1").says("Python 3.12");
}

#[test]
fn an_orins_whole_plan() {
    let line = "install torch torchvision onnxruntime tensorrt opencv --jetpack 6.2 --dry-run";
    assert_snapshot!(Sandbox::new().run(line).transcript());
}

#[test]
fn a_named_release_decides_the_others_and_a_pair_that_cannot_work_is_refused() {
    let plan = |names| Sandbox::new().run(&format!("install {names} --jetpack 6.2 --dry-run"));
    plan("torch==2.8 torchvision").exits(0).says("torchvision-0.23.0-cp310");
    plan("torchvision==0.20").exits(0).says("torch-2.5.0a0").says("Build    torchvision 0.20");
    plan("torch==2.8 torchvision==0.25").exits(2).says("needs torch==2.10.*");
    plan("onnxruntime==1.23").exits(1).says("--trust-third-party");
    plan("onnxruntime==1.23 --trust-third-party").exits(0).says("built by Ultralytics");
    plan("torch torchaudio --skip-unavailable").exits(0).says("torchaudio is left out");
}

fn lock(project: impl AsRef<[u8]>) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.stand_in_python("{}");
    sandbox.write("gpusetup.toml", project).run("lock --dry-run")
}

const PROJECT: &str = r#"jetpack = "6.2"
boards = ["orin-nano"]
python = "3.10"
libraries = ["torch", "onnxruntime"]
requirements = ["scipy<1.12"]
"#;

#[test]
fn a_project_file_means_the_same_however_it_is_saved() {
    let clean = lock(PROJECT).exits(0).says("scipy<1.12").transcript();
    for saved in [
        PROJECT.replace('\n', "\r\n"),
        format!("\u{feff}{PROJECT}"),
        PROJECT.to_uppercase(),
        PROJECT.replace("torch", "PyTorch").replace("runtime", "runtime_gpu"),
        PROJECT.replace("\"6.2\"", "6.2").replace("\"3.10\"", "3.10"),
        PROJECT.replace("<1.12", " < 1.12 ").trim_end().to_owned(),
    ] {
        assert_eq!(lock(&saved).transcript(), clean, "{saved}");
    }
}

#[test]
fn a_fault_of_a_project_file_is_named_with_its_line() {
    let utf16: Vec<_> = PROJECT.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let faulty = [
        ("libraries", "librarys"),
        ("\"torch\"", "\"troch\""),
        ("scipy<1.12", "torch"),
        ("scipy<1.12", "-r more.txt"),
        ("scipy<1.12", "requirements.txt"),
        ("orin-nano", "nano"),
        ("jetpack", "format = 2\njetpack"),
    ];
    let files = faulty.map(|(old, new)| PROJECT.replace(old, new).into_bytes());
    let refusals: Vec<_> =
        files.into_iter().chain([utf16]).map(|it| lock(it).exits(2).stderr).collect();
    assert_snapshot!(refusals.join("\n"));
}

/// As this format was first written. It must keep opening.
const LOCK: &str = include_str!("../data/lock-format-1.toml");

#[test]
fn a_lock_means_the_same_however_it_is_saved_and_is_only_for_its_board() {
    let install = |text: &str, target: &str| {
        Sandbox::new().write("pylock.toml", text).run(&format!("install {target} --dry-run"))
    };
    let clean = install(LOCK, "--jetpack 6.2").exits(0).says("cupy_cuda12x-13.6.0").transcript();
    for saved in [
        LOCK.replace('\n', "\r\n"),
        format!("\u{feff}{LOCK}"),
        LOCK.replace("name = \"cupy-cuda12x\"", "name = \"CuPy_CUDA12x\"")
            .replace("\"cupy\"", "\"CuPy\""),
    ] {
        assert_eq!(install(&saved, "--jetpack 6.2").transcript(), clean);
    }
    let refusals = [
        install(LOCK, "--jetpack 5.1 --board orin-nano"),
        install(LOCK, "--jetpack 7.0"),
        install(LOCK, "cupy --from . --jetpack 6.2"),
        install(LOCK, "--from pylock.toml --jetpack 6.2"),
        Sandbox::new().write("pylock.toml", LOCK).run("install --check --jetpack 6.2"),
        install(&LOCK.replacen("hashes", "hashs", 1), "--jetpack 6.2"),
        install(&LOCK.replace("format = 1", "format = 2"), "--jetpack 6.2"),
        install(LOCK.split("[tool").next().unwrap(), "--jetpack 6.2"),
    ];
    assert_snapshot!(refusals.map(|ran| ran.exits(2).stderr).join("\n"));
}

#[test]
fn an_image_takes_its_libraries_from_the_tables_the_user_or_the_lock() {
    let sandbox = Sandbox::new();
    let arguments = |options: &str| {
        let plan = sandbox.run(&format!("image {options} --dry-run --json")).exits(0).json();
        let words =
            plan["steps"].as_array().unwrap().iter().filter_map(|it| it["command"].as_array());
        let names = ["VARIANT=", "OPTIONAL=", "REQUIRED=", "APT=", "JETPACK="];
        let texts =
            words.flatten().chain(plan["notes"].as_array().unwrap()).filter_map(|it| it.as_str());
        let is_shown = |text: &&str| {
            names.iter().any(|name| text.starts_with(name))
                || text.contains("left out")
                || text.contains("--with")
        };
        format!("{options}\n  {}", texts.filter(is_shown).collect::<Vec<_>>().join("\n  "))
    };
    let mut all = Vec::from(
        [
            "--jetpack 6.2",
            "--jetpack 6.0",
            "--jetpack 4.5",
            "--jetpack 6.2 --with torchvision --with OpenCV",
            "--jetpack 6.2 --with https://example.org/onnxruntime_gpu-1-py3-none-any.whl#sha256=00",
            "--jetpack 6.2 --variant small",
        ]
        .map(arguments),
    );
    let project = "jetpack = '6.2'\nboards = ['orin-nano']\nlibraries = ['cupy']\nrequirements = ['scipy<1.12']";
    sandbox.write("gpusetup.toml", project).run("image --dry-run").exits(2).says("gpusetup lock");
    sandbox.write("pylock.toml", LOCK);
    all.push(arguments(""));
    assert_snapshot!(all.join("\n"));
    sandbox.run("image --with cupy-cuda12x --dry-run").exits(2).says("the lock decides");
    sandbox.run("image --jetpack 6.0 --dry-run").exits(2).says("the lock is for");
}
