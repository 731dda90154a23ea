//! A machine made of a temporary folder: its own root, home, tools and driver.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use gpusetup_profiles::{Cuda, Sm};
use gpusetup_simulator::{Board, Installation};

use super::{GPUSETUP, Ran, device_code, run, write};

const SYSTEM_TOOLS: [&str; 15] = [
    "sh", "cat", "cp", "gzip", "install", "ln", "mkdir", "mv", "patch", "rm", "setsid", "sleep",
    "tar", "touch", "true",
];

/// Copies the prepared smoke program to where a real build leaves it, after `$BEFORE_BUILD`.
const CARGO: &str = r#"
[ "$1" = -vV ] && printf 'cargo %s\nhost: %s\n' "${RUST:-1.95.0}" "$TRIPLE" && exit
eval "$BEFORE_BUILD"
for last; do :; done
mkdir -p "$last/$TRIPLE/release/examples"
cp "$HOME/smoke" "$last/$TRIPLE/release/examples/gpusetup-smoke""#;

/// Installs an empty NVRTC into `--target`, after `$BEFORE_PIP`.
const PYTHON: &str = r#"
[ "$3" = --version ] && echo 'pip 24.0' && exit
while [ "$1" != --target ]; do shift; done
mkdir -p "$2/nvidia/cuda_nvrtc/lib"
touch "$2/nvidia/cuda_nvrtc/lib/libnvrtc.so.11.2"
eval "$BEFORE_PIP""#;

pub(crate) struct Sandbox {
    dir: tempfile::TempDir,
    env: BTreeMap<&'static str, OsString>,
}

impl Sandbox {
    /// A PC with cargo and pip, and with no GPU and no CUDA.
    pub(crate) fn new() -> Self {
        let mut sandbox = Self { dir: tempfile::tempdir().unwrap(), env: BTreeMap::new() };
        for (name, dir) in [
            ("PATH", "bin"),
            ("HOME", "home"),
            ("GPUSETUP_TEST_ROOT", "root"),
            ("LD_LIBRARY_PATH", "lib"),
        ] {
            fs::create_dir(sandbox.path(dir)).unwrap();
            sandbox.set(name, sandbox.path(dir));
        }
        sandbox.set("TRIPLE", format!("{}-stand-in", std::env::consts::ARCH));
        sandbox.env.extend(std::env::var_os("QEMU_LD_PREFIX").map(|dir| ("QEMU_LD_PREFIX", dir)));
        let search_path = std::env::var_os("PATH").unwrap();
        for tool in SYSTEM_TOOLS {
            let real = std::env::split_paths(&search_path)
                .map(|dir| dir.join(tool))
                .find(|path| path.exists());
            symlink(real.unwrap(), sandbox.path("bin").join(tool)).unwrap();
        }
        // It hides any real driver.
        sandbox.write("lib/libcuda.so.1", "");
        sandbox.script("bin/cargo", CARGO).script("bin/python3", PYTHON);
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub(crate) fn set(&mut self, name: &'static str, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.insert(name, value.as_ref().to_owned());
        self
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        write(&self.path(name), content);
        self
    }

    /// Another process writes it: a file that a forked test thread holds open cannot be run.
    pub(crate) fn script(&self, name: &str, body: &str) -> &Self {
        self.write("script", format!("#!/bin/sh\n{body}\n"));
        run(Command::new("install").arg("-D").arg(self.path("script")).arg(self.path(name)))
            .exits(0);
        self
    }

    pub(crate) fn nvcc(&self, dir: &str, cuda: &str) -> &Self {
        self.script(
            &format!("{dir}/nvcc"),
            &format!("echo 'Cuda compilation tools, release {cuda}, V{cuda}.1'"),
        )
    }

    pub(crate) fn gxx(&self, name: &str, major: u32) -> &Self {
        self.script(&format!("bin/{name}"), &format!("echo {major}"))
    }

    /// Gives it a `python3` that only describes itself, with these facts in place of the usual ones.
    pub(crate) fn stand_in_python(&self, facts: &str) -> &Self {
        self.script("bin/python3", &format!("echo '{}'", super::python::description(facts)))
    }

    /// Makes `dir` a Jetson's root file system. The root at `root` is that of the sandbox itself.
    pub(crate) fn jetson(&self, dir: &str, compatible: &str, l4t: &str) -> &Self {
        let (major, revision) = l4t.split_once('.').unwrap();
        let entries = format!("nvidia,{}\0", compatible.replace(' ', "\0nvidia,"));
        self.write(&format!("{dir}/proc/device-tree/compatible"), entries)
            .write(
                &format!("{dir}/etc/nv_tegra_release"),
                format!("# R{major} (release), REVISION: {revision}, GCID: 1\n"),
            )
            .write(&format!("{dir}/usr/lib/aarch64-linux-gnu/tegra/libcuda.so.1"), "")
    }

    /// Gives it the simulator's driver, as one that logs what it refuses. `docs/simulator.md` lists the
    /// variables that change it.
    pub(crate) fn driver(&mut self, sm: u32, cuda: u32) -> &mut Self {
        let mut board = Board::named("xavier-nx").unwrap();
        (board.sm, board.cuda) = (Sm::new(sm), Cuda::from_number(cuda));
        self.env.extend(Installation::new(board, self.dir.path()).unwrap().driver_variables());
        self.set("SIMULATOR_JIT", "logs")
    }

    /// Compiles `tests/data/use_gpu.c`, which calls that driver.
    pub(crate) fn driver_program(&self, name: &str) -> &Self {
        let flags = [&format!("-L{}", self.path("lib").display()), "-l:libcuda.so.1"];
        let source = include_str!("../../data/use_gpu.c");
        device_code::compile(device_code::own_cc(), &self.path(name), source, &flags);
        self
    }

    /// Prepares what the stand-in cargo builds: a program with these cubins that runs `$SMOKE`.
    pub(crate) fn smoke(&self, sms: &[u32]) -> &Self {
        let cubins: Vec<_> = sms.iter().map(|&sm| device_code::cubin(sm, "11.8")).collect();
        let main = "#include <stdlib.h>\nint main(void) { return system(getenv(\"SMOKE\")) != 0; }";
        device_code::link(
            &self.path("home/smoke"),
            &device_code::fatbin(&cubins, &[]),
            ".nv_fatbin",
            main,
            &[],
        );
        self
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(self.dir.path());
        command
    }

    /// Runs gpusetup with arguments that are separated by spaces.
    pub(crate) fn run(&self, line: &str) -> Ran {
        self.run_with(line, &[])
    }

    /// Runs gpusetup, and takes out of its output what differs between runs and machines.
    pub(crate) fn run_with(&self, line: &str, more: &[&str]) -> Ran {
        let ran = run(self.command(GPUSETUP).args(line.split_whitespace()).args(more));
        let steady = |text: String| {
            let text = text
                .replace(self.dir.path().to_str().unwrap(), "[BOX]")
                .replace(GPUSETUP, "[GPUSETUP]");
            let text = text.replace(&format!("{}-stand-in", std::env::consts::ARCH), "[TRIPLE]");
            let mut parts = text.split("logs/build-");
            let first = parts.next().unwrap().to_owned();
            parts.fold(first, |text, part| {
                text + "logs/build-N" + part.trim_start_matches(|c: char| c.is_ascii_digit())
            })
        };
        Ran { status: ran.status, stdout: steady(ran.stdout), stderr: steady(ran.stderr) }
    }
}
