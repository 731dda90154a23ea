//! What a run leaves in the cache and the terminal: logs of a bounded size, with no secrets, that the
//! user owns.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::build_command::with_toolkit;
use crate::support::device_code::library;
use crate::support::{GPUSETUP, Ran, Sandbox, wait_for};

const URL: &str = "https://me:hunter2@index.example/simple";

fn all_under(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let inner = |entry: fs::DirEntry| {
        let below =
            if entry.file_type().unwrap().is_dir() { all_under(&entry.path()) } else { Vec::new() };
        below.into_iter().chain([entry.path()])
    };
    entries.flat_map(inner).collect()
}

fn logs(sandbox: &Sandbox) -> Vec<PathBuf> {
    all_under(&sandbox.path("home/.cache/gpusetup/logs"))
}

#[track_caller]
fn assert_no_secret(sandbox: &Sandbox, texts: &[String]) {
    let files = all_under(&sandbox.path("home/.cache"));
    let stored = files.iter().filter_map(|path| fs::read_to_string(path).ok());
    for text in stored.chain(texts.iter().cloned()) {
        assert!(!text.contains("hunter2"), "{text}");
    }
}

#[test]
fn many_builds_at_once_all_keep_their_logs() {
    let sandbox = with_toolkit();
    let start = |number: usize| {
        let script = format!("echo > started-{number}; until [ -e go ]; do sleep 0.1; done");
        let mut command = sandbox.command(GPUSETUP);
        command.args(["build", "--arch=72", "--", "sh", "-c", &script]);
        command.stderr(Stdio::piped()).spawn().unwrap()
    };
    let builds: Vec<_> = (0..12).map(start).collect();
    (0..12).for_each(|number| _ = wait_for(&sandbox.path(&format!("started-{number}"))));
    let while_running = logs(&sandbox).len();
    sandbox.write("go", "");
    for build in builds {
        Ran::from(build.wait_with_output().unwrap()).exits(0);
    }
    sandbox.run("build --arch 72 -- true").exits(0);
    assert_eq!((while_running, logs(&sandbox).len()), (12, 10));
}

#[test]
fn a_long_log_keeps_its_start_and_its_end() {
    let sandbox = with_toolkit();
    sandbox.write("megabyte", format!("{}\n", ".".repeat(9999)).repeat(100));
    let script = "echo first; i=0; while [ $((i += 1)) -le 20 ]; do cat megabyte; done; echo last";
    let mut command = sandbox.command(GPUSETUP);
    command.args(["build", "--arch=72", "--", "sh", "-c", script]).stdout(Stdio::null());
    Ran::from(command.output().unwrap()).exits(0);
    let log = fs::read_to_string(&logs(&sandbox)[0]).unwrap();
    assert!(log.len() <= 16 << 20 && log.contains("\nfirst\n") && log.ends_with("\nlast\n"));
}

#[test]
fn a_password_in_a_command_reaches_only_that_command() {
    let sandbox = with_toolkit();
    // The second time it comes in two parts.
    let script = r#"echo "$0" > seen; echo "$0"; printf %s "${0%ter2*}"; sleep 0.1; echo "${0#*hun}"; exit 3"#;
    let with =
        |options| sandbox.run_with(&format!("build --arch 72 {options} -- sh -c"), &[script, URL]);
    let plans = ["--dry-run -v", "--dry-run --json"]
        .map(|options| with(options).exits(0).says("****@index"));
    let ran = with("-v").exits(3);
    assert_eq!(
        (wait_for(&sandbox.path("seen")), ran.stdout),
        (URL.to_owned(), format!("{URL}\n{URL}\n"))
    );
    assert_no_secret(&sandbox, &[plans[0].transcript(), plans[1].transcript(), ran.stderr]);
    assert_eq!(logs(&sandbox)[0].metadata().unwrap().mode() & 0o777, 0o600);
}

#[test]
fn the_password_of_an_images_index_is_in_no_file_even_after_a_kill() {
    let sandbox = Sandbox::new();
    let engine =
        r#"echo "$ftp_proxy" > seen; echo "$@" > arguments; echo "$ftp_proxy"; kill -KILL $PPID"#;
    sandbox.script("bin/docker", engine).write("for-arm", library(&[], &[]));
    let line = format!("image --jetpack 6.2 --binary for-arm --with torch --index-url {URL}");
    let mut texts = ["--dry-run -v", "--dry-run --json", "-v"]
        .map(|options| sandbox.run(&format!("{line} {options}")).transcript())
        .to_vec();
    texts.push(wait_for(&sandbox.path("arguments")));
    assert_eq!(wait_for(&sandbox.path("seen")), format!("--index-url {URL}"));
    assert!(texts[3].contains("--build-arg ftp_proxy "), "{}", texts[3]);
    assert!(sandbox.path("home/.cache/gpusetup/image/context/extra/requirements.txt").exists());
    assert_no_secret(&sandbox, &texts);
}

#[test]
#[ignore = "needs root"]
fn after_sudo_the_caches_are_the_users() {
    let mut sandbox = with_toolkit();
    chown(sandbox.path("home"), Some(1234), Some(1235)).unwrap();
    let script =
        "install -D home/native home/.cupy/kernel_cache/a.cubin; mkdir -p home/.nv/ComputeCache";
    sandbox.set("SUDO_UID", "1234").run_with("build --arch 72 -- sh -c", &[script]).exits(0);
    for top in ["home/.cache", "home/.cupy", "home/.nv"].map(|name| sandbox.path(name)) {
        for path in all_under(&top).into_iter().chain([top]) {
            let found = path.symlink_metadata().unwrap();
            assert_eq!((found.uid(), found.gid()), (1234, 1235), "{}", path.display());
        }
    }
    let linked = sandbox.path("root/usr/local/cuda/include");
    assert_eq!(
        [sandbox.path("home/native"), linked].map(|path| path.metadata().unwrap().uid()),
        [0, 0]
    );
}

#[test]
fn a_plan_names_only_the_host_of_an_index_and_masks_a_password_after_a_tab() {
    let mut sandbox = Sandbox::new();
    sandbox.set("PIP_INDEX_URL", "https://me:hun/ter2@index.example/hunter2/simple");
    let fetch =
        sandbox.run("build --arch 72 --dry-run").exits(0).says("PIP_INDEX_URL (index.example)");
    let script =
        sandbox.run_with("warm --dry-run -v -- sh -c", &["curl\t-u me:hunter2 x"]).exits(0);
    assert!(!(fetch.transcript() + &script.transcript()).contains("hun"));
}
