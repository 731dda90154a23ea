//! Gets a wheel, inspects it, and only then puts it in place of what was there.

use std::path::{Path, PathBuf};
use std::time::Duration;

use gpusetup_profiles::Profiles;

use super::pip::{Pinned, Pip};
use super::{Change, Export};
use crate::inspect::Gate;
use crate::products::wheels::{DEPENDENCIES, Expectation, Origin};
use crate::python::PipState;
use crate::python::snapshot::Scope;
use crate::recipe::{Stage, Step, Task};
use crate::sys::failure::Result;
use crate::sys::invocation::Invocation;

/// The alarm ends it if loading the driver hangs.
const IMPORT: &str = "import sys; sys.path = [p for p in sys.path if p]; \
import importlib, os, signal; signal.alarm(300); \
found = os.path.realpath(importlib.import_module(sys.argv[1]).__file__); \
sys.exit(None if found.startswith(tuple(sys.argv[2:])) else \"another copy hides the new one: \" + found)";

const CONSTRAINTS: &str = "constraints.txt";

/// Where the wheel comes from.
pub(crate) enum Supply {
    Official,
    /// A folder that `build` made or will make, with the wheel's name if that is known.
    Bundle {
        dir: PathBuf,
        file: Option<String>,
    },
}

pub(crate) struct Install<'a> {
    pub change: Change<'a>,
    pub supply: Supply,
    /// Where pip puts it.
    pub site: &'a Path,
    pub offline: bool,
    pub gate: &'a Gate,
    /// The time limit of the check on the GPU, if there is to be one.
    pub verify: Option<Duration>,
    pub profiles: &'a Profiles,
}

impl Install<'_> {
    fn work(&self) -> PathBuf {
        self.change.setup.cache.join("install")
    }

    /// The wheel, or the folder that holds just it.
    fn wheel(&self) -> PathBuf {
        match &self.supply {
            Supply::Official => self.work().join("wheel"),
            Supply::Bundle { dir, file: Some(file) } => dir.join(file),
            Supply::Bundle { dir, file: None } => dir.clone(),
        }
    }

    fn bundled(&self) -> Option<PathBuf> {
        match &self.supply {
            Supply::Official => None,
            Supply::Bundle { dir, .. } => Some(dir.join(DEPENDENCIES)),
        }
    }

    /// Holds what the library's own needs bring along to the limits of the installed packages.
    fn constraint(&self) -> Vec<PathBuf> {
        let option = ["--constraint".into(), self.work().join(CONSTRAINTS)];
        if self.change.ceilings().is_empty() { Vec::new() } else { option.into() }
    }

    pub(crate) fn stages(&self) -> Result<Vec<Stage>> {
        let (Change { setup, selection }, work) = (self.change, self.work());
        let mut fetch = vec![Step::RemoveDir(work.clone()), Step::MakeDir(work.join(DEPENDENCIES))];
        let pip = self.pip(&mut fetch)?;
        let download =
            |dir: &Path| pip.fetch("download").args(["--only-binary=:all:", "--dest"]).arg(dir);
        let (title, origin) = if let Supply::Official = self.supply {
            fetch.push(Step::Run(
                download(&self.wheel()).args(["--no-deps", &selection.requirement()]),
            ));
            (format!("Fetching and inspecting {}", selection.requirement()), Origin::Official)
        } else {
            (format!("Inspecting the wheel of {selection}"), Origin::Kept)
        };
        let check = Expectation::new(
            &self.wheel(),
            selection.library,
            setup.system(),
            &setup.targets,
            self.gate.clone(),
            origin,
        );
        fetch.push(Step::Own(Task::InspectWheel(check)));
        let mut stages = vec![Stage::new(title, fetch)];

        let lacking = self.change.lacking();
        if !lacking.is_empty() {
            let links = self.bundled().into_iter().flat_map(|dir| ["--find-links".into(), dir]);
            let command = download(&work.join(DEPENDENCIES))
                .args(links)
                .args(self.constraint())
                .args(lacking.iter().map(ToString::to_string));
            let names: Vec<_> = lacking.iter().map(|need| need.name.as_str()).collect();
            let lines = self.change.ceilings();
            let write =
                (!lines.is_empty()).then(|| Step::Write { path: work.join(CONSTRAINTS), lines });
            let steps = write.into_iter().chain([Step::Run(command)]);
            stages.push(Stage::new(format!("Fetching {}", names.join(", ")), steps));
        }

        // With nothing to go back to, a library that fails on the GPU stays for a closer look.
        let is_replacing = self.change.setup.builds_of(selection.library).next().is_some();
        let guarded =
            self.verify.filter(|_| is_replacing).map(|limit| verification(self.change, limit));
        let site = self.site.to_owned();
        stages.push(Stage {
            notice: self.change.announcement(),
            undo: Some(Task::RestoreSnapshot { site: site.clone() }),
            ..Stage::new(
                format!("Installing {selection}"),
                self.swap(&pip).into_iter().chain(self.import()).chain(guarded),
            )
        });
        stages.push(Stage::new(
            "Cleaning up",
            [Step::Own(Task::DiscardSnapshot { site }), Step::RemoveDir(work)],
        ));
        stages.extend(
            self.verify
                .filter(|_| !is_replacing)
                .map(|limit| verification_stage(self.change, limit)),
        );
        Ok(stages)
    }

    /// The user's own pip if it is new enough. It is never upgraded.
    fn pip(&self, steps: &mut Vec<Step>) -> Result<Pip> {
        let python = &self.change.setup.python;
        let users = Pip::of(&python.program, self.offline);
        if python.pip == PipState::Current {
            return Ok(users);
        }
        let pinned = Pinned::of(python, self.profiles)?;
        let dir = self.bundled().unwrap_or_else(|| {
            steps.extend(pinned.fetch(&users, &self.work(), &self.work()));
            self.work()
        });
        Ok(Pip::from_wheel(&python.program, &pinned.wheel_in(&dir), self.offline))
    }

    fn swap(&self, pip: &Pip) -> Vec<Step> {
        let (python, selection, dependencies) =
            (&self.change.setup.python, self.change.selection, self.work().join(DEPENDENCIES));
        let scope = Scope {
            library: selection.library,
            wheels: vec![self.wheel(), dependencies.clone()],
            destinations: python.destinations.clone(),
            search_path: python.search_path.clone(),
            protected: self.change.protected_sites(),
        };
        let mut steps = vec![Step::Own(Task::TakeSnapshot { site: self.site.to_owned(), scope })];
        // pip removes only the first of a name that it finds.
        steps.extend(
            self.change
                .replaced()
                .iter()
                .map(|old| Step::Run(pip.isolated("uninstall").args(["--yes", &old.name]))),
        );

        let install = || {
            pip.isolated("install")
                .args(["--no-index", "--no-warn-script-location"])
                .args(python.installs_for_user.then_some("--user"))
        };
        let from = |dir: &Path| install().arg("--find-links").arg(dir);
        let (hidden, rest): (Vec<_>, Vec<_>) =
            self.change.lacking().into_iter().partition(|need| {
                self.change
                    .setup
                    .visible(&need.name)
                    .is_some_and(|present| !python.may_remove(present))
            });
        // Without `--ignore-installed`, pip would delete the system's own copy when it runs as root.
        let alone = ["--no-deps", "--ignore-installed"];
        steps.extend(
            hidden
                .iter()
                .map(|need| Step::Run(from(&dependencies).args(alone).arg(need.to_string()))),
        );
        if !rest.is_empty() {
            let kept = selection.numpy.present.iter().filter(|_| selection.numpy.is_kept);
            let needs = rest
                .iter()
                .map(ToString::to_string)
                .chain(kept.map(|version| format!("numpy=={version}")));
            steps.push(Step::Run(from(&dependencies).args(self.constraint()).args(needs)));
        }
        steps.push(Step::Run(match self.supply {
            Supply::Bundle { file: Some(_), .. } => install().args(alone).arg(self.wheel()),
            _ => from(&self.wheel()).args(alone).arg(selection.requirement()),
        }));
        steps
    }

    /// Without a driver, as while an image is built, the toolkit's stub takes its place.
    fn import(&self) -> Vec<Step> {
        let Change { setup, selection } = self.change;
        let (mut steps, mut env) = (Vec::new(), setup.with(&setup.exports(selection.library)));
        if !setup.has_driver {
            let Some((toolkit, stub)) = setup
                .toolkit
                .as_ref()
                .and_then(|toolkit| Some((toolkit, toolkit.driver_stub.as_ref()?)))
            else {
                return steps;
            };
            steps.push(Step::Run(
                Invocation::new("ln").arg("-s").arg(stub).arg(self.work().join("libcuda.so.1")),
            ));
            let dirs = format!("{}:{}", self.work().display(), toolkit.libraries.display());
            env.retain(|(name, _)| name != "LD_LIBRARY_PATH");
            env.extend(setup.with(&[Export::prefix("LD_LIBRARY_PATH", dirs.as_ref())]));
        }
        let import = Invocation::new(&setup.python.program).args([
            "-c",
            IMPORT,
            selection.library.core_module(),
        ]);
        steps.push(Step::Run(import.args(&setup.python.destinations).envs(env)));
        steps
    }
}

/// Checks the library on the GPU, with the variables that the user is told to set.
fn verification(change: Change, limit: Duration) -> Step {
    let (setup, library) = (change.setup, change.selection.library);
    let env = setup.with(&setup.exports(library));
    Step::Own(Task::Verify { python: setup.python.program.clone(), library, env, limit })
}

pub(crate) fn verification_stage(change: Change, limit: Duration) -> Stage {
    Stage::new("Verifying on the GPU", [verification(change, limit)])
}
