//! Finds what would stop a build or an install before either starts, and names the cure.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gpusetup_machine::Root;
use gpusetup_toolchain::Host;

use super::{Change, Interpreter, Origin, PipState, Selection, SystemModule, WheelBuild};
use crate::sys::words::size;
use crate::sys::{Failure, Invocation, Loader, Result, files, quote, swap, words};

pub(super) const INSTALL_TOOLKIT: &str =
    "on a Jetson, run `sudo apt update && sudo apt install nvidia-jetpack`";

enum Cure {
    Apt(String),
    Other(String),
}

/// An obstacle and its cure.
type Obstacle = (String, Cure);

/// All of them are named at once, since each try may cost a trip to the board.
#[derive(Default)]
pub(crate) struct Obstacles(Vec<(String, Vec<Obstacle>)>);

impl Obstacles {
    pub(crate) fn refuse(mut self) -> Result<()> {
        self.0.retain(|(_, obstacles)| !obstacles.is_empty());
        let (mut lines, mut packages, mut hints) = (Vec::new(), BTreeSet::new(), Vec::new());
        for (what, obstacles) in self.0 {
            lines.push(what);
            for (cause, cure) in obstacles {
                lines.push(format!("  {cause}"));
                match cure {
                    Cure::Apt(package) => _ = packages.insert(package),
                    Cure::Other(hint) if hints.contains(&hint) => {}
                    Cure::Other(hint) => hints.push(hint),
                }
            }
        }
        hints.splice(
            ..0,
            (!packages.is_empty()).then(|| format!("run `{}`", apt_install(packages))),
        );
        if lines.is_empty() {
            Ok(())
        } else {
            Err(Failure { hints, ..Failure::cannot(lines.join("\n")) })
        }
    }

    /// `board` is the root that `--root` names.
    pub(crate) fn of_build(&mut self, build: &WheelBuild, host: &Host, board: Option<&Root>) {
        let (setup, mut obstacles) = (build.setup, Vec::new());
        if setup.is_here {
            obstacles.extend(missing_pip(&setup.python));
            obstacles.extend(missing_tools(build, host));
            obstacles.extend(missing_files(build, host));
            obstacles.extend(awkward_paths(build));
            obstacles.extend(little_disk(build));
        }
        let root = if setup.is_here { Some(&host.root) } else { board };
        obstacles.extend(root.and_then(|root| little_memory(build, swap::sizes(root).0)));
        self.0.push((format!("{} cannot be built yet", build.selection), obstacles));
    }

    /// `brings_pip` is for a folder that holds one.
    pub(crate) fn of_install(&mut self, change: &Change, brings_pip: bool, host: &Host) {
        let (setup, mut obstacles) = (change.setup, Vec::new());
        let python = &setup.python;
        let elsewhere = || {
            let (environment, command) =
                virtual_environment(python, &host.env.path("HOME").unwrap_or_default());
            let names = change.stack.iter().map(|member| &member.library.name);
            let install = Invocation::new("gpusetup")
                .arg("install")
                .args(names.filter(|_| change.locked.is_none()));
            let install = install.arg("--python").arg(environment);
            Cure::Other(format!(
                "use a virtual environment, which still sees the system's packages:\n  {command}\n  {install}"
            ))
        };
        if python.is_externally_managed {
            obstacles.push((
                "its packages belong to the system's package manager".to_owned(),
                elsewhere(),
            ));
        } else if python.destinations.is_empty() {
            obstacles.push(("this user may not write to it".to_owned(), elsewhere()));
        } else if !brings_pip {
            obstacles.extend(missing_pip(python));
        } else if python.lacks_distutils {
            obstacles.push((
                "it has no distutils, which pip needs".to_owned(),
                Cure::Apt("python3-distutils".to_owned()),
            ));
        }
        let lacking = change.lacking();
        let hiding =
            (change.superseded().chain(lacking.iter().filter_map(|it| setup.visible(&it.name))))
                .filter(|old| !python.may_remove(old) && python.is_before_destination(old));
        obstacles.extend(hiding.map(|old| {
            (
                format!(
                    "{} in {} would hide the new one, and is not this Python's to remove",
                    old.name,
                    old.site.display()
                ),
                Cure::Other("delete it, or take its folder out of PYTHONPATH".to_owned()),
            )
        }));
        obstacles.extend(
            change
                .new_builds()
                .filter(|_| setup.is_here)
                .flat_map(|it| missing_system(it, python, host)),
        );
        let names = words::listed(change.stack.iter().map(|member| member.library.to_string()));
        self.0.push((
            format!("{names} cannot be installed into {}", quote(&python.program)),
            obstacles,
        ));
    }
}

/// What these need of apt, to be installed and to be built.
pub(crate) fn apt_packages<'s>(
    stack: impl IntoIterator<Item = &'s Selection<'s>>,
) -> BTreeSet<String> {
    let of_one = |selection: &'s Selection| {
        let Selection { library, official, .. } = selection;
        let to_build = library.build.apt.values().filter(|_| selection.is_built());
        official
            .iter()
            .flat_map(|wheel| wheel.apt.values())
            .chain(to_build)
            .chain(&library.system_package)
    };
    stack.into_iter().flat_map(of_one).cloned().collect()
}

pub(crate) fn apt_install(packages: BTreeSet<String>) -> Invocation {
    Invocation::new("sudo").args(["apt", "install"]).args(packages)
}

/// What it needs of the system and does not find, if anything.
pub(crate) fn first_missing(
    selection: &Selection,
    python: &Interpreter,
    host: &Host,
) -> Option<String> {
    missing_system(selection, python, host).into_iter().next().map(|(cause, _)| cause)
}

fn missing_system(selection: &Selection, python: &Interpreter, host: &Host) -> Vec<Obstacle> {
    let (library, loader) =
        (selection.library, Loader::new(&host.root, host.env.get("LD_LIBRARY_PATH")));
    let wanted = selection.official.iter().flat_map(|wheel| &wheel.apt);
    let missing =
        wanted.filter(|(name, _)| !loader.finds(name, &[])).filter_map(|(name, package)| {
            let takes_any = Path::new(name).extension() == Some("so".as_ref());
            let instead = match loader.any_version(name, &[]).map(|other| files::file_name(&other))
            {
                Some(_) if takes_any => return None,
                Some(other) => format!("and this machine has {other}"),
                None => "which is not installed".to_owned(),
            };
            Some((format!("{selection} needs {name}, {instead}"), Cure::Apt(package.clone())))
        });
    let module = library.system_package.as_ref().filter(|_| {
        matches!(selection.origin, Origin::System)
            && SystemModule::find(library, &python.version, &host.root).is_none()
    });
    let module = module.map(|package| {
        (
            format!("JetPack's {library} for Python {} is not installed", python.version),
            Cure::Apt(package.clone()),
        )
    });
    missing.chain(module).collect()
}

/// The Python of a new virtual environment in `parent`, and the command that makes it.
pub(super) fn virtual_environment(python: &Interpreter, parent: &Path) -> (PathBuf, String) {
    let dir = parent.join("gpu-env");
    let make =
        Invocation::new(&python.program).args(["-m", "venv", "--system-site-packages"]).arg(&dir);
    let first = if python.has_ensurepip {
        String::new()
    } else {
        format!("sudo apt install {} && ", package_of(python, "venv"))
    };
    (dir.join("bin/python"), format!("{first}{make}"))
}

fn package_of(python: &Interpreter, part: &str) -> String {
    format!("python{}-{part}", python.version)
}

fn missing_pip(python: &Interpreter) -> Option<Obstacle> {
    let ensure = Invocation::new(&python.program).args(["-m", "ensurepip"]);
    // Debian's ensurepip works only in a virtual environment.
    let cure = match (
        python.is_virtual || !python.program.starts_with("/usr/bin"),
        python.has_ensurepip,
    ) {
        (false, _) => Cure::Apt("python3-pip".to_owned()),
        (true, true) => Cure::Other(format!("run `{ensure}`")),
        (true, false) => Cure::Other(format!(
            "run `sudo apt install {} && {ensure}`",
            package_of(python, "venv")
        )),
    };
    (python.pip == PipState::Missing).then(|| ("that Python has no pip".to_owned(), cure))
}

fn missing_tools(build: &WheelBuild, host: &Host) -> Vec<Obstacle> {
    let (python, mut obstacles) = (&build.setup.python, Vec::new());
    if !python.has_venv {
        obstacles.push((
            "that Python has no venv module".to_owned(),
            Cure::Apt(package_of(python, "venv")),
        ));
    }
    if !python.include.join("Python.h").exists() {
        obstacles.push((
            format!("there is no Python.h in {}", python.include.display()),
            Cure::Apt(package_of(python, "dev")),
        ));
    }
    let programs = python
        .compilers
        .iter()
        .map(PathBuf::as_path)
        .chain(build.has_patches().then_some(Path::new("patch")));
    obstacles.extend(programs.filter(|name| host.program(name).is_none()).map(|name| {
        (format!("there is no {}", name.display()), Cure::Apt("build-essential".to_owned()))
    }));
    obstacles
}

/// JetPack 4 keeps cuBLAS among the system's files.
fn missing_files(build: &WheelBuild, host: &Host) -> Vec<Obstacle> {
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
        &["/usr/local/include", "/usr/include", &system.replace("/lib/", "/include/")],
    );
    let own = vec![toolkit.libraries.clone(), toolkit.libraries.join("stubs")];
    let libraries =
        places(own, "LIBRARY_PATH", &["/usr/local/lib", "/usr/lib", "/usr/lib64", &system]);
    let lacks = |dirs: &[PathBuf], name: &str| dirs.iter().all(|dir| !dir.join(name).exists());
    let headers = needs.headers.iter().filter(|name| lacks(&includes, name)).cloned();
    let linked = needs.libraries.iter().map(|name| format!("lib{name}.so"));
    let missing: Vec<_> = headers.chain(linked.filter(|name| lacks(&libraries, name))).collect();
    let of_toolkit = (!missing.is_empty()).then(|| {
        (
            format!("the toolkit in {} lacks {}", toolkit.home.display(), missing.join(", ")),
            Cure::Other(format!("install the whole toolkit; {INSTALL_TOOLKIT}")),
        )
    });
    let of_apt = needs.apt.iter().filter(|(name, _)| lacks(&includes, name));
    let of_apt =
        of_apt.map(|(name, package)| (format!("there is no {name}"), Cure::Apt(package.clone())));
    of_toolkit.into_iter().chain(of_apt).collect()
}

fn awkward_paths(build: &WheelBuild) -> Vec<Obstacle> {
    let uses_nvcc = build.uses_nvcc();
    let dirs = [&build.toolkit.home, &build.setup.python.include].into_iter();
    let awkward = dirs.filter(|dir| uses_nvcc && !WheelBuild::can_compile_in(dir));
    let obstacle = |dir: &PathBuf| {
        (
            format!("nvcc cannot read headers from {}", dir.display()),
            Cure::Other(
                "move it to a path with no quote, comma, colon, backslash or `$`".to_owned(),
            ),
        )
    };
    awkward.map(obstacle).collect()
}

fn little_disk(build: &WheelBuild) -> Option<Obstacle> {
    let (work, needed) = (build.work(), u64::from(build.source.disk_mib) << 20);
    let free = files::free_space(&work).filter(|free| *free < needed && !build.is_begun())?;
    Some((
        format!(
            "it needs {} of disk in {}, and {} is free",
            size(needed),
            work.display(),
            size(free)
        ),
        Cure::Other(
            "free some space, or name a folder on another disk in GPUSETUP_CACHE".to_owned(),
        ),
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
        Cure::Other(format!(
            "close other programs, or add swap; zram is no extra memory:\n{}",
            swap::ADD
        )),
    ))
}
