//! `gpusetup install` with a real pip and stand-in wheels.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::device_code::{cubin, fatbin, library};
use crate::support::python::{ENV, contents, write_wheel};
use crate::support::{GPUSETUP, Sandbox, run, write};

const INSTALLED: &str = "cupy_cuda12x-13.6.0 fastrlock-0.8.3 numpy-1.26.4";

/// Two builds of CuPy over each other, and a NumPy that is too old.
fn with_old_cupy() -> Sandbox {
    let sandbox = Sandbox::with_python();
    sandbox.cupy_wheel("index", "cupy==9.6.0", &[60], "10.2").cupy_wheel(
        "index",
        "cupy-cuda11x==12.3.0",
        &[72],
        "11.8",
    );
    sandbox.pip_install("numpy==1.21.5 cupy==9.6.0 cupy-cuda11x");
    sandbox
}

/// Makes each run of Python in turn fail in this way, and checks that `env` is then as it was.
/// Returns those runs.
pub(crate) fn fail_each_step(env: &Path, way: &str, install: &dyn Fn() -> Command) -> String {
    let (before, log) = (contents(env), env.with_extension("runs"));
    for step in 1.. {
        fs::remove_file(&log).ok();
        let ran = run(install().env("INJECT", format!("{step} {way}")).env("INJECT_LOG", &log));
        let runs = fs::read_to_string(&log).unwrap();
        if runs.lines().count() < step {
            ran.exits(0);
            return runs;
        }
        assert_ne!(ran.status, Some(0), "{runs}{}", ran.transcript());
        if way == "kill" {
            // The next run puts things back, before it finds that it has no such release.
            run(install().args(["--version", "1"])).exits(2);
        }
        let after = contents(env);
        let paths = after.keys().chain(before.keys());
        let changed: Vec<_> = paths.filter(|&path| after.get(path) != before.get(path)).collect();
        assert!(changed.is_empty(), "{changed:#?}\n{runs}{}", ran.transcript());
    }
    unreachable!()
}

fn every_failure_leaves_the_old_installation(way: &str) {
    let sandbox = with_old_cupy();
    let runs = fail_each_step(&sandbox.path(ENV), way, &|| {
        let mut command = sandbox.command(GPUSETUP);
        command.args(["install", "cupy", "--python"]).arg(sandbox.python());
        command
    });
    let steps: Vec<_> = runs.lines().map(|line| line.rsplit(' ').next().unwrap()).collect();
    assert_eq!(
        steps,
        ["download", "download", "uninstall", "uninstall", "install", "install", "cupy"]
    );
    assert_eq!(sandbox.packages(), INSTALLED);
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn a_step_that_fails_at_its_end_leaves_the_old_installation() {
    every_failure_leaves_the_old_installation("after");
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn a_step_that_fails_midway_leaves_the_old_installation() {
    every_failure_leaves_the_old_installation("midway");
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn ctrl_c_in_any_step_leaves_the_old_installation() {
    every_failure_leaves_the_old_installation("ctrl-c");
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn after_a_kill_in_any_step_the_next_run_puts_the_old_installation_back() {
    every_failure_leaves_the_old_installation("kill");
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn conflicts_go_numpy_is_announced_and_a_second_run_changes_nothing() {
    let sandbox = with_old_cupy();
    sandbox
        .for_python("install cupy --dry-run")
        .exits(0)
        .says("Remove   cupy 9.6.0 and cupy-cuda11x 12.3.0")
        .says("NumPy 1.21.5 does not fit");
    let effects = &sandbox.for_python("install cupy --dry-run --json").json()["effects"];
    let actions: Vec<_> =
        effects.as_array().unwrap().iter().map(|effect| &effect["action"]).collect();
    assert_eq!(actions, ["fetch", "fetch", "remove", "install"]);
    sandbox.for_python("install cupy").exits(0).says("It has NOT run on a GPU");
    assert_eq!(sandbox.packages(), INSTALLED);
    assert!(!sandbox.site().join("cupy/of_9.6.0.txt").exists());

    let before = contents(&sandbox.path(ENV));
    fs::remove_dir_all(sandbox.path("index")).unwrap();
    assert_eq!(sandbox.for_python("install cupy --json").exits(0).json()["outcome"], "unchanged");
    sandbox
        .for_python("install cupy --offline --version 13.5")
        .exits(1)
        .says("only what is in PIP_FIND_LINKS");
    assert_eq!(
        sandbox.for_python("install cupy --json --dry-run").json()["steps"],
        serde_json::json!([])
    );
    assert!(contents(&sandbox.path(ENV)) == before);
}

/// Installs a package whose metadata has these lines.
fn install_with_needs(sandbox: &Sandbox, name: &str, needs: &str) {
    let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1\n{needs}\n");
    write(&sandbox.site().join(format!("{name}-1.dist-info/METADATA")), metadata);
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn what_is_installed_limits_numpy_and_a_conflict_is_refused() {
    let sandbox = Sandbox::with_python();
    write_wheel(&sandbox.path("index"), "numpy", "1.24.4", &[("numpy/__init__.py", b"")]);
    sandbox.pip_install("numpy==1.21.5");
    install_with_needs(&sandbox, "numba", "Requires-Dist: numpy (<1.22,>=1.18)");
    let before = contents(&sandbox.path(ENV));
    sandbox
        .for_python("install cupy --version 13.6")
        .exits(2)
        .says("the installed numba 1 needs numpy>=1.18,<1.22");
    assert!(contents(&sandbox.path(ENV)) == before);
    sandbox.for_python("install cupy --dry-run").exits(0).says("cupy-cuda12x==12.3.0");

    install_with_needs(
        &sandbox,
        "numba",
        "Requires-Dist: numpy<1.22; python_version < '3.7' or extra == 'old'",
    );
    install_with_needs(&sandbox, "scipy", "Requires-Dist: numpy<1.25.0,>=1.17.3");
    sandbox.for_python("install cupy").exits(0);
    assert_eq!(
        sandbox.packages(),
        "cupy_cuda12x-13.6.0 fastrlock-0.8.3 numba-1 numpy-1.24.4 scipy-1"
    );
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn numpy_neither_falls_below_a_floor_nor_rises_past_a_module_that_was_compiled_for_it() {
    let sandbox = Sandbox::with_python();
    sandbox.pip_install("numpy==2.2.6");
    install_with_needs(&sandbox, "jax", "Requires-Dist: numpy>=2.0; python_full_version > '3.9.0'");
    sandbox
        .for_python("install cupy --version 12.3 --dry-run")
        .exits(2)
        .says("jax 1 needs numpy>=2.0");

    sandbox.pip_install("numpy==1.26.4");
    install_with_needs(&sandbox, "h5py", "Requires-Dist: numpy>=1.17");
    write(&sandbox.site().join("h5py-1.dist-info/RECORD"), "h5py/h5.so,,\n");
    fs::remove_file(sandbox.path("profiles/cupy.toml")).unwrap();
    for (imports, status) in [("numpy._core._multiarray_umath\0", 0), ("", 2)] {
        write(
            &sandbox.site().join("h5py/h5.so"),
            format!("{imports}numpy.core._multiarray_umath\0"),
        );
        sandbox.for_python("install cupy --version 14 --dry-run").exits(status);
    }
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn recovery_spares_what_came_later_and_the_environment_that_was_copied() {
    let mut sandbox = Sandbox::with_python();
    let index = sandbox.path("index");
    write_wheel(&index, "fastrlock", "0.9", &[("cuda/pathfinder/__init__.py", b"")]);
    write_wheel(&index, "cuda-bindings", "1", &[("cuda/bindings/__init__.py", b"")]);
    sandbox.set("INJECT_LOG", "runs").set("INJECT", "4 kill");
    assert_eq!(sandbox.for_python("install cupy").status, None);
    sandbox.set("INJECT", "99 kill").pip_install("cuda-bindings");
    run(sandbox.command("cp").args(["-a", ENV, "copy"])).exits(0);

    let original = contents(&sandbox.path(ENV));
    sandbox.run("install cupy --python copy/bin/python").exits(0).says("putting everything back");
    assert!(contents(&sandbox.path(ENV)) == original);
    sandbox.for_python("install cupy").exits(0).says("putting everything back");
    assert!(sandbox.site().join("cuda/bindings/__init__.py").exists());
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn a_wheel_that_this_machine_cannot_load_is_not_installed_unless_that_is_allowed() {
    let sandbox = Sandbox::with_python();
    let mut module =
        library(&[(".nv_fatbin", &fatbin(&[cubin(87, "12.6")], &[]))], &["libcudart.so.11.0"]);
    module[18] = if sandbox.python_cpu() == "aarch64" { 183 } else { 62 };
    let mut files = ["cupy/cub.so", "cupy/thrust.so", "cupy/_generator_api.so"]
        .map(|name| (name, &*module))
        .to_vec();
    files.push(("cupy/__init__.py", include_bytes!("../../data/python/cupy.py")));
    write_wheel(&sandbox.path("index"), "cupy-cuda12x", "13.6.0", &files);
    sandbox.for_python("install cupy --allow other-cuda-major").exits(0);
    assert_eq!(sandbox.packages(), "cupy_cuda12x-13.6.0 fastrlock-0.8.3 numpy-2.2.6");
    sandbox.for_python("install cupy").exits(0).says("needs libraries of CUDA 11");
    assert_eq!(sandbox.packages(), "cupy-13.6.0 fastrlock-0.8.3 numpy-2.2.6");
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn the_right_release_is_installed_again_if_it_is_damaged_or_for_another_gpu() {
    let sandbox = Sandbox::with_python();
    sandbox
        .cupy_wheel("index", "cupy==13.6.0", &[72], "12.6")
        .pip_install("numpy==1.26.4 fastrlock cupy==13.6.0");
    for _ in 0..2 {
        assert_eq!(
            sandbox.for_python("install cupy --json").exits(0).json()["outcome"],
            "installed"
        );
        assert_eq!(sandbox.packages(), INSTALLED);
        fs::remove_file(sandbox.site().join("cupy/of_13.6.0.txt")).unwrap();
    }
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn a_damaged_wheel_or_a_snapshot_that_cannot_be_taken_stops_before_any_change() {
    let sandbox = with_old_cupy();
    write(&sandbox.site().join(".gpusetup-snapshot"), "a file");
    let before = contents(&sandbox.path(ENV));
    sandbox.for_python("install cupy").exits(2).says(".gpusetup-snapshot");
    let wheel = sandbox.path("index/cupy_cuda12x-13.6.0-py3-none-any.whl");
    let mut bytes = fs::read(&wheel).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle - 100..middle + 100].fill(7);
    write(&wheel, bytes);
    assert_ne!(sandbox.for_python("install cupy").status, Some(0));
    assert!(contents(&sandbox.path(ENV)) == before);
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn packages_outside_the_environment_are_hidden_and_never_removed() {
    let mut sandbox = Sandbox::with_python();
    for file in [
        "numpy-1.21.5.egg-info/top_level.txt",
        "numpy/__init__.py",
        "cupy-9.6.0.dist-info/RECORD",
        "cupy/__init__.py",
    ] {
        sandbox.write(&format!("system/{file}"), "");
    }
    let system = sandbox.path("system");
    write(&sandbox.site().join("system.pth"), system.to_str().unwrap());
    let before = contents(&system);
    sandbox.set("PYTHONPATH", &system).for_python("install cupy").exits(2).says("numpy in");
    sandbox.set("PYTHONPATH", "").for_python("install cupy").exits(0);
    assert_eq!(sandbox.packages(), INSTALLED);
    assert!(contents(&system) == before);
    sandbox
        .set("PYTHONPATH", system)
        .for_python("install cupy")
        .exits(2)
        .says("cupy in")
        .says("would hide the new one");
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn what_setup_py_once_installed_is_restored_too() {
    let mut sandbox = Sandbox::with_python();
    let (site, egg) = (sandbox.site(), format!("cupy-9.6.0-py{}.egg", sandbox.python_version()));
    write(&site.join(&egg).join("cupy/__init__.py"), "");
    write(
        &site.join(&egg).join("EGG-INFO/PKG-INFO"),
        "Metadata-Version: 1.1\nName: cupy\nVersion: 9.6.0\n",
    );
    write(&site.join("easy-install.pth"), format!("./{egg}\n"));
    let before = contents(&sandbox.path(ENV));
    sandbox
        .set("CUPY_STAND_IN", "no-library")
        .for_python("install cupy")
        .exits(1)
        .says("libcufft.so.11")
        .says("back as it was");
    assert!(contents(&sandbox.path(ENV)) == before);
    sandbox.set("CUPY_STAND_IN", "").for_python("install cupy").exits(0);
    assert!(!site.join(egg).exists());
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn an_official_wheel_that_is_not_for_the_board_gives_way_to_a_build() {
    for (sm, cuda, why) in [
        (86, "12.6", "does not run the desktop's sm_86 code"),
        (87, "13.0", "does not load machine code from CUDA 13.0"),
    ] {
        let mut sandbox = Sandbox::with_python();
        sandbox
            .cupy_wheel("index", "cupy-cuda12x==13.6.0", &[sm], cuda)
            .pip_install("numpy==1.26.4");
        sandbox
            .set("GPUSETUP_DRIVER", "12.6")
            .for_python("install cupy")
            .exits(0)
            .says(why)
            .says("left out these optional modules");
        assert_eq!(sandbox.packages(), "cupy-13.6.0 fastrlock-0.8.3 numpy-1.26.4");
        sandbox.for_python("install cupy").exits(0).says("nothing has changed");
    }
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn a_patched_build_installs_whatever_the_paths_and_is_undone_when_it_fails() {
    let mut sandbox = with_old_cupy();
    let cache = sandbox.path("a \"cache\" of $HOME's");
    sandbox.set("GPUSETUP_CACHE", cache).write(
        "a.patch",
        // As many editors save it, with no end to its last line.
        "--- a/note.txt\n+++ b/note.txt\n@@ -1 +1 @@\n-plain\n+it's \"$patched\"\\n",
    );
    let install = |fault| {
        let arguments = ["install", "cupy", "--patch", "a.patch", "-o", "it's \"out\"", "--python"];
        run(sandbox
            .command(GPUSETUP)
            .args(arguments)
            .arg(sandbox.python())
            .env("CUPY_STAND_IN", fault))
    };
    let old = contents(&sandbox.path(ENV));
    install("no-library").exits(1).says("libcufft.so.11");
    assert!(contents(&sandbox.path(ENV)) == old);

    install("").exits(0).says("built earlier");
    assert_eq!(
        fs::read_to_string(sandbox.site().join("cupy/note.txt")).unwrap(),
        "it's \"$patched\"\\n\n"
    );
    assert!(sandbox.path("it's \"out\"/gpusetup-build.json").exists());
}

#[test]
#[ignore = "many runs of pip; `cargo xtask test pip` runs it"]
fn a_release_with_no_source_gives_way_to_an_earlier_one_that_can_be_built() {
    let sandbox = Sandbox::with_python();
    let row = "[[package]]\nlibrary = 'cupy'\nversion = '13.7.0'\npython = ['3.9', '3.99']\ncuda = ['12.0', '12.9']\n\
               wheels = [{ name = 'cupy-cuda12x', cuda = ['12.0', '12.9'], cpus = ['aarch64', 'x86_64'] }]";
    sandbox.write("profiles/newer.toml", row).cupy_wheel(
        "index",
        "cupy-cuda12x==13.7.0",
        &[72],
        "12.6",
    );
    sandbox
        .for_python("install cupy")
        .exits(0)
        .says("built from source instead")
        .says("Installed CuPy 13.6.0");
}
