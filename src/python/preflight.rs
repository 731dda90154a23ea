//! Finds what would stop a build or an install before either starts, and names the cure.

use std::path::{Path, PathBuf};

use gpusetup_machine::Root;
use gpusetup_toolchain::Host;

use super::{Change, Interpreter, PipState, WheelBuild};
use crate::sys::words::size;
use crate::sys::{Failure, Invocation, Result, files, quote, swap};

pub(super) const INSTALL_TOOLKIT: &str =
    "on a Jetson, run `sudo apt update && sudo apt install nvidia-jetpack`";

/// An obstacle and its cure.
type Obstacle = (String, String);

/// All of them at once, since each try may cost a trip to the board.
fn refuse(what: &str, obstacles: Vec<Obstacle>) -> Result<()> {
    if obstacles.is_empty() {
        return Ok(());
    }
    let (causes, mut hints): (Vec<_>, Vec<_>) = obstacles.into_iter().unzip();
    hints.dedup();
    Err(Failure { hints, ..Failure::cannot(format!("{what}\n  {}", causes.join("\n  "))) })
}

/// `board` is the root that `--root` names.
pub(crate) fn check_build(build: &WheelBuild, host: &Host, board: Option<&Root>) -> Result<()> {
    let (setup, mut obstacles) = (build.setup, Vec::new());
    if setup.is_here {
        obstacles.extend(missing_pip(&setup.python));
        obstacles.extend(missing_tools(build, host));
        obstacles.extend(missing_from_toolkit(build, host));
        obstacles.extend(awkward_paths(build));
        obstacles.extend(little_disk(build));
    }
    let root = if setup.is_here { Some(&host.root) } else { board };
    obstacles.extend(root.and_then(|root| little_memory(build, swap::sizes(root).0)));
    refuse(&format!("{} cannot be built yet", build.selection), obstacles)
}

/// The site that the library goes into. `brings_pip` is for a build's folder, which holds one.
pub(crate) fn check_install<'a>(
    change: Change<'a>,
    brings_pip: bool,
    host: &Host,
) -> Result<&'a Path> {
    let (setup, library) = (change.setup, change.selection.library);
    let (python, mut obstacles) = (&setup.python, Vec::new());
    let program = quote(&python.program);
    let elsewhere = || {
        let (environment, command) =
            virtual_environment(python, &host.env.path("HOME").unwrap_or_default());
        let install = Invocation::new("gpusetup")
            .args(["install", &library.name, "--python"])
            .arg(environment);
        format!(
            "use a virtual environment, which still sees the system's packages:\n  {command}\n  {install}"
        )
    };
    if python.is_externally_managed {
        obstacles
            .push(("its packages belong to the system's package manager".to_owned(), elsewhere()));
    } else if python.destinations.is_empty() {
        obstacles.push(("this user may not write to it".to_owned(), elsewhere()));
    } else if brings_pip {
        let cure = || "run `sudo apt install python3-distutils`".to_owned();
        obstacles.extend(
            python
                .lacks_distutils
                .then(|| ("it has no distutils, which pip needs".to_owned(), cure())),
        );
    } else {
        obstacles.extend(missing_pip(python));
    }
    let outdated: Vec<_> =
        change.lacking().iter().filter_map(|need| setup.visible(&need.name)).collect();
    let hiding = setup
        .builds_of(library)
        .chain(outdated)
        .filter(|old| !python.may_remove(old) && python.is_before_destination(old));
    obstacles.extend(hiding.map(|old| {
        (
            format!(
                "{} in {} would hide the new one, and is not this Python's to remove",
                old.name,
                old.site.display()
            ),
            "delete it, or take its folder out of PYTHONPATH".to_owned(),
        )
    }));
    refuse(&format!("{library} cannot be installed into {program}"), obstacles)?;
    Ok(python.destinations.first().map_or(Path::new(""), PathBuf::as_path))
}

/// The Python of a new virtual environment, and the command that makes it.
pub(super) fn virtual_environment(python: &Interpreter, home: &Path) -> (PathBuf, String) {
    let dir = home.join("gpu-env");
    let make =
        Invocation::new(&python.program).args(["-m", "venv", "--system-site-packages"]).arg(&dir);
    let first =
        if python.has_ensurepip { String::new() } else { format!("{} && ", apt(python, "venv")) };
    (dir.join("bin/python"), format!("{first}{make}"))
}

fn apt(python: &Interpreter, part: &str) -> String {
    format!("sudo apt install python{}-{part}", python.version)
}

fn missing_pip(python: &Interpreter) -> Option<Obstacle> {
    let ensure = Invocation::new(&python.program).args(["-m", "ensurepip"]);
    // Debian's ensurepip works only in a virtual environment.
    let cure = match (
        python.is_virtual || !python.program.starts_with("/usr/bin"),
        python.has_ensurepip,
    ) {
        (false, _) => "sudo apt install python3-pip".to_owned(),
        (true, true) => ensure.to_string(),
        (true, false) => format!("{} && {ensure}", apt(python, "venv")),
    };
    (python.pip == PipState::Missing)
        .then(|| ("that Python has no pip".to_owned(), format!("run `{cure}`")))
}

fn missing_tools(build: &WheelBuild, host: &Host) -> Vec<Obstacle> {
    let (python, mut obstacles) = (&build.setup.python, Vec::new());
    let run = |command: &str| format!("run `{command}`");
    if !python.has_venv {
        obstacles.push(("that Python has no venv module".to_owned(), run(&apt(python, "venv"))));
    }
    if !python.include.join("Python.h").exists() {
        obstacles.push((
            format!("there is no Python.h in {}", python.include.display()),
            run(&apt(python, "dev")),
        ));
    }
    let programs = python
        .compilers
        .iter()
        .map(PathBuf::as_path)
        .chain(build.has_patches().then_some(Path::new("patch")));
    obstacles.extend(programs.filter(|name| host.program(name).is_none()).map(|name| {
        (format!("there is no {}", name.display()), run("sudo apt install build-essential"))
    }));
    obstacles
}

/// JetPack 4 keeps cuBLAS among the system's files.
fn missing_from_toolkit(build: &WheelBuild, host: &Host) -> Option<Obstacle> {
    let (needs, toolkit) = (&build.selection.library.build, build.toolkit);
    let system = format!("/usr/lib/{}-linux-gnu", build.setup.python.cpu);
    let places = |own: Vec<PathBuf>, variable, of_system: &[&str]| -> Vec<PathBuf> {
        let listed = host.env.get(variable).into_iter().flat_map(std::env::split_paths);
        own.into_iter()
            .chain(listed)
            .chain(of_system.iter().filter_map(|dir| host.root.locate(dir)))
            .collect()
    };
    let includes = places(
        vec![toolkit.home.join("include")],
        "CPATH",
        &["/usr/local/include", "/usr/include"],
    );
    let own = vec![toolkit.libraries.clone(), toolkit.libraries.join("stubs")];
    let libraries =
        places(own, "LIBRARY_PATH", &["/usr/local/lib", "/usr/lib", "/usr/lib64", &system]);
    let lacks = |dirs: &[PathBuf], name: &str| dirs.iter().all(|dir| !dir.join(name).exists());
    let headers = needs.headers.iter().filter(|name| lacks(&includes, name)).cloned();
    let linked = needs.libraries.iter().map(|name| format!("lib{name}.so"));
    let missing: Vec<_> = headers.chain(linked.filter(|name| lacks(&libraries, name))).collect();
    (!missing.is_empty()).then(|| {
        (
            format!("the toolkit in {} lacks {}", toolkit.home.display(), missing.join(", ")),
            format!("install the whole toolkit; {INSTALL_TOOLKIT}"),
        )
    })
}

fn awkward_paths(build: &WheelBuild) -> Vec<Obstacle> {
    let uses_nvcc = build.selection.library.has_kernels();
    let dirs = [&build.toolkit.home, &build.setup.python.include].into_iter();
    let awkward = dirs.filter(|dir| uses_nvcc && !WheelBuild::can_compile_in(dir));
    let obstacle = |dir: &PathBuf| {
        (
            format!("nvcc cannot read headers from {}", dir.display()),
            "move it to a path with no quote, comma, colon, backslash or `$`".to_owned(),
        )
    };
    awkward.map(obstacle).collect()
}

fn little_disk(build: &WheelBuild) -> Option<Obstacle> {
    let (work, needed) = (build.work(), u64::from(build.source.disk_mib) << 20);
    let free = files::free_space(&work).filter(|free| *free < needed)?;
    Some((
        format!(
            "it needs {} of disk in {}, and {} is free",
            size(needed),
            work.display(),
            size(free)
        ),
        "free some space, or name a folder on another disk in GPUSETUP_CACHE".to_owned(),
    ))
}

fn little_memory(build: &WheelBuild, swap: u64) -> Option<Obstacle> {
    let needed = u64::from(build.source.memory_mib) << 20;
    let free = build
        .setup
        .memory
        .map(|memory| memory.available)
        .filter(|free| free.saturating_add(swap) < needed)?;
    Some((
        format!(
            "one of its files takes {} to compile, and there is {} of free memory and {} of swap on disk",
            size(needed),
            size(free),
            size(swap)
        ),
        format!("close other programs, or add swap; zram is no extra memory:\n{}", swap::ADD),
    ))
}
